//! What one search looks at: a random part of the rows, their gradients along random directions, and
//! columns in a random few groups of their bins.

use rayon::prelude::*;

use super::{
    column::GAP,
    sample::{Binned, CHUNK_ROWS},
    table::Question,
};
use crate::{
    kernels::{
        residuals::Predicted,
        splits::{Gradient, SparseBins},
    },
    math::random::SplitMix,
};

/// Even the hardest row is sometimes left out, or every search would see the same noise.
const MOST_CHANCE: f32 = 0.8;
/// About how many are tried for each column.
const THRESHOLDS: usize = 32;

pub struct Drawn<const N: usize> {
    pub rows: Vec<u32>,
    pub gradients: Vec<Gradient<N>>,
}

/// For each class, its part in up to `N` − 1 orthonormal directions, from the second lane on. The
/// residuals of a row sum to 0, so up to `N` classes nothing of them is lost.
fn directions<const N: usize>(classes: usize, random: &mut SplitMix) -> Vec<Gradient<N>> {
    let mut parts = vec![[0.0; N]; classes];
    for lane in 0..N.min(classes) {
        for part in &mut parts {
            part[lane] = if lane == 0 { 1.0 } else { random.fraction() - 0.5 };
        }
        let dot = |parts: &[Gradient<N>], other: usize| -> f32 {
            parts.iter().map(|part| part[lane] * part[other]).sum()
        };
        for earlier in 0..lane {
            let overlap = dot(&parts, earlier);
            parts.iter_mut().for_each(|part| part[lane] -= overlap * part[earlier]);
        }
        let length = dot(&parts, lane).sqrt().max(1e-9);
        parts.iter_mut().for_each(|part| part[lane] /= length);
    }
    parts
}

impl<const N: usize> Drawn<N> {
    /// Draws each row with a chance of `eagerness` × its weight × √(1 − P(its class)), and weighs it by
    /// the inverse.
    pub fn new(all: Predicted, classes: usize, eagerness: f32, random: &mut SplitMix) -> Self {
        let directions = directions::<N>(classes, random);
        // The rows are in a random order, so even steps around a circle are as good as random numbers.
        let [start, step] = [random.next() as u32, random.next() as u32 | 1];
        let draw = |first: usize| {
            let chunk = first..all.labels.len().min(first + CHUNK_ROWS);
            let mut chances = vec![(0, 0.0); chunk.len()];
            let mut count = 0;
            for row in chunk {
                let doubt = (1.0 - all.probability(row)).abs().sqrt();
                let chance = (eagerness * all.weights[row] * doubt).min(MOST_CHANCE);
                let lot = start.wrapping_add(step.wrapping_mul(row as u32)) >> 8;
                chances[count] = (row as u32, chance);
                count += usize::from((lot as f32 + 0.5) < chance * (1 << 24) as f32);
            }
            let drawn = chances[..count].iter();
            drawn
                .map(|&(row, chance)| (row, gradient(all, row as usize, chance, &directions)))
                .unzip()
        };
        let firsts = (0..all.labels.len()).into_par_iter().step_by(CHUNK_ROWS);
        let (rows, gradients): (Vec<Vec<_>>, Vec<Vec<_>>) = firsts.map(draw).unzip();
        Self { rows: rows.concat(), gradients: gradients.concat() }
    }
}

#[inline(always)]
fn gradient<const N: usize>(
    all: Predicted,
    row: usize,
    chance: f32,
    directions: &[Gradient<N>],
) -> Gradient<N> {
    let mut gradient = directions[all.labels[row] as usize];
    let mut hessian = 0.0;
    for (probability, part) in all.probabilities[row * all.stride..].iter().zip(directions) {
        gradient = std::array::from_fn(|lane| gradient[lane] - probability * part[lane]);
        hessian += probability * (1.0 - probability);
    }
    gradient[0] = (hessian / directions.len() as f32).max(1e-9);
    let weight = all.weights[row] / chance;
    gradient.map(|part| weight * part)
}

/// A column in one search. Its bins are put in an order and joined into groups, and a question parts
/// those at a threshold.
pub struct Candidate<'a> {
    column: usize,
    binned: &'a Binned,
    pub groups: usize,
    /// The group of each bin, and of each drawn row.
    of_bins: [u8; 256],
    pub of_rows: Vec<u8>,
    pub sparse: SparseBins,
}

/// Categories go by the mean of their first gradient. Gaps in a number are at either end, by lot.
fn order<const N: usize>(
    binned: &Binned,
    of_rows: &[u8],
    gradients: &[Gradient<N>],
    lambda: f32,
    random: &mut SplitMix,
) -> Vec<usize> {
    let has_gaps = binned.rows[GAP as usize] > 0;
    let mut order: Vec<usize> = (usize::from(!has_gaps)..binned.rows.len()).collect();
    if binned.is_category && order.len() > 2 {
        let mut sums = [[0.0; 2]; 256];
        for (&bin, gradient) in of_rows.iter().zip(gradients) {
            let sum = &mut sums[usize::from(bin)];
            *sum = [sum[0] + gradient[0], sum[1] + gradient[1]];
        }
        let mean = |bin: usize| sums[bin][1] / (sums[bin][0] + lambda);
        order.sort_by(|&a, &b| mean(a).total_cmp(&mean(b)));
    } else if has_gaps && random.below(2) == 0 {
        order.rotate_left(1);
    }
    order
}

impl<'a> Candidate<'a> {
    pub fn new<const N: usize>(
        column: usize,
        binned: &'a Binned,
        drawn: &Drawn<N>,
        lambda: f32,
        mut random: SplitMix,
    ) -> Self {
        let mut of_rows: Vec<u8> =
            drawn.rows.iter().map(|&row| binned.bins[row as usize]).collect();
        let order = order(binned, &of_rows, &drawn.gradients, lambda, &mut random);

        // The thresholds shift from one search to the next, so all bins get their turn.
        let mut progress = random.below(order.len());
        let is_heavy = binned.rows[binned.commonest] * THRESHOLDS > binned.bins.len();
        let stands_alone =
            |bin: usize| bin == GAP as usize || (is_heavy && bin == binned.commonest);
        let mut of_bins = [0; 256];
        let mut last = 0;
        for pair in order.windows(2) {
            progress += THRESHOLDS;
            let is_due = progress >= order.len();
            if is_due {
                progress -= order.len();
            }
            last += u8::from(is_due || stands_alone(pair[0]) || stands_alone(pair[1]));
            of_bins[pair[1]] = last;
        }
        for bin in &mut of_rows {
            *bin = of_bins[usize::from(*bin)];
        }
        let groups = usize::from(last) + 1;
        let sparse = SparseBins::new(&of_rows, groups, of_bins[binned.commonest]);
        Self { column, binned, groups, of_bins, of_rows, sparse }
    }

    /// The question that gives each group one of `answers`.
    pub fn question(&self, answers: usize, of_group: impl Fn(u8) -> u32) -> Question {
        let bins = self.binned.rows.len();
        let of_gaps = self.binned.knows_gaps().then(|| of_group(self.of_bins[GAP as usize]));
        let of_values = (1..bins).map(|bin| (bin as u32, Some(of_group(self.of_bins[bin]))));
        let of_rare_categories = self.binned.is_category.then_some((bins as u32, of_gaps));
        let runs = [(GAP, of_gaps)].into_iter().chain(of_values).chain(of_rare_categories);
        Question::new(self.column, answers as u32, runs)
    }
}
