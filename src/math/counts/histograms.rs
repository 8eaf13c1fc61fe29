//! A bounded histogram of each column, which does not depend on the order of the rows.

use super::{Fault, Plan};
use crate::math::{
    cuts::{from_ordered_bits, ordered_bits},
    subtract::{Flaw, check_count, subtract},
};

/// A histogram drops the last bits of its values until it has no more keys than this.
pub const MOST_KEYS: usize = 1024;

/// The weight of each class at each key: a value's [`ordered_bits`] without the last `shift`.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct Histogram {
    pub shift: u32,
    /// In ascending order, each with some weight.
    pub keys: Vec<u64>,
    /// Key after key.
    pub counts: Vec<f64>,
}

/// The fewest last bits to drop from ascending keys, so that at most [`MOST_KEYS`] differ.
fn surplus_bits(keys: impl Iterator<Item = u64> + Clone) -> u32 {
    // Two neighbours become one key when all bits up to their first difference are gone.
    let mut joined_by = [0; 65];
    for (key, next) in keys.clone().zip(keys.skip(1)) {
        joined_by[(u64::BITS - (key ^ next).leading_zeros()) as usize] += 1;
    }
    let distinct = |bits: u32| 1 + joined_by[bits as usize + 1..].iter().sum::<usize>();
    (0..u64::BITS).find(|&bits| distinct(bits) <= MOST_KEYS).unwrap_or(0)
}

impl Histogram {
    /// Adds up keys of one `shift` that come in any order, and drops bits as needed.
    pub fn collect<'a>(
        mut shift: u32,
        classes: usize,
        entries: impl Iterator<Item = (u64, &'a [f64])>,
    ) -> Self {
        let mut entries: Vec<_> =
            entries.filter(|(_, counts)| counts.iter().any(|&count| count != 0.0)).collect();
        entries.sort_by_key(|&(key, _)| key);
        let surplus = surplus_bits(entries.iter().map(|&(key, _)| key));
        for (key, _) in &mut entries {
            *key >>= surplus;
        }
        shift += surplus;
        let mut histogram = Self { shift, ..Self::default() };
        for alike in entries.chunk_by(|a, b| a.0 == b.0) {
            histogram.keys.push(alike[0].0);
            histogram.counts.extend(
                (0..classes)
                    .map(|class| alike.iter().map(|(_, counts)| counts[class]).sum::<f64>()),
            );
        }
        histogram
    }

    /// The keys at a shift that is no smaller, each with its counts.
    pub fn entries(&self, shift: u32) -> impl Iterator<Item = (u64, &[f64])> {
        let classes = self.counts.len() / self.keys.len().max(1);
        self.keys
            .iter()
            .map(move |key| key >> (shift - self.shift))
            .zip(self.counts.chunks(classes.max(1)))
    }

    pub fn merge(&mut self, other: &Self, classes: usize) {
        let shift = self.shift.max(other.shift);
        *self = Self::collect(shift, classes, self.entries(shift).chain(other.entries(shift)));
    }

    /// The least and the greatest value that the key at an index stands for.
    pub fn range(&self, index: usize) -> (f64, f64) {
        let first = self.keys[index] << self.shift;
        (from_ordered_bits(first), from_ordered_bits(first | ((1 << self.shift) - 1)))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct Histograms {
    pub classes: usize,
    pub columns: Vec<Histogram>,
}

impl Histograms {
    pub fn new(classes: usize, width: usize) -> Self {
        Self { classes, columns: vec![Histogram::default(); width] }
    }

    pub fn verify(&self, weights: &[f64], width: usize) -> Result<(), Fault> {
        let is_sound = |Histogram { shift, keys, counts }: &Histogram| {
            let is_last_sound = keys.last().is_none_or(|last| last.leading_zeros() >= *shift);
            *shift < 64
                && is_last_sound
                && keys.len() <= MOST_KEYS
                && keys.is_sorted_by(|a, b| a < b)
                && counts.len() == keys.len() * weights.len()
        };
        // A mixed model that was saved without binned columns has no classes here.
        if self.columns.len() != width
            || (width > 0 && self.classes != weights.len())
            || !self.columns.iter().all(is_sound)
        {
            return Err(Fault::Shape);
        }
        for (column, histogram) in self.columns.iter().enumerate() {
            for (class, &most) in weights.iter().enumerate() {
                let counts = || histogram.counts.iter().skip(class).step_by(self.classes).copied();
                counts()
                    .chain([counts().sum()])
                    .try_for_each(|count| check_count(count, most))
                    .map_err(Fault::at(class, column))?;
            }
        }
        Ok(())
    }

    #[cfg(feature = "io")]
    pub fn usual(&self, column: usize) -> super::Usual {
        let histogram = &self.columns[column];
        let observed: f64 = histogram.counts.iter().sum();
        let of_key = |(index, counts): (usize, &[f64])| {
            histogram.range(index).0 * (counts.iter().sum::<f64>() / observed)
        };
        let range = histogram
            .keys
            .len()
            .checked_sub(1)
            .map(|last| (histogram.range(0).0, histogram.range(last).1));
        let mean =
            range.map(|_| histogram.counts.chunks(self.classes).enumerate().map(of_key).sum());
        let least_size = range.map_or(0.0, |(low, high)| low.max(-high).max(0.0));
        super::Usual { observed, mean, range, least_size }
    }

    pub fn merge(&mut self, other: &Self) {
        for (ours, theirs) in self.columns.iter_mut().zip(&other.columns) {
            ours.merge(theirs, self.classes);
        }
    }

    /// Bits that were dropped stay dropped.
    pub fn remove(&mut self, other: &Self) -> Result<(), Fault> {
        for (column, (ours, theirs)) in self.columns.iter_mut().zip(&other.columns).enumerate() {
            // A part of the rows never has more distinct values than all of them.
            if theirs.shift > ours.shift {
                return Err(Fault::at(0, column)(Flaw::Negative));
            }
            for (key, parts) in theirs.entries(ours.shift) {
                let place = ours.keys.binary_search(&key);
                for (class, &part) in parts.iter().enumerate() {
                    subtract(
                        place.map_or(&mut 0.0, |place| {
                            &mut ours.counts[place * self.classes + class]
                        }),
                        part,
                    )
                    .map_err(Fault::at(class, column))?;
                }
            }
            *ours = Histogram::collect(ours.shift, self.classes, ours.entries(ours.shift));
        }
        Ok(())
    }

    pub fn rearranged(&self, plan: &Plan) -> Self {
        let moved = |old: &Histogram| {
            let counts = |bin: &[f64]| {
                plan.classes
                    .iter()
                    .map(|class| class.map_or(0.0, |class| bin[class]))
                    .collect::<Vec<_>>()
            };
            Histogram {
                shift: old.shift,
                keys: old.keys.clone(),
                counts: old.entries(old.shift).flat_map(|(_, bin)| counts(bin)).collect(),
            }
        };
        let zeros = || {
            Histogram::collect(
                0,
                plan.classes.len(),
                [(ordered_bits(0.0), plan.weights)].into_iter(),
            )
        };
        let columns = match plan.columns {
            None => self.columns.iter().map(moved).collect(),
            Some(columns) => columns
                .iter()
                .map(|old| old.map_or_else(zeros, |old| moved(&self.columns[old])))
                .collect(),
        };
        Self { classes: plan.classes.len(), columns }
    }
}
