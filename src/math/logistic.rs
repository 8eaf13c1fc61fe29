//! Probabilities of two classes from their log-odds, many at a time. The standard `exp` and
//! `ln_1p` are calls that cannot be vectorised, and a sweep would spend most of its time in them.

/// Σ coefficients[n] · xⁿ, as two chains of even and odd powers that do not wait for each other.
#[inline(always)]
fn polynomial<const N: usize>(coefficients: &[f64; N], x: f64) -> f64 {
    let (square, mut even, mut odd) = (x * x, coefficients[N - 2], coefficients[N - 1]);
    for pair in coefficients.as_chunks::<2>().0.iter().rev().skip(1) {
        (even, odd) = (even * square + pair[0], odd * square + pair[1]);
    }
    even + x * odd
}

/// 1 / n!
const EXP_SERIES: [f64; 14] = {
    let (mut series, mut n) = ([1.0; 14], 1);
    while n < 14 {
        series[n] = series[n - 1] / n as f64;
        n += 1;
    }
    series
};

/// 2 / (2n + 1)
const ATANH_SERIES: [f64; 16] = {
    let (mut series, mut n) = ([0.0; 16], 0);
    while n < 16 {
        series[n] = 2.0 / (2 * n + 1) as f64;
        n += 1;
    }
    series
};

/// eˣ for x ≤ 0, as 2ᵏ · eʳ with |r| ≤ ½ ln 2. Below e⁻⁷⁰⁰ it gives 0.
#[inline(always)]
fn exp(x: f64) -> f64 {
    // Adding this rounds to a whole number, and leaves that number in the lowest bits.
    const ROUNDER: f64 = (3_u64 << 51) as f64;
    // ln 2 in two parts, the first so short that its multiples are exact.
    const LN_2: (f64, f64) = (11_629_080.0 / (1 << 24) as f64, -1.904_654_299_957_768e-9);
    let shifted = x * std::f64::consts::LOG2_E + ROUNDER;
    let k = shifted - ROUNDER;
    let power = f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52);
    let value = power * polynomial(&EXP_SERIES, (x - k * LN_2.0) - k * LN_2.1);
    if x > -700.0 { value } else { 0.0 }
}

/// ln(1 + x) for 0 ≤ x ≤ 1, as 2 atanh(x / (2 + x)).
#[inline(always)]
fn ln_1p(x: f64) -> f64 {
    let ratio = x / (2.0 + x);
    // Squares that small add nothing, and subnormal numbers are slow.
    let square = if ratio > 1e-20 { ratio } else { 0.0 };
    ratio * polynomial(&ATANH_SERIES, square * square)
}

/// For each of `log_odds`: the probability of the less likely class, and −ln of that of the other.
pub fn split(log_odds: &[f64], smaller: &mut [f64], surprise: &mut [f64]) {
    vectorized!(_ => split_with(log_odds, smaller, surprise));
}

#[inline(always)]
fn split_with(log_odds: &[f64], smaller: &mut [f64], surprise: &mut [f64]) {
    for (odds, log_odds) in smaller.iter_mut().zip(log_odds) {
        *odds = exp(-log_odds.abs());
    }
    for (odds, surprise) in smaller.iter_mut().zip(surprise) {
        *surprise = ln_1p(*odds);
        *odds /= 1.0 + *odds;
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn equals_the_standard_functions() {
        let log_odds: Vec<f64> = (-20_000..20_000)
            .map(|step| (f64::from(step) / 2_260.0).powi(3))
            .chain([f64::INFINITY, f64::MIN])
            .collect();
        let (mut smaller, mut surprise) = (log_odds.clone(), log_odds.clone());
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
