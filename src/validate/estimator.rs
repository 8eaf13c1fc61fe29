//! What can be cross-validated on what.

use linfa::{ParamGuard, dataset::Records};
use ndarray::{ArrayBase, Data, Ix1};

use super::{Design, Setting};
use crate::{
    error::Result,
    family::{Family, Multinomial},
    kernels::rows::{Matrix, Rows, sealed::Rows as _},
    tally::{Columns, Field, FieldRows, Label, Words},
    typed::{Params, RefinedParams, TextParams},
    words::as_strs,
};

/// Parameters that can be validated on records `R` with labels `L`: [`Params`] on dense or sparse
/// rows, [`TextParams`] on messages, and either of them refined. Sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be validated on records `{R}` with labels `{L}`",
    note = "messages need `on_text` on the parameters; for a model of another crate, use `cross_validate_linfa` or `cross_validate_with`"
)]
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

/// A design with a field of the family for each of `parts`.
fn design<'a, F: Family, L: Label>(
    Params(params): &Params<F, L>,
    parts: impl IntoIterator<Item = (Columns, Matrix<'a>)>,
) -> Design<'a, L> {
    let field_rows = |(columns, matrix)| {
        let tally = params.layout.clone().into();
        FieldRows { matrix, field: Field { columns, tally } }
    };
    Design {
        fields: parts.into_iter().map(field_rows).collect(),
        smoothing: params.smoothing,
        priors: params.priors.clone(),
        refinement: None,
    }
}

fn with_cuts<F: Family, L: Label, T>(
    params: &Params<F, L>,
    cuts: &[Words],
    texts: &[&str],
    run: impl FnOnce(Design<L>) -> Result<T>,
) -> Result<T> {
    let (words, rows): (Vec<_>, Vec<_>) =
        cuts.iter().map(|cut| cut.count_anew(texts, None)).unzip();
    let columns = words.into_iter().map(Columns::Words);
    run(design(params, columns.zip(rows.iter().map(|rows| rows.matrix()))))
}

impl<F: Family, L: Label, R: Rows> Estimator<R, L> for Params<F, L> {}
impl<F: Family, L: Label, R: Rows> sealed::Estimator<R, L> for Params<F, L> {
    fn with_design<T>(&self, records: &R, run: impl FnOnce(Design<L>) -> Result<T>) -> Result<T> {
        run(design(self, [(Columns::named(Vec::new()), records.matrix())]))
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
        with_cuts(&self.model, &[Words::new(0, self.vectorizer.clone())], &as_strs(texts), run)
    }

    fn with_refined_design<T>(
        &self,
        texts: &ArrayBase<D, Ix1>,
        run: impl FnOnce(Design<L>) -> Result<T>,
    ) -> Result<T> {
        let priors = self.model.check_ref()?.priors.clone();
        with_cuts(
            &Params::<Multinomial, L>::new().priors(priors),
            &self.refined_cuts()?,
            &as_strs(texts),
            run,
        )
    }

    fn apply(&mut self, setting: &Setting<L>) {
        setting.apply(&mut self.model);
    }
}

impl<P: Estimator<R, L>, R: Records, L> Estimator<R, L> for RefinedParams<P> {}
impl<P: sealed::Estimator<R, L>, R, L> sealed::Estimator<R, L> for RefinedParams<P> {
    fn with_design<T>(&self, records: &R, run: impl FnOnce(Design<L>) -> Result<T>) -> Result<T> {
        self.plain.with_refined_design(records, |design| {
            run(Design { refinement: Some(self.refinement.clone()), ..design })
        })
    }

    fn apply(&mut self, setting: &Setting<L>) {
        self.plain.apply(setting);
    }
}
