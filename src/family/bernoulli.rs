//! Bernoulli naive Bayes: each feature is present or absent, and both count in the score.
//!
//! The score of a class c for a row is ln P(c), plus ln P(present | c) or ln P(absent | c) for each
//! feature that is not missing. linfa's `Fit` and `Predict` are in `model/naive_bayes.rs`.

use super::{Distribution, Family, Layout, SingleFamily};
use crate::{
    kernels::{
        HeldOutRows, HeldOutScorer, Scorer, Source, Suspect,
        presence::{self, PresenceTerms},
        rows::LabelledRows,
    },
    math::{
        counts::{ByClass, Sums},
        quadratic::Quadratic,
        smoothing::Term,
        subtract::remainder,
    },
};

/// The family of [`BernoulliNb`](crate::BernoulliNb).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bernoulli;

impl SingleFamily for Bernoulli {}
impl Family for Bernoulli {
    fn layout() -> Layout {
        Distribution::BERNOULLI.into()
    }
}

/// Adds each row's weight to its class: under `counts` for each value above the threshold, and under
/// `missing` for each NaN.
pub fn count(threshold: Option<f64>, sums: &mut Sums, rows: LabelledRows) -> Suspect {
    presence::count(threshold, sums, rows)
}

/// A feature is present in at most the rows that it was observed in.
pub fn largest_count(observed: f64) -> f64 {
    observed
}

/// P(present | c) = (present + α) / (observed + 2α), and likewise for absent, as logarithms.
///
/// Leave-one-out takes the weight of a `held_out` row out of each count first.
fn likelihood(source: Source, held_out: f64) -> impl Fn(usize, f64, f64) -> PresenceTerms {
    let smoother = source.smoother();
    let rest = move |weight: f64| (weight - held_out).max(0.0);
    let without_gaps: Vec<Term> =
        source.weights.iter().map(|&weight| smoother.total(rest(weight), 2)).collect();
    #[inline(always)]
    move |class, present, observed| {
        let has_gaps = observed != source.weights[class];
        let total = if has_gaps { smoother.total(rest(observed), 2) } else { without_gaps[class] };
        // The absent side comes from its own count: 1 − p would round away a small α.
        let absent = remainder(observed, present);
        PresenceTerms {
            present: smoother.count(rest(present)) - total,
            absent: smoother.count(rest(absent)) - total,
        }
    }
}

pub fn compile(threshold: Option<f64>, sums: &Sums, source: Source) -> Box<dyn Scorer> {
    presence::compile(threshold, sums, source, likelihood(source, 0.0))
}

/// The same terms for the flags of a mixed row.
pub fn quadratics(sums: &Sums, source: Source) -> ByClass<Quadratic> {
    let terms = presence::cell_terms(sums, source, likelihood(source, 0.0));
    source.table_of(|class, column| {
        let PresenceTerms { present, absent } = terms(class, column);
        Quadratic::line(absent.log, present.log)
    })
}

pub fn leave_one_out(
    threshold: Option<f64>,
    sums: &Sums,
    source: Source,
    rows: HeldOutRows,
) -> Option<Box<dyn HeldOutScorer>> {
    presence::leave_one_out(threshold, sums, source, rows, |held_out| likelihood(source, held_out))
}
