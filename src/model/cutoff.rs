//! Deciding between two classes at another probability than 0.5.

use ndarray::Array1;

use super::NaiveBayes;
use crate::{
    engine::Family,
    error::{Error, Result, expect_fraction},
    rows::Rows,
    tally::Label,
};

/// A decision threshold for two classes: a row is positive only above it.
///
/// It is kept as log-odds, because naive Bayes is often surer than an `f64` probability can show.
/// [`Evaluation::cutoff`](crate::validate::Evaluation::cutoff) finds one for a false-positive rate.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Cutoff<L> {
    pub(crate) positive: L,
    pub(crate) log_odds: f64,
}

impl<L> Cutoff<L> {
    /// Positive means P(`positive`) > `probability`.
    pub fn from_probability(positive: L, probability: f64) -> Result<Self> {
        expect_fraction("threshold", probability)?;
        Self::from_log_odds(positive, (probability / (1.0 - probability)).ln())
    }

    /// Positive means that the log-odds of `positive` exceed `log_odds`.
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

pub(crate) fn expect_two_classes(classes: usize) -> Result<()> {
    if classes == 2 {
        Ok(())
    } else {
        Err(Error::parameter("number of classes for a decision threshold", classes, 2))
    }
}

impl<F: Family, L: Label> NaiveBayes<F, L> {
    /// Labels rows with a decision threshold. The model must have two classes.
    pub fn predict_with_cutoff(&self, records: impl Rows, cutoff: &Cutoff<L>) -> Result<Array1<L>> {
        expect_two_classes(self.classes().len())?;
        let negative = &self.classes()[1 - self.class_index(&cutoff.positive)?];
        let log_odds = self.predict_log_odds(records, &cutoff.positive)?;
        Ok(log_odds
            .map(|&odds| if odds > cutoff.log_odds { &cutoff.positive } else { negative }.clone()))
    }
}
