//! From a block of scores and true classes to each row's verdict.

use super::FoldScore;
use crate::{
    kernels::{Lanes, logistic, rows::LabelledRows},
    math::posterior::{lead, log_normalize, winner},
};

/// What one variant made of some folds, in their order.
#[derive(Clone, Default)]
pub struct Outcome {
    pub folds: Vec<FoldScore>,
    pub predicted: Vec<u32>,
    pub log_probabilities: Vec<f64>,
}

impl Outcome {
    pub fn push_fold<'a>(&mut self, rows: impl IntoIterator<Item = Judgement<'a>>) {
        let mut fold = FoldScore::default();
        for row in rows {
            fold.add(&row.score);
            self.predicted.push(row.predicted);
            self.log_probabilities.extend(row.log_probabilities);
        }
        self.folds.push(fold);
    }

    pub fn append(&mut self, later: Self) {
        if self.folds.is_empty() {
            *self = later;
            return;
        }
        self.folds.extend(later.folds);
        self.predicted.extend(later.predicted);
        self.log_probabilities.extend(later.log_probabilities);
    }
}

/// What one row got.
pub struct Judgement<'a> {
    /// The row alone, as a fold.
    pub score: FoldScore,
    pub predicted: u32,
    pub log_probabilities: &'a [f64],
}

impl<'a> Judgement<'a> {
    /// The plain way, for any number of classes. `scores` include the priors.
    #[inline(always)]
    pub fn of(scores: &'a mut [f64], truth: usize, weight: f64) -> Self {
        let predicted = winner(scores);
        log_normalize(scores);
        Self::new(predicted, truth, weight, scores, |class| scores[class].exp())
    }

    /// The same probabilities with another prediction.
    pub fn overruled(self, predicted: usize, truth: usize, weight: f64) -> Self {
        let logs = self.log_probabilities;
        Self::new(predicted, truth, weight, logs, |class| logs[class].exp())
    }

    /// The one place where losses are defined.
    #[inline(always)]
    pub fn new(
        predicted: usize,
        truth: usize,
        weight: f64,
        log_probabilities: &'a [f64],
        probability: impl Fn(usize) -> f64,
    ) -> Self {
        let error =
            |class: usize| (probability(class) - f64::from(u8::from(class == truth))).powi(2);
        let squared_loss = match log_probabilities.len() {
            2 => error(1 - (truth & 1)),
            classes => (0..classes).map(error).sum(),
        };
        let score =
            FoldScore::of_row(weight, predicted == truth, squared_loss, log_probabilities[truth]);
        Self { score, predicted: predicted as u32, log_probabilities }
    }
}

/// A model's scores for a block of rows.
pub struct ScoreBlock<'a> {
    pub lanes: Lanes,
    /// From one row's scores to the next. Those of other models may lie between.
    pub stride: usize,
    pub scores: &'a mut [f64],
    pub log_priors: &'a [f64],
    /// The classes that the model has, and the number of all, if it lacks some.
    pub present: Option<(&'a [usize], usize)>,
}

/// Buffers that one block after another reuses.
#[derive(Default)]
pub struct Judge([Vec<f64>; 3]);

impl Judge {
    /// Adds a block to the one fold of an outcome.
    pub fn add_to(
        &mut self,
        outcome: &mut Outcome,
        block: ScoreBlock,
        batch: LabelledRows,
        keeps_rows: bool,
    ) {
        let mut fold = outcome.folds[0];
        // Apart, so that a sweep's loop keeps its sums in registers.
        if keeps_rows {
            self.run(block, batch, |_, verdict| {
                fold.add(&verdict.score);
                outcome.predicted.push(verdict.predicted);
                outcome.log_probabilities.extend_from_slice(verdict.log_probabilities);
            });
        } else {
            self.run(block, batch, |_, verdict| fold.add(&verdict.score));
        }
        outcome.folds[0] = fold;
    }

    #[inline(always)]
    pub fn run(
        &mut self,
        block: ScoreBlock,
        batch: LabelledRows,
        mut record: impl FnMut(usize, Judgement),
    ) {
        let ScoreBlock { lanes, stride, scores, log_priors, present } = block;
        if let (&[first, second], false, None) = (log_priors, lanes.has_zeros, present) {
            return self.two_classes(scores.chunks(stride), [first, second], batch, record);
        }
        let all = &mut self.0[0];
        for (row, scores) in scores.chunks_mut(stride).enumerate() {
            let mut scores = lanes.with_priors(scores, log_priors);
            if let Some((present, classes)) = present {
                all.clear();
                all.resize(classes, f64::NEG_INFINITY);
                for (&class, &score) in present.iter().zip(&*scores) {
                    all[class] = score;
                }
                scores = all;
            }
            record(row, Judgement::of(scores, batch.classes[row] as usize, batch.weight(row)));
        }
    }

    /// [`Judgement::of`], with the exponentials and logarithms of all rows taken together.
    #[inline(always)]
    fn two_classes(
        &mut self,
        scores: std::slice::Chunks<f64>,
        log_priors: [f64; 2],
        batch: LabelledRows,
        mut record: impl FnMut(usize, Judgement),
    ) {
        let [log_odds, smaller, surprise] = &mut self.0;
        log_odds.clear();
        log_odds.extend(scores.map(|row| lead(row[0] + log_priors[0], row[1] + log_priors[1])));
        logistic::split(log_odds, smaller, surprise);
        let rows = log_odds.iter().zip(&*smaller).zip(&*surprise).zip(batch.classes);
        for (row, (((&log_odds, &smaller), &surprise), &truth)) in rows.enumerate() {
            let predicted = usize::from(log_odds > 0.0);
            let below = |gap: f64| (if gap < 0.0 { gap } else { 0.0 }) - surprise;
            let probability =
                |class| std::hint::select_unpredictable(class == predicted, 1.0 - smaller, smaller);
            let logs = [below(-log_odds), below(log_odds)];
            record(
                row,
                Judgement::new(
                    predicted,
                    truth as usize & 1,
                    batch.weight(row),
                    &logs,
                    probability,
                ),
            );
        }
    }
}
