//! The engine of validation: count each fold once, then score it against the sum of the others.

use std::ops::Range;

use super::{
    folds::Partition,
    judge::{Block, Judge},
    scores::FoldScore,
};
use crate::{
    engine::{Batch, Engine, Scratch, Smoothing, find_invalid},
    error::{Error, Result},
    math::lanes::Lanes,
    model::log_shares,
    rows::Tile,
    tally::{CHUNK_CELLS, Counts},
};

/// With more folds than this, their rows are counted again where their tallies would be added.
const MOST_STORED_FOLDS: usize = 32;

/// Labelled rows. Its functions take row numbers, so subsets need no copy.
#[derive(Clone, Copy)]
pub struct Study<'a, 'm> {
    pub batch: Batch<'a, 'm>,
    /// The classes as they appear in error messages.
    pub labels: &'a [&'a (dyn std::fmt::Debug + Sync)],
    /// If the columns are words: how many training messages must hold one.
    pub min_documents: Option<usize>,
    /// Whether outcomes list every row, or only sum them up.
    pub keeps_rows: bool,
}

/// One way to smooth a tally.
pub struct Variant {
    pub smoothing: Smoothing,
    /// Unscaled, for every class of the study. `None` for frequencies.
    pub priors: Option<Vec<f64>>,
}

/// What one variant made of some folds, in their order.
#[derive(Clone, Default)]
pub struct Outcome {
    pub folds: Vec<FoldScore>,
    pub predicted: Vec<u32>,
    pub log_probabilities: Vec<f64>,
}

impl Outcome {
    pub fn append(&mut self, later: Self) {
        if self.folds.is_empty() {
            *self = later;
            return;
        }
        self.folds.extend(later.folds);
        self.predicted.extend(later.predicted);
        self.log_probabilities.extend(later.log_probabilities);
    }
}

/// The counts of some rows, and for text the number of them that hold each word.
#[derive(Clone)]
pub struct Training<F: Engine> {
    pub counts: Counts<F>,
    pub documents: Vec<usize>,
}

impl<F: Engine> Training<F> {
    fn merge(&mut self, other: &Self) {
        self.counts.merge(&other.counts);
        self.documents.iter_mut().zip(&other.documents).for_each(|(ours, theirs)| *ours += theirs);
    }
}

impl Study<'_, '_> {
    pub fn classes(&self) -> usize {
        self.labels.len()
    }

    pub fn row_cells(&self) -> usize {
        self.batch.matrix.row_cells()
    }

    /// Runs both, on the pool if `work` cells are worth it. The results are the same either way.
    fn join<T: Send>(
        work: usize,
        first: impl FnOnce() -> T + Send,
        second: impl FnOnce() -> T + Send,
    ) -> (T, T) {
        if work >= 2 * CHUNK_CELLS { rayon::join(first, second) } else { (first(), second()) }
    }

    /// Visits the given rows in batches that fit the cache. Only scattered rows are copied.
    pub fn for_each_batch(
        &self,
        rows: &[usize],
        mut visit: impl FnMut(&[usize], Batch) -> Result<()>,
    ) -> Result<()> {
        let (mut tile, mut classes, mut weights) = (Tile::default(), Vec::new(), Vec::new());
        for rows in rows.chunks(((1 << 16) / self.row_cells().max(self.classes())).clamp(1, 256)) {
            if rows.windows(2).fold(true, |all, pair| all & (pair[0] + 1 == pair[1])) {
                let range = rows[0]..rows[0] + rows.len();
                visit(rows, self.batch.part(range.clone(), self.batch.matrix.slice(range)))?;
                continue;
            }
            classes.clear();
            classes.extend(rows.iter().map(|&row| self.batch.classes[row]));
            weights.clear();
            weights.extend(
                self.batch.weights.iter().flat_map(|weights| rows.iter().map(|&row| weights[row])),
            );
            let matrix = tile.gather_rows(self.batch.matrix, rows);
            visit(
                rows,
                Batch {
                    matrix,
                    classes: &classes,
                    weights: self.batch.weights.map(|_| &weights[..]),
                },
            )?;
        }
        Ok(())
    }

    fn nothing<F: Engine>(&self, family: &F) -> Training<F> {
        let width = self.batch.matrix.width();
        let documents = vec![0; self.min_documents.map_or(0, |_| width)];
        Training { counts: Counts::empty(family, self.classes(), width), documents }
    }

    fn add_rows<F: Engine>(
        &self,
        family: &F,
        training: &mut Training<F>,
        rows: &[usize],
    ) -> Result<()> {
        self.for_each_batch(rows, |rows, batch| {
            if let (Some(csr), Some(_)) = (batch.matrix.sparse(), self.min_documents) {
                csr.columns.iter().for_each(|&word| training.documents[word] += 1);
            }
            if training.counts.observe(family, batch) {
                find_invalid(family, batch.matrix, &|row| Some(rows[row]))?;
            }
            Ok(())
        })
    }

    pub fn count<F: Engine>(&self, family: &F, rows: &[usize]) -> Result<Training<F>> {
        let chunk_cells = (4 * CHUNK_CELLS).max(4 * self.classes() * self.batch.matrix.width());
        if rows.len() > 1 && rows.len() * self.row_cells() >= 2 * chunk_cells {
            let (first, second) = rows.split_at(rows.len() / 2);
            let (first, second) =
                rayon::join(|| self.count(family, first), || self.count(family, second));
            let mut training = first?;
            training.merge(&second?);
            return Ok(training);
        }
        let mut training = self.nothing(family);
        self.add_rows(family, &mut training, rows)?;
        Ok(training)
    }

    pub fn verify<F: Engine>(&self, family: &F, training: &Training<F>) -> Result<()> {
        training
            .counts
            .verify(family)
            .map_err(|fault| crate::tally::describe(fault, self.labels, &[]))
    }

    /// The columns that are words for a model of these rows.
    pub fn vocabulary<F: Engine>(&self, training: &Training<F>) -> Option<Vec<bool>> {
        self.min_documents
            .map(|fewest| training.documents.iter().map(|&count| count >= fewest).collect())
    }

    /// Scores `rows` as one fold against `training`, for each variant.
    pub fn score<F: Engine>(
        &self,
        family: &F,
        variants: &[Variant],
        training: &Training<F>,
        rows: &[usize],
    ) -> Result<Vec<Outcome>> {
        self.verify(family, training)?;
        let (present, compacted) = training.counts.populated();
        if present.is_empty() {
            return Err(Error::NoRows);
        }
        let (counts, vocabulary) =
            (compacted.as_ref().unwrap_or(&training.counts), self.vocabulary(training));
        let (mut scratch, mut scores, mut judge) =
            (Scratch::default(), Vec::new(), Judge::default());
        let mut outcomes = vec![
            Outcome { folds: vec![FoldScore::default()], ..Outcome::default() };
            variants.len()
        ];
        // Variants share each copy of rows, so long as their tables are small.
        let together = ((1 << 20) / (self.classes() * counts.width).max(1)).clamp(1, 64);
        for (variants, outcomes) in variants.chunks(together).zip(outcomes.chunks_mut(together)) {
            let log_priors = |variant: &Variant| {
                let fixed = variant
                    .priors
                    .as_ref()
                    .map(|priors| present.iter().map(|&class| priors[class]).collect::<Vec<_>>());
                log_shares(fixed.as_deref().unwrap_or(&counts.weights))
            };
            let log_priors = variants.iter().map(log_priors).collect::<Result<Vec<_>>>()?;
            let sources: Vec<_> = variants
                .iter()
                .map(|variant| counts.source(variant.smoothing, vocabulary.as_deref()))
                .collect();
            let scorers = match family.compile_together(&sources) {
                Some(scorer) => vec![scorer],
                None => sources.into_iter().map(|source| family.compile(source)).collect(),
            };
            let sharing = variants.len() / scorers.len();
            self.for_each_batch(rows, |rows, batch| {
                for (index, (log_priors, outcome)) in
                    log_priors.iter().zip(&mut *outcomes).enumerate()
                {
                    let (scorer, turn) = (&scorers[index / sharing], index % sharing);
                    let (lanes, stride) = (
                        Lanes { classes: present.len(), ..scorer.lanes() },
                        scorer.lanes().stride(),
                    );
                    scores.resize(rows.len() * stride, 0.0);
                    if turn == 0 && scorer.score(batch.matrix, &mut scratch, &mut scores) {
                        find_invalid(family, batch.matrix, &|row| Some(rows[row]))?;
                    }
                    let scores = &mut scores[turn * lanes.classes..];
                    let present = compacted.as_ref().map(|_| (&present[..], self.classes()));
                    let mut fold = outcome.folds[0];
                    let block = Block { lanes, stride, scores, log_priors, present };
                    // Apart, so that a sweep's loop keeps its sums in registers.
                    if self.keeps_rows {
                        judge.run(block, batch, |_, verdict| {
                            fold.add(&verdict.score);
                            outcome.predicted.push(verdict.predicted);
                            outcome.log_probabilities.extend_from_slice(verdict.log_probabilities);
                        });
                    } else {
                        judge.run(block, batch, |_, verdict| fold.add(&verdict.score));
                    }
                    outcome.folds[0] = fold;
                }
                Ok(())
            })?;
        }
        Ok(outcomes)
    }

    /// An outcome for each variant, over all folds.
    pub fn run<F: Engine>(
        &self,
        family: &F,
        variants: &[Variant],
        partition: &Partition,
    ) -> Result<Vec<Outcome>> {
        if partition.len() < 2 {
            return Err(Error::NoRows);
        }
        if partition.starts.is_none()
            && let Some(outcomes) = self.leave_one_out(family, variants, &partition.rows)?
        {
            return Ok(outcomes);
        }
        self.run_beside(family, variants, partition, self.nothing(family))
    }

    /// Like [`run`](Self::run), with `others` in every training set, and by adding alone.
    pub fn run_beside<F: Engine>(
        &self,
        family: &F,
        variants: &[Variant],
        partition: &Partition,
        others: Training<F>,
    ) -> Result<Vec<Outcome>> {
        let mut tree = FoldTree { study: self, family, variants, partition, stored: Vec::new() };
        if partition.len() <= MOST_STORED_FOLDS {
            tree.stored = tree.count_each(0..partition.len())?;
        }
        tree.score(0..partition.len(), others)
    }
}

/// Halves the folds again and again. Each half is scored with the other half added to what lies
/// outside both, so nothing is ever subtracted and few tallies are alive at once.
struct FoldTree<'a, 'b, 'm, F: Engine> {
    study: &'a Study<'b, 'm>,
    family: &'a F,
    variants: &'a [Variant],
    partition: &'a Partition,
    /// The tally of each fold, or none.
    stored: Vec<Training<F>>,
}

fn halves(folds: &Range<usize>) -> (Range<usize>, Range<usize>) {
    let middle = folds.start.midpoint(folds.end);
    (folds.start..middle, middle..folds.end)
}

impl<F: Engine> FoldTree<'_, '_, '_, F> {
    fn cells(&self, folds: &Range<usize>) -> usize {
        self.partition.rows_of(folds.clone()).len() * self.study.row_cells()
    }

    fn count_each(&self, folds: Range<usize>) -> Result<Vec<Training<F>>> {
        if folds.len() == 1 {
            return Ok(vec![self.study.count(self.family, self.partition.rows_of(folds))?]);
        }
        let (first, second) = halves(&folds);
        let (first, second) =
            Study::join(self.cells(&folds), || self.count_each(first), || self.count_each(second));
        Ok(first?.into_iter().chain(second?).collect())
    }

    fn score(&self, folds: Range<usize>, outside: Training<F>) -> Result<Vec<Outcome>> {
        if folds.len() == 1 {
            return self.study.score(
                self.family,
                self.variants,
                &outside,
                self.partition.rows_of(folds),
            );
        }
        let half = |held_out: &Range<usize>, added: &Range<usize>, mut outside: Training<F>| {
            match self.stored.get(added.clone()) {
                Some(tallies) => tallies.iter().for_each(|tally| outside.merge(tally)),
                None => self.study.add_rows(
                    self.family,
                    &mut outside,
                    self.partition.rows_of(added.clone()),
                )?,
            }
            self.score(held_out.clone(), outside)
        };
        // Compiling a cell of a model costs as much as reading some 32 of the data.
        let compiling = 32 * folds.len() * self.study.classes() * self.study.batch.matrix.width();
        let work = self.variants.len().saturating_mul(self.cells(&folds) + compiling);
        let ((first, second), copy) = (halves(&folds), outside.clone());
        let (earlier, later) =
            Study::join(work, || half(&first, &second, copy), || half(&second, &first, outside));
        let mut outcomes = earlier?;
        outcomes.iter_mut().zip(later?).for_each(|(earlier, later)| earlier.append(later));
        Ok(outcomes)
    }
}
