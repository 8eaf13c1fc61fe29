//! Multiplying by a column-major block where it lies, in the same order of operations as by rows.

use fearless_simd::{f64x4, prelude::*};
use ndarray::ArrayView2;

use super::{Place, Quad, add_scaled};
use crate::kernels::{prefetch, transpose::column_of, vectors::any_sign};

/// Columns that are read side by side, each a stream from memory.
const STREAMS: usize = 8;
/// The values in a cache line.
const RUN: usize = prefetch::LINE / size_of::<f64>();
const RUNS_AHEAD: usize = 8;

/// Adds `block · table` to the scores, and says whether any value has its sign bit set.
#[inline(always)]
pub fn from_columns<S: Simd, const Q: usize, const R: usize>(
    simd: S,
    table: &[Quad],
    block: ArrayView2<f64>,
    place: Place,
    scores: &mut [f64],
) -> bool {
    let column = |index| column_of(block, index);
    let (groups, rest) = table.as_chunks::<Q>().0.as_chunks::<STREAMS>();
    let mut is_signed = false;
    for (group, weights) in groups.iter().enumerate() {
        let columns = std::array::from_fn(|offset| column(STREAMS * group + offset));
        let next = STREAMS as isize * block.strides()[1];
        is_signed |= add_group(simd, weights, columns, next, place, scores);
    }
    for (index, weights) in (STREAMS * groups.len()..).zip(rest) {
        is_signed |=
            add_group(simd, &[*weights], [column(index)], block.strides()[1], place, scores);
    }
    is_signed
}

/// `next` is the distance to the columns that come after these.
#[inline(always)]
fn add_group<S: Simd, const Q: usize, const C: usize>(
    simd: S,
    weights: &[[Quad; Q]; C],
    columns: [&[f64]; C],
    next: isize,
    place: Place,
    scores: &mut [f64],
) -> bool {
    let height = columns[0].len();
    let mut signs = f64x4::splat(simd, 0.0).to_bits();
    let runs = columns.map(|column| &column.as_chunks::<RUN>().0[..height / RUN]);
    let (whole, rest) = scores.split_at_mut(height / RUN * RUN * place.stride);
    for (index, scores) in (0..height / RUN).zip(whole.chunks_exact_mut(RUN * place.stride)) {
        let ahead = if (index + RUNS_AHEAD) * RUN < height { 0 } else { next - height as isize };
        let mut values = [&[0.0; RUN]; C];
        for (values, runs) in values.iter_mut().zip(runs) {
            *values = &runs[index];
            prefetch::line(values.as_ptr().wrapping_add(RUNS_AHEAD * RUN).wrapping_offset(ahead));
            for quad in values.as_chunks::<4>().0 {
                signs |= f64x4::load_array_ref(simd, quad).to_bits();
            }
        }
        for row in 0..RUN {
            let scores = &mut scores[row * place.stride..];
            let mut sums = place.load::<S, Q>(simd, scores);
            for column in 0..C {
                add_scaled(simd, &mut sums, &weights[column], values[column][row]);
            }
            place.store(sums, scores);
        }
    }
    let mut is_signed = any_sign(f64x4::from_bits(signs).as_slice());
    for (row, scores) in (height / RUN * RUN..).zip(rest.chunks_exact_mut(place.stride)) {
        let mut sums = place.load::<S, Q>(simd, scores);
        for (weights, column) in weights.iter().zip(columns) {
            add_scaled(simd, &mut sums, weights, column[row]);
            is_signed |= column[row].is_sign_negative();
        }
        place.store(sums, scores);
    }
    is_signed
}
