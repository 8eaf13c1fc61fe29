//! Naive Bayes for [linfa]: tables, sparse rows, text and mail, with missing values, weights and
//! cross-validation. The [guide] starts with a whole program.
//!
//! | You have | Start with |
//! |---|---|
//! | a file, mail, or records of named values | `classifier::Classifier` |
//! | a matrix or a linfa dataset | [`BernoulliNb`], or another [`NaiveBayes`] |
//! | an array of strings | [`Params::on_text`], for a [`text::TextModel`] |
//!
//! ```
//! use linfa::prelude::*;
//! use linfa_tally::{BernoulliNb, ndarray::array};
//!
//! // Does the message hold "free", "meeting"? NaN is a missing value.
//! let mail = array![[1.0, 0.0], [1.0, f64::NAN], [0.0, 1.0], [0.0, 1.0]];
//! let train = Dataset::new(mail, array!["spam", "spam", "ham", "ham"]);
//!
//! let model = BernoulliNb::params().alpha(1.0).fit(&train)?;
//! assert_eq!(model.predict(&array![[1.0, 0.0]]), array!["spam"]);
//! assert!(model.predict_proba(&array![[1.0, 0.0]])?[(0, 1)] > 0.88);
//! # Ok::<(), linfa_tally::NaiveBayesError>(())
//! ```
//!
//! | Model | For |
//! |---|---|
//! | [`BernoulliNb`] | features that are present or absent |
//! | [`MultinomialNb`], [`ComplementNb`] | counts, such as those of words |
//! | [`GaussianNb`] | measurements |
//! | [`CategoricalNb`] | category codes |
//! | [`BinnedNb`] | numbers that are not bell-shaped |
//! | [`RobinsonNb`] | the words of e-mail |
//! | [`MixedNb`] | a table with columns of several kinds |
//!
//! All are [`NaiveBayes`], where their methods are documented. Their parameters are [`Params`].
//! [`Params::refined`] makes any of them more accurate, at the cost of a slower fit.
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `serde` | serialisation of models, parameters and results |
//! | `io` | `input` and `classifier`: users' files and the model file. It turns on `serde` and `unicode` |
//! | `unicode` | words in any script, for [`text::Tokens::Unicode`] |
//! | `mail` | reading and filtering e-mail. It turns on `io` |
//! | `plot` | `report`: SVG figures |
//! | `html` | `classifier::Report`: a page of HTML. It turns on `io` and `plot` |
//! | `cli` (default) | the `tally` command, and all of the above |
//!
//! # Reading the source
//!
//! `family/bernoulli.rs` has the formula and what is counted, `kernels/presence/count.rs` the loop that
//! counts, and `model/naive_bayes.rs` linfa's `Fit` and `Predict`. `docs/architecture.md` has the rest.

#[cfg(feature = "io")]
pub mod classifier;
mod error;
mod family;
#[cfg(feature = "io")]
pub mod input;
mod kernels;
#[cfg(feature = "serde")]
mod legacy;
mod math;
mod model;
mod numbers;
mod refine;
#[cfg(feature = "plot")]
pub mod report;
#[cfg(not(feature = "plot"))]
mod report;
mod tally;
pub mod text;
pub mod validate;
mod words;

pub use error::{NaiveBayesError, Result};
pub use family::{
    Bernoulli, Binned, Categorical, Complement, Family, Gaussian, Mixed, Multinomial, Robinson,
    SingleFamily,
};
pub use kernels::rows::{Element, Rows, SelectRows, SparseRows};
pub use linfa;
pub use model::{
    Contribution, Cutoff, EnsembleParams, Explanation, LogOdds, NaiveBayes, Params, Probability,
    Refined, RefinedText, RowScorer, Rule, ValidParams,
};
pub use ndarray;
pub use sprs;
pub use tally::{Effect, Label, Priors};

/// Naive Bayes for features that are present or absent. A value above the threshold is present,
/// and absent features count in the score too.
pub type BernoulliNb<L> = NaiveBayes<Bernoulli, L>;

/// Naive Bayes for counts, which may be fractions (as TF-IDF gives) but not negative.
pub type MultinomialNb<L> = NaiveBayes<Multinomial, L>;

/// Naive Bayes for counts that judges each class by the rows of all others, which suits classes
/// of very different sizes. Its priors are uniform by default.
pub type ComplementNb<L> = NaiveBayes<Complement, L>;

/// Naive Bayes for measurements that are normally distributed within each class.
pub type GaussianNb<L> = NaiveBayes<Gaussian, L>;

/// Naive Bayes for category codes. Any finite number is a code, and an unseen one is left out.
pub type CategoricalNb<L> = NaiveBayes<Categorical, L>;

/// Naive Bayes for numbers that are not bell-shaped. It cuts each column into bins where the classes
/// change, and takes the bins as categories.
pub type BinnedNb<L> = NaiveBayes<Binned, L>;

/// Robinson's spam score, for the words of e-mail: the mean evidence of those that lean clearly to
/// one class. A value above 0 is present. Its priors are uniform by default, and its α is 0.05.
pub type RobinsonNb<L> = NaiveBayes<Robinson, L>;

/// Naive Bayes with a family for each column, or each bag of columns. The prior counts once.
///
/// ```
/// use linfa::prelude::*;
/// use linfa_tally::{MixedNb, ndarray::array};
///
/// // An island's code, then a bill length. Columns that are not named are Gaussian.
/// let birds = array![[0.0, 39.1], [1.0, 40.3], [2.0, 47.5], [f64::NAN, 49.0]];
/// let train = Dataset::new(birds, array!["Adelie", "Adelie", "Gentoo", "Gentoo"]);
/// let model = MixedNb::params().categorical([0]).fit(&train)?;
/// assert_eq!(model.predict(&array![[2.0, f64::NAN]]), array!["Gentoo"]);
/// # Ok::<(), linfa_tally::NaiveBayesError>(())
/// ```
pub type MixedNb<L> = NaiveBayes<Mixed, L>;

/// The parameters of [`BernoulliNb`], under the name that linfa-bayes gives them.
pub type BernoulliNbParams<L> = Params<Bernoulli, L>;
/// [`BernoulliNbParams`] that have been checked.
pub type BernoulliNbValidParams<L> = ValidParams<Bernoulli, L>;

/// The parameters of [`GaussianNb`], under the name that linfa-bayes gives them.
pub type GaussianNbParams<L> = Params<Gaussian, L>;
/// [`GaussianNbParams`] that have been checked.
pub type GaussianNbValidParams<L> = ValidParams<Gaussian, L>;

/// The parameters of [`MultinomialNb`], under the name that linfa-bayes gives them.
pub type MultinomialNbParams<L> = Params<Multinomial, L>;
/// [`MultinomialNbParams`] that have been checked.
pub type MultinomialNbValidParams<L> = ValidParams<Multinomial, L>;

/// Makes the Rust snippets of these pages doc tests.
#[cfg(all(doctest, feature = "cli"))]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/refinement.md")]
#[doc = include_str!("../docs/classifier.md")]
struct Pages;

// Its snippets need `io` and `plot`, so without those they are not tests.
#[cfg(any(all(doc, not(doctest)), all(doctest, feature = "cli")))]
/// [refinement]: crate::Refined
/// [tokens]: crate::text::Tokens
///
#[doc = include_str!("../docs/guide.md")]
pub mod guide {}
