//! The loops of a refined model, over one cell of each table. Each adds in a fixed order, so the
//! instruction set does not change a bit.

use crate::math::vectorized;

/// The numbers in a cell: one for each class, and zeros up to a whole number of vectors.
pub fn padded(classes: usize) -> usize {
    if classes <= 4 { classes.next_power_of_two().max(2) } else { classes.next_multiple_of(8) }
}

/// Calls a kernel with the lanes of a vector as a constant, and the vectors in a cell. With one
/// vector that is a constant too, which takes a loop away.
macro_rules! for_stride {
    ($stride:expr, $kernel:ident $(<$more:ident>)? ($($argument:expr),*)) => {
        vectorized!(_ => match $stride {
            2 => $kernel::<2 $(, $more)?>(1, $($argument),*),
            4 => $kernel::<4 $(, $more)?>(1, $($argument),*),
            8 => $kernel::<8 $(, $more)?>(1, $($argument),*),
            stride => $kernel::<8 $(, $more)?>(stride / 8, $($argument),*),
        })
    };
}

/// ln of a number of at least 1, to about 1e-6, in operations that vectorise.
#[inline(always)]
fn ln(value: f32) -> f32 {
    const ROOT_HALF: u32 = std::f32::consts::FRAC_1_SQRT_2.to_bits();
    let exponent = value.to_bits().wrapping_sub(ROOT_HALF) >> 23;
    let mantissa = f32::from_bits(value.to_bits().wrapping_sub(exponent << 23));
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let square = ratio * ratio;
    exponent as i32 as f32 * std::f32::consts::LN_2
        + ratio * (2.0 + square * (2.0 / 3.0 + square * 0.41))
}

/// The cells of all tables, one after another.
pub struct Cells {
    pub stride: usize,
    pub counts: Vec<f64>,
    pub corrections: Vec<f32>,
    /// One for each cell.
    pub squares: Vec<f32>,
}

impl Cells {
    /// Writes ln(1 + count × `per_count`) of each slot to `evidence`, and adds it to `scores` by its
    /// weight.
    pub fn add_evidence(
        &self,
        slots: &[u32],
        per_count: &[f64],
        weights: &[f32],
        evidence: &mut Vec<f32>,
        scores: &mut [f32],
    ) {
        evidence.resize(slots.len() * self.stride, 0.0);
        for_stride!(self.stride, add_evidence(self, slots, per_count, weights, evidence, scores));
    }

    pub fn add_corrections(&self, slots: &[u32], scores: &mut [f32]) {
        for_stride!(self.stride, add_cells(&self.corrections, slots, scores));
    }

    /// The slope along each table's weight, given that along each score.
    pub fn weight_slopes(&self, evidence: &[f32], slopes: &[f32], of_weights: &mut [f32]) {
        for_stride!(self.stride, weight_slopes(evidence, slopes, of_weights));
    }

    /// An AdaGrad step on the corrections of each slot. The sums of squares start at `damping`.
    pub fn correct(&mut self, slots: &[u32], slopes: &[f32], rate: f32, damping: f32) {
        for_stride!(self.stride, correct(self, slots, slopes, rate, damping));
    }

    pub fn count(&mut self, slots: &[u32], class: usize, weight: f64) {
        for &slot in slots {
            let count = &mut self.counts[slot as usize * self.stride + class];
            *count = (*count + weight).max(0.0);
        }
    }
}

#[inline(always)]
fn add_evidence<const LANES: usize>(
    vectors: usize,
    cells: &Cells,
    slots: &[u32],
    per_count: &[f64],
    weights: &[f32],
    evidence: &mut [f32],
    scores: &mut [f32],
) {
    let counts = cells.counts.as_chunks::<LANES>().0;
    for vector in 0..vectors {
        let per_count = per_count.as_chunks::<LANES>().0[vector];
        let evidence =
            &mut evidence.as_chunks_mut::<LANES>().0[vector * slots.len()..][..slots.len()];
        for (evidence, &slot) in evidence.iter_mut().zip(slots) {
            let counts = counts[slot as usize * vectors + vector];
            *evidence = std::array::from_fn(|lane| 1.0 + (counts[lane] * per_count[lane]) as f32);
        }
        for ratio in evidence.as_flattened_mut() {
            *ratio = ln(*ratio);
        }
        let mut sums = scores.as_chunks::<LANES>().0[vector];
        for (evidence, &weight) in evidence.iter().zip(weights) {
            sums = std::array::from_fn(|lane| sums[lane] + weight * evidence[lane]);
        }
        scores.as_chunks_mut::<LANES>().0[vector] = sums;
    }
}

#[inline(always)]
fn add_cells<const LANES: usize>(vectors: usize, cells: &[f32], slots: &[u32], scores: &mut [f32]) {
    let cells = cells.as_chunks::<LANES>().0;
    for (vector, scores) in scores.as_chunks_mut::<LANES>().0[..vectors].iter_mut().enumerate() {
        let add = |sums: [f32; LANES], slot: u32| -> [f32; LANES] {
            let cell = cells[slot as usize * vectors + vector];
            std::array::from_fn(|lane| sums[lane] + cell[lane])
        };
        // Two sums, so that one addition does not wait for the other.
        let (pairs, rest) = slots.as_chunks::<2>();
        let mut even = rest.first().map_or(*scores, |&slot| add(*scores, slot));
        let mut odd = [0.0; LANES];
        for &[first, second] in pairs {
            even = add(even, first);
            odd = add(odd, second);
        }
        *scores = std::array::from_fn(|lane| even[lane] + odd[lane]);
    }
}

/// Sets each of `ROWS` rows of `scores` to the sum of its `terms`. `slots` has the rows' cells in one
/// table after another.
pub fn add_terms<const ROWS: usize>(
    terms: &[f64],
    classes: usize,
    slots: &[u32],
    scores: &mut [f64],
) {
    for_stride!(padded(classes), sum_terms<ROWS>(terms, classes, slots.as_chunks::<ROWS>().0, scores));
}

#[inline(always)]
fn sum_terms<const LANES: usize, const ROWS: usize>(
    vectors: usize,
    terms: &[f64],
    classes: usize,
    slots: &[[u32; ROWS]],
    scores: &mut [f64],
) {
    let terms = terms.as_chunks::<LANES>().0;
    for vector in 0..vectors {
        let mut sums = [[0.0; LANES]; ROWS];
        for slots in slots {
            for row in 0..ROWS {
                let cell = &terms[slots[row] as usize * vectors + vector];
                for lane in 0..LANES {
                    sums[row][lane] += cell[lane];
                }
            }
        }
        let stride = scores.len() / ROWS;
        for (scores, sums) in scores.chunks_mut(stride).zip(sums) {
            for (score, sum) in scores[vector * LANES..classes].iter_mut().zip(sums) {
                *score = sum;
            }
        }
    }
}

/// The sum of the lanes, by halves.
#[inline(always)]
fn total<const LANES: usize>(mut lanes: [f32; LANES]) -> f32 {
    let mut half = LANES / 2;
    while half > 0 {
        for lane in 0..half {
            lanes[lane] += lanes[lane + half];
        }
        half /= 2;
    }
    lanes[0]
}

#[inline(always)]
fn weight_slopes<const LANES: usize>(
    vectors: usize,
    evidence: &[f32],
    slopes: &[f32],
    of_weights: &mut [f32],
) {
    of_weights.fill(0.0);
    for vector in 0..vectors {
        let slopes = slopes.as_chunks::<LANES>().0[vector];
        let evidence = &evidence.as_chunks::<LANES>().0[vector * of_weights.len()..];
        for (sum, evidence) in of_weights.iter_mut().zip(evidence) {
            *sum += total::<LANES>(std::array::from_fn(|lane| evidence[lane] * slopes[lane]));
        }
    }
}

#[inline(always)]
fn correct<const LANES: usize>(
    vectors: usize,
    cells: &mut Cells,
    slots: &[u32],
    slopes: &[f32],
    rate: f32,
    damping: f32,
) {
    let square: f32 = slopes.iter().map(|slope| slope * slope).sum();
    let slopes = &slopes.as_chunks::<LANES>().0[..vectors];
    let corrections = cells.corrections.as_chunks_mut::<LANES>().0;
    let mut steps = [0.0; 64];
    for slots in slots.chunks(steps.len()) {
        for (step, &slot) in steps.iter_mut().zip(slots) {
            cells.squares[slot as usize] += square;
            *step = cells.squares[slot as usize];
        }
        for step in &mut steps[..slots.len()] {
            *step = rate / (*step + damping).sqrt();
        }
        for (&step, &slot) in steps.iter().zip(slots) {
            for (cell, slopes) in
                corrections[slot as usize * vectors..][..vectors].iter_mut().zip(slopes)
            {
                *cell = std::array::from_fn(|lane| cell[lane] - step * slopes[lane]);
            }
        }
    }
}

/// Adds each row of `values`, `stride` numbers, to the cell of `sums` that `cells` names for it.
pub fn sum_by_cell(stride: usize, values: &[f32], cells: &[u32], sums: &mut [f32]) {
    for_stride!(stride, add_rows(values, cells, sums));
}

#[inline(always)]
fn add_rows<const LANES: usize>(vectors: usize, values: &[f32], cells: &[u32], sums: &mut [f32]) {
    let sums = sums.as_chunks_mut::<LANES>().0;
    for (row, &cell) in values.as_chunks::<LANES>().0.chunks_exact(vectors).zip(cells) {
        for (sums, values) in sums[cell as usize * vectors..][..vectors].iter_mut().zip(row) {
            *sums = std::array::from_fn(|lane| sums[lane] + values[lane]);
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_quick_logarithm_equals_the_plain_one() {
        for step in 0..4_000 {
            let value = 1.01_f32.powi(step);
            assert!((super::ln(value) - value.ln()).abs() < 1e-5, "{value}");
        }
        assert_eq!(super::ln(1.0), 0.0);
    }
}
