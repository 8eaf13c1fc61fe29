//! What to fit, and the one way to fit it. Parameters, recipes and folds all come here.

use super::{Model, Rereadable};
use crate::{
    error::Result,
    math::smoothing::Smoothing,
    refine::Refinement,
    tally::{Field, Fields, Label, Priors},
};

/// A model without its counts.
#[derive(Clone)]
pub struct Design<L> {
    /// They say what the columns are and how to count them, and have no rows.
    pub fields: Vec<Field>,
    pub smoothing: Smoothing,
    pub priors: Priors<L>,
    pub refinement: Option<Refinement>,
}

impl<L: Label> Design<L> {
    /// The model of some counts. Only a refined one reads the `rows` that they are of.
    pub fn fit(&self, counts: Fields<L>, rows: &mut dyn Rereadable<L>) -> Result<Model<L>> {
        let model = Model::new(counts, self.smoothing, self.priors.clone())?;
        match &self.refinement {
            Some(refinement) => model.refine(refinement, rows),
            None => Ok(model),
        }
    }

    /// Checks the parameters.
    pub fn check(&self) -> Result<()> {
        for field in &self.fields {
            field.tally.layout.check(None)?;
            field.words().map_or(Ok(()), |words| words.params.check())?;
        }
        self.smoothing.check().and(self.priors.check())
    }
}
