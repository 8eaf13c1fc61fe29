//! Validating plain models: the model of each fold is a sum of the tallies of others.

use std::ops::Range;

use super::rows::{EncodedRows, Training};
use crate::{
    error::{Error, Result},
    kernels::ScoreBuffer,
    math::smoothing::Smoothing,
    tally::{CHUNK_CELLS, PlainScorer, Priors},
    validate::{
        outcome::{Outcome, ScoreBlock, ScoredBlocks},
        partition::Partition,
    },
};

/// With more folds than this, their rows are counted again where their tallies would be added.
const MOST_STORED_FOLDS: usize = 32;

/// The most rows × classes × features that a plain model is validated online on.
const MOST_ONLINE_WORK: usize = 10_000_000_000;

/// Its functions give an outcome for each setting.
#[derive(Clone, Copy)]
pub struct Summed<'a, 'm> {
    pub rows: &'a EncodedRows<'a, 'm>,
    /// The ways to smooth one tally. The priors know a class by its index.
    pub settings: &'a [(Smoothing, Priors<usize>)],
    /// Whether outcomes list every row, or only sum them up.
    pub keeps_rows: bool,
}

impl Summed<'_, '_> {
    pub fn run(&self, partition: &Partition) -> Result<Vec<Outcome>> {
        match &partition.earliest {
            Some(earliest) => self.run_in_time(partition, earliest),
            None if partition.len() < 2 => Err(Error::NoRows),
            None if partition.starts.is_none() => self.leave_one_out(partition),
            None => self.run_beside(partition, self.rows.nothing()),
        }
    }

    /// Each fold is scored, and then added to the counts.
    fn run_in_time(&self, partition: &Partition, earliest: &[usize]) -> Result<Vec<Outcome>> {
        if (earliest.is_empty() && !partition.is_online()) || partition.rows.is_empty() {
            return Err(Error::NoRows);
        }
        let (classes, width) = (self.rows.classes(), self.rows.width());
        if partition.is_online()
            && partition.len().saturating_mul(classes * width) > MOST_ONLINE_WORK
        {
            let size = format!("{} rows × {classes} classes × {width} features", partition.len());
            let limit = format!(
                "at most {MOST_ONLINE_WORK} for a plain model, which builds its tables again for each row; use the refined one, or --split time"
            );
            return Err(Error::parameter("size for online validation", size, limit));
        }
        let mut counts = self.rows.count(earliest)?;
        let mut outcomes = vec![Outcome::default(); self.settings.len()];
        for rows in partition.folds() {
            if counts.class_weights().iter().all(|&weight| weight == 0.0) {
                let weight = self.rows.weights.map_or(1.0, |weights| weights[rows[0]].into());
                let guess = Outcome::of_guess(classes, self.rows.row_classes[rows[0]], weight);
                outcomes.fill(guess);
            } else {
                Outcome::append_each(&mut outcomes, self.score(&counts, rows)?);
            }
            self.rows.add_to(&mut counts, rows)?;
        }
        Ok(outcomes)
    }

    /// Runs the folds with `others` in every training set.
    pub(super) fn run_beside(
        &self,
        partition: &Partition,
        others: Training,
    ) -> Result<Vec<Outcome>> {
        let mut tree = FoldTree { summed: self, partition, stored: Vec::new() };
        if partition.len() <= MOST_STORED_FOLDS {
            tree.stored = tree.count_each(0..partition.len())?;
        }
        tree.score(0..partition.len(), others)
    }

    /// Scores `rows` as one fold.
    fn score(&self, training: &Training, rows: &[usize]) -> Result<Vec<Outcome>> {
        self.rows.verify(training)?;
        let compacted = training.without_empty_classes();
        let training = compacted.as_ref().unwrap_or(training);
        if training.classes.is_empty() {
            return Err(Error::NoRows);
        }
        // Settings share each copy of rows, so long as their tables are small.
        let together = ((1 << 20) / (self.rows.classes() * self.rows.width()).max(1)).clamp(1, 64);
        let mut outcomes = Vec::new();
        for settings in self.settings.chunks(together) {
            let compile = |(smoothing, priors): &(Smoothing, Priors<usize>)| {
                let log_priors = priors.logs(&training.classes, training.class_weights())?;
                Ok(PlainScorer::new(&training.all, *smoothing, log_priors))
            };
            let scorers = settings.iter().map(compile).collect::<Result<Vec<_>>>()?;
            outcomes.extend(Self { settings, ..*self }.score_by(&scorers, training, rows)?);
        }
        Ok(outcomes)
    }

    fn score_by(
        &self,
        scorers: &[PlainScorer],
        training: &Training,
        rows: &[usize],
    ) -> Result<Vec<Outcome>> {
        let present = &training.classes[..];
        let mut outcomes = vec![Outcome::of_one_fold(); self.settings.len()];
        let mut buffer = ScoreBuffer::default();
        let mut blocks = ScoredBlocks::default();
        self.rows.in_batches(rows, self.rows.rows_to_score(), |rows, matrices, batch| {
            for (scorer, outcome) in scorers.iter().zip(&mut outcomes) {
                if scorer.score(matrices, &mut buffer) {
                    training.find_invalid(matrices, &|row| Some(rows[row]))?;
                }
                let block = ScoreBlock {
                    lanes: scorer.lanes(),
                    scores: &mut buffer.scores,
                    log_priors: scorer.offsets(),
                    present: (present.len() < self.rows.classes())
                        .then_some((present, self.rows.classes())),
                };
                blocks.add_to(outcome, block, batch, self.keeps_rows);
            }
            Ok(())
        })?;
        Ok(outcomes)
    }
}

/// Halves the folds again and again. Each half is scored with the other half added to what lies
/// outside both, so nothing is ever subtracted and few tallies are alive at once.
struct FoldTree<'a, 'b, 'm> {
    summed: &'a Summed<'b, 'm>,
    partition: &'a Partition,
    /// The tally of each fold, or none.
    stored: Vec<Training>,
}

fn halves(folds: &Range<usize>) -> (Range<usize>, Range<usize>) {
    let middle = folds.start.midpoint(folds.end);
    (folds.start..middle, middle..folds.end)
}

/// Runs both, on the pool if `work` cells are worth it. The results are the same either way.
fn join<T: Send>(
    work: usize,
    first: impl FnOnce() -> T + Send,
    second: impl FnOnce() -> T + Send,
) -> (T, T) {
    if work >= 2 * CHUNK_CELLS { rayon::join(first, second) } else { (first(), second()) }
}

impl FoldTree<'_, '_, '_> {
    fn cells(&self, folds: &Range<usize>) -> usize {
        self.partition.rows_of(folds.clone()).len() * self.summed.rows.row_cells()
    }

    fn count_each(&self, folds: Range<usize>) -> Result<Vec<Training>> {
        if folds.len() == 1 {
            return Ok(vec![self.summed.rows.count(self.partition.rows_of(folds))?]);
        }
        let (first, second) = halves(&folds);
        let (first, second) =
            join(self.cells(&folds), || self.count_each(first), || self.count_each(second));
        Ok(first?.into_iter().chain(second?).collect())
    }

    fn score(&self, folds: Range<usize>, outside: Training) -> Result<Vec<Outcome>> {
        if folds.len() == 1 {
            return self.summed.score(&outside, self.partition.rows_of(folds));
        }
        let Summed { rows, settings, .. } = self.summed;
        let half = |held_out: &Range<usize>, added: &Range<usize>, mut outside: Training| {
            match self.stored.get(added.clone()) {
                Some(tallies) => tallies.iter().for_each(|tally| outside.absorb(tally)),
                None => rows.add_to(&mut outside, self.partition.rows_of(added.clone()))?,
            }
            self.score(held_out.clone(), outside)
        };
        // Compiling a cell of a model costs as much as reading some 32 of the data.
        let compiling = 32 * folds.len() * rows.classes() * rows.width();
        let work = settings.len().saturating_mul(self.cells(&folds) + compiling);
        let (first, second) = halves(&folds);
        let copy = outside.clone();
        let (earlier, later) =
            join(work, || half(&first, &second, copy), || half(&second, &first, outside));
        let mut outcomes = earlier?;
        Outcome::append_each(&mut outcomes, later?);
        Ok(outcomes)
    }
}
