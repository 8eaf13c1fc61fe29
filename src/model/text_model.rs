//! The model of raw messages, which keeps its vocabulary.

use linfa::{
    DatasetBase, ParamGuard,
    dataset::AsSingleTargets,
    traits::{Fit, FitWith, PredictInplace},
};
use ndarray::{Array1, Array2, ArrayBase, Data, Ix1};

use super::{Contribution, Cutoff, Explanation, NaiveBayes, Params, Rule, TextParams, or_panic};
use crate::{
    error::{Error, Result, expect_same},
    family::{Family, Multinomial},
    kernels::rows::SparseRows,
    tally::{Encoded, Field, Label, LabelledSamples, Samples},
};

/// A naive Bayes model of raw messages, or a [`RefinedText`].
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
pub struct TextModel<F: Family, L, const REFINED: bool = false> {
    /// Its fields are of words. A plain model has one.
    pub(crate) of_words: NaiveBayes<F, L, REFINED>,
}

/// A [`Refined`](super::Refined) model of raw messages, whatever the family of its parameters. It
/// weighs their words and pairs of words and, unless the vocabulary is fixed, the runs of characters
/// that they start with.
///
/// ```
/// use linfa::prelude::*;
/// use linfa_tally::{MultinomialNb, ndarray::array, text::Vectorizer};
///
/// let mail = DatasetBase::new(array!["Win money now", "Lunch at noon?"], array!["spam", "ham"]);
/// let mut model = MultinomialNb::params().on_text(Vectorizer::params()).refined().fit(&mail)?;
/// model.learn(&DatasetBase::new(array!["Your invoice"], array!["bill"]))?;
/// assert_eq!(model.predict(&array!["an invoice"]), array!["bill"]);
/// # Ok::<(), linfa_tally::NaiveBayesError>(())
/// ```
pub type RefinedText<L> = TextModel<Multinomial, L, true>;

impl<F: Family, L: PartialEq, const REFINED: bool> PartialEq for TextModel<F, L, REFINED> {
    fn eq(&self, other: &Self) -> bool {
        self.of_words.model == other.of_words.model
    }
}

impl<
    F: Family,
    L: Label,
    const REFINED: bool,
    D: Data<Elem: AsRef<str>>,
    T: AsSingleTargets<Elem = L>,
> Fit<ArrayBase<D, Ix1>, T, Error> for TextParams<F, L, REFINED>
{
    type Object = TextModel<F, L, REFINED>;

    fn fit(&self, dataset: &DatasetBase<ArrayBase<D, Ix1>, T>) -> Result<Self::Object> {
        let design = self.design()?;
        let rows = LabelledSamples::new(Samples::of_texts(&dataset.records), dataset)?;
        let (counts, mut rows) = rows.count(&design.fields)?;
        let model = design.fit(counts, &mut rows)?;
        Ok(TextModel { of_words: NaiveBayes { params: self.model.clone().check()?, model } })
    }
}

impl<
    'a,
    F: Family,
    L: Label + 'a,
    const REFINED: bool,
    D: Data<Elem: AsRef<str>>,
    T: AsSingleTargets<Elem = L>,
> FitWith<'a, ArrayBase<D, Ix1>, T, Error> for TextParams<F, L, REFINED>
{
    type ObjectIn = Option<TextModel<F, L, REFINED>>;
    type ObjectOut = TextModel<F, L, REFINED>;

    fn fit_with(
        &self,
        model: Self::ObjectIn,
        dataset: &'a DatasetBase<ArrayBase<D, Ix1>, T>,
    ) -> Result<Self::ObjectOut> {
        let Some(mut model) = model else { return self.fit(dataset) };
        model.expect_same_cuts(&self.design()?.fields)?;
        model.set_params(self.model.clone())?;
        model.learn(dataset)?;
        Ok(model)
    }
}

impl<F: Family, L: Label, const REFINED: bool, D: Data<Elem: AsRef<str>>>
    PredictInplace<ArrayBase<D, Ix1>, Array1<L>> for TextModel<F, L, REFINED>
{
    fn predict_inplace(&self, texts: &ArrayBase<D, Ix1>, targets: &mut Array1<L>) {
        // Rows that the model has made itself are never invalid.
        *targets = or_panic(self.try_predict(texts));
    }

    fn default_target(&self, texts: &ArrayBase<D, Ix1>) -> Array1<L> {
        Array1::default(texts.len())
    }
}

impl<F: Family, L: Label> TextModel<F, L> {
    /// The model of the rows that [`transform`](Self::transform) makes, with the words as its
    /// feature names. Words below `min_documents` have a column, but are left out of every score.
    pub fn model(&self) -> &NaiveBayes<F, L> {
        &self.of_words
    }

    /// A row for each message. Unknown words are skipped.
    pub fn transform<'a, S: AsRef<str> + ?Sized + 'a>(
        &self,
        texts: impl IntoIterator<Item = &'a S>,
    ) -> SparseRows {
        self.encode(texts).words.remove(0)
    }
}

impl<F: Family, L: Label, const REFINED: bool> TextModel<F, L, REFINED> {
    /// The labels in ascending order, which is the order of everything given per class.
    pub fn classes(&self) -> &[L] {
        self.of_words.model.classes()
    }

    /// The prior probability of each class.
    pub fn class_priors(&self) -> Vec<f64> {
        self.of_words.model.class_priors()
    }

    /// The number of words and other tokens that the model has counted.
    pub fn n_features(&self) -> usize {
        self.of_words.model.fields().width()
    }

    /// [`NaiveBayes::try_predict`] for messages.
    ///
    /// # Errors
    ///
    /// As that.
    pub fn try_predict<'a, S: AsRef<str> + ?Sized + 'a>(
        &self,
        texts: impl IntoIterator<Item = &'a S>,
    ) -> Result<Array1<L>> {
        self.of_words.model.labels(&self.encode(texts).matrices())
    }

    /// [`NaiveBayes::predict_proba`] for messages.
    ///
    /// # Errors
    ///
    /// As that.
    pub fn predict_proba<'a, S: AsRef<str> + ?Sized + 'a>(
        &self,
        texts: impl IntoIterator<Item = &'a S>,
    ) -> Result<Array2<f64>> {
        self.of_words.model.probabilities(&self.encode(texts).matrices())
    }

    /// [`NaiveBayes::predict_log_proba`] for messages.
    ///
    /// # Errors
    ///
    /// As that.
    pub fn predict_log_proba<'a, S: AsRef<str> + ?Sized + 'a>(
        &self,
        texts: impl IntoIterator<Item = &'a S>,
    ) -> Result<Array2<f64>> {
        self.of_words.model.log_probabilities(&self.encode(texts).matrices())
    }

    /// [`NaiveBayes::predict_log_odds`] for messages.
    ///
    /// # Errors
    ///
    /// As that.
    pub fn predict_log_odds<'a, S: AsRef<str> + ?Sized + 'a>(
        &self,
        texts: impl IntoIterator<Item = &'a S>,
        class: &L,
    ) -> Result<Array1<f64>> {
        let rows = self.encode(texts);
        self.of_words.model.log_odds(&rows.matrices(), class)
    }

    /// [`NaiveBayes::predict_with_cutoff`] for messages.
    ///
    /// # Errors
    ///
    /// As that.
    pub fn predict_with_cutoff<'a, S: AsRef<str> + ?Sized + 'a>(
        &self,
        texts: impl IntoIterator<Item = &'a S>,
        cutoff: &Cutoff<L>,
    ) -> Result<Array1<L>> {
        let rows = self.encode(texts);
        self.of_words.model.labels_by(&rows.matrices(), Rule::new().cutoff(cutoff.clone()))
    }

    /// [`NaiveBayes::predict_with_rule`] for messages.
    ///
    /// # Errors
    ///
    /// As that.
    pub fn predict_with_rule<'a, S: AsRef<str> + ?Sized + 'a>(
        &self,
        texts: impl IntoIterator<Item = &'a S>,
        rule: &Rule<L>,
    ) -> Result<Array1<Option<L>>> {
        self.of_words.model.answers(&self.encode(texts).matrices(), rule)
    }

    /// [`NaiveBayes::explain`] for one message.
    ///
    /// # Errors
    ///
    /// If there is no such class.
    pub fn explain(&self, text: &str, class: &L, against: &L) -> Result<Explanation<L>> {
        let rows = self.encode([text]);
        self.of_words.model.explain(&rows.matrices(), &[text], 0, class, against)
    }

    /// Up to `count` words that speak most for a class, strongest first.
    ///
    /// # Errors
    ///
    /// If the model lacks the class.
    pub fn top_features(&self, class: &L, count: usize) -> Result<Vec<Contribution>> {
        self.of_words.model.top_features(class, count)
    }

    /// [`NaiveBayes::learn`] for messages, which may bring new words. The plain Bernoulli, multinomial
    /// and complement families do it in place, without a copy of the model.
    ///
    /// # Errors
    ///
    /// As that.
    pub fn learn<D: Data<Elem: AsRef<str>>, T: AsSingleTargets<Elem = L>>(
        &mut self,
        dataset: &DatasetBase<ArrayBase<D, Ix1>, T>,
    ) -> Result<()> {
        let rows = LabelledSamples::new(Samples::of_texts(&dataset.records), dataset)?;
        let (counts, mut rows) = rows.count(self.fields())?;
        self.of_words.model.learn(&counts, &mut rows)
    }

    /// [`NaiveBayes::forget`] for messages. A refined model drops the corrections of whatever then has
    /// no count. The steps that the messages caused stay, so only its counts are those of a fit
    /// without them.
    ///
    /// # Errors
    ///
    /// As that.
    pub fn forget<D: Data<Elem: AsRef<str>>, T: AsSingleTargets<Elem = L>>(
        &mut self,
        dataset: &DatasetBase<ArrayBase<D, Ix1>, T>,
    ) -> Result<()> {
        let rows = LabelledSamples::new(Samples::of_texts(&dataset.records), dataset)?;
        let (counts, _) = rows.count(self.fields())?;
        self.of_words.model.forget(counts)
    }

    /// [`NaiveBayes::merge`], matching words by name. Refined models average their weights and
    /// corrections by their counts.
    ///
    /// # Errors
    ///
    /// As that, and if the two cut text differently.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.of_words.model.learned().and(other.of_words.model.learned())?;
        expect_same("how they count", &self.of_words.params.layout, &other.of_words.params.layout)?;
        self.expect_same_cuts(other.fields())?;
        self.of_words.model.merge(&other.of_words.model)
    }

    /// Drops the words that fewer than `min_documents` messages hold, for good. A plain model can then
    /// no longer forget the messages that held them. A fixed vocabulary stays whole.
    ///
    /// # Errors
    ///
    /// If a refined model has fixed terms.
    pub fn prune(&mut self, min_documents: u64) -> Result<()> {
        self.of_words.model.prune(min_documents)
    }

    /// [`NaiveBayes::set_params`]: other smoothing and priors, without counting again.
    ///
    /// # Errors
    ///
    /// As that.
    pub fn set_params(&mut self, params: Params<F, L, REFINED>) -> Result<()> {
        self.of_words.set_params(params)
    }

    fn fields(&self) -> &[Field] {
        &self.of_words.model.fields().all
    }

    pub(crate) fn encode<'a, S: AsRef<str> + ?Sized + 'a>(
        &self,
        texts: impl IntoIterator<Item = &'a S>,
    ) -> Encoded<'a> {
        Samples::of_texts(texts).encode(self.fields())
    }

    fn expect_same_cuts(&self, others: &[Field]) -> Result<()> {
        let [ours, theirs] = [self.fields(), others].map(|fields| {
            fields.iter().filter_map(Field::words).map(|words| &words.params).collect::<Vec<_>>()
        });
        expect_same("how they read text", &ours, &theirs)
    }
}
