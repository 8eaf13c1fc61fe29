//! The one [`Model`], and its two fronts for linfa: [`NaiveBayes`] for rows of numbers, and
//! [`TextModel`] for messages.
//!
//! | Job | Where |
//! |---|---|
//! | the fronts, with `Fit` and `Predict` | `naive_bayes`, `text_model` |
//! | their parameters | `params`, `family_params` |
//! | their other methods | `answers`, `learned`, `row_scorer`, `adapters`, `saved` |
//! | fitting | `design`, `refined` |
//! | scores, and answers by a rule | `scorer`, `predict`, `rule` |
//! | reasons | `explain`, `phrases` |
//! | learning, forgetting and merging | `update` |

mod adapters;
mod answers;
mod cutoff;
mod design;
mod explain;
mod family_params;
mod learned;
mod naive_bayes;
mod params;
mod phrases;
mod positive;
mod predict;
mod refined;
#[cfg(feature = "io")]
mod rename;
mod row_scorer;
mod rule;
#[cfg(feature = "serde")]
pub mod saved;
mod scorer;
mod text_model;
mod update;

use std::{
    fmt,
    sync::{Arc, OnceLock},
};

pub use adapters::{EnsembleParams, LogOdds, Probability};
pub use cutoff::{Cutoff, expect_two_classes};
pub use design::Design;
pub use explain::{Contribution, Explanation};
pub use naive_bayes::{NaiveBayes, Refined};
pub use params::{Params, TextParams, ValidParams};
#[cfg(feature = "mail")]
pub use positive::is_spam;
pub use refined::Rereadable;
#[cfg(feature = "io")]
pub use refined::visit_in_parts;
pub use row_scorer::RowScorer;
pub use rule::{Rule, ranked};
pub use scorer::ModelScorer;
pub use text_model::{RefinedText, TextModel};

use crate::{
    error::{Error, Result},
    math::smoothing::Smoothing,
    refine::{Learned, Lookup},
    tally::{Fields, Label, PlainScorer, Priors},
};

/// For linfa's traits, which cannot return an error.
#[track_caller]
pub fn or_panic<T>(result: Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}

/// The counts of some fields, and how to score by them. Rows come as a matrix for each field.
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

    /// Checks all that a file could get wrong, but the words: see `Field::check_words`.
    #[cfg(feature = "serde")]
    pub fn check(&self) -> Result<()> {
        if !self.classes().is_sorted_by(|a, b| a < b) {
            return Err(Error::model("the classes are not distinct and in ascending order"));
        }
        for weights in self.fields.all.iter().map(|field| &field.tally.weights) {
            crate::error::expect_length("class weights", self.classes().len(), weights.len())?;
            if let Some(weight) = weights.iter().find(|&&weight| weight <= 0.0) {
                return Err(Error::model(format!("a class has the weight {weight}")));
            }
        }
        self.smoothing.check().and(self.priors.check())?;
        self.verify().map_err(|error| match error {
            Error::NeverLearned { place } => {
                Error::model(format!("the counts of {place} are impossible"))
            }
            other => other,
        })?;
        self.refined.as_ref().map_or(Ok(()), |learned| learned.check(&self.fields.all))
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
