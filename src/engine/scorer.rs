//! The scoring half of a family.

use super::{LabelledRows, Suspect};
use crate::{
    math::{bits::Bits, lanes::Lanes, term::Term},
    rows::{Matrix, Precision, Tile},
};

/// Log tables that turn rows into log-likelihoods. Priors are the caller's business.
pub trait Scorer: Send + Sync + std::panic::RefUnwindSafe + std::panic::UnwindSafe {
    fn lanes(&self) -> Lanes;

    /// Overwrites `scores`, [`Lanes::stride`] numbers a row, with the sum of each row's terms.
    /// Valid rows get finite scores.
    fn score(&self, block: Matrix, scratch: &mut Scratch, scores: &mut [f64]) -> Suspect;

    /// [`score`](Self::score) for the block that `scratch` was last used on, by a scorer of the
    /// same tally. It may take up what that one read.
    fn score_again(&self, block: Matrix, scratch: &mut Scratch, scores: &mut [f64]) -> Suspect {
        self.score(block, scratch, scores)
    }

    /// What one cell adds to the score of one class: the plain form of [`score`](Self::score).
    fn term(&self, class: usize, column: usize, value: f64, precision: Precision) -> Term;

    /// What the terms of a row's cells are multiplied by, in a family that does not just add them.
    fn scale(&self, _cells: &[(usize, f64)]) -> f64 {
        1.0
    }

    /// The interval of values that share a term with `value`, in a column that is cut into bins.
    fn bin(&self, _column: usize, _value: f64) -> Option<(f64, f64)> {
        None
    }

    /// The values of a column that could speak for a class. None, if the column is left out.
    fn telling_values(&self, class: usize, column: usize) -> Vec<f64>;
}

/// Scores each row against the tally without that row.
pub trait HeldOutScorer: Sync {
    fn lanes(&self) -> Lanes;

    /// Like [`Scorer::score`]. Lists in `inexact` the rows whose scores must not be used.
    fn score(
        &self,
        batch: LabelledRows,
        scratch: &mut Scratch,
        scores: &mut [f64],
        inexact: &mut Vec<usize>,
    );
}

/// Buffers that outlive a call to [`Scorer::score`], so that scoring need not allocate.
#[derive(Clone, Debug, Default)]
pub struct Scratch {
    pub converted: Vec<f64>,
    pub cleaned: Vec<f64>,
    pub bits: Bits,
    pub slots: Vec<u32>,
    pub codes: Vec<u32>,
    pub open_cells: Vec<usize>,
    /// For a scorer made of others: their input, their output and their own buffers.
    pub inner: Option<Box<(Tile, Vec<f64>, Scratch)>>,
}

impl Scratch {
    /// Makes room for one row of any content in the buffers that exist so far.
    pub fn reserve_row(&mut self, width: usize) {
        self.converted.reserve(width);
        self.cleaned.reserve(width);
        self.slots.reserve(width);
        if let Some(inner) = &mut self.inner {
            inner.0.reserve_row(width);
            inner.2.reserve_row(width);
        }
    }
}
