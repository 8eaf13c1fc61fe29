//! Where boosting starts: naive Bayes, with a weight for each column.
//!
//! A row must not meet its own counts, or a column could earn weight by remembering it. So each row
//! gets the evidence of the other folds.

use rayon::prelude::*;

use super::sample::Sample;
use crate::{
    error::Result,
    kernels::{residuals::padded, vectors::add_times},
    refine::Progress,
};

/// The weights are few, and are fitted on at most so many rows, and rows × classes.
const MOST_ROWS: usize = 1 << 13;
const MOST_SCORES: usize = 1 << 20;
/// The pull of a weight toward that of all columns together, in rows.
const RIDGE: f32 = 10.0;
const STEPS_TOGETHER: usize = 6;
const STEPS_APART: usize = 2;
/// The share of its weight that a column keeps. Tables do better at the rest, unless its categories
/// are more than these.
const SHARE: f32 = 0.5;
const MANY_CATEGORIES: usize = 32;

pub struct Start {
    pub of_columns: Vec<f32>,
    pub of_words: f32,
    /// For each row and then each class, padded.
    pub probabilities: Vec<f32>,
}

/// For each fold, what the other folds have counted in a column: the pool of each code, and the
/// evidence of each pool.
struct OutOfFold(Vec<(Vec<u32>, Vec<f32>)>);

impl OutOfFold {
    fn new(sample: &Sample, column: usize) -> Self {
        let all = sample.count(column, 0..sample.rows());
        let without = |fold: &std::ops::Range<usize>| {
            let mut counts = sample.count(column, fold.clone());
            for (count, all) in counts.iter_mut().zip(&all) {
                *count = (all - *count).max(0.0);
            }
            let counted = sample.column(column, &counts);
            let evidence = counted.evidence_of_pools();
            (counted.pools, evidence)
        };
        Self(sample.folds.iter().map(without).collect())
    }

    /// Adds the evidence, `times` over, to the scores of the first rows.
    fn add_to(&self, scores: &mut [f32], times: f32, sample: &Sample, column: usize) {
        let mut scores = scores.chunks_exact_mut(sample.classes);
        for (fold, (pools, evidence)) in sample.folds.iter().zip(&self.0) {
            for (&code, scores) in sample.codes[column][fold.clone()].iter().zip(&mut scores) {
                add_times(
                    scores,
                    times,
                    &evidence[pools[code as usize] as usize * sample.classes..],
                );
            }
        }
    }
}

fn softmax(scores: &[f32], probabilities: &mut [f32]) {
    let best = scores.iter().copied().fold(f32::MIN, f32::max);
    let mut total = 0.0;
    for (odds, score) in probabilities.iter_mut().zip(scores) {
        *odds = (score - best).max(-30.0).exp();
        total += *odds;
    }
    probabilities.iter_mut().for_each(|odds| *odds /= total);
}

/// The scores of the first rows, as the weights stand.
struct Scores<'a> {
    sample: &'a Sample,
    scores: Vec<f32>,
}

impl Scores<'_> {
    /// A Newton step on the weight of some evidence, with a pull of `ridge` toward `centre`.
    fn step(&mut self, weight: &mut f32, evidence: &[f32], centre: f32, ridge: f32) {
        let Sample { classes, labels, weights, .. } = self.sample;
        let mut gradient = f64::from(ridge * (centre - *weight));
        let mut hessian = f64::from(ridge);
        let mut probabilities = vec![0.0; *classes];
        for (row, (scores, evidence)) in
            self.scores.chunks(*classes).zip(evidence.chunks(*classes)).enumerate()
        {
            softmax(scores, &mut probabilities);
            let [mut mean, mut square] = [0.0; 2];
            for (probability, of_class) in probabilities.iter().zip(evidence) {
                let lead = evidence[labels[row] as usize] - of_class;
                mean += probability * lead;
                square += probability * lead * lead;
            }
            gradient += f64::from(weights[row] * mean);
            hessian += f64::from(weights[row] * (square - mean * mean).max(0.0));
        }
        // A negative weight would let counts that leave a row out give that row's label away.
        let change = ((gradient / hessian) as f32).clamp(-0.5, 0.5).max(-*weight);
        add_times(&mut self.scores, change, evidence);
        *weight += change;
    }
}

/// `of_words` is empty, or has what the words of each row said of each class before it was learned.
pub fn fit(
    sample: &Sample,
    log_priors: &[f32],
    of_words: &[f32],
    progress: &Progress,
) -> Result<Start> {
    let columns = sample.codes.len();
    let progress = progress.part(1.0 / ((1 + STEPS_APART) * columns) as f64);
    let count = |column| progress.advance(1.0).map(|()| OutOfFold::new(sample, column));
    let counted = (0..columns).into_par_iter().map(count).collect::<Result<Vec<_>>>()?;
    let rows = sample.rows().min(MOST_ROWS).min(MOST_SCORES / sample.classes);
    let evidence = |columns: std::ops::Range<usize>| {
        let mut evidence = vec![0.0; rows * sample.classes];
        for column in columns {
            counted[column].add_to(&mut evidence, 1.0, sample, column);
        }
        evidence
    };

    let mut fitted = Scores { sample, scores: log_priors.repeat(rows) };
    let of_all = evidence(0..columns);
    let [mut common, mut word_weight] = [0.0; 2];
    for _ in 0..STEPS_TOGETHER {
        fitted.step(&mut word_weight, of_words, 1.0, 1.0);
        fitted.step(&mut common, &of_all, 1.0, 1.0);
    }
    let mut weights = vec![common; columns];
    for _ in 0..STEPS_APART {
        for (column, weight) in weights.iter_mut().enumerate() {
            fitted.step(weight, &evidence(column..column + 1), common, RIDGE);
            progress.advance(1.0)?;
        }
        fitted.step(&mut word_weight, of_words, 1.0, 1.0);
    }

    // The words have gone on learning since, and need no more weight than their own fit gave them.
    let word_weight = word_weight.min(1.0);
    let mut scores = log_priors.repeat(sample.rows());
    add_times(&mut scores, word_weight, of_words);
    for (column, weight) in weights.iter_mut().enumerate() {
        if !sample.binned[column].is_category || sample.codings[column].1.codes() <= MANY_CATEGORIES
        {
            *weight *= SHARE;
        }
        counted[column].add_to(&mut scores, *weight, sample, column);
    }
    let stride = padded(sample.classes);
    let mut probabilities = vec![0.0; sample.rows() * stride];
    for (scores, probabilities) in
        scores.chunks(sample.classes).zip(probabilities.chunks_mut(stride))
    {
        softmax(scores, probabilities);
    }
    Ok(Start { of_columns: weights, of_words: word_weight, probabilities })
}
