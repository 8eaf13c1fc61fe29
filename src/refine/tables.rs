//! A refined model as a sum of look-up tables, and how it scores rows.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::{bag::Bag, coding::Coding, sample::for_each_chosen};
use crate::{
    math::{lanes::Lanes, weights::Weights},
    rows::Matrix,
};

/// Rows scored at a time, and the look-ups that are worth a thread.
const BLOCK_ROWS: usize = 24;
const CHUNK_LOOKUPS: usize = 1 << 16;

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct ColumnTable {
    /// Of the first field. The tables are in ascending order of it.
    pub column: usize,
    pub coding: Coding,
    /// The group of each code at the two levels that pairs use.
    pub groups: [Vec<u16>; 2],
    /// The share of the training rows that had each code.
    pub shares: Vec<f64>,
    /// For each code, a term for each class.
    pub terms: Vec<f64>,
}

impl ColumnTable {
    pub fn size(&self, level: usize) -> usize {
        self.groups[level].last().map_or(0, |&gap| usize::from(gap) + 1)
    }

    pub fn group_shares(&self, level: usize) -> Vec<f64> {
        let mut shares = vec![0.0; self.size(level)];
        self.groups[level]
            .iter()
            .zip(&self.shares)
            .for_each(|(&group, share)| shares[usize::from(group)] += share);
        shares
    }
}

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct PairTable {
    /// Two of the [`ColumnTable`]s.
    pub columns: [usize; 2],
    pub level: usize,
    /// For each group of the first and then of the second, a term for each class.
    pub terms: Vec<f64>,
}

#[derive(Clone, Debug)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct Tables {
    pub(super) intercepts: Vec<f64>,
    pub(super) columns: Vec<ColumnTable>,
    pub(super) pairs: Vec<PairTable>,
    pub(super) bags: Vec<Bag>,
    #[cfg_attr(feature = "serde", serde(skip))]
    compiled: OnceLock<Arc<Compiled>>,
}

impl PartialEq for Tables {
    fn eq(&self, other: &Self) -> bool {
        (&self.intercepts, &self.columns, &self.pairs, &self.bags)
            == (&other.intercepts, &other.columns, &other.pairs, &other.bags)
    }
}

/// All tables in one, and where each starts.
#[derive(Debug)]
struct Compiled {
    terms: Weights,
    indices: Vec<usize>,
    column_starts: Vec<u32>,
    /// The start, the two places among a row's groups, and the size of the second.
    pairs: Vec<(u32, [u32; 2], u32)>,
}

impl Tables {
    pub(super) fn new(
        intercepts: Vec<f64>,
        columns: Vec<ColumnTable>,
        pairs: Vec<PairTable>,
        bags: Vec<Bag>,
    ) -> Self {
        Self { intercepts, columns, pairs, bags, compiled: OnceLock::new() }
    }

    pub fn classes(&self) -> usize {
        self.intercepts.len()
    }

    /// The number of pairs that have a table.
    pub fn pair_count(&self) -> usize {
        self.pairs.len()
    }

    /// Moves the intercepts from the classes' shares of the rows to these priors. Both are logarithms.
    pub fn reweigh(&mut self, shares: &[f64], priors: &[f64]) {
        /// Stands for a prior of 0, since a saved model has no infinite numbers.
        const RULED_OUT: f64 = -1e9;
        for ((intercept, share), prior) in self.intercepts.iter_mut().zip(shares).zip(priors) {
            *intercept += (prior - share).max(RULED_OUT);
        }
    }

    /// Checks that tables that were loaded fit each other, the classes and fields of these widths.
    #[cfg(feature = "serde")]
    pub fn check<L: Ord>(&self, classes: &[L], widths: &[usize]) -> crate::Result<()> {
        let is_sound = !classes.is_empty()
            && !widths.is_empty()
            && classes.is_sorted_by(|a, b| a < b)
            && self.is_sound(classes.len(), widths);
        if is_sound {
            Ok(())
        } else {
            Err(crate::error::Error::model("the refined tables do not fit the classes and columns"))
        }
    }

    #[cfg(feature = "serde")]
    fn is_sound(&self, classes: usize, widths: &[usize]) -> bool {
        let are_sound = |numbers: &[f64], length: usize| {
            numbers.len() == length && numbers.iter().all(|number| number.abs() < 1e100)
        };
        let is_column = |table: &ColumnTable| {
            let codes = table.coding.codes();
            let are_grouped = |level: usize| {
                table.groups[level].len() == codes
                    && table.groups[level]
                        .iter()
                        .all(|&group| usize::from(group) < table.size(level))
            };
            table.column < widths[0]
                && codes <= usize::from(u16::MAX)
                && (0..2).all(are_grouped)
                && are_sound(&table.shares, codes)
                && are_sound(&table.terms, codes * classes)
        };
        let is_pair = |PairTable { columns, level, terms }: &PairTable| {
            *level < 2
                && columns.iter().all(|&column| column < self.columns.len())
                && are_sound(
                    terms,
                    columns
                        .iter()
                        .map(|&column| self.columns[column].size(*level))
                        .product::<usize>()
                        * classes,
                )
        };
        let is_bag = |bag: &Bag| {
            let is_count = |&(class, count, correction): &super::bag::Holder| {
                (class as usize) < classes
                    && (0.0..1e100).contains(&count)
                    && correction.is_finite()
            };
            widths.get(bag.field) == Some(&bag.counts.len())
                && bag.counts.iter().flatten().all(is_count)
                && are_sound(&bag.totals, classes)
                && bag.totals.iter().all(|&total| total >= 0.0)
                && are_sound(&bag.weights, bag.weights.len())
        };
        are_sound(&self.intercepts, classes)
            && self.columns.is_sorted_by(|a, b| a.column < b.column)
            && self.columns.iter().all(is_column)
            && self.pairs.iter().all(is_pair)
            && self.bags.iter().all(is_bag)
    }

    fn lanes(&self) -> Lanes {
        Lanes { classes: self.classes(), has_zeros: false }
    }

    fn compile(&self) -> Compiled {
        let tables = || {
            self.columns
                .iter()
                .map(|column| &column.terms)
                .chain(self.pairs.iter().map(|pair| &pair.terms))
        };
        let classes = self.classes();
        let (mut terms, mut row) = (
            Weights::new(tables().map(Vec::len).sum::<usize>() / classes, classes),
            vec![0.0; self.lanes().stride()],
        );
        let (mut starts, mut slot) = (Vec::new(), 0);
        for table in tables() {
            starts.push(slot as u32);
            for cell in table.chunks(classes) {
                row[..classes].copy_from_slice(cell);
                terms.set_row(slot, &row);
                slot += 1;
            }
        }
        let pair = |(pair, start): (&PairTable, u32)| {
            (
                start,
                pair.columns.map(|column| (2 * column + pair.level) as u32),
                self.columns[pair.columns[1]].size(pair.level) as u32,
            )
        };
        let pairs = self.pairs.iter().zip(starts.split_off(self.columns.len())).map(pair).collect();
        Compiled {
            terms,
            indices: self.columns.iter().map(|table| table.column).collect(),
            column_starts: starts,
            pairs,
        }
    }

    /// The code of each column that has a table, in one row.
    #[inline]
    pub(super) fn codes(&self, matrix: Matrix, row: usize, codes: &mut Vec<u16>) {
        codes.resize(self.columns.len(), 0);
        if matrix.sparse().is_some() {
            codes
                .iter_mut()
                .zip(&self.columns)
                .for_each(|(code, table)| *code = table.coding.code(0.0, matrix.precision));
        }
        if !codes.is_empty() {
            for_each_chosen(matrix, row, &self.compiled().indices, |column, value| {
                codes[column] = self.columns[column].coding.code(value, matrix.precision)
            });
        }
    }

    fn compiled(&self) -> &Compiled {
        self.compiled.get_or_init(|| self.compile().into())
    }

    /// The score of each class for `count` rows of valid values, row after row. `row` numbers them.
    pub fn score(
        &self,
        fields: &[Matrix],
        count: usize,
        row: impl Fn(usize) -> usize + Sync,
    ) -> Vec<f64> {
        let (compiled, classes, stride) = (self.compiled(), self.classes(), self.lanes().stride());
        let words: usize = self.bags.iter().map(|bag| 8 * fields[bag.field].row_cells()).sum();
        let chunk = (CHUNK_LOOKUPS / (self.columns.len() + self.pairs.len() + words + 1))
            .next_multiple_of(BLOCK_ROWS)
            .max(BLOCK_ROWS);
        let score_chunk = |(index, output): (usize, &mut [f64])| {
            let (mut codes, mut groups, mut slots, mut sums) =
                (Vec::new(), Vec::new(), Vec::new(), Vec::new());
            for (first, output) in
                (index * chunk..).step_by(BLOCK_ROWS).zip(output.chunks_mut(BLOCK_ROWS * classes))
            {
                let rows = (first..first + output.len() / classes).map(&row);
                slots.clear();
                for row in rows.clone() {
                    self.codes(fields[0], row, &mut codes);
                    groups.clear();
                    groups.extend(codes.iter().zip(&self.columns).flat_map(|(&code, table)| {
                        table.groups.each_ref().map(|groups| u32::from(groups[usize::from(code)]))
                    }));
                    slots.extend(
                        codes
                            .iter()
                            .zip(&compiled.column_starts)
                            .map(|(&code, start)| start + u32::from(code)),
                    );
                    slots.extend(compiled.pairs.iter().map(|&(start, [a, b], size)| {
                        start + groups[a as usize] * size + groups[b as usize]
                    }));
                }
                sums.clear();
                sums.resize(rows.len() * stride, 0.0);
                compiled.terms.add_slots(&slots, Default::default(), &mut sums);
                for ((row, scores), sums) in
                    rows.zip(output.chunks_mut(classes)).zip(sums.chunks(stride))
                {
                    scores
                        .iter_mut()
                        .zip(sums.iter().zip(&self.intercepts))
                        .for_each(|(score, (sum, intercept))| *score = sum + intercept);
                    for bag in &self.bags {
                        let (words, size) = bag.words_of(fields[bag.field], row);
                        bag.add(&words, size, scores);
                    }
                }
            }
        };
        let mut scores = vec![0.0; count * classes];
        if count > chunk {
            scores.par_chunks_mut(chunk * classes).enumerate().for_each(score_chunk);
        } else {
            score_chunk((0, &mut scores));
        }
        scores
    }
}
