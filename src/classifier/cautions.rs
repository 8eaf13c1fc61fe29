//! What in a file can make a cross-validated score look better than it is.

use std::hash::BuildHasher;

use foldhash::{HashMap, quality::FixedState};

use super::Experiment;
use crate::{
    input::{Class, ColumnType, counted, quoted},
    math::random::SplitMix,
    validate::Evaluation,
};

/// Columns are judged on a sample of about this many cells, within these numbers of rows.
const SAMPLE_CELLS: usize = 1 << 20;
const FEWEST_ROWS: usize = 30;
const MOST_ROWS: usize = 10_000;

impl Experiment {
    /// Notes on copies of a row in different folds, and on a column that gives the label away.
    pub fn cautions(&self, evaluation: &Evaluation<Class>) -> Vec<String> {
        let (batch, columns) = (&self.rows.batch, self.schema.cells());
        let mut sample: Vec<usize> = (0..self.rows()).collect();
        SplitMix(0).shuffle(&mut sample);
        sample.truncate((SAMPLE_CELLS / columns.len().max(1)).clamp(10 * FEWEST_ROWS, MOST_ROWS));
        let (mut notes, mut chance_of_a_copy) =
            (Vec::new(), f64::from(u8::from(batch.texts.is_empty())));
        for (column, values) in columns.iter().zip(batch.records().columns()) {
            let mut cells: Vec<Cell> =
                sample.iter().map(|&row| (values[row], batch.labels[row])).collect();
            cells.sort_by(|a, b| a.0.total_cmp(&b.0));
            chance_of_a_copy *= chance_of_a_match(cells.chunk_by(is_same_value).map(<[_]>::len));
            if notes.len() < 3 && gives_away(&cells, column.kind == ColumnType::Category) {
                notes.push(format!("column {} alone gives the label away; if new rows will not have it, leave it out with --ignore", quoted(&column.name)));
            }
        }
        // A few columns of a few values must repeat, and new rows will too.
        if chance_of_a_copy * (self.rows() as f64) < 0.01 {
            let copies = self.copies_across_folds(evaluation);
            if copies > 0 && 100 * copies >= self.rows() {
                notes.push(format!("{} of {} have a copy in another fold, which flatters the scores; remove duplicates, or keep them together with --group", counted(copies, "row"), self.rows()));
            }
        }
        notes
    }

    fn copies_across_folds(&self, evaluation: &Evaluation<Class>) -> usize {
        let (batch, records) = (&self.rows.batch, self.rows.batch.records());
        let (mut seen, mut bits) = (HashMap::<u64, (usize, usize, bool)>::default(), Vec::new());
        for (fold, row) in evaluation.folds_of_rows().filter(|&(_, row)| row < self.rows()) {
            bits.clear();
            bits.extend(records.row(row).iter().map(|value| value.to_bits()));
            bits.extend(
                batch.texts.iter().map(|texts| FixedState::default().hash_one(&texts[row])),
            );
            let key = FixedState::default().hash_one((&bits, batch.labels[row]));
            let (first_fold, rows, is_spread) = seen.entry(key).or_insert((fold, 0, false));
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
    let (pairs, changes) =
        (neighbours().count(), neighbours().filter(|pair| pair[0].1 != pair[1].1).count());
    let by_chance = (1.0 - chance_of_a_match(sizes())) * pairs as f64;
    let unavoidable = if is_category { 0 } else { sizes().count() - 1 };
    let is_enough =
        by_chance >= (FEWEST_ROWS / 2 + 2 * unavoidable) as f64 && 2 * pairs >= sorted.len();
    is_enough && changes.saturating_sub(unavoidable) as f64 <= 0.04 * by_chance
}
