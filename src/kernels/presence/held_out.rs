//! Leave-one-out of presence. Without a row, only its own class changes: it has less of whichever
//! state the row is in.

use super::{
    compile::cell_terms,
    read::cut_at,
    score::{PresenceScorer, PresenceTerms},
};
use crate::{
    kernels::{
        HeldOutRows, HeldOutScorer, Lanes, Scorer, Scratch, Source,
        lookup::{CountedCodes, HeldOutLookup},
        rows::LabelledRows,
    },
    math::{
        counts::{ByClass, Sums},
        smoothing::Term,
        subtract::remainder,
    },
};

/// `likelihood` gives the formula with so much weight taken out of every count.
pub fn leave_one_out<T: Fn(usize, f64, f64) -> PresenceTerms>(
    threshold: Option<f64>,
    sums: &Sums,
    source: Source,
    HeldOutRows { weights, borderline }: HeldOutRows,
    likelihood: impl Fn(f64) -> T,
) -> Option<Box<dyn HeldOutScorer>> {
    let stored_is_present = threshold.is_none_or(|threshold| (0.0..1.0).contains(&threshold));
    let is_weighted =
        weights.is_some_and(|weights| weights.iter().any(|&weight| weight != 0.0 && weight != 1.0));
    if borderline.is_some() && (is_weighted || !stored_is_present) {
        return None;
    }
    let with_row = cell_terms(sums, source, likelihood(0.0));
    if is_weighted {
        let scorer = PresenceScorer::new(threshold, source.lanes(), source.width, with_row);
        return weighted(threshold, sums, source, scorer);
    }
    let without_row = cell_terms(sums, source, likelihood(1.0));
    let classes = source.classes();
    let both = |lane: usize, column: usize| {
        let terms = match lane.checked_sub(classes) {
            None => with_row(lane, column),
            Some(class) => without_row(class, column),
        };
        let drops_out = borderline.is_some_and(|borderline| borderline[column]);
        if drops_out { PresenceTerms { present: Term::NEUTRAL, ..terms } } else { terms }
    };
    let lanes = Lanes { classes: 2 * classes, ..source.lanes() };
    Some(Box::new(Doubled(PresenceScorer::new(threshold, lanes, source.width, both))))
}

/// Each column has three slots: absent, present and missing.
fn weighted(
    threshold: Option<f64>,
    sums: &Sums,
    source: Source,
    scorer: PresenceScorer,
) -> Option<Box<dyn HeldOutScorer>> {
    let counts = sums.counts.full();
    let slots = |class: usize, column: usize| {
        let present = counts[class][column];
        let absent = remainder(sums.observed(class, column, source.weights[class]), present);
        let counted = |count| CountedCodes::new(count, present + absent, source.smoothing.alpha, 2);
        [counted(absent), counted(present), CountedCodes::LEFT_OUT]
    };
    let counted: ByClass<CountedCodes> = (0..source.classes())
        .map(|class| (0..source.width).flat_map(|column| slots(class, column)).collect())
        .collect();
    let locate = move |values: &[f64], precision, slots: &mut [u32]| {
        let cut = cut_at(threshold, precision);
        for (column, (slot, &value)) in (0..).zip(slots.iter_mut().zip(values)) {
            *slot = 3 * column + u32::from(value > cut) + 2 * u32::from(value.is_nan());
        }
    };
    HeldOutLookup::boxed(Box::new(scorer), counted, locate)
}

/// A scorer with each class twice: as it is, and as it is without the row.
struct Doubled(PresenceScorer);

impl HeldOutScorer for Doubled {
    fn lanes(&self) -> Lanes {
        Lanes { classes: self.0.lanes().classes / 2, ..self.0.lanes() }
    }

    fn score_without(
        &self,
        batch: LabelledRows,
        scratch: &mut Scratch,
        scores: &mut [f64],
        _inexact: &mut Vec<usize>,
    ) {
        let lanes = self.lanes();
        let doubled = self.0.lanes();
        let mut both = std::mem::take(&mut scratch.cleaned);
        both.resize(batch.classes.len() * doubled.stride(), 0.0);
        self.0.score(batch.matrix, scratch, &mut both);
        let rows = scores.chunks_exact_mut(lanes.stride()).zip(both.chunks_exact(doubled.stride()));
        for ((scores, both), &own) in rows.zip(batch.classes) {
            for class in 0..lanes.classes {
                lanes.set(scores, class, doubled.get(both, class));
            }
            lanes.set(scores, own as usize, doubled.get(both, lanes.classes + own as usize));
        }
        scratch.cleaned = both;
    }
}
