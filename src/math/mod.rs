//! Arithmetic that knows nothing of labels or families.

/// Runs `$body` with the best instruction set of this processor.
macro_rules! vectorized {
    ($simd:pat => $body:expr) => {
        fearless_simd::dispatch!($crate::math::level(), $simd => $body)
    };
}
pub(crate) use vectorized;

pub mod bit_counts;
pub mod bits;
pub mod cuts;
pub mod lanes;
pub mod logistic;
pub mod mdl;
pub mod moments;
pub mod posterior;
pub mod prefetch;
pub mod random;
pub mod significance;
pub mod subtract;
pub mod sums;
pub mod term;
pub mod transpose;
pub mod weights;

#[cfg(test)]
mod tests;

pub fn level() -> fearless_simd::Level {
    #[cfg(test)]
    if let Some(level) = tests::FORCED_LEVEL.get() {
        return level;
    }
    fearless_simd::Level::new()
}
