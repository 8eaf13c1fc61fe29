//! A correction for each cell, by stochastic gradient descent from 0. It learns what no weighting
//! of counted tables can, and stopping early keeps it small.

use super::{
    lanes::{LaneBlock, blocks, gather, loss, scatter, slopes},
    member::{HeldOutSplit, Patience},
    terms::Terms,
    weigh::SETTLED,
};
use crate::math::vectorized;

const FIRST_RATE: f32 = 0.2;
/// What the rate is multiplied by after a pass that helped, and after one that is taken back.
const GROWTH: f32 = 1.3;
const SHRINKAGE: f32 = 0.3;

/// Improves `table` for as long as the held-out rows gain by it. `pass` takes a step for each of some
/// rows at a rate, or gives their loss at rate 0. `work` is what one pass costs.
pub fn descend<T: Copy>(
    mut table: Vec<T>,
    split: &HeldOutSplit,
    work: usize,
    mut pass: impl FnMut(&mut [T], &[usize], f32) -> f64,
) -> Vec<T> {
    let (mut best, mut rate) = (table.clone(), FIRST_RATE);
    let mut patience = Patience::new(pass(&mut table, &split.held_out, 0.0), work);
    while !patience.is_over() {
        pass(&mut table, &split.training, rate);
        if patience.improves(pass(&mut table, &split.held_out, 0.0)) {
            best.copy_from_slice(&table);
            rate *= GROWTH;
        } else {
            table.copy_from_slice(&best);
            rate *= SHRINKAGE;
        }
    }
    best
}

/// Adds corrections of the `chosen` terms to `corrections`, which is laid out as the terms' table,
/// and to the `scores` of all rows, for as long as the held-out rows gain by it.
pub fn fit(
    terms: &Terms,
    split: &HeldOutSplit,
    chosen: &[usize],
    scores: &mut [LaneBlock],
    corrections: &mut [LaneBlock],
) {
    if chosen.is_empty() {
        return;
    }
    let (classes, stride, width) = (terms.classes, blocks(terms.classes), chosen.len());
    let mut slots = Vec::with_capacity(split.rows.len() * width);
    terms
        .slots
        .chunks(terms.terms.len())
        .for_each(|all| slots.extend(chosen.iter().map(|&term| all[term])));
    let mut row_scores = vec![LaneBlock::default(); stride];
    let mut pass = |table: &mut [LaneBlock], rows: &[usize], rate: f32| {
        let mut total = 0.0;
        vectorized!(simd => for &at in rows {
            let (row, slots) = (split.rows[at], &slots[at * width..][..width]);
            row_scores.copy_from_slice(&scores[at * stride..][..stride]);
            gather(simd, table, slots, None, &mut row_scores);
            let probability = slopes(&mut row_scores, classes, row.class);
            if rate == 0.0 {
                total += f64::from(row.weight) * loss(probability);
            } else if probability < SETTLED {
                // A longer step than this would overshoot the row's own optimum.
                scatter(simd, table, slots, -(rate * row.weight).min(4.0 / width as f32), &row_scores);
            }
        });
        total
    };
    let (zeros, work) =
        (vec![LaneBlock::default(); corrections.len()], split.training.len() * width * stride * 3);
    let best =
        descend(zeros, split, work, |table, rows, rate| pass(table, rows, rate / width as f32));
    vectorized!(simd => for (scores, slots) in scores.chunks_mut(stride).zip(slots.chunks(width)) {
        gather(simd, &best, slots, None, scores);
    });
    for (sum, more) in corrections.iter_mut().zip(best) {
        sum.0 = std::array::from_fn(|lane| sum.0[lane] + more.0[lane]);
    }
}
