//! Counting many rows on all threads. The chunks, and the order in which they merge, depend on the
//! data alone.

use std::ops::Range;

use ndarray::{ArrayView1, s};

use super::{Label, Tally};
use crate::{
    error::{Result, expect_length},
    family::Layout,
    kernels::{
        labels::encode,
        rows::{LabelledRows, Matrix},
    },
    math::counts::Union,
};

/// Less work than this, in cells, is not worth a thread.
pub const CHUNK_CELLS: usize = 1 << 18;
/// More chunks than this would only add merges.
const MOST_CHUNKS: usize = 128;
/// Costly tallies get longer chunks, but not fewer than this.
const FEWEST_CHUNKS: usize = 8;

impl Tally {
    /// The labels whose rows have some weight, in ascending order, and the tally of those.
    pub fn count<L: Label>(
        layout: &Layout,
        matrix: Matrix,
        labels: ArrayView1<L>,
        weights: Option<&[f32]>,
    ) -> Result<(Vec<L>, Self)> {
        expect_length("labels", matrix.rows(), labels.len())?;
        layout.check(Some(matrix.width()))?;
        // Each chunk fills a tally of its own, which must be small beside the chunk.
        let sample = labels.slice(s![..;(labels.len() / 256).max(1)]);
        let tally_cells = encode(sample).0.len().saturating_mul(matrix.width());
        let cost = tally_cells.saturating_mul(layout.main.cost_of_a_cell());
        let chunk_cells = CHUNK_CELLS
            .max(matrix.cells() / MOST_CHUNKS)
            .max(tally_cells.saturating_mul(4))
            .max(cost.min(matrix.cells() / FEWEST_CHUNKS));
        Job { layout, matrix, labels, weights, chunk_cells }.count(0..matrix.rows())
    }
}

struct Job<'a, 'm, 'l, L> {
    layout: &'a Layout,
    matrix: Matrix<'m>,
    labels: ArrayView1<'l, L>,
    weights: Option<&'a [f32]>,
    chunk_cells: usize,
}

impl<L: Label> Job<'_, '_, '_, L> {
    fn count(&self, rows: Range<usize>) -> Result<(Vec<L>, Tally)> {
        let matrix = self.matrix.slice(rows.clone());
        // Columns are read fastest in long runs.
        let fewest_rows = if matrix.is_column_major() { 2048 } else { 1 };
        if matrix.cells() / 2 < self.chunk_cells || rows.len() / 2 < fewest_rows {
            return self.count_chunk(rows, matrix);
        }
        let middle = rows.start.midpoint(rows.end);
        let (first, second) =
            rayon::join(|| self.count(rows.start..middle), || self.count(middle..rows.end));
        let (mut classes, mut tally) = first?;
        let (their_classes, theirs) = second?;
        let union = Union::of(&classes, &their_classes);
        union.extend(&mut classes, &their_classes);
        tally.absorb(&theirs, &union, &Union::same(theirs.width));
        Ok((classes, tally))
    }

    fn count_chunk(&self, rows: Range<usize>, matrix: Matrix) -> Result<(Vec<L>, Tally)> {
        let (classes, ids) = encode(self.labels.slice(s![rows.clone()]));
        let weights = self.weights.map(|weights| &weights[rows.clone()]);
        let batch = LabelledRows { matrix, classes: &ids, weights };
        let mut tally = Tally::empty(self.layout, classes.len(), matrix.width());
        if tally.observe(batch) {
            let row_number = |row| (batch.weight(row) > 0.0).then_some(rows.start + row);
            self.layout.find_invalid(matrix, &row_number)?;
        }
        let Some(left) = tally.classes_with_rows() else { return Ok((classes, tally)) };
        let labels = left.iter().flatten().map(|&class| classes[class].clone()).collect();
        Ok((labels, tally.rearranged(&left, None)))
    }
}
