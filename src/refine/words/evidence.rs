//! What counts of words say of a class: the formulas that learning and scoring share.

use crate::{family::Distribution, kernels::logistic::ln, tally::Field};

/// The two smoothings of a bag's multinomial score.
pub const ALPHAS: [f64; 2] = [1.0, 0.1];
/// Larger counts are cut to this, so that every score fits an `f32`.
pub const LARGEST_COUNT: f64 = 1e12;

/// The part of a word's evidence for a class that depends on its count there, which is in rows.
#[inline(always)]
pub fn of_count(count: f32, alpha: f64) -> f32 {
    ln(1.0 + count.min(LARGEST_COUNT as f32) / alpha as f32)
}

/// How rare a word is, which scales its corrections: its inverse document frequency.
#[inline(always)]
pub fn rarity(count: f32, rows: f32) -> f32 {
    1.0 + ln(((rows + 1.0) / (count + 1.0)).max(1.0))
}

/// Whether a bag's evidence is that of [mail](super::mail), and not multinomial.
pub fn is_robinson(field: &Field) -> bool {
    field.words().is_some() && field.tally.layout.main == Distribution::Robinson
}
