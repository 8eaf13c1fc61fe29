//! Scoring against many classes, most of which have never seen a given word. Memory follows the
//! pairs of class and word that occur.

use super::{
    Lanes, Scorer, Scratch, Suspect, linear, presence,
    rows::{LabelledRows, Matrix, Precision},
};
use crate::math::{
    counts::{ByColumn, Sums},
    smoothing::Term,
};

/// A term for each class and word, as the sum of one for the class, one for the word if there are
/// such, and one for the pair if it occurs.
pub struct PairTable {
    of_class: Vec<Term>,
    of_word: Vec<Term>,
    of_pair: ByColumn<Term>,
}

impl PairTable {
    /// `of_pair` takes a word, a class and their count.
    pub fn new(
        of_class: Vec<Term>,
        of_word: Vec<Term>,
        counts: &ByColumn,
        of_pair: impl Fn(usize, usize, f64) -> Term,
    ) -> Self {
        let mut entries = Vec::with_capacity(counts.entries.len());
        for word in 0..counts.starts.len() - 1 {
            let pairs = counts.column(word).iter();
            entries
                .extend(pairs.map(|&(class, count)| (class, of_pair(word, class as usize, count))));
        }
        Self { of_class, of_word, of_pair: ByColumn { starts: counts.starts.clone(), entries } }
    }

    fn of_word(&self, word: usize) -> Term {
        self.of_word.get(word).copied().unwrap_or_default()
    }

    fn term(&self, class: usize, word: usize) -> Term {
        let pairs = self.of_pair.column(word);
        let place = pairs.binary_search_by_key(&class, |&(class, _)| class as usize);
        self.of_class[class] + self.of_word(word) + place.map_or(Term::NEUTRAL, |at| pairs[at].1)
    }

    /// Adds the terms of the words that `for_each_word` gives, each times its amount.
    fn add(
        &self,
        lanes: Lanes,
        scores: &mut [f64],
        for_each_word: impl FnOnce(&mut dyn FnMut(usize, f64)),
    ) {
        let mut total = 0.0;
        let mut of_words = Term::NEUTRAL;
        for_each_word(&mut |word, amount| {
            total += amount;
            of_words += self.of_word(word) * amount;
            for &(class, term) in self.of_pair.column(word) {
                lanes.add(scores, class as usize, term * amount);
            }
        });
        if total != 0.0 {
            for (class, &term) in self.of_class.iter().enumerate() {
                lanes.add(scores, class, term * total + of_words);
            }
        }
    }
}

/// What a family makes of a cell.
#[derive(Clone, Copy)]
pub enum Reading {
    /// Whether it is above this threshold.
    Presence(Option<f64>),
    Occurrences,
}

impl Reading {
    /// How often the cell holds its word.
    fn amount(self, value: f64, precision: Precision) -> f64 {
        match self {
            Self::Presence(threshold) => f64::from(value > presence::cut_at(threshold, precision)),
            Self::Occurrences => linear::clean(value),
        }
    }

    fn is_invalid(self, value: f64) -> bool {
        match self {
            Self::Presence(threshold) => presence::is_invalid(threshold, value),
            Self::Occurrences => linear::is_invalid(value),
        }
    }

    /// Counts sparse rows into a table of pairs, if it is to stay one and every value is there and
    /// valid. Says whether it did.
    pub(super) fn count(self, sums: &mut Sums, batch: LabelledRows) -> bool {
        let Some(csr) = batch.matrix.sparse() else { return false };
        let is_odd = |&value: &f64| value.is_nan() || self.is_invalid(value);
        if !sums.counts.stays_sparse(csr.columns.len() / 4)
            || csr.doubles(&mut Vec::new()).iter().any(is_odd)
        {
            return false;
        }
        // Only a query's counts are cut to a size that scores can hold.
        let amount = |value: f64| match self {
            Self::Presence(_) => self.amount(value, batch.matrix.precision),
            Self::Occurrences => value,
        };
        let mut entries = vec![Vec::new(); sums.counts.shape().0];
        batch.for_each_sparse_row(|class, weight, row| {
            batch.matrix.for_each_in_row(row, |column, value| {
                entries[class].push((column, weight * amount(value)));
            });
        });
        for (class, entries) in entries.into_iter().enumerate().filter(|(_, new)| !new.is_empty()) {
            sums.counts.add_pairs(class, entries.into_iter());
        }
        true
    }

    /// Counts the missing cells of one row, and says whether it has an invalid one.
    pub(super) fn count_missing(self, sums: &mut Sums, batch: LabelledRows, row: usize) -> Suspect {
        let mut suspect = false;
        batch.matrix.for_each_in_row(row, |column, value| {
            suspect |= self.is_invalid(value);
            if value.is_nan() {
                sums.missing_mut()[batch.classes[row] as usize][column] += batch.weight(row);
            }
        });
        suspect
    }
}

pub struct PairScorer {
    lanes: Lanes,
    reading: Reading,
    is_word: Vec<bool>,
    /// What each occurrence of a word adds.
    occurrence: PairTable,
    /// What a word adds just by not being missing, in a family where absent words count.
    known: Option<PairTable>,
    empty_row: Vec<f64>,
}

impl PairScorer {
    pub fn new(
        lanes: Lanes,
        reading: Reading,
        is_word: Vec<bool>,
        occurrence: PairTable,
        known: Option<PairTable>,
    ) -> Self {
        let mut empty_row = vec![0.0; lanes.stride()];
        if let Some(known) = &known {
            known.add(lanes, &mut empty_row, |add| {
                for word in (0..is_word.len()).filter(|&word| is_word[word]) {
                    add(word, 1.0);
                }
            });
        }
        Self { lanes, reading, is_word, occurrence, known, empty_row }
    }
}

impl Scorer for PairScorer {
    fn lanes(&self) -> Lanes {
        self.lanes
    }

    fn score(&self, block: Matrix, _scratch: &mut Scratch, scores: &mut [f64]) -> Suspect {
        let mut suspect = false;
        for (row, scores) in scores.chunks_exact_mut(self.lanes.stride()).enumerate() {
            scores.copy_from_slice(&self.empty_row);
            self.occurrence.add(self.lanes, scores, |add| {
                block.for_each_in_row(row, |word, value| {
                    suspect |= self.reading.is_invalid(value);
                    let amount = self.reading.amount(value, block.precision);
                    if amount != 0.0 && self.is_word[word] {
                        add(word, amount);
                    }
                });
            });
            let Some(known) = &self.known else { continue };
            known.add(self.lanes, scores, |add| {
                block.for_each_in_row(row, |word, value| {
                    if value.is_nan() && self.is_word[word] {
                        add(word, -1.0);
                    }
                });
            });
        }
        suspect
    }

    fn term(&self, class: usize, word: usize, value: f64, precision: Precision) -> Term {
        if value.is_nan() || !self.is_word[word] {
            return Term::NEUTRAL;
        }
        let known = self.known.as_ref().map_or(Term::NEUTRAL, |known| known.term(class, word));
        known + self.occurrence.term(class, word) * self.reading.amount(value, precision)
    }

    fn telling_values(&self, _class: usize, word: usize) -> Vec<f64> {
        let value = match self.reading {
            Reading::Presence(threshold) => presence::present_value(threshold),
            Reading::Occurrences => 1.0,
        };
        if self.is_word[word] { vec![value] } else { Vec::new() }
    }
}
