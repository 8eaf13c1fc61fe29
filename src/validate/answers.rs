//! The entry points for any model: what it says of each fold, by linfa's traits or by a closure.

use linfa::{
    DatasetBase,
    dataset::AsSingleTargets,
    traits::{Fit, PredictInplace},
};
use ndarray::{Array1, Array2, ArrayView1, Axis};

use super::{Evaluation, Folds, folds::select, partition::Partition, run::Splits, truth::Truth};
use crate::{
    error::{Error, Result, expect_length},
    kernels::rows::SelectRows,
    tally::Label,
};

/// What a model says of some rows: their labels, or their probabilities.
///
/// An `Array1` of labels converts into it. Of probabilities, the most probable class is predicted.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Answers<L> {
    labels: Option<Array1<L>>,
    /// `None` stands for the other of two classes.
    columns: Vec<Option<L>>,
    log_probabilities: Option<Array2<f64>>,
}

impl<L> From<Array1<L>> for Answers<L> {
    fn from(labels: Array1<L>) -> Self {
        Self { labels: Some(labels), columns: Vec::new(), log_probabilities: None }
    }
}

impl<L: Label> Answers<L> {
    /// A row of probabilities for each record, with a column for each of `classes`.
    pub fn probabilities(classes: &[L], probabilities: Array2<f64>) -> Self {
        Self::log_probabilities(classes, probabilities.mapv_into(f64::ln))
    }

    /// The same as logarithms, which still rank rows whose probabilities round to 0 or 1.
    pub fn log_probabilities(classes: &[L], logarithms: Array2<f64>) -> Self {
        Self {
            labels: None,
            columns: classes.iter().cloned().map(Some).collect(),
            log_probabilities: Some(logarithms),
        }
    }

    /// The probability of one of two classes, for each record.
    pub fn probability_of(class: L, probabilities: Array1<f64>) -> Self {
        let log = |(row, column): (usize, usize)| {
            if column == 0 { probabilities[row].ln() } else { (-probabilities[row]).ln_1p() }
        };
        Self {
            labels: None,
            columns: vec![Some(class), None],
            log_probabilities: Some(Array2::from_shape_fn((probabilities.len(), 2), log)),
        }
    }

    fn named_classes(&self) -> impl Iterator<Item = &L> {
        self.labels.iter().flatten().chain(self.columns.iter().flatten())
    }

    pub(super) fn has_probabilities(&self) -> bool {
        self.log_probabilities.is_some()
    }

    /// Whether a row could be given a class: probabilities need a column for it.
    fn covers(&self, class: &L) -> bool {
        let is_for = |column: &Option<L>| column.as_ref().is_none_or(|own| own == class);
        !self.has_probabilities() || self.columns.iter().any(is_for)
    }

    fn expect_rows(&self, rows: usize) -> Result<()> {
        if let Some(labels) = &self.labels {
            expect_length("predictions", rows, labels.len())?;
        }
        let Some(logs) = &self.log_probabilities else { return Ok(()) };
        expect_length("rows of probabilities", rows, logs.nrows())?;
        expect_length("columns of probabilities", self.columns.len(), logs.ncols())
    }

    /// Writes the logarithms under `classes`, and returns the places of the labels among those.
    pub(super) fn fill(&self, classes: &[L], scores: &mut [f64]) -> Result<Option<Vec<usize>>> {
        self.expect_rows(scores.len() / classes.len())?;
        let place = |class: &L| {
            classes.binary_search(class).map_err(|_| Error::unknown_class(class, classes))
        };
        let labels =
            self.labels.as_ref().map(|labels| labels.iter().map(place).collect()).transpose()?;
        let Some(logs) = &self.log_probabilities else {
            scores.fill(0.0);
            return Ok(labels);
        };
        let mut columns = self.columns.iter().flatten().map(place).collect::<Result<Vec<_>>>()?;
        if self.columns.contains(&None) {
            crate::model::expect_two_classes(classes.len())?;
            columns.push(1 - columns[0]);
        }
        for (row, (scores, logs)) in scores.chunks_mut(classes.len()).zip(logs.rows()).enumerate() {
            for (&column, &log) in columns.iter().zip(logs) {
                scores[column] = log;
            }
            let sum: f64 = scores.iter().map(|log| log.exp()).sum();
            if !(0.999..=1.001).contains(&sum) {
                return Err(Error::parameter(
                    "sum of probabilities",
                    format!("{sum} in row {row}"),
                    "1, with each from 0 to 1",
                ));
            }
        }
        Ok(labels)
    }
}

impl<K: AsRef<[usize]>> Folds<K> {
    /// Cross-validates whatever `answer` does with a training set and the held-out records, such as
    /// fitting a scaler and a model. It never sees the held-out labels.
    ///
    /// ```
    /// use linfa::prelude::*;
    /// use linfa_preprocessing::linear_scaling::LinearScaler;
    /// use linfa_tally::{GaussianNb, validate::{Answers, Folds}};
    ///
    /// let evaluation = Folds::new(5).cross_validate_with(&linfa_datasets::iris(), |train, held_out| {
    ///     let scaler = LinearScaler::standard().fit(&train)?;
    ///     let model = GaussianNb::params().fit(&scaler.transform(train))?;
    ///     Ok(Answers::probabilities(model.classes(), model.predict_proba(scaler.transform(held_out))?))
    /// })?;
    /// assert!(evaluation.scores().accuracy() > 0.9);
    /// # Ok::<(), linfa_tally::NaiveBayesError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the folds do not fit the rows, `answer` fails, or its answers do not fit the rows or classes.
    pub fn cross_validate_with<
        R: SelectRows,
        L: Label,
        T: AsSingleTargets<Elem = L>,
        A: Into<Answers<L>>,
    >(
        &self,
        dataset: &DatasetBase<R, T>,
        mut answer: impl FnMut(
            DatasetBase<R::Owned, Array1<L>>,
            R::Owned,
        ) -> Result<A, Box<dyn std::error::Error>>,
    ) -> Result<Evaluation<L>> {
        let splits = Splits::new(self, Truth::of(dataset)?)?;
        let mut fold = 0;
        let outcome = splits.refit(|training, held_out| {
            fold += 1;
            let answers = answer(
                select(dataset, &splits.truth, training),
                dataset.records.select_rows(held_out),
            );
            answers
                .map(A::into)
                .map_err(|error| Error::FoldFailed { fold: fold - 1, reason: error.to_string() })
        })?;
        Ok(splits.evaluation(outcome))
    }

    /// Cross-validates any linfa classifier. linfa's `Predict` gives only labels, so the scores that
    /// need probabilities are absent.
    ///
    /// # Errors
    ///
    /// As [`cross_validate_with`](Self::cross_validate_with).
    pub fn cross_validate_linfa<P, E, R: SelectRows, L: Label, T: AsSingleTargets<Elem = L>>(
        &self,
        params: &P,
        dataset: &DatasetBase<R, T>,
    ) -> Result<Evaluation<L>>
    where
        P: Fit<R::Owned, Array1<L>, E, Object: PredictInplace<R::Owned, Array1<L>>>,
        E: std::error::Error + From<linfa::Error> + 'static,
    {
        self.cross_validate_with(dataset, |training, held_out| {
            let model = params.fit(&training)?;
            let mut labels = model.default_target(&held_out);
            model.predict_inplace(&held_out, &mut labels);
            Ok(labels)
        })
    }
}

impl<L: Label> Evaluation<L> {
    /// Scores predictions that were made elsewhere, as a single fold.
    ///
    /// # Errors
    ///
    /// If there are no labels, or the answers do not fit them.
    pub fn from_predictions(labels: ArrayView1<L>, answers: impl Into<Answers<L>>) -> Result<Self> {
        let answers = answers.into();
        let rows = labels.len();
        let mut truth = Truth::of(&DatasetBase::new(labels.insert_axis(Axis(1)), labels))?;
        if rows == 0 {
            return Err(Error::NoRows);
        }
        let classes: std::collections::BTreeSet<&L> =
            truth.classes.iter().chain(answers.named_classes()).collect();
        truth.set_classes(classes.into_iter().cloned().collect());
        let partitions = vec![Partition::new((0..rows).collect(), Some(vec![0, rows]))];
        let known = Some(truth.classes.iter().map(|class| answers.covers(class)).collect());
        let splits = Splits { folds: Folds::default().with_keys(&[][..]), truth, partitions };
        let outcome = splits.refit(|_, _| Ok(answers.clone()))?;
        let mut evaluation = splits.evaluation(outcome);
        evaluation.known = known;
        Ok(evaluation)
    }
}
