//! The entry points: from a user's parameters and dataset to a [`Trials`], and back to results.

use linfa::{
    DatasetBase,
    dataset::{AsSingleTargets, Records},
};

use super::{Estimator, Evaluation, Folds, Grid, Nested, Sweep, Trials, evaluation::Truth};
use crate::{
    error::Result,
    tally::{FieldRows, Label},
};

impl<K: AsRef<[usize]>> Folds<K> {
    /// Scores every row with the model of the other folds.
    ///
    /// A class that has no rows outside a fold cannot be predicted there: its rows count as
    /// errors, and the [`summary`](Evaluation::summary) lists it.
    ///
    /// # Errors
    ///
    /// If the folds do not fit the rows, a parameter is invalid, or a value does not fit the
    /// family.
    pub fn cross_validate<
        P: Estimator<R, L>,
        R: Records,
        L: Label,
        T: AsSingleTargets<Elem = L>,
    >(
        &self,
        params: &P,
        dataset: &DatasetBase<R, T>,
    ) -> Result<Evaluation<L>> {
        let trials = Trials::new(self, Truth::of(dataset)?)?;
        with_design(params, &dataset.records, |design| trials.cross_validate(&design))
    }

    /// Cross-validates every setting of `grid` on the same folds. The rows are counted once for
    /// each threshold, whatever the number of other settings.
    ///
    /// # Errors
    ///
    /// As [`cross_validate`](Self::cross_validate), and if the grid does not fit the family.
    pub fn sweep<P: Estimator<R, L>, R: Records, L: Label, T: AsSingleTargets<Elem = L>>(
        &self,
        params: &P,
        grid: &Grid<L>,
        dataset: &DatasetBase<R, T>,
    ) -> Result<Sweep<P, L>> {
        let trials = Trials::new(self, Truth::of(dataset)?)?;
        let sweep = with_design(params, &dataset.records, |design| trials.sweep(&design, grid))?;
        let mut best = params.clone();
        best.apply(&sweep.best().setting);
        Ok(sweep.with_params(best))
    }

    /// Nested cross-validation: each fold is scored with the setting that a [`sweep`](Self::sweep)
    /// of its training rows chose. That inner sweep follows this plan, without repeats.
    ///
    /// # Errors
    ///
    /// As [`sweep`](Self::sweep).
    pub fn nested<P: Estimator<R, L>, R: Records, L: Label, T: AsSingleTargets<Elem = L>>(
        &self,
        params: &P,
        grid: &Grid<L>,
        dataset: &DatasetBase<R, T>,
    ) -> Result<Nested<L>> {
        let trials = Trials::new(self, Truth::of(dataset)?)?;
        with_design(params, &dataset.records, |design| trials.nested(&design, grid))
    }
}

fn with_design<R: Records, L: Label, T>(
    params: &impl Estimator<R, L>,
    records: &R,
    run: impl FnOnce(super::Design<L>) -> Result<T>,
) -> Result<T> {
    let (design, samples) = params.design(records)?;
    let (fields, encoded) = samples.encode_anew(&design.fields, None);
    let fields = fields
        .into_iter()
        .zip(encoded.matrices())
        .map(|(field, matrix)| FieldRows { matrix, field });
    let crate::model::Design { smoothing, priors, refinement, .. } = design;
    run(super::Design { fields: fields.collect(), smoothing, priors, refinement })
}
