//! Whether two models differ by more than chance. A test counts the unit that was held out.

use std::collections::BTreeMap;

use super::{Criterion, Evaluation, FoldScore, evaluation::ScoredRow};
use crate::{
    math::significance::{mcnemar, paired_t_test},
    tally::Label,
};

/// A criterion that is no sum over rows is compared on at most so many runs of folds.
const MOST_PARTS: usize = 10;

impl<L: Label> Evaluation<L> {
    /// The two-sided p-value of the difference in the first repeat, from one on the same folds.
    pub(super) fn p_value_against(&self, other: &Self, criterion: Criterion) -> f64 {
        if matches!(criterion, Criterion::F1 | Criterion::Auc) {
            // Folds share their training rows, which Nadeau and Bengio (2003) allow for in this way.
            let differences = self.differences_of_parts(other, criterion);
            let parts = differences.len() as f64;
            let is_in_time = self.first_partition().earliest.is_some();
            return paired_t_test(
                &differences,
                if is_in_time { 1.0 } else { 1.0 + parts / (parts - 1.0) },
            );
        }
        let mut supports = vec![0.0; self.classes().len()];
        for row in self.scored() {
            supports[row.truth] += row.weight;
        }
        let merit = |of: &Self, row: &ScoredRow| {
            let score = FoldScore::of_row(row.predicted, row.truth, 1.0, row.log_probabilities);
            match criterion {
                Criterion::Brier => -score.brier(),
                Criterion::LogLoss => -score.log_loss(),
                Criterion::Cost => -of.cost_of(row),
                _ => score.accuracy(),
            }
        };
        let mut of_units = BTreeMap::new();
        for ((ours, theirs), unit) in
            self.scored().zip(other.scored()).zip(self.first_partition().units())
        {
            let scale =
                if criterion == Criterion::BalancedAccuracy { supports[ours.truth] } else { 1.0 };
            *of_units.entry(unit).or_insert(0.0) +=
                ours.weight * (merit(self, &ours) - merit(other, &theirs)) / scale;
        }
        let differences: Vec<f64> = of_units.into_values().collect();
        let are_rows = differences.len() == self.rows_in_a_repeat()
            && self.scored().all(|row| row.weight == 1.0);
        if criterion == Criterion::Accuracy && are_rows {
            let count = |sign: f64| differences.iter().filter(|&&own| own == sign).count();
            return mcnemar(count(1.0), count(-1.0));
        }
        paired_t_test(&differences, 1.0)
    }

    fn differences_of_parts(&self, other: &Self, criterion: Criterion) -> Vec<f64> {
        let sizes: Vec<usize> = self.first_partition().folds().map(<[usize]>::len).collect();
        let mut differences = Vec::new();
        let mut start = 0;
        for folds in sizes.chunks(sizes.len().div_ceil(MOST_PARTS)) {
            let rows = start..start + folds.iter().sum::<usize>();
            let value = |all: &Self| criterion.value_of(&all.part(rows.clone()));
            differences.push(value(self) - value(other));
            start = rows.end;
        }
        differences
    }
}
