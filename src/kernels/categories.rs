//! Counting and finding category codes. Codes usually run 0, 1, 2, …, and are then their own index.

use foldhash::HashMap;

use super::{
    HeldOutRows, HeldOutScorer, Scorer, Source, Suspect,
    lookup::{CountedCodes, HeldOutLookup, Likelihoods, Locator, LookupScorer, starts},
    rows::LabelledRows,
};
use crate::math::{counts::CategoryTable, subtract::SLACK};

/// Whole codes below this are counted in one flat table first.
const FLAT_CODES: u32 = 64;
/// For up to this many codes, a pass over the row for each is faster than indexing.
const FEW_CODES: usize = 4;
/// The most cells in that table.
const FLAT_CELLS: usize = 1 << 20;

/// A whole number from 0 up to `limit` as it is, and anything else as `limit`. Unlike a cast, this
/// vectorises.
#[inline(always)]
fn index_below(value: f64, limit: u32) -> u32 {
    // Adding this rounds to a whole number, and leaves that number in the lowest bits.
    const ROUNDER: f64 = (1_u64 << 52) as f64;
    let shifted = value + ROUNDER;
    let limit = f64::from(limit);
    let is_index = (shifted - ROUNDER == value) & (value >= 0.0) & (value < limit);
    (if is_index { shifted } else { limit + ROUNDER }).to_bits() as u32
}

/// Counts the codes that `table` has a row for, by comparing whole vectors. Returns their cells.
#[inline(always)]
fn count_few(table: &mut [f64], values: &[f64], weight: f64) -> usize {
    let mut found = 0;
    for (counts, code) in table.chunks_exact_mut(values.len().max(1)).zip((0_u32..).map(f64::from))
    {
        for (count, &value) in counts.iter_mut().zip(values) {
            *count += if value == code { weight } else { 0.0 };
            found += usize::from(value == code);
        }
    }
    found
}

pub fn count(stats: &mut CategoryTable, batch: LabelledRows) -> Suspect {
    let classes = stats.counts.len();
    let width = batch.matrix.width();
    // The flat table has to be emptied at the end, so it may not outgrow the rows.
    let room = batch.matrix.rows().min(FLAT_CELLS / width.max(1)) / classes.max(1);
    let limit = FLAT_CODES.min(room as u32);
    let mut flat = vec![Vec::new(); classes];
    let mut codes = vec![0; width];
    let mut suspect = false;
    vectorized!(_ => batch.for_each_dense_row(
        #[inline(always)]
        |class, weight, values| {
            let table: &mut Vec<f64> = &mut flat[class];
            let few = Some(table.len() / width.max(1)).filter(|&known| known <= FEW_CODES.min(limit as usize)).unwrap_or(0);
            if count_few(&mut table[..few * width], values, weight) == width {
                return;
            }
            let mut largest = 0;
            for (code, &value) in codes.iter_mut().zip(values) {
                *code = index_below(value, limit);
                largest = largest.max(*code);
            }
            let needed = (largest as usize + 1) * width;
            if table.len() < needed {
                table.resize(needed, 0.0);
            }
            for (column, &code) in codes.iter().enumerate().filter(|(_, code)| **code as usize >= few) {
                table[code as usize * width + column] += weight;
            }
            if largest == limit {
                for column in (0..width).filter(|&column| codes[column] == limit) {
                    suspect |= values[column].is_infinite();
                    if values[column].is_finite() {
                        *stats.counts[class][column].slot(values[column]) += weight;
                    }
                }
            }
        }
    ));
    for (counts, table) in stats.counts.iter_mut().zip(flat) {
        for (code, weights) in table.chunks(width.max(1)).take(limit as usize).enumerate().rev() {
            for (counts, &weight) in
                counts.iter_mut().zip(weights).filter(|(_, weight)| **weight > 0.0)
            {
                *counts.slot(code as f64) += weight;
            }
        }
    }
    suspect
}

/// The same for both zeros.
fn key(value: f64) -> u64 {
    (value + 0.0).to_bits()
}

/// The values of each column in ascending order, a slot for each.
struct Codes {
    values: Vec<Vec<f64>>,
    starts: Vec<u32>,
    /// The columns whose values are not their own index, each with the index of its values' bits.
    irregular: Vec<(usize, HashMap<u64, u32>)>,
}

impl Codes {
    fn new(table: &CategoryTable, source: Source) -> Self {
        let values = |column| {
            if source.keeps(column) { table.categories(column) } else { Vec::new() }
        };
        let values: Vec<Vec<f64>> = (0..source.width).map(values).collect();
        let is_irregular = |column: &usize| {
            (0_u32..).zip(&values[*column]).any(|(index, &value)| f64::from(index) != value)
        };
        let indexed = |column: usize| {
            (column, values[column].iter().map(|&value| key(value)).zip(0..).collect())
        };
        Self {
            starts: starts(values.iter().map(Vec::len)),
            irregular: (0..source.width).filter(is_irregular).map(indexed).collect(),
            values,
        }
    }
}

impl Locator for Codes {
    fn starts(&self) -> &[u32] {
        &self.starts
    }

    #[inline]
    fn locate(&self, column: usize, value: f64) -> u32 {
        let values = &self.values[column];
        let index = values.partition_point(|&known| known < value);
        self.starts[column]
            + (if values.get(index) == Some(&value) { index } else { values.len() }) as u32
    }

    #[inline(always)]
    fn locate_row(&self, values: &[f64], slots: &mut [u32]) {
        let ends = self.starts.iter().zip(&self.starts[1..]);
        for ((slot, &value), (&start, &end)) in slots.iter_mut().zip(values).zip(ends) {
            *slot = start + index_below(value, end - start - 1);
        }
        for (column, indices) in &self.irregular {
            let index = indices.get(&key(values[*column])).copied();
            slots[*column] = self.starts[*column] + index.unwrap_or(indices.len() as u32);
        }
    }

    fn outcomes(&self, column: usize) -> Vec<f64> {
        self.values[column].clone()
    }
}

pub fn compile(table: &CategoryTable, source: Source, likelihoods: Likelihoods) -> Box<dyn Scorer> {
    let fill = |codes: &Codes, column: usize, weights: &mut [f64]| {
        for (weights, counts) in weights.chunks_mut(codes.values[column].len()).zip(&table.counts) {
            for (value, count) in counts[column].iter() {
                weights[(codes.locate(column, value) - codes.starts[column]) as usize] = count;
            }
        }
    };
    Box::new(LookupScorer::new(Codes::new(table, source), source, likelihoods, fill))
}

/// `scorer` is that of the whole table.
pub fn leave_one_out(
    table: &CategoryTable,
    source: Source,
    rows: HeldOutRows,
    scorer: Box<dyn Scorer>,
) -> Option<Box<dyn HeldOutScorer>> {
    if rows.borderline.is_some() {
        return None;
    }
    let heaviest = rows.heaviest();
    let codes = Codes::new(table, source);
    let slots = codes.starts[source.width] as usize;
    let mut counted = vec![vec![CountedCodes::LEFT_OUT; slots]; source.classes()];
    let mut holders = vec![0_u32; slots];
    let mut is_light = vec![false; slots];
    for (counts, counted) in table.counts.iter().zip(&mut counted) {
        for (column, counts) in counts.iter().enumerate() {
            let observed = counts.observed();
            let outcomes = codes.values[column].len();
            for (value, count) in counts.iter() {
                let slot = codes.locate(column, value) as usize;
                counted[slot] =
                    CountedCodes::new(count, observed, source.smoothing.alpha, outcomes);
                holders[slot] += 1;
                is_light[slot] = count <= heaviest * (1.0 + SLACK);
            }
        }
    }
    for slot in (0..slots).filter(|&slot| holders[slot] == 1 && is_light[slot]) {
        for counted in counted.iter_mut() {
            counted[slot] = CountedCodes::VANISHING;
        }
    }
    HeldOutLookup::boxed(
        scorer,
        counted,
        #[inline(always)]
        move |values: &[f64], _, slots: &mut [u32]| codes.locate_row(values, slots),
    )
}
