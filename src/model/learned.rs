//! What a model has learned.

use ndarray::Array2;

use super::{ModelScorer, NaiveBayes, Refined, ValidParams};
use crate::{
    error::{Error, Result, expect_index},
    family::{Bernoulli, Categorical, Complement, Family, Gaussian, Mixed, Multinomial},
    kernels::{Scorer, rows::Precision},
    math::counts::{Counts, MomentTable},
    tally::{Effect, Label, Tally},
};

impl<F: Family, L: Label> NaiveBayes<F, L> {
    /// The parameters in use.
    pub fn fitted_params(&self) -> &ValidParams<F, L> {
        &self.params
    }

    /// What one value of one feature adds to the log-likelihood of a class: the logarithm of its
    /// probability or density, or 0 if it is left out.
    ///
    /// # Errors
    ///
    /// If the model lacks the class or the column, or the value is invalid.
    pub fn feature_log_likelihood(&self, class: &L, column: usize, value: f64) -> Result<f64> {
        expect_index("column", column, self.n_features())?;
        if let Some(expected) = self.params.layout.distribution(column).objection(value) {
            return Err(Error::InvalidValue { row: 0, column, value, expected });
        }
        Ok(self
            .scorer()
            .term(self.model.class_index(class)?, column, value, Precision::Double)
            .limit())
    }

    fn scorer(&self) -> &dyn Scorer {
        match self.model.scorer() {
            ModelScorer::Plain(plain) => &*plain.scorers[0],
            ModelScorer::Refined(_) => unreachable!("the model is plain"),
        }
    }

    fn tally(&self) -> &Tally {
        &self.model.fields().main().tally
    }

    fn table(&self, cell: impl Fn(usize, usize) -> f64) -> Array2<f64> {
        Array2::from_shape_fn((self.classes().len(), self.n_features()), |(class, column)| {
            cell(class, column)
        })
    }

    /// exp(`sign` · term) of the one telling value of each cell; `otherwise` where it is left out.
    fn rates(&self, sign: f64, otherwise: f64) -> Array2<f64> {
        let scorer = self.scorer();
        self.table(|class, column| match scorer.telling_values(class, column).first() {
            Some(&value) => {
                (scorer.term(class, column, value, Precision::Double) * sign).limit().exp()
            }
            None => otherwise,
        })
    }
}

impl<F: Family, L: Label> Refined<F, L> {
    /// What each column contributes across its range, the most important first.
    pub fn effects(&self) -> Vec<Effect> {
        self.model.effects()
    }
}

macro_rules! rates {
    ($family:ty, $doc:literal, sign: $sign:literal, left_out: $otherwise:expr) => {
        impl<L: Label> NaiveBayes<$family, L> {
            #[doc = concat!($doc, ", smoothed: a row per class and a column per feature.")]
            pub fn feature_probabilities(&self) -> Array2<f64> {
                self.rates($sign, $otherwise)
            }

            /// The unsmoothed, weighted counts: a row per class and a column per feature.
            pub fn feature_counts(&self) -> Array2<f64> {
                let counts = self.tally().sums().expect("the family counts words").counts.full();
                self.table(|class, column| counts[class][column])
            }
        }
    };
}
rates!(Bernoulli, "P(present | class)", sign: 1.0, left_out: f64::NAN);
rates!(Multinomial, "P(word | class)", sign: 1.0, left_out: 0.0);
rates!(Complement, "P(word | any other class)", sign: -1.0, left_out: 0.0);

impl<L: Label> NaiveBayes<Gaussian, L> {
    fn moments(&self) -> &MomentTable {
        match &self.tally().blocks[0] {
            Counts::Moments(moments) => moments,
            _ => unreachable!("the family is Gaussian"),
        }
    }

    /// The mean of each class (row) and feature (column). NaN where the class had no value.
    pub fn means(&self) -> Array2<f64> {
        self.table(|class, column| {
            let moments = self.moments().get(class, column);
            if moments.weight > 0.0 { moments.mean } else { f64::NAN }
        })
    }

    /// The maximum-likelihood variances, before the floor is added. Laid out as [`means`](Self::means).
    pub fn variances(&self) -> Array2<f64> {
        self.table(|class, column| self.moments().get(class, column).variance())
    }
}

macro_rules! categories {
    ($($family:ty),*) => {$(
        impl<L: Label> NaiveBayes<$family, L> {
            /// The codes that a categorical column took in training, in ascending order.
            ///
            /// # Errors
            ///
            /// If the model lacks the column.
            pub fn categories(&self, column: usize) -> Result<Vec<f64>> {
                expect_index("column", column, self.n_features())?;
                Ok(self.tally().categories(column))
            }
        }
    )*};
}
categories!(Categorical, Mixed);
