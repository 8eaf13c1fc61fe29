//! One builder for all families.

use std::marker::PhantomData;

use linfa::ParamGuard;

use crate::{
    error::{Error, Result},
    family::{
        Bernoulli, Binned, Categorical, Complement, Distribution, Family, Gaussian, Layout, Mixed,
        Multinomial, Robinson,
    },
    math::smoothing::Smoothing,
    tally::{Label, Priors},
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
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize),
    serde(transparent, bound = "L: serde::Serialize")
)]
#[must_use]
pub struct Params<F, L>(pub(crate) ValidParams<F, L>);

/// [`Params`] that have passed [`ParamGuard::check`].
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct ValidParams<F, L> {
    #[cfg_attr(feature = "serde", serde(rename = "counting"))]
    pub(crate) layout: Layout,
    pub(crate) smoothing: Smoothing,
    pub(crate) priors: Priors<L>,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) family: PhantomData<F>,
}

impl<F: Family, L> Default for Params<F, L> {
    fn default() -> Self {
        let layout = F::layout();
        let priors =
            if layout.has_uniform_priors() { Priors::Uniform } else { Priors::Frequencies };
        let smoothing = layout.default_smoothing();
        Self(ValidParams { layout, smoothing, priors, family: PhantomData })
    }
}

impl<F: Family, L> Params<F, L> {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the probability of each class before any feature is seen.
    pub fn priors(mut self, priors: Priors<L>) -> Self {
        self.0.priors = priors;
        self
    }
}

impl<F, L> ValidParams<F, L> {
    /// How the priors are chosen.
    pub fn priors(&self) -> &Priors<L> {
        &self.priors
    }
}

impl<F, L> From<ValidParams<F, L>> for Params<F, L> {
    fn from(params: ValidParams<F, L>) -> Self {
        Self(params)
    }
}

impl<F: Family, L: Label> ParamGuard for Params<F, L> {
    type Checked = ValidParams<F, L>;
    type Error = Error;

    fn check_ref(&self) -> Result<&ValidParams<F, L>> {
        self.0.layout.check(None)?;
        self.0.smoothing.check()?;
        self.0.priors.check()?;
        Ok(&self.0)
    }

    fn check(self) -> Result<ValidParams<F, L>> {
        self.check_ref()?;
        Ok(self.0)
    }
}

/// Gives the named families a setter of the smoothing on `Params`, and a getter on `ValidParams`.
macro_rules! smoothing {
    ($doc:literal, $name:ident: $type:ty, for $($family:ty),*) => {$(
        impl<L> Params<$family, L> {
            #[doc = $doc]
            pub fn $name(mut self, $name: $type) -> Self {
                self.0.smoothing.$name = $name;
                self
            }
        }

        impl<L> ValidParams<$family, L> {
            #[doc = $doc]
            pub fn $name(&self) -> $type {
                self.smoothing.$name
            }
        }
    )*};
}

smoothing!(
    "The count added to every outcome. 0 means the limit α → 0.",
    alpha: f64, for Bernoulli, Multinomial, Complement, Categorical, Binned, Robinson, Mixed
);
smoothing!(
    "The share of a column's variance that is added to the variance of each class in it.",
    var_smoothing: f64, for Gaussian, Mixed
);
smoothing!(
    "Whether all columns get the floor of the one with the largest variance, as in scikit-learn \
     and linfa-bayes. The result then depends on the units of the columns.",
    shared_variance_floor: bool, for Gaussian, Mixed
);

impl<L> Params<Bernoulli, L> {
    /// The threshold above which a value is present. With `None`, values must be 0 or 1.
    pub fn binarize(mut self, binarize: Option<f64>) -> Self {
        self.0.layout.set_threshold(binarize);
        self
    }
}

impl<L> ValidParams<Bernoulli, L> {
    /// The threshold above which a value is present.
    pub fn binarize(&self) -> Option<f64> {
        self.layout.threshold().flatten()
    }
}

impl<L> ValidParams<Mixed, L> {
    /// The threshold of the Bernoulli columns.
    pub fn binarize(&self) -> Option<f64> {
        self.layout.threshold().flatten()
    }
}

impl<L> Params<Mixed, L> {
    /// The threshold of the Bernoulli columns. With `None`, their values must be 0 or 1.
    pub fn binarize(mut self, binarize: Option<f64>) -> Self {
        self.0.layout.set_threshold(binarize);
        self
    }

    /// Treats each of these columns as present or absent.
    pub fn bernoulli(mut self, columns: impl IntoIterator<Item = usize>) -> Self {
        self.0.layout.name_columns(Distribution::BERNOULLI, columns);
        self
    }

    /// Treats the values in each of these columns as category codes.
    pub fn categorical(mut self, columns: impl IntoIterator<Item = usize>) -> Self {
        self.0.layout.name_columns(Distribution::Categorical, columns);
        self
    }

    /// Cuts the numbers in each of these columns into bins.
    pub fn binned(mut self, columns: impl IntoIterator<Item = usize>) -> Self {
        self.0.layout.name_columns(Distribution::Binned, columns);
        self
    }

    /// Treats these columns together as one bag of counts. Each call makes another bag.
    pub fn multinomial(mut self, columns: impl IntoIterator<Item = usize>) -> Self {
        self.0.layout.name_columns(Distribution::Multinomial, columns);
        self
    }
}
