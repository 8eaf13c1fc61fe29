//! What in a file can make a score look better than it is.

use std::hash::BuildHasher;

use foldhash::{HashMap, quality::FixedState};
use rayon::prelude::*;

use super::Experiment;
use crate::{
    input::{Batch, Class, Column, ColumnType, counted, quoted},
    math::random::SplitMix,
    validate::Evaluation,
};

/// Columns are judged on a sample of about this many cells, within these numbers of rows.
const SAMPLE_CELLS: usize = 1 << 20;
const FEWEST_ROWS: usize = 30;
const MOST_ROWS: usize = 10_000;

/// A random sample of the rows that pass by, without their texts.
pub struct RowSample {
    /// Each with its class.
    rows: Vec<(Vec<f64>, usize)>,
    seen: usize,
    random: SplitMix,
}

impl RowSample {
    pub fn new() -> Self {
        Self { rows: Vec::new(), seen: 0, random: SplitMix(0) }
    }

    pub fn add(&mut self, batch: &Batch) {
        let records = batch.records();
        let most = (SAMPLE_CELLS / records.ncols().max(1)).clamp(10 * FEWEST_ROWS, MOST_ROWS);
        for (values, &class) in records.rows().into_iter().zip(&batch.labels) {
            self.seen += 1;
            // Moving the row that was there to the end keeps the sample in random order.
            let place = self.random.below(self.seen);
            if place < most {
                self.rows.push((values.to_vec(), class));
                let last = self.rows.len() - 1;
                self.rows.swap(place, last);
                self.rows.truncate(most);
            }
        }
    }

    /// The cells of a column in ascending order.
    fn column(&self, column: usize) -> Vec<Cell> {
        let mut cells: Vec<Cell> =
            self.rows.iter().map(|(values, class)| (values[column], *class)).collect();
        cells.sort_by(|a, b| a.0.total_cmp(&b.0));
        cells
    }

    /// Notes on the first few columns that give the label away.
    pub fn leaks(&self, columns: &[Column]) -> Vec<String> {
        let is_leak = |(index, column): &(usize, &Column)| {
            gives_away(&self.column(*index), column.kind == ColumnType::Category)
        };
        let note = |(_, column): (usize, &Column)| {
            format!(
                "column {} alone gives the label away; if new rows will not have it, train with --ignore",
                quoted(&column.name)
            )
        };
        columns.iter().enumerate().filter(is_leak).take(3).map(note).collect()
    }
}

impl Experiment {
    /// Notes on copies of a row in different folds, and on a column that gives the label away.
    pub fn cautions(&self, evaluation: &Evaluation<Class>) -> Vec<String> {
        let batch = &self.rows.batch;
        let columns = self.schema.cells();
        let mut sample = RowSample::new();
        sample.add(batch);
        let mut notes = sample.leaks(columns);
        let chance = |column| {
            chance_of_a_match(sample.column(column).chunk_by(is_same_value).map(<[_]>::len))
        };
        let sources = (0..columns.len()).filter(|&column| columns[column].part_of.is_none());
        let chance_of_a_copy =
            if batch.texts.is_empty() { sources.map(chance).product() } else { 0.0 };
        // A few columns of a few values must repeat, and new rows will too. Chance must give
        // under half the share that is noted, or it would often reach that.
        if chance_of_a_copy * (self.rows() as f64) < 0.005 {
            let copies = self.copies_across_folds(evaluation);
            if copies > 0 && 100 * copies >= self.rows() {
                notes.push(format!("{} of {} have a copy in another fold, which flatters the scores; remove duplicates, or keep them together with --group", counted(copies, "row"), self.rows()));
            }
        }
        notes
    }

    fn copies_across_folds(&self, evaluation: &Evaluation<Class>) -> usize {
        let batch = &self.rows.batch;
        let records = self.rows.batch.records();
        let key_of = |bits: &mut Vec<u64>, row: usize| {
            bits.clear();
            bits.extend(records.row(row).iter().map(|value| value.to_bits()));
            bits.extend(
                batch.texts.iter().map(|texts| FixedState::default().hash_one(&texts[row])),
            );
            FixedState::default().hash_one((&bits, batch.labels[row]))
        };
        let keys: Vec<u64> = (0..self.rows()).into_par_iter().map_init(Vec::new, key_of).collect();
        let mut seen = HashMap::<u64, (usize, usize, bool)>::default();
        for (fold, row) in evaluation.folds_of_rows().filter(|&(_, row)| row < self.rows()) {
            let (first_fold, rows, is_spread) = seen.entry(keys[row]).or_insert((fold, 0, false));
            *rows += 1;
            *is_spread |= fold != *first_fold;
        }
        seen.values().filter(|(.., is_spread)| *is_spread).map(|(_, rows, _)| rows).sum()
    }
}

/// A value and its row's class.
type Cell = (f64, usize);

fn is_same_value(a: &Cell, b: &Cell) -> bool {
    a.0.to_bits() == b.0.to_bits()
}

/// The chance that two different rows are in the same group, given the sizes of the groups.
fn chance_of_a_match(sizes: impl Iterator<Item = usize>) -> f64 {
    let (rows, pairs) =
        sizes.fold((0, 0), |(rows, pairs), size| (rows + size, pairs + size * (size - 1)));
    pairs as f64 / (rows * rows.saturating_sub(1)).max(1) as f64
}

/// Whether neighbours in the order of a column nearly always share their class.
fn gives_away(sorted: &[Cell], is_category: bool) -> bool {
    let mut classes: Vec<usize> = sorted.iter().map(|cell| cell.1).collect();
    classes.sort_unstable();
    let sizes = || classes.chunk_by(PartialEq::eq).map(<[_]>::len);
    let neighbours =
        || sorted.windows(2).filter(|pair| !is_category || is_same_value(&pair[0], &pair[1]));
    let pairs = neighbours().count();
    let changes = neighbours().filter(|pair| pair[0].1 != pair[1].1).count();
    let by_chance = (1.0 - chance_of_a_match(sizes())) * pairs as f64;
    let unavoidable = if is_category { 0 } else { sizes().count().saturating_sub(1) };
    let is_enough =
        by_chance >= (FEWEST_ROWS / 2 + 2 * unavoidable) as f64 && 2 * pairs >= sorted.len();
    is_enough && changes.saturating_sub(unavoidable) as f64 <= 0.04 * by_chance
}
