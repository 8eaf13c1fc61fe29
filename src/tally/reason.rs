//! What speaks for a class, before it is put in words.

use crate::numbers::{interval, short};

/// The values of a column that share a term.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Span {
    /// Above the first number, and up to the second.
    Between(f64, f64),
    Category(f64),
    Present(bool),
    /// A gap, or a category that the model has not seen.
    Missing,
}

impl Span {
    /// Such as `age 30–45`. `category` names a code.
    pub fn in_words(self, name: &str, category: impl Fn(f64) -> Option<String>) -> String {
        match self {
            Self::Between(below, top) => interval(name, (below, top)),
            Self::Category(code) => {
                format!("{name} = {}", category(code).unwrap_or_else(|| short(code)))
            }
            Self::Present(is_present) => {
                format!("{name} = {}", if is_present { "yes" } else { "no" })
            }
            Self::Missing => format!("{name} missing"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ColumnSpan {
    pub column: usize,
    pub span: Span,
}

/// What a share of some log-odds is about.
#[derive(Clone, Debug)]
pub enum Evidence {
    /// One value in a plain model, with the edges of its bin if it has one.
    Cell { field: usize, column: usize, bin: Option<(f64, f64)> },
    /// A word, or a column of counts, in a refined model.
    Word { field: usize, column: usize },
    /// A word or phrase of one message in a refined model, with the runs of characters in it. The
    /// column is that of its first token. Beside other columns, it is a whole text.
    Phrase { field: usize, column: usize, phrase: String },
    /// Some values of one column in a refined model.
    Span(ColumnSpan),
}

impl Evidence {
    pub fn column(&self) -> usize {
        match self {
            Self::Cell { column, .. } | Self::Word { column, .. } | Self::Phrase { column, .. } => {
                *column
            }
            Self::Span(span) => span.column,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Reason {
    pub evidence: Evidence,
    /// That of its column, or the count of its word.
    pub value: f64,
    pub log_odds: f64,
}

/// Which log-odds to take apart.
#[derive(Clone, Copy)]
pub struct Question {
    pub row: usize,
    pub class: usize,
    pub against: usize,
    /// Whether a plain model also lists the zeros of a sparse row.
    pub lists_zeros: bool,
}

/// Some log-odds in parts that add up.
pub struct Shares {
    pub prior: f64,
    pub reasons: Vec<Reason>,
}

/// Keeps the `count` reasons that speak most for a class. Of equal ones, the first stay.
fn keep_strongest(reasons: &mut Vec<Reason>, count: usize) {
    reasons.sort_by(|a, b| b.log_odds.total_cmp(&a.log_odds));
    reasons.truncate(count);
}

/// The strongest of very many reasons, in little memory.
#[derive(Clone)]
pub struct Strongest {
    count: usize,
    reasons: Vec<Reason>,
}

impl Strongest {
    pub fn new(count: usize) -> Self {
        Self { count, reasons: Vec::new() }
    }

    pub fn offer(&mut self, reason: Reason) {
        self.reasons.push(reason);
        if self.reasons.len() / 4 > self.count {
            keep_strongest(&mut self.reasons, self.count);
        }
    }

    pub fn finish(mut self) -> Vec<Reason> {
        keep_strongest(&mut self.reasons, self.count);
        self.reasons
    }
}

/// What one column of a refined model contributes across its range, on average over the others.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Effect {
    /// The index of the column.
    pub column: usize,
    /// Its name.
    pub name: String,
    /// How far it moves the log-odds of a class, on average over the classes and the training rows.
    pub importance: f64,
    /// Its bins in ascending order or its categories, then any gaps, in words such as `age 30–45`.
    pub values: Vec<String>,
    /// The share of the training rows that had each of `values`.
    pub shares: Vec<f64>,
    /// For each of `values` and each class: what it adds to the log-odds of that class against the
    /// others, compared with an average row.
    pub log_odds: Vec<Vec<f64>>,
}
