//! Robinson's spam score: the mean evidence of the words that lean clearly to one class.
//!
//! A mean does not grow with the length of a message, and weak words do not dilute it. So it suits
//! mail, whose words are many and far from independent.

use super::{Distribution, Family, Layout, SingleFamily};
use crate::{
    kernels::{Scorer, Source, Suspect, mean::MeanScorer, presence, rows::LabelledRows},
    math::counts::Sums,
};

/// A word counts if its belief in some class is at least this.
const STRONG: f64 = 0.8;
/// The default.
pub const ALPHA: f64 = 0.05;
/// The least α that is applied: a belief of 0 has no logarithm.
const LEAST_ALPHA: f64 = 1e-12;

/// The family of [`RobinsonNb`](crate::RobinsonNb).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Robinson;

impl SingleFamily for Robinson {}
impl Family for Robinson {
    fn layout() -> Layout {
        Distribution::Robinson.into()
    }
}

/// Counts the rows that hold each word, as the Bernoulli family does.
pub fn count(sums: &mut Sums, rows: LabelledRows) -> Suspect {
    presence::count(Some(0.0), sums, rows)
}

/// A count is not held to the weight of its class, so that a packed model can forget a message
/// without reading the words that the message lacks.
pub fn largest_count(observed: f64) -> f64 {
    if observed > 0.0 { 1e100 } else { 0.0 }
}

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

pub fn compile(sums: &Sums, source: Source) -> Box<dyn Scorer> {
    let alpha = source.smoothing.alpha.max(LEAST_ALPHA);
    Box::new(MeanScorer::new(sums, source, |shares, messages| beliefs(shares, messages, alpha)))
}
