//! Counting measurements without a hash table.
//!
//! Once a column has dropped bits, nearly all its values lie within a few thousand keys of its
//! largest. The distance from there is then an index, which vectors can work out.

use super::Counter;
use crate::{
    kernels::{Suspect, rows::LabelledRows},
    math::cuts::from_ordered_bits,
};

/// The sizes that a window holds, and those of them that lie above the largest so far.
const SIZES: u64 = 2048;
const HEADROOM: u64 = 256;
/// A column has a slot for each size and sign, then one for 0, and one for all other values.
const OF_ZERO: u64 = 2 * SIZES;
const OF_OTHERS: u64 = OF_ZERO + 1;
const SLOTS: usize = OF_OTHERS as usize + 1;
/// More counts than this would not stay in the cache.
const MOST_COUNTS: usize = 1 << 22;

const SIGN: u64 = 1 << 63;

pub struct Windows {
    classes: usize,
    /// For each column: the bits that it drops, and the largest size in its window. The size of a value
    /// is its bits without the sign and without those.
    shifts: Vec<u64>,
    tops: Vec<u64>,
}

#[inline(always)]
fn slot(value: f64, shift: u64, top: u64) -> u64 {
    let bits = value.to_bits();
    let distance = top.wrapping_sub((bits & !SIGN) >> shift);
    let slot = if distance < SIZES { distance + (bits >> 63) * SIZES } else { OF_OTHERS };
    if value == 0.0 { OF_ZERO } else { slot }
}

impl Windows {
    /// `None` unless most columns have dropped bits.
    pub fn new(counters: &[Counter], classes: usize) -> Option<Self> {
        let measurements = counters.iter().filter(|counter| counter.shift > 0).count();
        let top = |Counter { shift, keys, .. }: &Counter| {
            let size = |key: &u64| from_ordered_bits(key << shift).abs().to_bits() >> shift;
            let finite = (f64::INFINITY.to_bits() >> shift).saturating_sub(1);
            (keys.iter().map(size).max().unwrap_or(0) + HEADROOM).min(finite)
        };
        (2 * measurements > counters.len() && counters.len() * classes * SLOTS <= MOST_COUNTS).then(
            || Self {
                classes,
                shifts: counters.iter().map(|counter| counter.shift.into()).collect(),
                tops: counters.iter().map(top).collect(),
            },
        )
    }

    /// The rows have no weights.
    pub fn count(&self, counters: &mut [Counter], batch: LabelledRows) -> Suspect {
        let width = counters.len();
        let mut counts = vec![0_u32; self.classes * width * SLOTS];
        let mut slots = vec![0_u32; width];
        let mut suspect = false;
        vectorized!(_ => batch.for_each_dense_row(
            #[inline(always)]
            |class, _, values| {
                let has_others = self.locate(values, &mut slots);
                let of_class = &mut counts[class * width * SLOTS..][..width * SLOTS];
                for (counts, &slot) in of_class.as_chunks_mut::<SLOTS>().0.iter_mut().zip(&slots) {
                    counts[slot as usize] += 1;
                }
                if has_others {
                    for column in (0..width).filter(|&column| slots[column] == OF_OTHERS as u32) {
                        suspect |= counters[column].add(values[column], (class, 1.0), self.classes);
                    }
                }
            }
        ));
        self.hand_over(&counts, counters);
        suspect
    }

    /// Says whether some value is outside its window.
    #[inline(always)]
    fn locate(&self, values: &[f64], slots: &mut [u32]) -> bool {
        let mut largest = 0;
        for (((own, &value), &shift), &top) in
            slots.iter_mut().zip(values).zip(&self.shifts).zip(&self.tops)
        {
            *own = slot(value, shift, top) as u32;
            largest = largest.max(*own);
        }
        largest == OF_OTHERS as u32
    }

    /// Any value of a slot has the key of all, since a counter only ever drops more bits.
    fn hand_over(&self, counts: &[u32], counters: &mut [Counter]) {
        for (index, counts) in counts.chunks(SLOTS).enumerate() {
            let class = index / counters.len();
            let column = index % counters.len();
            for (slot, &count) in (0..OF_OTHERS).zip(counts).filter(|(_, count)| **count > 0) {
                let shift = self.shifts[column];
                let size = self.tops[column].wrapping_sub(slot % SIZES);
                // With all dropped bits set, the smallest size is still not 0.
                let bits = size << shift | ((1 << shift) - 1) | (slot / SIZES) << 63;
                let value = if slot == OF_ZERO { 0.0 } else { f64::from_bits(bits) };
                counters[column].add(value, (class, count.into()), self.classes);
            }
        }
    }
}
