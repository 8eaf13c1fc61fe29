//! The model of texts. A bag of words keeps three things apart:
//!
//! | Part | Is | Changes by |
//! |---|---|---|
//! | counts | a tally of all rows, which is its field's | adding and subtracting |
//! | weights | how far the counts are trusted, at least 0 | a gradient step |
//! | corrections | what the counts get wrong, for each word and class | a gradient step |

mod adagrad;
mod bag;
mod balance;
mod compile;
mod evidence;
mod fit;
mod mail;
mod rearrange;
mod recency;
mod table;

pub use adagrad::{Adaptive, LearningRates};
pub use bag::{BagLearner, ScoredRow};
pub use evidence::LARGEST_COUNT;
pub use fit::fit;
pub use recency::Recency;
pub use table::{WordScorer, WordTable};

use super::Learned;
use crate::{math::counts::ByColumn, tally::Field};

/// The counts of a bag's field, in usual rows.
fn counts_in_rows(field: &Field, row_weight: f64) -> ByColumn {
    let mut counts = field.tally.sums().expect("a bag's field has sums").counts.by_column();
    for (_, count) in &mut counts.entries {
        *count = (*count / row_weight).min(LARGEST_COUNT);
    }
    counts
}

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct BagTerm {
    pub field: usize,
    /// One for each smoothing of the counts; in mail, for Robinson's score and the summed evidence.
    pub weights: [Adaptive; 2],
    /// These two have a number for each word and then each class that has counted it.
    pub corrections: Vec<f32>,
    #[cfg_attr(feature = "serde", serde(rename = "squares"))]
    pub squared_gradients: Vec<f32>,
    pub recency: Recency,
}

impl BagTerm {
    /// `None` unless the field counts as a bag does.
    pub fn new(index: usize, field: &Field) -> Option<Self> {
        // The counts speak from the first row on, since rows of one class can teach no weight.
        let first_weights = if evidence::is_robinson(field) { [0.5, 0.2] } else { [0.2, 0.2] };
        let zeros = vec![0.0; field.tally.sums()?.counts.pair_count()];
        Some(Self {
            field: index,
            weights: first_weights.map(|value| Adaptive { value, squared_gradients: 0.0 }),
            corrections: zeros.clone(),
            squared_gradients: zeros,
            recency: Recency::default(),
        })
    }

    /// The sum of a term for each smoothing, by their weights.
    fn weighted(&self, terms: [f64; 2]) -> f64 {
        self.weights.iter().zip(terms).map(|(weight, term)| f64::from(weight.value) * term).sum()
    }
}

impl Learned {
    /// Changes each intercept, weight and correction, with its sum of squares.
    pub(super) fn change_words(&mut self, change: impl Fn(&mut f32, &mut f32)) {
        for bag in &mut self.bags {
            bag.corrections
                .iter_mut()
                .zip(&mut bag.squared_gradients)
                .for_each(|(a, b)| change(a, b));
        }
        let weights = self.bags.iter_mut().flat_map(|bag| &mut bag.weights);
        for Adaptive { value, squared_gradients } in weights.chain(&mut self.intercepts) {
            change(value, squared_gradients);
        }
    }

    pub(super) fn scale_words(&mut self, factor: f32) {
        self.change_words(|value, _| *value *= factor);
        self.trust *= factor;
    }

    /// The sums of squares keep two digits.
    pub(super) fn round_words(&mut self) {
        self.change_words(|value, squared_gradients| {
            *value = super::rounded(*value);
            *squared_gradients = in_two_digits(*squared_gradients);
        });
    }
}

/// It has no digit below 10⁻⁵.
fn in_two_digits(value: f32) -> f32 {
    let mut unit = 1e-5_f64;
    while f64::from(value) >= 100.0 * unit && unit.is_finite() {
        unit *= 10.0;
    }
    ((f64::from(value) / unit).round() * unit) as f32
}
