//! Keeping the multinomial evidence of a bag fair to classes of any size.
//!
//! With one α for all classes, the class with most counts gains on nearly every common word. A fit can
//! make up for that, but not for the classes that grow after it.

use super::{
    BagTerm,
    evidence::{ALPHAS, is_robinson, of_count},
};
use crate::{math::counts::ByColumn, refine::Learned, tally::Field};

/// The few counts of a small class are not made to say more than so many times as much.
const LARGEST_SCALE: f64 = 2.0;

/// A word's evidence for a class is [`of_count`] of its scaled count, plus `of_any_word`.
#[derive(Clone, Copy)]
pub struct Balance {
    pub scale: f64,
    /// For each smoothing.
    pub of_any_word: [f64; 2],
}

fn totals(counts: &ByColumn, classes: usize) -> Vec<f64> {
    let mut totals = vec![0.0; classes];
    for &(class, count) in &counts.entries {
        totals[class as usize] += count;
    }
    totals
}

fn of_word(counts: &[(u32, f64)]) -> f64 {
    counts.iter().map(|&(_, count)| count).sum()
}

/// For each scale of a class, the balance under which the known words of a new text give that class no
/// evidence on average. Each counted word stands for a new one, and so does not meet itself.
fn centred(counts: &ByColumn, scales: impl Iterator<Item = f64>) -> Vec<Balance> {
    let mut balances: Vec<_> =
        scales.map(|scale| Balance { scale, of_any_word: [0.0; 2] }).collect();
    let mut known = 0.0;
    for word in 0..counts.starts.len() - 1 {
        let total = of_word(counts.column(word));
        let known_share = (total - 1.0).min(1.0);
        if known_share <= 0.0 {
            continue;
        }
        known += known_share * total;
        for &(class, count) in counts.column(word) {
            let Balance { scale, of_any_word } = &mut balances[class as usize];
            for (sum, alpha) in of_any_word.iter_mut().zip(ALPHAS) {
                let evidence =
                    |count: f64| f64::from(of_count((*scale * count.max(0.0)) as f32, alpha));
                let of_all = (total - count) * evidence(count) + count * evidence(count - 1.0);
                *sum -= known_share * of_all;
            }
        }
    }
    for balance in &mut balances {
        balance.of_any_word = balance.of_any_word.map(|sum| sum / f64::max(known, 1.0));
    }
    balances
}

/// That of plain naive Bayes, where the evidence is ln P(word | class).
fn unbalanced(counts: &ByColumn, classes: usize) -> Vec<Balance> {
    let words = counts.starts.windows(2).filter(|ends| ends[0] < ends[1]).count().max(1);
    let of_class = |total: f64| Balance {
        scale: 1.0,
        of_any_word: ALPHAS.map(|alpha| -(total / alpha + words as f64).ln()),
    };
    totals(counts, classes).into_iter().map(of_class).collect()
}

/// One for each class. The counts are in usual rows, and are scaled to the mean size of a class.
pub fn balances(counts: &ByColumn, classes: usize, is_balanced: bool) -> Vec<Balance> {
    if !is_balanced {
        return unbalanced(counts, classes);
    }
    let totals = totals(counts, classes);
    let counted = totals.iter().filter(|&&total| total > 0.0).count();
    let mean = totals.iter().sum::<f64>() / counted as f64;
    centred(counts, totals.iter().map(|total| LARGEST_SCALE.min(mean / total)))
}

impl BagTerm {
    /// What the lack of balance gives each class in a text of the mean length.
    fn lean(&self, field: &Field, row_weight: f64) -> Vec<f64> {
        let counts = super::counts_in_rows(field, row_weight);
        let class_weights = &field.tally.weights;
        let rows = class_weights.iter().sum::<f64>() / row_weight;
        let root = (of_word(&counts.entries) / rows).sqrt();
        let plain = unbalanced(&counts, class_weights.len());
        let fair = centred(&counts, plain.iter().map(|balance| balance.scale));
        let of_class = |(plain, fair): (&Balance, Balance)| {
            root * (self.weighted(plain.of_any_word) - self.weighted(fair.of_any_word))
        };
        plain.iter().zip(fair).map(of_class).collect()
    }
}

impl Learned {
    /// Balances the bags, if the fit has not. The intercepts take over the lean that they made up for.
    pub(in crate::refine) fn balance(&mut self, fields: &[Field]) {
        // Of mail, only the words of one message may be at hand, which cannot tell the lean.
        if self.is_balanced || self.bags.iter().any(|bag| is_robinson(&fields[bag.field])) {
            return;
        }
        self.is_balanced = true;
        for bag in &self.bags {
            let lean = bag.lean(&fields[bag.field], self.row_weight);
            let mean = lean.iter().sum::<f64>() / lean.len() as f64;
            for (intercept, lean) in self.intercepts.iter_mut().zip(lean) {
                intercept.value += (lean - mean) as f32;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_class_is_scaled_to_the_mean_size_and_centred_on_words_that_come_again() {
        // The first word has 3 counts in class 0 and 1 in class 1. Two others have 1 each, in class 0.
        let entries = vec![(0, 3.0), (1, 1.0), (0, 1.0), (0, 1.0)];
        let found = balances(&ByColumn { starts: vec![0, 2, 3, 4], entries }, 2, true);
        assert_eq!([found[0].scale, found[1].scale], [3.0 / 5.0, LARGEST_SCALE]);
        // Of the first word's four, three meet 2 counts of class 0 and 1 of class 1, and one 3 and 0.
        let expected = [-(3.0 * 2.2_f64.ln() + 2.8_f64.ln()) / 4.0, -3.0 * 3.0_f64.ln() / 4.0];
        for (balance, expected) in found.iter().zip(expected) {
            assert!((balance.of_any_word[0] - expected).abs() < 1e-6);
        }
    }
}
