//! Counting some rows of a design, and scoring others against them.

use super::{
    FieldRows,
    judge::{Judge, Outcome, ScoreBlock},
    scores::FoldScore,
};
use crate::{
    engine::{LabelledRows, Scorer, Scratch, Smoothing, find_invalid},
    error::{Error, Result},
    math::lanes::Lanes,
    model::log_shares,
    rows::Tile,
    tally::{AnyTally, CHUNK_CELLS, describe},
    text::Documents,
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

/// One way to smooth a tally.
#[derive(Clone)]
pub struct Variant {
    pub smoothing: Smoothing,
    /// Unscaled, for every class of the study. `None` for frequencies.
    pub priors: Option<Vec<f64>>,
}

/// For each field: the tally of some rows and, for words, how many of the rows hold each.
#[derive(Clone)]
pub struct Training(pub Vec<(Box<dyn AnyTally>, Documents)>);

impl Training {
    pub fn merge(&mut self, other: &Self) {
        for (ours, theirs) in self.0.iter_mut().zip(&other.0) {
            ours.0.merge(&*theirs.0);
            ours.1.merge(&theirs.1);
        }
    }

    pub fn class_weights(&self) -> &[f64] {
        self.0[0].0.weights()
    }
}

/// Adds up the scores of fields. A single field writes them where they are wanted.
#[derive(Default)]
pub struct FieldSum {
    scratches: Vec<Scratch>,
    part: Vec<f64>,
    pub scores: Vec<f64>,
}

impl FieldSum {
    /// Has `score` write each field's scores of `rows` rows, and returns the lanes of their sum.
    pub fn add_up(
        &mut self,
        rows: usize,
        fields: &[Lanes],
        mut score: impl FnMut(usize, &mut Scratch, &mut [f64]) -> Result<()>,
    ) -> Result<Lanes> {
        let lanes = Lanes::of_sum(fields);
        self.scratches.resize_with(fields.len(), Scratch::default);
        self.scores.resize(rows * lanes.stride(), 0.0);
        if let [scratch] = &mut self.scratches[..] {
            return score(0, scratch, &mut self.scores).map(|()| lanes);
        }
        self.scores.fill(0.0);
        for (field, (&own, scratch)) in fields.iter().zip(&mut self.scratches).enumerate() {
            self.part.resize(rows * own.stride(), 0.0);
            score(field, scratch, &mut self.part)?;
            lanes.add_rows(&mut self.scores, own, &self.part);
        }
        Ok(lanes)
    }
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
        let (mut tiles, mut classes, mut weights) =
            (vec![Tile::default(); self.fields.len()], Vec::new(), Vec::new());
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
        let empty = |FieldRows { matrix, family, words }: &FieldRows| {
            (
                family.emptied(self.classes(), matrix.width()),
                Documents(vec![0; words.map_or(0, |_| matrix.width())]),
            )
        };
        Training(self.fields.iter().map(empty).collect())
    }

    pub fn add_rows(&self, training: &mut Training, rows: &[usize]) -> Result<()> {
        // Each batch costs some work for every class and column, which its rows should dwarf.
        let cells = (self.classes() * self.width()).saturating_mul(16).clamp(1 << 14, 1 << 19);
        self.in_batches_of((cells / self.row_cells()).max(1), rows, |rows, batches| {
            for ((tally, documents), &batch) in training.0.iter_mut().zip(batches) {
                if !documents.0.is_empty() {
                    documents.add_rows(batch.matrix, None);
                }
                if tally.observe(batch) {
                    find_invalid(tally.domain(), batch.matrix, &|row| Some(rows[row]))?;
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
            training.merge(&second?);
            return Ok(training);
        }
        let mut training = self.nothing();
        self.add_rows(&mut training, rows)?;
        Ok(training)
    }

    /// Checks the tallies, and gives the columns of each field that count for a model of them.
    pub fn kept_columns(&self, training: &Training) -> Result<Vec<Option<Vec<bool>>>> {
        let kept = |(field, (tally, documents)): (&FieldRows, &(Box<dyn AnyTally>, Documents))| {
            tally.verify().map_err(|fault| describe(fault, self.labels, &[]))?;
            Ok(field.words.map(|rule| documents.kept(rule)))
        };
        self.fields.iter().zip(&training.0).map(kept).collect()
    }

    /// Scores `rows` as one fold against `training`, for each variant.
    pub fn score(
        &self,
        variants: &[Variant],
        training: &Training,
        rows: &[usize],
    ) -> Result<Vec<Outcome>> {
        let kept = self.kept_columns(training)?;
        let (mut present, compacted): (Vec<_>, Vec<_>) =
            training.0.iter().map(|(tally, _)| tally.populated()).unzip();
        let present = present.swap_remove(0);
        if present.is_empty() {
            return Err(Error::NoRows);
        }
        let tallies = training.0.iter().zip(&compacted).zip(&kept);
        let fields: Vec<_> = tallies
            .map(|((all, part), kept)| (&**part.as_ref().unwrap_or(&all.0), kept.as_deref()))
            .collect();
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
            self.judge(&compile(&fields, variants), &log_priors, &present, rows, outcomes)?;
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
        let (mut sum, mut judge, sharing) =
            (FieldSum::default(), Judge::default(), outcomes.len() / models.len());
        let lanes: Vec<Vec<Lanes>> = models
            .iter()
            .map(|scorers| scorers.iter().map(|scorer| scorer.lanes()).collect())
            .collect();
        self.for_each_batch(rows, |rows, batches| {
            for (model, scorers) in models.iter().enumerate() {
                let all = sum.add_up(rows.len(), &lanes[model], |field, scratch, scores| {
                    let (scorer, matrix) = (&scorers[field], batches[field].matrix);
                    let suspect = if model == 0 {
                        scorer.score(matrix, scratch, scores)
                    } else {
                        scorer.score_again(matrix, scratch, scores)
                    };
                    let domain = self.fields[field].family.domain();
                    if suspect {
                        find_invalid(domain, matrix, &|row| Some(rows[row]))
                    } else {
                        Ok(())
                    }
                })?;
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
    fields: &[(&dyn AnyTally, Option<&[bool]>)],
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
