//! Bernoulli naive Bayes: each feature is present or absent.
//!
//! ```text
//! P(present | c) = (present + α) / (observed + 2α)
//! P(absent  | c) = (absent  + α) / (observed + 2α)
//! ln P(row | c)  = Σ ln P(present | c) over the features that are present
//!                + Σ ln P(absent  | c) over those that are absent
//! ```
//!
//! The loops that apply these at speed are in `presence.rs`.

use super::{
    Batch, Domain, Engine, Family, Fault, HeldOutScorer, Scorer, Source, Suspect,
    presence::{self, HeldOutPresence, Odds, PresenceScorer},
    sums::Sums,
};
use crate::{
    error::{Error, Result},
    math::{
        subtract::remainder,
        term::{Smoother, Term},
    },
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

/// The weight of the rows of one class in which one feature was present, and absent.
#[inline(always)]
fn counts(source: &Source<Sums>, class: usize, column: usize) -> (f64, f64) {
    let observed = source.stats.observed(class, column, source.weights[class]);
    let present = source.stats.counts[class][column];
    (present, remainder(observed, present))
}

/// The formulas above. The absent side comes from its own count: 1 − p would round away a small α.
#[inline(always)]
fn odds(smoother: &Smoother, present: f64, absent: f64, observed: Term) -> Odds {
    Odds { present: smoother.count(present) - observed, absent: smoother.count(absent) - observed }
}

/// The odds of a class and column after `less` of the present or absent weight has been taken out.
fn odds_table<'a>(
    source: &'a Source<Sums>,
    smoother: &'a Smoother,
    less: f64,
) -> impl Fn(usize, usize) -> Odds + 'a {
    let denominator = move |observed: f64| smoother.total((observed - less).max(0.0), 2);
    let complete: Vec<Term> = source.weights.iter().map(|&weight| denominator(weight)).collect();
    #[inline(always)]
    move |class, column| {
        if !source.keeps(column) {
            return Odds::LEFT_OUT;
        }
        let (present, absent) = counts(source, class, column);
        let observed = source.stats.observed(class, column, source.weights[class]);
        let observed =
            if observed == source.weights[class] { complete[class] } else { denominator(observed) };
        odds(smoother, (present - less).max(0.0), (absent - less).max(0.0), observed)
    }
}

fn smoother(source: &Source<Sums>) -> Smoother {
    Smoother::new(source.smoothing.alpha, source.classes() * source.width)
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

    fn empty(&self, classes: usize, width: usize) -> Sums {
        Sums::new(classes, width)
    }

    fn observe(&self, stats: &mut Sums, batch: Batch) -> Suspect {
        presence::count(self.threshold, stats, batch)
    }

    fn verify(&self, stats: &Sums, weights: &[f64], width: usize) -> Result<(), Fault> {
        stats.verify(weights, width, |observed| observed)
    }

    fn compile(&self, source: Source<Sums>) -> Box<dyn Scorer> {
        let smoother = smoother(&source);
        let table = odds_table(&source, &smoother, 0.0);
        Box::new(PresenceScorer::new(
            self.threshold,
            source.classes(),
            source.width,
            smoother.has_zeros(),
            table,
        ))
    }

    /// Few classes leave most of a vector empty, and the smoothings share each lookup.
    fn compile_together(&self, sources: &[Source<Sums>]) -> Option<Box<dyn Scorer>> {
        let (classes, width) = sources.first().map(|source| (source.classes(), source.width))?;
        if classes > 4 || sources.iter().any(|source| source.smoothing.alpha == 0.0) {
            return None;
        }
        let smoothers: Vec<_> = sources.iter().map(smoother).collect();
        let tables: Vec<_> = sources
            .iter()
            .zip(&smoothers)
            .map(|(source, smoother)| odds_table(source, smoother, 0.0))
            .collect();
        let lanes: Vec<_> =
            tables.iter().flat_map(|table| (0..classes).map(move |class| (table, class))).collect();
        let odds = |lane: usize, column| lanes[lane].0(lanes[lane].1, column);
        Some(Box::new(PresenceScorer::new(self.threshold, lanes.len(), width, false, odds)))
    }

    /// Without a row, its class has one row less of whichever state the row is in. That makes a
    /// second table per class, so long as all rows weigh 1.
    fn leave_one_out<'a>(
        &self,
        source: Source<'a, Sums>,
        weights: Option<&[f32]>,
        fragile: Option<&'a [bool]>,
    ) -> Option<Box<dyn HeldOutScorer + 'a>> {
        let stored_is_present =
            self.threshold.is_none_or(|threshold| (0.0..1.0).contains(&threshold));
        let is_weighted = weights
            .is_some_and(|weights| weights.iter().any(|&weight| weight != 0.0 && weight != 1.0));
        if is_weighted || (fragile.is_some() && !stored_is_present) {
            return None;
        }
        let (smoother, classes) = (smoother(&source), source.classes());
        let (with_row, without_row) =
            (odds_table(&source, &smoother, 0.0), odds_table(&source, &smoother, 1.0));
        let both = |lane: usize, column: usize| {
            let odds = if lane < classes {
                with_row(lane, column)
            } else {
                without_row(lane - classes, column)
            };
            let is_fragile = fragile.is_some_and(|fragile| fragile[column]);
            if is_fragile { Odds { present: Term::NEUTRAL, ..odds } } else { odds }
        };
        let scorer = PresenceScorer::new(
            self.threshold,
            2 * classes,
            source.width,
            smoother.has_zeros(),
            both,
        );
        Some(Box::new(HeldOutPresence(scorer)))
    }
}
