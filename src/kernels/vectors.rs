//! Element-wise loops, written so that the compiler vectorises them.

use std::ops::{AddAssign, Mul};

/// Whether any value is NaN, infinite, below 0 or −0.
#[inline(always)]
pub fn any_not_count(values: &[f64]) -> bool {
    any_sign(values) || any_not_finite(values)
}

/// Whether any value has its sign bit set, as every negative one does.
#[inline(always)]
pub fn any_sign(values: &[f64]) -> bool {
    values.iter().fold(0, |any, value| any | value.to_bits()) >> 63 != 0
}

#[inline(always)]
pub fn any_nan(values: &[f64]) -> bool {
    values.iter().fold(0, |any, &value| any | u64::from(value.is_nan())) != 0
}

#[inline(always)]
pub fn any_infinite(values: &[f64]) -> bool {
    values.iter().fold(0, |any, &value| any | u64::from(value.is_infinite())) != 0
}

/// Whether any value is NaN or infinite.
#[inline(always)]
pub fn any_not_finite(values: &[f64]) -> bool {
    values.iter().fold(0, |any, &value| any | u64::from(!value.is_finite())) != 0
}

/// The value if it is above 0, and 0 otherwise, as for NaN. It is a single instruction.
#[inline(always)]
pub fn positive(value: f64) -> f64 {
    if value > 0.0 { value } else { 0.0 }
}

/// Adds `weight · value` to each sum, skipping NaN and what is negative. Says whether it may have.
#[inline(always)]
pub fn add_counts(sums: &mut [f64], values: &[f64], weight: f64) -> bool {
    let mut changed = 0;
    for (sum, &value) in sums.iter_mut().zip(values) {
        *sum += weight * positive(value);
        changed |= positive(value).to_bits() ^ value.to_bits();
    }
    changed != 0
}

/// Adds `weight` to each sum whose value is missing.
#[inline(always)]
pub fn add_missing(sums: &mut [f64], values: &[f64], weight: f64) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += if value.is_nan() { weight } else { 0.0 };
    }
}

/// Adds each term, `times` over. It is for short rows, so it does not choose an instruction set.
#[inline]
pub fn add_times<T: Copy + AddAssign + Mul<Output = T>>(sums: &mut [T], times: T, terms: &[T]) {
    for (sum, &term) in sums.iter_mut().zip(terms) {
        *sum += times * term;
    }
}

/// The sum of a power of two of lanes, by halves.
#[inline(always)]
pub fn total_of_lanes<const LANES: usize>(mut lanes: [f32; LANES]) -> f32 {
    let mut half = LANES / 2;
    while half > 0 {
        for lane in 0..half {
            lanes[lane] += lanes[lane + half];
        }
        half /= 2;
    }
    lanes[0]
}

/// Changes each value by the numbers that some lists of the same length have in its place.
#[inline(always)]
pub fn update<const N: usize>(
    values: &mut [f32],
    lists: [&[f32]; N],
    new: impl Fn(f32, [f32; N]) -> f32,
) {
    // As arguments, the slices are known not to overlap.
    #[inline(always)]
    fn each<const N: usize>(
        values: &mut [f32],
        lists: [&[f32]; N],
        new: impl Fn(f32, [f32; N]) -> f32,
    ) {
        let lists: [_; N] = std::array::from_fn(|list| &lists[list][..values.len()]);
        for at in 0..values.len() {
            values[at] = new(
                values[at],
                std::array::from_fn(
                    #[inline(always)]
                    |list| lists[list][at],
                ),
            );
        }
    }
    vectorized!(_ => each(values, lists, new));
}

/// The sum of a term of the numbers that some lists have in each place. It adds in lanes, which are the
/// same on any processor.
#[inline(always)]
pub fn sum_by<const N: usize>(lists: [&[f32]; N], term: impl Fn([f32; N]) -> f32 + Copy) -> f32 {
    const LANES: usize = 128;
    let mut sums = [0.0; LANES];
    for start in (0..lists[0].len()).step_by(LANES) {
        let rest = lists.map(|list| &list[start..]);
        update(&mut sums[..rest[0].len().min(LANES)], rest, move |sum, numbers| {
            sum + term(numbers)
        });
    }
    total_of_lanes(sums)
}
