//! Refined models behind linfa's traits.

use linfa::{DatasetBase, ParamGuard, dataset::AsSingleTargets, traits::Fit};

use super::{NaiveBayes, Params};
use crate::{
    engine::Family,
    error::{Error, Result},
    fields::{Effect, FieldRows},
    model::Model,
    refine::{Examples, Refinement},
    rows::Rows,
    tally::{
        Label,
        labels::{encode, sample_weights},
    },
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
    /// Whether pairs of columns get tables too, as they do by default.
    pub fn pairs(self, pairs: bool) -> Self {
        Self { refinement: Refinement { pairs }, ..self }
    }
}

/// Naive Bayes with tables for pairs of columns, and a learned weight for each table.
///
/// It counts related features once, finds interactions, and gives probabilities that can be taken
/// at their word. It is still a sum of look-up tables, so it explains each row exactly. It needs
/// its rows, so it cannot `learn`, `forget` or `merge`: fit it again.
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
    pub(super) family: F,
    pub(crate) model: Model<L>,
}

/// Refines a model of a dataset, whose records its fields take as `rows`.
pub(super) fn refine<R: linfa::dataset::Records, L: Label>(
    model: Model<L>,
    refinement: Refinement,
    rows: &[FieldRows],
    dataset: &DatasetBase<R, impl AsSingleTargets<Elem = L>>,
) -> Result<Model<L>> {
    let weights = sample_weights(dataset)?;
    let (classes, row_classes) = encode(dataset.targets.as_single_targets());
    let has_weight = |&row: &usize| weights.as_ref().is_none_or(|weights| weights[row] > 0.0);
    let examples = Examples {
        fields: rows,
        rows: &(0..row_classes.len()).filter(has_weight).collect::<Vec<_>>(),
        classes: classes.len(),
        row_classes: &row_classes,
        weights: weights.as_deref(),
    };
    let (_, tables) = refinement.fit(examples, (model.priors(), &classes), &|_| {})?;
    Ok(model.with_refinement(Some(tables.into())))
}

impl<F: Family, L: Label, R: Rows, T: AsSingleTargets<Elem = L>> Fit<R, T, Error>
    for RefinedParams<Params<F, L>>
{
    type Object = Refined<F, L>;

    fn fit(&self, dataset: &DatasetBase<R, T>) -> Result<Refined<F, L>> {
        let NaiveBayes { params, model } = self.plain.check_ref()?.fit(dataset)?;
        let rows =
            [FieldRows { matrix: dataset.records.matrix(), field: model.fields().main().clone() }];
        Ok(Refined {
            family: params.family,
            model: refine(model, self.refinement, &rows, dataset)?,
        })
    }
}

impl<F: Family, L: Label> Refined<F, L> {
    /// What each column contributes across its range, the most important first.
    pub fn effects(&self) -> Vec<Effect> {
        self.model.effects()
    }
}
