//! Robinson's spam score: the mean evidence of the words that lean clearly to one class.
//!
//! A mean does not grow with the length of a message, and weak words do not dilute it. So it suits
//! mail, whose words are many and far from independent.

use super::Bernoulli;
use crate::{
    engine::{Domain, Engine, Family, Fault, LabelledRows, Role, Scorer, Source, Suspect},
    kernels::{mean::MeanScorer, presence},
    statistics::Sums,
};

/// A word counts if its belief in some class is at least this.
const STRONG: f64 = 0.8;
/// The least α that is applied: a belief of 0 has no logarithm.
const LEAST_ALPHA: f64 = 1e-12;

/// The family of [`RobinsonNb`](crate::RobinsonNb).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Robinson {}

impl Family for Robinson {}
impl Domain for Robinson {}

/// Turns the share of each class's messages that hold a word into ln f(c), and says whether the
/// word is strong. With n such messages in all and K classes,
/// f(c) = (α / K + n · share(c) / Σ share) / (α + n).
pub fn beliefs(shares: &mut [f64], messages: f64, alpha: f64) -> bool {
    let total = shares.iter().sum::<f64>();
    let classes = shares.len() as f64;
    for share in shares.iter_mut() {
        *share = (alpha / classes + messages * (*share / total)) / (alpha + messages);
    }
    // A belief of exactly 0.8 counts, whichever way it has rounded.
    let is_strong = shares.iter().any(|&belief| belief >= STRONG - 1e-12);
    for belief in shares.iter_mut() {
        *belief = belief.ln();
    }
    is_strong
}

impl Engine for Robinson {
    const NAME: &'static str = "robinson";
    const DEFAULT_ALPHA: f64 = 0.05;
    const UNIFORM_PRIORS: bool = true;
    type Stats = Sums;

    fn role(&self, column: usize) -> Role {
        Bernoulli::default().role(column)
    }

    fn empty(&self, classes: usize, width: usize) -> Sums {
        Sums::new(classes, width)
    }

    fn observe(&self, stats: &mut Sums, batch: LabelledRows) -> Suspect {
        presence::count(Some(0.0), stats, batch)
    }

    /// A count is not held to the weight of its class, so that a packed model can forget a message
    /// without reading the words that the message lacks.
    fn verify(&self, stats: &Sums, weights: &[f64], width: usize) -> Result<(), Fault> {
        stats.verify(weights, width, |observed| if observed > 0.0 { 1e100 } else { 0.0 })
    }

    fn compile(&self, source: Source<Sums>) -> Box<dyn Scorer> {
        let alpha = source.smoothing.alpha.max(LEAST_ALPHA);
        Box::new(MeanScorer::new(&source, |shares, messages| beliefs(shares, messages, alpha)))
    }
}
