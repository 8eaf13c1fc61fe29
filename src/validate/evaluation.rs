//! Each row's held-out prediction, and what follows from those.

use std::ops::Range;

use super::{Scores, outcome::Outcome, partition::Partition, truth::Truth};
use crate::{
    error::{Error, Result},
    math::counts::find_each,
    model::Rule,
    tally::{Label, union},
};

/// A class that the model of one fold had no rows of, so that its rows there count as errors.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct AbsentClass<L> {
    /// The class.
    pub class: L,
    /// The fold's index in [`Scores::folds`].
    pub fold: usize,
}

/// What one row got while it was held out.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Prediction<L> {
    /// The row's index in the dataset.
    pub row: usize,
    /// The fold's index in [`Scores::folds`].
    pub fold: usize,
    /// The row's own label.
    pub label: L,
    /// The label that it was given.
    pub predicted: L,
    /// The probability of each of [`Evaluation::classes`]. Empty if the model gave none.
    pub probabilities: Vec<f64>,
}

/// The result of cross-validation, or of scoring a model on labelled rows.
///
/// It prints as a table, and serialises with the `serde` feature.
#[derive(Clone, Debug, PartialEq)]
pub struct Evaluation<L> {
    pub(super) truth: Truth<L>,
    pub(super) partitions: Vec<Partition>,
    pub(super) scores: Scores,
    pub(crate) rule: Rule<L>,
    /// These two follow the rows of the partitions.
    pub(super) predicted: Vec<u32>,
    log_probabilities: Vec<f64>,
    /// The classes of the model, if one model scored every row.
    pub(super) known: Option<Vec<bool>>,
}

/// One scored row.
pub(crate) struct ScoredRow<'a> {
    pub row: usize,
    pub truth: usize,
    pub predicted: usize,
    pub weight: f64,
    pub log_probabilities: &'a [f64],
}

impl<L: Label> Evaluation<L> {
    pub(super) fn new(truth: Truth<L>, partitions: Vec<Partition>, outcome: Outcome) -> Self {
        let Outcome { folds, predicted, log_probabilities, lacks_probabilities } = outcome;
        let scores = Scores::new(folds, partitions.len());
        Self {
            truth,
            scores: if lacks_probabilities { scores.without_probabilities() } else { scores },
            partitions,
            predicted,
            log_probabilities,
            known: None,
            rule: Rule::new(),
        }
    }

    /// All rows as one fold. `of_model` has a score for each row and each of the model's `classes`.
    pub(crate) fn of_model(
        mut truth: Truth<L>,
        classes: &[L],
        of_model: &[f64],
        rule: &Rule<L>,
    ) -> Result<Self> {
        let rows = truth.ids.len();
        let mut partition = Partition::new((0..rows).collect(), Some(vec![0, rows]));
        partition.retain(|row| truth.weight(row) > 0.0);
        truth.drop_weightless_classes();
        if partition.rows.is_empty() {
            return Err(Error::NoRows);
        }
        truth.set_classes(union(&truth.classes, classes));
        let columns = find_each(&truth.classes, classes);
        let places: Vec<usize> =
            (0..columns.len()).filter(|&class| columns[class].is_some()).collect();
        let mut scores = Vec::with_capacity(partition.rows.len() * columns.len());
        let mut answers = Vec::with_capacity(partition.rows.len());
        for own in
            partition.rows.iter().map(|&row| &of_model[row * classes.len()..][..classes.len()])
        {
            scores.extend(
                columns.iter().map(|column| column.map_or(f64::NEG_INFINITY, |at| own[at])),
            );
            answers.push(places[rule.decide(classes, own)]);
        }
        let mut outcome = Outcome::default();
        outcome.push_fold(&truth, &partition.rows, &mut scores, Some(&answers));
        if truth.has_whole_weights() {
            outcome.folds[0].count_weights_as_rows();
        }
        Ok(Self {
            rule: rule.clone(),
            known: Some(columns.iter().map(Option::is_some).collect()),
            ..Self::new(truth, vec![partition], outcome)
        })
    }

    /// Whether the model has a score for a class. One that lacks the class cannot rank rows for it.
    pub(crate) fn knows(&self, class: usize) -> bool {
        self.known.as_ref().is_none_or(|known| known[class])
    }

    /// The place of the positive class, if there are two classes.
    pub(crate) fn positive(&self) -> Option<usize> {
        self.rule.positive_among(self.classes(), &self.truth.class_weights())
    }

    /// What the answer of a row costs under the rule, for each unit of its weight.
    pub(super) fn cost_of(&self, row: &ScoredRow) -> f64 {
        if row.predicted == row.truth { 0.0 } else { self.rule.cost_of(&self.classes()[row.truth]) }
    }

    pub(super) fn expect_probabilities(&self) -> Result<()> {
        if self.scores.has_probabilities() {
            return Ok(());
        }
        Err(Error::parameter("evaluation", "one of labels alone", "one with probabilities"))
    }

    pub(super) fn has_folds_of(&self, other: &Self) -> bool {
        let mut rows = self.scored().zip(other.scored());
        self.partitions == other.partitions
            && rows.all(|(ours, theirs)| {
                self.classes()[ours.truth] == other.classes()[theirs.truth]
                    && ours.weight == theirs.weight
            })
    }

    pub(super) fn first_partition(&self) -> &Partition {
        &self.partitions[0]
    }

    /// Some of the scored rows of the first repeat, for the figures that need no [`Scores`].
    pub(super) fn part(&self, scored: Range<usize>) -> Self {
        let classes = self.classes().len();
        let outcome = Outcome {
            folds: Vec::new(),
            predicted: self.predicted[scored.clone()].to_vec(),
            log_probabilities: self.log_probabilities[scored.start * classes..scored.end * classes]
                .to_vec(),
            lacks_probabilities: !self.scores.has_probabilities(),
        };
        let rows = self.partitions[0].rows[scored.clone()].to_vec();
        let partition = Partition::new(rows, Some(vec![0, scored.len()]));
        Self {
            rule: self.rule.clone(),
            known: self.known.clone(),
            ..Self::new(self.truth.clone(), vec![partition], outcome)
        }
    }

    #[cfg(feature = "html")]
    pub(crate) fn repeats(&self) -> usize {
        self.partitions.len()
    }

    pub(super) fn rows_in_a_repeat(&self) -> usize {
        self.partitions[0].rows.len()
    }

    /// Each row of the first repeat, after its fold. Rows that are only trained on come last.
    #[cfg(feature = "io")]
    pub(crate) fn folds_of_rows(&self) -> impl Iterator<Item = (usize, usize)> {
        let folds = self.partitions[0].folds().chain(self.partitions[0].earliest.as_deref());
        folds.enumerate().flat_map(|(fold, rows)| rows.iter().map(move |&row| (fold, row)))
    }

    /// The labels in ascending order, which is the order of everything given per class.
    pub fn classes(&self) -> &[L] {
        &self.truth.classes
    }

    /// Accuracy and losses, in all and by fold.
    pub fn scores(&self) -> &Scores {
        &self.scores
    }

    /// Each row's held-out prediction, in the order of the dataset, one repeat after another.
    /// Rows of weight 0 have none, and each of a row's [cases](super::Folds::cases) has one.
    pub fn predictions(&self) -> Vec<Prediction<L>> {
        let folds =
            self.folds().enumerate().flat_map(|(fold, rows)| std::iter::repeat_n(fold, rows.len()));
        let prediction = |(scored, fold): (ScoredRow, usize)| Prediction {
            row: scored.row,
            fold,
            label: self.classes()[scored.truth].clone(),
            predicted: self.classes()[scored.predicted].clone(),
            probabilities: scored
                .log_probabilities
                .iter()
                .filter(|_| self.scores.has_probabilities())
                .map(|log| log.exp())
                .collect(),
        };
        let mut predictions: Vec<_> = self.scored().zip(folds).map(prediction).collect();
        for repeat in predictions.chunks_mut(self.rows_in_a_repeat()) {
            repeat.sort_by_key(|prediction| prediction.row);
        }
        predictions
    }

    pub(super) fn absent_classes(&self) -> Vec<AbsentClass<L>> {
        let sizes = |rows: &[usize]| {
            let mut sizes = std::collections::BTreeMap::new();
            for &row in rows.iter() {
                *sizes.entry(self.truth.ids[row] as usize).or_insert(0_usize) += 1;
            }
            sizes
        };
        if let Some(earliest) = &self.partitions[0].earliest {
            let mut seen = sizes(earliest);
            let mut absent = Vec::new();
            for (fold, rows) in self.folds().enumerate() {
                let new = sizes(rows).into_keys().filter(|&class| seen.insert(class, 0).is_none());
                absent.extend(
                    new.map(|class| AbsentClass { class: self.classes()[class].clone(), fold }),
                );
            }
            return absent;
        }
        let totals = sizes(&self.partitions[0].rows);
        let is_absent = |&(class, size): &(usize, usize)| {
            self.known.as_ref().map_or(totals[&class] == size, |known| !known[class])
        };
        let absent = |(fold, rows)| {
            sizes(rows)
                .into_iter()
                .filter(is_absent)
                .map(move |(class, _)| AbsentClass { class: self.classes()[class].clone(), fold })
        };
        self.folds().enumerate().flat_map(absent).collect()
    }

    pub(super) fn folds(&self) -> impl Iterator<Item = &[usize]> {
        self.partitions.iter().flat_map(Partition::folds)
    }

    pub(crate) fn scored(&self) -> impl Iterator<Item = ScoredRow<'_>> {
        let rows = self.partitions.iter().flat_map(|partition| &partition.rows);
        rows.zip(&self.predicted)
            .zip(self.log_probabilities.chunks_exact(self.classes().len()))
            .map(|((&row, &predicted), log_probabilities)| ScoredRow {
                row,
                truth: self.truth.ids[row] as usize,
                predicted: predicted as usize,
                weight: self.truth.weight(row),
                log_probabilities,
            })
    }
}
