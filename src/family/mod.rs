//! What a family of distributions has to provide, and the six that do.
//!
//! A family counts rows into statistics that add up ([`Engine`], [`Statistics`]), and compiles
//! them into a [`Scorer`]. Everything else in the crate is written once on top of that.

mod bernoulli;
mod categorical;
mod complement;
mod gaussian;
mod mixed;
mod multinomial;

mod linear;
mod presence;
mod scorer;
mod statistics;
mod sums;

use std::{fmt::Debug, ops::Range};

pub use bernoulli::Bernoulli;
pub use categorical::Categorical;
pub use complement::Complement;
pub use gaussian::Gaussian;
pub use mixed::Mixed;
pub use multinomial::Multinomial;
pub(crate) use scorer::{HeldOutScorer, Scorer, Scratch};
pub(crate) use statistics::{Fault, Plan, Statistics, Stored};

use crate::{
    error::{Error, Result},
    rows::Matrix,
};

/// A family of per-feature distributions, such as [`Bernoulli`] or [`Gaussian`]. Sealed.
///
/// Use it as a bound to write code that takes any of the models.
pub trait Family: Engine {}

pub(crate) use engine::{Batch, Domain, Engine, Smoothing, Source, Suspect};

/// Public in name only, which seals [`Family`].
mod engine {
    use super::*;

    /// The values that a family accepts.
    pub trait Domain: Sync {
        /// What `column` should hold instead of `value`, or `None` if the value is fine.
        fn objection(&self, _column: usize, value: f64) -> Option<&'static str> {
            value.is_infinite().then_some("a finite number, or NaN for a missing value")
        }
    }

    /// A value of the implementing type holds the family's counting parameters.
    pub trait Engine:
        Domain + Stored + Clone + Debug + Default + PartialEq + Send + 'static
    {
        const NAME: &'static str;
        const HAS_ALPHA: bool = true;
        const HAS_VARIANCE_FLOOR: bool = false;
        const UNIFORM_PRIORS: bool = false;

        type Stats: Statistics;

        /// Checks the counting parameters, against the number of columns once that is known.
        fn check(&self, _width: Option<usize>) -> Result<()> {
            Ok(())
        }

        /// The threshold for presence, in a family that has one.
        fn threshold_mut(&mut self) -> Option<&mut Option<f64>> {
            None
        }

        fn threshold(&self) -> Option<f64> {
            self.clone().threshold_mut().and_then(|threshold| *threshold)
        }

        /// The statistics of no rows.
        fn empty(&self, classes: usize, width: usize) -> Self::Stats;

        /// Counts rows. Invalid values must not stop it: it reports them as [`Suspect`].
        fn observe(&self, stats: &mut Self::Stats, batch: Batch) -> Suspect;

        /// Checks that `stats` could have come from rows of these class weights and this width.
        fn verify(&self, stats: &Self::Stats, weights: &[f64], width: usize) -> Result<(), Fault>;

        fn compile(&self, source: Source<Self::Stats>) -> Box<dyn Scorer>;

        /// For smoothings of one tally: a scorer that has all classes once for each, and no zero
        /// factors. `None` unless that is faster than a scorer each.
        fn compile_together(&self, _sources: &[Source<Self::Stats>]) -> Option<Box<dyn Scorer>> {
            None
        }

        /// A way to score each row of `batch` as if it had not been counted, if there is one that
        /// beats compiling once a row. A `fragile` column is left out for rows that store it.
        fn leave_one_out<'a>(
            &self,
            _source: Source<'a, Self::Stats>,
            _weights: Option<&[f32]>,
            _fragile: Option<&'a [bool]>,
        ) -> Option<Box<dyn HeldOutScorer + 'a>> {
            None
        }
    }

    /// Whether a pass may have met an invalid value. The caller then looks for it, so that the
    /// kernels need not track positions.
    pub type Suspect = bool;

    /// Rows with the index of their class and their weight.
    #[derive(Clone, Copy)]
    pub struct Batch<'a, 'm> {
        pub matrix: Matrix<'m>,
        pub classes: &'a [u32],
        pub weights: Option<&'a [f32]>,
    }

    /// The parameters that shape the scorer but not the tally.
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[cfg_attr(
        feature = "serde",
        derive(serde::Serialize, serde::Deserialize),
        serde(deny_unknown_fields)
    )]
    pub struct Smoothing {
        pub alpha: f64,
        pub var_smoothing: f64,
        pub shared_variance_floor: bool,
    }

    /// All that a scorer is compiled from.
    pub struct Source<'a, S> {
        pub stats: &'a S,
        /// The weight of each class, all above 0.
        pub weights: &'a [f64],
        pub width: usize,
        pub smoothing: Smoothing,
        /// The columns that exist for this model, if not all: a vocabulary within a larger one.
        pub kept: Option<&'a [bool]>,
    }
}

impl<S> Source<'_, S> {
    pub(crate) fn classes(&self) -> usize {
        self.weights.len()
    }

    pub(crate) fn keeps(&self, column: usize) -> bool {
        self.kept.is_none_or(|kept| kept[column])
    }
}

impl<'a> Batch<'a, '_> {
    /// The labels and weights of `rows`, with `matrix` as their values.
    pub(crate) fn part<'m>(&self, rows: Range<usize>, matrix: Matrix<'m>) -> Batch<'a, 'm> {
        Batch {
            matrix,
            classes: &self.classes[rows.clone()],
            weights: self.weights.map(|weights| &weights[rows]),
        }
    }

    #[inline(always)]
    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| f64::from(weights[row]))
    }

    /// Visits each sparse row that has a weight with its class, its weight and its index. It goes
    /// class by class, so that only one class's counts have to stay in the cache.
    #[inline(always)]
    pub(crate) fn for_each_sparse_row(&self, mut visit: impl FnMut(usize, f64, usize)) {
        const ROWS_AT_ONCE: usize = 1 << 17;
        for first in (0..self.classes.len()).step_by(ROWS_AT_ONCE) {
            let mut rows: Vec<usize> =
                (first..self.classes.len().min(first + ROWS_AT_ONCE)).collect();
            rows.sort_by_key(|&row| self.classes[row]);
            for (at, &row) in rows.iter().enumerate() {
                if let (Some(csr), Some(&[soon, .., later])) =
                    (self.matrix.sparse(), rows.get(at + 2..at + 6))
                {
                    crate::math::prefetch::line(&csr.starts[later]);
                    csr.prefetch(soon);
                }
                let weight = self.weight(row);
                if weight > 0.0 {
                    visit(self.classes[row] as usize, weight, row);
                }
            }
        }
    }

    /// Visits each row that has a weight with its class, its weight and all its values.
    #[inline(always)]
    pub(crate) fn for_each_dense_row(&self, mut visit: impl FnMut(usize, f64, &[f64])) {
        let (mut buffer, width) = (Vec::new(), self.matrix.width());
        for (rows, tile) in self.matrix.dense_tiles() {
            let (mut upcoming, lines) = tile.upcoming();
            for (row, values) in rows.zip(tile.dense(&mut buffer).chunks_exact(width.max(1))) {
                upcoming.advance_row(lines);
                let weight = self.weight(row);
                if weight > 0.0 {
                    visit(self.classes[row] as usize, weight, values);
                }
            }
        }
    }
}

impl Default for Smoothing {
    fn default() -> Self {
        Self { alpha: 1.0, var_smoothing: 1e-9, shared_variance_floor: false }
    }
}

impl Smoothing {
    pub(crate) fn check(&self) -> Result<()> {
        for (name, value) in [("alpha", self.alpha), ("var_smoothing", self.var_smoothing)] {
            if !(value.is_finite() && value >= 0.0) {
                return Err(Error::parameter(name, value, "a finite number of at least 0"));
            }
        }
        Ok(())
    }
}

/// Finds the first invalid value after a [`Suspect`] pass. `row_number` gives the number that the
/// caller knows a row by, or `None` for a row that does not count.
pub(crate) fn find_invalid(
    domain: &dyn Domain,
    matrix: Matrix,
    row_number: &dyn Fn(usize) -> Option<usize>,
) -> Result<()> {
    for index in 0..matrix.rows() {
        let Some(row) = row_number(index) else { continue };
        let mut first = None;
        matrix.for_each_in_row(index, |column, value| {
            if first.is_none() {
                first = domain.objection(column, value).map(|expected| Error::InvalidValue {
                    row,
                    column,
                    value,
                    expected,
                });
            }
        });
        first.map_or(Ok(()), Err)?;
    }
    Ok(())
}
