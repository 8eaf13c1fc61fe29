//! Scoring one row in memory.

use std::sync::OnceLock;

use ndarray::Axis;
use serde::{Deserialize, Serialize};

use crate::{
    classifier::Classifier,
    error::Result,
    input::{Class, Log, Record, RecordReader, locate},
    kernels::rows::sealed::Rows as _,
    tally::{Field, Samples},
};

/// One scored row in memory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Classified {
    /// The answer of the model's [rule](Classifier::rule), which by default is the most probable class.
    pub class: Class,
    /// Whether that has the least probability that the rule asks for.
    pub is_sure: bool,
    /// The probability of each of [`Classifier::classes`].
    pub probabilities: Vec<f64>,
    /// The values that were left out, since the model has never seen them.
    #[serde(default)]
    pub unseen: Vec<Unseen>,
}

/// A category that a model has never seen, or a text of which it knows no word.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Unseen {
    /// The name of its column.
    pub column: String,
    /// The value, as it was given.
    pub value: String,
}

/// What finds the columns and categories of a record, made when the first is classified.
#[derive(Clone, Debug, Default)]
pub struct RecordCache(OnceLock<RecordReader>);

/// It follows from the rest of a classifier.
impl PartialEq for RecordCache {
    fn eq(&self, _other: &Self) -> bool {
        true
    }
}

impl Classifier {
    fn record_reader(&self) -> Result<&RecordReader> {
        if let Some(reader) = self.record_reader.0.get() {
            return Ok(reader);
        }
        let reader = RecordReader::new(self.known())?;
        Ok(self.record_reader.0.get_or_init(|| reader))
    }

    /// Scores one row of named values, or one message. For reasons, or for many rows, give
    /// [`Input::from_records`](crate::input::Input::from_records) to [`predict`](Self::predict).
    ///
    /// # Errors
    ///
    /// If the record names a column that the model lacks, or a value does not fit its column.
    pub fn classify(&self, record: impl Into<Record>) -> Result<Classified> {
        let record = record.into();
        let row = self.record_reader()?.read(&record)?;
        let cells = ndarray::aview1(&row.values).insert_axis(Axis(0));
        let texts = row.texts.iter().map(|text| vec![&**text]).collect();
        let encoded = Samples { cells: Some(cells.matrix()), texts }.encode(&self.fields().all);
        let scores = self.model.scores_of_one(&encoded.matrices());
        let mut probabilities =
            scores.map_err(|error| locate(&Log::new("records"), &self.schema, &[1], error))?;
        let (class, is_sure) = self.fitting_rule().answer(self.classes(), &mut probabilities);
        let is_left_out = |column: usize| match column.checked_sub(row.values.len()) {
            None => row.unseen.contains(&column),
            Some(text) => {
                let mut cuts =
                    self.fields().all.iter().filter_map(Field::words).zip(&encoded.words);
                cuts.find(|(own, _)| own.text == text)
                    .is_some_and(|(_, rows)| rows.as_csr().nnz() == 0)
            }
        };
        let mut unseen = Vec::new();
        for (index, (column, value)) in self.columns().iter().zip(&row.cells).enumerate() {
            if is_left_out(index) && !column.is_calendar() && !self.schema.is_missing(value.trim())
            {
                unseen.push(Unseen { column: column.name.clone(), value: value.to_string() });
            }
        }
        Ok(Classified { class: self.classes()[class].clone(), is_sure, probabilities, unseen })
    }
}
