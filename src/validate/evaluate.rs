//! Scoring a fitted model on labelled rows.

use linfa::{
    DatasetBase,
    dataset::{AsSingleTargets, Records},
};
use ndarray::{ArrayBase, Data, Ix1};

use super::{Evaluation, truth::Truth};
use crate::{
    error::Result,
    family::Family,
    kernels::rows::{Matrix, Rows},
    model::{Model, NaiveBayes, Rule, TextModel},
    tally::Label,
};

/// `rows` are the records of the dataset, as each field takes them.
fn evaluate<L: Label>(
    model: &Model<L>,
    rows: &[Matrix],
    dataset: &DatasetBase<impl Records, impl AsSingleTargets<Elem = L>>,
) -> Result<Evaluation<L>> {
    let (scores, _) = model.per_class(rows, |_| {})?.into_raw_vec_and_offset();
    let rule = Rule::new().with_positive_of(model);
    Evaluation::of_model(Truth::of(dataset)?, model.classes(), &scores, &rule)
}

impl<F: Family, L: Label, const REFINED: bool> NaiveBayes<F, L, REFINED> {
    /// Scores the model on labelled rows, as a single fold. Rows of a class that the model lacks
    /// count as errors.
    ///
    /// # Errors
    ///
    /// If there are no rows, or they or their feature names do not fit the model.
    pub fn evaluate<R: Rows, T: AsSingleTargets<Elem = L>>(
        &self,
        dataset: &DatasetBase<R, T>,
    ) -> Result<Evaluation<L>> {
        evaluate(&self.model, &self.rows(dataset)?, dataset)
    }
}

impl<F: Family, L: Label, const REFINED: bool> TextModel<F, L, REFINED> {
    /// As [`NaiveBayes::evaluate`].
    ///
    /// # Errors
    ///
    /// If there are no rows.
    pub fn evaluate<D: Data<Elem: AsRef<str>>, T: AsSingleTargets<Elem = L>>(
        &self,
        dataset: &DatasetBase<ArrayBase<D, Ix1>, T>,
    ) -> Result<Evaluation<L>> {
        evaluate(&self.of_words.model, &self.encode(&dataset.records).matrices(), dataset)
    }
}
