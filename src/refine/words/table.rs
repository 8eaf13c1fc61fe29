//! What the words of a text add to the score of each class.

use crate::{kernels::rows::Matrix, math::counts::ByColumn, refine::examples::for_each_word};

/// The sum of a row's words, over a power of their mass.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct WordTable {
    pub field: usize,
    /// If set, a value above this counts as 1 and any other as 0.
    pub threshold: Option<f64>,
    /// A word adds `common` to each class, and its `terms` to the classes that hold it.
    pub terms: ByColumn,
    pub common: Vec<f64>,
    /// For each word. One of no mass is left out.
    pub masses: Vec<f32>,
    pub power: f64,
}

impl WordTable {
    pub fn divisor(&self, mass: f64) -> f64 {
        mass.max(1.0).powf(self.power)
    }

    #[inline]
    pub fn for_each_word(&self, rows: &[Matrix], row: usize, mut visit: impl FnMut(usize, f64)) {
        for_each_word(rows[self.field], row, self.threshold, |word, amount| {
            if self.masses[word] > 0.0 {
                visit(word, amount);
            }
        });
    }

    /// Adds what one word gives each class, `times` over.
    pub fn add_word(&self, word: usize, times: f64, scores: &mut [f64]) {
        for (score, common) in scores.iter_mut().zip(&self.common) {
            *score += times * common;
        }
        for &(class, term) in self.terms.column(word) {
            scores[class as usize] += times * term;
        }
    }

    /// `sums` is a buffer.
    pub fn add_row(&self, rows: &[Matrix], row: usize, sums: &mut Vec<f64>, scores: &mut [f64]) {
        sums.clear();
        sums.resize(self.common.len(), 0.0);
        let mut size = 0.0;
        let mut mass = 0.0;
        self.for_each_word(rows, row, |word, amount| {
            size += amount;
            mass += amount * f64::from(self.masses[word]);
            for &(class, term) in self.terms.column(word) {
                sums[class as usize] += amount * term;
            }
        });
        let divisor = self.divisor(mass);
        for ((score, sum), common) in scores.iter_mut().zip(&*sums).zip(&self.common) {
            *score += (sum + size * common) / divisor;
        }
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
