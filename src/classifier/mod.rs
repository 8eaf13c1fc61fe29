//! Models of users' files, chosen at run time: everything that the `tally` command does.
//!
//! A [`Classifier`] is a model together with the columns, categories and words that it was trained
//! on. It reads files in batches, so its memory does not grow with their rows.
//!
//! ```
//! use linfa_tally::{
//!     classifier::{Classifier, Recipe},
//!     input::{Input, ReadOptions},
//! };
//!
//! let penguins = || Input::open("data/penguins.csv", ReadOptions::new());
//! let classifier = Classifier::train(&mut penguins()?, &Recipe::new())?;
//! assert!(classifier.evaluate(&mut penguins()?)?.scores.accuracy() > 0.95);
//! # Ok::<(), linfa_tally::NaiveBayesError>(())
//! ```

mod body;
mod combine;
mod describe;
mod experiment;
mod file;
mod predict;
mod recipe;
mod tuning;

pub use describe::{ClassDescription, Description};
pub use experiment::Experiment;
pub use predict::{PredictOptions, PredictedRow};
pub use recipe::{ModelKind, Recipe};
pub use tuning::Tuning;

use body::{AnyBody, Body, each_body};
use recipe::with_params;

use crate::{
    error::{Error, Result},
    input::{Class, Column, Input, Names, Purpose, Reader, Schema},
    model::Priors,
};

/// A trained model of any family, with all that it needs to read another file.
#[derive(Clone, Debug, PartialEq)]
pub struct Classifier {
    schema: Schema,
    body: AnyBody,
}

impl Classifier {
    /// Trains on a file. What the recipe leaves open is chosen, and told in the input's notes.
    pub fn train(input: &mut Input, recipe: &Recipe) -> Result<Self> {
        let mut reader = Reader::open(input, Purpose::Train(recipe.wish()))?;
        let recipe = recipe.settle(&mut reader)?;
        let columns = reader.schema.columns.clone();
        with_params!(recipe, &columns, params => Body::count(&mut reader, params, recipe.vectorizer.as_ref()))
    }

    /// Trains a new model on a file with this one's columns, types and parameters, so that the
    /// two can be [merged](Self::merge) whatever the file would have been guessed to be.
    pub fn train_alike(&self, input: &mut Input) -> Result<Self> {
        self.shard(input, None)
    }

    fn shard(&self, input: &mut Input, priors: Option<Priors<Class>>) -> Result<Self> {
        let mut reader = Reader::open(input, Purpose::Update(&self.schema, self.classes()))?;
        each_body!(&self.body, body => {
            let mut params = body.model().params.clone();
            params.priors = priors.unwrap_or(params.priors);
            Body::count(&mut reader, params.into(), body.vectorizer())
        })
    }

    /// Adds the rows of a file. On an error the model is unchanged.
    pub fn learn(&mut self, input: &mut Input) -> Result<()> {
        self.merge(&self.shard(input, Some(Priors::Frequencies))?)
    }

    /// Takes the rows of a file out again, as [`NaiveBayes::forget`](crate::NaiveBayes::forget) does.
    pub fn forget(&mut self, input: &mut Input) -> Result<()> {
        *self = self.combined(
            &self.shard(input, Some(Priors::Frequencies))?,
            combine::Operation::Subtract,
        )?;
        Ok(())
    }

    /// Adds another model, matching columns, classes, categories and words by name. The smoothing
    /// and priors of `self` stay. On an error the model is unchanged.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        *self = self.combined(other, combine::Operation::Add)?;
        Ok(())
    }

    /// The family.
    pub fn kind(&self) -> ModelKind {
        self.body.kind()
    }

    /// The classes, in the order of everything given per class.
    pub fn classes(&self) -> &[Class] {
        each_body!(&self.body, body => body.model().classes())
    }

    /// The number of rows that it has learned.
    pub fn rows(&self) -> u64 {
        each_body!(&self.body, body => body.model().class_weights().iter().sum::<f64>() as u64)
    }

    /// The features, or the one column of text.
    pub fn columns(&self) -> &[Column] {
        &self.schema.columns
    }

    fn class_names(&self) -> Names {
        Names::new(self.schema.keep_case, self.classes().iter().map(Class::as_str))
    }
}

/// The most classes × (features + categories): 2 GB of log tables.
const MOST_CELLS: usize = 250_000_000;

fn check_size(classes: usize, features: usize, columns: &[Column]) -> Result<()> {
    let features = features + columns.iter().map(|column| column.categories.len()).sum::<usize>();
    if classes.saturating_mul(features) <= MOST_CELLS {
        return Ok(());
    }
    Err(Error::parameter(
        "model size",
        format!("{classes} classes × {features} features and categories"),
        format!("at most {MOST_CELLS}"),
    ))
}
