//! Counting some rows of a design, and scoring others against them.

use super::{
    judge::{Judge, Outcome, ScoreBlock},
    scores::FoldScore,
};
use crate::{
    error::{Error, Result},
    kernels::{
        Lanes, ScoreBuffer, Scorer,
        rows::{LabelledRows, Tile},
    },
    math::smoothing::Smoothing,
    tally::{CHUNK_CELLS, Field, FieldRows, Fields, Tally, log_shares},
};

/// Labelled rows. Its functions take row numbers, so subsets need no copy.
#[derive(Clone, Copy)]
pub struct Study<'a, 'm> {
    pub fields: &'a [FieldRows<'m>],
    pub row_classes: &'a [u32],
    pub weights: Option<&'a [f32]>,
    /// The classes as they appear in error messages.
    pub labels: &'a [&'a (dyn std::fmt::Debug + Sync)],
    /// Whether outcomes list every row, or only sum them up.
    pub keeps_rows: bool,
}

/// The counts of some rows, under all classes and columns of a study.
pub type Training = Fields<usize>;

/// One way to smooth a tally.
#[derive(Clone)]
pub struct Variant {
    pub smoothing: Smoothing,
    /// Unscaled, for every class of the study. `None` for frequencies.
    pub priors: Option<Vec<f64>>,
}

impl Study<'_, '_> {
    pub fn classes(&self) -> usize {
        self.labels.len()
    }

    pub fn width(&self) -> usize {
        self.fields.iter().map(|field| field.matrix.width()).sum()
    }

    pub fn row_cells(&self) -> usize {
        self.fields.iter().map(|field| field.matrix.row_cells()).sum::<usize>().max(1)
    }

    /// Visits the given rows in batches that fit the cache, one for each field.
    pub fn for_each_batch(
        &self,
        rows: &[usize],
        visit: impl FnMut(&[usize], &[LabelledRows]) -> Result<()>,
    ) -> Result<()> {
        self.in_batches_of(
            ((1 << 16) / self.row_cells().max(self.classes())).clamp(1, 256),
            rows,
            visit,
        )
    }

    /// Only scattered rows are copied.
    fn in_batches_of(
        &self,
        size: usize,
        rows: &[usize],
        mut visit: impl FnMut(&[usize], &[LabelledRows]) -> Result<()>,
    ) -> Result<()> {
        let mut tiles = vec![Tile::default(); self.fields.len()];
        let mut classes = Vec::new();
        let mut weights = Vec::new();
        for rows in rows.chunks(size) {
            let is_run = rows.windows(2).fold(true, |all, pair| all & (pair[0] + 1 == pair[1]));
            classes.clear();
            classes.extend(rows.iter().map(|&row| self.row_classes[row]));
            weights.clear();
            weights.extend(
                self.weights.iter().flat_map(|weights| rows.iter().map(|&row| weights[row])),
            );
            let batches =
                self.fields.iter().zip(&mut tiles).map(|(FieldRows { matrix, .. }, tile)| {
                    LabelledRows {
                        matrix: if is_run {
                            matrix.slice(rows[0]..rows[0] + rows.len()).shortened()
                        } else {
                            tile.gather_rows(*matrix, rows)
                        },
                        classes: &classes,
                        weights: self.weights.map(|_| &weights[..]),
                    }
                });
            visit(rows, &batches.collect::<Vec<_>>())?;
        }
        Ok(())
    }

    pub fn nothing(&self) -> Training {
        let empty = |rows: &FieldRows| rows.field.emptied(self.classes(), rows.matrix.width());
        Fields {
            classes: (0..self.classes()).collect(),
            all: self.fields.iter().map(empty).collect(),
        }
    }

    pub fn add_rows(&self, training: &mut Training, rows: &[usize]) -> Result<()> {
        // Each batch costs some work for every class and column, which its rows should dwarf.
        let cells = (self.classes() * self.width()).saturating_mul(16).clamp(1 << 14, 1 << 19);
        self.in_batches_of((cells / self.row_cells()).max(1), rows, |rows, batches| {
            for (field, &batch) in training.all.iter_mut().zip(batches) {
                if field.observe(batch) {
                    field.tally.layout.find_invalid(batch.matrix, &|row| Some(rows[row]))?;
                }
            }
            Ok(())
        })
    }

    pub fn count(&self, rows: &[usize]) -> Result<Training> {
        let chunk_cells = (4 * CHUNK_CELLS).max(64 * self.classes() * self.width());
        if rows.len() > 1 && rows.len() * self.row_cells() >= 2 * chunk_cells {
            let (first, second) = rows.split_at(rows.len() / 2);
            let (first, second) = rayon::join(|| self.count(first), || self.count(second));
            let mut training = first?;
            training.absorb(&second?);
            return Ok(training);
        }
        let mut training = self.nothing();
        self.add_rows(&mut training, rows)?;
        Ok(training)
    }

    /// Checks the tallies, and gives the columns of each field that count for a model of them.
    pub fn kept_columns(&self, training: &Training) -> Result<Vec<Option<Vec<bool>>>> {
        let kept = |field: &Field| {
            field.verify(self.labels)?;
            let words = field.words().zip(field.word_rule());
            Ok(words.map(|(words, rule)| words.vocabulary.documents.kept(rule)))
        };
        training.all.iter().map(kept).collect()
    }

    /// Scores `rows` as one fold against `training`, for each variant.
    pub fn score(
        &self,
        variants: &[Variant],
        training: &Training,
        rows: &[usize],
    ) -> Result<Vec<Outcome>> {
        let kept = self.kept_columns(training)?;
        let compacted = training.without_empty_classes();
        let Fields { classes: present, all } = compacted.as_ref().unwrap_or(training);
        if present.is_empty() {
            return Err(Error::NoRows);
        }
        let fields: Vec<_> =
            all.iter().zip(&kept).map(|(field, kept)| (&field.tally, kept.as_deref())).collect();
        let mut outcomes = vec![
            Outcome { folds: vec![FoldScore::default()], ..Outcome::default() };
            variants.len()
        ];
        // Variants share each copy of rows, so long as their tables are small.
        let together = ((1 << 20) / (self.classes() * self.width()).max(1)).clamp(1, 64);
        for (variants, outcomes) in variants.chunks(together).zip(outcomes.chunks_mut(together)) {
            let log_priors = |variant: &Variant| {
                let priors = variant.priors.as_deref().unwrap_or(training.class_weights());
                log_shares(&present.iter().map(|&class| priors[class]).collect::<Vec<_>>())
            };
            let log_priors = variants.iter().map(log_priors).collect::<Result<Vec<_>>>()?;
            self.judge(&compile(&fields, variants), &log_priors, present, rows, outcomes)?;
        }
        Ok(outcomes)
    }

    /// `models` have a scorer for each field. There is one for each variant, or one for all.
    fn judge(
        &self,
        models: &[Vec<Box<dyn Scorer>>],
        log_priors: &[Vec<f64>],
        present: &[usize],
        rows: &[usize],
        outcomes: &mut [Outcome],
    ) -> Result<()> {
        let mut sum = ScoreBuffer::default();
        let mut judge = Judge::default();
        let sharing = outcomes.len() / models.len();
        let lanes: Vec<Vec<Lanes>> = models
            .iter()
            .map(|scorers| scorers.iter().map(|scorer| scorer.lanes()).collect())
            .collect();
        self.for_each_batch(rows, |rows, batches| {
            for (model, scorers) in models.iter().enumerate() {
                let suspect = sum.add_up(rows.len(), &lanes[model], |field, scratch, scores| {
                    if model == 0 {
                        scorers[field].score(batches[field].matrix, scratch, scores)
                    } else {
                        scorers[field].score_again(batches[field].matrix, scratch, scores)
                    }
                });
                if suspect {
                    for (own, batch) in self.fields.iter().zip(batches) {
                        own.field
                            .tally
                            .layout
                            .find_invalid(batch.matrix, &|row| Some(rows[row]))?;
                    }
                }
                let all = Lanes::of_sum(&lanes[model]);
                for turn in 0..sharing {
                    let variant = model * sharing + turn;
                    let block = ScoreBlock {
                        lanes: Lanes { classes: present.len(), ..all },
                        stride: all.stride(),
                        scores: &mut sum.scores[turn * present.len()..],
                        log_priors: &log_priors[variant],
                        present: (present.len() < self.classes())
                            .then_some((present, self.classes())),
                    };
                    judge.add_to(&mut outcomes[variant], block, batches[0], self.keeps_rows);
                }
            }
            Ok(())
        })
    }
}

fn compile(
    fields: &[(&Tally, Option<&[bool]>)],
    variants: &[Variant],
) -> Vec<Vec<Box<dyn Scorer>>> {
    let smoothings: Vec<Smoothing> = variants.iter().map(|variant| variant.smoothing).collect();
    if let [(tally, kept)] = fields
        && let Some(scorer) = tally.compile_together(&smoothings, *kept)
    {
        return vec![vec![scorer]];
    }
    let scorers =
        |&smoothing| fields.iter().map(|(tally, kept)| tally.compile(smoothing, *kept)).collect();
    smoothings.iter().map(scorers).collect()
}
