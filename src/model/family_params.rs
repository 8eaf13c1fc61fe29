//! The parameters that only some families have.

use super::{Params, ValidParams};
use crate::family::{
    Bernoulli, Binned, Categorical, Complement, Distribution, Gaussian, Mixed, Multinomial,
    Robinson,
};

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
