//! What a scorer is compiled from.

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

/// All that a scorer is compiled from.
pub struct Source<'a, S> {
    pub stats: &'a S,
    /// The weight of each class, all above 0.
    pub weights: &'a [f64],
    pub width: usize,
    pub smoothing: Smoothing,
    /// The columns that exist for this model, if not all: a vocabulary within a larger one.
    pub kept: Option<&'a [bool]>,
}

impl<S> Source<'_, S> {
    pub(crate) fn classes(&self) -> usize {
        self.weights.len()
    }

    pub(crate) fn keeps(&self, column: usize) -> bool {
        self.kept.is_none_or(|kept| kept[column])
    }
}

impl Default for Smoothing {
    fn default() -> Self {
        Self { alpha: 1.0, var_smoothing: 1e-9, shared_variance_floor: false }
    }
}

impl Smoothing {
    pub(crate) fn check(&self) -> Result<()> {
        for (name, value) in [("alpha", self.alpha), ("var_smoothing", self.var_smoothing)] {
            if !(value.is_finite() && value >= 0.0) {
                return Err(Error::parameter(name, value, "a finite number of at least 0"));
            }
        }
        Ok(())
    }
}
