//! Refined models behind linfa's traits.

use std::ops::ControlFlow;

use linfa::{DatasetBase, ParamGuard, dataset::AsSingleTargets, traits::Fit};

use super::{
    NaiveBayes, Params,
    count::count_rows_like,
    reread::{DatasetRows, RowSource},
};
use crate::{
    error::{Error, Result, expect_same},
    family::{Family, Layout},
    kernels::rows::Rows,
    model::Model,
    refine::{Progress, Refinement},
    tally::{Effect, Label},
};

/// The parameters of a [`Refined`] model, made by `refined` on those of a plain one.
///
/// The family says what each column is, and the priors and the threshold hold. The smoothing is not
/// used: there is nothing to tune.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct RefinedParams<P> {
    pub(crate) plain: P,
    pub(crate) refinement: Refinement,
}

impl<F: Family, L> Params<F, L> {
    /// These parameters for a [`Refined`] model, which is slower to fit and mostly more accurate.
    pub fn refined(self) -> RefinedParams<Self> {
        RefinedParams { plain: self, refinement: Refinement::default() }
    }
}

impl<P> RefinedParams<P> {
    /// Whether a table may ask about several columns, as it does by default.
    pub fn pairs(mut self, pairs: bool) -> Self {
        self.refinement.pairs = pairs;
        self
    }

    /// Has a fit tell `listener` each share of its work as it is done, from any thread. If that
    /// breaks, the fit stops with [`Cancelled`](crate::NaiveBayesError::Cancelled).
    pub fn on_progress(
        mut self,
        listener: impl Fn(f64) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        self.refinement.progress = Progress::new(listener);
        self
    }
}

/// Naive Bayes with a weight for each column, and boosted tables of what that gets wrong.
///
/// It counts related features once and finds interactions. It is still a sum of look-up tables, so
/// it explains each row exactly, goes on [learning](Self::learn), and [merges](Self::merge).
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
#[derive(Clone, Debug, PartialEq)]
pub struct Refined<F: Family, L> {
    pub(crate) layout: Layout,
    pub(crate) family: std::marker::PhantomData<F>,
    pub(crate) model: Model<L>,
}

impl<F: Family, L: Label, R: Rows, T: AsSingleTargets<Elem = L>> Fit<R, T, Error>
    for RefinedParams<Params<F, L>>
{
    type Object = Refined<F, L>;

    fn fit(&self, dataset: &DatasetBase<R, T>) -> Result<Refined<F, L>> {
        let NaiveBayes { params, model } = self.plain.check_ref()?.fit(dataset)?;
        let mut rows = DatasetRows::new(RowSource::Numbers(dataset.records.matrix()), dataset)?;
        Ok(Refined {
            layout: params.layout,
            family: params.family,
            model: model.refine(&self.refinement, &mut rows)?,
        })
    }
}

impl<F: Family, L: Label> Refined<F, L> {
    /// Scores each new row, steps toward its class, and counts it. Rows may bring new classes and
    /// categories. The bins and the choice of tables stay as they were fitted.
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
    ///
    /// # Errors
    ///
    /// As [`NaiveBayes::learn`], and if the model has fixed terms. It is then unchanged.
    pub fn learn<R: Rows, T: AsSingleTargets<Elem = L>>(
        &mut self,
        dataset: &DatasetBase<R, T>,
    ) -> Result<()> {
        let counts = count_rows_like(self.model.fields().main(), &self.layout, dataset)?;
        let mut rows = DatasetRows::new(RowSource::Numbers(dataset.records.matrix()), dataset)?;
        self.model.learn(&counts, &mut rows)
    }

    /// Adds the counts of another model, and takes the mean of the two by their rows. It has the
    /// tables of both, and suits shards that are each like the whole.
    ///
    /// # Errors
    ///
    /// As [`NaiveBayes::merge`], and if one has fixed terms. The model is then unchanged.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        expect_same("how they count", &self.layout, &other.layout)?;
        self.expect_same_features(other)?;
        self.model.merge(&other.model)
    }

    /// What each column contributes across its range, the most important first.
    pub fn effects(&self) -> Vec<Effect> {
        self.model.effects()
    }
}
