//! What to fit, and the one way to fit it. Parameters, recipes and folds all come here.

use super::{Model, Rereadable};
use crate::{
    error::Result,
    family::Layout,
    math::smoothing::Smoothing,
    refine::Refinement,
    tally::{Encoded, Field, Fields, Label, Priors, Samples},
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

impl<L: Label> Model<L> {
    /// The design of a model with the same columns and parameters, which has no words yet.
    #[cfg(feature = "io")]
    pub fn design(&self) -> Design<L> {
        let blank = |field: &Field| match field.words() {
            Some(words) => Field::blank(words.without_vocabulary(), &field.tally.layout),
            None => Field::blank(field.columns.clone(), &field.tally.layout),
        };
        let refinement = |learned: &crate::refine::Learned| Refinement {
            pairs: learned.tables.pairs,
            ..Refinement::default()
        };
        Design {
            fields: self.fields.all.iter().map(blank).collect(),
            smoothing: self.smoothing,
            priors: self.priors.clone(),
            refinement: self.refined.as_deref().map(refinement),
        }
    }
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

    /// The design with the words that some rows hold, and the rows as its fields take them.
    pub fn encode<'a>(
        &self,
        samples: &Samples<'a>,
        weights: Option<&[f32]>,
    ) -> (Self, Encoded<'a>) {
        let (fields, encoded) = samples.encode_anew(&self.fields, weights);
        (Self { fields, ..self.clone() }, encoded)
    }

    /// The same for a fit that is only a share of all work.
    pub fn for_share(&self, share: f64) -> Self {
        let part = |all: &Refinement| Refinement { progress: all.progress.part(share), ..*all };
        Self { refinement: self.refinement.as_ref().map(part), ..self.clone() }
    }

    pub fn layouts(&self) -> impl Iterator<Item = &Layout> {
        self.fields.iter().map(|field| &field.tally.layout)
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
