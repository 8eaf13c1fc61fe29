//! Refinement: counted terms, each weighted by how much it adds, and corrected where it errs.
//!
//! | Job | Where |
//! |---|---|
//! | what is learned and saved | `learned`, `coding` |
//! | the one step, and the formulas that it follows | `step`, `evidence` |
//! | rows in an order of their own, with copies merged | `examples`, `deck` |
//! | choosing terms and making passes | `fit` |
//! | new rows, classes, categories and words | `learn`, `follow` |
//! | scoring and explaining | `lookup`, `locator` |

mod coding;
mod deck;
mod evidence;
mod examples;
mod fit;
mod follow;
mod learn;
mod learned;
mod locator;
mod lookup;
mod progress;
mod step;

pub use examples::{Labelled, Passes};
pub use learned::Learned;
pub use lookup::Lookup;
pub use progress::Progress;
#[cfg(feature = "serde")]
pub use {
    coding::{CodedColumn, Coding, Side},
    learned::{Adaptive, BagTerm, TableTerm},
    lookup::WordTable,
};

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
