//! The one model behind every public one: fields, priors, and a way to score by them.

mod cutoff;
mod explain;
mod phrases;
mod positive;
mod predict;
mod refined;
#[cfg(feature = "io")]
mod rename;
mod rule;
mod scorer;
mod update;

use std::{
    fmt,
    sync::{Arc, OnceLock},
};

pub use cutoff::{Cutoff, expect_two_classes};
pub use explain::{Contribution, Explanation};
#[cfg(feature = "mail")]
pub use positive::is_spam;
pub use refined::Rereadable;
pub use rule::{Rule, ranked};
pub use scorer::ModelScorer;

use crate::{
    error::{Error, Result},
    math::smoothing::Smoothing,
    refine::{Learned, Lookup},
    tally::{Fields, Label, PlainScorer, Priors},
};

#[derive(Clone)]
pub struct Model<L> {
    fields: Fields<L>,
    smoothing: Smoothing,
    priors: Priors<L>,
    refined: Option<Arc<Learned>>,
    /// Made when the first row is scored.
    scorer: OnceLock<Arc<ModelScorer>>,
}

impl<L> Model<L> {
    /// A model whose parts have yet to be [verified](Self::verify).
    pub fn unverified(fields: Fields<L>, smoothing: Smoothing, priors: Priors<L>) -> Self {
        Self { fields, smoothing, priors, refined: None, scorer: OnceLock::new() }
    }

    pub fn with_refinement(self, refined: Option<Arc<Learned>>) -> Self {
        Self { refined, scorer: OnceLock::new(), ..self }
    }

    pub fn fields(&self) -> &Fields<L> {
        &self.fields
    }

    #[cfg(feature = "io")]
    pub fn into_fields(self) -> Fields<L> {
        self.fields
    }

    /// For changes that leave the model sound, or are verified afterwards.
    pub fn fields_mut(&mut self) -> &mut Fields<L> {
        self.scorer = OnceLock::new();
        &mut self.fields
    }

    /// The same with what a refined model has learned, which is copied only if a clone shares it.
    pub fn parts_mut(&mut self) -> (&mut Fields<L>, Option<&mut Learned>) {
        self.scorer = OnceLock::new();
        (&mut self.fields, self.refined.as_mut().map(Arc::make_mut))
    }

    pub fn classes(&self) -> &[L] {
        &self.fields.classes
    }

    #[cfg(feature = "serde")]
    pub fn smoothing(&self) -> Smoothing {
        self.smoothing
    }

    #[cfg(feature = "serde")]
    pub fn priors(&self) -> &Priors<L> {
        &self.priors
    }

    #[cfg(feature = "serde")]
    pub fn refined(&self) -> Option<&Arc<Learned>> {
        self.refined.as_ref()
    }
}

impl<L: Label> Model<L> {
    /// A plain model, verified.
    pub fn new(fields: Fields<L>, smoothing: Smoothing, priors: Priors<L>) -> Result<Self> {
        let model = Self::unverified(fields, smoothing, priors);
        model.verify()?;
        Ok(model)
    }

    /// Checks what counting can get wrong.
    pub fn verify(&self) -> Result<()> {
        self.fields.verify()?;
        self.priors.logs(self.classes(), self.fields.class_weights()).map(drop)
    }

    pub fn log_priors(&self) -> Vec<f64> {
        let priors = self.priors.logs(self.classes(), self.fields.class_weights());
        priors.expect("the model has been verified")
    }

    pub fn class_priors(&self) -> Vec<f64> {
        self.log_priors().into_iter().map(f64::exp).collect()
    }

    pub fn class_index(&self, label: &L) -> Result<usize> {
        self.classes().binary_search(label).map_err(|_| Error::unknown_class(label, self.classes()))
    }

    pub fn scorer(&self) -> &ModelScorer {
        self.scorer.get_or_init(|| {
            let (fields, log_priors) = (&self.fields.all, self.log_priors());
            Arc::new(match &self.refined {
                Some(learned) => {
                    ModelScorer::Refined(Lookup::new(learned.clone(), fields, &log_priors))
                }
                None => ModelScorer::Plain(PlainScorer::new(fields, self.smoothing, log_priors)),
            })
        })
    }
}

impl<L: PartialEq> PartialEq for Model<L> {
    fn eq(&self, other: &Self) -> bool {
        self.fields == other.fields
            && self.smoothing == other.smoothing
            && self.priors == other.priors
            && self.refined == other.refined
    }
}

impl<L: fmt::Debug> fmt::Debug for Model<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Model")
            .field("fields", &self.fields)
            .field("smoothing", &self.smoothing)
            .field("priors", &self.priors)
            .finish_non_exhaustive()
    }
}
