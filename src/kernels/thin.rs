//! Scoring against many classes, most of which have never seen a given word. Memory follows the
//! pairs of class and word that occur.

use std::panic::{RefUnwindSafe, UnwindSafe};

use crate::{
    engine::{Scorer, Scratch, Suspect},
    math::{lanes::Lanes, term::Term},
    rows::{Matrix, Precision},
    statistics::ByColumn,
};

/// A term for each class and word, as the sum of one for the class, one for the word if there are
/// such, and one for the pair if it occurs.
pub struct ThinTable {
    of_class: Vec<Term>,
    of_word: Vec<Term>,
    of_pair: ByColumn<Term>,
}

impl ThinTable {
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
pub trait Reading: Send + Sync + RefUnwindSafe + UnwindSafe {
    /// How often the cell holds its word, and 1 if it is missing.
    fn amounts(&self, value: f64, precision: Precision) -> [f64; 2];
    fn is_invalid(&self, value: f64) -> bool;
    fn telling_value(&self) -> f64;
}

pub struct ThinScorer<R> {
    lanes: Lanes,
    reading: R,
    is_word: Vec<bool>,
    /// What each occurrence of a word adds.
    occurrence: ThinTable,
    /// What a word adds just by not being missing, in a family where absent words count.
    known: Option<ThinTable>,
    empty_row: Vec<f64>,
}

impl<R: Reading> ThinScorer<R> {
    pub fn new(
        lanes: Lanes,
        reading: R,
        is_word: Vec<bool>,
        occurrence: ThinTable,
        known: Option<ThinTable>,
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

impl<R: Reading> Scorer for ThinScorer<R> {
    fn lanes(&self) -> Lanes {
        self.lanes
    }

    fn score(&self, block: Matrix, _scratch: &mut Scratch, scores: &mut [f64]) -> Suspect {
        let mut suspect = false;
        for (row, scores) in scores.chunks_exact_mut(self.lanes.stride()).enumerate() {
            scores.copy_from_slice(&self.empty_row);
            for (side, table, sign) in
                [(0, Some(&self.occurrence), 1.0), (1, self.known.as_ref(), -1.0)]
            {
                let Some(table) = table else { continue };
                table.add(self.lanes, scores, |add| {
                    block.for_each_in_row(row, |word, value| {
                        suspect |= self.reading.is_invalid(value);
                        let amount = self.reading.amounts(value, block.precision)[side];
                        if amount != 0.0 && self.is_word[word] {
                            add(word, sign * amount);
                        }
                    });
                });
            }
        }
        suspect
    }

    fn term(&self, class: usize, word: usize, value: f64, precision: Precision) -> Term {
        if value.is_nan() || !self.is_word[word] {
            return Term::NEUTRAL;
        }
        let known = self.known.as_ref().map_or(Term::NEUTRAL, |known| known.term(class, word));
        known + self.occurrence.term(class, word) * self.reading.amounts(value, precision)[0]
    }

    fn telling_values(&self, _class: usize, word: usize) -> Vec<f64> {
        if self.is_word[word] { vec![self.reading.telling_value()] } else { Vec::new() }
    }
}
