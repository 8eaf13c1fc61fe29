//! Logarithms, and the probabilities of two classes, many at a time. The standard `exp` and `ln` are
//! calls that cannot be vectorised, and a sweep or a fit of words would spend most of its time in them.

use fearless_simd::{f64x8, prelude::*};

/// Σ coefficients[n] · xⁿ, as two chains of even and odd powers that do not wait for each other.
#[inline(always)]
fn polynomial<S: Simd, const N: usize>(coefficients: &[f64; N], x: f64x8<S>) -> f64x8<S> {
    let mut even = f64x8::splat(x.simd, coefficients[N - 2]);
    let mut odd = f64x8::splat(x.simd, coefficients[N - 1]);
    let square = x * x;
    for pair in coefficients.as_chunks::<2>().0.iter().rev().skip(1) {
        even = even.mul_add(square, pair[0]);
        odd = odd.mul_add(square, pair[1]);
    }
    x.mul_add(odd, even)
}

/// 1 / n!
const EXP_SERIES: [f64; 14] = {
    let mut series = [1.0; 14];
    let mut n = 1;
    while n < 14 {
        series[n] = series[n - 1] / n as f64;
        n += 1;
    }
    series
};

/// 2 / (2n + 1)
const ATANH_SERIES: [f64; 16] = {
    let mut series = [0.0; 16];
    let mut n = 0;
    while n < 16 {
        series[n] = 2.0 / (2 * n + 1) as f64;
        n += 1;
    }
    series
};

/// eˣ for x ≤ 0, as 2ᵏ · eʳ with |r| ≤ ½ ln 2. Below e⁻⁷⁰⁰ it gives 0.
#[inline(always)]
fn exp<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    // Adding this rounds to a whole number, and leaves that number in the lowest bits.
    const ROUNDER: f64 = (3_u64 << 51) as f64;
    // ln 2 in two parts, the first so short that its multiples are exact.
    const LN_2: (f64, f64) = (11_629_080.0 / (1 << 24) as f64, -1.904_654_299_957_768e-9);
    let shifted = x.mul_add(std::f64::consts::LOG2_E, ROUNDER);
    let k = shifted - ROUNDER;
    let power = f64x8::from_bits((shifted.to_bits() + 1023) << 52);
    let value = power * polynomial(&EXP_SERIES, k.mul_add(-LN_2.1, k.mul_add(-LN_2.0, x)));
    x.simd_gt(-700.0).select(value, f64x8::splat(x.simd, 0.0))
}

/// ln(1 + x) for 0 ≤ x ≤ 1, as 2 atanh(x / (2 + x)).
#[inline(always)]
fn ln_1p<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    let ratio = x / (x + 2.0);
    // Squares that small add nothing, and subnormal numbers are slow.
    let root = ratio.max(1e-20);
    ratio * polynomial(&ATANH_SERIES, root * root)
}

/// For each of `log_odds`: the probability of the less likely class, and −ln of that of the other.
/// Both outputs are padded to whole vectors.
pub fn split(log_odds: &[f64], smaller: &mut Vec<f64>, surprise: &mut Vec<f64>) {
    smaller.clear();
    smaller.extend_from_slice(log_odds);
    smaller.resize(log_odds.len().next_multiple_of(8), 0.0);
    surprise.resize(smaller.len(), 0.0);
    vectorized!(simd => split_with(simd, smaller.as_chunks_mut().0, surprise.as_chunks_mut().0));
}

/// Two passes, since the processor overlaps the turns of a short loop better.
#[inline(always)]
fn split_with<S: Simd>(simd: S, values: &mut [[f64; 8]], surprise: &mut [[f64; 8]]) {
    for log_odds in &mut *values {
        exp(-f64x8::load_array_ref(simd, log_odds).abs()).store_array(log_odds);
    }
    for (smaller, surprise) in values.iter_mut().zip(surprise) {
        let odds = f64x8::load_array_ref(simd, smaller);
        ln_1p(odds).store_array(surprise);
        (odds / (odds + 1.0)).store_array(smaller);
    }
}

/// ln x for a finite x ≥ 1, as k ln 2 + 2 atanh((m − 1) / (m + 1)), with x = 2ᵏ · m and m near 1.
/// It has no branch, so a loop over it vectorises.
#[inline(always)]
pub fn ln(x: f32) -> f32 {
    const LEAST: i32 = std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32;
    let k = (x.to_bits() as i32 - LEAST) >> 23;
    let m = f32::from_bits((x.to_bits() as i32 - (k << 23)) as u32);
    let ratio = (m - 1.0) / (m + 1.0);
    let square = ratio * ratio;
    let series = 2.0 + square * (2.0 / 3.0 + square * (2.0 / 5.0 + square * (2.0 / 7.0)));
    k as f32 * std::f32::consts::LN_2 + ratio * series
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_logarithm_equals_the_standard_one() {
        for unit in [1e-6, 1e-3, 1.0, 1e9] {
            for x in (0..20_000).map(|step| 1.0 + step as f32 * unit) {
                approx::assert_relative_eq!(
                    super::ln(x),
                    x.ln(),
                    epsilon = 0.0,
                    max_relative = 5e-7
                );
            }
        }
    }

    #[test]
    fn equals_the_standard_functions() {
        let log_odds: Vec<f64> = (-20_000..20_000)
            .map(|step| (f64::from(step) / 2_260.0).powi(3))
            .chain([f64::INFINITY, f64::MIN])
            .collect();
        let mut smaller = Vec::new();
        let mut surprise = Vec::new();
        super::split(&log_odds, &mut smaller, &mut surprise);
        for (at, odds) in log_odds.iter().map(|log_odds| (-log_odds.abs()).exp()).enumerate() {
            approx::assert_relative_eq!(
                smaller[at],
                odds / (1.0 + odds),
                epsilon = 0.0,
                max_relative = 1e-15
            );
            approx::assert_relative_eq!(
                surprise[at],
                odds.ln_1p(),
                epsilon = 0.0,
                max_relative = 1e-15
            );
        }
    }
}
