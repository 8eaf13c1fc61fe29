//! One kernel for measurements, and for the flags and counts that share a row with them.
//!
//! Each cell is read as a number z. A class counts the mean and variance of z, or its sum, and scores a
//! [`Quadratic`](crate::math::quadratic::Quadratic) of it. So a mixed row is read once, where it lies.

mod count;
mod runs;
mod score;
mod terms;

pub use count::{NumberCounts, count};
pub use runs::{Number, PerCell};
pub use score::NumberScorer;
