//! Leave-one-out in two passes, for the families that can take a row out while they score it.

use rayon::prelude::*;

use super::{rows::Training, summed::Summed};
use crate::{
    error::{Result, expect_size},
    kernels::{HeldOutRows, HeldOutScorer, Lanes, ScoreBuffer},
    math::subtract::precise_remainder,
    tally::{CHUNK_CELLS, Field, Priors},
    validate::{
        FoldScore,
        outcome::{Outcome, ScoreBlock, ScoredBlocks},
        partition::Partition,
    },
};

/// The part of an [`Outcome`] that one chunk of rows fills.
struct Slots<'a> {
    first: usize,
    folds: &'a mut [FoldScore],
    predicted: &'a mut [u32],
    log_probabilities: &'a mut [f64],
}

/// What scores each row of all as if it had not been counted.
struct HeldOutModel<'a> {
    /// One for each field.
    scorers: Vec<Box<dyn HeldOutScorer + 'a>>,
    class_weights: &'a [f64],
    log_priors: Vec<f64>,
    has_fixed_priors: bool,
}

impl HeldOutModel<'_> {
    /// What losing a row does to its class's log prior. `None` if it is the last one, or nearly.
    fn change_of_prior(&self, class: usize, weight: f64) -> Option<f64> {
        let all = self.class_weights[class];
        let rest = precise_remainder(all, weight, 0.0).filter(|&rest| rest > 0.0)?;
        Some(if self.has_fixed_priors { 0.0 } else { (rest / all).ln() })
    }
}

/// Marks the words that are in just enough messages to count.
fn borderline(field: &Field) -> Option<Vec<bool>> {
    let fewest = field.word_rule()?.fewest_documents;
    Some(field.words()?.vocabulary.documents.0.iter().map(|&count| count == fewest).collect())
}

impl Summed<'_, '_> {
    /// A setting without a shortcut is run as folds of one row.
    pub(super) fn leave_one_out(&self, partition: &Partition) -> Result<Vec<Outcome>> {
        // The shortcuts keep a number for every class and column.
        expect_size(self.rows.classes(), self.rows.width())?;
        let counts = self.rows.count(&partition.rows)?;
        self.rows.verify(&counts)?;
        let mut quick = Vec::new();
        let mut left = Vec::new();
        for setting in self.settings.chunks(1) {
            let outcome =
                Self { settings: setting, ..*self }.by_shortcut(&counts, &partition.rows)?;
            if outcome.is_none() {
                left.extend_from_slice(setting);
            }
            quick.push(outcome);
        }
        let mut slow = Vec::new().into_iter();
        if !left.is_empty() {
            slow = Summed { settings: &left, ..*self }
                .run_beside(partition, self.rows.nothing())?
                .into_iter();
        }
        Ok(quick.into_iter().filter_map(|done| done.or_else(|| slow.next())).collect())
    }

    /// The outcome of the one setting, or `None` if a family has no shortcut for it on these rows.
    fn by_shortcut(&self, counts: &Training, rows: &[usize]) -> Result<Option<Outcome>> {
        let (smoothing, priors) = &self.settings[0];
        let class_weights = counts.class_weights();
        let is_capped =
            counts.all.iter().filter_map(Field::word_rule).any(|rule| rule.most_words.is_some());
        if class_weights.contains(&0.0) || is_capped {
            return Ok(None);
        }
        let borderline: Vec<_> = counts.all.iter().map(borderline).collect();
        let scorers = counts.all.iter().zip(&borderline).map(|(field, borderline)| {
            let rows =
                HeldOutRows { weights: self.rows.weights, borderline: borderline.as_deref() };
            field.tally.leave_one_out(*smoothing, field.kept().as_deref(), rows)
        });
        let Some(scorers) = scorers.collect() else { return Ok(None) };
        let log_priors = priors.logs(&counts.classes, class_weights)?;
        let has_fixed_priors = *priors != Priors::Frequencies;
        let model = HeldOutModel { scorers, class_weights, log_priors, has_fixed_priors };
        let (mut outcome, inexact) = self.score_held_out(&model, rows)?;
        self.recount(rows, &inexact, &mut outcome)?;
        Ok(Some(if self.keeps_rows {
            outcome
        } else {
            Outcome { folds: outcome.folds, ..Outcome::default() }
        }))
    }

    /// The outcome, and the places in it that the shortcut could not fill exactly.
    fn score_held_out(
        &self,
        model: &HeldOutModel,
        rows: &[usize],
    ) -> Result<(Outcome, Vec<usize>)> {
        let classes = self.rows.classes();
        let is_large = rows.len() * self.rows.row_cells() >= 2 * CHUNK_CELLS;
        let mut outcome = Outcome {
            // Touching fresh memory takes a while, so many rows share that out too.
            folds: if is_large {
                rayon::iter::repeat_n(FoldScore::default(), rows.len()).collect()
            } else {
                vec![FoldScore::default(); rows.len()]
            },
            predicted: vec![0; rows.len()],
            log_probabilities: vec![0.0; rows.len() * classes],
            lacks_probabilities: false,
        };
        let size = (CHUNK_CELLS / self.rows.row_cells()).max(1);
        let parts = outcome
            .folds
            .chunks_mut(size)
            .zip(outcome.predicted.chunks_mut(size))
            .zip(outcome.log_probabilities.chunks_mut(size * classes));
        let slots = parts.enumerate().map(|(chunk, ((folds, predicted), log_probabilities))| {
            Slots { first: chunk * size, folds, predicted, log_probabilities }
        });
        let fill = |slots| self.fill(model, rows, slots);
        let inexact: Vec<Result<Vec<usize>>> = if is_large {
            slots.collect::<Vec<_>>().into_par_iter().map(fill).collect()
        } else {
            slots.map(fill).collect()
        };
        let inexact = inexact.into_iter().collect::<Result<Vec<_>>>()?.concat();
        Ok((outcome, inexact))
    }

    fn fill(&self, model: &HeldOutModel, rows: &[usize], slots: Slots) -> Result<Vec<usize>> {
        let of_fields: Vec<_> = model.scorers.iter().map(|scorer| scorer.lanes()).collect();
        let lanes = Lanes::of_sum(&of_fields);
        let stride = lanes.stride();
        let of_unit: Vec<_> =
            (0..lanes.classes).map(|class| model.change_of_prior(class, 1.0)).collect();
        let mut buffer = ScoreBuffer::default();
        let mut blocks = ScoredBlocks::default();
        let mut inexact = Vec::new();
        let mut done = 0;
        let rows = &rows[slots.first..][..slots.folds.len()];
        self.rows.in_batches(rows, self.rows.rows_to_score(), |rows, matrices, batch| {
            let mut skipped = Vec::new();
            buffer.add_up(rows.len(), &of_fields, |field, scratch, scores| {
                let own = batch.part(0..rows.len(), matrices[field]);
                model.scorers[field].score_without(own, scratch, scores, &mut skipped);
                false
            });
            skipped.sort_unstable();
            let scores = &mut buffer.scores;
            for (row, scores) in scores.chunks_exact_mut(stride).enumerate() {
                let class = batch.classes[row] as usize;
                let weight = batch.weight(row);
                let change = if weight == 1.0 {
                    of_unit[class]
                } else {
                    model.change_of_prior(class, weight)
                };
                match change.filter(|_| skipped.binary_search(&row).is_err()) {
                    Some(change) => scores[class] += change,
                    None => {
                        scores.fill(0.0);
                        inexact.push(slots.first + done + row);
                    }
                }
            }
            blocks.for_each_row(
                ScoreBlock { lanes, scores, log_priors: &model.log_priors, present: None },
                batch,
                #[inline(always)]
                |row, score, predicted, logs| {
                    let slot = done + row;
                    slots.folds[slot] = score;
                    slots.predicted[slot] = predicted;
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
    fn recount(&self, rows: &[usize], inexact: &[usize], outcome: &mut Outcome) -> Result<()> {
        if inexact.is_empty() {
            return Ok(());
        }
        let others: Vec<usize> = (0..rows.len())
            .filter(|place| inexact.binary_search(place).is_err())
            .map(|place| rows[place])
            .collect();
        let partition = Partition::new(inexact.iter().map(|&place| rows[place]).collect(), None);
        let exact = Self { keeps_rows: true, ..*self }
            .run_beside(&partition, self.rows.count(&others)?)?
            .remove(0);
        let classes = self.rows.classes();
        for (at, (&place, logs)) in
            inexact.iter().zip(exact.log_probabilities.chunks_exact(classes)).enumerate()
        {
            outcome.folds[place] = exact.folds[at];
            outcome.predicted[place] = exact.predicted[at];
            outcome.log_probabilities[place * classes..][..classes].copy_from_slice(logs);
        }
        Ok(())
    }
}
