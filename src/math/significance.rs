//! How often chance alone would make two equally good models differ as much as they do.

use std::f64::consts::{FRAC_2_PI, LN_2};

/// McNemar's exact test: the two-sided chance of a split this uneven, among fair tosses of a coin.
pub fn mcnemar(first: usize, second: usize) -> f64 {
    let tosses = (first + second) as f64;
    let fewer = first.min(second);
    let log_ways: f64 = (0..fewer).map(|k| ((tosses - k as f64) / (k + 1) as f64).ln()).sum();
    // The tail in units of its largest term, so that nothing underflows before the end.
    let tail = (0..fewer).fold(1.0, |tail, k| 1.0 + tail * (k + 1) as f64 / (tosses - k as f64));
    (2.0 * tail * (log_ways - tosses * LN_2).exp()).min(1.0)
}

/// Student's paired t-test, two-sided, given the difference on each unit. `inflation` multiplies the
/// variance of their mean, and is 1 if they are independent.
pub fn paired_t_test(differences: &[f64], inflation: f64) -> f64 {
    let count = differences.len() as f64;
    let mean = differences.iter().sum::<f64>() / count;
    if differences.len() < 2 || mean == 0.0 || mean.is_nan() {
        return 1.0;
    }
    let freedom = differences.len() - 1;
    let squares: f64 = differences.iter().map(|own| (own - mean).powi(2)).sum();
    // The angle whose tangent is t over the root of the degrees of freedom.
    let angle = mean.abs().atan2((inflation * squares / count).sqrt());
    (1.0 - central_share(angle, freedom)).clamp(0.0, 1.0)
}

/// The share of Student's distribution between −t and t (Abramowitz and Stegun, 26.7.3 and 26.7.4).
fn central_share(angle: f64, freedom: usize) -> f64 {
    let (sine, cosine) = angle.sin_cos();
    let is_odd = freedom % 2 == 1;
    let mut term = if is_odd { cosine } else { 1.0 };
    let mut sum = 0.0;
    for power in (freedom % 2..freedom - 1).step_by(2) {
        sum += term;
        term *= cosine * cosine * (power + 1) as f64 / (power + 2) as f64;
    }
    if is_odd { FRAC_2_PI * (angle + sine * sum) } else { sine * sum }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_chances_are_those_of_scipy() {
        // ttest_1samp of the first 2, 3, 6 and 7, and binomtest(3, 15).
        let differences = [1.0, 3.0, -0.5, 2.0, 0.0, 4.0, 1.5];
        for (count, expected) in [
            (2, 0.2951672353008665),
            (3, 0.36883125573279735),
            (6, 0.07676246031088434),
            (7, 0.040070974421933025),
        ] {
            assert!(
                (paired_t_test(&differences[..count], 1.0) - expected).abs() < 1e-12,
                "{count}"
            );
        }
        assert!((mcnemar(3, 12) - 0.03515625).abs() < 1e-15);
        assert_eq!(paired_t_test(&[0.0, 0.0], 1.0), 1.0);
    }
}
