//! Validating a refined model, which has to be fitted for each fold, or learn each row in turn.

use super::{
    Design, Evaluation, Trials,
    deal::Partition,
    design_rows::DesignRows,
    judge::{Judgement, Outcome},
};
use crate::{
    error::{Error, Result},
    model::{Model, Rereadable},
    refine::Refinement,
    tally::{Fields, Label, Priors},
};

impl<L: Label> Trials<'_, L> {
    /// Adds a fold, given a row of scores for each of its rows. `labels` overrule those.
    pub(super) fn judge_fold(
        &self,
        outcome: &mut Outcome,
        rows: &[usize],
        scores: &mut [f64],
        labels: Option<Vec<usize>>,
    ) {
        let scored = scores.chunks_mut(self.truth.classes.len()).zip(rows).enumerate();
        outcome.push_fold(scored.map(|(at, (scores, &row))| {
            let own = self.truth.ids[row] as usize;
            let weight = self.truth.weight(row);
            let judgement = Judgement::of(scores, own, weight);
            match &labels {
                Some(labels) => judgement.overruled(labels[at], own, weight),
                None => judgement,
            }
        }));
    }

    /// Has `fill` write the scores of each fold's rows, given its training rows and those. They are
    /// logarithms, a row of all classes each, and −∞ to start with. Labels that it returns overrule them.
    pub(super) fn score_each_fold(
        &self,
        mut fill: impl FnMut(&[usize], &[usize], &mut [f64]) -> Result<Option<Vec<usize>>>,
    ) -> Result<Outcome> {
        let mut outcome = Outcome::default();
        for partition in &self.partitions {
            for (training, held_out) in partition.splits() {
                let is_guess = training.is_empty() && partition.is_online();
                let start = if is_guess { 0.0 } else { f64::NEG_INFINITY };
                let mut scores = vec![start; held_out.len() * self.truth.classes.len()];
                let labels = if is_guess { None } else { fill(&training, held_out, &mut scores)? };
                self.judge_fold(&mut outcome, held_out, &mut scores, labels);
            }
        }
        Ok(outcome)
    }

    pub(super) fn refit(
        self,
        design: &Design<L>,
        refinement: &Refinement,
    ) -> Result<Evaluation<L>> {
        let first = &self.partitions[0];
        let outcome = if first.is_online() {
            self.learn_in_turn(design, refinement, first)?
        } else if first.starts.is_some() {
            self.fit_each_fold(design, refinement)?
        } else {
            let remedy =
                "a number of them, since a refined model is fitted again for each; try --folds 10";
            return Err(Error::parameter("folds", "leave-one-out", remedy));
        };
        Ok(Evaluation::new(self.truth, self.partitions, outcome))
    }

    fn rows<'a, 'm>(&'a self, design: &'a Design<'m, L>, rows: &'a [usize]) -> DesignRows<'a, 'm> {
        DesignRows {
            fields: &design.fields,
            rows,
            classes: &self.truth.ids,
            weights: self.truth.weights.as_deref(),
            groups: self.folds.group_keys(),
        }
    }

    /// The labels are the indices of the classes.
    fn count(&self, design: &Design<L>, rows: &[usize]) -> Result<Fields<usize>> {
        if rows.is_empty() {
            return Err(Error::NoRows);
        }
        self.study(design, false, |study| {
            let counts = study.count(rows)?;
            study.kept_columns(&counts)?;
            Ok(counts.compacted())
        })
    }

    /// `share` is its part of all work.
    fn fit(
        &self,
        design: &Design<L>,
        refinement: &Refinement,
        rows: &[usize],
        share: f64,
    ) -> Result<Model<usize>> {
        let priors = match design.priors.fixed(&self.truth.classes)? {
            Some(priors) => Priors::Given(priors.into_iter().enumerate().collect()),
            None => Priors::Frequencies,
        };
        let refinement = Refinement { progress: refinement.progress.part(share), ..*refinement };
        Model::new(self.count(design, rows)?, design.smoothing, priors)?
            .refine(&refinement, &mut self.rows(design, rows))
    }

    fn fit_each_fold(&self, design: &Design<L>, refinement: &Refinement) -> Result<Outcome> {
        let folds: usize = self.partitions.iter().map(Partition::len).sum();
        self.score_each_fold(|training, held_out, scores| {
            let model = self.fit(design, refinement, training, 1.0 / folds as f64)?;
            let mut scores = scores.chunks_mut(self.truth.classes.len());
            self.rows(design, held_out).pass(model.fields(), &mut |part| {
                let found = model
                    .per_class(part.matrices, |_| {})
                    .map_err(|error| error.at_rows(&held_out[held_out.len() - scores.len()..]))?;
                for (found, scores) in found.rows().into_iter().zip(&mut scores) {
                    for (&class, &score) in model.classes().iter().zip(found) {
                        scores[class] = score;
                    }
                }
                Ok(())
            })?;
            Ok(None)
        })
    }

    /// A model with tables is fitted again whenever the rows have doubled, and learns in between.
    fn learn_in_turn(
        &self,
        design: &Design<L>,
        refinement: &Refinement,
        partition: &Partition,
    ) -> Result<Outcome> {
        let order = &partition.rows;
        let mut outcome = Outcome::default();
        let mut scores = vec![0.0; self.truth.classes.len()];
        self.judge_fold(&mut outcome, order.get(..1).ok_or(Error::NoRows)?, &mut scores, None);
        let mut start = 1;
        while start < order.len() {
            let model = self.fit(design, refinement, &order[..start], 0.0)?;
            let has_tables = model.learned()?.is_some_and(|learned| learned.has_columns());
            let rows =
                &order[start..if has_tables { order.len().min(2 * start) } else { order.len() }];
            let mut each = rows.chunks(1);
            model.score_online(
                &self.count(design, rows)?,
                &mut self.rows(design, rows),
                |known| {
                    // A model of one class has nothing to tell apart, and no opinion.
                    let known = if known.len() < 2 { &[] } else { known };
                    scores.fill(if known.is_empty() { 0.0 } else { f64::NEG_INFINITY });
                    for &(&class, score) in known {
                        scores[class] = score;
                    }
                    self.judge_fold(
                        &mut outcome,
                        each.next().unwrap_or_default(),
                        &mut scores,
                        None,
                    );
                    refinement.progress.advance(1.0 / (order.len() - 1) as f64)
                },
            )?;
            start += rows.len();
        }
        Ok(outcome)
    }
}
