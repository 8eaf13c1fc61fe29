//! The model of each fold as a sum of the other folds.

use std::ops::Range;

use super::{
    deal::Partition,
    judge::{Judgement, Outcome},
    study::{Study, Training, Variant},
};
use crate::{
    error::{Error, Result},
    tally::CHUNK_CELLS,
};

/// With more folds than this, their rows are counted again where their tallies would be added.
const MOST_STORED_FOLDS: usize = 32;

/// The most rows × classes × features that a plain model is validated online on.
const MOST_ONLINE_WORK: usize = 10_000_000_000;

/// Runs both, on the pool if `work` cells are worth it. The results are the same either way.
fn join<T: Send>(
    work: usize,
    first: impl FnOnce() -> T + Send,
    second: impl FnOnce() -> T + Send,
) -> (T, T) {
    if work >= 2 * CHUNK_CELLS { rayon::join(first, second) } else { (first(), second()) }
}

impl Study<'_, '_> {
    /// An outcome for each variant, over all folds.
    pub fn run(&self, variants: &[Variant], partition: &Partition) -> Result<Vec<Outcome>> {
        if let Some(earliest) = &partition.earliest {
            return self.run_in_time(variants, partition, earliest);
        }
        if partition.len() < 2 {
            return Err(Error::NoRows);
        }
        if partition.starts.is_some() {
            return self.run_beside(variants, partition, self.nothing());
        }
        let quick = self.leave_one_out(variants, &partition.rows)?;
        let left: Vec<Variant> = variants
            .iter()
            .zip(&quick)
            .filter(|(_, done)| done.is_none())
            .map(|(variant, _)| variant.clone())
            .collect();
        let mut slow = if left.is_empty() {
            Vec::new()
        } else {
            self.run_beside(&left, partition, self.nothing())?
        }
        .into_iter();
        Ok(quick.into_iter().filter_map(|done| done.or_else(|| slow.next())).collect())
    }

    /// Each fold is scored, and then added to the counts.
    fn run_in_time(
        &self,
        variants: &[Variant],
        partition: &Partition,
        earliest: &[usize],
    ) -> Result<Vec<Outcome>> {
        if (earliest.is_empty() && !partition.is_online()) || partition.rows.is_empty() {
            return Err(Error::NoRows);
        }
        let work = partition.len().saturating_mul(self.classes() * self.width());
        if partition.is_online() && work > MOST_ONLINE_WORK {
            let size = format!(
                "{} rows × {} classes × {} features",
                partition.len(),
                self.classes(),
                self.width()
            );
            let limit = format!(
                "at most {MOST_ONLINE_WORK} for a plain model, which builds its tables again for each row; use the refined one, or --split time"
            );
            return Err(Error::parameter("size for online validation", size, limit));
        }
        let mut counts = self.count(earliest)?;
        let mut outcomes = vec![Outcome::default(); variants.len()];
        for rows in partition.folds() {
            let scored = if counts.class_weights().iter().all(|&weight| weight == 0.0) {
                vec![self.guess(rows[0]); variants.len()]
            } else {
                self.score(variants, &counts, rows)?
            };
            for (outcome, more) in outcomes.iter_mut().zip(scored) {
                outcome.append(more);
            }
            self.add_rows(&mut counts, rows)?;
        }
        Ok(outcomes)
    }

    /// What a row gets before any has been learned.
    fn guess(&self, row: usize) -> Outcome {
        let mut outcome = Outcome::default();
        let weight = self.weights.map_or(1.0, |weights| weights[row].into());
        outcome.push_fold([Judgement::of(
            &mut vec![0.0; self.classes()],
            self.row_classes[row] as usize,
            weight,
        )]);
        outcome
    }

    /// Like [`run`](Self::run), with `others` in every training set, and by adding alone.
    pub fn run_beside(
        &self,
        variants: &[Variant],
        partition: &Partition,
        others: Training,
    ) -> Result<Vec<Outcome>> {
        let mut tree = FoldTree { study: self, variants, partition, stored: Vec::new() };
        if partition.len() <= MOST_STORED_FOLDS {
            tree.stored = tree.count_each(0..partition.len())?;
        }
        tree.score(0..partition.len(), others)
    }
}

/// Halves the folds again and again. Each half is scored with the other half added to what lies
/// outside both, so nothing is ever subtracted and few tallies are alive at once.
struct FoldTree<'a, 'b, 'm> {
    study: &'a Study<'b, 'm>,
    variants: &'a [Variant],
    partition: &'a Partition,
    /// The tally of each fold, or none.
    stored: Vec<Training>,
}

fn halves(folds: &Range<usize>) -> (Range<usize>, Range<usize>) {
    let middle = folds.start.midpoint(folds.end);
    (folds.start..middle, middle..folds.end)
}

impl FoldTree<'_, '_, '_> {
    fn cells(&self, folds: &Range<usize>) -> usize {
        self.partition.rows_of(folds.clone()).len() * self.study.row_cells()
    }

    fn count_each(&self, folds: Range<usize>) -> Result<Vec<Training>> {
        if folds.len() == 1 {
            return Ok(vec![self.study.count(self.partition.rows_of(folds))?]);
        }
        let (first, second) = halves(&folds);
        let (first, second) =
            join(self.cells(&folds), || self.count_each(first), || self.count_each(second));
        Ok(first?.into_iter().chain(second?).collect())
    }

    fn score(&self, folds: Range<usize>, outside: Training) -> Result<Vec<Outcome>> {
        if folds.len() == 1 {
            return self.study.score(self.variants, &outside, self.partition.rows_of(folds));
        }
        let half = |held_out: &Range<usize>, added: &Range<usize>, mut outside: Training| {
            match self.stored.get(added.clone()) {
                Some(tallies) => {
                    for tally in tallies {
                        outside.absorb(tally);
                    }
                }
                None => self.study.add_rows(&mut outside, self.partition.rows_of(added.clone()))?,
            }
            self.score(held_out.clone(), outside)
        };
        // Compiling a cell of a model costs as much as reading some 32 of the data.
        let compiling = 32 * folds.len() * self.study.classes() * self.study.width();
        let work = self.variants.len().saturating_mul(self.cells(&folds) + compiling);
        let (first, second) = halves(&folds);
        let copy = outside.clone();
        let (earlier, later) =
            join(work, || half(&first, &second, copy), || half(&second, &first, outside));
        let mut outcomes = earlier?;
        for (earlier, later) in outcomes.iter_mut().zip(later?) {
            earlier.append(later);
        }
        Ok(outcomes)
    }
}
