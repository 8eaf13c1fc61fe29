//! Categorical naive Bayes: each feature takes one of a few values. Any finite number is a code.
//!
//! ```text
//! P(v | c) = (count + α) / (observed + α · values that the column took in training)
//! ```

use std::collections::BTreeMap;

use super::{
    Batch, Domain, Engine, Family, Fault, Plan, Scorer, Scratch, Source, Statistics, Suspect,
    scorer::score_dense_rows,
    statistics::{Grid, check_shape, grid, zip_cells},
};
use crate::{
    math::{
        subtract::{check_count, subtract},
        term::{Lanes, Smoother, Term},
    },
    rows::{Matrix, Precision},
};

/// The family of [`CategoricalNb`](crate::CategoricalNb).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Categorical {}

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
    fn slot(&mut self, value: f64) -> &mut f64 {
        let Some(index) = as_index(value, SMALL_CODES) else {
            return self.by_bits.entry(value.to_bits()).or_default();
        };
        if index >= self.small.len() {
            self.small.resize(index + 1, 0.0);
        }
        &mut self.small[index]
    }

    /// Each value with its weight, in an order that depends on the values alone.
    fn iter(&self) -> impl Iterator<Item = (f64, f64)> {
        let small = self.small.iter().enumerate().map(|(value, &weight)| (value as f64, weight));
        let large = self.by_bits.iter().map(|(&bits, &weight)| (f64::from_bits(bits), weight));
        small.chain(large).filter(|&(_, weight)| weight != 0.0)
    }

    fn observed(&self) -> f64 {
        self.iter().map(|(_, weight)| weight).sum()
    }

    fn extend(&mut self, counts: impl IntoIterator<Item = (f64, f64)>) {
        counts.into_iter().for_each(|(value, weight)| *self.slot(value) += weight);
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

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct CategoryTable {
    counts: Grid<ValueCounts>,
}

impl Statistics for CategoryTable {
    fn merge(&mut self, other: &Self) {
        for (ours, theirs) in self.counts.iter_mut().flatten().zip(other.counts.iter().flatten()) {
            ours.extend(theirs.iter());
        }
    }

    fn remove(&mut self, other: &Self) -> Result<(), Fault> {
        zip_cells(&mut self.counts, &other.counts, |ours, theirs| {
            theirs.iter().try_for_each(|(value, weight)| subtract(ours.slot(value), weight))?;
            ours.by_bits.retain(|_, weight| *weight > 0.0);
            Ok(())
        })
    }

    fn rearrange(&self, plan: &Plan) -> Self {
        Self { counts: plan.apply(&self.counts, |weight| vec![(0.0, weight)].into()) }
    }

    fn recode(&mut self, column: usize, code: &dyn Fn(f64) -> f64) {
        for counts in &mut self.counts {
            let old = std::mem::take(&mut counts[column]);
            counts[column].extend(old.iter().map(|(value, weight)| (code(value), weight)));
        }
    }

    fn categories(&self, column: usize) -> Vec<f64> {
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
}

impl Family for Categorical {}
impl Domain for Categorical {}

impl Engine for Categorical {
    const NAME: &'static str = "categorical";
    type Stats = CategoryTable;

    fn empty(&self, classes: usize, width: usize) -> CategoryTable {
        CategoryTable { counts: grid(classes, width) }
    }

    fn observe(&self, stats: &mut CategoryTable, batch: Batch) -> Suspect {
        let mut suspect = false;
        batch.for_each_dense_row(|class, weight, values| {
            for (counts, &value) in stats.counts[class].iter_mut().zip(values) {
                if value.is_finite() {
                    *counts.slot(value) += weight;
                } else {
                    suspect |= value.is_infinite();
                }
            }
        });
        suspect
    }

    fn verify(&self, stats: &CategoryTable, weights: &[f64], width: usize) -> Result<(), Fault> {
        check_shape(&stats.counts, weights.len(), width)?;
        for (class, (counts, &most)) in stats.counts.iter().zip(weights).enumerate() {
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

    fn compile(&self, source: Source<CategoryTable>) -> Box<dyn Scorer> {
        let smoother = Smoother::new(source.smoothing.alpha, 0);
        let lanes = Lanes { classes: source.classes(), has_zeros: smoother.has_zeros() };
        let column = |column| {
            let values =
                if source.keeps(column) { source.stats.categories(column) } else { Vec::new() };
            let mut lookup = Lookup { terms: vec![0.0; values.len() * lanes.stride()], values };
            for (class, counts) in source.stats.counts.iter().enumerate() {
                let observed = smoother.total(counts[column].observed(), lookup.values.len());
                let never_seen = smoother.count(0.0) - observed;
                lookup
                    .terms
                    .chunks_exact_mut(lanes.stride())
                    .for_each(|terms| lanes.set(terms, class, never_seen));
                for (value, count) in counts[column].iter() {
                    if let Some(index) = lookup.find(value) {
                        lanes.set(
                            &mut lookup.terms[index * lanes.stride()..],
                            class,
                            smoother.count(count) - observed,
                        );
                    }
                }
            }
            lookup
        };
        Box::new(LookupScorer { lanes, columns: (0..source.width).map(column).collect() })
    }
}

/// One column's values in ascending order, and a row of terms for each.
struct Lookup {
    values: Vec<f64>,
    terms: Vec<f64>,
}

impl Lookup {
    #[inline(always)]
    fn find(&self, value: f64) -> Option<usize> {
        // Codes usually run 0, 1, 2, …, and are then their own index.
        let guess = value as u32 as usize;
        if self.values.get(guess) == Some(&value) {
            return Some(guess);
        }
        let index = self.values.partition_point(|&known| known < value);
        (self.values.get(index) == Some(&value)).then_some(index)
    }
}

struct LookupScorer {
    lanes: Lanes,
    columns: Vec<Lookup>,
}

impl Scorer for LookupScorer {
    fn lanes(&self) -> Lanes {
        self.lanes
    }

    fn score(&self, block: Matrix, scratch: &mut Scratch, scores: &mut [f64]) -> Suspect {
        let stride = self.lanes.stride();
        scores.fill(0.0);
        score_dense_rows(
            block,
            &mut scratch.converted,
            scores.chunks_exact_mut(stride),
            |values, scores| {
                let mut suspect = false;
                for (lookup, &value) in self.columns.iter().zip(values) {
                    let Some(index) = lookup.find(value) else {
                        suspect |= value.is_infinite();
                        continue;
                    };
                    let terms = lookup.terms[index * stride..][..stride].as_chunks::<4>().0;
                    for (scores, terms) in scores.as_chunks_mut::<4>().0.iter_mut().zip(terms) {
                        *scores = std::array::from_fn(|lane| scores[lane] + terms[lane]);
                    }
                }
                suspect
            },
        )
    }

    fn term(&self, class: usize, column: usize, value: f64, _precision: Precision) -> Term {
        let lookup = &self.columns[column];
        lookup.find(value).map_or(Term::NEUTRAL, |index| {
            self.lanes.get(&lookup.terms[index * self.lanes.stride()..], class)
        })
    }

    fn telling_values(&self, _class: usize, column: usize) -> Vec<f64> {
        self.columns[column].values.clone()
    }
}
