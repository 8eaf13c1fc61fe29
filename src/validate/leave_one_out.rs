//! Leave-one-out in two passes, for the families that can take a row out while they score it.

use rayon::prelude::*;

use super::{
    deal::Partition,
    judge::{Judge, Outcome, ScoreBlock},
    scores::FoldScore,
    study::{Study, Variant},
};
use crate::{
    error::{Error, Result},
    kernels::{HeldOutRows, HeldOutScorer, Lanes, ScoreBuffer},
    math::subtract::precise_remainder,
    tally::{CHUNK_CELLS, Field, log_shares},
};

/// The shortcuts keep a number for every class and column.
const MOST_CELLS: usize = 250_000_000;

/// The part of an [`Outcome`] that one chunk of rows fills.
struct Slots<'a> {
    first: usize,
    folds: &'a mut [FoldScore],
    predicted: &'a mut [u32],
    log_probabilities: &'a mut [f64],
}

impl Study<'_, '_> {
    /// For each variant, `None` if a family has no shortcut for it on these rows.
    pub(super) fn leave_one_out(
        &self,
        variants: &[Variant],
        rows: &[usize],
    ) -> Result<Vec<Option<Outcome>>> {
        if self.classes().saturating_mul(self.width()) > MOST_CELLS {
            let size = format!("{} classes × {} features", self.classes(), self.width());
            return Err(Error::parameter(
                "size for leave-one-out",
                size,
                format!("at most {MOST_CELLS}"),
            ));
        }
        let counts = self.count(rows)?;
        let kept = self.kept_columns(&counts)?;
        let is_capped =
            counts.all.iter().filter_map(Field::word_rule).any(|rule| rule.most_words.is_some());
        if counts.class_weights().contains(&0.0) || is_capped {
            return Ok(vec![None; variants.len()]);
        }
        let borderline = |field: &Field| {
            let fewest = field.word_rule()?.fewest_documents;
            Some(
                field
                    .words()?
                    .vocabulary
                    .documents
                    .0
                    .iter()
                    .map(|&count| count == fewest)
                    .collect(),
            )
        };
        let borderline: Vec<Option<Vec<bool>>> = counts.all.iter().map(borderline).collect();
        let outcome = |variant: &Variant| {
            let scorers = (0..self.fields.len()).map(|field| {
                let rows =
                    HeldOutRows { weights: self.weights, borderline: borderline[field].as_deref() };
                counts.all[field].tally.leave_one_out(
                    variant.smoothing,
                    kept[field].as_deref(),
                    rows,
                )
            });
            let scorers: Vec<_> = scorers.collect::<Option<_>>()?;
            Some(self.score_held_out(&scorers, variant, counts.class_weights(), rows).and_then(
                |(mut outcome, inexact)| {
                    self.recount(variant, rows, &inexact, &mut outcome)?;
                    if !self.keeps_rows {
                        outcome = Outcome { folds: outcome.folds, ..Outcome::default() };
                    }
                    Ok(outcome)
                },
            ))
        };
        variants.iter().map(|variant| outcome(variant).transpose()).collect()
    }

    /// The outcome, and the places in it that the shortcut could not fill exactly.
    fn score_held_out(
        &self,
        scorers: &[Box<dyn HeldOutScorer + '_>],
        variant: &Variant,
        class_weights: &[f64],
        rows: &[usize],
    ) -> Result<(Outcome, Vec<usize>)> {
        let classes = self.classes();
        let is_large = rows.len() * self.row_cells() >= 2 * CHUNK_CELLS;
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
        let fill = |slots| self.fill(scorers, variant, class_weights, rows, slots);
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
        scorers: &[Box<dyn HeldOutScorer + '_>],
        variant: &Variant,
        class_weights: &[f64],
        rows: &[usize],
        slots: Slots,
    ) -> Result<Vec<usize>> {
        let of_fields: Vec<_> = scorers.iter().map(|scorer| scorer.lanes()).collect();
        let mut judge = Judge::default();
        let log_priors = log_shares(variant.priors.as_deref().unwrap_or(class_weights))?;
        let loss =
            |class: usize, weight: f64| change_of_prior(variant, class_weights[class], weight);
        let unit_losses: Vec<Option<f64>> =
            (0..self.classes()).map(|class| loss(class, 1.0)).collect();
        let mut sum = ScoreBuffer::default();
        let mut inexact = Vec::new();
        let mut done = 0;
        self.for_each_batch(&rows[slots.first..][..slots.folds.len()], |rows, batches| {
            let mut skipped = Vec::new();
            let lanes = Lanes::of_sum(&of_fields);
            sum.add_up(rows.len(), &of_fields, |field, scratch, scores| {
                scorers[field].score_without(batches[field], scratch, scores, &mut skipped);
                false
            });
            skipped.sort_unstable();
            let batch = batches[0];
            let stride = lanes.stride();
            let scores = &mut sum.scores;
            for (row, scores) in scores.chunks_exact_mut(stride).enumerate() {
                let class = batch.classes[row] as usize;
                let weight = batch.weight(row);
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
                ScoreBlock { lanes, stride, scores, log_priors: &log_priors, present: None },
                batch,
                #[inline(always)]
                |row, verdict| {
                    let slot = done + row;
                    let logs = verdict.log_probabilities;
                    slots.folds[slot] = verdict.score;
                    slots.predicted[slot] = verdict.predicted;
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
    fn recount(
        &self,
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
        let partition = Partition::new(inexact.iter().map(|&place| rows[place]).collect(), None);
        let study = Study { keeps_rows: true, ..*self };
        let exact = study
            .run_beside(std::slice::from_ref(variant), &partition, self.count(&others)?)?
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

/// What losing a row does to its class's log prior. `None` if it is the last one, or nearly.
fn change_of_prior(variant: &Variant, class_weight: f64, weight: f64) -> Option<f64> {
    let rest = precise_remainder(class_weight, weight, 0.0).filter(|&rest| rest > 0.0)?;
    Some(if variant.priors.is_some() { 0.0 } else { (rest / class_weight).ln() })
}
