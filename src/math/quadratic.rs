//! The shape that the terms of the Gaussian, Bernoulli and multinomial families have in common.

/// A term as a function of a number z: height + slope · d + curvature · d², where d = z − centre.
///
/// Each class has its own centre, so that no digits cancel however far apart the classes lie.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Quadratic {
    pub centre: f64,
    pub height: f64,
    pub slope: f64,
    pub curvature: f64,
}

impl Quadratic {
    /// The straight line through the terms of 0 and of 1.
    pub fn line(at_zero: f64, at_one: f64) -> Self {
        Self { height: at_zero, slope: at_one - at_zero, ..Self::default() }
    }

    /// A missing value adds nothing.
    #[inline(always)]
    pub fn at(self, z: f64) -> f64 {
        let d = z - self.centre;
        if z.is_nan() { 0.0 } else { self.height + (self.curvature * d + self.slope) * d }
    }
}
