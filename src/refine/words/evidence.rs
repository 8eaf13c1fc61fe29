//! What counts of words say of a class: the formulas that learning and scoring share.

use crate::{
    engine::Engine,
    family::{Robinson, beliefs},
    fields::Field,
};

/// The two smoothings of a bag's multinomial score.
pub const ALPHAS: [f64; 2] = [1.0, 0.1];
/// Larger counts are cut to this, so that every score fits an `f32`.
pub const LARGEST_COUNT: f64 = 1e12;

/// The part of a word's evidence for a class that depends on its count there, which is in rows.
#[inline(always)]
pub fn of_count(count: f64, alpha: f64) -> f32 {
    (1.0 + (count.min(LARGEST_COUNT) / alpha) as f32).ln()
}

/// How rare a word is, which scales its corrections: its inverse document frequency.
#[inline(always)]
pub fn rarity(count: f64, rows: f64) -> f32 {
    1.0 + (((rows + 1.0) / (count + 1.0)) as f32).max(1.0).ln()
}

/// Whether a bag's evidence is Robinson's score, as that of mail is, and not multinomial.
pub fn is_robinson(field: &Field) -> bool {
    field.words().is_some() && field.tally.traits().name == Robinson::NAME
}

/// Turns a word's count in each class into its terms in Robinson's score, and says whether it is
/// strong. A class that lacks the word gets 0. All weights are in rows.
pub fn robinson_terms(counts: &mut [f64], class_rows: &[f64]) -> bool {
    let messages: f64 = counts.iter().sum();
    let alpha = Robinson::DEFAULT_ALPHA;
    for (count, rows) in counts.iter_mut().zip(class_rows) {
        *count /= rows.max(*count).max(f64::MIN_POSITIVE);
    }
    let is_strong = messages > 0.0 && beliefs(counts, messages, alpha);
    let of_none = (alpha / counts.len() as f64 / (alpha + messages)).ln();
    for term in counts {
        *term -= of_none;
    }
    is_strong
}
