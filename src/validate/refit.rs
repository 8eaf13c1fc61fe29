//! Validating a refined model, which has to be fitted for each fold.

use super::{
    Design, Evaluation, FoldScore, Trials,
    judge::{Judgement, Outcome},
};
use crate::{
    error::{Error, Result},
    refine::{Examples, Refinement},
    tally::Label,
};

impl<L: Label> Trials<'_, L> {
    /// Has `fill` write the scores of each fold's rows, given its training rows and those. They are
    /// logarithms, a row of all classes each, and −∞ to start with. Labels that it returns overrule them.
    pub(super) fn score_each_fold(
        &self,
        mut fill: impl FnMut(&[usize], &[usize], &mut [f64]) -> Result<Option<Vec<usize>>>,
    ) -> Result<Outcome> {
        let mut outcome = Outcome::default();
        let classes = self.truth.classes.len();
        for (training, held_out) in self.partitions.iter().flat_map(|partition| partition.splits())
        {
            let start = outcome.log_probabilities.len();
            let mut fold = FoldScore::default();
            outcome.log_probabilities.resize(start + held_out.len() * classes, f64::NEG_INFINITY);
            let scores = &mut outcome.log_probabilities[start..];
            let labels = fill(&training, held_out, scores)?;
            for (at, (scores, &row)) in scores.chunks_mut(classes).zip(held_out).enumerate() {
                let own = self.truth.ids[row] as usize;
                let weight = self.truth.weight(row);
                let verdict = Judgement::of(scores, own, weight);
                let verdict = labels
                    .iter()
                    .fold(verdict, |verdict, labels| verdict.overruled(labels[at], own, weight));
                fold.add(&verdict.score);
                outcome.predicted.push(verdict.predicted);
            }
            outcome.folds.push(fold);
        }
        Ok(outcome)
    }

    pub(super) fn refit(self, design: &Design<L>, refinement: Refinement) -> Result<Evaluation<L>> {
        if self.partitions[0].starts.is_none() {
            return Err(Error::parameter(
                "folds",
                "leave-one-out",
                "a number of them, since a refined model is fitted again for each; try --folds 10",
            ));
        }
        let truth = &self.truth;
        let folds = self.partitions.iter().map(|partition| partition.len()).sum::<usize>();
        let matrices: Vec<_> = design.fields.iter().map(|field| field.matrix).collect();
        let outcome = self.score_each_fold(|rows, held_out, scores| {
            let examples = Examples {
                fields: &design.fields,
                rows,
                classes: truth.classes.len(),
                row_classes: &truth.ids,
                weights: truth.weights.as_deref(),
            };
            let (present, tables) =
                refinement.fit(examples, (&design.priors, &truth.classes), &|share| {
                    (self.advance)(share / folds as f64)
                })?;
            let found = tables.score(&matrices, held_out.len(), |at| held_out[at]);
            for (scores, found) in
                scores.chunks_mut(truth.classes.len()).zip(found.chunks(present.len()))
            {
                for (&class, &score) in present.iter().zip(found) {
                    scores[class] = score;
                }
            }
            Ok(None)
        })?;
        Ok(Evaluation::new(self.truth, self.partitions, outcome))
    }
}
