//! Weighted mean and variance that can be added and subtracted.

use super::subtract::{Flaw, SLACK, subtract};

/// The weight, mean and sum of squared deviations of some values.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Moments {
    pub weight: f64,
    pub mean: f64,
    pub squares: f64,
}

impl Moments {
    /// The maximum-likelihood variance.
    pub fn variance(self) -> f64 {
        self.squares / self.weight
    }

    /// The pairwise formula of Chan, Golub and LeVeque. With a single value as `other` it is
    /// Welford's update. It has no branches, so that loops over it vectorise.
    #[inline(always)]
    pub fn merge(self, other: Self) -> Self {
        let weight = self.weight + other.weight;
        let share = if other.weight > 0.0 { other.weight / weight } else { 0.0 };
        let gap = if other.weight > 0.0 { other.mean - self.mean } else { 0.0 };
        Self {
            weight,
            mean: self.mean + gap * share,
            squares: self.squares + other.squares + (gap * share) * (gap * self.weight),
        }
    }

    /// Undoes [`merge`](Self::merge). If the remaining variance has lost most of its digits, this
    /// also returns the size of its rounding error, for the caller to judge.
    pub fn remove(self, part: Self) -> Result<(Self, Option<f64>), Flaw> {
        if part.weight == 0.0 {
            return Ok((self, None));
        }
        let mut weight = self.weight;
        subtract(&mut weight, part.weight)?;
        let size = self.mean.abs().max(part.mean.abs());
        if weight == 0.0 {
            let spread = self.variance().sqrt();
            let close = |a: f64, b: f64| (a - b).abs() <= SLACK.sqrt() * spread + SLACK * size;
            let is_whole = close(self.mean, part.mean) && close(spread, part.variance().sqrt());
            return if is_whole { Ok((Self::default(), None)) } else { Err(Flaw::Negative) };
        }
        let mean = self.mean + (self.mean - part.mean) * (part.weight / weight);
        let gap = part.mean - mean;
        let squares =
            self.squares - part.squares - gap * gap * (weight * part.weight / self.weight);
        let error = 4.0 * f64::EPSILON * (self.squares + size * gap.abs() * part.weight);
        if squares >= 1e6 * error {
            return Ok((Self { weight, mean, squares }, None));
        }
        if squares < -(SLACK * self.squares + 1e3 * error) {
            return Err(Flaw::Negative);
        }
        let squares = if squares > 64.0 * error { squares } else { 0.0 };
        Ok((Self { weight, mean, squares }, Some(error / weight)))
    }
}
