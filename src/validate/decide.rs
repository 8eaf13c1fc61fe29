//! What a rule makes of held-out rows.

use super::{Evaluation, FoldScore, Scores, evaluation::ScoredRow};
use crate::{error::Result, model::Rule, tally::Label};

impl<L: Label> Evaluation<L> {
    /// The same probabilities with the answers of a rule. The [`summary`](Self::summary) then has the
    /// figures of that rule. A rate of false positives gets its threshold from these rows.
    ///
    /// # Errors
    ///
    /// If the rule does not fit the classes, or there are no probabilities.
    pub fn decided_by(mut self, rule: &Rule<L>) -> Result<Self> {
        rule.check(self.classes())?;
        self.expect_probabilities()?;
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
            self.answer_again();
        }
        Ok(self)
    }

    /// The mean cost of a row, and its standard error by the folds.
    pub(crate) fn mean_cost(&self) -> (f64, f64) {
        let mut scored = self.scored();
        let of_fold = |rows: &[usize]| {
            let add = |(cost, weight), row: ScoredRow| {
                (cost + row.weight * self.cost_of(&row), weight + row.weight)
            };
            scored.by_ref().take(rows.len()).fold((0.0, 0.0), add)
        };
        let (costs, weights): (Vec<f64>, Vec<f64>) = self.folds().map(of_fold).unzip();
        let means: Vec<f64> =
            costs.iter().zip(&weights).map(|(cost, weight)| cost / weight).collect();
        (costs.iter().sum::<f64>() / weights.iter().sum::<f64>(), self.scores.spread_of(&means).1)
    }

    fn answer_again(&mut self) {
        let mut folds = Vec::new();
        let mut predicted = Vec::with_capacity(self.predicted.len());
        let mut scored = self.scored();
        for rows in self.folds() {
            let mut fold = FoldScore::default();
            for row in scored.by_ref().take(rows.len()) {
                let answer = self.rule.decide(self.classes(), row.log_probabilities);
                fold.add(&FoldScore::of_row(answer, row.truth, row.weight, row.log_probabilities));
                predicted.push(answer as u32);
            }
            folds.push(fold);
        }
        drop(scored);
        self.scores = Scores::new(folds, self.partitions.len());
        self.predicted = predicted;
    }
}
