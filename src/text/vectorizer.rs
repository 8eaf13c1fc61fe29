//! A vocabulary that turns messages into sparse rows.

use std::{collections::BTreeMap, sync::OnceLock};

use super::{
    VectorizerParams,
    count::{Index, as_strs, count_words, documents, index, look_up},
};
use crate::{error::Result, rows::SparseRows};

/// Turns messages into sparse rows of word counts.
///
/// The columns are in ascending order of their words. Each later batch appends its new words, in
/// the same order, so a column never moves.
///
/// ```
/// use linfa_tally::text::Vectorizer;
///
/// let mut vectorizer = Vectorizer::params().fit(["to be or not to be"])?;
/// vectorizer.learn(["let it be"]);
/// assert_eq!(vectorizer.vocabulary(), ["be", "not", "or", "to", "it", "let"]);
/// let rows = vectorizer.transform(["To be? To sleep."]);
/// assert_eq!(rows.as_csr().to_dense().row(0).to_vec(), [1.0, 0.0, 0.0, 2.0, 0.0, 0.0]);
/// # Ok::<(), linfa_tally::NaiveBayesError>(())
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(try_from = "Stored")
)]
pub struct Vectorizer {
    params: VectorizerParams,
    words: Vec<String>,
    /// Words that too few messages have held so far, with the number of those.
    rare: BTreeMap<String, u64>,
    #[cfg_attr(feature = "serde", serde(skip))]
    index: OnceLock<Index>,
}

impl VectorizerParams {
    /// Learns the vocabulary of some messages.
    pub fn fit<'a, S: AsRef<str> + ?Sized + 'a>(
        &self,
        texts: impl IntoIterator<Item = &'a S>,
    ) -> Result<Vectorizer> {
        Ok(self.fit_all(&as_strs(texts))?.0)
    }

    /// [`fit`](Self::fit) and [`Vectorizer::transform`], in one pass unless rare words are dropped.
    pub fn fit_transform<'a, S: AsRef<str> + ?Sized + 'a>(
        &self,
        texts: impl IntoIterator<Item = &'a S>,
    ) -> Result<(Vectorizer, SparseRows)> {
        let texts = as_strs(texts);
        let (vectorizer, rows) = self.fit_all(&texts)?;
        let rows = if vectorizer.rare.is_empty() { rows } else { vectorizer.transform(texts) };
        Ok((vectorizer, rows))
    }

    /// The vectorizer, and rows that still include the rare words.
    fn fit_all(&self, texts: &[&str]) -> Result<(Vectorizer, SparseRows)> {
        self.check()?;
        let (words, rows) = count_words(self, texts);
        let mut vectorizer = Vectorizer {
            params: self.clone(),
            words: Vec::new(),
            rare: BTreeMap::new(),
            index: OnceLock::new(),
        };
        if self.vocabulary_rule().is_some_and(|fewest| fewest > 1) {
            vectorizer.admit(words.into_iter().zip(documents(&rows, None)));
        } else {
            vectorizer.words = words;
        }
        Ok((vectorizer, rows))
    }
}

impl Vectorizer {
    /// The default parameters, to adjust and then [`fit`](VectorizerParams::fit).
    pub fn params() -> VectorizerParams {
        VectorizerParams::default()
    }

    /// The word of each column.
    pub fn vocabulary(&self) -> &[String] {
        &self.words
    }

    /// A row for each message. Unknown words are skipped.
    pub fn transform<'a, S: AsRef<str> + ?Sized + 'a>(
        &self,
        texts: impl IntoIterator<Item = &'a S>,
    ) -> SparseRows {
        look_up(&self.params, self.index(), self.words.len(), &as_strs(texts))
    }

    /// Appends the words that these messages add to the vocabulary.
    ///
    /// With `min_documents` above 1, rows made before a word got its column lack that word. A
    /// [`TextModel`](super::TextModel) does not have that gap.
    pub fn learn<'a, S: AsRef<str> + ?Sized + 'a>(
        &mut self,
        texts: impl IntoIterator<Item = &'a S>,
    ) {
        if self.params.vocabulary.is_some() {
            return;
        }
        let (words, rows) = count_words(&self.params, &as_strs(texts));
        let unknown = words
            .into_iter()
            .zip(documents(&rows, None))
            .filter(|(word, _)| !self.index().contains_key(word));
        self.admit(unknown.collect::<Vec<_>>());
    }

    fn admit(&mut self, unknown: impl IntoIterator<Item = (String, u64)>) {
        for (word, documents) in unknown {
            let documents = documents.saturating_add(self.rare.remove(&word).unwrap_or(0));
            if documents < self.params.min_documents as u64 {
                self.rare.insert(word, documents);
                continue;
            }
            if let Some(index) = self.index.get_mut() {
                index.insert(word.clone(), self.words.len() as u32);
            }
            self.words.push(word);
        }
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| index(&self.params, &self.words))
    }
}

impl PartialEq for Vectorizer {
    fn eq(&self, other: &Self) -> bool {
        (&self.params, &self.words, &self.rare) == (&other.params, &other.words, &other.rare)
    }
}

#[cfg(feature = "serde")]
#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    params: VectorizerParams,
    words: Vec<String>,
    rare: BTreeMap<String, u64>,
}

#[cfg(feature = "serde")]
impl TryFrom<Stored> for Vectorizer {
    type Error = crate::error::Error;

    fn try_from(Stored { params, words, rare }: Stored) -> Result<Self> {
        params.check()?;
        let vectorizer = Self { params, words, rare, index: OnceLock::new() };
        let is_as_fixed =
            vectorizer.params.vocabulary.as_ref().is_none_or(|fixed| *fixed == vectorizer.words);
        if !is_as_fixed || vectorizer.index().len() < vectorizer.words.len() {
            return Err(Self::Error::model(
                "the words repeat, or differ from the fixed vocabulary",
            ));
        }
        Ok(vectorizer)
    }
}
