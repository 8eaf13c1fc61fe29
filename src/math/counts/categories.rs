//! How often each class has shown each value.

use std::collections::BTreeMap;

use super::{ByClass, Fault, Plan, by_class, check_shape, zip_cells};
use crate::math::subtract::{check_count, subtract};

/// Whole codes below this are counted in an array, and all others in a map.
const SMALL_CODES: u32 = 64;

#[inline(always)]
fn as_index(value: f64, below: u32) -> Option<usize> {
    let index = value as u32;
    (index < below && f64::from(index) == value).then_some(index as usize)
}

/// The weight of each value that one class has shown in one column.
#[derive(Clone, Debug, Default)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(from = "Vec<(f64, f64)>", into = "Vec<(f64, f64)>")
)]
pub struct ValueCounts {
    small: Vec<f64>,
    by_bits: BTreeMap<u64, f64>,
}

impl ValueCounts {
    #[inline(always)]
    pub fn slot(&mut self, value: f64) -> &mut f64 {
        let Some(index) = as_index(value, SMALL_CODES) else {
            return self.by_bits.entry(value.to_bits()).or_default();
        };
        if index >= self.small.len() {
            self.small.resize(index + 1, 0.0);
        }
        &mut self.small[index]
    }

    /// Each value with its weight, in an order that depends on the values alone.
    pub fn iter(&self) -> impl Iterator<Item = (f64, f64)> {
        let small = self.small.iter().enumerate().map(|(value, &weight)| (value as f64, weight));
        let large = self.by_bits.iter().map(|(&bits, &weight)| (f64::from_bits(bits), weight));
        small.chain(large).filter(|&(_, weight)| weight != 0.0)
    }

    pub fn observed(&self) -> f64 {
        self.iter().map(|(_, weight)| weight).sum()
    }

    fn extend(&mut self, counts: impl IntoIterator<Item = (f64, f64)>) {
        for (value, weight) in counts {
            *self.slot(value) += weight;
        }
    }
}

impl PartialEq for ValueCounts {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl From<Vec<(f64, f64)>> for ValueCounts {
    fn from(pairs: Vec<(f64, f64)>) -> Self {
        let mut counts = Self::default();
        counts.extend(pairs);
        counts
    }
}

impl From<ValueCounts> for Vec<(f64, f64)> {
    fn from(counts: ValueCounts) -> Self {
        counts.iter().collect()
    }
}

/// [`ValueCounts`] for each class and column.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct CategoryTable {
    pub counts: ByClass<ValueCounts>,
}

impl CategoryTable {
    pub fn new(classes: usize, width: usize) -> Self {
        Self { counts: by_class(classes, width) }
    }

    #[cfg(feature = "io")]
    pub fn observed_in_all(&self, column: usize) -> f64 {
        self.counts.iter().map(|class| class[column].observed()).sum()
    }

    pub fn merge(&mut self, other: &Self) {
        for (ours, theirs) in self.counts.iter_mut().flatten().zip(other.counts.iter().flatten()) {
            ours.extend(theirs.iter());
        }
    }

    pub fn remove(&mut self, other: &Self) -> Result<(), Fault> {
        zip_cells(&mut self.counts, &other.counts, |ours, theirs| {
            for (value, weight) in theirs.iter() {
                subtract(ours.slot(value), weight)?;
            }
            ours.by_bits.retain(|_, weight| *weight > 0.0);
            Ok(())
        })
    }

    pub fn rearranged(&self, plan: &Plan) -> Self {
        Self { counts: plan.apply(&self.counts, |weight| vec![(0.0, weight)].into()) }
    }

    /// Renames the categories of a column. `code` must keep distinct categories distinct.
    #[cfg(feature = "io")]
    pub fn recode(&mut self, column: usize, code: &dyn Fn(f64) -> f64) {
        for counts in &mut self.counts {
            let old = std::mem::take(&mut counts[column]);
            counts[column].extend(old.iter().map(|(value, weight)| (code(value), weight)));
        }
    }

    /// The categories that a column has taken, in ascending order.
    pub fn categories(&self, column: usize) -> Vec<f64> {
        let mut values: Vec<f64> = self
            .counts
            .iter()
            .flat_map(|counts| counts[column].iter())
            .map(|(value, _)| value)
            .collect();
        values.sort_by(f64::total_cmp);
        values.dedup();
        values
    }

    pub fn verify(&self, weights: &[f64], width: usize) -> Result<(), Fault> {
        check_shape(&self.counts, weights.len(), width)?;
        for (class, (counts, &most)) in self.counts.iter().zip(weights).enumerate() {
            for (column, counts) in counts.iter().enumerate() {
                let check = |(value, weight): (f64, f64)| {
                    check_count(value.abs(), f64::MAX).and(check_count(weight, most))
                };
                counts
                    .iter()
                    .try_for_each(check)
                    .and(check_count(counts.observed(), most))
                    .map_err(Fault::at(class, column))?;
            }
        }
        Ok(())
    }
}
