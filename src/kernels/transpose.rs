//! Columns to rows.

use fearless_simd::{f64x4, prelude::*};
use ndarray::{ArrayView2, Axis};

use super::prefetch;

/// One column of a column-major block.
#[inline(always)]
pub fn column_of<N>(block: ArrayView2<'_, N>, index: usize) -> &[N] {
    block.index_axis_move(Axis(1), index).to_slice().expect("the stride down a column is 1")
}

/// Writes `width` columns as the rows of `rows`, turning blocks of four by four in registers.
///
/// Runs down a column are too short for the processor to see coming, so each is asked for while
/// an earlier one is turned.
#[inline(always)]
pub fn columns_to_rows<'a, S: Simd, N: Copy + 'a>(
    simd: S,
    column: impl Fn(usize) -> &'a [N],
    widen: impl Fn(N) -> f64,
    width: usize,
    rows: &mut [f64],
) {
    const COLUMNS_AHEAD: usize = 8;
    let height = rows.len() / width;
    let whole = width - width % 4;
    for first in (0..whole).step_by(4) {
        let mut columns = [&[][..]; 4];
        let mut upcoming = [std::ptr::null(); 4];
        for offset in 0..4 {
            columns[offset] = &column(first + offset)[..height].as_chunks::<4>().0[..height / 4];
            let ahead = first + offset + COLUMNS_AHEAD;
            // Past the last column come the first ones again, further down.
            upcoming[offset] = column(ahead % width).as_ptr().wrapping_add(ahead / width * height);
        }
        for (quad, block) in (0..height / 4).zip(rows.chunks_exact_mut(4 * width)) {
            let mut loaded = [f64x4::splat(simd, 0.0); 4];
            for offset in 0..4 {
                let [a, b, c, d] = columns[offset][quad];
                loaded[offset] = f64x4::load_array(simd, [widen(a), widen(b), widen(c), widen(d)]);
            }
            for address in &upcoming[quad % 2 * 2..][..2] {
                prefetch::line(address.wrapping_add(quad / 2 * 8));
            }
            let (ac_low, ac_high) = loaded[0].interleave(loaded[2]);
            let (bd_low, bd_high) = loaded[1].interleave(loaded[3]);
            let (row_0, row_1) = ac_low.interleave(bd_low);
            let (row_2, row_3) = ac_high.interleave(bd_high);
            for (row, values) in [row_0, row_1, row_2, row_3].into_iter().enumerate() {
                values.store_slice(&mut block[row * width + first..][..4]);
            }
        }
    }
    for index in 0..width {
        let done = if index < whole { height - height % 4 } else { 0 };
        if done < height {
            let values = column(index)[done..].iter();
            for (cell, &value) in rows[done * width + index..].iter_mut().step_by(width).zip(values)
            {
                *cell = widen(value);
            }
        }
    }
}
