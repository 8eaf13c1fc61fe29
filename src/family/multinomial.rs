//! Multinomial naive Bayes: a row is a bag of words, drawn from its class's distribution.

use crate::{
    engine::Family,
    kernels::bag::{BagFormula, Whose},
    math::term::{Smoother, Term},
};

/// The family of [`MultinomialNb`](crate::MultinomialNb).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Multinomial {}

impl Family for Multinomial {}

/// Each occurrence of a word adds ln P(word | c), where
/// P(word | c) = (count + α) / (all counts of c + α · words).
impl BagFormula for Multinomial {
    const FAMILY: &'static str = "multinomial";
    const COUNTS: Whose = Whose::Own;

    fn denominator(smoother: &Smoother, total: f64, words: usize) -> Term {
        smoother.total(total, words)
    }

    #[inline(always)]
    fn term(smoother: &Smoother, count: f64, denominator: Term) -> Term {
        smoother.count(count) - denominator
    }
}
