//! Refinement: naive Bayes, and then what it gets wrong.
//!
//! | Job | Where |
//! |---|---|
//! | the model of columns, and its fit by boosting | `tables` |
//! | the model of texts, and its fit by steps | `words` |
//! | both together: what is saved, fitted and learned | `learned`, `fit`, `learner` |
//! | what keeps rows of one class from wrecking it | `push` |
//! | rows in an order of their own, with copies merged | `examples`, `shuffled` |
//! | scoring and explaining | `lookup` |
//! | what a file could get wrong | `check` |

#[cfg(feature = "serde")]
mod check;
mod examples;
mod fit;
mod learned;
mod learner;
mod lookup;
mod progress;
mod push;
mod shuffled;
pub mod tables;
#[cfg(test)]
mod tests;
pub mod words;

pub use examples::{Labelled, Passes};
pub use learned::{Learned, MOST_WORDS};
pub use lookup::Lookup;
pub use progress::Progress;

/// The options of refinement.
#[derive(Clone, Debug, PartialEq)]
pub struct Refinement {
    /// Whether a table may span several columns.
    pub pairs: bool,
    pub progress: Progress,
}

impl Default for Refinement {
    fn default() -> Self {
        Self { pairs: true, progress: Progress::default() }
    }
}

/// Drops the digits of a score that are far below the noise, which keeps a saved model short.
fn rounded(value: f32) -> f32 {
    (value * 1e4).round() / 1e4 + 0.0
}
