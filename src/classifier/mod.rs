//! Models of users' files, chosen at run time: everything that the `tally` command does.
//!
//! A [`Classifier`] is a prior and a list of fields whose scores add up: one for each text, and one
//! for all other columns. It keeps the columns, categories and words that it was trained on, and
//! reads files in batches, so its memory does not grow with their rows.
//!
//! ```
//! use linfa_tally::{
//!     classifier::{Classifier, Recipe},
//!     input::{Input, ReadOptions, Record},
//! };
//!
//! let penguins = || Input::open("data/penguins.csv", ReadOptions::new());
//! let classifier = Classifier::train(&mut penguins()?, &Recipe::new())?;
//! assert!(classifier.evaluate(&mut penguins()?)?.scores.accuracy() > 0.95);
//!
//! let bird = Record::new().with("island", "Biscoe").with("flipper_length_mm", 220);
//! assert_eq!(classifier.classify(bird)?.class.as_str(), "Gentoo");
//! # Ok::<(), linfa_tally::NaiveBayesError>(())
//! ```

mod bare_rows;
mod cautions;
mod census;
mod check;
mod choice;
mod combine;
mod compare;
mod describe;
mod evaluate;
mod experiment;
mod field;
mod file;
#[cfg(feature = "mail")]
mod filter;
mod held_out;
mod kind;
mod output;
mod predict;
mod predictor;
mod recipe;
mod score;
mod stream;
mod train;
mod tuning;
mod typed;

use std::sync::{Arc, OnceLock};

pub use describe::{ClassDescription, Description};
pub use experiment::Experiment;
use field::Fields;
pub use file::ModelFile;
#[cfg(feature = "mail")]
pub use filter::{MailFilter, Verdict};
pub use kind::ModelKind;
pub use predict::{Classified, PredictOptions, PredictedRow};
pub use predictor::Predictor;
pub use recipe::Recipe;
pub use tuning::Tuning;

use crate::{
    engine::{Scorer, Smoothing},
    input::{Class, Column, Known, Names, Schema},
    model::Priors,
    refine::Tables,
};

/// A trained model of any family, with all that it needs to read another file.
#[derive(Clone)]
pub struct Classifier {
    schema: Schema,
    kind: ModelKind,
    counted: Fields<Class>,
    smoothing: Smoothing,
    priors: Priors<Class>,
    /// A refined model scores by these alone. Its fields give them their columns and words.
    refined: Option<Arc<Tables>>,
    /// One for each field, made when the first row is scored.
    scorers: OnceLock<Arc<[Box<dyn Scorer>]>>,
}

impl Classifier {
    /// The family. With texts beside other columns, it is the one that was asked for, or mixed.
    pub fn kind(&self) -> ModelKind {
        self.kind
    }

    /// The classes, in the order of everything given per class.
    pub fn classes(&self) -> &[Class] {
        &self.counted.classes
    }

    /// The number of rows that it has learned, each as often as its weight says.
    pub fn rows(&self) -> u64 {
        self.counted.class_weights().iter().sum::<f64>().round() as u64
    }

    /// The features, with those of text last.
    pub fn columns(&self) -> &[Column] {
        &self.schema.columns
    }

    /// Whether it is a [refined](Recipe::refine) model.
    pub fn is_refined(&self) -> bool {
        self.refined.is_some()
    }

    /// Whether it was trained on mail, and so takes its rows from mail.
    pub fn reads_mail(&self) -> bool {
        self.schema.is_mail()
    }

    fn class_names(&self) -> Names {
        Names::new(self.schema.keep_case, self.classes().iter().map(Class::as_str))
    }

    fn known(&self) -> Known<'_> {
        Known { schema: &self.schema, classes: self.classes() }
    }
}

impl PartialEq for Classifier {
    fn eq(&self, other: &Self) -> bool {
        (&self.schema, self.kind, &self.counted, self.smoothing, &self.priors, &self.refined)
            == (
                &other.schema,
                other.kind,
                &other.counted,
                other.smoothing,
                &other.priors,
                &other.refined,
            )
    }
}

impl std::fmt::Debug for Classifier {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Classifier")
            .field("kind", &self.kind)
            .field("schema", &self.schema)
            .field("counted", &self.counted)
            .finish_non_exhaustive()
    }
}
