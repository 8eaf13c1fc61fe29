//! Scoring by the mean term of the strong words that a row holds.

use foldhash::HashMap;

use super::{
    Lanes, Scorer, Scratch, Source, Suspect,
    rows::{Matrix, Precision},
};
use crate::math::{counts::Sums, smoothing::Term};

/// Most words are rare and have the same counts as many others. Those share a row of terms.
pub struct MeanScorer {
    classes: usize,
    /// For each word, its row. Row 0 is that of the words that are left out.
    rows: Vec<u32>,
    terms: Vec<f64>,
}

impl MeanScorer {
    /// `terms_of` turns each class's share of messages with a word into its term, given the weight of
    /// all those messages. It says whether the word is strong.
    pub fn new(sums: &Sums, source: Source, terms_of: impl Fn(&mut [f64], f64) -> bool) -> Self {
        let classes = source.classes();
        let counts = sums.counts.by_column();
        let mut terms = vec![0.0; classes];
        let mut known = HashMap::<Vec<u64>, u32>::default();
        let mut key = Vec::new();
        let row = |word: usize| {
            let pairs = Some(counts.column(word))
                .filter(|pairs| source.keeps(word) && !pairs.is_empty())?;
            let observed =
                |class: u32| sums.observed(class as usize, word, source.weights[class as usize]);
            key.clear();
            key.extend(pairs.iter().flat_map(|&(class, count)| {
                [class.into(), count.to_bits(), observed(class).to_bits()]
            }));
            if let Some(&row) = known.get(&key) {
                return Some(row);
            }
            let mut shares = vec![0.0; classes];
            for &(class, count) in pairs.iter() {
                shares[class as usize] = (count / observed(class)).clamp(f64::MIN_POSITIVE, 1.0);
            }
            let is_strong = terms_of(&mut shares, pairs.iter().map(|&(_, count)| count).sum());
            let row = if is_strong { (terms.len() / classes) as u32 } else { 0 };
            terms.extend(shares.into_iter().filter(|_| is_strong));
            known.insert(key.clone(), row);
            Some(row)
        };
        let rows = (0..source.width).map(row).map(Option::unwrap_or_default).collect();
        Self { classes, rows, terms }
    }

    /// The terms of a cell, if it holds a strong word.
    #[inline]
    fn terms(&self, word: usize, value: f64) -> Option<&[f64]> {
        let row = self.rows[word] as usize;
        (value > 0.0 && row > 0).then(|| &self.terms[row * self.classes..][..self.classes])
    }
}

impl Scorer for MeanScorer {
    fn lanes(&self) -> Lanes {
        Lanes { classes: self.classes, has_zeros: false }
    }

    fn score(&self, block: Matrix, _scratch: &mut Scratch, scores: &mut [f64]) -> Suspect {
        let mut suspect = false;
        scores.fill(0.0);
        for (row, scores) in scores.chunks_exact_mut(self.lanes().stride()).enumerate() {
            let mut strong = 0.0;
            block.for_each_in_row(row, |word, value| {
                suspect |= value.is_infinite();
                if let Some(terms) = self.terms(word, value) {
                    for (score, term) in scores.iter_mut().zip(terms) {
                        *score += term;
                    }
                    strong += 1.0;
                }
            });
            for score in scores.iter_mut() {
                *score /= f64::max(strong, 1.0);
            }
        }
        suspect
    }

    fn term(&self, class: usize, word: usize, value: f64, _precision: Precision) -> Term {
        Term::finite(self.terms(word, value).map_or(0.0, |terms| terms[class]))
    }

    fn scale(&self, cells: &[(usize, f64)]) -> f64 {
        1.0 / cells
            .iter()
            .filter(|&&(word, value)| self.terms(word, value).is_some())
            .count()
            .max(1) as f64
    }

    fn telling_values(&self, _class: usize, word: usize) -> Vec<f64> {
        self.terms(word, 1.0).map(|_| 1.0).into_iter().collect()
    }
}
