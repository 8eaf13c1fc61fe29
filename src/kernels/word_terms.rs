//! The term of each word for each class, for scoring texts.

use fearless_simd::{f64x4, prelude::*};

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
    /// `common` is a buffer.
    pub fn add_up(
        &self,
        words: &[(usize, f64)],
        common: &mut Vec<(usize, f64)>,
        sums: &mut Vec<f64>,
    ) {
        sums.clear();
        sums.resize(self.classes.next_multiple_of(LANES), 0.0);
        common.clear();
        words.iter().for_each(|&(word, _)| self.places.fetch(word, &self.blocks));
        vectorized!(simd => self.add_each(simd, words, common, sums.as_chunks_mut().0));
    }

    #[inline(always)]
    fn add_each<S: Simd>(
        &self,
        simd: S,
        words: &[(usize, f64)],
        common: &mut Vec<(usize, f64)>,
        sums: &mut [[f64; LANES]],
    ) {
        for &(word, times) in words {
            let (own, groups) = self.places.of(word);
            if groups.len() == sums.len() {
                common.push((own.start, times));
                continue;
            }
            for (terms, &group) in self.blocks[own].iter().zip(groups) {
                let sums = &mut sums[group as usize];
                (f64x4::load_array_ref(simd, sums) + widened(simd, terms) * times)
                    .store_array(sums);
            }
        }
        // The words that have all blocks come last, with the sums of a few groups at a time in registers.
        let mut first = 0;
        while first < sums.len() {
            let blocks = &self.blocks[first.min(self.blocks.len())..];
            first += match &mut sums[first..] {
                sums if sums.len() >= 8 => add_panel::<S, 8>(simd, blocks, common, sums),
                sums if sums.len() >= 3 => add_panel::<S, 3>(simd, blocks, common, sums),
                sums => add_panel::<S, 1>(simd, blocks, common, sums),
            };
        }
    }
}

#[inline(always)]
fn widened<S: Simd>(simd: S, terms: &[f32; LANES]) -> f64x4<S> {
    f64x4::load_array_ref(simd, &std::array::from_fn(|lane| terms[lane].into()))
}

/// Adds to the first `N` sums the blocks from each of some `starts`, so many times. Returns `N`.
#[inline(always)]
fn add_panel<S: Simd, const N: usize>(
    simd: S,
    blocks: &[[f32; LANES]],
    starts: &[(usize, f64)],
    sums: &mut [[f64; LANES]],
) -> usize {
    let mut panel = [f64x4::splat(simd, 0.0); N];
    for &(start, times) in starts {
        for (sum, terms) in panel.iter_mut().zip(&blocks[start..start + N]) {
            *sum += widened(simd, terms) * times;
        }
    }
    for (sums, own) in sums.iter_mut().zip(panel) {
        (f64x4::load_array_ref(simd, sums) + own).store_array(sums);
    }
    N
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::random::SplitMix;

    #[test]
    fn equals_the_plain_loop() {
        let mut random = SplitMix(1);
        for classes in [1, 2, 5, 9, 70, 81] {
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
            WordTerms::new(&table, classes).add_up(&words, &mut Vec::new(), &mut sums);
            assert_eq!(sums[..classes], plain);
        }
    }
}
