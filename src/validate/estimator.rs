//! What can be cross-validated on what.

use linfa::dataset::Records;
use ndarray::{ArrayBase, Data, Ix1};

use super::{Design, FieldRows, Setting};
use crate::{
    engine::Family,
    error::Result,
    model::Params,
    rows::{Matrix, Rows, sealed::Rows as _},
    tally::{AnyTally, Label},
    text::{TextParams, WordRule, as_strs, count_words},
};

/// Parameters that can be validated on records `R` with labels `L`: [`Params`] on dense or sparse
/// rows, and [`TextParams`] on messages. Sealed.
pub trait Estimator<R: Records, L>: sealed::Estimator<R, L> {}

pub(super) mod sealed {
    use super::*;

    pub trait Estimator<R, L>: Clone {
        fn with_design<T>(
            &self,
            records: &R,
            run: impl FnOnce(Design<L>) -> Result<T>,
        ) -> Result<T>;

        fn apply(&mut self, setting: &Setting<L>);
    }
}

fn design<'a, F: Family, L: Label>(
    Params(params): &Params<F, L>,
    matrix: Matrix<'a>,
    words: Option<WordRule>,
) -> Design<'a, L> {
    let field =
        FieldRows { matrix, family: <dyn AnyTally>::of_family(params.family.clone()), words };
    Design { fields: vec![field], smoothing: params.smoothing, priors: params.priors.clone() }
}

impl<F: Family, L: Label, R: Rows> Estimator<R, L> for Params<F, L> {}
impl<F: Family, L: Label, R: Rows> sealed::Estimator<R, L> for Params<F, L> {
    fn with_design<T>(&self, records: &R, run: impl FnOnce(Design<L>) -> Result<T>) -> Result<T> {
        run(design(self, records.matrix(), None))
    }

    fn apply(&mut self, setting: &Setting<L>) {
        setting.apply(self);
    }
}

impl<F: Family, L: Label, D: Data<Elem: AsRef<str>>> Estimator<ArrayBase<D, Ix1>, L>
    for TextParams<F, L>
{
}
impl<F: Family, L: Label, D: Data<Elem: AsRef<str>>> sealed::Estimator<ArrayBase<D, Ix1>, L>
    for TextParams<F, L>
{
    fn with_design<T>(
        &self,
        texts: &ArrayBase<D, Ix1>,
        run: impl FnOnce(Design<L>) -> Result<T>,
    ) -> Result<T> {
        self.vectorizer.check()?;
        let (_, rows) = count_words(&self.vectorizer, &as_strs(texts));
        run(design(&self.model, rows.matrix(), self.vectorizer.word_rule()))
    }

    fn apply(&mut self, setting: &Setting<L>) {
        setting.apply(&mut self.model);
    }
}
