//! A model together with its vocabulary.

use linfa::{
    DatasetBase, ParamGuard,
    dataset::AsSingleTargets,
    traits::{Fit, FitWith, PredictInplace},
};
use ndarray::{Array1, Array2, ArrayBase, Data, Ix1};

use super::{VectorizerParams, Vocabulary, as_strs};
use crate::{
    engine::Family,
    error::{Error, Result, expect_same},
    family::{Bernoulli, Binned, Categorical, Complement, Gaussian, Multinomial, Robinson},
    model::{Explanation, NaiveBayes, Params, ValidParams, or_panic},
    rows::{SparseRows, sealed::Rows as _},
    tally::{Label, Tally, labels::sample_weights},
};

/// Parameters for a [`TextModel`], made by `on_text` on a model's [`Params`]. They fit datasets
/// whose records are a one-dimensional array of strings.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(bound(deserialize = "F: Family, L: serde::Deserialize<'de>"))
)]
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
on_text!(Bernoulli, Multinomial, Complement, Gaussian, Categorical, Binned, Robinson);

/// A naive Bayes model of raw messages.
///
/// It tallies every word, even one that is still too rare to be used, so batches and merged
/// shards give the model of one fit. A word goes when its last message is forgotten.
#[derive(Clone, Debug, PartialEq)]
pub struct TextModel<F: Family, L> {
    pub(crate) vectorizer: VectorizerParams,
    pub(crate) vocabulary: Vocabulary,
    /// Its feature names are the words.
    pub(crate) model: NaiveBayes<F, L>,
}

fn count<F: Family, L: Label, D: Data<Elem: AsRef<str>>, T: AsSingleTargets<Elem = L>>(
    family: &F,
    vectorizer: &VectorizerParams,
    dataset: &DatasetBase<ArrayBase<D, Ix1>, T>,
) -> Result<(Vocabulary, Tally<F, L>)> {
    let (labels, weights) = (dataset.targets.as_single_targets(), sample_weights(dataset)?);
    let (mut vocabulary, rows) =
        Vocabulary::count(vectorizer, &as_strs(&dataset.records), weights.as_deref());
    let tally = Tally::count(family, rows.matrix(), labels, weights.as_deref())?;
    let tally =
        vocabulary.drop_unused(vectorizer).map(|left| tally.with_columns(&left)).unwrap_or(tally);
    Ok((vocabulary, tally))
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
        let (vocabulary, tally) = count(&params.family, &self.vectorizer, dataset)?;
        let Some(mut model) = model else {
            return TextModel::assemble(params.clone(), self.vectorizer.clone(), vocabulary, tally);
        };
        model.expect_same_counting(params, &self.vectorizer)?;
        model.absorb(params.clone(), &vocabulary, &tally).map(|()| model)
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
        self.vocabulary.transform(&self.vectorizer, &as_strs(texts))
    }

    /// [`NaiveBayes::try_predict`] for messages.
    ///
    /// # Errors
    ///
    /// As [`NaiveBayes::try_predict`].
    pub fn try_predict<'a, S: AsRef<str> + ?Sized + 'a>(
        &self,
        texts: impl IntoIterator<Item = &'a S>,
    ) -> Result<Array1<L>> {
        self.model.try_predict(self.transform(texts))
    }

    /// [`NaiveBayes::predict_proba`] for messages.
    ///
    /// # Errors
    ///
    /// As [`NaiveBayes::predict_proba`].
    pub fn predict_proba<'a, S: AsRef<str> + ?Sized + 'a>(
        &self,
        texts: impl IntoIterator<Item = &'a S>,
    ) -> Result<Array2<f64>> {
        self.model.predict_proba(self.transform(texts))
    }

    /// [`NaiveBayes::explain`] for one message.
    ///
    /// # Errors
    ///
    /// As [`NaiveBayes::explain`].
    pub fn explain(&self, text: &str, class: &L, against: &L) -> Result<Explanation<L>> {
        self.model.explain(self.transform([text]), 0, class, against)
    }

    /// [`NaiveBayes::learn`] for messages, which may bring new words. The Bernoulli, multinomial
    /// and complement families do it in place, without a copy of the model.
    ///
    /// # Errors
    ///
    /// As [`NaiveBayes::learn`].
    pub fn learn<D: Data<Elem: AsRef<str>>, T: AsSingleTargets<Elem = L>>(
        &mut self,
        dataset: &DatasetBase<ArrayBase<D, Ix1>, T>,
    ) -> Result<()> {
        let (vocabulary, tally) = count(&self.model.params.family, &self.vectorizer, dataset)?;
        self.absorb(self.model.params.clone(), &vocabulary, &tally)
    }

    /// [`NaiveBayes::forget`] for messages.
    ///
    /// # Errors
    ///
    /// As [`NaiveBayes::forget`].
    pub fn forget<D: Data<Elem: AsRef<str>>, T: AsSingleTargets<Elem = L>>(
        &mut self,
        dataset: &DatasetBase<ArrayBase<D, Ix1>, T>,
    ) -> Result<()> {
        let NaiveBayes { params, tally, names, .. } = &self.model;
        let (theirs, batch) = count(&params.family, &self.vectorizer, dataset)?;
        let mut vocabulary = self.vocabulary.clone();
        let batch = batch.with_columns(&vocabulary.remove(&theirs)?);
        let tally = tally.without(&params.family, &batch, names)?;
        let tally = vocabulary
            .drop_unused(&self.vectorizer)
            .map(|left| tally.with_columns(&left))
            .unwrap_or(tally);
        *self = Self::assemble(params.clone(), self.vectorizer.clone(), vocabulary, tally)?;
        Ok(())
    }

    /// [`NaiveBayes::merge`], matching words by name.
    ///
    /// # Errors
    ///
    /// As [`NaiveBayes::merge`].
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.expect_same_counting(&other.model.params, &other.vectorizer)?;
        self.absorb(self.model.params.clone(), &other.vocabulary, &other.model.tally)
    }

    /// Drops the words that fewer than `min_documents` messages hold, for good. Messages that held
    /// them can then no longer be forgotten. A fixed vocabulary stays whole.
    ///
    /// # Errors
    ///
    /// None for a model that was fitted or loaded.
    pub fn prune(&mut self, min_documents: u64) -> Result<()> {
        let mut vocabulary = self.vocabulary.clone();
        if let Some(left) =
            self.vectorizer.word_rule().and_then(|_| vocabulary.prune(min_documents))
        {
            let tally = self.model.tally.with_columns(&left);
            *self = Self::assemble(
                self.model.params.clone(),
                self.vectorizer.clone(),
                vocabulary,
                tally,
            )?;
        }
        Ok(())
    }

    /// [`NaiveBayes::set_params`]: other smoothing and priors, without counting again.
    ///
    /// # Errors
    ///
    /// As [`NaiveBayes::set_params`].
    pub fn set_params(&mut self, params: Params<F, L>) -> Result<()> {
        self.model.set_params(params)
    }

    fn expect_same_counting(
        &self,
        params: &ValidParams<F, L>,
        vectorizer: &VectorizerParams,
    ) -> Result<()> {
        self.model.expect_same_counting(params)?;
        expect_same("how they read text", &self.vectorizer, vectorizer)
    }

    pub(crate) fn assemble(
        params: ValidParams<F, L>,
        vectorizer: VectorizerParams,
        vocabulary: Vocabulary,
        tally: Tally<F, L>,
    ) -> Result<Self> {
        let model = NaiveBayes::assemble(params, tally, vocabulary.words.clone())?;
        Ok(Self { model: model.keeping(vocabulary.kept(&vectorizer)), vectorizer, vocabulary })
    }

    fn absorb(
        &mut self,
        params: ValidParams<F, L>,
        theirs: &Vocabulary,
        tally: &Tally<F, L>,
    ) -> Result<()> {
        let Self { vectorizer, vocabulary, model } = self;
        model.absorb(params, tally, || {
            let columns = vocabulary.absorb(theirs);
            (columns, vocabulary.words.clone(), vocabulary.kept(vectorizer))
        })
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
mod stored {
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

    use super::*;
    use crate::{engine::Engine, error::expect_length, family::Mixed};

    #[derive(Serialize, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Stored<V, D, M> {
        vectorizer: V,
        documents: D,
        model: M,
    }

    impl<F: Family, L: Label + Serialize> Serialize for TextModel<F, L> {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let Self { vectorizer, vocabulary, model } = self;
            Stored { vectorizer, documents: &vocabulary.documents.0, model }.serialize(serializer)
        }
    }

    impl<'de, F: Family, L: Label + Deserialize<'de>> Deserialize<'de> for TextModel<F, L> {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            let Stored { vectorizer, documents, model } = Stored::deserialize(deserializer)?;
            checked(vectorizer, documents, model).map_err(de::Error::custom)
        }
    }

    fn checked<F: Family, L: Label>(
        vectorizer: VectorizerParams,
        documents: Vec<u64>,
        model: NaiveBayes<F, L>,
    ) -> Result<TextModel<F, L>> {
        if F::NAME == Mixed::NAME {
            return Err(Error::model("a mixed model has no vocabulary"));
        }
        expect_length("words", model.n_features(), model.names.len())?;
        let vocabulary = Vocabulary::new(model.names, documents);
        vocabulary.check(&vectorizer)?;
        TextModel::assemble(model.params, vectorizer, vocabulary, model.tally)
    }
}
