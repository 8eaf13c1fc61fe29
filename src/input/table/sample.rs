//! Rows at the start or the end of a file, to find the table among them.

use std::borrow::Cow;

use super::split::{Dialect, Splitter};
use crate::input::cell::{date, number::is_number, word::tidy};

/// A row that is not blank.
pub struct Row<'t> {
    /// Tidied.
    pub cells: Vec<String>,
    /// The row as it stands in the file, and the byte where it starts.
    pub source: &'t str,
    pub start: usize,
}

impl Row<'_> {
    /// The number of cells up to the last that is not empty.
    pub fn used(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    pub fn filled(&self) -> impl Iterator<Item = (usize, &str)> {
        self.cells.iter().map(String::as_str).enumerate().filter(|(_, cell)| !cell.is_empty())
    }

    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell)
    }

    pub fn has_values(&self) -> bool {
        self.cells.iter().any(|cell| is_quantity(cell))
    }

    pub fn end(&self) -> usize {
        self.start + self.source.len()
    }

    /// Whether it starts as a fuller one of some rows does, which shows it to be data.
    pub fn starts_like(&self, rows: &[Row]) -> bool {
        let Some((column, first)) = self.filled().next() else { return false };
        rows.iter().any(|row| row.cell(column) == first && row.used() > self.used())
    }
}

pub fn is_quantity(cell: &str) -> bool {
    is_number(cell) || date::read(cell).is_some()
}

/// The rows up to the first that cannot be split.
pub fn rows(dialect: Dialect, text: &str) -> impl Iterator<Item = Row<'_>> {
    let mut splitter = Splitter::new(dialect);
    let mut cells = Vec::new();
    let mut end = 0;
    let next = move || {
        let start = end;
        end +=
            splitter.split(&text[start..], true, &mut cells).ok().filter(|&length| length > 0)?;
        let cells = cells.iter().map(|cell| tidy(cell)).map(Cow::into_owned).collect();
        Some(Row { cells, source: &text[start..end], start })
    };
    std::iter::from_fn(next).filter(|row| row.used() > 0)
}

/// The commonest number of cells above 1, and the number of rows that have it.
pub fn usual_width(rows: &[Row]) -> (usize, usize) {
    let mut widths: Vec<usize> = rows.iter().map(|row| row.cells.len()).collect();
    widths.retain(|&width| width > 1);
    widths.sort_unstable();
    let runs = widths.chunk_by(PartialEq::eq).map(|run| (run[0], run.len()));
    runs.max_by_key(|&(_, rows)| rows).unwrap_or((1, 0))
}
