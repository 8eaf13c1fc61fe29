//! Deciding between two classes at another probability than 0.5.

use crate::{
    error::{Error, Result, expect_fraction},
    math::posterior::lead,
};

/// A decision threshold for two classes: a row is positive only above it.
///
/// It is kept as log-odds, because naive Bayes is often surer than an `f64` probability can show.
/// [`Evaluation::cutoff`](crate::validate::Evaluation::cutoff) finds one for a false-positive rate.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Cutoff<L> {
    pub(crate) positive: L,
    #[cfg_attr(feature = "serde", serde(with = "stored"))]
    pub(crate) log_odds: f64,
}

impl<L> Cutoff<L> {
    /// Positive means P(`positive`) > `probability`.
    ///
    /// # Errors
    ///
    /// If the probability is not from 0 to 1.
    pub fn from_probability(positive: L, probability: f64) -> Result<Self> {
        expect_fraction("threshold", probability)?;
        Self::from_log_odds(positive, (probability / (1.0 - probability)).ln())
    }

    /// Positive means that the log-odds of `positive` exceed `log_odds`.
    ///
    /// # Errors
    ///
    /// If the log-odds are NaN.
    pub fn from_log_odds(positive: L, log_odds: f64) -> Result<Self> {
        if log_odds.is_nan() {
            return Err(Error::parameter("threshold", log_odds, "a number"));
        }
        Ok(Self { positive, log_odds })
    }

    /// The class that has to clear the threshold.
    pub fn positive(&self) -> &L {
        &self.positive
    }

    /// The threshold as log-odds.
    pub fn log_odds(&self) -> f64 {
        self.log_odds
    }

    /// The threshold as a probability.
    pub fn probability(&self) -> f64 {
        1.0 / (1.0 + (-self.log_odds).exp())
    }
}

impl<L: PartialEq> Cutoff<L> {
    /// Which of two classes, one of them the positive one, a row gets.
    pub(crate) fn decide(&self, classes: &[L], scores: &[f64]) -> usize {
        let positive = usize::from(classes[1] == self.positive);
        let log_odds = lead(scores[1 - positive], scores[positive]);
        if log_odds > self.log_odds { positive } else { 1 - positive }
    }
}

/// JSON writes an infinite number as `null`, which would lose its sign. −∞ is therefore stored as
/// the least finite number, and `null` means ∞.
#[cfg(feature = "serde")]
mod stored {
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer>(log_odds: &f64, serializer: S) -> Result<S::Ok, S::Error> {
        serde::Serialize::serialize(
            &(*log_odds < f64::INFINITY).then(|| log_odds.max(f64::MIN)),
            serializer,
        )
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
        match Option::<f64>::deserialize(deserializer)? {
            None => Ok(f64::INFINITY),
            Some(f64::MIN) => Ok(f64::NEG_INFINITY),
            Some(log_odds) if log_odds.is_nan() => {
                Err(D::Error::custom("the threshold is no number"))
            }
            Some(log_odds) => Ok(log_odds),
        }
    }
}

pub fn expect_two_classes(classes: usize) -> Result<()> {
    if classes == 2 {
        Ok(())
    } else {
        Err(Error::parameter("number of classes for a decision threshold", classes, 2))
    }
}
