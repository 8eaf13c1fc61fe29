//! All that is wrong with the columns of a file, so that one run names them.

use crate::{
    error::Error,
    input::log::{Log, quoted},
};

/// An error says what is wrong with so many columns, and only names the others.
const MOST_TOLD: usize = 8;

/// The line and the cause of the first fault of each column, and of the rows as a whole.
#[derive(Default)]
pub struct Faults(foldhash::HashMap<Option<usize>, (u64, String)>);

impl Faults {
    pub fn add(&mut self, line: u64, column: Option<usize>, cause: impl FnOnce() -> String) {
        self.0.entry(column).or_insert_with(|| (line, cause()));
    }

    pub fn join(&mut self, later: Self) {
        for (column, (line, cause)) in later.0 {
            self.add(line, column, || cause);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn error(self, names: &[String], log: &Log) -> Error {
        let mut faults: Vec<_> = self.0.into_iter().collect();
        faults.sort_by_key(|&(column, (line, _))| (line, column));
        let mut faults =
            faults.into_iter().map(|(column, fault)| (column.map(|at| &*names[at]), fault));
        let (first_column, (first_line, mut cause)) = faults.next().unwrap_or_default();
        for (told, (column, (line, more))) in (1..).zip(faults) {
            let column = column.map_or(String::new(), |name| format!(", column {}", quoted(name)));
            let more = if told < MOST_TOLD { format!(": {more}") } else { String::new() };
            cause += &format!(". Also line {line}{column}{more}");
        }
        log.error(Some(first_line), first_column, cause)
    }
}
