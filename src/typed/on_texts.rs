//! The methods of every model that takes messages.

use linfa::traits::PredictInplace;
use ndarray::{Array1, Array2, ArrayBase, Data, Ix1};

use super::{RefinedText, TextModel, or_panic};
use crate::{
    error::Result,
    family::Family,
    kernels::rows::{Matrix, SparseRows, sealed::Rows as _},
    model::{Contribution, Cutoff, Explanation, Model},
    tally::{Field, Label},
    words::as_strs,
};

/// Messages as each field of a model takes them.
pub struct Transformed(pub Vec<SparseRows>);

impl Transformed {
    pub fn new<'a, L, S: AsRef<str> + ?Sized + 'a>(
        model: &Model<L>,
        texts: impl IntoIterator<Item = &'a S>,
    ) -> Self {
        let texts = as_strs(texts);
        let cuts = model.fields().all.iter().filter_map(Field::words);
        Self(cuts.map(|words| words.transform(&texts)).collect())
    }

    pub fn matrices(&self) -> Vec<Matrix<'_>> {
        self.0.iter().map(SparseRows::matrix).collect()
    }
}

macro_rules! on_texts {
    ($front:ident $(, $family:ident)?) => {
        impl<$($family: Family,)? L: Label> $front<$($family,)? L> {
            /// The labels in ascending order, which is the order of everything given per class.
            pub fn classes(&self) -> &[L] {
                self.inner().classes()
            }

            /// The prior probability of each class.
            pub fn class_priors(&self) -> Vec<f64> {
                self.inner().class_priors()
            }

            /// The number of words and other tokens that the model has counted.
            pub fn n_features(&self) -> usize {
                self.inner().fields().width()
            }

            /// [`NaiveBayes::try_predict`](super::NaiveBayes::try_predict) for messages.
            ///
            /// # Errors
            ///
            /// As that.
            pub fn try_predict<'a, S: AsRef<str> + ?Sized + 'a>(
                &self,
                texts: impl IntoIterator<Item = &'a S>,
            ) -> Result<Array1<L>> {
                self.inner().labels(&Transformed::new(self.inner(), texts).matrices())
            }

            /// [`NaiveBayes::predict_proba`](super::NaiveBayes::predict_proba) for messages.
            ///
            /// # Errors
            ///
            /// As that.
            pub fn predict_proba<'a, S: AsRef<str> + ?Sized + 'a>(
                &self,
                texts: impl IntoIterator<Item = &'a S>,
            ) -> Result<Array2<f64>> {
                self.inner().probabilities(&Transformed::new(self.inner(), texts).matrices())
            }

            /// [`NaiveBayes::predict_log_proba`](super::NaiveBayes::predict_log_proba) for messages.
            ///
            /// # Errors
            ///
            /// As that.
            pub fn predict_log_proba<'a, S: AsRef<str> + ?Sized + 'a>(
                &self,
                texts: impl IntoIterator<Item = &'a S>,
            ) -> Result<Array2<f64>> {
                self.inner().log_probabilities(&Transformed::new(self.inner(), texts).matrices())
            }

            /// [`NaiveBayes::predict_log_odds`](super::NaiveBayes::predict_log_odds) for messages.
            ///
            /// # Errors
            ///
            /// As that.
            pub fn predict_log_odds<'a, S: AsRef<str> + ?Sized + 'a>(
                &self,
                texts: impl IntoIterator<Item = &'a S>,
                class: &L,
            ) -> Result<Array1<f64>> {
                let rows = Transformed::new(self.inner(), texts);
                self.inner().log_odds(&rows.matrices(), class)
            }

            /// [`NaiveBayes::predict_with_cutoff`](super::NaiveBayes::predict_with_cutoff) for messages.
            ///
            /// # Errors
            ///
            /// As that.
            pub fn predict_with_cutoff<'a, S: AsRef<str> + ?Sized + 'a>(
                &self,
                texts: impl IntoIterator<Item = &'a S>,
                cutoff: &Cutoff<L>,
            ) -> Result<Array1<L>> {
                let rows = Transformed::new(self.inner(), texts);
                self.inner().labels_with_cutoff(&rows.matrices(), cutoff)
            }

            /// [`NaiveBayes::predict_with_rule`](super::NaiveBayes::predict_with_rule) for messages.
            ///
            /// # Errors
            ///
            /// As that.
            pub fn predict_with_rule<'a, S: AsRef<str> + ?Sized + 'a>(
                &self,
                texts: impl IntoIterator<Item = &'a S>,
                rule: &$crate::model::Rule<L>,
            ) -> Result<Array1<Option<L>>> {
                self.inner().answers(&Transformed::new(self.inner(), texts).matrices(), rule)
            }

            /// [`NaiveBayes::explain`](super::NaiveBayes::explain) for one message.
            ///
            /// # Errors
            ///
            /// If there is no such class.
            pub fn explain(&self, text: &str, class: &L, against: &L) -> Result<Explanation<L>> {
                let rows = Transformed::new(self.inner(), [text]);
                self.inner().explain(&rows.matrices(), &[text], 0, class, against)
            }

            /// Up to `count` words that speak most for a class, strongest first.
            ///
            /// # Errors
            ///
            /// If the model lacks the class.
            pub fn top_features(&self, class: &L, count: usize) -> Result<Vec<Contribution>> {
                self.inner().top_features(class, count)
            }
        }

        impl<$($family: Family,)? L: Label, D: Data<Elem: AsRef<str>>>
            PredictInplace<ArrayBase<D, Ix1>, Array1<L>> for $front<$($family,)? L>
        {
            fn predict_inplace(&self, texts: &ArrayBase<D, Ix1>, targets: &mut Array1<L>) {
                // Rows that the model has made itself are never invalid.
                *targets = or_panic(self.try_predict(texts));
            }

            fn default_target(&self, texts: &ArrayBase<D, Ix1>) -> Array1<L> {
                Array1::default(texts.len())
            }
        }
    };
}

on_texts!(TextModel, F);
on_texts!(RefinedText);
