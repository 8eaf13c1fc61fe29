//! The overrides for every guess about a file.

use super::schema::ColumnType;
use crate::error::{Error, Result, named_variants};

/// What separates the cells of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Delimiter {
    /// One ASCII character.
    Byte(u8),
    /// Runs of spaces and tabs.
    Spaces,
    /// Nothing: each line is one cell.
    None,
}

impl std::str::FromStr for Delimiter {
    type Err = Error;

    /// Takes a single character, or `tab`, `space` or `none`.
    fn from_str(text: &str) -> Result<Self> {
        match (text, text.as_bytes()) {
            ("tab" | "\\t", _) => Ok(Self::Byte(b'\t')),
            ("space" | " ", _) => Ok(Self::Spaces),
            ("none", _) => Ok(Self::None),
            (_, &[byte]) => Ok(Self::Byte(byte)),
            _ => {
                Err(Error::parameter("delimiter", text, "one ASCII character, tab, space or none"))
            }
        }
    }
}

/// What a `"` at the start of a cell means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Quotes {
    /// It opens a quoted cell, which may span lines.
    Standard,
    /// It opens a quoted cell if that closes properly on the same line, and is text otherwise.
    Line,
    /// It is text.
    None,
}
named_variants!(Quotes, "quotes": Standard = "standard", Line = "line", None = "none");

/// How to read a file. Whatever is not set is guessed.
///
/// A column is given by its name or, if no column has that name, by its position from 1.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct ReadOptions {
    pub(super) label: Option<String>,
    pub(crate) ignored: Vec<String>,
    pub(super) types: Vec<(String, ColumnType)>,
    pub(super) delimiter: Option<Delimiter>,
    pub(super) quotes: Option<Quotes>,
    pub(super) header: Option<bool>,
    pub(super) skip_lines: Option<usize>,
    pub(super) decimal_comma: Option<bool>,
    pub(super) day_first: Option<bool>,
    pub(super) encoding: Option<String>,
    pub(super) missing: Option<Vec<String>>,
    pub(crate) keep_case: bool,
    pub(super) all_columns: bool,
    pub(crate) weight: Option<String>,
    /// Whether the weights are numbers of cases.
    pub(crate) are_cases: bool,
    pub(crate) ids: Vec<String>,
    pub(crate) group: Option<String>,
    pub(crate) order: Option<String>,
    pub(crate) force: bool,
}

impl ReadOptions {
    /// Guesses everything.
    pub fn new() -> Self {
        Self::default()
    }

    /// The column of labels, or `last`. By default it is the one named `label`, `class`, `target` or
    /// `y`, or else the one of the first and the last that could hold classes.
    pub fn label(self, column: impl Into<String>) -> Self {
        Self { label: Some(column.into()), ..self }
    }

    /// A column of messages. Those named so, each with a vocabulary of its own, are the only
    /// features unless [`all_columns`](Self::all_columns) is set.
    pub fn text(self, column: impl Into<String>) -> Self {
        self.column_type(column, ColumnType::Text)
    }

    /// Whether to use the other columns beside those that [`text`](Self::text) names.
    pub fn all_columns(self, all_columns: bool) -> Self {
        Self { all_columns, ..self }
    }

    /// A column that says how much each row counts. In validation, a row stays whole in one fold.
    pub fn weight(self, column: impl Into<String>) -> Self {
        Self { weight: Some(column.into()), are_cases: false, ..self }
    }

    /// In place of [`weight`](Self::weight): a column that says how many separate cases each row stands
    /// for, as in a contingency table. Validation deals them to the folds apart.
    pub fn cases(self, column: impl Into<String>) -> Self {
        Self { are_cases: true, ..self.weight(column) }
    }

    /// A column to carry through to written predictions. In training it is no feature.
    pub fn id(mut self, column: impl Into<String>) -> Self {
        self.ids.push(column.into());
        self
    }

    /// A column whose rows of one value stay in one fold of an
    /// [`Experiment`](crate::classifier::Experiment). It is no feature.
    pub fn group(self, column: impl Into<String>) -> Self {
        Self { group: Some(column.into()), ..self }
    }

    /// A column of numbers or dates that orders the rows for a split by time. It is no feature.
    pub fn order(self, column: impl Into<String>) -> Self {
        Self { order: Some(column.into()), ..self }
    }

    /// Whether a model learns the rows even if a column seems to be in other units than it knows.
    pub fn force(self, force: bool) -> Self {
        Self { force, ..self }
    }

    pub(super) fn names_text(&self) -> bool {
        self.types.iter().any(|(_, kind)| kind.is_text())
    }

    /// The columns that are passed on as they are.
    pub(super) fn carried(&self) -> impl Iterator<Item = &String> + Clone {
        self.ids.iter().chain(&self.group).chain(&self.order)
    }

    /// Every column that an option names.
    pub(super) fn named(&self) -> impl Iterator<Item = &String> {
        let typed = self.types.iter().map(|(column, _)| column);
        self.label
            .iter()
            .chain(&self.ignored)
            .chain(typed)
            .chain(&self.weight)
            .chain(self.carried())
    }

    /// Leaves a column out. For a trained model, its values are missing, and it need not be there.
    pub fn ignore(mut self, column: impl Into<String>) -> Self {
        self.ignored.push(column.into());
        self
    }

    /// Sets the type of a column, and keeps it even if it looks like an id.
    pub fn column_type(mut self, column: impl Into<String>, kind: ColumnType) -> Self {
        self.types.push((column.into(), kind));
        self
    }

    /// What separates cells.
    pub fn delimiter(self, delimiter: Delimiter) -> Self {
        Self { delimiter: Some(delimiter), ..self }
    }

    /// What double quotes mean.
    pub fn quotes(self, quotes: Quotes) -> Self {
        Self { quotes: Some(quotes), ..self }
    }

    /// Whether the first row names the columns.
    pub fn header(self, header: bool) -> Self {
        Self { header: Some(header), ..self }
    }

    /// The number of lines above the table. No other line is then taken for a title.
    pub fn skip_lines(self, lines: usize) -> Self {
        Self { skip_lines: Some(lines), ..self }
    }

    /// Whether numbers are written `1,5` rather than `1.5`.
    pub fn decimal_comma(self, decimal_comma: bool) -> Self {
        Self { decimal_comma: Some(decimal_comma), ..self }
    }

    /// Whether `1/2/2024` is the first of February.
    pub fn day_first(self, day_first: bool) -> Self {
        Self { day_first: Some(day_first), ..self }
    }

    /// The encoding, by a label such as `utf-8`, `windows-1250` or `shift_jis`.
    pub fn encoding(self, label: impl Into<String>) -> Self {
        Self { encoding: Some(label.into()), ..self }
    }

    /// What stands for a missing value, in any case, instead of `NA`, `N/A`, `NaN`, `?`, `null` and
    /// a spreadsheet's errors. An empty cell always does.
    pub fn missing(self, markers: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { missing: Some(markers.into_iter().map(Into::into).collect()), ..self }
    }

    /// Whether labels and categories that differ only in case stay apart.
    pub fn keep_case(self, keep_case: bool) -> Self {
        Self { keep_case, ..self }
    }
}
