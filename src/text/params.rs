//! How text is cut into words, and which words count.

use std::collections::BTreeSet;

use crate::error::{Error, Result};

/// Which of the words that were seen are used.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WordRule {
    pub fewest_documents: u64,
    /// Of more words than this, those in the most messages stay, and then the first.
    pub most_words: Option<usize>,
}

/// The longest n-gram: past this, every phrase is unique.
const LONGEST_NGRAM: usize = 16;

/// The parameters of a [`Vectorizer`](super::Vectorizer).
///
/// A word is a run of Unicode letters, digits and underscores.
///
/// | Name | Default | Range |
/// |---|---|---|
/// | [`lowercase`](Self::lowercase) | `true` | |
/// | [`min_length`](Self::min_length) | 2 | ≥ 1 |
/// | [`stop_words`](Self::stop_words) | none | |
/// | [`ngrams`](Self::ngrams) | 1 to 1 | 1 ≤ shortest ≤ longest ≤ 16 |
/// | [`min_documents`](Self::min_documents) | 1 | ≥ 1 |
/// | [`presence`](Self::presence) | `false` | |
/// | [`vocabulary`](Self::vocabulary) | learned | distinct words |
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
#[must_use]
pub struct VectorizerParams {
    pub(super) lowercase: bool,
    pub(super) min_length: usize,
    pub(super) stop_words: BTreeSet<String>,
    pub(super) ngrams: (usize, usize),
    pub(super) min_documents: usize,
    pub(super) presence: bool,
    pub(super) vocabulary: Option<Vec<String>>,
}

impl Default for VectorizerParams {
    fn default() -> Self {
        Self {
            lowercase: true,
            min_length: 2,
            stop_words: BTreeSet::new(),
            ngrams: (1, 1),
            min_documents: 1,
            presence: false,
            vocabulary: None,
        }
    }
}

impl VectorizerParams {
    /// Whether to lower-case the text, the stop words and a fixed vocabulary.
    pub fn lowercase(self, lowercase: bool) -> Self {
        Self { lowercase, ..self }
    }

    /// The fewest characters in a word.
    pub fn min_length(self, min_length: usize) -> Self {
        Self { min_length, ..self }
    }

    /// Words to drop, before n-grams are formed.
    pub fn stop_words(self, words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { stop_words: words.into_iter().map(Into::into).collect(), ..self }
    }

    /// Counts every run of `shortest` to `longest` words, joined by spaces.
    pub fn ngrams(self, shortest: usize, longest: usize) -> Self {
        Self { ngrams: (shortest, longest), ..self }
    }

    /// The fewest training messages that a word must occur in. A fixed vocabulary ignores it.
    pub fn min_documents(self, min_documents: usize) -> Self {
        Self { min_documents, ..self }
    }

    /// Whether a word counts as 1 however often a message repeats it.
    pub fn presence(self, presence: bool) -> Self {
        Self { presence, ..self }
    }

    /// Makes these words the columns, in this order, and never learns others.
    pub fn vocabulary(self, words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { vocabulary: Some(words.into_iter().map(Into::into).collect()), ..self }
    }

    pub(super) fn fold_case(&self, word: &str) -> String {
        if self.lowercase { word.to_lowercase() } else { word.to_owned() }
    }

    /// Which words count, unless the columns are fixed.
    pub(crate) fn word_rule(&self) -> Option<WordRule> {
        let rule = WordRule { fewest_documents: self.min_documents as u64, most_words: None };
        self.vocabulary.is_none().then_some(rule)
    }

    pub(crate) fn check(&self) -> Result<()> {
        let (shortest, longest) = self.ngrams;
        if shortest == 0 || shortest > longest || longest > LONGEST_NGRAM {
            return Err(Error::parameter(
                "ngrams",
                format!("{shortest} to {longest}"),
                format!("a range within 1 to {LONGEST_NGRAM}"),
            ));
        }
        for (name, value) in
            [("min_length", self.min_length), ("min_documents", self.min_documents)]
        {
            if value == 0 {
                return Err(Error::parameter(name, value, "at least 1"));
            }
        }
        let mut seen = BTreeSet::new();
        match self.vocabulary.iter().flatten().find(|word| !seen.insert(self.fold_case(word))) {
            Some(word) => {
                Err(Error::parameter("vocabulary", format!("{word:?} twice"), "distinct words"))
            }
            None => Ok(()),
        }
    }
}

impl std::fmt::Display for VectorizerParams {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (what, case) = (
            if self.presence { "presence" } else { "counts" },
            if self.lowercase { "lower-cased " } else { "" },
        );
        write!(
            f,
            "{what} of {case}words of {}+ characters, n-grams {} to {}, ",
            self.min_length, self.ngrams.0, self.ngrams.1
        )?;
        match self.word_rule() {
            Some(WordRule { fewest_documents: fewest, .. }) => {
                write!(f, "in {fewest}+ messages, {} stop words", self.stop_words.len())
            }
            None => write!(f, "fixed vocabulary, {} stop words", self.stop_words.len()),
        }
    }
}
