//! The methods of every model that takes rows of numbers.

use linfa::traits::{Predict, PredictInplace};
use ndarray::{Array1, Array2};

use super::{NaiveBayes, Refined, RowScorer, or_panic};
use crate::{
    error::{Result, expect_length, expect_same, expect_width},
    family::Family,
    kernels::rows::{Element, Matrix, Rows, SparseRows},
    model::{Contribution, Cutoff, Explanation, Model},
    tally::Label,
};

/// The records as the model's one field takes them, if they have its width and its names.
pub fn checked_matrix<'a, L>(model: &Model<L>, records: &'a impl Rows) -> Result<[Matrix<'a>; 1]> {
    let field = model.fields().main();
    field.expect_names(records.column_names())?;
    expect_width(field.tally.width, records.nfeatures())?;
    Ok([records.matrix()])
}

fn predict_into<L: Label>(
    model: &Model<L>,
    records: &impl Rows,
    targets: &mut Array1<L>,
) -> Result<()> {
    expect_length("targets", records.nsamples(), targets.len())?;
    let rows = checked_matrix(model, records)?;
    match targets.as_slice_mut() {
        Some(labels) => model.fill_labels(&rows, labels),
        None => model.labels(&rows).map(|labels| *targets = labels),
    }
}

macro_rules! on_rows {
    ($front:ident) => {
        impl<F: Family, L: Label> $front<F, L> {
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

            pub(super) fn expect_same_features(&self, other: &Self) -> Result<()> {
                let [ours, theirs] = [self, other].map(Self::n_features);
                expect_same("the number of features", &ours, &theirs)?;
                self.model.fields().main().expect_names(other.feature_names())
            }

            /// The most probable class of each row; of equally probable ones, the smallest label.
            /// This is linfa's `predict` with an error in place of a panic.
            ///
            /// # Errors
            ///
            /// If the records have another width than the model, or hold a value that its family
            /// does not take, or are a dataset that names its features otherwise.
            pub fn try_predict(&self, records: impl Rows) -> Result<Array1<L>> {
                self.model.labels(&checked_matrix(&self.model, &records)?)
            }

            /// The probability of each class, a row per record and a column per
            /// [class](Self::classes).
            ///
            /// # Errors
            ///
            /// As [`try_predict`](Self::try_predict).
            pub fn predict_proba(&self, records: impl Rows) -> Result<Array2<f64>> {
                self.model.probabilities(&checked_matrix(&self.model, &records)?)
            }

            /// The logarithm of [`predict_proba`](Self::predict_proba), precise where that rounds
            /// to 0 or 1.
            ///
            /// # Errors
            ///
            /// As [`try_predict`](Self::try_predict).
            pub fn predict_log_proba(&self, records: impl Rows) -> Result<Array2<f64>> {
                self.model.log_probabilities(&checked_matrix(&self.model, &records)?)
            }

            /// The log-odds of one class against all others, for each row.
            ///
            /// # Errors
            ///
            /// As [`try_predict`](Self::try_predict), and if the model lacks the class.
            pub fn predict_log_odds(&self, records: impl Rows, class: &L) -> Result<Array1<f64>> {
                self.model.log_odds(&checked_matrix(&self.model, &records)?, class)
            }

            /// Labels rows with a decision threshold.
            ///
            /// # Errors
            ///
            /// As [`try_predict`](Self::try_predict), and if the model does not have two classes,
            /// one of them the positive one.
            pub fn predict_with_cutoff(
                &self,
                records: impl Rows,
                cutoff: &Cutoff<L>,
            ) -> Result<Array1<L>> {
                self.model.labels_with_cutoff(&checked_matrix(&self.model, &records)?, cutoff)
            }

            /// Labels rows by a rule: `None` where that gives no answer.
            ///
            /// # Errors
            ///
            /// As [`try_predict`](Self::try_predict), and if the rule does not fit the classes.
            pub fn predict_with_rule(
                &self,
                records: impl Rows,
                rule: &$crate::model::Rule<L>,
            ) -> Result<Array1<Option<L>>> {
                self.model.answers(&checked_matrix(&self.model, &records)?, rule)
            }

            /// Splits the log-odds of `class` against another class, for row `row` of `records`.
            /// A plain model gives a share for each feature. A refined one names its shares like
            /// `age 30–45` or `age 30–45 with plan = 2`.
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
                let rows = checked_matrix(&self.model, &records)?;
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

        /// # Panics
        ///
        /// On targets of the wrong length, and where `try_predict` returns an error.
        impl<F: Family, L: Label, R: Rows> PredictInplace<R, Array1<L>> for $front<F, L> {
            fn predict_inplace(&self, records: &R, targets: &mut Array1<L>) {
                or_panic(predict_into(&self.model, records, targets));
            }

            fn default_target(&self, records: &R) -> Array1<L> {
                vec![L::default(); records.nsamples()].into()
            }
        }

        /// # Panics
        ///
        /// Where `try_predict` returns an error.
        impl<F: Family, L: Label, N: Element> Predict<&SparseRows<N>, Array1<L>> for $front<F, L> {
            fn predict(&self, records: &SparseRows<N>) -> Array1<L> {
                or_panic(self.try_predict(records))
            }
        }
    };
}

on_rows!(NaiveBayes);
on_rows!(Refined);
