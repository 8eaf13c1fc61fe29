//! The entry points for our own models: from a user's parameters and dataset to the results.

use linfa::{
    DatasetBase,
    dataset::{AsSingleTargets, Records},
};
use ndarray::{Array2, ArrayBase, Data, Ix1};

use super::{Evaluation, Folds, Grid, Nested, Setting, Sweep, run::Splits, truth::Truth};
use crate::{
    error::Result,
    family::Family,
    kernels::rows::Rows,
    model::{Design, Params, TextParams},
    tally::{Columns, Encoded, Label, Samples},
};

/// Parameters that can be validated on records `R` with labels `L`: [`Params`] on dense or sparse
/// rows, or [`TextParams`] on messages. Sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be validated on records `{R}` with labels `{L}`",
    note = "messages need `on_text` on the parameters; for a model of another crate, use `cross_validate_linfa` or `cross_validate_with`"
)]
pub trait Estimator<R: Records, L>: Clone {
    /// What to fit, and the records as that takes them. No other crate can name these types.
    #[doc(hidden)]
    fn encode<'a>(&self, records: &'a R) -> Result<(Design<L>, Encoded<'a>)>;

    #[doc(hidden)]
    fn apply(&mut self, setting: &Setting<L>);
}

impl<F: Family, L: Label, const REFINED: bool, R: Rows> Estimator<R, L> for Params<F, L, REFINED> {
    fn encode<'a>(&self, records: &'a R) -> Result<(Design<L>, Encoded<'a>)> {
        Ok(self
            .0
            .design([Columns::named(Vec::new())])
            .encode(&Samples::of_cells(records.matrix()), None))
    }

    fn apply(&mut self, setting: &Setting<L>) {
        let params = &mut self.0;
        params.smoothing = setting.smoothing(params.smoothing);
        params.priors = setting.priors.clone();
        setting.set_threshold_of(&mut params.layout);
    }
}

impl<F: Family, L: Label, const REFINED: bool, D: Data<Elem: AsRef<str>>>
    Estimator<ArrayBase<D, Ix1>, L> for TextParams<F, L, REFINED>
{
    fn encode<'a>(&self, texts: &'a ArrayBase<D, Ix1>) -> Result<(Design<L>, Encoded<'a>)> {
        Ok(self.design()?.encode(&Samples::of_texts(texts), None))
    }

    fn apply(&mut self, setting: &Setting<L>) {
        Estimator::<Array2<f64>, L>::apply(&mut self.model, setting);
    }
}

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
        let splits = Splits::new(self, Truth::of(dataset)?)?;
        let (design, encoded) = params.encode(&dataset.records)?;
        splits.cross_validate(&design, &encoded.matrices())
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
        let splits = Splits::new(self, Truth::of(dataset)?)?;
        let (design, encoded) = params.encode(&dataset.records)?;
        let sweep = splits.sweep(&design, &encoded.matrices(), grid)?;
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
        let splits = Splits::new(self, Truth::of(dataset)?)?;
        let (design, encoded) = params.encode(&dataset.records)?;
        splits.nested(&design, &encoded.matrices(), grid)
    }
}
