//! What can be cross-validated on what.

use linfa::dataset::Records;
use ndarray::{ArrayBase, Data, Ix1};

use crate::{
    engine::Family,
    error::Result,
    model::Params,
    rows::{Matrix, Rows, sealed::Rows as _},
    tally::Label,
    text::{TextParams, as_strs, count_words},
};

/// Parameters that can be validated on records `R` with labels `L`: [`Params`] on dense or sparse
/// rows, and [`TextParams`] on messages. Sealed.
pub trait Estimator<R: Records, L>: sealed::Estimator<R, L> {}

pub(super) mod sealed {
    use super::*;

    pub trait Estimator<R, L>: Clone {
        type Family: Family;

        fn model_params(&self) -> &Params<Self::Family, L>;

        fn model_params_mut(&mut self) -> &mut Params<Self::Family, L>;

        /// Calls `run` with the records as a matrix and, if its columns are words that each fold
        /// has to find for itself, the number of messages that make a word.
        fn with_matrix<T>(
            &self,
            records: &R,
            run: impl FnOnce(Matrix, Option<usize>) -> Result<T>,
        ) -> Result<T>;
    }
}

impl<F: Family, L: Label, R: Rows> Estimator<R, L> for Params<F, L> {}
impl<F: Family, L: Label, R: Rows> sealed::Estimator<R, L> for Params<F, L> {
    type Family = F;

    fn model_params(&self) -> &Self {
        self
    }

    fn model_params_mut(&mut self) -> &mut Self {
        self
    }

    fn with_matrix<T>(
        &self,
        records: &R,
        run: impl FnOnce(Matrix, Option<usize>) -> Result<T>,
    ) -> Result<T> {
        run(records.matrix(), None)
    }
}

impl<F: Family, L: Label, D: Data<Elem: AsRef<str>>> Estimator<ArrayBase<D, Ix1>, L>
    for TextParams<F, L>
{
}
impl<F: Family, L: Label, D: Data<Elem: AsRef<str>>> sealed::Estimator<ArrayBase<D, Ix1>, L>
    for TextParams<F, L>
{
    type Family = F;

    fn model_params(&self) -> &Params<F, L> {
        &self.model
    }

    fn model_params_mut(&mut self) -> &mut Params<F, L> {
        &mut self.model
    }

    fn with_matrix<T>(
        &self,
        texts: &ArrayBase<D, Ix1>,
        run: impl FnOnce(Matrix, Option<usize>) -> Result<T>,
    ) -> Result<T> {
        self.vectorizer.check()?;
        let (_, rows) = count_words(&self.vectorizer, &as_strs(texts));
        run(rows.matrix(), self.vectorizer.vocabulary_rule())
    }
}
