//! A refined model as version 2 holds it: finished sums of terms.
//!
//! Its tables become the corrections of version 3, on counts that favour no class, and its bags become tables of words.
//! It has kept nothing that would hold a step back, so the result is fixed.

use serde::Deserialize;

use super::version_3::{self, Coding, Side, Table};
use crate::{
    error::{Result, expect_length},
    math::counts::ByColumn,
    refine::{
        Learned,
        words::{Adaptive, WordTable},
    },
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Terms {
    /// With the priors in them.
    pub intercepts: Vec<f64>,
    pub columns: Vec<Column>,
    pub pairs: Vec<Pair>,
    pub bags: Vec<Bag>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Column {
    column: usize,
    coding: Coding,
    /// The group of each code at the two levels that pairs use.
    groups: [Vec<u16>; 2],
    /// The share of the training rows that had each code.
    shares: Vec<f64>,
    /// For each code, a term for each class.
    terms: Vec<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pair {
    columns: [usize; 2],
    level: usize,
    terms: Vec<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bag {
    field: usize,
    threshold: Option<f64>,
    /// For each word: each class that has it, with its count and its correction.
    counts: Vec<Vec<(u32, f64, f32)>>,
    /// All counts of each class.
    totals: Vec<f64>,
    /// The columns that some class has.
    words: usize,
    /// For α = 1 and then 0.1: the multinomial score as it is, over the root of the bag's size, and
    /// over its size.
    weights: [f64; 6],
}

impl Terms {
    pub fn upgraded(self, class_weights: &[f64], log_priors: &[f64]) -> Result<Learned> {
        expect_length("intercepts", log_priors.len(), self.intercepts.len())?;
        let intercept = |(sum, prior): (&f64, &f64)| {
            // A prior of 0 rules its class out by itself.
            let value = if prior.is_finite() { sum - prior } else { 0.0 };
            Adaptive { value: value as f32, squared_gradients: 0.0 }
        };
        let single = |(place, column): (usize, &Column)| column.table(place, class_weights);
        let mut tables = self.columns.iter().enumerate().map(single).collect::<Result<Vec<_>>>()?;
        tables.extend(self.pairs.iter().map(Pair::table));
        let bags = self.bags.iter().flat_map(|bag| (0..3).map(|divisor| bag.table(divisor)));
        let terms = version_3::Terms {
            row_weight: 1.0,
            _pace: 0.0,
            usual_cells: 0,
            is_pruned: false,
            intercepts: self.intercepts.iter().zip(log_priors).map(intercept).collect(),
            columns: self.columns.iter().map(Column::coded).collect(),
            tables,
            bags: Vec::new(),
        };
        Ok(Learned {
            is_fixed: true,
            fixed_words: bags.collect(),
            ..terms.upgraded(class_weights)?
        })
    }
}

/// A table that says just its `terms`, since its counts have no weight.
fn of_corrections(sides: Vec<Side>, terms: &[f64]) -> Table {
    Table {
        sides,
        weight: Adaptive::default(),
        counts: vec![0.0; terms.len()],
        corrections: terms.iter().map(|&term| term as f32).collect(),
        _squares: Vec::new(),
    }
}

impl Column {
    fn coded(&self) -> version_3::Column {
        let widened = |groups: &Vec<u16>| groups.iter().map(|&group| group.into()).collect();
        version_3::Column {
            column: self.column,
            coding: self.coding.clone(),
            levels: self.groups.iter().map(widened).collect(),
        }
    }

    /// `column` is its place among the model's.
    fn table(&self, column: usize, class_weights: &[f64]) -> Result<Table> {
        expect_length("terms", self.shares.len() * class_weights.len(), self.terms.len())?;
        let finest = Side { column, level: self.groups.len() };
        let of_code = |share| class_weights.iter().map(move |weight| share * weight);
        Ok(Table {
            counts: self.shares.iter().flat_map(of_code).collect(),
            ..of_corrections(vec![finest], &self.terms)
        })
    }
}

impl Pair {
    fn table(&self) -> Table {
        let sides = self.columns.map(|column| Side { column, level: self.level });
        of_corrections(sides.into(), &self.terms)
    }
}

impl Bag {
    /// The table of the scores over one of three powers of the size. The corrections go over its root.
    fn table(&self, divisor: usize) -> WordTable {
        let weighted = |term: &dyn Fn(f64) -> f64| {
            self.weights[divisor] * term(1.0) + self.weights[3 + divisor] * term(0.1)
        };
        let mut terms = ByColumn { starts: vec![0], entries: Vec::new() };
        for holders in &self.counts {
            for &(class, count, correction) in holders {
                let correction = if divisor == 1 { correction.into() } else { 0.0 };
                let counted = weighted(&|alpha| (1.0 + count / alpha).ln());
                terms.entries.push((class, counted + correction));
            }
            terms.starts.push(terms.entries.len());
        }
        let common =
            |total: &f64| weighted(&|alpha| -(total / alpha + self.words.max(1) as f64).ln());
        WordTable {
            field: self.field,
            threshold: self.threshold,
            terms,
            common: self.totals.iter().map(common).collect(),
            masses: self.counts.iter().map(|holders| f32::from(!holders.is_empty())).collect(),
            power: divisor as f64 / 2.0,
        }
    }
}
