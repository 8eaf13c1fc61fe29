//! Leave-one-out in two passes, for the families that can take a row out while they score it.

use rayon::prelude::*;

use super::{
    folds::Partition,
    judge::{Block, Judge},
    scores::FoldScore,
    study::{Outcome, Study, Variant},
};
use crate::{
    engine::{Engine, HeldOutScorer, Scratch},
    error::Result,
    math::subtract::precise_remainder,
    model::log_shares,
    tally::CHUNK_CELLS,
};

/// The part of an [`Outcome`] that one chunk of rows fills.
struct Slots<'a> {
    first: usize,
    folds: &'a mut [FoldScore],
    predicted: &'a mut [u32],
    log_probabilities: &'a mut [f64],
}

impl Study<'_, '_> {
    /// `None` if the family has no shortcut for these rows.
    pub(super) fn leave_one_out<F: Engine>(
        &self,
        family: &F,
        variants: &[Variant],
        rows: &[usize],
    ) -> Result<Option<Vec<Outcome>>> {
        let all = self.count(family, rows)?;
        self.verify(family, &all)?;
        if all.counts.weights.contains(&0.0) {
            return Ok(None);
        }
        let vocabulary = self.vocabulary(&all);
        let fragile: Option<Vec<bool>> = self
            .min_documents
            .map(|fewest| all.documents.iter().map(|&count| count == fewest).collect());
        let outcome = |variant: &Variant| {
            let source = all.counts.source(variant.smoothing, vocabulary.as_deref());
            let scorer = family.leave_one_out(
                source,
                crate::engine::HeldOutRows {
                    weights: self.batch.weights,
                    borderline: fragile.as_deref(),
                },
            )?;
            Some(self.score_held_out(&*scorer, variant, &all.counts.weights, rows).and_then(
                |(mut outcome, inexact)| {
                    self.recount(family, variant, rows, &inexact, &mut outcome)?;
                    if !self.keeps_rows {
                        outcome = Outcome { folds: outcome.folds, ..Outcome::default() };
                    }
                    Ok(outcome)
                },
            ))
        };
        variants.iter().map(outcome).collect::<Option<Result<_>>>().transpose()
    }

    /// The outcome, and the places in it that the shortcut could not fill exactly.
    fn score_held_out(
        &self,
        scorer: &dyn HeldOutScorer,
        variant: &Variant,
        class_weights: &[f64],
        rows: &[usize],
    ) -> Result<(Outcome, Vec<usize>)> {
        let (classes, is_large) =
            (self.classes(), rows.len() * self.row_cells() >= 2 * CHUNK_CELLS);
        let mut outcome = Outcome {
            // Touching fresh memory takes a while, so large studies share that out too.
            folds: if is_large {
                rayon::iter::repeat_n(FoldScore::default(), rows.len()).collect()
            } else {
                vec![FoldScore::default(); rows.len()]
            },
            predicted: vec![0; rows.len()],
            log_probabilities: vec![0.0; rows.len() * classes],
        };
        let size = (CHUNK_CELLS / self.row_cells().max(1)).max(1);
        let parts = outcome
            .folds
            .chunks_mut(size)
            .zip(outcome.predicted.chunks_mut(size))
            .zip(outcome.log_probabilities.chunks_mut(size * classes));
        let slots = parts.enumerate().map(|(chunk, ((folds, predicted), log_probabilities))| {
            Slots { first: chunk * size, folds, predicted, log_probabilities }
        });
        let fill = |slots| self.fill(scorer, variant, class_weights, rows, slots);
        let inexact: Vec<Result<Vec<usize>>> = if is_large {
            slots.collect::<Vec<_>>().into_par_iter().map(fill).collect()
        } else {
            slots.map(fill).collect()
        };
        let inexact = inexact.into_iter().collect::<Result<Vec<_>>>()?.concat();
        Ok((outcome, inexact))
    }

    fn fill(
        &self,
        scorer: &dyn HeldOutScorer,
        variant: &Variant,
        class_weights: &[f64],
        rows: &[usize],
        slots: Slots,
    ) -> Result<Vec<usize>> {
        let (lanes, stride, mut judge) =
            (scorer.lanes(), scorer.lanes().stride(), Judge::default());
        let log_priors = log_shares(variant.priors.as_deref().unwrap_or(class_weights))?;
        // What losing a row does to its class's prior. `None` if it is the last one, or nearly.
        let loss = |class: usize, weight: f64| {
            let rest =
                precise_remainder(class_weights[class], weight, 0.0).filter(|&rest| rest > 0.0)?;
            Some(if variant.priors.is_some() { 0.0 } else { (rest / class_weights[class]).ln() })
        };
        let unit_losses: Vec<Option<f64>> =
            (0..lanes.classes).map(|class| loss(class, 1.0)).collect();
        let (mut scratch, mut scores, mut inexact, mut done) =
            (Scratch::default(), Vec::new(), Vec::new(), 0);
        self.for_each_batch(&rows[slots.first..][..slots.folds.len()], |rows, batch| {
            let mut skipped = Vec::new();
            scores.resize(rows.len() * stride, 0.0);
            scorer.score(batch, &mut scratch, &mut scores, &mut skipped);
            for (row, scores) in scores.chunks_exact_mut(stride).enumerate() {
                let (class, weight) = (batch.classes[row] as usize, batch.weight(row));
                let loss = if weight == 1.0 { unit_losses[class] } else { loss(class, weight) };
                match loss.filter(|_| skipped.binary_search(&row).is_err()) {
                    Some(loss) => scores[class] += loss,
                    None => {
                        scores.fill(0.0);
                        inexact.push(slots.first + done + row);
                    }
                }
            }
            judge.run(
                Block {
                    lanes,
                    stride,
                    scores: &mut scores,
                    log_priors: &log_priors,
                    present: None,
                },
                batch,
                #[inline(always)]
                |row, verdict| {
                    let (slot, logs) = (done + row, verdict.log_probabilities);
                    (slots.folds[slot], slots.predicted[slot]) = (verdict.score, verdict.predicted);
                    slots.log_probabilities[slot * logs.len()..][..logs.len()]
                        .copy_from_slice(logs);
                },
            );
            done += rows.len();
            Ok(())
        })?;
        Ok(inexact)
    }

    /// Fills the `inexact` places by counting the other rows afresh.
    fn recount<F: Engine>(
        &self,
        family: &F,
        variant: &Variant,
        rows: &[usize],
        inexact: &[usize],
        outcome: &mut Outcome,
    ) -> Result<()> {
        if inexact.is_empty() {
            return Ok(());
        }
        let others: Vec<usize> = (0..rows.len())
            .filter(|place| inexact.binary_search(place).is_err())
            .map(|place| rows[place])
            .collect();
        let partition =
            Partition { rows: inexact.iter().map(|&place| rows[place]).collect(), starts: None };
        let study = Study { keeps_rows: true, ..*self };
        let exact = study
            .run_beside(
                family,
                std::slice::from_ref(variant),
                &partition,
                self.count(family, &others)?,
            )?
            .remove(0);
        for (at, (&place, log_probabilities)) in
            inexact.iter().zip(exact.log_probabilities.chunks_exact(self.classes())).enumerate()
        {
            outcome.folds[place] = exact.folds[at];
            outcome.predicted[place] = exact.predicted[at];
            outcome.log_probabilities[place * self.classes()..][..self.classes()]
                .copy_from_slice(log_probabilities);
        }
        Ok(())
    }
}
