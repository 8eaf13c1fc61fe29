//! Scoring one row in memory.

use serde::{Deserialize, Serialize};

use super::score::ScoredSlice;
use crate::{
    classifier::{Classifier, batches::Encoded},
    error::{Error, Result},
    input::{Class, Input, Purpose, Record},
    math::posterior::{normalize, winner},
};

/// One scored row in memory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Classified {
    /// The most probable class.
    pub class: Class,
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

impl Classifier {
    /// Scores one row of named values, or one message. For reasons, or for many rows, give
    /// [`Input::from_records`] to [`predict`](Self::predict).
    ///
    /// # Errors
    ///
    /// If the record names a column that the model lacks, or a value does not fit its column.
    pub fn classify(&self, record: impl Into<Record>) -> Result<Classified> {
        let record = record.into();
        Input::from_records([record.clone()]).read(Purpose::Predict(self.known()), |reader| {
            let batch = reader.next_batch()?.ok_or(Error::NoRows)?;
            let scored = self.score_batch(&batch, reader.log).next().ok_or(Error::NoRows)??;
            let mut probabilities = scored.scores.row(0).to_vec();
            let class = self.classes()[winner(&probabilities)].clone();
            normalize(&mut probabilities);

            let cells = record.cells(&self.schema).unwrap_or_default();
            let mut unseen = Vec::new();
            for (index, (column, value)) in self.columns().iter().zip(cells).enumerate() {
                if !self.schema.is_missing(value) && self.is_left_out(index, &scored) {
                    unseen.push(Unseen { column: column.name.clone(), value: value.into() });
                }
            }
            Ok(Classified { class, probabilities, unseen })
        })
    }

    /// Whether the field of a column has nothing to go by, in the one row that was scored.
    fn is_left_out(&self, column: usize, scored: &ScoredSlice) -> bool {
        let text = column.checked_sub(self.schema.cells().len());
        let mut fields = self.fields().all.iter().zip(&scored.encoded);
        match fields.find(|(field, _)| field.words().map(|words| words.text) == text) {
            Some((_, Encoded::Cells(cells))) => cells[(0, column)].is_nan(),
            Some((_, Encoded::Words(words))) => words.as_csr().nnz() == 0,
            None => false,
        }
    }
}
