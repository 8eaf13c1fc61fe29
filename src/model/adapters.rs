//! The shapes that linfa's composing models ask for. They are separate types because a second
//! kind of prediction on the model itself would break type inference in `model.predict(..)`.

use linfa::{
    DatasetBase, Float,
    dataset::{AsSingleTargets, Pr},
    traits::{Fit, PredictInplace},
};
use ndarray::Array1;

use super::{NaiveBayes, Params, or_panic};
use crate::{
    error::{Error, Result},
    family::{Family, SingleFamily},
    kernels::rows::Rows,
    tally::Label,
};

/// Predicts the probability of one class as [`Pr`], for `MultiClassModel` and linfa's metrics.
#[derive(Clone, Debug, PartialEq)]
pub struct Probability<F: Family, L, const REFINED: bool = false> {
    model: NaiveBayes<F, L, REFINED>,
    class: usize,
}

/// Predicts the log-odds of one class in the float type of the records, for `Platt`.
/// Infinite log-odds, which α = 0 allows, become ±745, past which a probability rounds to 0.
#[derive(Clone, Debug, PartialEq)]
pub struct LogOdds<F: Family, L, const REFINED: bool = false> {
    model: NaiveBayes<F, L, REFINED>,
    class: L,
}

/// Parameters whose `fit` fails with a [`linfa::Error`], for linfa-ensemble.
#[derive(Clone, Debug, PartialEq)]
pub struct EnsembleParams<F, L, const REFINED: bool = false>(Params<F, L, REFINED>);

impl<F: Family, L: Label, const REFINED: bool> NaiveBayes<F, L, REFINED> {
    /// Turns the model into one that predicts the probability of `class`.
    ///
    /// # Errors
    ///
    /// If the model lacks the class.
    pub fn into_probability(self, class: &L) -> Result<Probability<F, L, REFINED>> {
        Ok(Probability { class: self.model.class_index(class)?, model: self })
    }

    /// Turns the model into one that predicts the log-odds of `class` against all others.
    ///
    /// # Errors
    ///
    /// If the model lacks the class.
    pub fn into_log_odds(self, class: &L) -> Result<LogOdds<F, L, REFINED>> {
        self.model.class_index(class)?;
        Ok(LogOdds { class: class.clone(), model: self })
    }
}

impl<F: SingleFamily, L, const REFINED: bool> Params<F, L, REFINED> {
    /// These parameters as linfa-ensemble needs them. Its version 0.8.1 panics where a member fails to
    /// fit, so `fit` these parameters once on the rows first, if they may be invalid.
    ///
    /// An ensemble resamples the columns, to which a mixed model ties its families:
    ///
    /// ```compile_fail,E0599
    /// linfa_tally::MixedNb::<usize>::params().categorical([0]).for_ensemble();
    /// ```
    ///
    /// ```
    /// linfa_tally::CategoricalNb::<usize>::params().for_ensemble();
    /// ```
    pub fn for_ensemble(self) -> EnsembleParams<F, L, REFINED> {
        EnsembleParams(self)
    }
}

impl<F: Family, L: Label, const REFINED: bool> Probability<F, L, REFINED> {
    /// linfa's `predict` with an error in place of a panic.
    ///
    /// # Errors
    ///
    /// If the records have another width than the model, or hold a value that its family does not
    /// take.
    pub fn try_predict(&self, records: impl Rows) -> Result<Array1<Pr>> {
        Ok(self
            .model
            .predict_proba(records)?
            .column(self.class)
            .map(|&probability| Pr::new_unchecked(probability as f32)))
    }
}

impl<F: Family, L: Label, const REFINED: bool> LogOdds<F, L, REFINED> {
    /// linfa's `predict` with an error in place of a panic.
    ///
    /// # Errors
    ///
    /// If the records have another width than the model, or hold a value that its family does not
    /// take.
    pub fn try_predict<N: Float>(&self, records: impl Rows<Elem = N>) -> Result<Array1<N>> {
        let finite = |odds: f64| if odds.is_infinite() { 745_f64.copysign(odds) } else { odds };
        let log_odds = self.model.predict_log_odds(records, &self.class)?;
        Ok(log_odds.map(|&odds| N::cast(finite(odds)).max(N::min_value()).min(N::max_value())))
    }
}

/// # Panics
///
/// Where [`Probability::try_predict`] returns an error.
impl<F: Family, L: Label, const REFINED: bool, R: Rows> PredictInplace<R, Array1<Pr>>
    for Probability<F, L, REFINED>
{
    fn predict_inplace(&self, records: &R, targets: &mut Array1<Pr>) {
        *targets = or_panic(self.try_predict(records));
    }

    fn default_target(&self, records: &R) -> Array1<Pr> {
        Array1::default(records.nsamples())
    }
}

/// # Panics
///
/// Where [`LogOdds::try_predict`] returns an error.
impl<F: Family, L: Label, const REFINED: bool, N: Float, R: Rows<Elem = N>>
    PredictInplace<R, Array1<N>> for LogOdds<F, L, REFINED>
{
    fn predict_inplace(&self, records: &R, targets: &mut Array1<N>) {
        *targets = or_panic(self.try_predict(records));
    }

    fn default_target(&self, records: &R) -> Array1<N> {
        Array1::zeros(records.nsamples())
    }
}

impl<F: Family, L: Label, const REFINED: bool, R: Rows, T: AsSingleTargets<Elem = L>>
    Fit<R, T, linfa::Error> for EnsembleParams<F, L, REFINED>
{
    type Object = NaiveBayes<F, L, REFINED>;

    fn fit(&self, dataset: &DatasetBase<R, T>) -> linfa::error::Result<NaiveBayes<F, L, REFINED>> {
        self.0.fit(dataset).map_err(|error| match error {
            Error::Linfa(error) => error,
            Error::NoRows => linfa::Error::NotEnoughSamples,
            other => linfa::Error::Parameters(other.to_string()),
        })
    }
}
