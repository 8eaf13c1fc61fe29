//! Binned naive Bayes: each number is cut into bins, which then count as categories.

use super::{Distribution, Family, Layout, SingleFamily, categorical::likelihoods};
use crate::{
    kernels::{Scorer, Source, Suspect, bins, histograms, rows::LabelledRows},
    math::{
        counts::{Histogram, Histograms},
        cuts::cut_between,
        mdl,
    },
};

/// The family of [`BinnedNb`](crate::BinnedNb).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Binned;

impl SingleFamily for Binned {}
impl Family for Binned {
    fn layout() -> Layout {
        Distribution::Binned.into()
    }
}

/// Adds each value to the histogram of its column, under its row's class.
pub fn count(counts: &mut Histograms, rows: LabelledRows) -> Suspect {
    histograms::count(counts, rows)
}

/// Cuts between the values that the minimum-description-length rule parts. They are chosen anew
/// for each scorer, so the tally still adds up and no held-out fold has a say.
fn cuts(histogram: &Histogram, classes: usize) -> Vec<f64> {
    let between = |key: usize| cut_between(histogram.range(key - 1).1, histogram.range(key).0);
    mdl::cuts(&histogram.counts, classes).into_iter().map(between).collect()
}

/// P(bin | c) = (count + α) / (observed + α · bins), as for categories.
pub fn compile(counts: &Histograms, source: Source) -> Box<dyn Scorer> {
    bins::compile(counts, source, likelihoods, |histogram| cuts(histogram, source.classes()))
}
