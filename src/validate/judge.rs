//! From a block of scores and true classes to each row's verdict.

use super::FoldScore;
use crate::{
    engine::Batch,
    math::{
        lanes::Lanes,
        logistic,
        posterior::{log_normalize, rounding, weigh, winner},
    },
};

/// What one row got.
pub struct Verdict<'a> {
    /// The row alone, as a fold.
    pub score: FoldScore,
    pub predicted: u32,
    pub log_probabilities: &'a [f64],
}

impl<'a> Verdict<'a> {
    /// The plain way, for any number of classes. `scores` include the priors.
    #[inline(always)]
    pub fn of(scores: &'a mut [f64], truth: usize, weight: f64) -> Self {
        let predicted = winner(scores);
        log_normalize(scores);
        let error =
            |(class, log): (usize, &f64)| (log.exp() - f64::from(u8::from(class == truth))).powi(2);
        let squared_loss = if scores.len() == 2 {
            (2.0 * scores[1 - truth]).exp()
        } else {
            scores.iter().enumerate().map(error).sum()
        };
        let score = FoldScore::of_row(weight, predicted == truth, squared_loss, scores[truth]);
        Self { score, predicted: predicted as u32, log_probabilities: scores }
    }
}

/// A model's scores for a block of rows.
pub struct Block<'a> {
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
    #[inline(always)]
    pub fn run(&mut self, block: Block, batch: Batch, mut record: impl FnMut(usize, Verdict)) {
        let Block { lanes, stride, scores, log_priors, present } = block;
        if let (&[first, second], false, None) = (log_priors, lanes.has_zeros, present) {
            return self.two_classes(scores.chunks(stride), [first, second], batch, record);
        }
        let all = &mut self.0[0];
        for (row, scores) in scores.chunks_mut(stride).enumerate() {
            let mut scores = weigh(lanes, scores, log_priors);
            if let Some((present, classes)) = present {
                all.clear();
                all.resize(classes, f64::NEG_INFINITY);
                present.iter().zip(&*scores).for_each(|(&class, &score)| all[class] = score);
                scores = all;
            }
            record(row, Verdict::of(scores, batch.classes[row] as usize, batch.weight(row)));
        }
    }

    /// [`Verdict::of`], with the exponentials and logarithms of all rows taken together.
    #[inline(always)]
    fn two_classes(
        &mut self,
        scores: std::slice::Chunks<f64>,
        log_priors: [f64; 2],
        batch: Batch,
        mut record: impl FnMut(usize, Verdict),
    ) {
        let [log_odds, smaller, surprise] = &mut self.0;
        log_odds.clear();
        log_odds.extend(scores.map(|row| {
            let (first, second) = (row[0] + log_priors[0], row[1] + log_priors[1]);
            if (second - first).abs() <= rounding(if first > second { first } else { second }) {
                0.0
            } else {
                second - first
            }
        }));

        logistic::split(log_odds, smaller, surprise);
        let rows = log_odds.iter().zip(&*smaller).zip(&*surprise).zip(batch.classes);
        for (row, (((&log_odds, &smaller), &surprise), &truth)) in rows.enumerate() {
            let predicted = u32::from(log_odds > 0.0);
            let below = |gap: f64| (if gap < 0.0 { gap } else { 0.0 }) - surprise;
            let log_probabilities = [below(-log_odds), below(log_odds)];
            let error = f64::from(predicted ^ truth) - smaller;
            let score = FoldScore::of_row(
                batch.weight(row),
                predicted == truth,
                error * error,
                below([-1.0, 1.0][truth as usize & 1] * log_odds),
            );
            record(row, Verdict { score, predicted, log_probabilities: &log_probabilities });
        }
    }
}
