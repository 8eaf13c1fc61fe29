//! A class for each row.

mod classify;
mod drift;
mod evaluate;
#[cfg(feature = "mail")]
mod filter;
mod json;
mod output;
mod predictor;
mod score;
#[cfg(feature = "mail")]
mod stamp;

pub use classify::{Classified, RecordCache, Unseen};
use drift::Drift;
#[cfg(feature = "mail")]
pub use filter::{MailFilter, Verdict};
pub use output::Sheet;
pub use predictor::Predictor;

use super::{Classifier, ModelFile};
use crate::{
    error::{Error, Result},
    input::{Class, Input, Purpose, Reader},
    model::{Contribution, Rule},
};

/// What to give for each row, beside its class and probabilities.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct PredictOptions {
    pub(crate) rule: Rule<Class>,
    pub(crate) reasons: usize,
    is_json: bool,
    pub(crate) log_odds: bool,
}

impl PredictOptions {
    /// Just the class and the probabilities.
    pub fn new() -> Self {
        Self::default()
    }

    /// How to decide. What this rule leaves open follows the [model's own](Classifier::rule).
    pub fn rule(self, rule: Rule<Class>) -> Self {
        Self { rule, ..self }
    }

    /// Whether predictions are written as JSON lines, and not as CSV.
    pub fn json(self, is_json: bool) -> Self {
        Self { is_json, ..self }
    }

    /// The most reasons to give for each row, up to the number of features.
    pub fn reasons(self, reasons: usize) -> Self {
        Self { reasons, ..self }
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
    /// The cells of the [id columns](crate::input::ReadOptions::id), as they stand in the file.
    pub ids: &'a [&'a str],
    /// The predicted class.
    pub class: &'a Class,
    /// The model's classes. In a [live](Input::live) stream, they follow a [`ModelFile`] that changes.
    pub classes: &'a [Class],
    /// The probability of each of those.
    pub probabilities: &'a [f64],
    /// If asked for, the log-odds of each class against all others, which do not round to 0 or 1.
    pub log_odds: &'a [f64],
    /// If the rule asks for them, the places of the most probable classes, best first.
    pub top: &'a [usize],
    /// Whether the class has at least the probability that was asked for.
    pub is_sure: bool,
    /// The features that speak most for the class against its closest rival, strongest first.
    /// A name includes the value, as in `island = Dream`. For text, they are words of the message,
    /// as in `subject: refund` if the model has other fields. After the first, a refined model also
    /// gives strong reasons against the class, whose log-odds are negative.
    pub reasons: Vec<Contribution>,
}

/// Where predictions go.
pub(crate) trait Sink {
    /// Takes the names of the ids, and the options in the model's terms, before any row.
    fn start(&mut self, _ids: &[String], _options: &PredictOptions) {}

    fn row(&mut self, row: PredictedRow) -> Result<()>;

    /// Takes the place of a row of a live stream that cannot be predicted.
    fn bad_row(&mut self, _error: &Error) -> Result<()> {
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        Ok(())
    }
}

impl<F: FnMut(PredictedRow) -> Result<()>> Sink for F {
    fn row(&mut self, row: PredictedRow) -> Result<()> {
        self(row)
    }
}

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
        self.predict_all(input, options, None, &mut visit)
    }

    /// A rule in the model's own spelling of its classes, checked.
    pub(crate) fn checked_rule(&self, rule: &Rule<Class>) -> Result<Rule<Class>> {
        let names = self.class_names();
        let rule = rule.clone().relabelled(|class| names.class(class.as_str()));
        rule.check_settled(self.classes()).map(|()| rule)
    }

    /// A rule completed by the model's own, as far as that still fits the classes.
    pub(crate) fn rule_with(&self, given: &Rule<Class>) -> Result<Rule<Class>> {
        Ok(self.checked_rule(given)?.or(&self.fitting_rule()))
    }

    /// The options, checked and in the model's own terms.
    pub(crate) fn fitted(&self, options: &PredictOptions) -> Result<PredictOptions> {
        let mut options = options.clone();
        options.reasons = options.reasons.min(self.fields().width());
        options.rule = self.rule_with(&options.rule)?;
        options.rule.top = options.rule.top.map(|count| count.min(self.classes().len()));
        Ok(options)
    }

    fn note_on_rule(&self) -> Option<String> {
        let is_lost = self.rule.cutoff.is_some() && self.fitting_rule().cutoff.is_none();
        is_lost.then(|| "the model's threshold was for two classes, which have changed since, so it is not used".into())
    }

    /// If there is a `file`, this is its head, and it gives the model for each batch.
    pub(crate) fn predict_all(
        &self,
        input: &mut Input,
        options: &PredictOptions,
        file: Option<&ModelFile>,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let fitted = file.map_or_else(|| self.fitted(options), |file| file.fitted(options))?;
        let mut on_bad_row = input.on_bad_row.take();
        if on_bad_row.is_some() && self.reads_mail() {
            return Err(Error::parameter(
                "model",
                "one of mail",
                "one of rows or lines to stream; filter takes one message at a time",
            ));
        }
        input.read(Purpose::Predict(self.known()), |reader| {
            // Headers make most tokens of mail new, and a model that is read in part knows no words.
            let knows_words = !self.reads_mail() && self.fields().width() > 0;
            let drift = knows_words.then(|| Drift::new(self));
            sink.start(&reader.carried, &fitted);
            let (is_live, fitted) = (on_bad_row.is_some(), fitted.clone());
            let mut run =
                Predicting { model: self, file, newer: None, is_live, options, fitted, drift };
            loop {
                if is_live {
                    sink.flush()?;
                }
                match (run.next_batch(reader, sink), &mut on_bad_row) {
                    (Ok(true), _) => {}
                    (Ok(false), _) => break,
                    (Err(error @ Error::InvalidFile { line: Some(_), .. }), Some(listener)) => {
                        sink.bad_row(&error)?;
                        listener(error);
                    }
                    (Err(error), _) => return Err(error),
                }
            }
            reader
                .log
                .notes
                .extend(run.drift.iter().flat_map(Drift::notes).chain(self.note_on_rule()));
            Ok(())
        })?;
        sink.flush()
    }
}

/// The predictions for one input, while it is read.
struct Predicting<'a> {
    model: &'a Classifier,
    file: Option<&'a ModelFile>,
    /// What has taken the place of that file during a live stream.
    newer: Option<ModelFile>,
    is_live: bool,
    /// As they were given, and in the terms of the newest model.
    options: &'a PredictOptions,
    fitted: PredictOptions,
    drift: Option<Drift<'a>>,
}

impl Predicting<'_> {
    fn newest(&self) -> Option<&ModelFile> {
        self.newer.as_ref().or(self.file)
    }

    /// Moves on to the model that its file holds by now.
    fn follow_file(&mut self, reader: &mut Reader) -> Result<()> {
        let Some(newer) = self.newest().and_then(ModelFile::reopened).transpose()? else {
            return Ok(());
        };
        let fitted = newer.fitted(self.options)?;
        if !reader.follow(&newer.head.schema) {
            let remedy = "the columns that the stream started with; start it again";
            return Err(Error::parameter("model", "a new one with other columns", remedy));
        }
        (self.newer, self.fitted, self.drift) = (Some(newer), fitted, None);
        Ok(())
    }

    /// Says whether there was one.
    fn next_batch(&mut self, reader: &mut Reader, sink: &mut dyn Sink) -> Result<bool> {
        let followed =
            if self.is_live && reader.wait()? { self.follow_file(reader) } else { Ok(()) };
        let Some(batch) = reader.next_batch()? else { return Ok(false) };
        followed.map_err(|error| reader.log.error(Some(batch.lines[0]), None, error))?;
        if let Some(drift) = &mut self.drift {
            drift.add(&batch, &reader.unseen_by_column);
        }
        let supplied = self.newest().map(|file| file.for_batch(&batch)).transpose()?;
        let model = supplied.as_deref().unwrap_or(self.model);
        model.predict_batch(&batch, &self.fitted, reader.log, |row| sink.row(row))?;
        Ok(true)
    }
}
