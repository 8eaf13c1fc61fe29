//! Which words a bag keeps once it has too many: those that are common, or were met lately.
//!
//! By their counts alone, the words of the first years would keep out all new ones.

use crate::{
    math::{counts::find_each, random::Digest},
    words::Vocabulary,
};

/// When each word was last learned. Time is in the words of all rows that have been learned since the
/// fit, so that a flood of new words grows old as fast as it comes.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct Recency {
    pub now: u64,
    /// For each word. Those past the end have not been learned since the fit.
    pub words: Vec<u64>,
}

impl Recency {
    pub fn of(&self, word: usize) -> u64 {
        self.words.get(word).copied().unwrap_or(0)
    }

    pub fn set(&mut self, word: usize, time: u64) {
        if time > 0 {
            self.words.resize(self.words.len().max(word + 1), 0);
            self.words[word] = time;
        }
    }

    /// Notes that the rows of `learned` have been added to `all`. Their words date from the middle of
    /// those rows: else one large batch would outweigh all that came before.
    pub fn advance(&mut self, learned: &Vocabulary, all: &Vocabulary) {
        let span = learned.iter().fold(0, |sum: u64, (_, documents)| sum.saturating_add(documents));
        self.now = self.now.saturating_add(span);
        for word in find_each(&learned.words, &all.words).into_iter().flatten() {
            self.set(word, self.now - span / 2);
        }
    }

    /// Marks the `most` words that are worth most, of more than that. A word's worth is the rows that
    /// hold it, over its age. Ties go by lot, so that no script is dropped first.
    pub fn worthiest(&self, vocabulary: &Vocabulary, most: usize) -> Vec<bool> {
        let rank = |(word, (name, documents)): (usize, (&String, u64))| {
            let age = self.now.saturating_sub(self.of(word)) as f64 + 1.0;
            (documents as f64 / age, Digest::of_bytes(name.as_bytes()), word)
        };
        let mut ranks: Vec<_> = vocabulary.iter().enumerate().map(rank).collect();
        ranks.select_nth_unstable_by(most, |a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        let mut is_kept = vec![false; ranks.len()];
        ranks[..most].iter().for_each(|&(_, _, word)| is_kept[word] = true);
        is_kept
    }
}
