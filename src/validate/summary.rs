//! The figures of an evaluation, without its rows.

use super::{AbsentClass, Evaluation, Scores, ranking::average_precision};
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
#[non_exhaustive]
pub struct Summary<L> {
    /// The labels in ascending order, which is the order of everything given per class.
    pub classes: Vec<L>,
    /// Accuracy and losses, in all and by fold.
    pub scores: Scores,
    /// See [`Evaluation::roc_auc`].
    pub roc_auc: Option<f64>,
    /// The share of the commonest class: the accuracy of always guessing it.
    pub majority_accuracy: f64,
    /// The mean recall of the classes that have rows. Guessing gets 1 / classes.
    pub balanced_accuracy: f64,
    /// With two classes and probabilities: the area under the precision–recall curve of the larger
    /// label, as scikit-learn's `average_precision_score`.
    pub average_precision: Option<f64>,
    /// The weight of the rows of each true class (outer) that got each predicted class (inner).
    pub confusion: Vec<Vec<f64>>,
    /// Precision, recall and F1 of each class.
    pub per_class: Vec<ClassScores<L>>,
    /// Every case of a class that a fold had to validate without having trained on it.
    pub absent_classes: Vec<AbsentClass<L>>,
}

impl<L: Clone> Summary<L> {
    pub(crate) fn new(
        classes: Vec<L>,
        scores: Scores,
        confusion: Vec<Vec<f64>>,
        absent_classes: Vec<AbsentClass<L>>,
    ) -> Self {
        let ratio = |part: f64, whole: f64| if whole > 0.0 { part / whole } else { 0.0 };
        let class_scores = |(index, class): (usize, &L)| {
            let hits = confusion[index][index];
            let support = confusion[index].iter().sum();
            let given: f64 = confusion.iter().map(|row| row[index]).sum();
            let precision = ratio(hits, given);
            let recall = ratio(hits, support);
            let f1 = ratio(2.0 * hits, given + support);
            ClassScores { class: class.clone(), precision, recall, f1, support }
        };
        let per_class: Vec<_> = classes.iter().enumerate().map(class_scores).collect();
        let present = || per_class.iter().filter(|class| class.support > 0.0);
        let supports = || present().map(|class| class.support);
        Self {
            majority_accuracy: ratio(supports().fold(0.0, f64::max), supports().sum()),
            balanced_accuracy: ratio(
                present().map(|class| class.recall).sum(),
                present().count() as f64,
            ),
            roc_auc: None,
            average_precision: None,
            classes,
            scores,
            confusion,
            per_class,
            absent_classes,
        }
    }

    /// Whether the model is more accurate than always guessing the commonest class.
    pub fn beats_majority(&self) -> bool {
        // Weighted sums of the same rows can differ by rounding.
        self.scores.accuracy() > self.majority_accuracy + 1e-12
    }

    pub(super) fn f1(&self) -> f64 {
        let classes = &self.per_class[usize::from(self.classes.len() == 2)..];
        classes.iter().map(|class| class.f1).sum::<f64>() / classes.len() as f64
    }
}

impl<L: Label> Evaluation<L> {
    /// The confusion matrix, the scores of each class and every other figure.
    pub fn summary(&self) -> Summary<L> {
        let is_ranked = self.classes().len() == 2 && self.scores().has_probabilities();
        let average_precision =
            is_ranked.then(|| average_precision(self.ranks(1).collect())).flatten();
        Summary { roc_auc: self.roc_auc(), average_precision, ..self.summary_of_labels() }
    }

    /// Without the figures that need the rows sorted.
    pub(super) fn summary_of_labels(&self) -> Summary<L> {
        let classes = self.classes().to_vec();
        let mut confusion = vec![vec![0.0; classes.len()]; classes.len()];
        for row in self.scored() {
            confusion[row.truth][row.predicted] += row.weight;
        }
        Summary::new(classes, self.scores().clone(), confusion, self.absent_classes())
    }
}
