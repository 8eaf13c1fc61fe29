//! Words, the number of messages that hold each, and which of them count.

use std::sync::{Arc, OnceLock};

use super::{
    VectorizerParams, WordRule,
    count::{CutTexts, index, look_up},
};
use crate::{
    error::{Error, Result},
    kernels::{
        rows::{Matrix, SparseRows, sealed::Rows as _},
        word_index::WordIndex,
    },
    math::counts::Union,
};

/// For each word, the number of messages with a weight that hold it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Documents(pub Vec<u64>);

impl Documents {
    pub fn add_rows(&mut self, rows: Matrix, weights: Option<&[f32]>) {
        for row in (0..rows.rows()).filter(|&row| weights.is_none_or(|weights| weights[row] > 0.0))
        {
            rows.for_each_in_row(row, |word, _| self.0[word] += 1);
        }
    }

    /// The least number of messages that at most `most` words are in.
    pub fn fewest_for(&self, most: usize) -> u64 {
        if self.0.len() <= most {
            return 1;
        }
        *self.0.clone().select_nth_unstable_by_key(most, |&count| std::cmp::Reverse(count)).1 + 1
    }

    pub fn kept(&self, rule: WordRule) -> Vec<bool> {
        let mut kept: Vec<bool> =
            self.0.iter().map(|&count| count >= rule.fewest_documents).collect();
        if let Some(most) = rule.most_words.filter(|&most| most < kept.len()) {
            let mut order: Vec<usize> = (0..kept.len()).collect();
            let (_, &mut first_dropped, rest) = order
                .select_nth_unstable_by_key(most, |&word| (std::cmp::Reverse(self.0[word]), word));
            for &word in rest.iter().chain([&first_dropped]) {
                kept[word] = false;
            }
        }
        kept
    }
}

/// The words are the columns: in ascending order, or as a fixed vocabulary has them.
#[derive(Clone, Debug, Default)]
pub struct Vocabulary {
    /// A model shares these as its feature names.
    pub words: Arc<Vec<String>>,
    pub documents: Documents,
    index: OnceLock<Box<WordIndex>>,
}

impl PartialEq for Vocabulary {
    fn eq(&self, other: &Self) -> bool {
        (&self.words, &self.documents) == (&other.words, &other.documents)
    }
}

impl Vocabulary {
    pub fn new(words: impl Into<Arc<Vec<String>>>, documents: Vec<u64>) -> Self {
        Self { words: words.into(), documents: Documents(documents), index: OnceLock::new() }
    }

    /// The vocabulary of some messages, and their rows over it.
    pub fn count(texts: &CutTexts, weights: Option<&[f32]>) -> (Self, SparseRows) {
        let rows = texts.rows();
        let words: Vec<String> = texts.words().map(Into::into).collect();
        let mut documents = Documents(vec![0; words.len()]);
        documents.add_rows(rows.matrix(), weights);
        (Self::new(words, documents.0), rows)
    }

    /// For a vocabulary that was loaded.
    #[cfg(feature = "serde")]
    pub fn check(&self, params: &VectorizerParams) -> Result<()> {
        params.check()?;
        crate::error::expect_length("document counts", self.words.len(), self.documents.0.len())?;
        let is_sorted = || self.words.is_sorted_by(|a, b| a < b);
        if params.vocabulary.as_ref().map_or_else(is_sorted, |fixed| *fixed == *self.words) {
            Ok(())
        } else {
            Err(Error::model("the words are out of order"))
        }
    }

    pub fn index(&self, params: &VectorizerParams) -> &WordIndex {
        self.index.get_or_init(|| index(params, &self.words).into())
    }

    /// A row for each message. Unknown words are skipped.
    pub fn transform(&self, params: &VectorizerParams, texts: &[&str]) -> SparseRows {
        look_up(params, self.index(params), self.words.len(), texts)
    }

    /// The words that count, unless all do.
    pub fn kept(&self, params: &VectorizerParams) -> Option<Vec<bool>> {
        // Only the counts of a fold have words that none of their messages holds.
        let is_strict = |rule: &WordRule| {
            rule.fewest_documents > 1 || rule.most_words.is_some() || self.documents.0.contains(&0)
        };
        params.word_rule().filter(is_strict).map(|rule| self.documents.kept(rule))
    }

    pub fn union(&self, other: &Self) -> Union {
        if self.words == other.words {
            Union::same(self.words.len())
        } else {
            Union::of(&self.words, &other.words)
        }
    }

    /// Adds the words of another vocabulary in place, and says where all words went.
    pub fn absorb(&mut self, other: &Self) -> Union {
        let union = self.union(other);
        if !union.added.is_empty() {
            union.extend(Arc::make_mut(&mut self.words), &other.words);
            union.make_room(&mut self.documents.0);
            if let Some(index) = self.index.get_mut() {
                index.renumber(union.mover());
                for &place in &union.added {
                    index.insert(&self.words[place], place as u32);
                }
            }
        }
        for (&word, &documents) in union.theirs.iter().zip(&other.documents.0) {
            self.documents.0[word] = self.documents.0[word].saturating_add(documents);
        }
        union
    }

    /// Takes out the messages of another vocabulary. Says which of its words each of ours is.
    pub fn remove(&mut self, other: &Self) -> Result<Vec<Option<usize>>> {
        let union = self.union(other);
        for ((&place, word), &documents) in
            union.theirs.iter().zip(&*other.words).zip(&other.documents.0)
        {
            let ours =
                self.documents.0.get_mut(place).filter(|_| union.added.first() != Some(&place));
            let Some(ours) = ours.filter(|ours| **ours >= documents) else {
                return Err(Error::NeverLearned { place: format!("the word {word:?}") });
            };
            *ours -= documents;
        }
        Ok(union.their_items())
    }

    /// Keeps words by their column and their number of messages. If any go, gives the old column of
    /// each word that is left.
    pub fn retain(&mut self, is_kept: impl Fn(usize, u64) -> bool) -> Option<Vec<Option<usize>>> {
        let documents = &self.documents.0;
        let is_kept = |&word: &usize| is_kept(word, documents[word]);
        if (0..documents.len()).all(|word| is_kept(&word)) {
            return None;
        }
        let left: Vec<usize> = (0..documents.len()).filter(is_kept).collect();
        let words = Arc::make_mut(&mut self.words);
        let words: Vec<String> =
            left.iter().map(|&word| std::mem::take(&mut words[word])).collect();
        *self = Self::new(words, left.iter().map(|&word| documents[word]).collect());
        Some(left.into_iter().map(Some).collect())
    }

    /// Puts a word last, for a list that grows in the order of arrival.
    pub fn push(&mut self, word: String, documents: u64) {
        if let Some(index) = self.index.get_mut() {
            index.insert(&word, self.words.len() as u32);
        }
        Arc::make_mut(&mut self.words).push(word);
        self.documents.0.push(documents);
    }

    /// Each word with its number of messages.
    pub fn iter(&self) -> impl Iterator<Item = (&String, u64)> {
        self.words.iter().zip(self.documents.0.iter().copied())
    }

    pub fn collect<'a>(words: impl Iterator<Item = (&'a String, u64)>) -> Self {
        let (words, documents): (Vec<String>, _) =
            words.map(|(word, count)| (word.clone(), count)).unzip();
        Self::new(words, documents)
    }
}
