//! Multinomial naive Bayes: a row is a bag of words, drawn from its class's distribution.
//!
//! ```text
//! P(word | c)   = (count + α) / (all counts of c + α · words)
//! ln P(row | c) = Σ value · ln P(word | c)
//! ```

use super::{
    linear::{Evidence, bag_family},
    statistics::Grid,
};
use std::borrow::Cow;

/// The family of [`MultinomialNb`](crate::MultinomialNb).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Multinomial {}

impl Evidence for Multinomial {
    const SIGN: f64 = 1.0;

    fn counts(own: &Grid<f64>) -> Cow<'_, Grid<f64>> {
        Cow::Borrowed(own)
    }

    fn includes(class: usize, row_class: usize) -> bool {
        class == row_class
    }
}

bag_family!(Multinomial, "multinomial", uniform_priors: false);
