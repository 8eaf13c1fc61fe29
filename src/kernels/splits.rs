//! The search for the best threshold of a column in all cells of a table at once, from a histogram.
//! Its plain twin is in `refine::tables::tests`.

use std::cell::Cell;

use fearless_simd::{f32x8, prelude::*};

use super::vectors::total_of_lanes;

/// A row's hessian, and then its gradients along some directions. Or the sums of those over rows.
pub type Gradient<const N: usize> = [f32; N];

/// The cells whose gains are worked out together.
const LANES: usize = 8;

/// The bins of the drawn rows in one column.
pub struct SparseBins {
    bins: usize,
    /// Its rows are left out, since it holds whatever the others do not. In most columns of flags and
    /// counts that is nearly all.
    commonest: usize,
    /// The other rows, each with its bin in the lowest byte.
    entries: Vec<u32>,
}

impl SparseBins {
    pub fn new(of_rows: &[u8], bins: usize, commonest: u8) -> Self {
        let mut entries = vec![0; of_rows.len()];
        let mut length = 0;
        // Without a branch, which would be guessed wrongly.
        for (row, &bin) in (0..).zip(of_rows) {
            entries[length] = row << 8 | u32::from(bin);
            length += usize::from(bin != commonest);
        }
        entries.truncate(length);
        Self { bins, commonest: commonest.into(), entries }
    }
}

/// The drawn rows in the cells of a table. A histogram has blocks of [`LANES`] cells that hold rows,
/// and in each block those cells for one bin after another.
pub struct Cells<'a, const N: usize> {
    gradients: &'a [Gradient<N>],
    /// For each row: the place of its cell in a histogram, at the first bin.
    places: Vec<u32>,
    /// For each block.
    totals: Vec<[Gradient<N>; LANES]>,
    most_bins: usize,
}

impl<'a, const N: usize> Cells<'a, N> {
    /// `cells` has that of each row, and `totals` the sums of each cell.
    pub fn new(
        gradients: &'a [Gradient<N>],
        cells: &[u32],
        totals: impl Iterator<Item = Gradient<N>>,
        most_bins: usize,
    ) -> Self {
        let mut filled = Vec::new();
        let mut places = Vec::new();
        for total in totals {
            places.push((filled.len() / LANES * most_bins * LANES + filled.len() % LANES) as u32);
            if total[0] > 0.0 {
                filled.push(total);
            }
        }
        filled.resize(filled.len().next_multiple_of(LANES), [0.0; N]);
        Self {
            gradients,
            places: cells.iter().map(|&cell| places[cell as usize]).collect(),
            totals: filled.as_chunks().0.to_vec(),
            most_bins,
        }
    }

    /// The largest Σ G² / (H + λ) over both sides of all cells, and the last bin of its lower side.
    /// Each row's hessian is above 0.
    pub fn best_threshold(&self, column: &SparseBins, lambda: f32) -> Option<(f32, usize)> {
        // It is all zeros between calls.
        thread_local!(static HISTOGRAM: Cell<Vec<f32>> = Default::default());
        let mut numbers = HISTOGRAM.take();
        numbers.resize(numbers.len().max(self.totals.len() * self.most_bins * LANES * N), 0.0);
        let histogram = numbers.as_chunks_mut::<N>().0;
        let mut gains = vec![[0.0; LANES]; column.bins - 1];
        vectorized!(simd => {
            self.fill(column, histogram);
            let blocks = histogram.as_chunks_mut::<LANES>().0.chunks_exact_mut(self.most_bins);
            for (block, totals) in blocks.zip(&self.totals) {
                // From both ends toward the commonest bin. A gain is the same for either side.
                let (lower, upper) = block[..column.bins].split_at_mut(column.commonest);
                let (of_lower, of_upper) = gains.split_at_mut(column.commonest);
                scan(simd, lower.iter_mut().zip(of_lower), totals, lambda);
                scan(simd, upper[1..].iter_mut().zip(of_upper).rev(), totals, lambda);
            }
        });
        HISTOGRAM.set(numbers);
        gains.into_iter().map(total_of_lanes).zip(0..).max_by(|a, b| a.0.total_cmp(&b.0))
    }

    #[inline(always)]
    fn fill(&self, column: &SparseBins, histogram: &mut [Gradient<N>]) {
        let gradients = &self.gradients[..self.places.len()];
        for &entry in &column.entries {
            let (row, bin) = ((entry >> 8) as usize, (entry & 0xFF) as usize);
            let sum = &mut histogram[self.places[row] as usize + bin * LANES];
            let gradient = gradients[row];
            *sum = std::array::from_fn(|lane| sum[lane] + gradient[lane]);
        }
    }
}

/// The hessians of the cells in one vector, and each of their gradients in another. `N` is 2 or 4.
#[inline(always)]
fn transposed<S: Simd, const N: usize>(simd: S, cells: &[Gradient<N>; LANES]) -> [f32x8<S>; N] {
    let numbers = cells.as_flattened().as_chunks::<LANES>().0;
    let mut vectors = [f32x8::splat(simd, 0.0); N];
    for (vector, numbers) in vectors.iter_mut().zip(numbers) {
        *vector = f32x8::load_array_ref(simd, numbers);
    }
    for _ in 0..N.ilog2() {
        let before = vectors;
        for pair in 0..N / 2 {
            vectors[pair] = before[2 * pair].unzip_low(before[2 * pair + 1]);
            vectors[N / 2 + pair] = before[2 * pair].unzip_high(before[2 * pair + 1]);
        }
    }
    vectors
}

/// Moves one bin after another to one side and clears it, and adds the gain of each cell to that bin's.
#[inline(always)]
fn scan<'a, S: Simd, const N: usize>(
    simd: S,
    bins: impl Iterator<Item = (&'a mut [Gradient<N>; LANES], &'a mut [f32; LANES])>,
    totals: &[Gradient<N>; LANES],
    lambda: f32,
) {
    let zero = f32x8::splat(simd, 0.0);
    let totals = transposed(simd, totals);
    let mut side = [zero; N];
    for (bin, gains) in bins {
        let more = transposed(simd, bin);
        *bin = [[0.0; N]; LANES];
        let [mut squares, mut other_squares] = [zero; 2];
        side[0] += more[0];
        for direction in 1..N {
            side[direction] += more[direction];
            let other = totals[direction] - side[direction];
            squares += side[direction] * side[direction];
            other_squares += other * other;
        }
        let hessian = side[0] + lambda;
        let other_hessian = (totals[0] - side[0]).abs() + lambda;
        let gain = (squares * other_hessian + other_squares * hessian) / (hessian * other_hessian);
        (f32x8::load_array_ref(simd, gains) + gain).store_array(gains);
    }
}
