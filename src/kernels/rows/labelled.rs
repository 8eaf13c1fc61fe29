//! Labelled rows on their way into a tally.

use std::ops::Range;

use super::Matrix;
use crate::kernels::prefetch;

/// Rows with the index of their class and their weight.
#[derive(Clone, Copy)]
pub struct LabelledRows<'a, 'm> {
    pub matrix: Matrix<'m>,
    pub classes: &'a [u32],
    pub weights: Option<&'a [f32]>,
}

impl<'a> LabelledRows<'a, '_> {
    /// The labels and weights of `rows`, with `matrix` as their values.
    pub(crate) fn part<'m>(&self, rows: Range<usize>, matrix: Matrix<'m>) -> LabelledRows<'a, 'm> {
        LabelledRows {
            matrix,
            classes: &self.classes[rows.clone()],
            weights: self.weights.map(|weights| &weights[rows]),
        }
    }

    #[inline(always)]
    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| f64::from(weights[row]))
    }

    /// Visits each sparse row that has a weight with its class, its weight and its index. It goes
    /// class by class, so that only one class's counts have to stay in the cache.
    #[inline(always)]
    pub(crate) fn for_each_sparse_row(&self, mut visit: impl FnMut(usize, f64, usize)) {
        const ROWS_AT_ONCE: usize = 1 << 17;
        for first in (0..self.classes.len()).step_by(ROWS_AT_ONCE) {
            let mut rows: Vec<usize> =
                (first..self.classes.len().min(first + ROWS_AT_ONCE)).collect();
            rows.sort_by_key(|&row| self.classes[row]);
            for (at, &row) in rows.iter().enumerate() {
                if let (Some(csr), Some(&[soon, .., later])) =
                    (self.matrix.sparse(), rows.get(at + 2..at + 6))
                {
                    prefetch::line(&csr.starts[later]);
                    csr.prefetch(soon);
                }
                let weight = self.weight(row);
                if weight > 0.0 {
                    visit(self.classes[row] as usize, weight, row);
                }
            }
        }
    }

    /// Visits each row that has a weight with its class, its weight and all its values.
    #[inline(always)]
    pub(crate) fn for_each_dense_row(&self, mut visit: impl FnMut(usize, f64, &[f64])) {
        let mut buffer = Vec::new();
        let width = self.matrix.width();
        for (rows, tile) in self.matrix.dense_tiles() {
            let (mut upcoming, lines) = tile.upcoming();
            for (row, values) in rows.zip(tile.dense(&mut buffer).chunks_exact(width.max(1))) {
                upcoming.advance_row(lines);
                let weight = self.weight(row);
                if weight > 0.0 {
                    visit(self.classes[row] as usize, weight, values);
                }
            }
        }
    }
}
