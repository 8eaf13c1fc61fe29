//! Counting set bits per class and column.

use fearless_simd::{f64x4, i8x32, mask8x32, prelude::*};

use super::bits::BitRows;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct ByteCounters([[i8; 32]; 2]);

/// One byte a counter, so that an instruction counts 32 columns. The bytes are emptied into the
/// `f64` totals before they can overflow.
pub struct BitCounts {
    bytes: Vec<ByteCounters>,
    pending: Vec<u8>,
    words: usize,
}

impl BitCounts {
    pub fn new(classes: usize, width: usize) -> Self {
        let words = width.div_ceil(64);
        Self {
            bytes: vec![ByteCounters([[0; 32]; 2]); classes * words],
            pending: vec![0; classes],
            words,
        }
    }

    /// Counts row `i` of `bits` for `classes[i]`. Call [`finish`](Self::finish) after the last.
    pub fn add(&mut self, bits: &mut BitRows, classes: &[u32], totals: &mut [Vec<f64>]) {
        vectorized!(simd => self.add_with(simd, bits, classes, totals));
    }

    #[inline(always)]
    fn add_with<S: Simd>(
        &mut self,
        simd: S,
        bits: &mut BitRows,
        classes: &[u32],
        totals: &mut [Vec<f64>],
    ) {
        let words = self.words;
        let all_bytes = &mut self.bytes[..];
        let pending = &mut self.pending[..];
        let mut upcoming = bits.upcoming;
        for (row, &class) in classes.iter().enumerate() {
            upcoming.advance(1);
            let class = class as usize;
            let bytes = &mut all_bytes[class * words..][..words];
            for (index, ByteCounters(halves)) in bytes.iter_mut().enumerate() {
                let word = bits.word(row, index);
                upcoming.advance(1);
                for (half, counters) in halves.iter_mut().enumerate() {
                    let minus_ones = mask8x32::from_bitmask(simd, word >> (32 * half)).to_vector();
                    (i8x32::load_array_ref(simd, counters) - minus_ones).store_array(counters);
                }
            }
            pending[class] += 1;
            if pending[class] == u8::MAX {
                pending[class] = 0;
                empty(bytes, &mut totals[class]);
            }
        }
        bits.upcoming = upcoming;
    }

    pub fn finish(mut self, totals: &mut [Vec<f64>]) {
        for (bytes, totals) in self.bytes.chunks_mut(self.words.max(1)).zip(totals) {
            empty(bytes, totals);
        }
    }
}

#[inline(always)]
fn empty(bytes: &mut [ByteCounters], totals: &mut [f64]) {
    for (ByteCounters(halves), totals) in bytes.iter_mut().zip(totals.chunks_mut(64)) {
        for (total, &byte) in totals.iter_mut().zip(halves.as_flattened()) {
            *total += f64::from(byte as u8);
        }
        *halves = [[0; 32]; 2];
    }
}

/// For each four bits, the four numbers 0 or 1.
const SPREAD: [[f64; 4]; 16] = {
    let mut table = [[0.0; 4]; 16];
    let mut at = 0;
    while at < 64 {
        table[at / 4][at % 4] = ((at / 4) >> (at % 4) & 1) as f64;
        at += 1;
    }
    table
};

/// Adds each row's weight to the totals of its class wherever it has a bit set.
pub fn add_weighted(bits: &mut BitRows, classes: &[u32], weights: &[f32], totals: &mut [Vec<f64>]) {
    vectorized!(simd => add_weighted_with(simd, bits, classes, weights, totals));
}

#[inline(always)]
fn add_weighted_with<S: Simd>(
    simd: S,
    bits: &mut BitRows,
    classes: &[u32],
    weights: &[f32],
    totals: &mut [Vec<f64>],
) {
    let mut upcoming = bits.upcoming;
    for (row, (&class, &weight)) in classes.iter().zip(weights).enumerate() {
        let weight = f64::from(weight);
        let weights = f64x4::splat(simd, weight);
        for (index, totals) in totals[class as usize].chunks_mut(64).enumerate() {
            let mut word = bits.word(row, index);
            upcoming.advance(2);
            let (quads, rest) = totals.as_chunks_mut::<4>();
            for quad in quads {
                let ones = f64x4::load_array_ref(simd, &SPREAD[word as usize & 15]);
                ones.mul_add(weights, f64x4::load_array_ref(simd, quad)).store_array(quad);
                word >>= 4;
            }
            for (total, one) in rest.iter_mut().zip(SPREAD[word as usize & 15]) {
                *total += one * weight;
            }
        }
    }
    bits.upcoming = upcoming;
}
