//! A model together with its vocabulary.

use std::sync::OnceLock;

use linfa::{
    DatasetBase, ParamGuard,
    dataset::AsSingleTargets,
    traits::{Fit, FitWith, PredictInplace},
};
use ndarray::{Array1, Array2, ArrayBase, ArrayView1, Data, Ix1};

use super::{
    VectorizerParams,
    count::{Index, as_strs, count_words, documents, index, look_up},
};
use crate::{
    engine::Family,
    error::{Error, Result, expect_same},
    family::{Bernoulli, Categorical, Complement, Gaussian, Multinomial},
    model::{Explanation, NaiveBayes, Params, ValidParams, or_panic},
    rows::{SparseRows, sealed::Rows as _},
    tally::{
        Label, Tally,
        labels::{places, sample_weights, union},
    },
};

/// Parameters for a [`TextModel`], made by `on_text` on a model's [`Params`]. They fit datasets
/// whose records are a one-dimensional array of strings.
#[derive(Clone, Debug, PartialEq)]
pub struct TextParams<F, L> {
    pub(crate) model: Params<F, L>,
    pub(crate) vectorizer: VectorizerParams,
}

macro_rules! on_text {
    ($($family:ty),*) => {$(
        impl<L> Params<$family, L> {
            /// These parameters for raw messages, with `vectorizer` to cut them into words.
            pub fn on_text(self, vectorizer: VectorizerParams) -> TextParams<$family, L> {
                TextParams { model: self, vectorizer }
            }
        }
    )*};
}
on_text!(Bernoulli, Multinomial, Complement, Gaussian, Categorical);

/// A naive Bayes model of raw messages.
///
/// It tallies every word, even one that is still too rare to be used, so batches and merged
/// shards give the model of one fit. A word goes when its last message is forgotten.
#[derive(Clone, Debug)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(
        try_from = "Stored<F, L>",
        bound(
            serialize = "L: Label + serde::Serialize",
            deserialize = "L: Label + serde::Deserialize<'de>"
        )
    )
)]
pub struct TextModel<F: Family, L> {
    pub(crate) vectorizer: VectorizerParams,
    pub(crate) documents: Vec<u64>,
    /// Its feature names are the words: sorted, or as the fixed vocabulary has them.
    pub(crate) model: NaiveBayes<F, L>,
    #[cfg_attr(feature = "serde", serde(skip))]
    index: OnceLock<Index>,
}

/// A tally whose columns are words, with the number of messages that hold each.
#[derive(Clone)]
pub(crate) struct WordTally<F: Family, L> {
    pub words: Vec<String>,
    pub documents: Vec<u64>,
    pub tally: Tally<F, L>,
}

impl<F: Family, L: Label> WordTally<F, L> {
    pub fn count(
        family: &F,
        vectorizer: &VectorizerParams,
        texts: &[&str],
        labels: ArrayView1<L>,
        weights: Option<&[f32]>,
    ) -> Result<Self> {
        let (words, rows) = count_words(vectorizer, texts);
        let tally = Tally::count(family, rows.matrix(), labels, weights)?;
        Ok(Self { words, documents: documents(&rows, weights), tally })
    }

    fn select(self, words: Vec<String>, columns: &[Option<usize>]) -> Self {
        let documents = columns
            .iter()
            .map(|column| column.map_or(0, |column| self.documents[column]))
            .collect();
        Self { words, documents, tally: self.tally.with_columns(columns) }
    }

    /// Both tallies over the words of either.
    fn aligned(self, other: Self) -> [Self; 2] {
        if self.words == other.words {
            return [self, other];
        }
        let words = union(&self.words, &other.words);
        [self, other].map(|side| {
            let columns = places(&words, &side.words);
            side.select(words.clone(), &columns)
        })
    }

    pub fn merged(self, other: Self) -> Self {
        let [ours, theirs] = self.aligned(other);
        let documents = ours
            .documents
            .iter()
            .zip(theirs.documents)
            .map(|(ours, theirs)| ours.saturating_add(theirs))
            .collect();
        Self { words: ours.words, documents, tally: ours.tally.merged(&theirs.tally) }
    }

    pub fn without(self, family: &F, other: Self) -> Result<Self> {
        let [mut ours, theirs] = self.aligned(other);
        for ((ours, theirs), word) in
            ours.documents.iter_mut().zip(theirs.documents).zip(&ours.words)
        {
            *ours = ours
                .checked_sub(theirs)
                .ok_or_else(|| Error::NeverLearned { place: format!("the word {word:?}") })?;
        }
        Ok(Self { tally: ours.tally.without(family, &theirs.tally, &ours.words)?, ..ours })
    }

    pub fn into_model(
        mut self,
        params: ValidParams<F, L>,
        vectorizer: VectorizerParams,
    ) -> Result<TextModel<F, L>> {
        let rule = vectorizer.vocabulary_rule();
        if rule.is_some() && self.documents.contains(&0) {
            let held = |column: &usize| self.documents[*column] > 0;
            let columns: Vec<_> = (0..self.words.len()).filter(held).map(Some).collect();
            let words = columns
                .iter()
                .flatten()
                .map(|&column| std::mem::take(&mut self.words[column]))
                .collect();
            self = self.select(words, &columns);
        }
        let kept = rule
            .filter(|&fewest| fewest > 1)
            .map(|fewest| self.documents.iter().map(|&count| count >= fewest as u64).collect());
        let model = NaiveBayes::assemble(params, self.tally, self.words)?.keeping(kept);
        Ok(TextModel { vectorizer, documents: self.documents, model, index: OnceLock::new() })
    }
}

fn count<F: Family, L: Label, D: Data<Elem: AsRef<str>>, T: AsSingleTargets<Elem = L>>(
    family: &F,
    vectorizer: &VectorizerParams,
    dataset: &DatasetBase<ArrayBase<D, Ix1>, T>,
) -> Result<WordTally<F, L>> {
    let weights = sample_weights(dataset)?;
    WordTally::count(
        family,
        vectorizer,
        &as_strs(&dataset.records),
        dataset.targets.as_single_targets(),
        weights.as_deref(),
    )
}

impl<F: Family, L: Label, D: Data<Elem: AsRef<str>>, T: AsSingleTargets<Elem = L>>
    Fit<ArrayBase<D, Ix1>, T, Error> for TextParams<F, L>
{
    type Object = TextModel<F, L>;

    fn fit(&self, dataset: &DatasetBase<ArrayBase<D, Ix1>, T>) -> Result<TextModel<F, L>> {
        self.fit_with(None, dataset)
    }
}

impl<'a, F: Family, L: Label + 'a, D: Data<Elem: AsRef<str>>, T: AsSingleTargets<Elem = L>>
    FitWith<'a, ArrayBase<D, Ix1>, T, Error> for TextParams<F, L>
{
    type ObjectIn = Option<TextModel<F, L>>;
    type ObjectOut = TextModel<F, L>;

    fn fit_with(
        &self,
        model: Self::ObjectIn,
        dataset: &'a DatasetBase<ArrayBase<D, Ix1>, T>,
    ) -> Result<TextModel<F, L>> {
        let params = self.model.check_ref()?;
        self.vectorizer.check()?;
        let mut words = count(&params.family, &self.vectorizer, dataset)?;
        if let Some(model) = model {
            model.expect_same_counting(params, &self.vectorizer)?;
            words = model.word_tally().merged(words);
        }
        words.into_model(params.clone(), self.vectorizer.clone())
    }
}

impl<F: Family, L: Label> TextModel<F, L> {
    /// The model of the rows that [`transform`](Self::transform) makes, with the words as its
    /// feature names. Words below `min_documents` have a column, but are left out of every score.
    pub fn model(&self) -> &NaiveBayes<F, L> {
        &self.model
    }

    /// A row for each message. Unknown words are skipped.
    pub fn transform<'a, S: AsRef<str> + ?Sized + 'a>(
        &self,
        texts: impl IntoIterator<Item = &'a S>,
    ) -> SparseRows {
        let index = self.index.get_or_init(|| index(&self.vectorizer, &self.model.names));
        look_up(&self.vectorizer, index, self.model.n_features(), &as_strs(texts))
    }

    /// [`NaiveBayes::try_predict`] for messages.
    pub fn try_predict<'a, S: AsRef<str> + ?Sized + 'a>(
        &self,
        texts: impl IntoIterator<Item = &'a S>,
    ) -> Result<Array1<L>> {
        self.model.try_predict(self.transform(texts))
    }

    /// [`NaiveBayes::predict_proba`] for messages.
    pub fn predict_proba<'a, S: AsRef<str> + ?Sized + 'a>(
        &self,
        texts: impl IntoIterator<Item = &'a S>,
    ) -> Result<Array2<f64>> {
        self.model.predict_proba(self.transform(texts))
    }

    /// [`NaiveBayes::explain`] for one message.
    pub fn explain(&self, text: &str, class: &L, against: &L) -> Result<Explanation<L>> {
        self.model.explain(self.transform([text]), 0, class, against)
    }

    /// [`NaiveBayes::learn`] for messages, which may bring new words.
    pub fn learn<D: Data<Elem: AsRef<str>>, T: AsSingleTargets<Elem = L>>(
        &mut self,
        dataset: &DatasetBase<ArrayBase<D, Ix1>, T>,
    ) -> Result<()> {
        let batch = count(&self.model.params.family, &self.vectorizer, dataset)?;
        self.replace(self.word_tally().merged(batch))
    }

    /// [`NaiveBayes::forget`] for messages.
    pub fn forget<D: Data<Elem: AsRef<str>>, T: AsSingleTargets<Elem = L>>(
        &mut self,
        dataset: &DatasetBase<ArrayBase<D, Ix1>, T>,
    ) -> Result<()> {
        let family = &self.model.params.family;
        self.replace(self.word_tally().without(family, count(family, &self.vectorizer, dataset)?)?)
    }

    /// [`NaiveBayes::merge`], matching words by name.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.expect_same_counting(&other.model.params, &other.vectorizer)?;
        self.replace(self.word_tally().merged(other.word_tally()))
    }

    fn expect_same_counting(
        &self,
        params: &ValidParams<F, L>,
        vectorizer: &VectorizerParams,
    ) -> Result<()> {
        self.model.expect_same_counting(params)?;
        expect_same("how they read text", &self.vectorizer, vectorizer)
    }

    pub(crate) fn word_tally(&self) -> WordTally<F, L> {
        WordTally {
            words: self.model.names.clone(),
            documents: self.documents.clone(),
            tally: self.model.tally.clone(),
        }
    }

    fn replace(&mut self, words: WordTally<F, L>) -> Result<()> {
        *self = words.into_model(self.model.params.clone(), self.vectorizer.clone())?;
        Ok(())
    }
}

impl<F: Family, L: PartialEq> PartialEq for TextModel<F, L> {
    fn eq(&self, other: &Self) -> bool {
        (&self.vectorizer, &self.documents, &self.model)
            == (&other.vectorizer, &other.documents, &other.model)
    }
}

impl<F: Family, L: Label, D: Data<Elem: AsRef<str>>> PredictInplace<ArrayBase<D, Ix1>, Array1<L>>
    for TextModel<F, L>
{
    fn predict_inplace(&self, texts: &ArrayBase<D, Ix1>, targets: &mut Array1<L>) {
        // Rows that the model has made itself are never invalid.
        *targets = or_panic(self.try_predict(texts));
    }

    fn default_target(&self, texts: &ArrayBase<D, Ix1>) -> Array1<L> {
        Array1::default(texts.len())
    }
}

#[cfg(feature = "serde")]
#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields, bound = "L: Label + serde::Deserialize<'de>")]
struct Stored<F: Family, L> {
    vectorizer: VectorizerParams,
    documents: Vec<u64>,
    model: NaiveBayes<F, L>,
}

#[cfg(feature = "serde")]
impl<F: Family, L: Label> TryFrom<Stored<F, L>> for TextModel<F, L> {
    type Error = Error;

    fn try_from(Stored { vectorizer, documents, model }: Stored<F, L>) -> Result<Self> {
        vectorizer.check()?;
        crate::error::expect_length("words", model.n_features(), model.names.len())?;
        crate::error::expect_length("document counts", model.n_features(), documents.len())?;
        let words = &model.names;
        if F::NAME == <crate::family::Mixed as crate::engine::Engine>::NAME {
            return Err(Error::model("a mixed model has no vocabulary"));
        }
        if !vectorizer
            .vocabulary
            .as_ref()
            .map_or_else(|| words.is_sorted_by(|a, b| a < b), |fixed| fixed == words)
        {
            return Err(Error::model("the words are out of order"));
        }
        WordTally { words: model.names, documents, tally: model.tally }
            .into_model(model.params, vectorizer)
    }
}
