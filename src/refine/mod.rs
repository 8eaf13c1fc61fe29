//! Refinement: counted terms, each weighted by how much it adds, and corrected where it errs.
//!
//! | Job | Where |
//! |---|---|
//! | what is learned and saved | `learned`, `coding`; `version_2` for older files |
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
#[cfg(feature = "serde")]
mod version_2;

pub use examples::{Labelled, Passes};

#[cfg(feature = "io")]
pub use learned::BagTerm;
pub use learned::Learned;
pub use lookup::Lookup;
pub use progress::Progress;
#[cfg(feature = "serde")]
pub use version_2::{Frozen, FrozenBag, FrozenColumn, FrozenPair};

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
