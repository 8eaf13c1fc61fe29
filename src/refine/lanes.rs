//! The loops of fitting, on scores in blocks of eight classes. Each adds in a fixed order, so the
//! instruction set does not change a bit.

use fearless_simd::{f32x8, prelude::*};

pub const LANES: usize = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(align(32))]
pub struct LaneBlock(pub [f32; LANES]);

/// The blocks that hold a number for each class.
pub fn blocks(classes: usize) -> usize {
    classes.div_ceil(LANES)
}

#[inline(always)]
pub fn get(blocks: &[LaneBlock], lane: usize) -> f32 {
    blocks[lane / LANES].0[lane % LANES]
}

#[inline(always)]
pub fn at(blocks: &mut [LaneBlock], lane: usize) -> &mut f32 {
    &mut blocks[lane / LANES].0[lane % LANES]
}

#[inline(always)]
fn load<S: Simd>(simd: S, block: &LaneBlock) -> f32x8<S> {
    f32x8::load_array_ref(simd, &block.0)
}

impl LaneBlock {
    #[inline(always)]
    pub fn sum(self) -> f32 {
        let [a, b, c, d, e, f, g, h] = self.0;
        ((a + e) + (c + g)) + ((b + f) + (d + h))
    }
}

#[inline(always)]
pub fn dot<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let (mut sums, mut total) = ([f32x8::splat(simd, 0.0); 2], LaneBlock::default());
    for (a, b) in a.iter().zip(b) {
        sums = [sums[1], sums[0] + f32x8::load_array_ref(simd, a) * f32x8::load_array_ref(simd, b)];
    }
    (sums[0] + sums[1]).store_array(&mut total.0);
    total.sum() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

/// `scores += Σ weight(term) · table[slot of the term]`. A slot is the index of its first block.
#[inline(always)]
pub fn gather<S: Simd>(
    simd: S,
    table: &[LaneBlock],
    slots: &[u32],
    weights: Option<&[f32]>,
    scores: &mut [LaneBlock],
) {
    let (quads, rest) = slots.as_chunks::<4>();
    for (block, scores) in scores.iter_mut().enumerate() {
        let (table, mut sums) = (&table[block.min(table.len())..], [f32x8::splat(simd, 0.0); 4]);
        match weights {
            Some(weights) => {
                for (slots, weights) in quads.iter().zip(weights.as_chunks::<4>().0) {
                    for lane in 0..4 {
                        sums[lane] += load(simd, &table[slots[lane] as usize]) * weights[lane];
                    }
                }
            }
            None => {
                for slots in quads {
                    for lane in 0..4 {
                        sums[lane] += load(simd, &table[slots[lane] as usize]);
                    }
                }
            }
        }
        for (term, &slot) in (4 * quads.len()..).zip(rest) {
            sums[0] +=
                load(simd, &table[slot as usize]) * weights.map_or(1.0, |weights| weights[term]);
        }
        (load(simd, scores) + ((sums[0] + sums[1]) + (sums[2] + sums[3])))
            .store_array(&mut scores.0);
    }
}

/// `sums[term] += table[slot of the term] · factors`, lane by lane.
#[inline(always)]
pub fn correlate<S: Simd>(
    simd: S,
    table: &[LaneBlock],
    slots: &[u32],
    factors: &[LaneBlock],
    sums: &mut [LaneBlock],
) {
    for (block, factor) in factors.iter().enumerate() {
        let (table, factor) = (&table[block.min(table.len())..], load(simd, factor));
        for (sum, &slot) in sums.iter_mut().zip(slots) {
            (load(simd, sum) + load(simd, &table[slot as usize]) * factor).store_array(&mut sum.0);
        }
    }
}

/// `table[slot] += times · amounts` for each slot.
#[inline(always)]
pub fn scatter<S: Simd>(
    simd: S,
    table: &mut [LaneBlock],
    slots: &[u32],
    times: f32,
    amounts: &[LaneBlock],
) {
    for (block, amount) in amounts.iter().enumerate() {
        let amount = load(simd, amount) * times;
        for &slot in slots {
            let cell = &mut table[slot as usize + block];
            (load(simd, cell) + amount).store_array(&mut cell.0);
        }
    }
}

/// Turns scores into the slope of a row's log loss along each: its probability, less 1 for the
/// row's own class. Returns the probability of that class.
#[inline(always)]
pub fn slopes(scores: &mut [LaneBlock], classes: usize, own: usize) -> f32 {
    let best = (0..classes).map(|class| get(scores, class)).fold(f32::MIN, f32::max);
    let mut total = 0.0;
    for class in 0..classes {
        let gap = get(scores, class) - best;
        // Far classes add nothing, and subnormal numbers are slow.
        *at(scores, class) = if gap == 0.0 {
            1.0
        } else if gap < -20.0 {
            0.0
        } else {
            gap.exp()
        };
        total += get(scores, class);
    }
    scores.iter_mut().for_each(|block| block.0 = block.0.map(|odds| odds / total));
    *at(scores, own) -= 1.0;
    get(scores, own) + 1.0
}

/// The log loss of a row whose class has this probability.
#[inline(always)]
pub fn loss(probability: f32) -> f64 {
    -f64::from(probability.max(1e-7).ln())
}
