//! A refined model of raw messages.

use linfa::{DatasetBase, ParamGuard, dataset::AsSingleTargets, traits::Fit};
use ndarray::{ArrayBase, Data, Ix1};

use super::{RefinedParams, TextParams, Transformed, count::count_texts, refined::refine};
use crate::{
    engine::{Family, Smoothing},
    error::{Error, Result},
    family::Multinomial,
    fields::{Field, FieldRows, Words},
    model::Model,
    refine::Refinement,
    tally::{AnyTally, Label},
};

impl<F: Family, L> TextParams<F, L> {
    /// These parameters for a [`RefinedText`] model.
    pub fn refined(self) -> RefinedParams<Self> {
        RefinedParams { plain: self, refinement: Refinement::default() }
    }

    /// The ways in which a refined model cuts the messages.
    pub(crate) fn refined_cuts(&self) -> Result<Vec<Words>> {
        self.vectorizer.check()?;
        let cuts = [self.vectorizer.clone()].into_iter().chain(self.vectorizer.characters());
        Ok(cuts.map(|params| Words::new(0, params)).collect())
    }
}

/// A [`Refined`](super::Refined) model of raw messages. It weighs the evidence of their words and,
/// unless the vocabulary is fixed, of their runs of 1 to 4 characters.
#[derive(Clone, Debug, PartialEq)]
pub struct RefinedText<L> {
    pub(super) model: Model<L>,
}

impl<F: Family, L: Label, D: Data<Elem: AsRef<str>>, T: AsSingleTargets<Elem = L>>
    Fit<ArrayBase<D, Ix1>, T, Error> for RefinedParams<TextParams<F, L>>
{
    type Object = RefinedText<L>;

    fn fit(&self, dataset: &DatasetBase<ArrayBase<D, Ix1>, T>) -> Result<RefinedText<L>> {
        let params = self.plain.model.check_ref()?;
        let fields = count_texts(&Multinomial::default(), &self.plain.refined_cuts()?, dataset)?;
        let model = Model::new(fields, Smoothing::default(), params.priors.clone())?;
        let transformed = Transformed::new(&model, &dataset.records);
        let mut rows = Vec::new();
        for (field, matrix) in model.fields().all.iter().zip(transformed.matrices()) {
            let tally = <dyn AnyTally>::of_family(params.family.clone());
            rows.push(FieldRows { matrix, field: Field { columns: field.columns.clone(), tally } });
        }
        Ok(RefinedText { model: refine(model, self.refinement, &rows, dataset)? })
    }
}

impl<L> RefinedText<L> {
    pub(crate) fn inner(&self) -> &Model<L> {
        &self.model
    }
}
