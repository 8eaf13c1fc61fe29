//! Scoring a classifier on labelled rows.

use super::{Drift, score::ScoredSlice};
use crate::{
    classifier::{Classifier, experiment::RowSample},
    error::{Error, Result},
    input::{Batch, Class, Input, Purpose, Reader},
    validate::{Evaluation, Meter, Summary, Truth},
};

/// The areas under curves need every row's score for every class. Past this many they are not given.
const MOST_SCORES: usize = 1 << 19;

/// Labelled rows, and what a model says of them.
#[derive(Default)]
pub(in crate::classifier) struct ScoredRows {
    /// The reader's codes.
    pub labels: Vec<u32>,
    weights: Vec<f32>,
    scores: Vec<f64>,
}

impl ScoredRows {
    fn add(&mut self, batch: &Batch, ScoredSlice { rows, scores, .. }: ScoredSlice) {
        self.labels.extend(batch.labels[rows.clone()].iter().map(|&code| code as u32));
        self.weights.extend(batch.weights.get(rows).unwrap_or_default());
        self.scores.extend(&scores);
    }

    fn has_weight(&self) -> bool {
        !self.labels.is_empty()
            && (self.weights.is_empty() || self.weights.iter().any(|&own| own > 0.0))
    }

    pub fn evaluation(self, model: &Classifier, reader: &Reader) -> Result<Evaluation<Class>> {
        let mut classes: Vec<Class> =
            reader.labels.names().iter().map(|name| Class::new(name)).collect();
        let weights = Some(self.weights).filter(|weights| !weights.is_empty());
        let mut truth = Truth { classes: classes.clone(), ids: self.labels, weights };
        classes.sort();
        truth.set_classes(classes);
        Evaluation::of_model(truth, model.classes(), &self.scores, &model.rule_in_force())
            .map_err(|error| reader.locate(&[], error))
    }
}

impl Classifier {
    /// Scores a labelled file by the model's [rule](Self::rule). ROC AUC and average precision need every
    /// row in memory, so they are `None` past 524,288 rows × classes. The input's notes name a column that
    /// gives the label away, or is unlike the training data.
    ///
    /// # Errors
    ///
    /// If the input cannot be read, lacks a column or has no labelled row.
    pub fn evaluate(&self, input: &mut Input) -> Result<Summary<Class>> {
        input.read(Purpose::Evaluate(self.known()), |reader| {
            let mut meter: Option<Meter<Class>> = None;
            let mut measure = |rows: ScoredRows, reader: &Reader| -> Result<()> {
                match &mut meter {
                    _ if !rows.has_weight() => {}
                    Some(meter) => meter.add(&rows.evaluation(self, reader)?),
                    None => meter = Some(Meter::of(&rows.evaluation(self, reader)?)),
                }
                Ok(())
            };
            let mut is_whole = true;
            let last = self.score_labelled(
                reader,
                |_| Ok(()),
                |rows, reader| {
                    if rows.scores.len() <= MOST_SCORES {
                        return Ok(());
                    }
                    is_whole = false;
                    measure(std::mem::take(rows), reader)
                },
            )?;
            if is_whole {
                return Ok(last.evaluation(self, reader)?.summary());
            }
            measure(last, reader)?;
            meter.map(Meter::summary).ok_or_else(|| reader.locate(&[], Error::NoRows))
        })
    }

    /// Scores all rows, and then notes what is odd about their columns. `keep` gets each batch once it
    /// is scored, and `drain` may take the rows that have been scored so far.
    pub(in crate::classifier) fn score_labelled(
        &self,
        reader: &mut Reader,
        mut keep: impl FnMut(Batch) -> Result<()>,
        mut drain: impl FnMut(&mut ScoredRows, &Reader) -> Result<()>,
    ) -> Result<ScoredRows> {
        let mut rows = ScoredRows::default();
        let mut sample = RowSample::new();
        let mut drift = Drift::new(self);
        while let Some(batch) = reader.next_batch()? {
            sample.add(&batch);
            if !self.reads_mail() {
                drift.add(&batch, &reader.unseen_by_column);
            }
            for slice in self.score_batch(&batch, reader.log) {
                rows.add(&batch, slice?);
                drain(&mut rows, reader)?;
            }
            keep(batch)?;
        }
        reader.log.notes.extend(sample.leaks(self.schema.cells()));
        reader.log.notes.extend(drift.notes().into_iter().chain(self.note_on_rule()));
        Ok(rows)
    }
}
