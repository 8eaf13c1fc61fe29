//! One builder for all families.

use std::{marker::PhantomData, ops::ControlFlow};

use linfa::ParamGuard;

use super::Design;
use crate::{
    error::{Error, Result},
    family::{Family, Layout, Multinomial, SingleFamily},
    math::smoothing::Smoothing,
    refine::{Progress, Refinement},
    tally::{Columns, Field, Label, Priors, Words},
    words::VectorizerParams,
};

/// The parameters of a model, made by [`NaiveBayes::params`](crate::NaiveBayes::params) and checked
/// when they are used.
///
/// | Name | Families | Default | Range |
/// |---|---|---|---|
/// | `priors` | all | frequencies; uniform for complement and Robinson | see [`Priors`] |
/// | `alpha` | all but Gaussian | 1; 0.05 for Robinson | finite, ≥ 0 |
/// | `binarize` | Bernoulli, mixed | `Some(0.0)` | finite, or `None` |
/// | `var_smoothing` | Gaussian, mixed | 1e-9 | finite, ≥ 0 |
/// | `shared_variance_floor` | Gaussian, mixed | `false` | |
/// | `bernoulli`, `categorical`, `binned`, `multinomial` | mixed | none: a column is Gaussian unless named | column indices |
///
/// `binarize` and the columns shape the tally, so models must agree on them to merge. The others
/// can change on a fitted model: see [`NaiveBayes::set_params`](crate::NaiveBayes::set_params).
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Params<F, L, const REFINED: bool = false>(pub(crate) ValidParams<F, L, REFINED>);

/// [`Params`] that have passed [`ParamGuard::check`].
#[derive(Clone, Debug, PartialEq)]
pub struct ValidParams<F, L, const REFINED: bool = false> {
    pub(crate) layout: Layout,
    pub(crate) smoothing: Smoothing,
    pub(crate) priors: Priors<L>,
    /// Only for a refined model.
    refinement: Refinement,
    family: PhantomData<F>,
}

/// Parameters for a [`TextModel`](super::TextModel), made by [`Params::on_text`]. They fit datasets
/// whose records are a one-dimensional array of strings.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(bound(
        serialize = "Params<F, L, REFINED>: serde::Serialize",
        deserialize = "Params<F, L, REFINED>: serde::Deserialize<'de>"
    ))
)]
#[must_use]
pub struct TextParams<F, L, const REFINED: bool = false> {
    pub(crate) model: Params<F, L, REFINED>,
    vectorizer: VectorizerParams,
}

impl<F: Family, L> Default for Params<F, L> {
    fn default() -> Self {
        let layout = F::layout();
        let priors =
            if layout.has_uniform_priors() { Priors::Uniform } else { Priors::Frequencies };
        let smoothing = layout.default_smoothing();
        Self(ValidParams::new(layout, smoothing, priors))
    }
}

impl<F: Family, L> Params<F, L> {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// These parameters for a [`Refined`](super::Refined) model, which is slower to fit and mostly more
    /// accurate. The family says what each column is, and the priors and the threshold hold. The
    /// smoothing is not used: there is nothing to tune.
    pub fn refined(self) -> Params<F, L, true> {
        let ValidParams { layout, smoothing, priors, .. } = self.0;
        Params(ValidParams::new(layout, smoothing, priors))
    }
}

impl<F, L, const REFINED: bool> Params<F, L, REFINED> {
    /// Sets the probability of each class before any feature is seen.
    pub fn priors(mut self, priors: Priors<L>) -> Self {
        self.0.priors = priors;
        self
    }
}

impl<F, L> Params<F, L, true> {
    /// Whether a table may ask about several columns, as it does by default.
    pub fn pairs(mut self, pairs: bool) -> Self {
        self.0.refinement.pairs = pairs;
        self
    }

    /// Has a fit tell `listener` each share of its work as it is done, from any thread. If that
    /// breaks, the fit stops with [`Cancelled`](crate::NaiveBayesError::Cancelled).
    pub fn on_progress(
        mut self,
        listener: impl Fn(f64) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        self.0.refinement.progress = Progress::new(listener);
        self
    }
}

impl<F: SingleFamily, L> Params<F, L> {
    /// These parameters for raw messages, with `vectorizer` to cut them into words.
    pub fn on_text(self, vectorizer: VectorizerParams) -> TextParams<F, L> {
        TextParams { model: self, vectorizer }
    }
}

impl<F: Family, L> TextParams<F, L> {
    /// These parameters for a [`RefinedText`](super::RefinedText) model. Of the family's, it takes
    /// only the priors.
    pub fn refined(self) -> TextParams<Multinomial, L, true> {
        let model = Params::new().priors(self.model.0.priors).refined();
        TextParams { model, vectorizer: self.vectorizer }
    }
}

impl<F, L> TextParams<F, L, true> {
    /// As [`Params::on_progress`].
    pub fn on_progress(
        self,
        listener: impl Fn(f64) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { model: self.model.on_progress(listener), ..self }
    }
}

impl<F: Family, L: Label, const REFINED: bool> TextParams<F, L, REFINED> {
    /// It has a field for each way to cut the messages.
    pub(crate) fn design(&self) -> Result<Design<L>> {
        let params = self.model.check_ref()?;
        self.vectorizer.check()?;
        let cuts =
            if REFINED { self.vectorizer.for_refinement() } else { vec![self.vectorizer.clone()] };
        Ok(params.design(cuts.into_iter().map(|cut| Columns::Words(Words::new(0, cut)))))
    }
}

impl<F, L, const REFINED: bool> ValidParams<F, L, REFINED> {
    pub(super) fn new(layout: Layout, smoothing: Smoothing, priors: Priors<L>) -> Self {
        Self { layout, smoothing, priors, refinement: Refinement::default(), family: PhantomData }
    }

    /// How the priors are chosen.
    pub fn priors(&self) -> &Priors<L> {
        &self.priors
    }

    /// It has a field of the family for each of `fields`.
    pub(crate) fn design(&self, fields: impl IntoIterator<Item = Columns>) -> Design<L>
    where
        L: Clone,
    {
        Design {
            fields: fields.into_iter().map(|columns| Field::blank(columns, &self.layout)).collect(),
            smoothing: self.smoothing,
            priors: self.priors.clone(),
            refinement: REFINED.then(|| self.refinement.clone()),
        }
    }
}

impl<F, L, const REFINED: bool> From<ValidParams<F, L, REFINED>> for Params<F, L, REFINED> {
    fn from(params: ValidParams<F, L, REFINED>) -> Self {
        Self(params)
    }
}

impl<F: Family, L: Label, const REFINED: bool> ParamGuard for Params<F, L, REFINED> {
    type Checked = ValidParams<F, L, REFINED>;
    type Error = Error;

    fn check_ref(&self) -> Result<&Self::Checked> {
        self.0.layout.check(None)?;
        self.0.smoothing.check()?;
        self.0.priors.check()?;
        Ok(&self.0)
    }

    fn check(self) -> Result<Self::Checked> {
        self.check_ref()?;
        Ok(self.0)
    }
}
