//! What can be cross-validated on what.

use linfa::dataset::Records;
use ndarray::{ArrayBase, Data, Ix1};

use super::{Design, FieldRows, Setting};
use crate::{
    engine::Family,
    error::Result,
    model::Params,
    refine::RefinedParams,
    rows::{Matrix, Rows, sealed::Rows as _},
    tally::{AnyTally, Label},
    text::{TextParams, WordRule, as_strs, count_words},
};

/// Parameters that can be validated on records `R` with labels `L`: [`Params`] on dense or sparse
/// rows, [`TextParams`] on messages, and either of them refined. Sealed.
pub trait Estimator<R: Records, L>: sealed::Estimator<R, L> {}

pub(super) mod sealed {
    use super::*;

    pub trait Estimator<R, L>: Clone {
        fn with_design<T>(
            &self,
            records: &R,
            run: impl FnOnce(Design<L>) -> Result<T>,
        ) -> Result<T>;

        /// The same with the fields of a refined model.
        fn with_refined_design<T>(
            &self,
            records: &R,
            run: impl FnOnce(Design<L>) -> Result<T>,
        ) -> Result<T> {
            self.with_design(records, run)
        }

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
    Design {
        fields: vec![field],
        smoothing: params.smoothing,
        priors: params.priors.clone(),
        refinement: None,
    }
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

    fn with_refined_design<T>(
        &self,
        texts: &ArrayBase<D, Ix1>,
        run: impl FnOnce(Design<L>) -> Result<T>,
    ) -> Result<T> {
        let counted = self.count_for_refinement(&as_strs(texts))?;
        let fields = self.fields_for_refinement(&counted);
        let plain = design(&self.model, fields[0].matrix, None);
        run(Design { fields, ..plain })
    }

    fn apply(&mut self, setting: &Setting<L>) {
        setting.apply(&mut self.model);
    }
}

impl<P: Estimator<R, L>, R: Records, L> Estimator<R, L> for RefinedParams<P> {}
impl<P: sealed::Estimator<R, L>, R, L> sealed::Estimator<R, L> for RefinedParams<P> {
    fn with_design<T>(&self, records: &R, run: impl FnOnce(Design<L>) -> Result<T>) -> Result<T> {
        self.plain.with_refined_design(records, |design| {
            run(Design { refinement: Some(self.refinement), ..design })
        })
    }

    fn apply(&mut self, setting: &Setting<L>) {
        self.plain.apply(setting);
    }
}
