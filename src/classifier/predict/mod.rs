//! A class for each row.

mod bare_rows;
mod classify;
mod evaluate;
#[cfg(feature = "mail")]
mod filter;
mod output;
mod predictor;
mod score;
mod stream;

use bare_rows::BareRows;
pub use classify::{Classified, Unseen};
#[cfg(feature = "mail")]
pub use filter::{MailFilter, Verdict};
pub use output::Sheet;
pub use predictor::Predictor;

use super::Classifier;
use crate::{
    error::{Result, expect_fraction},
    input::{Batch, Class, Input, Purpose},
    model::{Contribution, Cutoff, expect_two_classes},
};

/// What to give for each row, beside its class and probabilities.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct PredictOptions {
    pub(crate) id: Option<String>,
    pub(crate) cutoff: Option<Cutoff<Class>>,
    pub(crate) reasons: usize,
    min_probability: Option<f64>,
    pub(crate) log_odds: bool,
}

impl PredictOptions {
    /// Just the class and the probabilities.
    pub fn new() -> Self {
        Self::default()
    }

    /// A column to carry through, by name or by position from 1.
    /// [`ReadOptions::id`](crate::input::ReadOptions::id) adds more.
    pub fn id(self, column: impl Into<String>) -> Self {
        Self { id: Some(column.into()), ..self }
    }

    /// A decision threshold, for a model of two classes.
    pub fn cutoff(self, cutoff: Cutoff<Class>) -> Self {
        Self { cutoff: Some(cutoff), ..self }
    }

    /// The most reasons to give for each row, up to the number of features.
    pub fn reasons(self, reasons: usize) -> Self {
        Self { reasons, ..self }
    }

    /// The probability below which a prediction is not [sure](PredictedRow::is_sure).
    pub fn min_probability(self, probability: f64) -> Self {
        Self { min_probability: Some(probability), ..self }
    }

    /// Whether to give [`PredictedRow::log_odds`].
    pub fn log_odds(self, log_odds: bool) -> Self {
        Self { log_odds, ..self }
    }
}

/// One scored row of a file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PredictedRow<'a> {
    /// The line that the row starts on.
    pub line: u64,
    /// The first of `ids`.
    pub id: Option<&'a str>,
    /// The cells of the columns that are carried through, as they stand in the file.
    pub ids: &'a [&'a str],
    /// The predicted class.
    pub class: &'a Class,
    /// The probability of each of [`Classifier::classes`].
    pub probabilities: &'a [f64],
    /// If asked for, the log-odds of each class against all others, which do not round to 0 or 1.
    pub log_odds: &'a [f64],
    /// Whether the class has at least the probability that was asked for.
    pub is_sure: bool,
    /// The features that speak most for the class against its closest rival, strongest first.
    /// A name includes the value, as in `island = Dream`. For text, they are words of the message,
    /// as in `subject: refund` if the model has other fields. After the first, a refined model also
    /// gives strong reasons against the class, whose log-odds are negative.
    pub reasons: Vec<Contribution>,
}

/// Gives the model to score a batch with, in place of one that lacks its words.
pub(crate) type Supply<'s> = &'s dyn Fn(&Batch) -> Result<std::sync::Arc<Classifier>>;

/// Takes the names of the ids, and a row.
pub(crate) type Visit<'v> = dyn FnMut(&[String], PredictedRow) -> Result<()> + 'v;

impl Classifier {
    /// Calls `visit` once for each row of a file, in order. The file need not have labels.
    ///
    /// # Errors
    ///
    /// If the input cannot be read or lacks a column, an option does not fit the model, or `visit`
    /// fails. Earlier rows have been visited by then.
    pub fn predict(
        &self,
        input: &mut Input,
        options: &PredictOptions,
        mut visit: impl FnMut(PredictedRow) -> Result<()>,
    ) -> Result<()> {
        self.predict_all(input, &self.fitted(options)?, None, &mut |_, row| visit(row)).map(drop)
    }

    /// The options, checked and in the model's own terms.
    pub(crate) fn fitted(&self, options: &PredictOptions) -> Result<PredictOptions> {
        let mut options = options.clone();
        options.reasons = options.reasons.min(self.fields().width());
        if let Some(least) = options.min_probability {
            expect_fraction("least probability", least)?;
        }
        if let Some(Cutoff { positive, .. }) = &mut options.cutoff {
            expect_two_classes(self.classes().len())?;
            *positive = self.class_names().class(positive.as_str());
            self.model.class_index(positive)?;
        }
        Ok(options)
    }

    /// Returns the names of the ids.
    pub(crate) fn predict_all(
        &self,
        input: &mut Input,
        options: &PredictOptions,
        supply: Option<Supply>,
        visit: &mut Visit,
    ) -> Result<Vec<String>> {
        input.options.ids.splice(..0, options.id.clone());
        // If the file has to be read again, the rows up to here have been visited.
        let mut last_line = 0;
        input.read(Purpose::Predict(self.known()), |reader| {
            let mut bare = BareRows::default();
            while let Some(batch) = reader.next_batch()? {
                let supplied = supply.map(|supply| supply(&batch)).transpose()?;
                supplied.as_deref().unwrap_or(self).predict_batch(
                    &batch,
                    options,
                    reader.log,
                    |row| {
                        if row.line <= last_line {
                            return Ok(());
                        }
                        if batch.bare_lines.binary_search(&row.line).is_ok() {
                            bare.hold(row);
                            return Ok(());
                        }
                        last_line = row.line;
                        bare.release(|row| visit(&reader.carried, row))?;
                        visit(&reader.carried, row)
                    },
                )?;
            }
            reader.log.notes.extend(bare.notes());
            Ok(reader.carried.clone())
        })
    }
}
