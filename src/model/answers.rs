//! What a model of rows says of new ones: labels, probabilities and reasons.

use ndarray::{Array1, Array2};

use super::{Contribution, Cutoff, Explanation, NaiveBayes, RowScorer, Rule};
use crate::{error::Result, family::Family, kernels::rows::Rows, tally::Label};

impl<F: Family, L: Label, const REFINED: bool> NaiveBayes<F, L, REFINED> {
    /// The labels in ascending order, which is the order of everything given per class.
    pub fn classes(&self) -> &[L] {
        self.model.classes()
    }

    /// The weight of the rows of each class: their number, if they had no weights.
    pub fn class_weights(&self) -> &[f64] {
        self.model.fields().class_weights()
    }

    /// The prior probability of each class.
    pub fn class_priors(&self) -> Vec<f64> {
        self.model.class_priors()
    }

    /// The number of columns that records must have.
    pub fn n_features(&self) -> usize {
        self.model.fields().width()
    }

    /// The feature names of the training data. Empty if it had none.
    pub fn feature_names(&self) -> &[String] {
        self.model.fields().main().names()
    }

    /// The most probable class of each row; of equally probable ones, the smallest label.
    /// This is linfa's `predict` with an error in place of a panic.
    ///
    /// # Errors
    ///
    /// If the records have another width than the model, or hold a value that its family
    /// does not take, or are a dataset that names its features otherwise.
    pub fn try_predict(&self, records: impl Rows) -> Result<Array1<L>> {
        self.model.labels(&self.rows(&records)?)
    }

    /// The probability of each class, a row per record and a column per
    /// [class](Self::classes).
    ///
    /// # Errors
    ///
    /// As [`try_predict`](Self::try_predict).
    pub fn predict_proba(&self, records: impl Rows) -> Result<Array2<f64>> {
        self.model.probabilities(&self.rows(&records)?)
    }

    /// The logarithm of [`predict_proba`](Self::predict_proba), precise where that rounds
    /// to 0 or 1.
    ///
    /// # Errors
    ///
    /// As [`try_predict`](Self::try_predict).
    pub fn predict_log_proba(&self, records: impl Rows) -> Result<Array2<f64>> {
        self.model.log_probabilities(&self.rows(&records)?)
    }

    /// The log-odds of one class against all others, for each row.
    ///
    /// # Errors
    ///
    /// As [`try_predict`](Self::try_predict), and if the model lacks the class.
    pub fn predict_log_odds(&self, records: impl Rows, class: &L) -> Result<Array1<f64>> {
        self.model.log_odds(&self.rows(&records)?, class)
    }

    /// Labels rows with a decision threshold.
    ///
    /// # Errors
    ///
    /// As [`try_predict`](Self::try_predict), and if the model does not have two classes,
    /// one of them the positive one.
    pub fn predict_with_cutoff(&self, records: impl Rows, cutoff: &Cutoff<L>) -> Result<Array1<L>> {
        self.model.labels_by(&self.rows(&records)?, Rule::new().cutoff(cutoff.clone()))
    }

    /// Labels rows by a rule: `None` where that gives no answer.
    ///
    /// # Errors
    ///
    /// As [`try_predict`](Self::try_predict), and if the rule does not fit the classes.
    pub fn predict_with_rule(
        &self,
        records: impl Rows,
        rule: &Rule<L>,
    ) -> Result<Array1<Option<L>>> {
        self.model.answers(&self.rows(&records)?, rule)
    }

    /// Splits the log-odds of `class` against another class, for row `row` of `records`.
    /// A plain model gives a share for each feature. A refined one names its shares like
    /// `age 30–45`.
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
        let rows = self.rows(&records)?;
        self.model.explain(&rows, &[], row, class, against)
    }

    /// Up to `count` feature values that speak most for a class, strongest first.
    ///
    /// In a plain model the strength is the log-likelihood ratio of the value, between the
    /// class and the other classes mixed by their weight. The values tried are presence,
    /// one occurrence of a word, each category, and the class's own mean of a Gaussian
    /// feature. In a refined model it is what the value adds to the log-odds of the class.
    ///
    /// # Errors
    ///
    /// If the model lacks the class.
    pub fn top_features(&self, class: &L, count: usize) -> Result<Vec<Contribution>> {
        self.model.top_features(class, count)
    }

    /// A scorer for one row at a time. Make one for each thread, and keep it.
    pub fn row_scorer(&self) -> RowScorer<'_, F, L> {
        RowScorer::new(&self.model)
    }
}

impl<F: Family, L: Label> NaiveBayes<F, L> {
    /// ln P(class) + ln P(row | class), a column per class. With α = 0 it can be infinite for every
    /// class of a row; the probabilities are defined even then.
    ///
    /// # Errors
    ///
    /// As [`try_predict`](Self::try_predict).
    pub fn joint_log_likelihood(&self, records: impl Rows) -> Result<Array2<f64>> {
        self.model.joint_log_likelihood(&self.rows(&records)?)
    }
}
