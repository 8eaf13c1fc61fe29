//! From the scores of rows and their true classes to answers, probabilities and losses.

use super::{FoldScore, truth::Truth};
use crate::{
    kernels::{Lanes, logistic, rows::LabelledRows},
    math::posterior::{lead, log_normalize, winner},
};

/// What one model made of some folds, in their order.
#[derive(Clone, Default)]
pub struct Outcome {
    pub folds: Vec<FoldScore>,
    pub predicted: Vec<u32>,
    pub log_probabilities: Vec<f64>,
    /// Whether some fold got only labels.
    pub lacks_probabilities: bool,
}

impl Outcome {
    /// A fold that has no rows yet.
    pub fn of_one_fold() -> Self {
        Self { folds: vec![FoldScore::default()], ..Self::default() }
    }

    /// What a row gets from a model that has no opinion.
    pub fn of_guess(classes: usize, truth: u32, weight: f64) -> Self {
        let mut logs = vec![0.0; classes];
        log_normalize(&mut logs);
        let folds = vec![FoldScore::of_row(0, truth as usize, weight, &logs)];
        Self { folds, predicted: vec![0], log_probabilities: logs, lacks_probabilities: false }
    }

    pub fn push_guess<L>(&mut self, truth: &Truth<L>, row: usize) {
        self.append(Self::of_guess(truth.classes.len(), truth.ids[row], truth.weight(row)));
    }

    /// Adds a fold, given the score of each class for each of its rows. `answers` overrule those.
    pub fn push_fold<L>(
        &mut self,
        truth: &Truth<L>,
        rows: &[usize],
        scores: &mut [f64],
        answers: Option<&[usize]>,
    ) {
        let mut fold = FoldScore::default();
        for (at, (scores, &row)) in scores.chunks_mut(truth.classes.len()).zip(rows).enumerate() {
            let predicted = answers.map_or_else(|| winner(scores), |answers| answers[at]);
            log_normalize(scores);
            fold.add(&FoldScore::of_row(
                predicted,
                truth.ids[row] as usize,
                truth.weight(row),
                scores,
            ));
            self.predicted.push(predicted as u32);
        }
        self.log_probabilities.extend_from_slice(scores);
        self.folds.push(fold);
    }

    fn append(&mut self, later: Self) {
        if self.folds.is_empty() {
            *self = later;
            return;
        }
        self.folds.extend(later.folds);
        self.predicted.extend(later.predicted);
        self.log_probabilities.extend(later.log_probabilities);
    }

    /// Gives each outcome the later folds of the same setting.
    pub fn append_each(outcomes: &mut [Self], later: Vec<Self>) {
        for (outcome, later) in outcomes.iter_mut().zip(later) {
            outcome.append(later);
        }
    }
}

/// A model's scores for a block of rows.
pub struct ScoreBlock<'a> {
    pub lanes: Lanes,
    pub scores: &'a mut [f64],
    pub log_priors: &'a [f64],
    /// The classes that the model has, and the number of all, if it lacks some.
    pub present: Option<(&'a [usize], usize)>,
}

/// [`Outcome::push_fold`] at speed, in buffers that one block after another reuses.
#[derive(Default)]
pub struct ScoredBlocks {
    all_classes: Vec<f64>,
    log_odds: Vec<f64>,
    smaller: Vec<f64>,
    surprise: Vec<f64>,
}

impl ScoredBlocks {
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
            self.for_each_row(block, batch, |_, score, predicted, logs| {
                fold.add(&score);
                outcome.predicted.push(predicted);
                outcome.log_probabilities.extend_from_slice(logs);
            });
        } else {
            self.for_each_row(block, batch, |_, score, _, _| fold.add(&score));
        }
        outcome.folds[0] = fold;
    }

    /// `visit` takes a row, its score as a fold of its own, its answer and its log-probabilities.
    #[inline(always)]
    pub fn for_each_row(
        &mut self,
        ScoreBlock { lanes, scores, log_priors, present }: ScoreBlock,
        batch: LabelledRows,
        mut visit: impl FnMut(usize, FoldScore, u32, &[f64]),
    ) {
        let stride = lanes.stride();
        if let (&[first, second], false, None) = (log_priors, lanes.has_zeros, present) {
            self.log_odds.clear();
            self.log_odds
                .extend(scores.chunks(stride).map(|row| lead(row[0] + first, row[1] + second)));
            return self.for_each_of_two_classes(batch, visit);
        }
        for (row, scores) in scores.chunks_mut(stride).enumerate() {
            let mut scores = lanes.with_priors(scores, log_priors);
            if let Some((present, classes)) = present {
                self.all_classes.clear();
                self.all_classes.resize(classes, f64::NEG_INFINITY);
                for (&class, &score) in present.iter().zip(&*scores) {
                    self.all_classes[class] = score;
                }
                scores = &mut self.all_classes;
            }
            let predicted = winner(scores);
            log_normalize(scores);
            let score = FoldScore::of_row(
                predicted,
                batch.classes[row] as usize,
                batch.weight(row),
                scores,
            );
            visit(row, score, predicted as u32, scores);
        }
    }

    /// The same from the `log_odds`, with the exponentials and logarithms of all rows taken together.
    #[inline(always)]
    fn for_each_of_two_classes(
        &mut self,
        batch: LabelledRows,
        mut visit: impl FnMut(usize, FoldScore, u32, &[f64]),
    ) {
        logistic::split(&self.log_odds, &mut self.smaller, &mut self.surprise);
        let rows = self.log_odds.iter().zip(&self.smaller).zip(&self.surprise).zip(batch.classes);
        for (row, (((&log_odds, &smaller), &surprise), &truth)) in rows.enumerate() {
            let predicted = usize::from(log_odds > 0.0);
            let below = |gap: f64| (if gap < 0.0 { gap } else { 0.0 }) - surprise;
            let probability =
                |class| std::hint::select_unpredictable(class == predicted, 1.0 - smaller, smaller);
            let logs = [below(-log_odds), below(log_odds)];
            let score = FoldScore::of_probabilities(
                predicted,
                truth as usize & 1,
                batch.weight(row),
                &logs,
                probability,
            );
            visit(row, score, predicted as u32, &logs);
        }
    }
}
