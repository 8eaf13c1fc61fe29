//! Each row's held-out prediction, and what follows from those.

use std::ops::Range;

use linfa::{
    DatasetBase,
    dataset::{AsSingleTargets, Records},
};
use ndarray::ArrayView2;

use super::{
    FoldScore, Scores,
    deal::Partition,
    judge::{Judgement, Outcome},
};
use crate::{
    error::{Error, Result, expect_length},
    kernels::labels::encode,
    math::counts::find_each,
    model::Rule,
    tally::{Label, sample_weights, union},
};

/// The class and weight of each row of a dataset.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Truth<L> {
    pub classes: Vec<L>,
    pub ids: Vec<u32>,
    pub weights: Option<Vec<f32>>,
}

impl<L> Truth<L> {
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| f64::from(weights[row]))
    }
}

impl<L: Label> Truth<L> {
    pub fn of<R: Records, T: AsSingleTargets<Elem = L>>(
        dataset: &DatasetBase<R, T>,
    ) -> Result<Self> {
        let labels = dataset.targets.as_single_targets();
        expect_length("labels", dataset.records.nsamples(), labels.len())?;
        let (classes, ids) = encode(labels);
        Ok(Self {
            classes,
            ids,
            weights: sample_weights(dataset)?.map(|weights| weights.into_owned()),
        })
    }

    /// Renumbers the rows for other classes. A row whose class is gone gets the first.
    pub fn set_classes(&mut self, classes: Vec<L>) {
        let new: Vec<u32> = self
            .classes
            .iter()
            .map(|class| classes.binary_search(class).unwrap_or(0) as u32)
            .collect();
        for id in &mut self.ids {
            *id = new[*id as usize];
        }
        self.classes = classes;
    }

    pub fn class_weights(&self) -> Vec<f64> {
        let mut weights = vec![0.0; self.classes.len()];
        for (row, &class) in self.ids.iter().enumerate() {
            weights[class as usize] += self.weight(row);
        }
        weights
    }

    fn has_whole_weights(&self) -> bool {
        self.weights
            .as_ref()
            .is_some_and(|weights| weights.iter().all(|weight| weight.fract() == 0.0))
    }

    /// If there are weights: each row as often as its weight says. The weights then become those of one
    /// copy, which is 1 unless the copies would be too many.
    pub(super) fn copies(&mut self) -> Result<Option<Vec<usize>>> {
        const MOST_COPIES: usize = 1 << 22;
        let Some(weights) = &mut self.weights else { return Ok(None) };
        if let Some(row) = weights.iter().position(|weight| weight.fract() != 0.0) {
            let value = format!("{} in row {row}", weights[row]);
            return Err(Error::parameter("number of cases", value, "a whole one"));
        }
        let total: f64 = weights.iter().copied().map(f64::from).sum();
        let for_a_unit = (MOST_COPIES.max(weights.len()) as f64 / total).min(1.0);
        let mut copies = Vec::new();
        for (row, weight) in weights.iter_mut().enumerate() {
            let count = (f64::from(*weight) * for_a_unit).ceil();
            copies.extend(std::iter::repeat_n(row, count as usize));
            *weight /= count.max(1.0) as f32;
        }
        Ok(Some(copies))
    }

    pub fn drop_weightless_classes(&mut self) {
        let mut has_weight = vec![false; self.classes.len()];
        for row in 0..self.ids.len() {
            has_weight[self.ids[row] as usize] |= self.weight(row) > 0.0;
        }
        let kept = self.classes.iter().zip(has_weight).filter(|(_, has_weight)| *has_weight);
        self.set_classes(kept.map(|(class, _)| class.clone()).collect());
    }
}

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
    known: Option<Vec<bool>>,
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
        let Outcome { folds, predicted, log_probabilities } = outcome;
        Self {
            truth,
            scores: Scores::new(folds, partitions.len()),
            partitions,
            predicted,
            log_probabilities,
            known: None,
            rule: Rule::new(),
        }
    }

    /// All rows as one fold, scored by one model.
    pub(crate) fn of_model(
        mut truth: Truth<L>,
        classes: &[L],
        log_probabilities: ArrayView2<f64>,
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
        let mut fold = FoldScore::default();
        let mut outcome = Outcome::default();
        for &row in &partition.rows {
            let start = outcome.log_probabilities.len();
            let score = |column: &Option<usize>| {
                column.map_or(f64::NEG_INFINITY, |column| log_probabilities[(row, column)])
            };
            outcome.log_probabilities.extend(columns.iter().map(score));
            let own = truth.ids[row] as usize;
            let weight = truth.weight(row);
            let mut verdict = Judgement::of(&mut outcome.log_probabilities[start..], own, weight);
            if rule.shifts_answers() {
                let decided = &classes[rule.decide(classes, &log_probabilities.row(row).to_vec())];
                verdict = verdict.overruled(
                    truth.classes.partition_point(|class| class < decided),
                    own,
                    weight,
                );
            }
            fold.add(&verdict.score);
            outcome.predicted.push(verdict.predicted);
        }
        outcome.folds.push(if truth.has_whole_weights() {
            fold.with_weights_as_rows()
        } else {
            fold
        });
        Ok(Self {
            rule: rule.clone(),
            known: Some(columns.iter().map(Option::is_some).collect()),
            ..Self::new(truth, vec![partition], outcome)
        })
    }

    pub(super) fn without_probabilities(self) -> Self {
        Self { scores: self.scores.without_probabilities(), ..self }
    }

    pub(super) fn knowing_every_class(self) -> Self {
        Self { known: Some(vec![true; self.classes().len()]), ..self }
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
        };
        let rows = self.partitions[0].rows[scored.clone()].to_vec();
        let partition = Partition::new(rows, Some(vec![0, scored.len()]));
        Self { rule: self.rule.clone(), ..Self::new(self.truth.clone(), vec![partition], outcome) }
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
