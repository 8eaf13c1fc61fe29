//! Element-wise loops, written so that the compiler vectorises them.

/// Whether any value is NaN, infinite or below 0.
#[inline(always)]
pub fn any_not_count(values: &[f64]) -> bool {
    // Lanes as wide as the values, so that the loop needs no packing.
    values.iter().fold(0, |any, &value| any | u64::from(!(0.0..f64::INFINITY).contains(&value)))
        != 0
}

/// Whether any value is NaN or infinite.
#[inline(always)]
pub fn any_not_finite(values: &[f64]) -> bool {
    values.iter().fold(0, |any, &value| any | u64::from(!value.is_finite())) != 0
}

/// Adds `weight · value` to each sum, skipping what is not a count. Says whether it skipped any.
#[inline(always)]
pub fn add_counts(sums: &mut [f64], values: &[f64], weight: f64) -> bool {
    let mut skipped = 0;
    for (sum, &value) in sums.iter_mut().zip(values) {
        let is_count = (0.0..f64::INFINITY).contains(&value);
        *sum += weight * if is_count { value } else { 0.0 };
        skipped |= u64::from(!is_count);
    }
    skipped != 0
}

/// Adds `weight` to each sum whose value is missing.
#[inline(always)]
pub fn add_missing(sums: &mut [f64], values: &[f64], weight: f64) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += if value.is_nan() { weight } else { 0.0 };
    }
}

pub fn add(sums: &mut [f64], values: &[f64]) {
    vectorized!(_ => sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value));
}

/// Σ term(a, b, c), in eight interleaved partial sums whatever the instruction set.
#[inline(always)]
pub fn sum_of_terms(columns: [&[f64]; 4], term: impl Fn([f64; 4]) -> f64) -> f64 {
    let [(a, a_rest), (b, b_rest), (c, c_rest), (d, d_rest)] = columns.map(<[f64]>::as_chunks::<8>);
    let mut sums = [0.0; 8];
    for (((a, b), c), d) in a.iter().zip(b).zip(c).zip(d) {
        for lane in 0..8 {
            sums[lane] += term([a[lane], b[lane], c[lane], d[lane]]);
        }
    }
    let rest = a_rest.iter().zip(b_rest).zip(c_rest).zip(d_rest);
    let rest: f64 = rest.map(|(((&a, &b), &c), &d)| term([a, b, c, d])).sum();
    let [s0, s1, s2, s3, s4, s5, s6, s7] = sums;
    ((s0 + s4) + (s2 + s6)) + ((s1 + s5) + (s3 + s7)) + rest
}

pub fn count_equal(values: &[u32], wanted: u32) -> f64 {
    let count = |values: &[u32]| vectorized!(_ => values.iter().map(|&value| u32::from(value == wanted)).sum::<u32>());
    values.chunks(1 << 30).map(|values| f64::from(count(values))).sum()
}
