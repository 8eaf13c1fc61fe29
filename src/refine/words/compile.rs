//! From the counts, weights and corrections of a bag to look-up tables.

use super::{
    BagTerm, WordTable,
    evidence::{ALPHAS, LARGEST_COUNT, is_robinson, of_any_word, of_count, rarity, robinson_terms},
};
use crate::{fields::Field, refine::examples::threshold};

impl BagTerm {
    /// One table for the weighted counts, and one for the corrections.
    pub fn word_tables(&self, field: &Field, row_weight: f64) -> [WordTable; 2] {
        let mut counts = field.tally.sums().expect("a bag's field has sums").counts.by_column();
        for (_, count) in &mut counts.entries {
            *count = (*count / row_weight).min(LARGEST_COUNT);
        }
        let class_rows: Vec<f64> =
            field.tally.weights().iter().map(|weight| weight / row_weight).collect();
        let kept = field.kept();
        let is_used = |word: usize| {
            !counts.column(word).is_empty() && kept.as_ref().is_none_or(|kept| kept[word])
        };
        let mut counted = WordTable {
            field: self.field,
            threshold: threshold(field, 0),
            masses: (0..field.tally.width()).map(|word| u8::from(is_used(word)).into()).collect(),
            terms: counts,
            common: vec![0.0; class_rows.len()],
            power: 0.5,
        };
        let mut corrected = counted.clone();
        corrected.make_corrections(&self.corrections, class_rows.iter().sum());
        let weights = self.weights.map(|weight| f64::from(weight.value));
        if is_robinson(field) {
            counted.make_robinson(weights[0], &class_rows)
        } else {
            counted.make_multinomial(weights)
        }
        [counted, corrected]
    }
}

/// Each of these takes a table whose terms are counts, in rows.
impl WordTable {
    fn terms_of(&mut self, word: usize) -> &mut [(u32, f64)] {
        &mut self.terms.entries[self.terms.starts[word]..self.terms.starts[word + 1]]
    }

    fn make_corrections(&mut self, corrections: &[f32], rows: f64) {
        self.threshold = self.threshold.or(Some(0.0));
        let mut corrections = corrections.iter();
        for word in 0..self.masses.len() {
            let rarity = rarity(self.terms_of(word).iter().map(|&(_, count)| count).sum(), rows);
            self.masses[word] *= rarity * rarity;
            for ((_, term), correction) in self.terms_of(word).iter_mut().zip(&mut corrections) {
                *term = (rarity * correction).into();
            }
        }
    }

    fn make_multinomial(&mut self, weights: [f64; 2]) {
        let weighted =
            |term: &dyn Fn(f64) -> f64| weights[0] * term(ALPHAS[0]) + weights[1] * term(ALPHAS[1]);
        let known_words = self.terms.starts.windows(2).filter(|ends| ends[0] < ends[1]).count();
        for (class, term) in &mut self.terms.entries {
            self.common[*class as usize] += *term;
            *term = weighted(&|alpha| of_count(*term, alpha).into());
        }
        for total in &mut self.common {
            *total = weighted(&|alpha| of_any_word(*total, known_words, alpha));
        }
    }

    fn make_robinson(&mut self, weight: f64, class_rows: &[f64]) {
        self.power = 1.0;
        let mut terms = vec![0.0; class_rows.len()];
        for word in 0..self.masses.len() {
            terms.fill(0.0);
            for &(class, count) in self.terms.column(word) {
                terms[class as usize] = count;
            }
            if !robinson_terms(&mut terms, class_rows) {
                self.masses[word] = 0.0;
            }
            for (class, term) in self.terms_of(word) {
                *term = weight * terms[*class as usize];
            }
        }
    }
}
