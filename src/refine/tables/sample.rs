//! The rows that tables are fitted on, coded column by column.

use std::ops::Range;

use super::column::{Coding, Column, GAP};
use crate::{
    kernels::rows::Precision,
    refine::examples::{Example, units},
};

/// The rows that a thread takes at a time. Their sums are added in order, so threads change no bit.
pub const CHUNK_ROWS: usize = 1 << 13;
/// A category of fewer rows is asked about as a gap is, and so as a new category will be.
const FEWEST_ROWS: usize = 3;
/// Fewer gaps than this teach too little about the rows that have them.
const FEWEST_GAPS: usize = 10;
/// A group of up to so many rows weighs as one, since they may be near copies. Larger ones seldom are.
const LARGEST_GROUP: usize = 8;

/// A column as the questions see it.
pub struct Binned {
    /// For each row: its code, or that of a gap if its category is rare.
    pub bins: Vec<u8>,
    /// The rows in each bin.
    pub rows: Vec<usize>,
    pub commonest: usize,
    pub is_category: bool,
}

impl Binned {
    fn new(coding: &Coding, codes: &[u32]) -> Self {
        let is_category = matches!(coding, Coding::Categories(_));
        let mut rows = vec![0; coding.codes()];
        for &code in codes {
            rows[code as usize] += 1;
        }
        if is_category {
            let common = rows[1..].iter().take(u8::MAX.into()).take_while(|&&n| n >= FEWEST_ROWS);
            let rare: usize = rows.drain(1 + common.count()..).sum();
            rows[GAP as usize] += rare;
        }
        let bin = |&code: &u32| if (code as usize) < rows.len() { code as u8 } else { GAP as u8 };
        let commonest = (0..rows.len()).max_by_key(|&bin| rows[bin]).unwrap_or(0);
        Self { bins: codes.iter().map(bin).collect(), rows, commonest, is_category }
    }

    pub fn knows_gaps(&self) -> bool {
        self.rows[GAP as usize] >= FEWEST_GAPS
    }
}

pub struct Sample {
    pub classes: usize,
    /// The weight of a usual row, or of a usual group.
    pub row_weight: f64,
    /// The class of each row.
    pub labels: Vec<u32>,
    /// In usual rows.
    pub weights: Vec<f32>,
    /// Runs of whole units. The rows are in a random order.
    pub folds: Vec<Range<usize>>,
    /// These three have an item for each column. `codings` has its index in a row too.
    pub codings: Vec<(usize, Coding)>,
    pub codes: Vec<Vec<u32>>,
    pub binned: Vec<Binned>,
    /// The columns that have rows in several bins.
    pub varying: Vec<usize>,
}

impl Sample {
    /// `codings` are those of the examples' cells.
    pub fn new(
        examples: &[Example],
        classes: usize,
        folds: usize,
        codings: Vec<(usize, Coding)>,
    ) -> Self {
        let total: f64 = examples.iter().map(|example| example.weight).sum();
        let row_weight = total / units(examples).count().max(examples.len() / LARGEST_GROUP) as f64;
        let mut codes = vec![Vec::with_capacity(examples.len()); codings.len()];
        for example in examples {
            for ((codes, (_, coding)), &value) in codes.iter_mut().zip(&codings).zip(&example.cells)
            {
                codes.push(coding.code(value, Precision::Double));
            }
        }
        let bin = |((_, coding), codes): (&(usize, Coding), &Vec<u32>)| Binned::new(coding, codes);
        let binned: Vec<Binned> = codings.iter().zip(&codes).map(bin).collect();
        let varies = |own: &Binned| own.rows[own.commonest] < examples.len();
        Self {
            classes,
            row_weight,
            labels: examples.iter().map(|example| example.class as u32).collect(),
            weights: examples.iter().map(|example| (example.weight / row_weight) as f32).collect(),
            folds: cut_into_folds(examples, folds),
            varying: (0..binned.len()).filter(|&column| varies(&binned[column])).collect(),
            binned,
            codings,
            codes,
        }
    }

    pub fn rows(&self) -> usize {
        self.labels.len()
    }

    /// The counts of some rows in a column, for each code and then each class.
    pub fn count(&self, column: usize, rows: Range<usize>) -> Vec<f64> {
        let mut counts = vec![0.0; self.codings[column].1.codes() * self.classes];
        for row in rows {
            let code = self.codes[column][row] as usize;
            counts[code * self.classes + self.labels[row] as usize] += f64::from(self.weights[row]);
        }
        counts
    }

    pub fn column(&self, column: usize, counts: &[f64]) -> Column {
        let (index, coding) = &self.codings[column];
        Column::new(*index, coding.clone(), counts)
    }

    /// The cells that all but a twentieth of the rows have at least.
    pub fn usual_cells(&self) -> usize {
        let mut cells = vec![0; self.rows()];
        for column in &self.binned {
            for (cells, &bin) in cells.iter_mut().zip(&column.bins) {
                *cells += usize::from(u32::from(bin) != GAP);
            }
        }
        *cells.select_nth_unstable(self.rows() / 20).1
    }
}

/// Fewer units than folds are a fold each.
fn cut_into_folds(examples: &[Example], folds: usize) -> Vec<Range<usize>> {
    let mut starts = vec![0];
    for unit in units(examples) {
        starts.push(starts[starts.len() - 1] + unit.len());
    }
    let units = starts.len() - 1;
    let folds = folds.min(units);
    (0..folds)
        .map(|fold| starts[fold * units / folds]..starts[(fold + 1) * units / folds])
        .collect()
}
