//! One builder for all families.

use linfa::ParamGuard;

use crate::{
    engine::{Family, Smoothing},
    error::{Error, Result},
    family::{Bernoulli, Binned, Categorical, Complement, Gaussian, Mixed, Multinomial, Robinson},
    fields::Priors,
    tally::Label,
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
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(transparent))]
#[must_use]
pub struct Params<F, L>(pub(crate) ValidParams<F, L>);

/// [`Params`] that have passed [`ParamGuard::check`].
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct ValidParams<F, L> {
    #[cfg_attr(feature = "serde", serde(rename = "counting"))]
    pub(crate) family: F,
    pub(crate) smoothing: Smoothing,
    pub(crate) priors: Priors<L>,
}

impl<F: Family, L> Default for Params<F, L> {
    fn default() -> Self {
        let priors = if F::UNIFORM_PRIORS { Priors::Uniform } else { Priors::Frequencies };
        Self(ValidParams {
            family: F::default(),
            smoothing: Smoothing { alpha: F::DEFAULT_ALPHA, ..Smoothing::default() },
            priors,
        })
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
        self.0.family.check(None)?;
        self.0.smoothing.check()?;
        self.0.priors.check()?;
        Ok(&self.0)
    }

    fn check(self) -> Result<ValidParams<F, L>> {
        self.check_ref()?;
        Ok(self.0)
    }
}

/// Gives the named families a setter on `Params` and a getter on `ValidParams`.
macro_rules! parameter {
    ($(#[$doc:meta])* $name:ident: $type:ty, $field:tt for $family:ty $(, $others:ty)*) => {
        parameter!(@ $(#[$doc])* $name: $type, $field, $family);
        parameter!($(#[$doc])* $name: $type, $field for $($others),*);
    };
    ($(#[$doc:meta])* $name:ident: $type:ty, $field:tt for) => {};
    (@ $(#[$doc:meta])* $name:ident: $type:ty, ($($field:ident).+), $family:ty) => {
        impl<L> Params<$family, L> {
            $(#[$doc])*
            pub fn $name(mut self, $name: $type) -> Self {
                self.0.$($field).+ = $name;
                self
            }
        }

        impl<L> ValidParams<$family, L> {
            $(#[$doc])*
            pub fn $name(&self) -> $type {
                self.$($field).+
            }
        }
    };
}

parameter!(
    /// The count added to every outcome. 0 means the limit α → 0.
    alpha: f64, (smoothing.alpha) for Bernoulli, Multinomial, Complement, Categorical, Binned, Robinson, Mixed
);
parameter!(
    /// The share of a column's variance that is added to the variance of each class in it.
    var_smoothing: f64, (smoothing.var_smoothing) for Gaussian, Mixed
);
parameter!(
    /// Whether all columns get the floor of the one with the largest variance, as in scikit-learn
    /// and linfa-bayes. The result then depends on the units of the columns.
    shared_variance_floor: bool, (smoothing.shared_variance_floor) for Gaussian, Mixed
);
parameter!(
    /// The threshold above which a value is present. With `None`, values must be 0 or 1.
    binarize: Option<f64>, (family.threshold) for Bernoulli
);
parameter!(
    /// The threshold of the Bernoulli columns. With `None`, their values must be 0 or 1.
    binarize: Option<f64>, (family.presence.threshold) for Mixed
);

fn add_columns(group: &mut Vec<usize>, columns: impl IntoIterator<Item = usize>) {
    group.extend(columns);
    group.sort_unstable();
}

impl<L> Params<Mixed, L> {
    /// Treats each of these columns as present or absent.
    pub fn bernoulli(mut self, columns: impl IntoIterator<Item = usize>) -> Self {
        add_columns(&mut self.0.family.bernoulli, columns);
        self
    }

    /// Treats the values in each of these columns as category codes.
    pub fn categorical(mut self, columns: impl IntoIterator<Item = usize>) -> Self {
        add_columns(&mut self.0.family.categorical, columns);
        self
    }

    /// Cuts the numbers in each of these columns into bins.
    pub fn binned(mut self, columns: impl IntoIterator<Item = usize>) -> Self {
        add_columns(&mut self.0.family.binned, columns);
        self
    }

    /// Treats these columns together as one bag of counts. Each call makes another bag.
    pub fn multinomial(mut self, columns: impl IntoIterator<Item = usize>) -> Self {
        let mut bag = Vec::new();
        add_columns(&mut bag, columns);
        if !bag.is_empty() {
            self.0.family.multinomial.push(bag);
            self.0.family.multinomial.sort();
        }
        self
    }
}
