//! The figures of an evaluation, without its rows.

use super::{AbsentClass, Evaluation, Scores, meter::Meter, ranking::average_precision};
use crate::tally::Label;

/// How well one class was predicted. A ratio of 0 to 0 is given as 0.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct ClassScores<L> {
    /// The class.
    pub class: L,
    /// The share of the rows given this class that have it.
    pub precision: f64,
    /// The share of the rows of this class that were given it.
    pub recall: f64,
    /// The harmonic mean of the two.
    pub f1: f64,
    /// The weight of the rows of this class.
    pub support: f64,
}

/// The figures of an [`Evaluation`]. It prints as a table.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Summary<L> {
    /// The labels in ascending order, which is the order of everything given per class.
    pub classes: Vec<L>,
    /// Accuracy and losses, in all and by fold.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub scores: Scores,
    /// See [`Evaluation::roc_auc`].
    pub roc_auc: Option<f64>,
    /// The share of the commonest class: the accuracy of always guessing it.
    pub majority_accuracy: f64,
    /// The mean recall of the classes that have rows. Guessing gets 1 / classes.
    pub balanced_accuracy: f64,
    /// With two classes and probabilities: the area under the precision–recall curve of the
    /// `positive` class, as scikit-learn's `average_precision_score`.
    pub average_precision: Option<f64>,
    /// The weight of the rows of each true class (outer) that got each predicted class (inner).
    pub confusion: Vec<Vec<f64>>,
    /// Precision, recall and F1 of each class.
    pub per_class: Vec<ClassScores<L>>,
    /// Every case of a class that a fold had to validate without having trained on it.
    pub absent_classes: Vec<AbsentClass<L>>,
    /// With two classes, the [positive](crate::Rule::positive) one.
    pub positive: Option<L>,
    /// Under a [rule](Evaluation::decided_by) with costs: the cost of the mistakes, for each row.
    pub mean_cost: Option<f64>,
    /// The least of that without a model: the cost of always giving the `cheapest_answer`.
    pub baseline_cost: Option<f64>,
    /// The class that it costs least to answer for every row.
    pub cheapest_answer: Option<L>,
    /// Under one with top classes: the share of the rows whose label is among them.
    pub top_accuracy: Option<f64>,
    /// The same if the commonest classes were offered for every row.
    pub baseline_top_accuracy: Option<f64>,
    /// Under one with a least probability: the share of the rows that get an answer.
    pub answered: Option<f64>,
    /// The accuracy on those rows, if there are any.
    pub answered_accuracy: Option<f64>,
    /// The mean probability of the answers.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) confidence: Option<f64>,
    /// Under a threshold: the recall of its class, and the rate of false positives.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) rates_at_threshold: Option<(f64, f64)>,
    /// Whether costs or a threshold chose the answers, which then do not aim at accuracy.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) is_by_rule: bool,
}

impl<L> Summary<L> {
    /// `None` if no row was given the class.
    pub(crate) fn precision_of(&self, class: usize) -> Option<f64> {
        self.confusion.iter().any(|row| row[class] > 0.0).then(|| self.per_class[class].precision)
    }
}

impl<L: Clone> Summary<L> {
    /// Whether the model is more accurate than always guessing the commonest class.
    pub fn beats_majority(&self) -> bool {
        // Weighted sums of the same rows can differ by rounding.
        self.scores.accuracy() > self.majority_accuracy + 1e-12
    }

    /// What a user should know before trusting the model: that it is hardly better than no model, or
    /// that it is far too sure of itself.
    pub fn warnings(&self) -> Vec<String> {
        let own = self.scores.accuracy();
        let guessed = self.majority_accuracy;
        let mut warnings = Vec::new();
        // No other model would mend labels that it does not know.
        let is_unknown = self.scores.folds().len() == 1 && !self.absent_classes.is_empty();
        if let Some((cost, baseline)) = self.mean_cost.zip(self.baseline_cost)
            && cost > 0.9 * baseline
            && baseline > 0.0
            && !is_unknown
        {
            let verb = if cost < baseline - 1e-12 { "barely beats" } else { "does not beat" };
            warnings.push(format!(
                "the mean cost of {cost:.4} {verb} the {baseline:.4} of always giving one answer"
            ));
        }
        if self.is_by_rule || is_unknown {
            return warnings;
        }
        if guessed < 1.0 && 1.0 - own > 0.9 * (1.0 - guessed) {
            let verb = if self.beats_majority() { "barely beats" } else { "does not beat" };
            warnings.push(format!("accuracy {own:.4} {verb} the {guessed:.4} of always guessing the commonest class; the probabilities may still rank the rows"));
        }
        let is_too_high = |&claimed: &f64| {
            let noise = 2.0 * (claimed * (1.0 - claimed) / self.scores.rows() as f64).sqrt();
            claimed - own > 0.05 + noise && 1.0 - own > 1.5 * (1.0 - claimed)
        };
        if let Some(claimed) = self.confidence.filter(is_too_high) {
            warnings.push(format!("the model is far too sure of itself: its answers have a mean probability of {claimed:.2}, and {own:.2} of them are right"));
        }
        warnings
    }
}

impl<L: Label> Summary<L> {
    pub(super) fn f1(&self) -> f64 {
        let counts =
            |own: &&ClassScores<L>| self.positive.as_ref().is_none_or(|class| *class == own.class);
        let scores: Vec<f64> = self.per_class.iter().filter(counts).map(|class| class.f1).collect();
        scores.iter().sum::<f64>() / scores.len() as f64
    }
}

impl<L: Label> Evaluation<L> {
    /// The confusion matrix, the scores of each class and every other figure.
    pub fn summary(&self) -> Summary<L> {
        let ranked = self.positive().filter(|_| self.can_rank());
        Summary {
            roc_auc: self.roc_auc(),
            average_precision: ranked
                .and_then(|class| average_precision(self.ranks(class).collect())),
            ..Meter::of(self).summary()
        }
    }
}
