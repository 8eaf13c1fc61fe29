//! Learning, forgetting and merging. After an error the model is as it was.

use super::Model;
use crate::{
    engine::Smoothing,
    error::{Error, Result},
    fields::{Fields, Priors},
    tally::Label,
};

impl<L: Label> Model<L> {
    pub fn expect_plain(&self) -> Result<()> {
        if self.refined.is_some() {
            let remedy = "a plain one, since a refined model cannot learn, forget or merge; train it again on all its rows with --refine";
            return Err(Error::parameter("model", "a refined one", remedy));
        }
        Ok(())
    }

    /// Adds the counts of more rows, or of another model.
    pub fn add(&mut self, counts: &Fields<L>) -> Result<()> {
        self.expect_plain()?;
        self.priors.check_union(&self.fields, counts)?;
        self.fields_mut().add(counts)
    }

    pub fn forget(&mut self, counts: &Fields<L>) -> Result<()> {
        self.expect_plain()?;
        *self = Self::new(self.fields.without(counts)?, self.smoothing, self.priors.clone())?;
        Ok(())
    }

    /// Drops the words that fewer messages hold.
    pub fn prune(&mut self, fewest: u64) -> Result<()> {
        self.expect_plain()?;
        for field in &mut self.fields_mut().all {
            field.prune(fewest);
        }
        Ok(())
    }

    pub fn set_params(&mut self, smoothing: Smoothing, priors: Priors<L>) -> Result<()> {
        priors.logs(self.classes(), self.fields.class_weights())?;
        self.smoothing = smoothing;
        self.priors = priors;
        self.scorer.take();
        Ok(())
    }
}
