//! Refined models behind linfa's traits.

use linfa::{
    DatasetBase, ParamGuard,
    dataset::AsSingleTargets,
    traits::{Fit, Predict, PredictInplace},
};
use ndarray::{Array1, Array2};

use super::{Effect, Evidence, Examples, FieldRows, Refinement, Span, Tables};
use crate::{
    engine::{Family, find_invalid},
    error::{Error, Result, expect_index, expect_width},
    math::posterior::{log_normalize, normalize, winner},
    model::{Contribution, Explanation, NaiveBayes, Params, Priors, or_panic},
    rows::{Element, Matrix, Rows, SparseRows},
    tally::{
        AnyTally, Label,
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
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(
        try_from = "Stored<F, L>",
        bound(
            serialize = "L: Label + serde::Serialize",
            deserialize = "L: Label + serde::Deserialize<'de>"
        )
    )
)]
pub struct Refined<F: Family, L> {
    /// Of the same rows. It says what the classes and columns are, and scores nothing.
    pub(crate) plain: NaiveBayes<F, L>,
    pub(crate) tables: Tables,
}

/// Fits on a dataset's labels and weights, with `fields` as its records. The classes are those of
/// a plain model.
pub(super) fn fit_tables<R: linfa::dataset::Records, L: Label>(
    refinement: Refinement,
    fields: &[FieldRows],
    priors: &Priors<L>,
    dataset: &DatasetBase<R, impl AsSingleTargets<Elem = L>>,
) -> Result<Tables> {
    let (labels, weights) = (dataset.targets.as_single_targets(), sample_weights(dataset)?);
    let (classes, row_classes) = encode(labels);
    let rows: Vec<usize> = (0..labels.len())
        .filter(|&row| weights.as_ref().is_none_or(|weights| weights[row] > 0.0))
        .collect();
    let examples = Examples {
        fields,
        rows: &rows,
        classes: classes.len(),
        row_classes: &row_classes,
        weights: weights.as_deref(),
    };
    refinement.fit(examples, (priors, &classes), &|_| {}).map(|(_, tables)| tables)
}

impl<F: Family, L: Label, R: Rows, T: AsSingleTargets<Elem = L>> Fit<R, T, Error>
    for RefinedParams<Params<F, L>>
{
    type Object = Refined<F, L>;

    fn fit(&self, dataset: &DatasetBase<R, T>) -> Result<Refined<F, L>> {
        let params = self.plain.check_ref()?;
        let (plain, family) =
            (params.fit(dataset)?, <dyn AnyTally>::of_family(params.family.clone()));
        let fields = [FieldRows { matrix: dataset.records.matrix(), family, words: None }];
        Ok(Refined {
            plain,
            tables: fit_tables(self.refinement, &fields, &params.priors, dataset)?,
        })
    }
}

/// A row for each of `rows`, from their scores.
pub(super) fn per_class(
    mut scores: Vec<f64>,
    classes: usize,
    transform: fn(&mut [f64]),
) -> Array2<f64> {
    scores.chunks_mut(classes).for_each(transform);
    Array2::from_shape_vec((scores.len() / classes, classes), scores)
        .expect("each row has each class")
}

pub(super) fn labels<L: Clone>(scores: &[f64], classes: &[L]) -> Array1<L> {
    scores.chunks(classes.len()).map(|scores| classes[winner(scores)].clone()).collect()
}

/// `name` gives the column and the words for a term.
pub(super) fn explanation<L: Label>(
    tables: &Tables,
    classes: &[L],
    fields: &[Matrix],
    row: usize,
    [class, against]: [&L; 2],
    name: impl Fn(Evidence) -> (usize, String),
) -> Result<Explanation<L>> {
    let index =
        |label: &L| classes.binary_search(label).map_err(|_| Error::unknown_class(label, classes));
    let (prior, reasons) = tables.explain(fields, row, [index(class)?, index(against)?]);
    let features = reasons.iter().map(|reason| {
        let (column, name) = name(reason.evidence);
        Contribution { column, name, value: reason.value, log_odds: reason.log_odds }
    });
    let total = prior + reasons.iter().map(|reason| reason.log_odds).sum::<f64>();
    Ok(Explanation {
        class: class.clone(),
        against: against.clone(),
        prior,
        features: features.collect(),
        total,
    })
}

impl<F: Family, L: Label> Refined<F, L> {
    /// The labels in ascending order, which is the order of everything given per class.
    pub fn classes(&self) -> &[L] {
        self.plain.classes()
    }

    /// The feature names of the training data. Empty if it had none.
    pub fn feature_names(&self) -> &[String] {
        self.plain.feature_names()
    }

    fn scores(&self, matrix: Matrix) -> Result<Vec<f64>> {
        expect_width(self.plain.n_features(), matrix.width())?;
        super::expect_valid(&self.plain.params.family, matrix, &Some)?;
        Ok(self.tables.score(&[matrix], matrix.rows(), |row| row))
    }

    /// linfa's `predict` with an error in place of a panic.
    ///
    /// # Errors
    ///
    /// On records of the wrong width or with a value that the family cannot take.
    pub fn try_predict(&self, records: impl Rows) -> Result<Array1<L>> {
        Ok(labels(&self.scores(records.matrix())?, self.classes()))
    }

    /// The probability of each class, a row per record and a column per [class](Self::classes).
    ///
    /// # Errors
    ///
    /// As [`try_predict`](Self::try_predict), and if a dataset names its features otherwise.
    pub fn predict_proba(&self, records: impl Rows) -> Result<Array2<f64>> {
        self.plain.joint_names(records.column_names(), 0)?;
        Ok(per_class(self.scores(records.matrix())?, self.classes().len(), normalize))
    }

    /// The logarithm of [`predict_proba`](Self::predict_proba).
    ///
    /// # Errors
    ///
    /// As [`predict_proba`](Self::predict_proba).
    pub fn predict_log_proba(&self, records: impl Rows) -> Result<Array2<f64>> {
        self.plain.joint_names(records.column_names(), 0)?;
        Ok(per_class(self.scores(records.matrix())?, self.classes().len(), log_normalize))
    }

    fn name(&self, column: usize, span: Option<Span>) -> String {
        let name = self
            .feature_names()
            .get(column)
            .cloned()
            .unwrap_or_else(|| format!("feature {column}"));
        span.map(|span| span.in_words(&name, |_| None)).unwrap_or(name)
    }

    /// Splits the log-odds of `class` against another class, for row `row` of `records`, into a
    /// share for each column, each pair and each word. They are named like `age 30–45 with plan = 2`.
    ///
    /// # Errors
    ///
    /// As [`try_predict`](Self::try_predict), and if there is no such row or class.
    pub fn explain(
        &self,
        records: impl Rows,
        row: usize,
        class: &L,
        against: &L,
    ) -> Result<Explanation<L>> {
        expect_width(self.plain.n_features(), records.nfeatures())?;
        expect_index("row", row, records.nsamples())?;
        find_invalid(&self.plain.params.family, records.matrix().slice(row..row + 1), &|_| {
            Some(row)
        })?;
        explanation(
            &self.tables,
            self.classes(),
            &[records.matrix()],
            row,
            [class, against],
            |evidence| {
                evidence.in_words(
                    |column, span| self.name(column, Some(span)),
                    |_, column| self.name(column, None),
                )
            },
        )
    }

    /// What each column contributes across its range, the most important first.
    pub fn effects(&self) -> Vec<Effect> {
        self.tables.effects(|column, span| self.name(column, span))
    }
}

/// # Panics
///
/// Where [`Refined::try_predict`] returns an error.
impl<F: Family, L: Label, R: Rows> PredictInplace<R, Array1<L>> for Refined<F, L> {
    fn predict_inplace(&self, records: &R, targets: &mut Array1<L>) {
        *targets = or_panic(self.try_predict(records));
    }

    fn default_target(&self, records: &R) -> Array1<L> {
        Array1::default(records.nsamples())
    }
}

/// # Panics
///
/// Where [`Refined::try_predict`] returns an error.
impl<F: Family, L: Label, N: Element> Predict<&SparseRows<N>, Array1<L>> for Refined<F, L> {
    fn predict(&self, records: &SparseRows<N>) -> Array1<L> {
        or_panic(self.try_predict(records))
    }
}

#[cfg(feature = "serde")]
#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields, bound = "L: Label + serde::Deserialize<'de>")]
struct Stored<F: Family, L> {
    plain: NaiveBayes<F, L>,
    tables: Tables,
}

#[cfg(feature = "serde")]
impl<F: Family, L: Label> TryFrom<Stored<F, L>> for Refined<F, L> {
    type Error = Error;

    fn try_from(Stored { plain, tables }: Stored<F, L>) -> Result<Self> {
        tables.check(plain.classes(), &[plain.n_features()]).map(|()| Self { plain, tables })
    }
}
