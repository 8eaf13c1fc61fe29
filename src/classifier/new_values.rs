//! The sizes of a column's new values, beside those that a model has counted.

use crate::math::counts::Usual;

/// A value is far too large at so many times the largest usual size.
const TOO_LARGE: f64 = 2.0;

#[derive(Clone, Default)]
pub struct NewValues {
    /// These four are numbers of rows.
    pub filled: f64,
    pub nonzero: f64,
    pub outside: f64,
    pub too_large: f64,
    pub largest: f64,
}

/// The size that hardly any usual value passes. A column of zeros has none.
pub fn most_size(usual: &Usual) -> Option<f64> {
    usual.range.map(|(low, high)| low.abs().max(high.abs())).filter(|&size| size > 0.0)
}

impl NewValues {
    pub fn add(&mut self, value: f64, usual: &Usual) {
        let size = value.abs();
        self.filled += f64::from(!value.is_nan());
        self.nonzero += f64::from(size > 0.0);
        self.outside +=
            f64::from(usual.range.is_some_and(|(low, high)| value < low || value > high));
        self.too_large += f64::from(most_size(usual).is_some_and(|most| size > TOO_LARGE * most));
        self.largest = self.largest.max(size);
    }
}
