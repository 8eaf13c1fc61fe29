//! The figures of an evaluation, without its rows.

use super::{AbsentClass, Evaluation, Scores};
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
        roc_auc: Option<f64>,
        confusion: Vec<Vec<f64>>,
        absent_classes: Vec<AbsentClass<L>>,
    ) -> Self {
        let ratio = |part: f64, whole: f64| if whole > 0.0 { part / whole } else { 0.0 };
        let class_scores = |(index, class): (usize, &L)| {
            let (hits, support) = (confusion[index][index], confusion[index].iter().sum());
            let given: f64 = confusion.iter().map(|row| row[index]).sum();
            let (precision, recall, f1) =
                (ratio(hits, given), ratio(hits, support), ratio(2.0 * hits, given + support));
            ClassScores { class: class.clone(), precision, recall, f1, support }
        };
        let per_class = classes.iter().enumerate().map(class_scores).collect();
        Self { classes, scores, roc_auc, confusion, per_class, absent_classes }
    }
}

impl<L: Label> Evaluation<L> {
    /// The confusion matrix, the scores of each class and every other figure.
    pub fn summary(&self) -> Summary<L> {
        let classes = self.classes().to_vec();
        let mut confusion = vec![vec![0.0; classes.len()]; classes.len()];
        self.scored().for_each(|row| confusion[row.truth][row.predicted] += row.weight);
        Summary::new(
            classes,
            self.scores().clone(),
            self.roc_auc(),
            confusion,
            self.absent_classes(),
        )
    }
}
