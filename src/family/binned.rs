//! Binned naive Bayes: each number is cut into bins, which then count as categories.

use super::Categorical;
use crate::{
    engine::{Domain, Engine, Family, Fault, LabelledRows, Role, Scorer, Source, Suspect},
    kernels::{bins, histograms},
    math::{cuts::cut_between, mdl},
    statistics::{Histogram, Histograms},
};

/// The family of [`BinnedNb`](crate::BinnedNb).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Binned {}

impl Family for Binned {}
impl Domain for Binned {}

/// Cuts between the values that the minimum-description-length rule parts. They are chosen anew
/// for each scorer, so the tally still adds up and no held-out fold has a say.
fn cuts(histogram: &Histogram, classes: usize) -> Vec<f64> {
    let between = |key: usize| cut_between(histogram.range(key - 1).1, histogram.range(key).0);
    mdl::cuts(&histogram.counts, classes).into_iter().map(between).collect()
}

impl Engine for Binned {
    const NAME: &'static str = "binned";
    type Stats = Histograms;

    fn role(&self, _column: usize) -> Role {
        Role::Number
    }

    fn is_binned(&self, _column: usize) -> bool {
        true
    }

    fn empty(&self, classes: usize, width: usize) -> Histograms {
        Histograms::new(classes, width)
    }

    fn observe(&self, stats: &mut Histograms, batch: LabelledRows) -> Suspect {
        histograms::count(stats, batch)
    }

    fn verify(&self, stats: &Histograms, weights: &[f64], width: usize) -> Result<(), Fault> {
        stats.verify(weights, width)
    }

    /// P(bin | c) = (count + α) / (observed + α · bins), as for categories.
    fn compile(&self, source: Source<Histograms>) -> Box<dyn Scorer> {
        bins::compile::<Categorical>(&source, |histogram| cuts(histogram, source.classes()))
    }
}
