//! Scoring a classifier on labelled rows.

use linfa::DatasetBase;
use ndarray::{Array1, Array2};

use super::{Drift, score::ScoredSlice};
use crate::{
    classifier::{Classifier, experiment::RowSample},
    error::{Error, Result},
    input::{Batch, Class, Input, Purpose, Reader},
    math::posterior::log_normalize,
    model::Rule,
    validate::{Evaluation, Running, Summary, Truth},
};

impl Classifier {
    /// Scores a labelled file by the model's [rule](Self::rule). ROC AUC and average precision need every
    /// row in memory, so they are `None` past 524,288 rows × classes. The input's notes name a column that
    /// gives the label away, or is unlike the training data.
    ///
    /// # Errors
    ///
    /// If the input cannot be read, lacks a column or has no labelled row.
    pub fn evaluate(&self, input: &mut Input) -> Result<Summary<Class>> {
        let rule = self.rule_in_force();
        input.read(Purpose::Evaluate(self.known()), |reader| {
            let mut running = Running::new(self.classes(), &rule);
            self.for_each_labelled(reader, |batch, reader| {
                for scored in self.score_batch(&batch, reader.log) {
                    match self.evaluation(&batch, scored?, reader, &rule) {
                        Err(Error::NoRows) => {}
                        evaluation => running.add(&evaluation?),
                    }
                }
                Ok(())
            })?;
            running.finish().ok_or_else(|| reader.locate(&[], Error::NoRows))
        })
    }

    /// Visits each batch, and then notes what is odd about their columns.
    pub(in crate::classifier) fn for_each_labelled(
        &self,
        reader: &mut Reader,
        mut visit: impl FnMut(Batch, &Reader) -> Result<()>,
    ) -> Result<()> {
        let mut sample = RowSample::new();
        let mut drift = Drift::new(self);
        while let Some(batch) = reader.next_batch()? {
            sample.add(&batch);
            if !self.reads_mail() {
                drift.add(&batch, &reader.unseen_by_column);
            }
            visit(batch, reader)?;
        }
        reader.log.notes.extend(sample.leaks(self.schema.cells()));
        reader.log.notes.extend(drift.notes().into_iter().chain(self.note_on_rule()));
        Ok(())
    }

    pub(in crate::classifier) fn evaluation(
        &self,
        batch: &Batch,
        ScoredSlice { rows, mut scores, .. }: ScoredSlice,
        reader: &Reader,
        rule: &Rule<Class>,
    ) -> Result<Evaluation<Class>> {
        for row in scores.rows_mut().into_iter().filter_map(|row| row.into_slice()) {
            log_normalize(row);
        }
        let classes: Vec<Class> =
            reader.labels.names().iter().map(|name| Class::new(name)).collect();
        let labels: Array1<Class> =
            batch.labels[rows.clone()].iter().map(|&code| classes[code].clone()).collect();
        let weights = batch.weights.get(rows.clone()).unwrap_or_default().to_vec();
        let labelled = DatasetBase::new(Array2::<f64>::zeros((rows.len(), 0)), labels)
            .with_weights(weights.into());
        Evaluation::of_model(Truth::of(&labelled)?, self.classes(), scores.view(), rule)
    }
}
