//! Fitting, and changing a fitted model.

use std::{
    borrow::Cow,
    sync::{Arc, OnceLock},
};

use linfa::{
    DatasetBase, ParamGuard,
    dataset::AsSingleTargets,
    traits::{Fit, FitWith},
};

use super::{NaiveBayes, Params, ValidParams};
use crate::{
    engine::{Family, Union},
    error::{Error, Result, expect_length, expect_same, expect_width},
    rows::Rows,
    tally::{Label, Tally, labels::sample_weights},
};

fn count<F: Family, L: Label, R: Rows, T: AsSingleTargets<Elem = L>>(
    family: &F,
    dataset: &DatasetBase<R, T>,
) -> Result<Tally<F, L>> {
    if !dataset.feature_names().is_empty() {
        expect_length("feature names", dataset.records.nfeatures(), dataset.feature_names().len())?;
    }
    let weights = sample_weights(dataset)?;
    Tally::count(
        family,
        dataset.records.matrix(),
        dataset.targets.as_single_targets(),
        weights.as_deref(),
    )
}

impl<F: Family, L: Label, R: Rows, T: AsSingleTargets<Elem = L>> Fit<R, T, Error>
    for ValidParams<F, L>
{
    type Object = NaiveBayes<F, L>;

    fn fit(&self, dataset: &DatasetBase<R, T>) -> Result<NaiveBayes<F, L>> {
        NaiveBayes::assemble(
            self.clone(),
            count(&self.family, dataset)?,
            dataset.feature_names().to_vec(),
        )
    }
}

/// Adds a batch to a model, which takes on these parameters. [`NaiveBayes::learn`] does the same in
/// place, and does not lose the model on an error.
impl<'a, F: Family, L: Label + 'a, R: Rows, T: AsSingleTargets<Elem = L>> FitWith<'a, R, T, Error>
    for ValidParams<F, L>
{
    type ObjectIn = Option<NaiveBayes<F, L>>;
    type ObjectOut = NaiveBayes<F, L>;

    fn fit_with(
        &self,
        model: Self::ObjectIn,
        dataset: &'a DatasetBase<R, T>,
    ) -> Result<NaiveBayes<F, L>> {
        let Some(model) = model else { return self.fit(dataset) };
        model.expect_same_counting(self)?;
        model.grown(self, dataset)
    }
}

impl<F: Family, L: Label> NaiveBayes<F, L> {
    /// Adds rows, which may bring new classes and categories. The result is the model of one fit
    /// on all rows. On an error the model is unchanged.
    ///
    /// Sparse rows may be wider or narrower than the model, as those of a growing
    /// [`Vectorizer`](crate::text::Vectorizer) are: the columns that one side lacks were 0.
    ///
    /// # Errors
    ///
    /// If the rows, their weights or their feature names do not fit. The model is then unchanged.
    pub fn learn<R: Rows, T: AsSingleTargets<Elem = L>>(
        &mut self,
        dataset: &DatasetBase<R, T>,
    ) -> Result<()> {
        *self = self.grown(&self.params, dataset)?;
        Ok(())
    }

    /// Takes learned rows out again. The result is the model fitted without them.
    ///
    /// It is an error, and the model is unchanged, if the rows cannot have been learned, if they
    /// are all that the model has, or if they dominate a statistic so that too few digits would
    /// be left. A tally keeps no rows, so it cannot notice every row that was never learned.
    ///
    /// # Errors
    ///
    /// As [`learn`](Self::learn), and in the cases above.
    pub fn forget<R: Rows, T: AsSingleTargets<Elem = L>>(
        &mut self,
        dataset: &DatasetBase<R, T>,
    ) -> Result<()> {
        let batch = self.count_alike(dataset)?;
        expect_width(self.n_features(), batch.counts.width)?;
        let tally = self.tally.without(&self.params.family, &batch, &self.names)?;
        self.replace(self.params.clone(), tally, self.names.clone())
    }

    /// Adds the rows that another model has learned, matching classes by label. The smoothing and
    /// priors of `self` stay. On an error the model is unchanged.
    ///
    /// # Errors
    ///
    /// If the two differ in their columns or in how they count.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.expect_same_counting(&other.params)?;
        expect_same("the number of features", &self.n_features(), &other.n_features())?;
        let names = self.joint_names(&other.names, self.n_features())?;
        self.replace(self.params.clone(), self.tally.clone().merged(&other.tally), names)
    }

    /// Changes the smoothing and the priors without counting again. The parameters that shape
    /// the tally must stay as they are.
    ///
    /// # Errors
    ///
    /// If a parameter is invalid, or would need the rows counted again.
    pub fn set_params(&mut self, params: Params<F, L>) -> Result<()> {
        let params = params.check()?;
        self.expect_same_counting(&params)?;
        self.replace(params, self.tally.clone(), self.names.clone())
    }

    /// Adds a tally of word counts in place. Such counts are too small to overflow, so all that can
    /// fail is checked first. `add_words` then gives the columns, their names and those that count.
    pub(crate) fn absorb(
        &mut self,
        params: ValidParams<F, L>,
        other: &Tally<F, L>,
        add_words: impl FnOnce() -> (Union, Arc<Vec<String>>, Option<Vec<bool>>),
    ) -> Result<()> {
        let (classes, log_priors) = params.priors.logs_of_union(
            (self.classes(), self.class_weights()),
            (&other.classes, &other.counts.weights),
        )?;
        // With the names let go of, the vocabulary is their only owner and need not copy them.
        self.names = Arc::default();
        let (columns, names, kept) = add_words();
        classes.extend(&mut self.tally.classes, &other.classes);
        self.tally.counts.absorb(&other.counts, &classes, &columns);
        (self.params, self.log_priors, self.names, self.kept) = (params, log_priors, names, kept);
        self.scorer = OnceLock::new();
        Ok(())
    }

    pub(crate) fn expect_same_counting(&self, params: &ValidParams<F, L>) -> Result<()> {
        expect_same("how they count", &self.params.family, &params.family)
    }

    fn replace(
        &mut self,
        params: ValidParams<F, L>,
        tally: Tally<F, L>,
        names: impl Into<Arc<Vec<String>>>,
    ) -> Result<()> {
        *self = Self::assemble(params, tally, names)?.keeping(self.kept.clone());
        Ok(())
    }

    fn grown<R: Rows, T: AsSingleTargets<Elem = L>>(
        &self,
        params: &ValidParams<F, L>,
        dataset: &DatasetBase<R, T>,
    ) -> Result<Self> {
        let batch = self.count_alike(dataset)?;
        let width = batch.counts.width;
        let names = self.joint_names(dataset.feature_names(), width)?;
        let kept = self.kept.clone().map(|mut kept| {
            kept.resize(width, true);
            kept
        });
        Ok(Self::assemble(
            params.clone(),
            widened(&self.tally, width).into_owned().merged(&batch),
            names,
        )?
        .keeping(kept))
    }

    /// The tally of a batch, at least as wide as the model.
    fn count_alike<R: Rows, T: AsSingleTargets<Elem = L>>(
        &self,
        dataset: &DatasetBase<R, T>,
    ) -> Result<Tally<F, L>> {
        if dataset.records.matrix().sparse().is_none() {
            expect_width(self.n_features(), dataset.records.nfeatures())?;
        }
        self.joint_names(dataset.feature_names(), 0)?;
        let batch = count(&self.params.family, dataset)?;
        Ok(if batch.counts.width < self.n_features() {
            widened(&batch, self.n_features()).into_owned()
        } else {
            batch
        })
    }

    /// The names for `width` columns, if either side has that many. Names that disagree mean that
    /// the columns are not the same.
    pub(crate) fn joint_names(&self, theirs: &[String], width: usize) -> Result<Vec<String>> {
        self.names
            .iter()
            .zip(theirs)
            .try_for_each(|(ours, theirs)| expect_same("the name of a feature", ours, theirs))?;
        let complete = [&self.names[..], theirs].into_iter().find(|names| names.len() == width);
        Ok(complete.unwrap_or_default().to_vec())
    }
}

fn widened<F: Family, L: Label>(tally: &Tally<F, L>, width: usize) -> Cow<'_, Tally<F, L>> {
    if width == tally.counts.width {
        return Cow::Borrowed(tally);
    }
    let columns: Vec<_> =
        (0..width).map(|column| (column < tally.counts.width).then_some(column)).collect();
    Cow::Owned(tally.with_columns(&columns))
}
