//! What is validated: fields of records, each with its family, under one smoothing and one prior.

use super::Setting;
use crate::{
    error::Result,
    math::smoothing::Smoothing,
    refine::Refinement,
    tally::{FieldRows, Label, Priors},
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
        Setting::of(
            &self.fields.iter().map(|rows| &rows.field.tally.layout).collect::<Vec<_>>(),
            self.smoothing,
            &self.priors,
        )
    }

    /// The design under a setting, checked.
    pub fn with(&self, setting: &Setting<L>) -> Result<Self> {
        let mut fields = self.fields.clone();
        for FieldRows { matrix, field } in &mut fields {
            if let Some(threshold) = setting.binarize {
                field.tally.layout.set_threshold(Some(threshold));
            }
            field.tally.layout.check(Some(matrix.width()))?;
        }
        let smoothing = setting.smoothing(self.smoothing);
        let priors = setting.priors.clone();
        smoothing.check().and(priors.check())?;
        Ok(Self { fields, smoothing, priors, refinement: self.refinement.clone() })
    }
}
