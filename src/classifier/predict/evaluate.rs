//! Scoring a classifier on labelled rows.

use linfa::DatasetBase;
use ndarray::{Array1, Array2};

use super::{PredictOptions, score::ScoredSlice};
use crate::classifier::{Classifier, experiment::RowSample};
use crate::{
    error::{Error, Result},
    input::{Class, Input, Purpose},
    math::posterior::log_normalize,
    model::Cutoff,
    validate::{Evaluation, Running, Summary, Truth},
};

impl Classifier {
    /// Scores a labelled file. ROC AUC and average precision need every row in memory, so they are
    /// `None` past 524,288 rows × classes. The input's notes name a column that gives the label away.
    ///
    /// # Errors
    ///
    /// If the input cannot be read, lacks a column or has no labelled row.
    pub fn evaluate(&self, input: &mut Input) -> Result<Summary<Class>> {
        self.evaluate_deciding(input, None)
    }

    /// [`evaluate`](Self::evaluate) with a decision threshold.
    ///
    /// # Errors
    ///
    /// Also if the model does not have two classes, one of them the positive one.
    pub fn evaluate_with_cutoff(
        &self,
        input: &mut Input,
        cutoff: Cutoff<Class>,
    ) -> Result<Summary<Class>> {
        self.evaluate_deciding(input, self.fitted(&PredictOptions::new().cutoff(cutoff))?.cutoff)
    }

    fn evaluate_deciding(
        &self,
        input: &mut Input,
        cutoff: Option<Cutoff<Class>>,
    ) -> Result<Summary<Class>> {
        input.read(Purpose::Evaluate(self.known()), |reader| {
            let mut running = Running::new(self.classes());
            let mut sample = RowSample::new();
            while let Some(batch) = reader.next_batch()? {
                sample.add(&batch);
                let classes: Vec<Class> =
                    reader.labels.names().iter().map(|name| Class::new(name)).collect();
                for scored in self.score_batch(&batch, reader.log) {
                    let ScoredSlice { rows, mut scores, .. } = scored?;
                    for row in scores.rows_mut().into_iter().filter_map(|row| row.into_slice()) {
                        log_normalize(row);
                    }
                    let labels: Array1<Class> = batch.labels[rows.clone()]
                        .iter()
                        .map(|&code| classes[code].clone())
                        .collect();
                    let weights = batch.weights.get(rows.clone()).unwrap_or_default().to_vec();
                    let labelled = DatasetBase::new(Array2::<f64>::zeros((rows.len(), 0)), labels)
                        .with_weights(weights.into());
                    match Evaluation::of_model(
                        Truth::of(&labelled)?,
                        self.classes(),
                        scores.view(),
                        cutoff.as_ref(),
                    ) {
                        Err(Error::NoRows) => {}
                        evaluation => running.add(&evaluation?),
                    }
                }
            }
            reader.log.notes.extend(sample.leaks(self.schema.cells()));
            running.finish().ok_or_else(|| reader.locate(&[], Error::NoRows))
        })
    }
}
