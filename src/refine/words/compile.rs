//! From the counts, weights and corrections of a bag to look-up tables.

use super::{
    BagTerm, WordTable,
    balance::balances,
    counts_in_rows,
    evidence::{ALPHAS, is_robinson, of_count, rarity},
    mail::MailEvidence,
};
use crate::{
    refine::{Learned, examples::threshold},
    tally::Field,
};

impl BagTerm {
    /// Tables for the weighted counts, and one for the corrections.
    pub fn word_tables(&self, field: &Field, learned: &Learned) -> Vec<WordTable> {
        let Learned { row_weight, is_balanced, .. } = *learned;
        let counts = counts_in_rows(field, row_weight);
        let class_rows: Vec<f64> =
            field.tally.weights.iter().map(|weight| weight / row_weight).collect();
        let kept = field.kept();
        let is_used = |word: usize| {
            !counts.column(word).is_empty() && kept.as_ref().is_none_or(|kept| kept[word])
        };
        let mut counted = WordTable {
            field: self.field,
            threshold: threshold(field, 0),
            masses: (0..field.tally.width).map(|word| u8::from(is_used(word)).into()).collect(),
            terms: counts,
            common: vec![0.0; class_rows.len()],
            power: 0.5,
        };
        let mut corrected = counted.clone();
        corrected.make_corrections(&self.corrections, class_rows.iter().sum());
        if !is_robinson(field) {
            counted.make_multinomial(self, is_balanced);
            return vec![counted, corrected];
        }
        let summed = counted.make_mail(self, MailEvidence::new(&class_rows, is_balanced));
        vec![counted, summed, corrected]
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
            let count: f64 = self.terms_of(word).iter().map(|&(_, count)| count).sum();
            let rarity = rarity(count as f32, rows as f32);
            self.masses[word] *= rarity * rarity;
            for ((_, term), correction) in self.terms_of(word).iter_mut().zip(&mut corrections) {
                *term = (rarity * correction).into();
            }
        }
    }

    fn make_multinomial(&mut self, bag: &BagTerm, is_balanced: bool) {
        let balances = balances(&self.terms, self.common.len(), is_balanced);
        for (class, term) in &mut self.terms.entries {
            let count = *term * balances[*class as usize].scale;
            *term = bag.weighted(ALPHAS.map(|alpha| of_count(count as f32, alpha).into()));
        }
        self.common = balances.iter().map(|balance| bag.weighted(balance.of_any_word)).collect();
    }

    /// It becomes the table of Robinson's score, and returns that of the summed evidence.
    fn make_mail(&mut self, bag: &BagTerm, mut mail: MailEvidence) -> Self {
        let mut summed = self.clone();
        self.power = 1.0;
        let mut counts = vec![0.0; self.common.len()];
        let mut terms = vec![[0.0; 2]; self.common.len()];
        for word in 0..self.masses.len() {
            counts.fill(0.0);
            for &(class, count) in self.terms.column(word) {
                counts[class as usize] = count;
            }
            self.masses[word] *= mail.of_word(&counts, &mut terms) as f32;
            for (score, table) in [&mut *self, &mut summed].into_iter().enumerate() {
                for (class, term) in table.terms_of(word) {
                    *term = f64::from(bag.weights[score].value) * terms[*class as usize][score];
                }
            }
        }
        summed
    }
}
