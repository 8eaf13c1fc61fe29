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
        Scorer, Source,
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
