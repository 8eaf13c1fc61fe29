//! The evidence of mail. No word's part in it depends on another word, so a packed model can score a
//! message by that message's words alone.
//!
//! The largest class has seen many rare words that the others have merely not met yet. So it is
//! **thinned**: its evidence is what a sample of it, as large as the next class, would give on average.

use crate::family::robinson::{ALPHA, beliefs};

/// A smaller chance is not worth working out.
const NEGLIGIBLE: f64 = 1e-6;

/// All counts are in usual rows.
pub struct MailEvidence<'a> {
    class_rows: &'a [f64],
    largest: usize,
    /// The share of its rows that are in the sample.
    share: f64,
    /// Of the last word: for each class, the log of its belief over that of a class without the word.
    beliefs: Vec<f64>,
}

impl<'a> MailEvidence<'a> {
    pub fn new(class_rows: &'a [f64], is_balanced: bool) -> Self {
        let classes = || 0..class_rows.len();
        let largest = classes().max_by(|&a, &b| class_rows[a].total_cmp(&class_rows[b]));
        let largest = largest.unwrap_or(0);
        let others = classes().filter(|&class| class != largest).map(|class| class_rows[class]);
        let next = others.fold(0.0, f64::max);
        let share = if is_balanced && next > 0.0 { next / class_rows[largest] } else { 1.0 };
        Self { class_rows, largest, share, beliefs: vec![0.0; class_rows.len()] }
    }

    /// The chance that the sample holds a word of the largest class, and the word's mean count if so.
    fn thinned(&self, count: f64) -> (f64, f64) {
        let chance = (1.0 - (1.0 - self.share).powf(count)).max(1e-12);
        (chance, count * self.share / chance)
    }

    /// Overwrites a word's `terms` for each class, given its count in each: that in Robinson's score, and
    /// that in the summed evidence, which is naive Bayes' with α = 1. A class that lacks the word gets 0.
    ///
    /// Returns the word's weight in Robinson's mean: its chance to be strong.
    pub fn of_word(&mut self, counts: &[f64], terms: &mut [[f64; 2]]) -> f64 {
        let (chance, if_held) = self.thinned(counts[self.largest]);
        for (class, (terms, &count)) in terms.iter_mut().zip(counts).enumerate() {
            let (chance, count) =
                if class == self.largest { (chance, if_held) } else { (1.0, count) };
            *terms = [0.0, chance * count.ln_1p()];
        }
        let mut weight = 0.0;
        for (chance, in_sample) in [(chance, if_held), (1.0 - chance, 0.0)] {
            if chance > NEGLIGIBLE && self.find_beliefs(counts, in_sample) {
                weight += chance;
                terms
                    .iter_mut()
                    .zip(&self.beliefs)
                    .for_each(|(terms, own)| terms[0] += chance * own);
            }
        }
        weight
    }

    /// Says whether the word is strong, if the sample holds it so often.
    fn find_beliefs(&mut self, counts: &[f64], in_sample: f64) -> bool {
        let mut messages = 0.0;
        for (class, (share, &rows)) in self.beliefs.iter_mut().zip(self.class_rows).enumerate() {
            let (count, rows) = if class == self.largest {
                (in_sample, self.share * rows)
            } else {
                (counts[class], rows)
            };
            messages += count;
            *share = count / rows.max(count).max(f64::MIN_POSITIVE);
        }
        let alpha = ALPHA;
        let is_strong = messages > 0.0 && beliefs(&mut self.beliefs, messages, alpha);
        let of_none = (alpha / counts.len() as f64 / (alpha + messages)).ln();
        self.beliefs.iter_mut().for_each(|belief| *belief -= of_none);
        is_strong
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_of_the_largest_class_counts_by_its_chance_to_be_in_the_sample() {
        // The sample is half of the class. It holds one of two messages, or both, 3 times in 4.
        let mut evidence = MailEvidence::new(&[10.0, 40.0, 20.0], true);
        let mut terms = [[0.0; 2]; 3];
        evidence.of_word(&[2.0, 2.0, 0.0], &mut terms);
        assert!((terms[1][1] - 0.75 * (7.0_f64 / 3.0).ln()).abs() < 1e-12);
        assert!((terms[0][1] - 3.0_f64.ln()).abs() < 1e-12);
        let mut weight = |counts: [f64; 3]| evidence.of_word(&counts, &mut terms);
        assert_eq!(weight([0.0, 2.0, 0.0]), 0.75);
        assert!((weight([2.0, 0.0, 0.0]) - 1.0).abs() < 1e-9);
        // This word is strong only where the sample lacks it.
        assert_eq!(weight([1.0, 2.0, 0.0]), 0.25);
    }
}
