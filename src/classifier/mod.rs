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

mod batches;
mod check;
mod describe;
mod experiment;
pub(crate) mod file;
mod from_typed;
mod kind;
mod naming;
mod new_values;
#[cfg(feature = "html")]
mod page;
mod predict;
mod train;

pub use describe::{ClassDescription, Description};
pub use experiment::{Experiment, Tuning};
pub use file::{ModelFile, OutputFile};
pub use kind::ModelKind;
#[cfg(feature = "html")]
pub use page::Report;
use predict::RecordCache;
pub use predict::{Classified, PredictOptions, PredictedRow, Predictor, Unseen};
#[cfg(feature = "mail")]
pub use predict::{MailFilter, Verdict};
pub use train::{Provenance, Recipe};

use crate::{
    error::Result,
    input::{Class, Column, Known, Names, Schema},
    model::{Model, Rule},
    tally::Fields,
};

/// A trained model of any family, with all that it needs to read another file.
///
/// ```
/// use linfa_tally::{classifier::{Classifier, Recipe}, input::{Input, Record}};
///
/// let fruit = [("apple", "red"), ("apple", "green"), ("lemon", "yellow")];
/// let rows = fruit.map(|(name, colour)| Record::new().with("colour", colour).labelled(name));
/// let classifier = Classifier::train(&mut Input::from_records(rows), &Recipe::new())?;
/// assert_eq!(classifier.classify(Record::new().with("colour", "red"))?.class.as_str(), "apple");
/// # Ok::<(), linfa_tally::NaiveBayesError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Classifier {
    schema: Schema,
    kind: ModelKind,
    model: Model<Class>,
    rule: Rule<Class>,
    /// `None` unless a recipe trained it.
    provenance: Option<Provenance>,
    record_reader: RecordCache,
}

impl Classifier {
    /// A classifier whose parts have yet to be checked.
    fn of(schema: Schema, kind: ModelKind, model: Model<Class>) -> Self {
        Self {
            schema,
            kind,
            model,
            rule: Rule::new(),
            provenance: None,
            record_reader: RecordCache::default(),
        }
    }

    /// How it turns probabilities into answers, as its [recipe](Recipe::rule) said.
    pub fn rule(&self) -> &Rule<Class> {
        &self.rule
    }

    /// The [positive](Rule::positive) class, if there are two.
    pub fn positive_class(&self) -> Option<Class> {
        self.rule_in_force().positive
    }

    /// The rule, as far as it still fits the classes.
    fn fitting_rule(&self) -> Rule<Class> {
        self.rule.clone().among(self.classes())
    }

    /// The same with the positive class named.
    fn rule_in_force(&self) -> Rule<Class> {
        self.fitting_rule().with_positive_of(&self.model)
    }

    /// The same model with a rule that goes before its own. What that leaves open stays as it was.
    ///
    /// # Errors
    ///
    /// If the rule does not fit the classes, or has a rate of false positives but no threshold.
    pub fn with_rule(self, rule: &Rule<Class>) -> Result<Self> {
        Ok(Self { rule: self.checked_rule(rule)?.or(&self.rule), ..self })
    }

    /// The family. With texts beside other columns, it is the one that was asked for, or mixed.
    pub fn kind(&self) -> ModelKind {
        self.kind
    }

    /// The classes, in the order of everything given per class.
    pub fn classes(&self) -> &[Class] {
        self.model.classes()
    }

    /// The number of rows that it has learned, each as often as its weight says.
    pub fn rows(&self) -> u64 {
        self.fields().class_weights().iter().sum::<f64>().round() as u64
    }

    /// The features, with those of text last.
    pub fn columns(&self) -> &[Column] {
        &self.schema.columns
    }

    /// Whether it is a [refined](Recipe::refine) model.
    pub fn is_refined(&self) -> bool {
        self.model.refined().is_some()
    }

    /// Whether it was trained on mail, and so takes its rows from mail.
    pub fn reads_mail(&self) -> bool {
        self.schema.is_mail()
    }

    fn holds_words(&self) -> bool {
        !self.schema.texts().is_empty()
    }

    fn fields(&self) -> &Fields<Class> {
        self.model.fields()
    }

    fn class_names(&self) -> Names {
        Names::new(self.schema.keep_case, self.classes().iter().map(Class::as_str))
    }

    fn known(&self) -> Known<'_> {
        Known { schema: &self.schema, classes: self.classes() }
    }
}
