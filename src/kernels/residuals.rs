//! The loops of boosting over all rows. Each adds in a fixed order, so the instruction set does not
//! change a bit.

use super::vectors::total_of_lanes;

/// Added to each probability, so that a class can come back and no number is subnormal.
const LEAST_PROBABILITY: f32 = 1e-12;

/// The numbers of a row: one for each class, and zeros up to a whole number of vectors.
pub fn padded(classes: usize) -> usize {
    if classes <= 4 { classes.next_power_of_two().max(2) } else { classes.next_multiple_of(8) }
}

/// Calls a kernel with the lanes of a vector as a constant, and the vectors in a row. With one
/// vector that is a constant too, which takes a loop away.
macro_rules! for_stride {
    ($stride:expr, $kernel:ident($($argument:expr),*)) => {
        vectorized!(_ => match $stride {
            2 => $kernel::<2>(1, $($argument),*),
            4 => $kernel::<4>(1, $($argument),*),
            8 => $kernel::<8>(1, $($argument),*),
            stride => $kernel::<8>(stride / 8, $($argument),*),
        })
    };
}

/// Multiplies the probabilities of each row by the `factors` of its cell, and makes them sum to 1
/// again. That is the softmax of the new scores, without an exponential for each row.
pub fn update(stride: usize, probabilities: &mut [f32], factors: &[f32], cells: &[u32]) {
    for_stride!(stride, update_rows(probabilities, factors, cells));
}

#[inline(always)]
fn update_rows<const LANES: usize>(
    vectors: usize,
    probabilities: &mut [f32],
    factors: &[f32],
    cells: &[u32],
) {
    let factors = factors.as_chunks::<LANES>().0;
    let rows = probabilities.as_chunks_mut::<LANES>().0.chunks_exact_mut(vectors);
    for (row, &cell) in rows.zip(cells) {
        let mut sums = [0.0; LANES];
        for (odds, factors) in row.iter_mut().zip(&factors[cell as usize * vectors..][..vectors]) {
            *odds = std::array::from_fn(|lane| (odds[lane] + LEAST_PROBABILITY) * factors[lane]);
            sums = std::array::from_fn(|lane| sums[lane] + odds[lane]);
        }
        let scale = 1.0 / total_of_lanes(sums);
        for odds in row {
            *odds = odds.map(|odds| odds * scale);
        }
    }
}

/// Some rows, and what the model so far makes of them.
#[derive(Clone, Copy)]
pub struct Predicted<'a> {
    /// The [`padded`] number of classes.
    pub stride: usize,
    pub probabilities: &'a [f32],
    pub labels: &'a [u32],
    pub weights: &'a [f32],
}

/// The sums over the rows of each cell of a table.
pub struct CellSums {
    pub weights: Vec<f32>,
    /// For each cell: the gradient of each class, and then its hessian. Both are padded.
    pub derivatives: Vec<f32>,
}

impl Predicted<'_> {
    pub fn part(self, rows: std::ops::Range<usize>) -> Self {
        Self {
            probabilities: &self.probabilities[rows.start * self.stride..rows.end * self.stride],
            labels: &self.labels[rows.clone()],
            weights: &self.weights[rows],
            ..self
        }
    }

    /// That of a row's own class.
    #[inline(always)]
    pub fn probability(&self, row: usize) -> f32 {
        self.probabilities[row * self.stride + self.labels[row] as usize]
    }

    /// `cells` has that of each row, of `count` cells.
    pub fn sum_by_cell(&self, cells: &[u32], count: usize) -> CellSums {
        let mut sums =
            CellSums { weights: vec![0.0; count], derivatives: vec![0.0; 2 * count * self.stride] };
        for_stride!(self.stride, sum_rows(self, cells, &mut sums));
        sums
    }
}

#[inline(always)]
fn sum_rows<const LANES: usize>(
    vectors: usize,
    rows: &Predicted,
    cells: &[u32],
    sums: &mut CellSums,
) {
    let derivatives = sums.derivatives.as_chunks_mut::<LANES>().0;
    let probabilities = rows.probabilities.as_chunks::<LANES>().0.chunks_exact(vectors);
    let labelled = rows.labels.iter().zip(rows.weights);
    for ((row, &cell), (&label, &weight)) in probabilities.zip(cells).zip(labelled) {
        sums.weights[cell as usize] += weight;
        let own = &mut derivatives[2 * cell as usize * vectors..][..2 * vectors];
        for (vector, &predicted) in row.iter().enumerate() {
            let own_lane = label.wrapping_sub((vector * LANES) as u32);
            let [gradients, hessians] = [own[vector], own[vectors + vector]];
            own[vector] = std::array::from_fn(|lane| {
                gradients[lane] + weight * (f32::from(lane as u32 == own_lane) - predicted[lane])
            });
            own[vectors + vector] = std::array::from_fn(|lane| {
                hessians[lane] + weight * predicted[lane] * (1.0 - predicted[lane])
            });
        }
    }
}
