//! Scoring by look-up: each cell falls in one slot of its column, and each slot has a term for
//! each class. A column's last slot is for what is left out.

use std::panic::{RefUnwindSafe, UnwindSafe};

use super::{
    HeldOutScorer, Lanes, Scorer, Scratch, Source, Suspect,
    prefetch::SHORT_ROW,
    rows::{LabelledRows, Matrix, Precision},
    vectors::any_infinite,
    weights::Weights,
};
use crate::math::{
    counts::ByClass,
    smoothing::{Smoother, Term},
};

/// Appends the term of each outcome of one class and column, given the count of each.
pub type Likelihoods = fn(&Smoother, &[f64], &mut Vec<Term>);

/// Finds the slots of cells.
pub trait Locator: Send + Sync + RefUnwindSafe + UnwindSafe {
    /// The first slot of each column, and the number of all.
    fn starts(&self) -> &[u32];

    /// The plain form of [`locate_row`](Self::locate_row).
    fn locate(&self, column: usize, value: f64) -> u32;

    fn locate_row(&self, values: &[f64], slots: &mut [u32]);

    /// A value for each outcome of a column.
    fn outcomes(&self, column: usize) -> Vec<f64>;

    fn bin(&self, _column: usize, _value: f64) -> Option<(f64, f64)> {
        None
    }
}

/// The [`Locator::starts`] of columns with so many outcomes.
pub fn starts(outcomes: impl Iterator<Item = usize>) -> Vec<u32> {
    let ends = outcomes.scan(0, |end, outcomes| {
        *end += outcomes as u32 + 1;
        Some(*end)
    });
    [0].into_iter().chain(ends).collect()
}

pub struct LookupScorer<L> {
    lanes: Lanes,
    locator: L,
    terms: Weights,
}

impl<L: Locator> LookupScorer<L> {
    /// `fill` writes the count of each outcome of a column, class after class.
    pub fn new(
        locator: L,
        source: Source,
        likelihoods: Likelihoods,
        mut fill: impl FnMut(&L, usize, &mut [f64]),
    ) -> Self {
        let slots = locator.starts().last().map_or(0, |&slots| slots as usize);
        let lanes = source.lanes();
        let smoother = Smoother::new(source.smoothing.alpha, lanes.classes * slots);
        let mut terms = Weights::new(slots, lanes.used());
        let mut row = vec![0.0; lanes.stride()];
        let mut counts = Vec::new();
        let mut of_column = Vec::new();
        for (column, ends) in locator.starts().windows(2).enumerate() {
            let outcomes = (ends[1] - ends[0] - 1) as usize;
            if outcomes == 0 {
                continue;
            }
            counts.clear();
            counts.resize(lanes.classes * outcomes, 0.0);
            fill(&locator, column, &mut counts);
            of_column.clear();
            for counts in counts.chunks(outcomes) {
                likelihoods(&smoother, counts, &mut of_column);
            }
            for outcome in 0..outcomes {
                for class in 0..lanes.classes {
                    lanes.set(&mut row, class, of_column[class * outcomes + outcome]);
                }
                terms.set_row(ends[0] as usize + outcome, &row);
            }
        }
        Self { lanes, locator, terms }
    }
}

impl<L: Locator> Scorer for LookupScorer<L> {
    fn lanes(&self) -> Lanes {
        self.lanes
    }

    fn score(&self, block: Matrix, scratch: &mut Scratch, scores: &mut [f64]) -> Suspect {
        let width = block.width().max(1);
        let stride = self.lanes.stride();
        let mut suspect = false;
        scores.fill(0.0);
        for (rows, tile) in block.dense_tiles() {
            let values = tile.dense(&mut scratch.converted);
            let (mut upcoming, lines) = tile.upcoming();
            scratch.slots.resize(values.len(), 0);
            vectorized!(_ => for (values, slots) in values.chunks(width).zip(scratch.slots.chunks_mut(width)) {
                upcoming.advance_row(lines);
                self.locator.locate_row(values, slots);
                suspect |= any_infinite(values);
            });
            // Long rows are fetched while the terms add up, when memory would be idle.
            let next = if lines > SHORT_ROW { tile.following() } else { Default::default() };
            self.terms.add_slots(
                &scratch.slots,
                next,
                &mut scores[rows.start * stride..rows.end * stride],
            );
        }
        suspect
    }

    fn term(&self, class: usize, column: usize, value: f64, _precision: Precision) -> Term {
        self.terms.term(self.lanes, self.locator.locate(column, value) as usize, class)
    }

    fn bin(&self, column: usize, value: f64) -> Option<(f64, f64)> {
        self.locator.bin(column, value)
    }

    fn telling_values(&self, _class: usize, column: usize) -> Vec<f64> {
        self.locator.outcomes(column)
    }
}

/// One over the smoothed count of a slot in one class, and one over its denominator.
#[derive(Clone, Copy)]
pub struct CountedCodes([f64; 2]);

impl CountedCodes {
    pub const LEFT_OUT: Self = Self([0.0; 2]);
    /// For a slot that a row may take with it, so that the column is left with fewer.
    pub const VANISHING: Self = Self([f64::INFINITY, 0.0]);

    pub fn new(count: f64, observed: f64, alpha: f64, outcomes: usize) -> Self {
        Self([count + alpha, observed + alpha * outcomes as f64].map(f64::recip))
    }
}

/// Leave-one-out where a term is the logarithm of a smoothed share. Without a row of weight w,
/// each of its own class's shares shrinks by (1 − w / count) / (1 − w / denominator). Those
/// factors are multiplied up, so that a row needs one logarithm and not one for each cell.
pub struct HeldOutLookup<F> {
    scorer: Box<dyn Scorer>,
    counted: ByClass<CountedCodes>,
    locate: F,
}

impl<F: Fn(&[f64], Precision, &mut [u32]) + Sync + 'static> HeldOutLookup<F> {
    /// A smaller factor has lost too many digits.
    const LEAST_FACTOR: f64 = 1e-5;
    /// So many factors cannot underflow.
    const RUN: usize = 56;

    /// `None` with zero factors, which do not shrink.
    pub fn boxed(
        scorer: Box<dyn Scorer>,
        counted: ByClass<CountedCodes>,
        locate: F,
    ) -> Option<Box<dyn HeldOutScorer>> {
        (!scorer.lanes().has_zeros).then(|| Box::new(Self { scorer, counted, locate }) as _)
    }

    /// What the score of a row's own class changes by, if that can be said precisely.
    #[inline(always)]
    fn change(counted: &[CountedCodes], slots: &[u32], weight: f64) -> Option<f64> {
        let mut change = 0.0;
        let mut ratio = 1.0_f64;
        let mut least = [[1.0; 2]; 4];
        for run in slots.chunks(Self::RUN) {
            let mut products = [[1.0; 2]; 4];
            let mut shrink = |lane: usize, slot: u32| {
                for side in 0..2 {
                    let factor = 1.0 - weight * counted[slot as usize].0[side];
                    products[lane][side] *= factor;
                    least[lane][side] =
                        if factor < least[lane][side] { factor } else { least[lane][side] };
                }
            };
            let (quads, rest) = run.as_chunks::<4>();
            for quad in quads {
                for (lane, &slot) in quad.iter().enumerate() {
                    shrink(lane, slot);
                }
            }
            for &slot in rest.iter() {
                shrink(0, slot);
            }
            let product = |side: usize| products.iter().map(|lane| lane[side]).product::<f64>();
            if ratio < 1e-20 {
                change += ratio.ln();
                ratio = 1.0;
            }
            ratio *= product(0) / product(1);
        }
        least
            .as_flattened()
            .iter()
            .all(|&factor| factor >= Self::LEAST_FACTOR)
            .then(|| change + ratio.ln())
    }
}

impl<F: Fn(&[f64], Precision, &mut [u32]) + Sync + 'static> HeldOutScorer for HeldOutLookup<F> {
    fn lanes(&self) -> Lanes {
        self.scorer.lanes()
    }

    fn score_without(
        &self,
        batch: LabelledRows,
        scratch: &mut Scratch,
        scores: &mut [f64],
        inexact: &mut Vec<usize>,
    ) {
        self.scorer.score(batch.matrix, scratch, scores);
        let width = batch.matrix.width();
        let stride = self.lanes().stride();
        scratch.slots.resize(width, 0);
        vectorized!(_ => for (rows, tile) in batch.matrix.dense_tiles() {
            for (row, values) in rows.zip(tile.dense(&mut scratch.converted).chunks(width.max(1))) {
                (self.locate)(values, batch.matrix.precision, &mut scratch.slots);
                let own = batch.classes[row] as usize;
                match Self::change(&self.counted[own], &scratch.slots, batch.weight(row)) {
                    Some(change) => scores[row * stride + own] += change,
                    None => inexact.push(row),
                }
            }
        });
    }
}
