//! The results of tuning.

use super::{Criterion, Evaluation, Scores, Setting};

/// One setting of a sweep, with its scores.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Trial<L> {
    /// What was tried.
    pub setting: Setting<L>,
    /// How it did.
    pub scores: Scores,
    /// Its score by the [`Criterion`] of the sweep.
    pub criterion_value: f64,
}

/// Every setting's scores, and the best one as parameters `P`, ready to fit.
///
/// The best score is a little flattered by having been chosen: see
/// [`Folds::nested`](super::Folds::nested).
#[derive(Clone, Debug, PartialEq)]
pub struct Sweep<P, L> {
    pub(crate) trials: Vec<Trial<L>>,
    pub(crate) best: usize,
    pub(crate) criterion: Criterion,
    pub(crate) params: P,
}

impl<P, L> Sweep<P, L> {
    /// All trials, in the order of the grid with α changing fastest.
    pub fn trials(&self) -> &[Trial<L>] {
        &self.trials
    }

    /// The best trial. A tie goes to the stronger smoothing, and then to the earlier trial.
    pub fn best(&self) -> &Trial<L> {
        &self.trials[self.best]
    }

    /// The parameters whose best value is the least or the greatest of several that were tried, so
    /// that a better one may lie outside the grid.
    pub fn at_edge(&self) -> Vec<&'static str> {
        let values = |trial: &Trial<L>| {
            [trial.setting.alpha, trial.setting.var_smoothing, trial.setting.binarize]
        };
        let is_at_edge = |parameter: usize| {
            let tried = |side| {
                self.trials.iter().any(|trial| {
                    values(trial)[parameter].partial_cmp(&values(self.best())[parameter])
                        == Some(side)
                })
            };
            tried(std::cmp::Ordering::Less) != tried(std::cmp::Ordering::Greater)
        };
        (0..3)
            .filter(|&parameter| is_at_edge(parameter))
            .map(|parameter| ["alpha", "var_smoothing", "binarize"][parameter])
            .collect()
    }

    pub(crate) fn with_params<Q>(self, params: Q) -> Sweep<Q, L> {
        Sweep { trials: self.trials, best: self.best, criterion: self.criterion, params }
    }

    /// The parameters of the best trial.
    pub fn best_params(&self) -> &P {
        &self.params
    }
}

pub(super) fn best<L>(trials: &[Trial<L>], criterion: Criterion) -> usize {
    let merit = |trial: &Trial<L>| criterion.merit(trial.criterion_value);
    // Weighted sums of different rows can be equal but for rounding.
    let enough = trials.iter().map(merit).fold(f64::NEG_INFINITY, f64::max) - 1e-14;
    let smoothing =
        |index: usize| (trials[index].setting.alpha, trials[index].setting.var_smoothing);
    let tied = (0..trials.len()).filter(|&index| merit(&trials[index]) >= enough);
    tied.reduce(|best, index| if smoothing(index) > smoothing(best) { index } else { best })
        .unwrap_or(0)
}

/// The result of nested cross-validation.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize),
    serde(bound = "L: crate::Label + serde::Serialize")
)]
#[non_exhaustive]
pub struct Nested<L> {
    /// How tuning and then fitting does on rows that neither step has seen.
    pub evaluation: Evaluation<L>,
    /// The setting that each outer fold chose.
    pub chosen: Vec<Setting<L>>,
}
