//! A block of numbers reduced to one bit a cell: above a threshold, or not.

use fearless_simd::{SimdFloatElement, prelude::*, u8x64};
use ndarray::{ArrayView2, NdFloat};

use super::{
    prefetch::{self, Pace, Stream},
    transpose::column_of,
};

/// Rows of bits, each starting `stride` bits after the one before.
#[derive(Clone, Debug, Default)]
pub struct BitRows {
    words: Vec<u64>,
    stride: usize,
    /// How far the next block, which probably follows in memory, has been fetched. A loop over
    /// these bits takes it further, while memory would be idle.
    pub upcoming: Stream,
}

impl BitRows {
    fn reset(&mut self, rows: usize, stride: usize) {
        self.stride = stride;
        self.upcoming = Stream::default();
        self.words.clear();
        // The spare word lets `word` read past the last row without a branch.
        self.words.resize((rows * stride).div_ceil(64) + 1, 0);
    }

    /// Columns `64 · index` onwards of a row. Bits past the last column are arbitrary.
    #[inline(always)]
    pub fn word(&self, row: usize, index: usize) -> u64 {
        let start = row * self.stride;
        let at = start / 64 + index;
        let pair = &self.words[at..at + 2];
        ((u128::from(pair[1]) << 64 | u128::from(pair[0])) >> (start % 64)) as u64
    }
}

/// What one pass over a block found.
#[derive(Clone, Debug, Default)]
pub struct Bits {
    pub above: BitRows,
    pub missing: BitRows,
    pub any_missing: bool,
    /// Whether there is an infinity or, in a binary block, anything but 0, 1 and NaN.
    pub any_invalid: bool,
}

/// How cells become bits.
#[derive(Clone, Copy)]
pub struct Cut<T> {
    pub threshold: T,
    /// Whether only 0 and 1 are valid.
    pub binary: bool,
}

pub trait Real: SimdFloatElement + NdFloat {}
impl Real for f32 {}
impl Real for f64 {}

impl Bits {
    fn reset(&mut self, rows: usize, stride: usize) {
        self.above.reset(rows, stride);
        self.missing.reset(rows, stride);
        self.any_missing = false;
        self.any_invalid = false;
    }

    /// Reads a block of `u8` or `bool` whose rows lie one after another.
    pub fn read_bytes<T: Copy + Into<u8>>(&mut self, block: ArrayView2<T>, cut: Cut<f64>) {
        let values = block.to_slice().expect("the layout is standard");
        let (mut pace, upcoming) = self.above.upcoming.spread_over(values);
        self.reset(block.nrows(), block.ncols());
        self.above.upcoming = upcoming;
        let all = if cut.threshold < 0.0 { u64::MAX } else { 0 };
        let (whole, rest) = values.as_chunks::<64>();
        let mut last = [0; 64];
        for (byte, &value) in last.iter_mut().zip(rest) {
            *byte = value.into();
        }
        vectorized!(simd => {
        let threshold = u8x64::splat(simd, cut.threshold as u8);
        let mut seen = u8x64::from_slice(simd, &last);
                    self.above.words[whole.len()] = seen.simd_gt(threshold).to_bitmask() | all;
                    for (word, values) in self.above.words.iter_mut().zip(whole) {
                        pace.advance(1);
                        let mut bytes = [0; 64];
                        for (byte, &value) in bytes.iter_mut().zip(values) { *byte = value.into(); }
                        let bytes = u8x64::from_slice(simd, &bytes);
                        *word = bytes.simd_gt(threshold).to_bitmask() | all;
                        seen |= bytes;
                    }
                    self.any_invalid = cut.binary && seen.simd_gt(u8x64::splat(simd, 1)).any_true();
                });
    }

    /// Reads a block in any layout.
    pub fn read<T: Real>(&mut self, block: ArrayView2<T>, cut: Cut<T>) {
        let (rows, width) = block.dim();
        if let Some(values) = block.as_slice() {
            let (pace, upcoming) = self.above.upcoming.spread_over(values);
            self.reset(rows, width);
            self.above.upcoming = upcoming;
            vectorized!(simd => self.read_run(simd, values, pace, 0, cut));
            return;
        }
        let words = width.div_ceil(64);
        self.reset(rows, 64 * words);
        if block.strides()[0] == 1 && rows >= 8 {
            vectorized!(_ => self.read_columns(block, cut));
            return;
        }
        for (index, row) in block.rows().into_iter().enumerate() {
            if let Some(values) = row.as_slice() {
                let (pace, _) = Stream::default().spread_over(values);
                vectorized!(simd => self.read_run(simd, values, pace, index * words, cut));
                continue;
            }
            for (word, piece) in row.axis_chunks_iter(ndarray::Axis(0), 64).enumerate() {
                let mut values = [T::zero(); 64];
                for (slot, &value) in values.iter_mut().zip(piece) {
                    *slot = value;
                }
                vectorized!(simd => self.read_word(simd, &values, index * words + word, cut));
            }
        }
    }

    #[inline(always)]
    fn read_run<S: Simd, T: Real>(
        &mut self,
        simd: S,
        values: &[T],
        mut pace: Pace,
        first_word: usize,
        cut: Cut<T>,
    ) {
        let (whole, rest) = values.as_chunks::<64>();
        for (index, values) in whole.iter().enumerate() {
            pace.advance(size_of_val(values) / prefetch::LINE);
            self.read_word(simd, values, first_word + index, cut);
        }
        if !rest.is_empty() {
            let mut values = [T::zero(); 64];
            values[..rest.len()].copy_from_slice(rest);
            self.read_word(simd, &values, first_word + whole.len(), cut);
        }
    }

    #[inline(always)]
    fn read_word<S: Simd, T: Real>(&mut self, simd: S, values: &[T; 64], word: usize, cut: Cut<T>) {
        let lanes = T::Native::<S>::LEN;
        let threshold = T::Native::<S>::splat(simd, cut.threshold);
        let mut above = 0;
        let mut sums = [load(simd, values, 0), load(simd, values, 1)];
        for at in 0..64 / lanes {
            let value = load(simd, values, at);
            above |= value.simd_gt(threshold).to_bitmask() << (at * lanes);
            if at >= 2 {
                sums[at % 2] += value;
            }
        }
        self.above.words[word] = above;
        // One NaN or infinity makes the sum so, and a sum is the cheapest way to ask.
        if cut.binary || !(sums[0] + sums[1]).is_finite().all_true() {
            self.read_odd_values(simd, values, word, cut.binary);
        }
    }

    /// Out of line, or the compiler would keep all the values of the common case for it.
    #[inline(never)]
    fn read_odd_values<S: Simd, T: Real>(
        &mut self,
        simd: S,
        values: &[T; 64],
        word: usize,
        binary: bool,
    ) {
        simd.vectorize(
            #[inline(always)]
            || {
                let lanes = T::Native::<S>::LEN;
                let zero = T::Native::<S>::splat(simd, T::zero());
                let one = T::Native::<S>::splat(simd, T::one());
                let mut missing = 0;
                let mut invalid = zero.is_nan();
                for at in 0..64 / lanes {
                    let value = load(simd, values, at);
                    missing |= value.is_nan().to_bitmask() << (at * lanes);
                    invalid |= if binary {
                        !(value.is_nan() | value.simd_eq(zero) | value.simd_eq(one))
                    } else {
                        value.is_infinite()
                    };
                }
                self.missing.words[word] = missing;
                self.any_missing |= missing != 0;
                self.any_invalid |= invalid.any_true();
            },
        );
    }

    /// Reads down eight columns at a time, which keeps as many streams from memory going.
    #[inline(always)]
    fn read_columns<T: Real>(&mut self, block: ArrayView2<T>, cut: Cut<T>) {
        let (rows, width) = block.dim();
        let words = width.div_ceil(64);
        let mut above = vec![0; rows];
        let mut missing = vec![0; rows];
        for word in 0..words {
            above.fill(0);
            missing.fill(0);
            for first in (64 * word..width.min(64 * word + 64)).step_by(8) {
                let columns: [&[T]; 8] = std::array::from_fn(|offset| {
                    &column_of(block, (first + offset).min(width - 1))[..rows]
                });
                let is_odd = |value: T| !value.is_finite();
                if mark(columns, first % 64, &mut above, |value| value > cut.threshold, is_odd)
                    || cut.binary
                {
                    let is_invalid = |value: T| {
                        let is_other = !value.is_nan() & (value != T::zero()) & (value != T::one());
                        value.is_infinite() | (cut.binary & is_other)
                    };
                    self.any_invalid |=
                        mark(columns, first % 64, &mut missing, T::is_nan, is_invalid);
                }
            }
            for row in 0..rows {
                self.above.words[row * words + word] = above[row];
                self.missing.words[row * words + word] = missing[row];
                self.any_missing |= missing[row] != 0;
            }
        }
    }
}

/// The vector at index `at` of a word's values.
#[inline(always)]
fn load<S: Simd, T: Real>(simd: S, values: &[T; 64], at: usize) -> T::Native<S> {
    let lanes = T::Native::<S>::LEN;
    T::Native::<S>::from_slice(simd, &values[at * lanes..][..lanes])
}

/// Sets eight bits of each word, from `shift` on, by `test`. Says whether `alarm` held anywhere.
#[inline(always)]
fn mark<T: Real>(
    columns: [&[T]; 8],
    shift: usize,
    words: &mut [u64],
    test: impl Fn(T) -> bool,
    alarm: impl Fn(T) -> bool,
) -> bool {
    let columns = columns.map(|column| &column[..words.len()]);
    let mut any = 0;
    for (row, word) in words.iter_mut().enumerate() {
        let mut byte = 0;
        for (bit, column) in columns.iter().enumerate() {
            byte |= u64::from(test(column[row])) << bit;
            any |= u64::from(alarm(column[row]));
        }
        *word |= byte << shift;
    }
    any != 0
}

/// The places of the bits that are set.
#[inline(always)]
pub fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        place
    })
}
