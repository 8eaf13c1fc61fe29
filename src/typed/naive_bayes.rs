//! The plain model of rows of numbers: fitting it, and changing it.

use linfa::{
    DatasetBase, ParamGuard,
    dataset::AsSingleTargets,
    traits::{Fit, FitWith},
};
use ndarray::Array2;

use super::{
    Params, ValidParams, checked_matrix,
    count::{count_rows, count_rows_like},
};
use crate::{
    error::{Error, Result, expect_same},
    family::Family,
    kernels::rows::Rows,
    model::Model,
    tally::{Fields, Label},
};

/// A fitted naive Bayes model of family `F` with labels `L`.
///
/// It is usually named by an alias such as [`BernoulliNb`](crate::BernoulliNb). It holds unsmoothed
/// statistics per class, and builds its log tables from them when it first scores a row.
///
/// ```
/// use linfa::prelude::*;
/// use linfa_tally::{GaussianNb, ndarray::array};
///
/// let grams = array![[150.0], [170.0], [95.0], [110.0]];
/// let fruit = Dataset::new(grams, array!["apple", "apple", "lemon", "lemon"]);
/// let model = GaussianNb::params().fit(&fruit)?;
/// assert_eq!(model.try_predict(array![[100.0]])?, array!["lemon"]);
/// assert!(model.explain(array![[100.0]], 0, &"lemon", &"apple")?.total > 10.0);
/// # Ok::<(), linfa_tally::NaiveBayesError>(())
/// ```
#[derive(Clone, Debug)]
pub struct NaiveBayes<F: Family, L> {
    pub(crate) params: ValidParams<F, L>,
    /// It has one field. That is of words in the model that a `TextModel` lends, until it is changed.
    pub(crate) model: Model<L>,
}

impl<F: Family, L: Label, R: Rows, T: AsSingleTargets<Elem = L>> Fit<R, T, Error>
    for ValidParams<F, L>
{
    type Object = NaiveBayes<F, L>;

    fn fit(&self, dataset: &DatasetBase<R, T>) -> Result<NaiveBayes<F, L>> {
        NaiveBayes::new(self.clone(), count_rows(&self.layout, dataset)?)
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
        let Some(mut model) = model else { return self.fit(dataset) };
        model.set_params(self.clone().into())?;
        model.learn(dataset)?;
        Ok(model)
    }
}

impl<F: Family, L: Label> NaiveBayes<F, L> {
    /// The default parameters, to adjust and then `fit`.
    pub fn params() -> Params<F, L> {
        Params::new()
    }

    pub(super) fn new(params: ValidParams<F, L>, fields: Fields<L>) -> Result<Self> {
        Ok(Self { model: Model::new(fields, params.smoothing, params.priors.clone())?, params })
    }

    /// Adds rows, which may bring new classes and categories. The result is the model of one fit
    /// on all rows. On an error the model is unchanged.
    ///
    /// Sparse rows may be wider or narrower than the model, as those of a growing
    /// [`Vectorizer`](crate::text::Vectorizer) are: the columns that one side lacks were 0.
    ///
    /// ```
    /// use linfa::prelude::*;
    /// use linfa_tally::{BernoulliNb, ndarray::array};
    ///
    /// let monday = Dataset::new(array![[1.0], [0.0]], array!["spam", "ham"]);
    /// let tuesday = Dataset::new(array![[1.0]], array!["spam"]);
    /// let mut model = BernoulliNb::params().fit(&monday)?;
    /// model.learn(&tuesday)?;
    /// assert_eq!(model.class_weights(), [1.0, 2.0]);
    /// # Ok::<(), linfa_tally::NaiveBayesError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the rows, their weights or their feature names do not fit. The model is then unchanged.
    pub fn learn<R: Rows, T: AsSingleTargets<Elem = L>>(
        &mut self,
        dataset: &DatasetBase<R, T>,
    ) -> Result<()> {
        let counts = count_rows_like(self.model.fields().main(), &self.params.layout, dataset)?;
        self.change_cells(|model| model.add(&counts))
    }

    /// Takes learned rows out again. The result is the model fitted without them.
    ///
    /// It is an error, and the model is unchanged, if the rows cannot have been learned, if they
    /// are all that the model has, or if they dominate a statistic so that too few digits would
    /// be left. A tally keeps no rows, so it cannot notice every row that was never learned.
    ///
    /// ```
    /// use linfa::prelude::*;
    /// use linfa_tally::{BernoulliNb, ndarray::array};
    ///
    /// let monday = Dataset::new(array![[1.0], [0.0]], array!["spam", "ham"]);
    /// let tuesday = Dataset::new(array![[1.0]], array!["spam"]);
    /// let mut model = BernoulliNb::params().fit(&monday)?;
    /// model.learn(&tuesday)?;
    /// model.forget(&tuesday)?;
    /// assert_eq!(model, BernoulliNb::params().fit(&monday)?);
    /// # Ok::<(), linfa_tally::NaiveBayesError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`learn`](Self::learn), and in the cases above.
    pub fn forget<R: Rows, T: AsSingleTargets<Elem = L>>(
        &mut self,
        dataset: &DatasetBase<R, T>,
    ) -> Result<()> {
        let counts = count_rows_like(self.model.fields().main(), &self.params.layout, dataset)?;
        self.change_cells(|model| model.forget(counts))
    }

    /// Adds the rows that another model has learned, matching classes by label. The smoothing and
    /// priors of `self` stay. On an error the model is unchanged.
    ///
    /// ```
    /// use linfa::prelude::*;
    /// use linfa_tally::{BernoulliNb, ndarray::array};
    ///
    /// let monday = Dataset::new(array![[1.0], [0.0]], array!["spam", "ham"]);
    /// let tuesday = Dataset::new(array![[1.0]], array!["spam"]);
    /// let mut model = BernoulliNb::params().fit(&monday)?;
    /// model.merge(&BernoulliNb::params().fit(&tuesday)?)?;
    /// assert_eq!(model.class_weights(), [1.0, 2.0]);
    /// # Ok::<(), linfa_tally::NaiveBayesError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the two differ in their columns or in how they count.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.expect_same_counting(&other.params)?;
        self.expect_same_features(other)?;
        self.change_cells(|model| model.merge(&other.model))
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
        self.model.set_params(params.smoothing, params.priors.clone())?;
        self.params = params;
        Ok(())
    }

    /// ln P(class) + ln P(row | class), a column per class. With α = 0 it can be infinite for every
    /// class of a row; the probabilities are defined even then.
    ///
    /// # Errors
    ///
    /// As [`try_predict`](Self::try_predict).
    pub fn joint_log_likelihood(&self, records: impl Rows) -> Result<Array2<f64>> {
        self.model.joint_log_likelihood(&checked_matrix(&self.model, &records)?)
    }

    /// Rows of numbers say nothing of messages, so a vocabulary could not follow the change.
    fn change_cells(&mut self, change: impl FnOnce(&mut Model<L>) -> Result<()>) -> Result<()> {
        for field in &mut self.model.fields_mut().all {
            field.turn_into_cells();
        }
        change(&mut self.model)
    }

    pub(super) fn expect_same_counting(&self, params: &ValidParams<F, L>) -> Result<()> {
        expect_same("how they count", &self.params.layout, &params.layout)
    }
}

impl<F: Family, L: PartialEq> PartialEq for NaiveBayes<F, L> {
    fn eq(&self, other: &Self) -> bool {
        let ours = self.model.fields().main();
        let theirs = other.model.fields().main();
        self.params == other.params
            && self.model.classes() == other.model.classes()
            && ours.tally == theirs.tally
            && ours.names() == theirs.names()
            && ours.kept() == theirs.kept()
    }
}
