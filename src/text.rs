//! From messages to sparse rows, and models that do both steps.
//!
//! A [`Vectorizer`] gives you the rows. A [`TextModel`] keeps the vocabulary with the tally, so
//! that it can learn, forget, merge and cross-validate by word.
//!
//! ```
//! use linfa::prelude::*;
//! use linfa_tally::{MultinomialNb, ndarray::array, text::Vectorizer};
//!
//! let mail = DatasetBase::new(array!["Win money now", "Lunch at noon?"], array!["spam", "ham"]);
//! let model = MultinomialNb::params().on_text(Vectorizer::params()).fit(&mail)?;
//! assert_eq!(model.predict(&array!["easy money"]), array!["spam"]);
//! # Ok::<(), linfa_tally::NaiveBayesError>(())
//! ```

pub use crate::{
    model::{TextModel, TextParams},
    words::{Tokens, Vectorizer, VectorizerParams},
};
