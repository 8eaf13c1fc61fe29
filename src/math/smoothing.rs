//! Additive smoothing, in logarithms that stay meaningful at α = 0.

use std::ops::{Add, AddAssign, Mul, Sub};

use crate::error::{Error, Result};

/// The parameters that shape the scorer but not the tally.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct Smoothing {
    pub alpha: f64,
    pub var_smoothing: f64,
    pub shared_variance_floor: bool,
}

impl Default for Smoothing {
    fn default() -> Self {
        Self { alpha: 1.0, var_smoothing: 1e-9, shared_variance_floor: false }
    }
}

impl Smoothing {
    pub fn check(&self) -> Result<()> {
        for (name, value) in [("alpha", self.alpha), ("var_smoothing", self.var_smoothing)] {
            if !(value.is_finite() && value >= 0.0) {
                return Err(Error::parameter(name, value, "a finite number of at least 0"));
            }
        }
        Ok(())
    }
}

/// The logarithm of `exp(log) · α^zeros` in the limit α → 0. With α > 0, `zeros` is always 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Term {
    pub log: f64,
    pub zeros: f64,
}

impl Term {
    /// A factor of 1: what a feature adds when it is left out.
    pub const NEUTRAL: Self = Self::finite(0.0);

    pub const fn finite(log: f64) -> Self {
        Self { log, zeros: 0.0 }
    }

    /// The plain logarithm, infinite if there are zero factors.
    pub fn limit(self) -> f64 {
        if self.zeros == 0.0 { self.log } else { -self.zeros * f64::INFINITY }
    }
}

impl Add for Term {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self { log: self.log + other.log, zeros: self.zeros + other.zeros }
    }
}

impl AddAssign for Term {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Term {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        self + other * -1.0
    }
}

impl Mul<f64> for Term {
    type Output = Self;
    fn mul(self, times: f64) -> Self {
        Self { log: self.log * times, zeros: self.zeros * times }
    }
}

/// Additive smoothing in log space.
pub struct Smoother {
    alpha: f64,
    /// Most counts in a large model are small whole numbers, so their logarithms are kept.
    small: Vec<f64>,
}

impl Smoother {
    /// Prepares for about `uses` logarithms.
    pub fn new(alpha: f64, uses: usize) -> Self {
        let small =
            (0..(uses / 16).min(1 << 16)).map(|count| (count as f64 + alpha).ln()).collect();
        Self { alpha, small }
    }

    /// Whether a count of 0 is a zero factor.
    pub fn has_zeros(&self) -> bool {
        self.alpha == 0.0
    }

    /// ln(count + α)
    #[inline]
    pub fn count(&self, count: f64) -> Term {
        if count == 0.0 && self.has_zeros() {
            return Term { log: 0.0, zeros: 1.0 };
        }
        let whole = count as u32;
        Term::finite(match self.small.get(whole as usize) {
            Some(&log) if f64::from(whole) == count => log,
            _ => ln_of_sum(count, self.alpha, 1.0),
        })
    }

    /// ln(total + α · outcomes)
    pub fn total(&self, total: f64, outcomes: usize) -> Term {
        let outcomes = outcomes.max(1) as f64;
        if total == 0.0 && self.has_zeros() {
            return Term { log: outcomes.ln(), zeros: 1.0 };
        }
        Term::finite(ln_of_sum(total, self.alpha, outcomes))
    }
}

/// ln(count + alpha · times), even where that sum overflows.
#[inline]
fn ln_of_sum(count: f64, alpha: f64, times: f64) -> f64 {
    const SCALE: f64 = 1e30;
    let sum = count + alpha * times;
    if sum.is_finite() {
        sum.ln()
    } else {
        (count / SCALE + alpha / SCALE * times).ln() + SCALE.ln()
    }
}
