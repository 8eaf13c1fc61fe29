//! Rows of nothing but delimiters. Among other rows they are records, and keep their place. Below
//! the last, they are what a spreadsheet leaves behind.

use std::ops::Range;

use super::PredictedRow;
use crate::{
    error::Result,
    input::{Class, counted},
};

#[derive(Default)]
pub struct BareRows {
    held: Vec<Range<u64>>,
    released: Option<(u64, usize)>,
    /// All such rows get the same answer.
    class: Class,
    probabilities: Vec<f64>,
    log_odds: Vec<f64>,
    top: Vec<usize>,
    is_sure: bool,
    ids: usize,
}

impl BareRows {
    pub fn hold(&mut self, row: PredictedRow) {
        if self.probabilities.is_empty() {
            self.class = row.class.clone();
            self.is_sure = row.is_sure;
            self.ids = row.ids.len();
            self.probabilities = row.probabilities.to_vec();
            self.log_odds = row.log_odds.to_vec();
            self.top = row.top.to_vec();
        }
        match self.held.last_mut().filter(|lines| lines.end == row.line) {
            Some(lines) => lines.end += 1,
            None => self.held.push(row.line..row.line + 1),
        }
    }

    /// Visits the rows that were held, since another row has come.
    pub fn release(&mut self, mut visit: impl FnMut(PredictedRow) -> Result<()>) -> Result<()> {
        let Self { held, released, class, probabilities, log_odds, top, is_sure, ids } = self;
        for line in held.drain(..).flatten() {
            released.get_or_insert((line, 0)).1 += 1;
            let ids = &vec![""; *ids];
            visit(PredictedRow {
                line,
                ids,
                class,
                probabilities,
                log_odds,
                top,
                is_sure: *is_sure,
                reasons: Vec::new(),
            })?;
        }
        Ok(())
    }

    pub fn notes(&self) -> impl Iterator<Item = String> {
        let scored = self.released.map(|(line, rows)| {
            format!(
                "gave the prior to {} of empty cells, first on line {line}",
                counted(rows, "row")
            )
        });
        let skipped = self.held.first().map(|lines| {
            format!("skipped the rows of empty cells at the end, from line {}", lines.start)
        });
        scored.into_iter().chain(skipped)
    }
}
