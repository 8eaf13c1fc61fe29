//! Sweeps, and nested cross-validation.

use super::Splits;
use crate::{
    error::{Error, Result, expect_room},
    kernels::rows::Matrix,
    model::Design,
    tally::Label,
    validate::{
        Criterion, Evaluation, Grid, Nested, Scores, Sweep, Trial, partition::Partition,
        sweep::best,
    },
};

/// The most settings × folds in a sweep.
const MOST_FOLD_SCORES: usize = 50_000_000;
/// The most probabilities that a sweep holds at once, for a criterion that needs them.
const MOST_KEPT: usize = 1 << 23;

impl<L: Label> Splits<'_, L> {
    pub fn sweep(
        &self,
        design: &Design<L>,
        matrices: &[Matrix],
        grid: &Grid<L>,
    ) -> Result<Sweep<(), L>> {
        self.sweep_on(design, matrices, grid, &self.partitions)
    }

    /// Whether the training rows of every fold can be split again.
    #[cfg(feature = "io")]
    pub fn can_nest(&self) -> bool {
        let mut splits = self.partitions.iter().flat_map(Partition::splits);
        splits.all(|(training, _)| self.folds.inner(&training, &self.truth.ids).is_ok())
    }

    pub fn nested(
        self,
        design: &Design<L>,
        matrices: &[Matrix],
        grid: &Grid<L>,
    ) -> Result<Nested<L>> {
        if self.folds.is_online() {
            let remedy = "another, since every row would need a sweep of its own";
            return Err(Error::parameter("split", "online", remedy));
        }
        let mut chosen = Vec::new();
        let outcome = self.refit(|training, held_out| {
            let inner = self.folds.inner(training, &self.truth.ids)?;
            let best = self.sweep_on(design, matrices, grid, &[inner])?.best().setting.clone();
            let tuned = best.applied_to(design)?;
            chosen.push(best);
            self.fit_and_score(&tuned, matrices, training, held_out)
        })?;
        Ok(Nested { evaluation: self.evaluation(outcome), chosen })
    }

    fn sweep_on(
        &self,
        design: &Design<L>,
        matrices: &[Matrix],
        grid: &Grid<L>,
        partitions: &[Partition],
    ) -> Result<Sweep<(), L>> {
        if design.refinement.is_some() {
            let remedy = "a plain one to tune, since a refined model has no settings; cross-validate it instead";
            return Err(Error::parameter("model", "a refined one", remedy));
        }
        if grid.criterion == Criterion::Cost {
            let remedy = "another, since a sweep has no costs; a comparison takes them";
            return Err(Error::parameter("criterion", grid.criterion, remedy));
        }
        let settings = grid.settings(design)?;
        let scores = settings.len().saturating_mul(partitions.iter().map(Partition::len).sum());
        expect_room("settings × folds", scores, MOST_FOLD_SCORES, scores.saturating_mul(128))?;
        let criterion = grid.criterion;
        let rows: usize = partitions.iter().map(|partition| partition.rows.len()).sum();
        let fitting = (MOST_KEPT / (rows * self.truth.classes.len()).max(1)).max(1);
        let mut trials = Vec::new();
        for settings in
            settings.chunks(if criterion.needs_rows() { fitting } else { settings.len() })
        {
            let outcomes =
                self.summed(design, matrices, settings, partitions, criterion.needs_rows())?;
            for (setting, outcome) in settings.iter().cloned().zip(outcomes) {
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
}
