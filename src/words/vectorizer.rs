//! A vocabulary that turns messages into sparse rows.

use super::{CutTexts, VectorizerParams, Vocabulary, as_strs};
use crate::{error::Result, kernels::rows::SparseRows};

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
    serde(try_from = "StoredVectorizer", into = "StoredVectorizer")
)]
pub struct Vectorizer {
    params: VectorizerParams,
    columns: Vocabulary,
    /// Words that have no column so far.
    rare: Vocabulary,
}

impl VectorizerParams {
    /// Learns the vocabulary of some messages.
    ///
    /// # Errors
    ///
    /// If a parameter is invalid.
    pub fn fit<'a, S: AsRef<str> + ?Sized + 'a>(
        &self,
        texts: impl IntoIterator<Item = &'a S>,
    ) -> Result<Vectorizer> {
        Ok(self.fit_all(&as_strs(texts))?.0)
    }

    /// [`fit`](Self::fit) and [`Vectorizer::transform`], in one pass unless rare words are dropped.
    ///
    /// # Errors
    ///
    /// If a parameter is invalid.
    pub fn fit_transform<'a, S: AsRef<str> + ?Sized + 'a>(
        &self,
        texts: impl IntoIterator<Item = &'a S>,
    ) -> Result<(Vectorizer, SparseRows)> {
        let texts = as_strs(texts);
        let (vectorizer, rows) = self.fit_all(&texts)?;
        let rows =
            if vectorizer.rare.words.is_empty() { rows } else { vectorizer.transform(texts) };
        Ok((vectorizer, rows))
    }

    /// The vectorizer, and rows that still include the rare words.
    fn fit_all(&self, texts: &[&str]) -> Result<(Vectorizer, SparseRows)> {
        self.check()?;
        let (seen, rows) = Vocabulary::count(&CutTexts::new(self, texts), None);
        let (columns, rare) = Default::default();
        let mut vectorizer = Vectorizer { params: self.clone(), columns, rare };
        if seen.kept(self).is_some() {
            vectorizer.admit(&seen);
        } else {
            vectorizer.columns = seen;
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
        &self.columns.words
    }

    /// A row for each message. Unknown words are skipped.
    pub fn transform<'a, S: AsRef<str> + ?Sized + 'a>(
        &self,
        texts: impl IntoIterator<Item = &'a S>,
    ) -> SparseRows {
        self.columns.transform(&self.params, &as_strs(texts))
    }

    /// Appends the words that these messages add to the vocabulary.
    ///
    /// With `min_documents` above 1, rows made before a word got its column lack that word. A
    /// [`TextModel`](crate::text::TextModel) does not have that gap.
    pub fn learn<'a, S: AsRef<str> + ?Sized + 'a>(
        &mut self,
        texts: impl IntoIterator<Item = &'a S>,
    ) {
        self.admit(&Vocabulary::count(&CutTexts::new(&self.params, &as_strs(texts)), None).0);
    }

    fn admit(&mut self, seen: &Vocabulary) {
        let Some(mut rule) = self.params.word_rule() else { return };
        let known = self.columns.index(&self.params);
        self.rare.absorb(&Vocabulary::collect(
            seen.iter().filter(|(word, _)| known.get(word).is_none()),
        ));
        rule.most_words = rule.most_words.map(|most| most.saturating_sub(known.len()));
        let kept = self.rare.documents.kept(rule);
        let those = |side: bool| {
            self.rare.iter().zip(&kept).filter(move |(_, kept)| **kept == side).map(|pair| pair.0)
        };
        for (word, documents) in those(true) {
            self.columns.push(word.clone(), documents);
        }
        self.rare = Vocabulary::collect(those(false));
    }
}

impl PartialEq for Vectorizer {
    fn eq(&self, other: &Self) -> bool {
        (&self.params, self.vocabulary(), &self.rare)
            == (&other.params, other.vocabulary(), &other.rare)
    }
}

#[cfg(feature = "serde")]
#[derive(serde::Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredVectorizer {
    params: VectorizerParams,
    words: Vec<String>,
    rare: std::collections::BTreeMap<String, u64>,
}

#[cfg(feature = "serde")]
impl From<Vectorizer> for StoredVectorizer {
    fn from(Vectorizer { params, columns, rare }: Vectorizer) -> Self {
        let rare = rare.iter().map(|(word, documents)| (word.clone(), documents)).collect();
        Self { params, words: columns.words.to_vec(), rare }
    }
}

#[cfg(feature = "serde")]
impl TryFrom<StoredVectorizer> for Vectorizer {
    type Error = crate::error::Error;

    fn try_from(StoredVectorizer { params, words, rare }: StoredVectorizer) -> Result<Self> {
        params.check()?;
        let is_as_fixed = params.vocabulary.as_ref().is_none_or(|fixed| *fixed == words);
        let documents = vec![params.min_documents as u64; words.len()];
        let columns = Vocabulary::new(words, documents);
        if !is_as_fixed || columns.index(&params).len() < columns.words.len() {
            return Err(Self::Error::model(
                "the words repeat, or differ from the fixed vocabulary",
            ));
        }
        let rare = Vocabulary::collect(rare.iter().map(|(word, &documents)| (word, documents)));
        Ok(Self { params, columns, rare })
    }
}
