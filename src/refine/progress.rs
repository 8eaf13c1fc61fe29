//! Telling the caller how far a fit has come, and letting it stop the fit.

use std::{
    ops::ControlFlow,
    panic::{AssertUnwindSafe, RefUnwindSafe, UnwindSafe},
    sync::Arc,
};

use super::examples::Example;
use crate::error::{Error, Result};

type Listener = dyn Fn(f64) -> ControlFlow<()> + Send + Sync + RefUnwindSafe + UnwindSafe;

/// A part of some work, and who is told of it.
#[derive(Clone, Default)]
pub struct Progress {
    listener: Option<Arc<Listener>>,
    share: f64,
}

impl Progress {
    pub fn new(listener: impl Fn(f64) -> ControlFlow<()> + Send + Sync + 'static) -> Self {
        // The function is the caller's to keep sound across a panic.
        let listener = AssertUnwindSafe(listener);
        Self { listener: Some(Arc::new(move |share| (*listener)(share))), share: 1.0 }
    }

    pub fn part(&self, share: f64) -> Self {
        Self { listener: self.listener.clone(), share: self.share * share }
    }

    /// Says that a share of this part has been done.
    pub fn advance(&self, share: f64) -> Result<()> {
        match self.listener.as_ref().map(|listener| listener(self.share * share)) {
            Some(ControlFlow::Break(())) => Err(Error::Cancelled),
            _ => Ok(()),
        }
    }

    /// The same, where this part is the work on each unit of weight.
    pub(super) fn advance_by(&self, examples: &[Example]) -> Result<()> {
        self.advance(examples.iter().map(|example| example.weight).sum())
    }
}

/// Who listens changes no result.
impl PartialEq for Progress {
    fn eq(&self, _other: &Self) -> bool {
        true
    }
}

impl std::fmt::Debug for Progress {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Progress").finish_non_exhaustive()
    }
}
