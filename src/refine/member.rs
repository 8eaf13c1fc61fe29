//! One member of a refinement. Its held-out rows reach no count and no choice of pairs, and say
//! when each step has stopped helping.

use super::{
    correct,
    lanes::{LaneBlock, blocks},
    pairs,
    sample::{CodedSample, SampleRow},
    terms::{Kind, Terms},
    weigh::{self, TermWeights},
    words::WordCorrections,
};
use crate::math::vectorized;

/// The numbers that one step may add up over all its passes. It bounds the time of a fit.
const BUDGET: usize = 30_000_000;
/// A pass is idle unless it lowers the held-out loss by this share.
const LEAST_GAIN: f64 = 0.002;
const MOST_IDLE: usize = 2;
/// A pair that moves the scores by less than this is not corrected.
const LEAST_SPREAD: f32 = 0.002;

/// The rows of a sample, and the places of those that a member learns from and holds out.
pub struct HeldOutSplit<'a> {
    pub rows: &'a [SampleRow],
    pub training: Vec<usize>,
    pub held_out: Vec<usize>,
}

/// Says when to stop making passes.
pub struct Patience {
    least_loss: f64,
    passes_left: usize,
    idle: usize,
}

impl Patience {
    /// `work` is what one pass costs, in numbers added.
    pub fn new(loss: f64, work: usize) -> Self {
        Self { least_loss: loss, passes_left: (BUDGET / work.max(1)).clamp(3, 60), idle: 0 }
    }

    /// Takes the held-out loss after a pass, and says whether it is the best so far.
    pub fn improves(&mut self, loss: f64) -> bool {
        let before = self.least_loss;
        self.least_loss = before.min(loss);
        self.idle = if loss < before * (1.0 - LEAST_GAIN) { 0 } else { self.idle + 1 };
        self.passes_left -= 1;
        loss < before
    }

    pub fn is_over(&self) -> bool {
        self.passes_left == 0 || self.idle >= MOST_IDLE
    }
}

pub struct Member {
    pub intercepts: Vec<LaneBlock>,
    /// Each term that is used, with its weight and its final table.
    pub terms: Vec<(Kind, f32, Vec<LaneBlock>)>,
    /// The correction of each holder of each word of each bag.
    pub words: Vec<f32>,
}

pub fn fit(sample: &CodedSample, words: &WordCorrections, fold: usize, folds: usize) -> Member {
    let (held_out, training) =
        (0..sample.rows.len()).partition(|&at| sample.rows[at].rank % folds == fold);
    let split = HeldOutSplit { rows: &sample.rows, training, held_out };
    let terms = Terms::count(sample, &split.training, &pairs::choose(sample, &split.training));
    let mut weights = TermWeights::of_prior(&split, sample.classes);
    for count in [terms.singles, terms.terms.len()] {
        if count > weights.terms.len() && !split.training.is_empty() {
            weights = weigh::fit(&terms, &split, weights, count);
        }
    }

    let stride = blocks(sample.classes);
    let (mut scores, mut corrections) = (
        vec![LaneBlock::default(); split.rows.len() * stride],
        vec![LaneBlock::default(); terms.table.len()],
    );
    vectorized!(simd => for (at, (row, scores)) in split.rows.iter().zip(scores.chunks_mut(stride)).enumerate() {
        weights.score(simd, &terms, at, row.class, scores);
    });
    weights.terms.resize(terms.terms.len(), 0.0);

    let is_weighty = |term: usize| weights.terms[term] * terms.sizes[term] > LEAST_SPREAD;
    let singles =
        (0..terms.singles).filter(|&term| matches!(terms.terms[term].kind, Kind::Single(_)));
    let mut chosen: Vec<usize> = singles.collect();
    correct::fit(&terms, &split, &chosen, &mut scores, &mut corrections);
    if (terms.singles..terms.terms.len()).any(is_weighty) {
        chosen.extend((terms.singles..terms.terms.len()).filter(|&term| is_weighty(term)));
        correct::fit(&terms, &split, &chosen, &mut scores, &mut corrections);
    }

    let ends: Vec<usize> =
        terms.terms.iter().skip(1).map(|term| term.start).chain([terms.table.len()]).collect();
    let finished =
        terms.terms.into_iter().zip(ends).zip(weights.terms).map(|((term, end), weight)| {
            let cells = terms.table[term.start..end].iter().zip(&corrections[term.start..end]);
            let table = cells.map(|(counted, correction)| {
                LaneBlock(std::array::from_fn(|lane| weight * counted.0[lane] + correction.0[lane]))
            });
            (term.kind, weight, table.collect::<Vec<_>>())
        });
    Member {
        intercepts: weights.intercepts,
        words: words.correct(sample.classes, &split, &scores),
        terms: finished
            .filter(|(_, _, table)| table.iter().any(|cell| *cell != LaneBlock::default()))
            .collect(),
    }
}
