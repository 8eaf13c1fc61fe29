//! The scoring half of a family.

use super::{Batch, Suspect};
use crate::{
    math::{
        bits::Bits,
        term::{Lanes, Term},
    },
    rows::{Matrix, Precision, Tile},
};

/// Log tables that turn rows into log-likelihoods. Priors are the caller's business.
pub trait Scorer: Send + Sync + std::panic::RefUnwindSafe + std::panic::UnwindSafe {
    fn lanes(&self) -> Lanes;

    /// Overwrites `scores`, [`Lanes::stride`] numbers a row, with the sum of each row's terms.
    /// Valid rows get finite scores.
    fn score(&self, block: Matrix, scratch: &mut Scratch, scores: &mut [f64]) -> Suspect;

    /// What one cell adds to the score of one class: the plain form of [`score`](Self::score).
    fn term(&self, class: usize, column: usize, value: f64, precision: Precision) -> Term;

    /// The values of a column that could speak for a class. None, if the column is left out.
    fn telling_values(&self, class: usize, column: usize) -> Vec<f64>;
}

/// Scores each row against the tally without that row.
pub trait HeldOutScorer: Sync {
    fn lanes(&self) -> Lanes;

    /// Like [`Scorer::score`]. Lists in `inexact` the rows whose scores must not be used.
    fn score(
        &self,
        batch: Batch,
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
    /// Set by a caller that scores the same block again with another smoothing, so that `bits`
    /// may be used again.
    pub is_same_block: bool,
    /// For a scorer made of others: their input, their output and their own buffers.
    pub inner: Option<Box<(Tile, Vec<f64>, Scratch)>>,
}

impl Scratch {
    /// Makes room for one row of any content in the buffers that exist so far.
    pub fn reserve_row(&mut self, width: usize) {
        self.converted.reserve(width);
        self.cleaned.reserve(width);
        if let Some(inner) = &mut self.inner {
            inner.0.reserve_row(width);
            inner.2.reserve_row(width);
        }
    }
}

/// Scores a block row by row, for a family that needs every value of a row, stored or not.
#[inline(always)]
pub fn score_dense_rows<'a>(
    block: Matrix,
    buffer: &mut Vec<f64>,
    mut scores: impl Iterator<Item = &'a mut [f64]>,
    mut score_row: impl FnMut(&[f64], &mut [f64]) -> Suspect,
) -> Suspect {
    let (width, mut suspect) = (block.width(), false);
    for (rows, tile) in block.dense_tiles() {
        let (values, (mut upcoming, lines)) = (tile.dense(buffer), tile.upcoming());
        for (row, scores) in (0..rows.len()).zip(&mut scores) {
            upcoming.advance_row(lines);
            suspect |= score_row(&values[row * width..][..width], scores);
        }
    }
    suspect
}
