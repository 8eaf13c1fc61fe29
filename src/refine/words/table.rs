//! What the words of a text add to the score of each class.

use crate::{
    kernels::{Scratch, rows::Matrix, word_terms::WordTerms},
    math::counts::ByColumn,
    refine::examples::for_each_word,
};

/// The sum of a row's words, over a power of their mass.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct WordTable<T = ByColumn> {
    pub field: usize,
    /// If set, a value above this counts as 1 and any other as 0.
    pub threshold: Option<f64>,
    /// A word adds `common` to each class, and its `terms` to the classes that hold it.
    pub terms: T,
    pub common: Vec<f64>,
    /// For each word. One of no mass is left out.
    pub masses: Vec<f32>,
    pub power: f64,
}

/// A table that is ready to score.
pub type WordScorer = WordTable<WordTerms>;

impl WordScorer {
    pub fn divisor(&self, mass: f64) -> f64 {
        mass.max(1.0).powf(self.power)
    }

    #[inline]
    pub fn for_each_word(&self, rows: &[Matrix], row: usize, mut visit: impl FnMut(usize, f64)) {
        for_each_word(
            rows[self.field],
            row,
            self.threshold,
            #[inline(always)]
            |word, amount| {
                if self.masses[word] > 0.0 {
                    visit(word, amount);
                }
            },
        );
    }

    /// Adds what one word gives each class, `times` over.
    pub fn add_word(&self, word: usize, times: f64, scores: &mut [f64]) {
        self.add_words(
            times,
            1.0,
            &mut Scratch { words: vec![(word, times)], ..Scratch::default() },
            scores,
        );
    }

    pub fn add_row(&self, rows: &[Matrix], row: usize, scratch: &mut Scratch, scores: &mut [f64]) {
        let words = &mut scratch.words;
        words.clear();
        let mut size = 0.0;
        let mut mass = 0.0;
        self.for_each_word(
            rows,
            row,
            #[inline(always)]
            |word, amount| {
                size += amount;
                mass += amount * f64::from(self.masses[word]);
                words.push((word, amount));
            },
        );
        self.add_words(size, self.divisor(mass), scratch, scores);
    }

    /// Adds the `words` of the scratch. `size` is the sum of their amounts.
    fn add_words(&self, size: f64, divisor: f64, scratch: &mut Scratch, scores: &mut [f64]) {
        let Scratch { words, common_words, cleaned: sums, .. } = scratch;
        self.terms.add_up(words, common_words, sums);
        for ((score, sum), common) in scores.iter_mut().zip(&*sums).zip(&self.common) {
            *score += (sum + size * common) / divisor;
        }
    }
}

impl WordTable {
    pub fn into_scorer(self) -> WordScorer {
        let Self { field, threshold, mut terms, common, masses, power } = self;
        // Fixed terms keep their order when their classes get other places.
        for ends in terms.starts.windows(2) {
            terms.entries[ends[0]..ends[1]].sort_by_key(|&(class, _)| class);
        }
        let terms = WordTerms::new(&terms, common.len());
        WordTable { field, threshold, terms, common, masses, power }
    }

    /// The same with the classes in another order. `classes` has the old index of each.
    pub fn reordered(&self, classes: &[Option<usize>]) -> Self {
        let mut table = self.clone();
        let mut places = vec![0; self.common.len()];
        for (place, &old) in classes.iter().flatten().enumerate() {
            table.common[place] = self.common[old];
            places[old] = place as u32;
        }
        for (class, _) in &mut table.terms.entries {
            *class = places[*class as usize];
        }
        table
    }
}
