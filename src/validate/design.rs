//! What is validated: fields of records, each with its family, under one smoothing and one prior.

use super::Setting;
use crate::{
    engine::Smoothing,
    error::Result,
    model::Priors,
    refine::{FieldRows, Refinement},
    tally::Label,
};

#[derive(Clone)]
pub struct Design<'a, L> {
    pub fields: Vec<FieldRows<'a>>,
    pub smoothing: Smoothing,
    pub priors: Priors<L>,
    /// With this, each fold is really fitted again.
    pub refinement: Option<Refinement>,
}

impl<L: Label> Design<'_, L> {
    pub fn setting(&self) -> Setting<L> {
        Setting::of(self.fields.iter().map(|field| &*field.family), self.smoothing, &self.priors)
    }

    /// The design under a setting, checked.
    pub fn with(&self, setting: &Setting<L>) -> Result<Self> {
        let mut fields = self.fields.clone();
        for FieldRows { matrix, family, .. } in &mut fields {
            setting.binarize.into_iter().for_each(|threshold| family.set_threshold(threshold));
            family.check(matrix.width())?;
        }
        let (smoothing, priors) = (setting.smoothing(self.smoothing), setting.priors.clone());
        smoothing.check().and(priors.check())?;
        Ok(Self { fields, smoothing, priors, refinement: self.refinement })
    }
}
