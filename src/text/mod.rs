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

mod count;
mod mail;
mod model;
mod params;
mod tokenize;
mod tokens;
#[cfg(feature = "unicode")]
mod unicode;
mod vectorizer;
mod vocabulary;
mod words;

pub(crate) use count::{as_strs, count_words};
#[cfg(feature = "mail")]
pub(crate) use mail::FIELD_MARK;
pub use model::{TextModel, TextParams};
pub use params::VectorizerParams;
pub(crate) use params::WordRule;
pub use tokens::Tokens;
pub use vectorizer::Vectorizer;
pub(crate) use vocabulary::{Documents, Vocabulary};
#[cfg(feature = "io")]
pub(crate) use {unicode::is_unspaced, words::is_mark};
