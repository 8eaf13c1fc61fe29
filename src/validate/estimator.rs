//! What can be cross-validated on what.

use linfa::dataset::Records;
use ndarray::{Array2, ArrayBase, Data, Ix1};

use super::Setting;
use crate::{
    error::Result,
    family::Family,
    kernels::rows::Rows,
    model::{Design, Params, TextParams},
    tally::{Columns, Label, Samples},
};

/// Parameters that can be validated on records `R` with labels `L`: [`Params`] on dense or sparse
/// rows, or [`TextParams`] on messages. Sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be validated on records `{R}` with labels `{L}`",
    note = "messages need `on_text` on the parameters; for a model of another crate, use `cross_validate_linfa` or `cross_validate_with`"
)]
pub trait Estimator<R: Records, L>: Clone {
    /// What to fit, and the records to fit it on. No other crate can name these types.
    #[doc(hidden)]
    fn design<'a>(&self, records: &'a R) -> Result<(Design<L>, Samples<'a>)>;

    #[doc(hidden)]
    fn apply(&mut self, setting: &Setting<L>);
}

impl<F: Family, L: Label, const REFINED: bool, R: Rows> Estimator<R, L> for Params<F, L, REFINED> {
    fn design<'a>(&self, records: &'a R) -> Result<(Design<L>, Samples<'a>)> {
        Ok((self.0.design([Columns::named(Vec::new())]), Samples::of_cells(records.matrix())))
    }

    fn apply(&mut self, setting: &Setting<L>) {
        let params = &mut self.0;
        params.smoothing = setting.smoothing(params.smoothing);
        params.priors = setting.priors.clone();
        setting.set_threshold_of(&mut params.layout);
    }
}

impl<F: Family, L: Label, const REFINED: bool, D: Data<Elem: AsRef<str>>>
    Estimator<ArrayBase<D, Ix1>, L> for TextParams<F, L, REFINED>
{
    fn design<'a>(&self, texts: &'a ArrayBase<D, Ix1>) -> Result<(Design<L>, Samples<'a>)> {
        Ok((TextParams::design(self)?, Samples::of_texts(texts)))
    }

    fn apply(&mut self, setting: &Setting<L>) {
        Estimator::<Array2<f64>, L>::apply(&mut self.model, setting);
    }
}
