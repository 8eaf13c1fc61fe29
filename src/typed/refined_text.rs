//! A refined model of raw messages.

use linfa::{DatasetBase, ParamGuard, dataset::AsSingleTargets, traits::Fit};
use ndarray::{ArrayBase, Data, Ix1};

use super::{
    RefinedParams, TextParams,
    count::count_texts,
    reread::{DatasetRows, RowSource},
};
use crate::{
    error::{Error, Result, expect_same},
    family::{Family, Multinomial},
    math::smoothing::Smoothing,
    model::Model,
    refine::Refinement,
    tally::{Field, Label, Words},
    words::as_strs,
};

impl<F: Family, L> TextParams<F, L> {
    /// These parameters for a [`RefinedText`] model.
    pub fn refined(self) -> RefinedParams<Self> {
        RefinedParams { plain: self, refinement: Refinement::default() }
    }

    /// The ways in which a refined model cuts the messages.
    pub(crate) fn refined_cuts(&self) -> Result<Vec<Words>> {
        self.vectorizer.check()?;
        Ok(self
            .vectorizer
            .for_refinement()
            .into_iter()
            .map(|params| Words::new(0, params))
            .collect())
    }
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
#[derive(Clone, Debug, PartialEq)]
pub struct RefinedText<L> {
    pub(crate) model: Model<L>,
}

impl<F: Family, L: Label, D: Data<Elem: AsRef<str>>, T: AsSingleTargets<Elem = L>>
    Fit<ArrayBase<D, Ix1>, T, Error> for RefinedParams<TextParams<F, L>>
{
    type Object = RefinedText<L>;

    fn fit(&self, dataset: &DatasetBase<ArrayBase<D, Ix1>, T>) -> Result<RefinedText<L>> {
        let params = self.plain.model.check_ref()?;
        let fields = count_texts(&Multinomial::layout(), &self.plain.refined_cuts()?, dataset)?;
        let model = Model::new(fields, Smoothing::default(), params.priors.clone())?;
        let mut rows = DatasetRows::new(RowSource::Texts(as_strs(&dataset.records)), dataset)?;
        Ok(RefinedText { model: model.refine(&self.refinement, &mut rows)? })
    }
}

impl<L> RefinedText<L> {
    pub(crate) fn inner(&self) -> &Model<L> {
        &self.model
    }
}

impl<L: Label> RefinedText<L> {
    fn cuts(&self) -> impl Iterator<Item = &Words> {
        self.model.fields().all.iter().filter_map(Field::words)
    }

    /// [`Refined::learn`](super::Refined::learn) for messages, which may bring new words.
    ///
    /// # Errors
    ///
    /// As that.
    pub fn learn<D: Data<Elem: AsRef<str>>, T: AsSingleTargets<Elem = L>>(
        &mut self,
        dataset: &DatasetBase<ArrayBase<D, Ix1>, T>,
    ) -> Result<()> {
        let counts = count_texts(&Multinomial::layout(), self.cuts(), dataset)?;
        let mut rows = DatasetRows::new(RowSource::Texts(as_strs(&dataset.records)), dataset)?;
        self.model.learn(&counts, &mut rows)
    }

    /// Takes learned messages out of the counts, and drops the corrections of whatever then has no
    /// count. The steps that they caused stay, so only the counts are those of a fit without them.
    ///
    /// # Errors
    ///
    /// As [`NaiveBayes::forget`](super::NaiveBayes::forget), and as [`learn`](Self::learn).
    pub fn forget<D: Data<Elem: AsRef<str>>, T: AsSingleTargets<Elem = L>>(
        &mut self,
        dataset: &DatasetBase<ArrayBase<D, Ix1>, T>,
    ) -> Result<()> {
        let counts = count_texts(&Multinomial::layout(), self.cuts(), dataset)?;
        self.model.forget(counts)
    }

    /// Adds the counts of another model, and averages the weights and corrections by them.
    ///
    /// # Errors
    ///
    /// If the two cut text differently, or one has fixed terms.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        let ours: Vec<_> = self.cuts().map(|words| &words.params).collect();
        let theirs: Vec<_> = other.cuts().map(|words| &words.params).collect();
        self.model.learned().and(other.model.learned())?;
        expect_same("how they read text", &ours, &theirs)?;
        self.model.merge(&other.model)
    }

    /// Drops the tokens that fewer than `min_documents` messages hold. A fixed vocabulary stays whole.
    ///
    /// # Errors
    ///
    /// If the model has fixed terms.
    pub fn prune(&mut self, min_documents: u64) -> Result<()> {
        self.model.prune(min_documents)
    }
}
