//! Complement naive Bayes: a row belongs to the class whose rivals explain it worst.

use crate::{
    engine::Family,
    kernels::bag::{BagFormula, Whose},
    math::term::{Smoother, Term},
};

/// The family of [`ComplementNb`](crate::ComplementNb).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Complement {}

impl Family for Complement {}

/// Each occurrence of a word adds −ln P(word | not c), where
/// P(word | not c) = (count outside c + α) / (all counts outside c + α · words).
impl BagFormula for Complement {
    const FAMILY: &'static str = "complement";
    const COUNTS: Whose = Whose::Others;

    fn denominator(smoother: &Smoother, total_outside: f64, words: usize) -> Term {
        smoother.total(total_outside, words)
    }

    #[inline(always)]
    fn term(smoother: &Smoother, count_outside: f64, denominator: Term) -> Term {
        denominator - smoother.count(count_outside)
    }
}
