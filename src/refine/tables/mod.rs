//! The model of columns: naive Bayes with a weight for each, and tables of what it gets wrong.
//!
//! | Job | Where |
//! |---|---|
//! | the parts of the model | `column`, `table` |
//! | the rows and columns to fit on | `choose`, `binning`, `sample` |
//! | the fit | `fit`, `settings`, `start`, `boost`, `draw`, `search` |
//! | new classes and categories; other models; files | `rearrange`, `merge`, `check` |
//! | many rows at once; reasons | `blocks`, `credit` |

mod binning;
mod blocks;
mod boost;
#[cfg(feature = "serde")]
mod check;
mod choose;
mod column;
mod credit;
mod draw;
mod fit;
mod merge;
mod rearrange;
mod sample;
mod search;
mod settings;
mod start;
mod table;
#[cfg(test)]
mod tests;

pub use blocks::Scorer;
pub use choose::{MOST_COLUMNS, choose};
pub use column::{Coding, Column, GAP};
pub use credit::Credit;
pub use fit::{fit, sample_of};
pub use table::{Question, Table};

use super::examples::Example;
use crate::kernels::{rows::Precision, vectors::add_times};

/// A row moves each of its cells by this rate, over the cell's rows and so many more.
const STEP_RATE: f32 = 0.7;
const STEP_DAMPING: f32 = 30.0;
/// All its cells together move its score by at most so many times its gradient.
const MOST_REACH: f32 = 3.0;

/// A fit learns next to nothing of a class with fewer rows.
const FEWEST_ROWS: f64 = 10.0;

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct Tables {
    /// The weight of a usual row in the fit. All counts are in this measure, so that a table says no
    /// more for holding every row twice.
    pub row_weight: f64,
    /// The weight that each class had in the fit.
    pub fitted: Vec<f64>,
    /// The number of fits whose mean the tables are. They share each step.
    pub members: u32,
    /// Whether the fit could make tables of several columns.
    pub pairs: bool,
    /// The cells that nearly all rows of the fit had at least.
    pub usual_cells: usize,
    /// For a row with a share of those, the tables count by this power of that share.
    pub fading: f64,
    /// In ascending order of their indices.
    pub columns: Vec<Column>,
    pub tables: Vec<Table>,
}

impl Default for Tables {
    fn default() -> Self {
        let (fitted, columns, tables) = Default::default();
        Self {
            row_weight: 1.0,
            members: 1,
            fitted,
            pairs: true,
            usual_cells: 0,
            fading: 1.0,
            columns,
            tables,
        }
    }
}

/// How a row's score is made up, given its gaps.
///
/// Related columns share their weight, so those that are left would say too little. The fewer they
/// are, the more each speaks for itself, as in a plain model.
#[derive(Clone, Copy)]
struct Blend {
    /// Of the weighted evidence and the tables.
    refined: f64,
    /// Of the evidence as it is.
    alone: f64,
}

impl Tables {
    pub fn indices(&self) -> Vec<usize> {
        self.columns.iter().map(|column| column.index).collect()
    }

    /// For each class, whether it came late: the fit had few rows of it or none, and most came since.
    pub fn late_classes(&self, class_weights: &[f64]) -> Vec<bool> {
        let is_late = |(&fitted, &weight): (&f64, &f64)| {
            fitted < FEWEST_ROWS * self.row_weight && weight > 2.0 * fitted
        };
        self.fitted.iter().zip(class_weights).map(is_late).collect()
    }

    /// Overwrites `codes` with those of a row, which has a value for each column.
    pub fn code(&self, values: &[f64], precision: Precision, codes: &mut Vec<u32>) {
        let code = |(column, &value): (&Column, _)| column.coding.code(value, precision);
        codes.clear();
        codes.extend(self.columns.iter().zip(values).map(code));
    }

    /// A row's cell in each table that has answers for its codes.
    pub fn cells(&self, codes: &[u32]) -> impl Iterator<Item = Option<usize>> {
        self.tables.iter().map(|table| table.cell(codes))
    }

    /// Overwrites the score of each class, for a row with these codes and [`cells`](Self::cells).
    pub fn score(
        &self,
        codes: &[u32],
        cells: impl Iterator<Item = Option<usize>>,
        buffer: &mut Vec<usize>,
        scores: &mut [f64],
    ) {
        scores.fill(0.0);
        for (column, &code) in self.columns.iter().zip(codes) {
            for (score, evidence) in scores.iter_mut().zip(column.evidence(code)) {
                *score += f64::from(column.weighted(evidence));
            }
        }
        for (table, cell) in self.tables.iter().zip(cells) {
            table.add_value(cell, codes, buffer, scores);
        }
        self.allow_for_gaps(codes.iter().copied(), scores);
    }

    /// `None` if the row has cells enough.
    fn blend(&self, codes: impl Iterator<Item = u32>) -> Option<Blend> {
        let present = codes.filter(|&code| code != GAP).count();
        (present < self.usual_cells).then(|| {
            let share = present as f64 / self.usual_cells as f64;
            let refined = share.powf(self.fading);
            // Columns that speak for themselves repeat each other, and more so the more they are.
            Blend { refined, alone: (1.0 - refined) * (present.max(1) as f64).powf(-share / 2.0) }
        })
    }

    fn allow_for_gaps(&self, codes: impl Iterator<Item = u32> + Clone, scores: &mut [f64]) {
        let Some(blend) = self.blend(codes.clone()) else { return };
        scores.iter_mut().for_each(|score| *score *= blend.refined);
        for (column, code) in self.columns.iter().zip(codes) {
            for (score, evidence) in scores.iter_mut().zip(column.evidence(code)) {
                *score += blend.alone * evidence;
            }
        }
    }

    /// Moves a row's cells down the `gradients` of its loss, the less the more rows they have.
    pub fn step(&mut self, cells: &[Option<usize>], weight: f64, gradients: &[f32]) {
        let weight = (weight / self.row_weight).min(1e6) as f32;
        let rate = STEP_RATE / self.members as f32;
        let length = |rows: f32| rate * weight / (rows + STEP_DAMPING);
        let mut reach = 0.0;
        for (table, cell) in self.tables.iter_mut().zip(cells) {
            let Some(cell) = *cell else { continue };
            table.rows[cell] += weight;
            reach += length(table.rows[cell]);
        }
        // Many small cells would together take the row's score far beyond its label.
        let restraint = 1.0 / (1.0 + reach / MOST_REACH);
        for (table, cell) in self.tables.iter_mut().zip(cells) {
            let Some(cell) = *cell else { continue };
            let length = restraint * length(table.rows[cell]);
            add_times(&mut table.values[cell * gradients.len()..], -length, gradients);
        }
    }

    /// Counts rows for naive Bayes.
    pub fn count(&mut self, examples: &[Example]) {
        for example in examples {
            for (column, &value) in self.columns.iter_mut().zip(&example.cells) {
                let code = column.coding.code(value, Precision::Double);
                column.count(code, example.class, example.weight / self.row_weight);
            }
        }
    }

    pub fn round(&mut self) {
        for value in self.tables.iter_mut().flat_map(|table| &mut table.values) {
            *value = super::rounded(*value);
        }
    }
}
