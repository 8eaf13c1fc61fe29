//! What a family of distributions has to provide.
//!
//! A family counts rows into [`Statistics`] that add up, and compiles them into a [`Scorer`].
//! Everything else in the crate is written once on top of that. The traits here are public in
//! name only, which seals [`Family`].

mod labelled_rows;
mod layout;
mod scorer;
mod source;
mod statistics;

use std::{
    fmt::Debug,
    panic::{RefUnwindSafe, UnwindSafe},
};

pub use labelled_rows::{Domain, LabelledRows, Suspect, find_invalid};
pub use layout::{ByClass, Join, Plan, Union, by_class, find_each};
pub use scorer::{HeldOutScorer, Scorer, Scratch};
pub use source::{Smoothing, Source};
pub use statistics::{Fault, Statistics, Stored, Usual, check_shape, zip_cells};

use crate::error::Result;

/// A family of per-feature distributions, such as [`Bernoulli`](crate::Bernoulli) or
/// [`Gaussian`](crate::Gaussian). Sealed.
///
/// Use it as a bound to write code that takes any of the models.
pub trait Family: Engine {}

/// A value of the implementing type holds the family's counting parameters.
pub trait Engine:
    Domain + Stored + Clone + Debug + Default + PartialEq + Send + RefUnwindSafe + UnwindSafe + 'static
{
    const NAME: &'static str;
    const HAS_ALPHA: bool = true;
    const DEFAULT_ALPHA: f64 = 1.0;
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

    /// What the family takes the values of a column for.
    fn role(&self, column: usize) -> Role;

    /// Whether a column is counted in a histogram.
    fn is_binned(&self, _column: usize) -> bool {
        false
    }

    /// The statistics of no rows.
    fn empty(&self, classes: usize, width: usize) -> Self::Stats;

    /// Counts rows. Invalid values must not stop it: it reports them as [`Suspect`].
    fn observe(&self, stats: &mut Self::Stats, batch: LabelledRows) -> Suspect;

    /// Checks that `stats` could have come from rows of these class weights and this width.
    fn verify(&self, stats: &Self::Stats, weights: &[f64], width: usize) -> Result<(), Fault>;

    fn compile(&self, source: Source<Self::Stats>) -> Box<dyn Scorer>;

    /// For smoothings of one tally: a scorer that has all classes once for each, and no zero
    /// factors. `None` unless that is faster than a scorer each.
    fn compile_together(&self, _sources: &[Source<Self::Stats>]) -> Option<Box<dyn Scorer>> {
        None
    }

    /// A way to score each row as if it had not been counted, if there is one that beats
    /// compiling once a row.
    fn leave_one_out<'a>(
        &self,
        _source: Source<'a, Self::Stats>,
        _rows: HeldOutRows<'a>,
    ) -> Option<Box<dyn HeldOutScorer + 'a>> {
        None
    }
}

/// What the values of a column stand for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Number,
    Category,
    /// Present above this threshold.
    Presence(f64),
    /// A count in the bag of this index.
    Count(usize),
}

/// What leave-one-out has to know of the rows before it sees them.
#[derive(Clone, Copy)]
pub struct HeldOutRows<'a> {
    pub weights: Option<&'a [f32]>,
    /// The words that are in just enough messages to count, and so drop out with any of them.
    pub borderline: Option<&'a [bool]>,
}
