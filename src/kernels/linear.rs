//! Counting rows of counts, and scoring them against a full table of weights.

use super::{
    Lanes, Scorer, Scratch, Suspect,
    pairs::Reading,
    rows::{LabelledRows, Matrix, Precision, Storage},
    vectors::{add_counts, add_missing, any_not_finite, any_sign, positive},
    weights::Weights,
};
use crate::math::{counts::Sums, smoothing::Term};

/// Larger counts in a query are cut to this, so that no score overflows.
pub const LARGEST_COUNT: f64 = 1e280;

pub fn is_invalid(value: f64) -> bool {
    value < 0.0 || value.is_infinite()
}

/// The count that a query's value is scored as.
#[inline(always)]
pub fn clean(value: f64) -> f64 {
    positive(value).min(LARGEST_COUNT)
}

pub fn count(stats: &mut Sums, batch: LabelledRows) -> Suspect {
    if Reading::Occurrences.count(stats, batch) {
        return false;
    }
    let mut suspect = false;
    if batch.matrix.sparse().is_some() {
        batch.for_each_sparse_row(|class, weight, row| {
            let counts = &mut stats.counts.full_mut()[class][..];
            let mut changed = 0;
            batch.matrix.for_each_in_row(row, |column, value| {
                counts[column] += weight * positive(value);
                changed |= positive(value).to_bits() ^ value.to_bits();
            });
            if changed != 0 {
                suspect |= Reading::Occurrences.count_missing(stats, batch, row);
            }
        });
    } else {
        vectorized!(_ => batch.for_each_dense_row(
            #[inline(always)]
            |class, weight, values| {
                if add_counts(&mut stats.counts.full_mut()[class], values, weight) {
                    add_missing(&mut stats.missing_mut()[class], values, weight);
                    suspect |= values.iter().fold(false, |any, &value| any | (value < 0.0));
                }
            }
        ));
    }
    stats.tidy();
    // An infinity shows in the sums, so the loops above need not look for one. The smaller of the
    // sums and the values is searched.
    let sums = stats.counts.full_mut();
    let search_sums = || sums.iter().any(|counts| vectorized!(_ => any_not_finite(counts)));
    match batch.matrix.sparse().filter(|csr| csr.columns.len() < sums.len() * csr.width) {
        Some(csr) => suspect || any_not_finite(csr.doubles(&mut Vec::new())),
        None => suspect || search_sums(),
    }
}

pub struct LinearScorer {
    lanes: Lanes,
    weights: Weights,
    is_word: Vec<bool>,
}

impl LinearScorer {
    /// `term` gives what one occurrence adds, for a class and a column that is a word.
    pub fn new(lanes: Lanes, is_word: &[bool], term: impl Fn(usize, usize) -> Term) -> Self {
        let mut weights = Weights::new(is_word.len(), lanes.used());
        let mut row = vec![0.0; lanes.stride()];
        for column in (0..is_word.len()).filter(|&column| is_word[column]) {
            for class in 0..lanes.classes {
                lanes.set(&mut row, class, term(class, column));
            }
            weights.set_row(column, &row);
        }
        Self { lanes, weights, is_word: is_word.to_vec() }
    }
}

impl Scorer for LinearScorer {
    fn lanes(&self) -> Lanes {
        self.lanes
    }

    /// Multiplies first and checks afterwards: a NaN or an infinity shows in the scores.
    fn score(&self, block: Matrix, scratch: &mut Scratch, scores: &mut [f64]) -> Suspect {
        if let (Storage::Double(view), true) = (block.storage, block.is_column_major()) {
            scores.fill(0.0);
            if !self.weights.add_columns(view, scores) && !vectorized!(_ => any_not_finite(scores))
            {
                return false;
            }
        }
        let stride = self.lanes.stride();
        let mut suspect = false;
        for (rows, tile) in block.tiles() {
            let scores = &mut scores[rows.start * stride..rows.end * stride];
            let multiply = |values: &[f64], scores: &mut [f64]| {
                scores.fill(0.0);
                match tile.sparse() {
                    Some(csr) => self.weights.add_sparse(csr.starts, csr.columns, values, scores),
                    None => self.weights.add_dense(values, tile.upcoming(), scores),
                }
            };
            let values = match tile.sparse() {
                Some(csr) => csr.doubles(&mut scratch.converted),
                None => tile.dense(&mut scratch.converted),
            };
            multiply(values, scores);
            if vectorized!(_ => any_sign(values) || any_not_finite(scores)) {
                suspect |= values.iter().any(|&value| is_invalid(value));
                scratch.cleaned.clear();
                scratch.cleaned.extend(values.iter().map(|&value| clean(value)));
                multiply(&scratch.cleaned, scores);
            }
        }
        suspect
    }

    fn term(&self, class: usize, column: usize, value: f64, _precision: Precision) -> Term {
        self.weights.term(self.lanes, column, class) * clean(value)
    }

    fn telling_values(&self, _class: usize, column: usize) -> Vec<f64> {
        if self.is_word[column] { vec![1.0] } else { Vec::new() }
    }
}
