//! Labelled rows that have been dealt to folds, and the ways to try a design on them.

use std::fmt::Debug;

use super::{
    Design, Evaluation, Folds, Grid, Nested, Scores, Setting, Sweep, Trial,
    deal::Partition,
    evaluation::Truth,
    judge::Outcome,
    study::{Study, Variant},
    sweep::best,
};
use crate::{
    error::{Error, Result, expect_room},
    tally::Label,
};

/// The most rows × repeats × classes that are scored, and the most settings × folds in a sweep.
const MOST_PROBABILITIES: usize = 500_000_000;
const MOST_FOLD_SCORES: usize = 50_000_000;
/// The most probabilities that a sweep holds at once, for a criterion that needs them.
const MOST_KEPT: usize = 1 << 23;

/// Refuses to keep so many `evaluations` if they would be past the limit, or not fit memory.
pub fn expect_room_to_score(predictions: usize, classes: usize, evaluations: usize) -> Result<()> {
    let bytes = predictions.saturating_mul((64 + 16 * classes) * evaluations);
    expect_room(
        "rows × repeats × classes",
        predictions.saturating_mul(classes),
        MOST_PROBABILITIES,
        bytes,
    )
}

pub struct Trials<'f, L> {
    pub(super) folds: Folds<&'f [usize]>,
    pub(super) truth: Truth<L>,
    pub(super) partitions: Vec<Partition>,
}

impl<'f, L: Label> Trials<'f, L> {
    /// The folds are dealt as [`Folds::datasets`] deals them; then rows of weight 0 go.
    pub fn new(folds: &'f Folds<impl AsRef<[usize]>>, mut truth: Truth<L>) -> Result<Self> {
        let folds = folds.borrowed();
        expect_room_to_score(
            truth.ids.len().saturating_mul(folds.repeats),
            truth.classes.len(),
            1,
        )?;
        let mut partitions = folds.deal(&mut truth)?;
        expect_room_to_score(partitions[0].rows.len() * folds.repeats, truth.classes.len(), 1)?;
        if truth.weights.is_some() {
            for partition in partitions.iter_mut() {
                partition.retain(|row| truth.weight(row) > 0.0);
            }
            truth.drop_weightless_classes();
        }
        if partitions[0].rows.is_empty() {
            return Err(Error::NoRows);
        }
        Ok(Self { folds, truth, partitions })
    }

    pub fn cross_validate(self, design: &Design<L>) -> Result<Evaluation<L>> {
        if let Some(refinement) = &design.refinement {
            return self.refit(&design.with(&design.setting())?, refinement);
        }
        let outcome = self.run(design, &[design.setting()], &self.partitions, true)?.remove(0);
        Ok(Evaluation::new(self.truth, self.partitions, outcome))
    }

    pub fn sweep(&self, design: &Design<L>, grid: &Grid<L>) -> Result<Sweep<(), L>> {
        self.sweep_on(design, grid, &self.partitions)
    }

    pub fn nested(self, design: &Design<L>, grid: &Grid<L>) -> Result<Nested<L>> {
        if self.folds.is_online() {
            return Err(Error::parameter(
                "split",
                "online",
                "another, since every row would need a sweep of its own",
            ));
        }
        let mut outcome = Outcome::default();
        let mut chosen = Vec::new();
        let truth = &self.truth;
        for (training, held_out) in self.partitions.iter().flat_map(Partition::splits) {
            let inner = self.folds.inner(&training, &truth.ids)?;
            let setting = self.sweep_on(design, grid, &[inner])?.best().setting.clone();
            let design = design.with(&setting)?;
            let scored = self.study(&design, true, |study| {
                study.score(&[self.variant(&design)?], &study.count(&training)?, held_out)
            });
            outcome.append(scored?.remove(0));
            chosen.push(setting);
        }
        Ok(Nested { evaluation: Evaluation::new(self.truth, self.partitions, outcome), chosen })
    }

    fn sweep_on(
        &self,
        design: &Design<L>,
        grid: &Grid<L>,
        partitions: &[Partition],
    ) -> Result<Sweep<(), L>> {
        if design.refinement.is_some() {
            return Err(Error::parameter(
                "model",
                "a refined one",
                "a plain one to tune, since a refined model has no settings; cross-validate it instead",
            ));
        }
        let families: Vec<_> = design.fields.iter().map(|rows| &rows.field.tally.layout).collect();
        let settings = grid.settings(design.setting(), &families)?;
        let scores = settings.len().saturating_mul(partitions.iter().map(Partition::len).sum());
        expect_room("settings × folds", scores, MOST_FOLD_SCORES, scores.saturating_mul(128))?;
        let criterion = grid.criterion;
        let mut trials = Vec::new();
        let probabilities = self.truth.classes.len()
            * partitions.iter().map(|partition| partition.rows.len()).sum::<usize>();
        let at_once = if criterion.needs_rows() {
            (MOST_KEPT / probabilities.max(1)).max(1)
        } else {
            settings.len()
        };
        for settings in settings.chunks(at_once) {
            for (setting, outcome) in settings.iter().cloned().zip(self.run(
                design,
                settings,
                partitions,
                criterion.needs_rows(),
            )?) {
                let scores = Scores::new(outcome.folds.clone(), partitions.len());
                let criterion_value = criterion.value(&scores, || {
                    let mut rows =
                        Evaluation::new(self.truth.clone(), partitions.to_vec(), outcome);
                    rows.rule.positive.clone_from(&grid.positive);
                    rows
                });
                trials.push(Trial { setting, scores, criterion_value });
            }
        }
        Ok(Sweep { best: best(&trials, criterion), trials, criterion, params: () })
    }

    fn variant(&self, design: &Design<L>) -> Result<Variant> {
        Ok(Variant {
            smoothing: design.smoothing,
            priors: design.priors.fixed(&self.truth.classes)?,
        })
    }

    pub(super) fn study<T>(
        &self,
        design: &Design<L>,
        keeps_rows: bool,
        run: impl FnOnce(Study) -> T,
    ) -> T {
        let Truth { classes, ids, weights } = &self.truth;
        let labels: Vec<&(dyn Debug + Sync)> = classes.iter().map(|class| class as _).collect();
        run(Study {
            fields: &design.fields,
            row_classes: ids,
            weights: weights.as_deref(),
            labels: &labels,
            keeps_rows,
        })
    }

    /// An outcome for each setting, over all partitions. Settings of one threshold share their counts.
    fn run(
        &self,
        design: &Design<L>,
        settings: &[Setting<L>],
        partitions: &[Partition],
        keeps_rows: bool,
    ) -> Result<Vec<Outcome>> {
        let mut all = Vec::new();
        for settings in settings.chunk_by(|a, b| a.binarize == b.binarize) {
            let variants = settings.iter().map(|setting| self.variant(&design.with(setting)?));
            let variants = variants.collect::<Result<Vec<_>>>()?;
            let design = design.with(&settings[0])?;
            let mut outcomes = vec![Outcome::default(); settings.len()];
            for partition in partitions {
                let more =
                    self.study(&design, keeps_rows, |study| study.run(&variants, partition))?;
                for (outcome, more) in outcomes.iter_mut().zip(more) {
                    outcome.append(more);
                }
            }
            all.extend(outcomes);
        }
        Ok(all)
    }
}
