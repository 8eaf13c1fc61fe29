//! Leave-one-out of presence. Without a row, only its own class changes: it has less of whichever
//! state the row is in.

use super::{
    read::cut_at,
    score::{PresenceScorer, PresenceTerms},
    tables::{CellTerms, PresenceFormula},
};
use crate::{
    engine::{ByClass, HeldOutRows, HeldOutScorer, LabelledRows, Scorer, Scratch, Source},
    kernels::lookup::{CountedCodes, HeldOutLookup},
    math::{lanes::Lanes, term::Term},
    statistics::Sums,
};

pub fn leave_one_out<'a, P: PresenceFormula>(
    threshold: Option<f64>,
    source: Source<'a, Sums>,
    HeldOutRows { weights, borderline }: HeldOutRows<'a>,
) -> Option<Box<dyn HeldOutScorer + 'a>> {
    let stored_is_present = threshold.is_none_or(|threshold| (0.0..1.0).contains(&threshold));
    let is_weighted =
        weights.is_some_and(|weights| weights.iter().any(|&weight| weight != 0.0 && weight != 1.0));
    if borderline.is_some() && (is_weighted || !stored_is_present) {
        return None;
    }
    let with_row = CellTerms::<P>::new(&source, 0.0);
    let classes = source.classes();
    let has_zeros = with_row.smoother.has_zeros();
    if is_weighted {
        let get = |class, column| with_row.get(class, column);
        let scorer = PresenceScorer::new(threshold, classes, source.width, has_zeros, get);
        return weighted(threshold, scorer, &with_row);
    }
    let without_row = CellTerms::<P>::new(&source, 1.0);
    let both = |lane: usize, column: usize| {
        let terms =
            if lane < classes { &with_row } else { &without_row }.get(lane % classes, column);
        let drops_out = borderline.is_some_and(|borderline| borderline[column]);
        if drops_out { PresenceTerms { present: Term::NEUTRAL, ..terms } } else { terms }
    };
    Some(Box::new(Doubled(PresenceScorer::new(
        threshold,
        2 * classes,
        source.width,
        has_zeros,
        both,
    ))))
}

/// Each column has three slots: absent, present and missing.
fn weighted<P: PresenceFormula>(
    threshold: Option<f64>,
    scorer: PresenceScorer,
    terms: &CellTerms<P>,
) -> Option<Box<dyn HeldOutScorer>> {
    let Source { width, smoothing, .. } = terms.source;
    let slots = |class, column| {
        let (present, absent) = terms.counts(class, column);
        let counted = |count| CountedCodes::new(count, present + absent, smoothing.alpha, 2);
        [counted(absent), counted(present), CountedCodes::LEFT_OUT]
    };
    let counted: ByClass<CountedCodes> = (0..terms.source.classes())
        .map(|class| (0..width).flat_map(|column| slots(class, column)).collect())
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

    fn score(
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
