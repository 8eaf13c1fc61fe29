//! The term of each word for each class, for scoring texts.

use super::word_blocks::{LANES, Places};
use crate::math::counts::ByColumn;

/// Single precision halves what has to come from memory. The sums are in double.
pub struct WordTerms {
    classes: usize,
    places: Places,
    blocks: Vec<[f32; LANES]>,
}

impl WordTerms {
    pub fn new(terms: &ByColumn, classes: usize) -> Self {
        let places = Places::new(terms, classes);
        let mut blocks = vec![[0.0; LANES]; places.len()];
        for (block, &(class, term)) in places.of_pairs(terms).zip(&terms.entries) {
            blocks[block][class as usize % LANES] += term as f32;
        }
        Self { classes, places, blocks }
    }

    /// Overwrites the `sums` of each class over some words, each so many times. Zeros may follow them.
    pub fn add_up(&self, words: &[(usize, f64)], sums: &mut Vec<f64>) {
        sums.clear();
        sums.resize(self.classes.next_multiple_of(LANES), 0.0);
        words.iter().for_each(|&(word, _)| self.places.fetch(word, &self.blocks));
        vectorized!(_ => add_up(&self.places, &self.blocks, words, sums.as_chunks_mut().0));
    }
}

#[inline(always)]
fn add_up(
    places: &Places,
    blocks: &[[f32; LANES]],
    words: &[(usize, f64)],
    sums: &mut [[f64; LANES]],
) {
    for &(word, times) in words {
        let (own, groups) = places.of(word);
        // Many classes side by side fill whole vectors.
        if groups.len() == sums.len() && sums.len() > 2 {
            for (sum, &term) in sums.as_flattened_mut().iter_mut().zip(blocks[own].as_flattened()) {
                *sum += times * f64::from(term);
            }
            continue;
        }
        for (terms, &group) in blocks[own].iter().zip(groups) {
            let sums = &mut sums[group as usize];
            *sums = std::array::from_fn(|lane| sums[lane] + times * f64::from(terms[lane]));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::random::SplitMix;

    #[test]
    fn equals_the_plain_loop() {
        let mut random = SplitMix(1);
        for classes in [1, 2, 5, 9, 70] {
            // From words that no class holds to those that all do.
            let mut table = ByColumn { starts: vec![0], entries: Vec::new() };
            for word in 0..40_u8 {
                for class in 0..classes as u32 {
                    if random.fraction() < (f32::from(word) / 39.0).powi(3) {
                        table.entries.push((class, random.fraction().into()));
                    }
                }
                table.starts.push(table.entries.len());
            }
            let words: Vec<_> = (0..40).map(|word| (word, random.below(4) as f64)).collect();
            let mut plain = vec![0.0; classes];
            for &(word, times) in &words {
                for &(class, term) in table.column(word) {
                    plain[class as usize] += times * term;
                }
            }
            let mut sums = vec![1.0];
            WordTerms::new(&table, classes).add_up(&words, &mut sums);
            assert_eq!(sums[..classes], plain);
        }
    }
}
