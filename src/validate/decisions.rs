//! What a rule makes of held-out rows.

use super::{
    Evaluation, Scores, Summary,
    judge::{Judgement, Outcome},
};
use crate::{
    error::{Error, Result},
    model::{Rule, ranked},
    tally::Label,
};

/// Sums over rows, each by its weight.
#[derive(Clone, Copy, Default)]
pub struct Decisions {
    weight: f64,
    cost: f64,
    among_top: f64,
    answered: f64,
    answered_rightly: f64,
    /// Of the probability of the answer.
    confidence: f64,
}

impl Decisions {
    pub fn add<L: Label>(&mut self, rows: &Evaluation<L>) {
        let rule = &rows.rule;
        for row in rows.scored() {
            let when = |holds: bool| if holds { row.weight } else { 0.0 };
            let probability = row.log_probabilities[row.predicted].exp();
            let is_right = row.predicted == row.truth;
            let is_among = |count: usize| {
                row.log_probabilities[row.truth].is_finite()
                    && ranked(row.log_probabilities)
                        .iter()
                        .take(count)
                        .any(|&class| class == row.truth)
            };
            self.weight += row.weight;
            self.cost += when(!is_right) * rule.cost_of(&rows.classes()[row.truth]);
            self.among_top += when(rule.top.is_some_and(is_among));
            self.answered += when(rule.is_sure(probability));
            self.answered_rightly += when(rule.is_sure(probability) && is_right);
            self.confidence += row.weight * probability;
        }
    }

    /// Gives a summary the figures that the rule asks for.
    pub fn complete<L: Label>(&self, rule: &Rule<L>, summary: &mut Summary<L>) {
        let abstains = rule.min_probability.is_some();
        summary.mean_cost = (!rule.costs.is_empty()).then_some(self.cost / self.weight);
        summary.top_accuracy = rule.top.map(|_| self.among_top / self.weight);
        summary.answered = abstains.then_some(self.answered / self.weight);
        summary.answered_accuracy =
            (abstains && self.answered > 0.0).then_some(self.answered_rightly / self.answered);
        summary.confidence =
            summary.scores.has_probabilities().then_some(self.confidence / self.weight);
        summary.is_by_rule = rule.shifts_answers();
    }
}

impl<L: Label> Evaluation<L> {
    /// The same probabilities with the answers of a rule. The [`summary`](Self::summary) then has the
    /// figures of that rule. A rate of false positives gets its threshold from these rows.
    ///
    /// # Errors
    ///
    /// If the rule does not fit the classes, or there are no probabilities.
    pub fn decided_by(mut self, rule: &Rule<L>) -> Result<Self> {
        rule.check(self.classes())?;
        if !self.scores().has_probabilities() {
            return Err(Error::parameter(
                "evaluation",
                "one of labels alone",
                "one with probabilities",
            ));
        }
        let mut own = rule.clone();
        if rule.cutoff.is_none() {
            own.positive = own.positive.or(self.rule.positive.take());
        }
        let was_shifted = std::mem::replace(&mut self.rule, own).shifts_answers();
        if let (Some(rate), None) = (rule.false_positive_rate, &rule.cutoff)
            && let Some(positive) = self.positive()
        {
            self.rule.cutoff = Some(self.cutoff(&self.classes()[positive], rate)?.cutoff);
        }
        if self.rule.shifts_answers() || was_shifted {
            let outcome = self.answered_again();
            self.scores = Scores::new(outcome.folds, self.partitions.len());
            self.predicted = outcome.predicted;
        }
        Ok(self)
    }

    fn answered_again(&self) -> Outcome {
        let mut outcome = Outcome::default();
        let mut scored = self.scored();
        for fold in self.folds() {
            outcome.push_fold(scored.by_ref().take(fold.len()).map(|row| {
                let logs = row.log_probabilities;
                let answer = self.rule.decide(self.classes(), logs);
                Judgement::new(answer, row.truth, row.weight, logs, |class| logs[class].exp())
            }));
            outcome.log_probabilities.clear();
        }
        outcome
    }

    /// The place of the positive class, if there are two classes.
    pub(crate) fn positive(&self) -> Option<usize> {
        self.rule.positive_among(self.classes(), &self.truth.class_weights())
    }
}
