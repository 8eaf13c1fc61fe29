//! Adding up rows of a table that are named by their index.

use fearless_simd::{f64x4, prelude::*};

use super::{Place, Quad};
use crate::kernels::prefetch::Pace;

#[inline(always)]
pub fn from_slots<S: Simd, const Q: usize, const R: usize>(
    simd: S,
    table: &[Quad],
    slots: &[u32],
    pace: &mut Pace,
    place: Place,
    scores: &mut [f64],
) {
    let table = table.as_chunks::<Q>().0;
    let rows = scores.len() / place.stride;
    let width = slots.len() / rows.max(1);
    let grouped = rows - rows % R;
    for row in (0..grouped).step_by(R) {
        let scores = &mut scores[row * place.stride..];
        add_rows::<S, Q, R>(simd, table, &slots[row * width..], width, pace, place, scores);
    }
    for row in grouped..rows {
        let scores = &mut scores[row * place.stride..];
        add_rows::<S, Q, 1>(simd, table, &slots[row * width..], width, pace, place, scores);
    }
}

/// `R` rows side by side, so that no addition waits for the one before.
#[inline(always)]
fn add_rows<S: Simd, const Q: usize, const R: usize>(
    simd: S,
    table: &[[Quad; Q]],
    slots: &[u32],
    width: usize,
    pace: &mut Pace,
    place: Place,
    scores: &mut [f64],
) {
    let mut rows = [&slots[..width]; R];
    let mut sums = [[f64x4::splat(simd, 0.0); Q]; R];
    for row in 0..R {
        rows[row] = &slots[row * width..][..width];
        sums[row] = place.load(simd, &scores[row * place.stride..]);
    }
    let mut ahead = *pace;
    for column in 0..width {
        ahead.advance_by(R);
        for (sums, row) in sums.iter_mut().zip(rows) {
            for (sum, Quad(weights)) in sums.iter_mut().zip(&table[row[column] as usize]) {
                *sum += f64x4::load_array_ref(simd, weights);
            }
        }
    }
    *pace = ahead;
    for (row, sums) in sums.into_iter().enumerate() {
        place.store(sums, &mut scores[row * place.stride..]);
    }
}
