//! The families of naive Bayes: a file for each, with what it counts and its formulas.
//!
//! [`Distribution`] lists them, and a [`Layout`] says which of them each column has.

mod bernoulli;
mod binned;
mod categorical;
mod complement;
mod gaussian;
mod layout;
mod multinomial;
pub mod robinson;

use std::{
    fmt::Debug,
    panic::{RefUnwindSafe, UnwindSafe},
};

pub use bernoulli::Bernoulli;
pub use binned::Binned;
pub use categorical::Categorical;
pub use complement::Complement;
pub use gaussian::Gaussian;
pub use layout::{Layout, Mixed, Role};
pub use multinomial::Multinomial;
pub use robinson::Robinson;

use crate::{
    kernels::{
        HeldOutRows, HeldOutScorer, Scorer, Source, Suspect, linear, numbers::Number, presence,
        rows::LabelledRows,
    },
    math::{
        counts::{ByClass, CategoryTable, Counts, Fault, Histograms, MOST_KEYS, MomentTable, Sums},
        quadratic::Quadratic,
    },
};

/// A family of per-feature distributions, such as [`Bernoulli`] or [`Gaussian`]. Sealed.
///
/// Use it as a bound to write code that takes any of the models.
pub trait Family:
    Copy + Debug + Default + PartialEq + Send + Sync + RefUnwindSafe + UnwindSafe + 'static
{
    /// The default. No other crate can name its type, which seals the trait.
    #[doc(hidden)]
    fn layout() -> Layout;
}

/// A [`Family`] that treats all columns alike, which is any but [`Mixed`].
#[diagnostic::on_unimplemented(
    message = "a mixed model ties its families to the places of its columns",
    note = "words have no such places, and an ensemble resamples them; use a model of one family"
)]
pub trait SingleFamily: Family {}

/// How the values of some columns are distributed within a class.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Distribution {
    /// Without a threshold, values must be 0 or 1.
    Bernoulli {
        threshold: Option<f64>,
    },
    Binned,
    Categorical,
    Complement,
    Gaussian,
    Multinomial,
    Robinson,
}

impl Distribution {
    pub const BERNOULLI: Self = Self::Bernoulli { threshold: Some(0.0) };

    pub fn name(self) -> &'static str {
        match self {
            Self::Bernoulli { .. } => "bernoulli",
            Self::Binned => "binned",
            Self::Categorical => "categorical",
            Self::Complement => "complement",
            Self::Gaussian => "gaussian",
            Self::Multinomial => "multinomial",
            Self::Robinson => "robinson",
        }
    }

    /// What a cell should hold instead of `value`, or `None` if the value is fine.
    pub fn objection(self, value: f64) -> Option<&'static str> {
        match self {
            Self::Bernoulli { threshold: None } => {
                presence::is_invalid(None, value).then_some("0 or 1, since no threshold is set")
            }
            Self::Multinomial | Self::Complement => {
                linear::is_invalid(value).then_some("a finite count of at least 0")
            }
            _ => value.is_infinite().then_some("a finite number, or NaN for a missing value"),
        }
    }

    /// What its cells are to the kernel that reads a mixed row where it lies.
    pub fn number(self) -> Option<Number> {
        match self {
            Self::Bernoulli { threshold } => {
                threshold.filter(|&own| own >= 0.0).map(Number::Presence)
            }
            Self::Gaussian => Some(Number::Measurement),
            Self::Multinomial => Some(Number::Count),
            _ => None,
        }
    }

    /// The counts of no rows.
    pub fn empty(self, classes: usize, width: usize) -> Counts {
        match self {
            Self::Binned => Counts::Histograms(Histograms::new(classes, width)),
            Self::Categorical => Counts::Categories(CategoryTable::new(classes, width)),
            Self::Gaussian => Counts::Moments(MomentTable::new(classes, width)),
            _ => Counts::Sums(Sums::new(classes, width)),
        }
    }

    /// What it costs to start and merge one class and column, in cells of rows counted.
    pub fn cost_of_a_cell(self) -> usize {
        match self {
            Self::Binned => 64 * MOST_KEYS,
            Self::Categorical | Self::Gaussian => 256,
            _ => 1,
        }
    }

    /// Adds rows to counts that started as [`empty`](Self::empty).
    pub fn count(self, counts: &mut Counts, rows: LabelledRows) -> Suspect {
        match (self, counts) {
            (Self::Bernoulli { threshold }, Counts::Sums(sums)) => {
                bernoulli::count(threshold, sums, rows)
            }
            (Self::Robinson, Counts::Sums(sums)) => robinson::count(sums, rows),
            (_, Counts::Sums(sums)) => multinomial::count(sums, rows),
            (_, Counts::Moments(moments)) => gaussian::count(moments, rows),
            (_, Counts::Categories(categories)) => categorical::count(categories, rows),
            (_, Counts::Histograms(histograms)) => binned::count(histograms, rows),
        }
    }

    /// Checks that the counts could have come from rows of these class weights and this width.
    pub fn verify(self, counts: &Counts, weights: &[f64], width: usize) -> Result<(), Fault> {
        match (self, counts) {
            (Self::Bernoulli { .. }, Counts::Sums(sums)) => {
                sums.verify(weights, width, bernoulli::largest_count)
            }
            (Self::Robinson, Counts::Sums(sums)) => {
                sums.verify(weights, width, robinson::largest_count)
            }
            (_, Counts::Sums(sums)) => sums.verify(weights, width, multinomial::largest_count),
            (_, Counts::Moments(moments)) => moments.verify(weights, width),
            (_, Counts::Categories(categories)) => categories.verify(weights, width),
            (_, Counts::Histograms(histograms)) => histograms.verify(weights, width),
        }
    }

    /// Smooths the counts into log tables.
    pub fn compile(self, counts: &Counts, source: Source) -> Box<dyn Scorer> {
        match (self, counts) {
            (Self::Bernoulli { threshold }, Counts::Sums(sums)) => {
                bernoulli::compile(threshold, sums, source)
            }
            (Self::Robinson, Counts::Sums(sums)) => robinson::compile(sums, source),
            (_, Counts::Sums(sums)) => multinomial::compile(self.whose_words(), sums, source),
            (_, Counts::Moments(moments)) => gaussian::compile(moments, source),
            (_, Counts::Categories(categories)) => categorical::compile(categories, source),
            (_, Counts::Histograms(histograms)) => binned::compile(histograms, source),
        }
    }

    /// The terms of a [`number`](Self::number), unless they may hold zero factors.
    pub fn quadratics(self, counts: &Counts, source: Source) -> Option<ByClass<Quadratic>> {
        match (self.number()?, counts) {
            (_, Counts::Moments(moments)) => Some(gaussian::quadratics(moments, source)),
            _ if source.lanes().has_zeros => None,
            (Number::Count, Counts::Sums(sums)) => Some(multinomial::quadratics(sums, source)),
            (_, Counts::Sums(sums)) => Some(bernoulli::quadratics(sums, source)),
            _ => None,
        }
    }

    /// A way to score each row as if it had not been counted, if one beats compiling once a row.
    pub fn leave_one_out<'a>(
        self,
        counts: &'a Counts,
        source: Source,
        rows: HeldOutRows<'a>,
    ) -> Option<Box<dyn HeldOutScorer + 'a>> {
        match (self, counts) {
            (Self::Bernoulli { threshold }, Counts::Sums(sums)) => {
                bernoulli::leave_one_out(threshold, sums, source, rows)
            }
            (Self::Multinomial | Self::Complement, Counts::Sums(sums)) => {
                multinomial::leave_one_out(self.whose_words(), sums, source, rows)
            }
            (_, Counts::Categories(categories)) => {
                categorical::leave_one_out(categories, source, rows)
            }
            _ => None,
        }
    }

    fn whose_words(self) -> complement::Whose {
        if self == Self::Complement { complement::Whose::Others } else { complement::Whose::Own }
    }
}
