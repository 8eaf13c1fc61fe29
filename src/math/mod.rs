//! Arithmetic that knows nothing of rows, labels or families.

pub mod counts;
pub mod cuts;
pub mod mdl;
pub mod moments;
pub mod posterior;
pub mod quadratic;
pub mod random;
pub mod significance;
pub mod smoothing;
pub mod subtract;

/// Adds each value to its sum.
#[inline(always)]
pub fn add(sums: &mut [f64], values: &[f64]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += value;
    }
}
