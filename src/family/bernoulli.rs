//! Bernoulli naive Bayes: each feature is present or absent, and both count in the score.

use crate::{
    engine::{
        Domain, Engine, Family, Fault, HeldOutRows, HeldOutScorer, LabelledRows, Role, Scorer,
        Source, Suspect,
    },
    error::{Error, Result},
    kernels::presence::{self, PresenceFormula, PresenceTerms},
    math::term::{Smoother, Term},
    statistics::Sums,
};

/// The family of [`BernoulliNb`](crate::BernoulliNb).
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct Bernoulli {
    pub(crate) threshold: Option<f64>,
}

/// P(present | c) = (present + α) / (observed + 2α), and likewise for absent.
impl PresenceFormula for Bernoulli {
    fn denominator(smoother: &Smoother, observed: f64) -> Term {
        smoother.total(observed, 2)
    }

    /// The absent side comes from its own count: 1 − p would round away a small α.
    #[inline(always)]
    fn terms(smoother: &Smoother, present: f64, absent: f64, denominator: Term) -> PresenceTerms {
        PresenceTerms {
            present: smoother.count(present) - denominator,
            absent: smoother.count(absent) - denominator,
        }
    }
}

impl Default for Bernoulli {
    fn default() -> Self {
        Self { threshold: Some(0.0) }
    }
}

impl Family for Bernoulli {}

impl Domain for Bernoulli {
    fn objection(&self, _column: usize, value: f64) -> Option<&'static str> {
        presence::is_invalid(self.threshold, value).then_some(match self.threshold {
            Some(_) => "a finite number, or NaN for a missing value",
            None => "0 or 1, since no threshold is set",
        })
    }
}

impl Engine for Bernoulli {
    const NAME: &'static str = "bernoulli";
    type Stats = Sums;

    fn check(&self, _width: Option<usize>) -> Result<()> {
        match self.threshold {
            Some(threshold) if !threshold.is_finite() => {
                Err(Error::parameter("binarize", threshold, "a finite threshold"))
            }
            _ => Ok(()),
        }
    }

    fn threshold_mut(&mut self) -> Option<&mut Option<f64>> {
        Some(&mut self.threshold)
    }

    fn role(&self, _column: usize) -> Role {
        Role::Presence(self.threshold.unwrap_or(0.0))
    }

    fn empty(&self, classes: usize, width: usize) -> Sums {
        Sums::new(classes, width)
    }

    fn observe(&self, stats: &mut Sums, batch: LabelledRows) -> Suspect {
        presence::count(self.threshold, stats, batch)
    }

    fn verify(&self, stats: &Sums, weights: &[f64], width: usize) -> Result<(), Fault> {
        stats.verify(weights, width, |observed| observed)
    }

    fn compile(&self, source: Source<Sums>) -> Box<dyn Scorer> {
        presence::compile::<Self>(self.threshold, &source)
    }

    fn compile_together(&self, sources: &[Source<Sums>]) -> Option<Box<dyn Scorer>> {
        presence::compile_together::<Self>(self.threshold, sources)
    }

    fn leave_one_out<'a>(
        &self,
        source: Source<'a, Sums>,
        rows: HeldOutRows<'a>,
    ) -> Option<Box<dyn HeldOutScorer + 'a>> {
        presence::leave_one_out::<Self>(self.threshold, source, rows)
    }
}
