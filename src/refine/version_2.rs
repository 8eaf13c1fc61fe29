//! A refined model as format version 2 holds it. It has no counts of cells, so it cannot learn. The
//! layout is frozen.

use serde::{Deserialize, Serialize};

use super::{
    coding::{CodedColumn, Coding, Side, cell_count},
    lookup::{ColumnTable, Crossing, Tables, WordTable},
};
use crate::{fields::Field, statistics::ByColumn};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FrozenColumn {
    column: usize,
    coding: Coding,
    /// The group of each code at the two levels that pairs use.
    groups: [Vec<u16>; 2],
    shares: Vec<f64>,
    /// For each code, a term for each class.
    terms: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FrozenPair {
    columns: [usize; 2],
    level: usize,
    terms: Vec<f64>,
}

/// A class that has a word, its count of that word, and the word's correction for it. It is saved
/// as an array.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "(u32, f64, f32)", into = "(u32, f64, f32)")]
struct FrozenHolder {
    class: u32,
    count: f64,
    correction: f32,
}

impl From<(u32, f64, f32)> for FrozenHolder {
    fn from((class, count, correction): (u32, f64, f32)) -> Self {
        Self { class, count, correction }
    }
}

impl From<FrozenHolder> for (u32, f64, f32) {
    fn from(holder: FrozenHolder) -> Self {
        (holder.class, holder.count, holder.correction)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FrozenBag {
    field: usize,
    threshold: Option<f64>,
    counts: Vec<Vec<FrozenHolder>>,
    /// All counts of each class.
    totals: Vec<f64>,
    /// The columns that some class has.
    words: usize,
    /// For α = 1 and then 0.1: the multinomial score as it is, over the root of the bag's size, and
    /// over its size.
    weights: [f64; 6],
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Frozen {
    pub intercepts: Vec<f64>,
    pub columns: Vec<FrozenColumn>,
    pub pairs: Vec<FrozenPair>,
    pub bags: Vec<FrozenBag>,
}

impl FrozenColumn {
    fn coded(&self) -> CodedColumn {
        let widened = |groups: &Vec<u16>| groups.iter().map(|&group| group.into()).collect();
        CodedColumn {
            column: self.column,
            coding: self.coding.clone(),
            levels: self.groups.iter().map(widened).collect(),
        }
    }
}

impl FrozenPair {
    fn sides(&self) -> Vec<Side> {
        self.columns.map(|column| Side { column, level: self.level }).into()
    }
}

impl FrozenBag {
    /// The table of the scores over one of three powers of the size. The corrections go over its root.
    fn table(&self, divisor: usize) -> WordTable {
        let weighted = |term: &dyn Fn(f64) -> f64| {
            self.weights[divisor] * term(1.0) + self.weights[3 + divisor] * term(0.1)
        };
        let mut terms = ByColumn { starts: vec![0], entries: Vec::new() };
        for holders in &self.counts {
            for holder in holders {
                let correction = if divisor == 1 { holder.correction.into() } else { 0.0 };
                terms.entries.push((
                    holder.class,
                    weighted(&|alpha| (1.0 + holder.count / alpha).ln()) + correction,
                ));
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

impl Frozen {
    pub fn compile(&self) -> Tables {
        let single = |own: &FrozenColumn| ColumnTable {
            shares: own.shares.clone(),
            terms: own.terms.clone(),
            alone: vec![0.0; own.terms.len()],
        };
        Tables {
            intercepts: self.intercepts.clone(),
            columns: self.columns.iter().map(FrozenColumn::coded).collect(),
            singles: self.columns.iter().map(single).collect(),
            crossings: self
                .pairs
                .iter()
                .map(|pair| Crossing { sides: pair.sides(), terms: pair.terms.clone() })
                .collect(),
            words: self
                .bags
                .iter()
                .flat_map(|bag| (0..3).map(|divisor| bag.table(divisor)))
                .collect(),
            usual_cells: 0,
            log_priors: self.intercepts.clone(),
        }
    }

    /// Whether parts that were loaded fit each other and the fields.
    pub fn is_sound(&self, fields: &[Field]) -> bool {
        let classes = fields[0].tally.weights().len();
        let columns: Vec<CodedColumn> = self.columns.iter().map(FrozenColumn::coded).collect();
        let are_sound = |numbers: &[f64], length: usize| {
            numbers.len() == length && numbers.iter().all(|number| number.abs() < 1e100)
        };
        let is_column = |own: &FrozenColumn| {
            are_sound(&own.shares, own.coding.codes())
                && are_sound(&own.terms, own.coding.codes() * classes)
        };
        let is_pair = |pair: &FrozenPair| {
            pair.level < 2
                && pair.columns.iter().all(|&column| column < columns.len())
                && are_sound(&pair.terms, cell_count(&columns, &pair.sides()) * classes)
        };
        let is_holder = |holder: &FrozenHolder| {
            (holder.class as usize) < classes
                && (0.0..1e100).contains(&holder.count)
                && holder.correction.is_finite()
        };
        let is_bag = |bag: &FrozenBag| {
            fields.get(bag.field).is_some_and(|field| field.tally.width() == bag.counts.len())
                && bag.counts.iter().flatten().all(is_holder)
                && are_sound(&bag.totals, classes)
                && bag.totals.iter().all(|&total| total >= 0.0)
                && are_sound(&bag.weights, bag.weights.len())
        };
        are_sound(&self.intercepts, classes)
            && columns.is_sorted_by(|a, b| a.column < b.column)
            && columns.iter().all(|column| column.is_sound(fields[0].tally.width()))
            && self.columns.iter().all(is_column)
            && self.pairs.iter().all(is_pair)
            && self.bags.iter().all(is_bag)
    }

    /// The same under other numbers. `classes` has the old index of each class, and `code` takes a
    /// column and a category's old code.
    #[cfg(feature = "io")]
    pub fn renumbered(&self, classes: &[usize], code: &dyn Fn(usize, f64) -> f64) -> Self {
        let mut new = self.clone();
        reorder(&mut new.intercepts, classes, 1);
        for pair in &mut new.pairs {
            reorder(&mut pair.terms, classes, 1);
        }
        for table in &mut new.columns {
            reorder(&mut table.terms, classes, 1);
            let Coding::Categories(codes) = &mut table.coding else { continue };
            for old in codes.iter_mut() {
                *old = code(table.column, *old);
            }
            let mut order: Vec<usize> = (0..codes.len()).collect();
            order.sort_by(|&a, &b| codes[a].total_cmp(&codes[b]));
            reorder(codes, &order, 1);
            // The code of a gap stays last.
            order.push(codes.len());
            reorder(&mut table.terms, &order, classes.len());
            reorder(&mut table.shares, &order, 1);
            for groups in &mut table.groups {
                reorder(groups, &order, 1);
            }
        }
        let mut places = vec![0; classes.len()];
        for (place, &old) in (0..).zip(classes) {
            places[old] = place;
        }
        for bag in &mut new.bags {
            reorder(&mut bag.totals, classes, 1);
            for holder in bag.counts.iter_mut().flatten() {
                holder.class = places[holder.class as usize];
            }
        }
        new
    }
}

/// Moves runs of `width` items so that the run at `order[i]` comes `i`th, in each stretch of runs.
#[cfg(feature = "io")]
fn reorder<T: Copy>(items: &mut [T], order: &[usize], width: usize) {
    for items in items.chunks_exact_mut((order.len() * width).max(1)) {
        let moved: Vec<T> =
            order.iter().flat_map(|old| &items[old * width..][..width]).copied().collect();
        items.copy_from_slice(&moved);
    }
}
