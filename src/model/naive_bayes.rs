//! The model of rows of numbers: linfa's `Fit` and `Predict`, and learning more.
//!
//! Its other methods are in `answers` and `learned`.

use linfa::{
    DatasetBase, ParamGuard,
    dataset::AsSingleTargets,
    traits::{Fit, FitWith, Predict, PredictInplace},
};
use ndarray::Array1;

use super::{Model, Params, ValidParams, or_panic};
use crate::{
    error::{Error, Result, expect_length, expect_same, expect_width},
    family::Family,
    kernels::rows::{Element, Matrix, Rows, SparseRows},
    tally::{Columns, CutRows, Field, Fields, Label, LabelledSamples, Samples},
};

/// A fitted naive Bayes model of family `F` with labels `L`.
///
/// It is usually named by an alias such as [`BernoulliNb`](crate::BernoulliNb), or [`Refined`] if its
/// parameters were [refined](Params::refined). It holds unsmoothed statistics per class, and builds
/// its log tables from them when it first scores a row.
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
pub struct NaiveBayes<F: Family, L, const REFINED: bool = false> {
    pub(super) params: ValidParams<F, L, REFINED>,
    /// It has one field. That is of words in the model that a `TextModel` lends, until it is changed.
    pub(crate) model: Model<L>,
}

/// Naive Bayes with a weight for each column, and boosted tables of what that gets wrong.
///
/// It counts related features once and finds interactions. It is still a sum of look-up tables, so
/// it explains each row exactly, goes on [learning](NaiveBayes::learn), and [merges](NaiveBayes::merge).
///
/// ```
/// use linfa::prelude::*;
/// use linfa_tally::{BernoulliNb, ndarray::{Array1, Array2, array}};
///
/// // The class is whether two features differ, which no plain model can learn.
/// let bits = Array2::from_shape_fn((80, 2), |(row, bit)| row >> bit & 1);
/// let differ = Array1::from_shape_fn(80, |row| bits[(row, 0)] != bits[(row, 1)]);
/// let model = BernoulliNb::params().refined().fit(&DatasetBase::new(bits, differ))?;
/// assert_eq!(model.predict(&array![[0.0, 1.0], [1.0, 1.0]]), array![true, false]);
/// # Ok::<(), linfa_tally::NaiveBayesError>(())
/// ```
///
/// The bins and the choice of tables stay as they were fitted, but new rows may bring new classes:
///
/// ```
/// use linfa::prelude::*;
/// use linfa_tally::{CategoricalNb, ndarray::{Array1, Array2, array}};
///
/// let shop = |code: f64, class| Dataset::new(Array2::from_elem((40, 1), code), Array1::from_elem(40, class));
/// let mut model = CategoricalNb::params().refined().fit(&shop(1.0, "books"))?;
/// model.learn(&shop(2.0, "food"))?;
/// assert_eq!(model.classes(), ["books", "food"]);
/// assert_eq!(model.predict(&array![[2.0]]), array!["food"]);
/// # Ok::<(), linfa_tally::NaiveBayesError>(())
/// ```
pub type Refined<F, L> = NaiveBayes<F, L, true>;

impl<F: Family, L: Label, const REFINED: bool, R: Rows, T: AsSingleTargets<Elem = L>>
    Fit<R, T, Error> for ValidParams<F, L, REFINED>
{
    type Object = NaiveBayes<F, L, REFINED>;

    fn fit(&self, dataset: &DatasetBase<R, T>) -> Result<Self::Object> {
        let design = self.design([columns_of(dataset)?]);
        let rows = LabelledSamples::new(Samples::of_cells(dataset.records.matrix()), dataset)?;
        let (counts, mut rows) = rows.count(&design.fields)?;
        Ok(NaiveBayes { params: self.clone(), model: design.fit(counts, &mut rows)? })
    }
}

/// Adds a batch to a model, which takes on these parameters. [`NaiveBayes::learn`] does the same in
/// place, and does not lose the model on an error.
impl<'a, F: Family, L: Label + 'a, const REFINED: bool, R: Rows, T: AsSingleTargets<Elem = L>>
    FitWith<'a, R, T, Error> for ValidParams<F, L, REFINED>
{
    type ObjectIn = Option<NaiveBayes<F, L, REFINED>>;
    type ObjectOut = NaiveBayes<F, L, REFINED>;

    fn fit_with(
        &self,
        model: Self::ObjectIn,
        dataset: &'a DatasetBase<R, T>,
    ) -> Result<Self::ObjectOut> {
        let Some(mut model) = model else { return self.fit(dataset) };
        model.set_params(self.clone().into())?;
        model.learn(dataset)?;
        Ok(model)
    }
}

/// # Panics
///
/// On targets of the wrong length, and where [`NaiveBayes::try_predict`] returns an error.
impl<F: Family, L: Label, const REFINED: bool, R: Rows> PredictInplace<R, Array1<L>>
    for NaiveBayes<F, L, REFINED>
{
    fn predict_inplace(&self, records: &R, targets: &mut Array1<L>) {
        or_panic(expect_length("targets", records.nsamples(), targets.len()));
        let rows = or_panic(self.rows(records));
        match targets.as_slice_mut() {
            Some(labels) => or_panic(self.model.fill_labels(&rows, labels)),
            None => *targets = or_panic(self.model.labels(&rows)),
        }
    }

    fn default_target(&self, records: &R) -> Array1<L> {
        vec![L::default(); records.nsamples()].into()
    }
}

/// # Panics
///
/// Where [`NaiveBayes::try_predict`] returns an error.
impl<F: Family, L: Label, const REFINED: bool, N: Element> Predict<&SparseRows<N>, Array1<L>>
    for NaiveBayes<F, L, REFINED>
{
    fn predict(&self, records: &SparseRows<N>) -> Array1<L> {
        or_panic(self.try_predict(records))
    }
}

fn columns_of<R: Rows, T>(dataset: &DatasetBase<R, T>) -> Result<Columns> {
    let names = dataset.feature_names();
    if !names.is_empty() {
        expect_length("feature names", dataset.records.nfeatures(), names.len())?;
    }
    Ok(Columns::named(names.to_vec()))
}

impl<F: Family, L: Label> NaiveBayes<F, L> {
    /// The default parameters, to adjust and then `fit`.
    pub fn params() -> Params<F, L> {
        Params::new()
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
        let (counts, _) = self.count(dataset)?;
        self.cells_mut().forget(counts)
    }
}

impl<F: Family, L: Label, const REFINED: bool> NaiveBayes<F, L, REFINED> {
    /// Adds rows, which may bring new classes and categories. A plain model becomes that of one fit
    /// on all rows. A refined one scores each row, steps toward its class, and counts it.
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
    /// If the rows, their weights or their feature names do not fit, or a refined model has fixed
    /// terms. The model is then unchanged.
    pub fn learn<R: Rows, T: AsSingleTargets<Elem = L>>(
        &mut self,
        dataset: &DatasetBase<R, T>,
    ) -> Result<()> {
        let (counts, mut rows) = self.count(dataset)?;
        self.cells_mut().learn(&counts, &mut rows)
    }

    /// Adds the rows that another model has learned, matching classes by label. The smoothing and
    /// priors of `self` stay. Refined models become the mean of the two by their rows, with the
    /// tables of both, which suits shards that are each like the whole.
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
    /// If the two differ in their columns or in how they count, or one has fixed terms. The model is
    /// then unchanged.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        expect_same("how they count", &self.params.layout, &other.params.layout)?;
        expect_same("the number of features", &self.n_features(), &other.n_features())?;
        self.model.fields().main().expect_names(other.feature_names())?;
        self.cells_mut().merge(&other.model)
    }

    /// Changes the smoothing and the priors without counting again. The parameters that shape
    /// the tally must stay as they are.
    ///
    /// # Errors
    ///
    /// If a parameter is invalid, or would need the rows counted again.
    pub fn set_params(&mut self, params: Params<F, L, REFINED>) -> Result<()> {
        let params = params.check()?;
        expect_same("how they count", &self.params.layout, &params.layout)?;
        self.model.set_params(params.smoothing, params.priors.clone())?;
        self.params = params;
        Ok(())
    }

    /// The records as the model's one field takes them, if they have its width and its names.
    pub(crate) fn rows<'a>(&self, records: &'a impl Rows) -> Result<[Matrix<'a>; 1]> {
        let field = self.model.fields().main();
        field.expect_names(records.column_names())?;
        expect_width(field.tally.width, records.nfeatures())?;
        Ok([records.matrix()])
    }

    /// The counts of rows that have the model's columns. Sparse ones may have another width.
    fn count<'a, R: Rows, T: AsSingleTargets<Elem = L>>(
        &self,
        dataset: &'a DatasetBase<R, T>,
    ) -> Result<(Fields<L>, CutRows<'a, L>)> {
        let matrix = dataset.records.matrix();
        if matrix.sparse().is_none() {
            expect_width(self.n_features(), matrix.width())?;
        }
        self.model.fields().main().expect_names(dataset.feature_names())?;
        let like = Field::blank(columns_of(dataset)?, &self.params.layout);
        LabelledSamples::new(Samples::of_cells(matrix), dataset)?.count(&[like])
    }

    /// Rows of numbers say nothing of messages, so a vocabulary could not follow a change.
    fn cells_mut(&mut self) -> &mut Model<L> {
        for field in &mut self.model.fields_mut().all {
            field.turn_into_cells();
        }
        &mut self.model
    }
}

/// The model that a `TextModel` lends equals that of its rows.
impl<F: Family, L: PartialEq, const REFINED: bool> PartialEq for NaiveBayes<F, L, REFINED> {
    fn eq(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|own| own.model.fields().main());
        self.model.classes() == other.model.classes()
            && self.model.smoothing == other.model.smoothing
            && self.model.priors == other.model.priors
            && self.model.refined == other.model.refined
            && ours.tally == theirs.tally
            && ours.names() == theirs.names()
            && ours.kept() == theirs.kept()
    }
}
