//! Validating any model: each fold is really fitted.

use ndarray::Array2;

use super::{Splits, rows::Subset};
use crate::{
    error::Result,
    kernels::rows::Matrix,
    model::{Design, Rereadable},
    tally::Label,
    validate::{Answers, outcome::Outcome},
};

impl<L: Label> Splits<'_, L> {
    /// `answer` takes the training rows of a fold, and its own.
    pub(in crate::validate) fn refit(
        &self,
        mut answer: impl FnMut(&[usize], &[usize]) -> Result<Answers<L>>,
    ) -> Result<Outcome> {
        let classes = &self.truth.classes;
        let mut outcome = Outcome::default();
        for partition in &self.partitions {
            for (training, held_out) in partition.splits() {
                if training.is_empty() && partition.is_online() {
                    outcome.push_guess(&self.truth, held_out[0]);
                    continue;
                }
                let answers = answer(&training, held_out)?;
                let mut scores = vec![f64::NEG_INFINITY; held_out.len() * classes.len()];
                let labels = answers.fill(classes, &mut scores)?;
                outcome.push_fold(&self.truth, held_out, &mut scores, labels.as_deref());
                outcome.lacks_probabilities |= !answers.has_probabilities();
            }
        }
        Ok(outcome)
    }

    pub(super) fn subset<'a, 'm>(
        &'a self,
        design: &'a Design<L>,
        matrices: &'a [Matrix<'m>],
        rows: &'a [usize],
    ) -> Subset<'a, 'm, L> {
        Subset {
            all: self.rows(&design.fields, matrices),
            classes: &self.truth.classes,
            groups: self.folds.group_keys(),
            rows,
        }
    }

    /// What a model of the `training` rows says of those that are `held_out`.
    pub(super) fn fit_and_score(
        &self,
        design: &Design<L>,
        matrices: &[Matrix],
        training: &[usize],
        held_out: &[usize],
    ) -> Result<Answers<L>> {
        let mut training = self.subset(design, matrices, training);
        let model = design.fit(training.count()?, &mut training)?;
        let mut logs = Array2::zeros((0, model.classes().len()));
        self.subset(design, matrices, held_out).pass(model.fields(), &mut |part| {
            let found = model.log_probabilities(part.matrices);
            let found = found.map_err(|error| error.at_rows(&held_out[logs.nrows()..]))?;
            Ok(logs.append(ndarray::Axis(0), found.view()).map_err(linfa::Error::from)?)
        })?;
        Ok(Answers::log_probabilities(model.classes(), logs))
    }
}
