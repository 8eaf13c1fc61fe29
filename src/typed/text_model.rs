//! A model together with its vocabulary.

use linfa::{
    DatasetBase, ParamGuard,
    dataset::AsSingleTargets,
    traits::{Fit, FitWith},
};
use ndarray::{ArrayBase, Data, Ix1};

use super::{NaiveBayes, Params, count::count_texts};
use crate::{
    error::{Error, Result, expect_same},
    family::{Family, SingleFamily},
    kernels::rows::SparseRows,
    model::Model,
    tally::{Label, Words},
    words::{VectorizerParams, as_strs},
};

/// Parameters for a [`TextModel`], made by `on_text` on a model's [`Params`]. They fit datasets
/// whose records are a one-dimensional array of strings.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(bound(
        serialize = "L: serde::Serialize",
        deserialize = "F: Family, L: serde::Deserialize<'de>"
    ))
)]
pub struct TextParams<F, L> {
    pub(crate) model: Params<F, L>,
    pub(crate) vectorizer: VectorizerParams,
}

impl<F: SingleFamily, L> Params<F, L> {
    /// These parameters for raw messages, with `vectorizer` to cut them into words.
    pub fn on_text(self, vectorizer: VectorizerParams) -> TextParams<F, L> {
        TextParams { model: self, vectorizer }
    }
}

/// A naive Bayes model of raw messages.
///
/// It tallies every word, even one that is still too rare to be used, so batches and merged
/// shards give the model of one fit. A word goes when its last message is forgotten.
///
/// ```
/// use linfa::prelude::*;
/// use linfa_tally::{MultinomialNb, ndarray::array, text::Vectorizer};
///
/// let mail = DatasetBase::new(array!["Win money now", "Lunch at noon?"], array!["spam", "ham"]);
/// let mut model = MultinomialNb::params().on_text(Vectorizer::params()).fit(&mail)?;
/// model.learn(&DatasetBase::new(array!["Cheap loans"], array!["spam"]))?;
/// assert_eq!(model.try_predict(["loans"])?, array!["spam"]);
/// # Ok::<(), linfa_tally::NaiveBayesError>(())
/// ```
#[derive(Clone, Debug)]
pub struct TextModel<F: Family, L> {
    /// Its one field is of words.
    pub(super) plain: NaiveBayes<F, L>,
}

impl<F: Family, L: PartialEq> PartialEq for TextModel<F, L> {
    fn eq(&self, other: &Self) -> bool {
        self.plain.model == other.plain.model
    }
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
        let Some(mut model) = model else {
            let fields =
                count_texts(&params.layout, [&Words::new(0, self.vectorizer.clone())], dataset)?;
            return Ok(TextModel { plain: NaiveBayes::new(params.clone(), fields)? });
        };
        model.set_params(self.model.clone())?;
        expect_same("how they read text", &model.words().params, &self.vectorizer)?;
        model.learn(dataset)?;
        Ok(model)
    }
}

impl<F: Family, L: Label> TextModel<F, L> {
    /// The model of the rows that [`transform`](Self::transform) makes, with the words as its
    /// feature names. Words below `min_documents` have a column, but are left out of every score.
    pub fn model(&self) -> &NaiveBayes<F, L> {
        &self.plain
    }

    pub(crate) fn inner(&self) -> &Model<L> {
        &self.plain.model
    }

    fn words(&self) -> &Words {
        self.inner().fields().main().words().expect("the field is of words")
    }

    /// A row for each message. Unknown words are skipped.
    pub fn transform<'a, S: AsRef<str> + ?Sized + 'a>(
        &self,
        texts: impl IntoIterator<Item = &'a S>,
    ) -> SparseRows {
        self.words().transform(&as_strs(texts))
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
        let counts = count_texts(&self.plain.params.layout, [self.words()], dataset)?;
        self.plain.model.add(&counts)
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
        let counts = count_texts(&self.plain.params.layout, [self.words()], dataset)?;
        self.plain.model.forget(counts)
    }

    /// [`NaiveBayes::merge`], matching words by name.
    ///
    /// # Errors
    ///
    /// As [`NaiveBayes::merge`].
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.plain.expect_same_counting(&other.plain.params)?;
        expect_same("how they read text", &self.words().params, &other.words().params)?;
        self.plain.model.merge(other.inner())
    }

    /// Drops the words that fewer than `min_documents` messages hold, for good. Messages that held
    /// them can then no longer be forgotten. A fixed vocabulary stays whole.
    ///
    /// # Errors
    ///
    /// None for a model that was fitted or loaded.
    pub fn prune(&mut self, min_documents: u64) -> Result<()> {
        self.plain.model.prune(min_documents)
    }

    /// [`NaiveBayes::set_params`]: other smoothing and priors, without counting again.
    ///
    /// # Errors
    ///
    /// As [`NaiveBayes::set_params`].
    pub fn set_params(&mut self, params: Params<F, L>) -> Result<()> {
        self.plain.set_params(params)
    }
}
