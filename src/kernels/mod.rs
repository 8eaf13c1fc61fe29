//! Rows in memory, and the loops that count and score them at speed.
//!
//! Nothing here changes a result: the formulas come from `family`. The tests hold a plain twin of each loop.
//!
//! | For | Counts and scores | By |
//! |---|---|---|
//! | presence | `presence` | `bits`, `bit_counts`, `weights` |
//! | counts of words | `linear`; `pairs` with many classes; `mean` for Robinson | `weights` |
//! | measurements, and all numbers of a mixed row | `numbers` | |
//! | categories and bins | `categories`, `histograms`, `bins` | `lookup`, `weights` |
//! | several of these in a row | `mixed` | |
//! | refined tables | `cells`, `residuals`, `splits` | |
//! | refined words | `word_blocks`, `word_terms` | `word_index`, `logistic`, `memo` |

/// Runs `$body` with the best instruction set of this processor.
macro_rules! vectorized {
    ($simd:pat => $body:expr) => {
        fearless_simd::dispatch!($crate::kernels::level(), $simd => $body)
    };
}
#[cfg(feature = "io")]
pub(crate) use vectorized;

pub mod bins;
mod bit_counts;
mod bits;
pub mod categories;
pub mod cells;
pub mod histograms;
pub mod labels;
mod lanes;
pub mod linear;
pub mod logistic;
mod lookup;
pub mod mean;
pub mod memo;
pub mod mixed;
pub mod numbers;
pub mod pairs;
mod prefetch;
pub mod presence;
pub mod residuals;
pub mod rows;
mod scorer;
pub mod splits;
#[cfg(test)]
mod tests;
mod transpose;
pub mod vectors;
mod weights;
pub mod word_blocks;
pub mod word_index;
pub mod word_terms;

pub use lanes::Lanes;
pub use scorer::{HeldOutRows, HeldOutScorer, ScoreBuffer, Scorer, Scratch, Source};

/// Whether a pass may have met an invalid value. The caller then looks for it, so that the
/// kernels need not track positions.
pub type Suspect = bool;

pub fn level() -> fearless_simd::Level {
    #[cfg(test)]
    if let Some(level) = tests::FORCED_LEVEL.get() {
        return level;
    }
    fearless_simd::Level::new()
}
