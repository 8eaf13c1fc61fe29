//! From counts of presence to scorers.
//!
//! A `likelihood` takes a class, the weight of its rows that have a feature, and that of its rows in
//! which the feature was observed.

use super::{
    read::cut_at,
    score::{PresenceScorer, PresenceTerms},
};
use crate::{
    kernels::{
        Lanes, Scorer, Source,
        pairs::{PairScorer, PairTable, Reading},
        rows::Precision,
    },
    math::{counts::Sums, smoothing::Term},
};

/// The terms of each class and column.
pub fn cell_terms(
    sums: &Sums,
    source: Source,
    likelihood: impl Fn(usize, f64, f64) -> PresenceTerms,
) -> impl Fn(usize, usize) -> PresenceTerms {
    let present = sums.counts.full();
    #[inline(always)]
    move |class, column| {
        if !source.keeps(column) {
            return PresenceTerms::LEFT_OUT;
        }
        likelihood(
            class,
            present[class][column],
            sums.observed(class, column, source.weights[class]),
        )
    }
}

pub fn compile(
    threshold: Option<f64>,
    sums: &Sums,
    source: Source,
    likelihood: impl Fn(usize, f64, f64) -> PresenceTerms,
) -> Box<dyn Scorer> {
    if !sums.is_sparse() || cut_at(threshold, Precision::Double) < 0.0 {
        let terms = cell_terms(sums, source, likelihood);
        return Box::new(PresenceScorer::new(threshold, source.lanes(), source.width, terms));
    }
    let counts = sums.counts.by_column();
    let table = |side: fn(PresenceTerms) -> Term| {
        let term = |class: usize, count| side(likelihood(class, count, source.weights[class]));
        let unseen: Vec<Term> = (0..source.classes()).map(|class| term(class, 0.0)).collect();
        let excess = |_, class: usize, count| term(class, count) - unseen[class];
        PairTable::new(unseen.clone(), Vec::new(), &counts, excess)
    };
    Box::new(PairScorer::new(
        source.lanes(),
        Reading::Presence(threshold),
        (0..source.width).map(|column| source.keeps(column)).collect(),
        table(|terms| terms.present - terms.absent),
        Some(table(|terms| terms.absent)),
    ))
}

/// One scorer that has all classes once for each source. The sources share the reading of each row
/// and each look-up.
pub fn compile_together<'a, T: Fn(usize, f64, f64) -> PresenceTerms>(
    threshold: Option<f64>,
    sums: &Sums,
    sources: &[Source<'a>],
    likelihood: impl Fn(Source<'a>) -> T,
) -> Option<Box<dyn Scorer>> {
    let (classes, width) = sources.first().map(|source| (source.classes(), source.width))?;
    if sums.is_sparse() || sources.iter().any(|source| source.lanes().has_zeros) {
        return None;
    }
    let all: Vec<_> = sources.iter().map(|&own| cell_terms(sums, own, likelihood(own))).collect();
    let of_lanes: Vec<_> =
        all.iter().flat_map(|terms| (0..classes).map(move |class| (terms, class))).collect();
    let terms = |lane: usize, column| of_lanes[lane].0(of_lanes[lane].1, column);
    let lanes = Lanes { classes: of_lanes.len(), has_zeros: false };
    Some(Box::new(PresenceScorer::new(threshold, lanes, width, terms)))
}
