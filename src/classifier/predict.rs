//! A class for each row.

use super::{Classifier, bare_rows::BareRows, score::ScoredSlice};
use crate::{
    error::{Error, Result, expect_fraction},
    input::{Batch, Class, Input, Log, Purpose, Record, locate},
    math::posterior::{log_normalize, log_odds, normalize, winner},
    model::{Contribution, Cutoff, expect_two_classes},
};

/// What to give for each row, beside its class and probabilities.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct PredictOptions {
    pub(super) id: Option<String>,
    pub(super) cutoff: Option<Cutoff<Class>>,
    pub(super) reasons: usize,
    min_probability: Option<f64>,
    pub(super) log_odds: bool,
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
    /// as in `subject: refund` if the model has other fields.
    pub reasons: Vec<Contribution>,
}

/// One scored row in memory.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Classified {
    /// The most probable class.
    pub class: Class,
    /// The probability of each of [`Classifier::classes`].
    pub probabilities: Vec<f64>,
}

/// Gives the model to score a batch with, in place of one that lacks its words.
pub(super) type Supply<'s> = &'s dyn Fn(&Batch) -> Result<std::sync::Arc<Classifier>>;

/// Takes the names of the ids, and a row.
pub(super) type Visit<'v> = dyn FnMut(&[String], PredictedRow) -> Result<()> + 'v;

impl Classifier {
    /// Scores one row of named values, or one message. For reasons, or for many rows, give
    /// [`Input::from_records`] to [`predict`](Self::predict).
    ///
    /// # Errors
    ///
    /// If the record names a column that the model lacks, or a value does not fit its column.
    pub fn classify(&self, record: impl Into<Record>) -> Result<Classified> {
        let mut classified = None;
        self.predict(&mut Input::from_records([record]), &PredictOptions::new(), |row| {
            classified = Some(Classified {
                class: row.class.clone(),
                probabilities: row.probabilities.to_vec(),
            });
            Ok(())
        })?;
        classified.ok_or(Error::NoRows)
    }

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
    pub(super) fn fitted(&self, options: &PredictOptions) -> Result<PredictOptions> {
        let mut options = options.clone();
        options.reasons = options
            .reasons
            .min(self.features() + self.refined.as_ref().map_or(0, |tables| tables.pair_count()));
        options
            .min_probability
            .iter()
            .try_for_each(|&least| expect_fraction("least probability", least))?;
        if let Some(Cutoff { positive, .. }) = &mut options.cutoff {
            expect_two_classes(self.classes().len())?;
            *positive = self.class_names().class(positive.as_str());
            self.classes()
                .binary_search(positive)
                .map_err(|_| Error::unknown_class(positive, self.classes()))?;
        }
        Ok(options)
    }

    /// The columns and words of all fields.
    pub(super) fn features(&self) -> usize {
        self.counted.fields.iter().map(|field| field.tally.width()).sum()
    }

    /// Returns the names of the ids.
    pub(super) fn predict_all(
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

    pub(super) fn predict_batch(
        &self,
        batch: &Batch,
        options: &PredictOptions,
        log: &Log,
        mut visit: impl FnMut(PredictedRow) -> Result<()>,
    ) -> Result<()> {
        let (classes, log_priors) = (self.classes(), self.log_priors()?);
        let (mut probabilities, mut logs, mut odds, mut ids) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for scored in self.score_batch(batch) {
            let ScoredSlice { rows, encoded, scores } =
                scored.map_err(|(lines, error)| locate(log, &self.schema, lines, error))?;
            for (at, (row, scores)) in rows.zip(scores.rows()).enumerate() {
                probabilities.clear();
                probabilities.extend(scores);
                logs.clone_from(&probabilities);
                let mut class = winner(&probabilities);
                normalize(&mut probabilities);
                if options.cutoff.is_some() || options.log_odds || options.reasons > 0 {
                    log_normalize(&mut logs);
                }
                if let Some(cutoff) = &options.cutoff {
                    class = cutoff.decide(classes, &logs);
                }
                odds.clear();
                odds.extend(
                    (0..classes.len())
                        .filter(|_| options.log_odds)
                        .map(|class| log_odds(&logs, class)),
                );
                let mut reasons = Vec::new();
                if options.reasons > 0 {
                    // The rival is ranked by logarithms: its probability has often rounded to 0.
                    let rival = (0..classes.len())
                        .filter(|&other| other != class)
                        .reduce(|best, other| if logs[other] > logs[best] { other } else { best });
                    reasons = self.reasons(
                        &encoded,
                        at,
                        [class, rival.unwrap_or(class)],
                        options.reasons,
                        &log_priors,
                    );
                }
                ids.clear();
                ids.extend(batch.carried.iter().map(|cells| cells[row].as_str()));
                visit(PredictedRow {
                    line: batch.lines[row],
                    id: ids.first().copied(),
                    ids: &ids,
                    class: &classes[class],
                    probabilities: &probabilities,
                    log_odds: &odds,
                    is_sure: options
                        .min_probability
                        .is_none_or(|least| probabilities[class] >= least),
                    reasons,
                })?;
            }
        }
        Ok(())
    }
}
