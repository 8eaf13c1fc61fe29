//! The columns of a table, as a model remembers them, and what rows are read for.

use serde::{Deserialize, Serialize};

use super::{
    cell::word::is_missing,
    format::Format,
    names::{Class, Names},
};
use crate::error::named_variants;

pub const MOST_COLUMNS: usize = 100_000;
pub const MOST_CLASSES: usize = 5_000;

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ColumnType {
    /// Any finite number. Gaussian in a mixed model.
    Number,
    /// Present or absent: yes and no, y and n, true and false, 1 and 0. Bernoulli in a mixed model.
    Flag,
    /// One of a set of names. In records it is the name's index in [`Column::categories`].
    Category,
    /// A number that is not negative. A mixed model takes all such columns as one multinomial bag.
    /// It is never guessed.
    Count,
    /// A message.
    Text,
    /// A date, with or without a time of day. In records it is the days since 1970, in UTC.
    Date,
    /// Any finite number, cut into bins in a mixed model.
    Binned,
    /// An e-mail, decoded.
    Mail,
}
named_variants!(ColumnType, "column type": Number = "number", Flag = "flag", Category = "category", Count = "count", Text = "text", Date = "date", Binned = "binned", Mail = "mail");

impl ColumnType {
    pub(crate) fn is_text(self) -> bool {
        matches!(self, Self::Text | Self::Mail)
    }
}

/// A column that serves as a feature.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Column {
    /// Its name in the header, or `column 3` if it had none.
    pub name: String,
    /// Its place in the file, from 1.
    pub position: usize,
    /// What it holds.
    #[serde(rename = "type")]
    pub kind: ColumnType,
    /// The names of its categories, if it has any.
    pub categories: Vec<String>,
    #[serde(default, skip_serializing_if = "Format::is_empty")]
    pub(crate) format: Format,
    /// For a feature that is only a part of the file's column: that column's name, and the part.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) part_of: Option<(String, Part)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    Weekday,
    Month,
    Hour,
    /// Whether the cell holds this word in place of a value.
    Word(String),
}

impl Column {
    pub(super) fn new(name: String, position: usize, kind: ColumnType) -> Self {
        Self {
            name,
            position,
            kind,
            categories: Vec::new(),
            format: Format::default(),
            part_of: None,
        }
    }

    /// The name of the file's column that it is read from.
    pub(crate) fn source(&self) -> &str {
        self.part_of.as_ref().map_or(&self.name, |(source, _)| source)
    }

    /// Whether it is the weekday, month or hour of a date.
    pub(crate) fn is_calendar(&self) -> bool {
        matches!(self.part_of, Some((_, Part::Weekday | Part::Month | Part::Hour)))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Schema {
    pub label: String,
    /// From 1.
    pub label_position: usize,
    /// The features, with those of text last.
    pub columns: Vec<Column>,
    /// The number of columns in the training file, those left out included.
    pub file_columns: usize,
    /// The names of those that were left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unused: Vec<String>,
    pub has_header: bool,
    pub keep_case: bool,
    /// The markers of missing values, if not the usual ones.
    pub missing: Option<Vec<String>>,
}

impl Schema {
    /// A table with a header, and the label first.
    pub fn of_columns(label: &str, columns: impl Iterator<Item = (String, ColumnType)>) -> Self {
        let column = |(position, (name, kind))| Column::new(name, position, kind);
        let columns: Vec<Column> = (2..).zip(columns).map(column).collect();
        Self {
            label: label.into(),
            label_position: 1,
            file_columns: columns.len() + 1,
            columns,
            unused: Vec::new(),
            has_header: true,
            keep_case: false,
            missing: None,
        }
    }

    /// The features that are not text.
    pub fn cells(&self) -> &[Column] {
        &self.columns[..self.columns.partition_point(|column| !column.kind.is_text())]
    }

    pub fn texts(&self) -> &[Column] {
        &self.columns[self.cells().len()..]
    }

    /// The feature, if it is one text and nothing else.
    pub fn only_text(&self) -> Option<&Column> {
        self.texts().first().filter(|_| self.columns.len() == 1)
    }

    pub fn is_mail(&self) -> bool {
        self.only_text().is_some_and(|text| text.kind == ColumnType::Mail)
    }

    pub fn feature_names(&self) -> Vec<String> {
        self.columns.iter().map(|column| column.name.clone()).collect()
    }

    pub fn cell_names(&self) -> Vec<String> {
        self.cells().iter().map(|column| column.name.clone()).collect()
    }

    /// The features that are whole columns of a file.
    pub fn sources(&self) -> impl Iterator<Item = &Column> + Clone {
        self.columns.iter().filter(|column| column.part_of.is_none())
    }

    #[inline]
    pub fn is_missing(&self, cell: &str) -> bool {
        is_missing(cell, self.missing.as_deref())
    }

    pub fn all_categories(&self) -> Vec<Names> {
        (0..self.cells().len()).map(|column| self.categories(column)).collect()
    }

    pub fn categories(&self, column: usize) -> Names {
        Names::new(self.keep_case, self.columns[column].categories.iter().map(String::as_str))
    }
}

pub fn columns_of_type(columns: &[Column], kind: ColumnType) -> Vec<usize> {
    (0..columns.len()).filter(|&column| columns[column].kind == kind).collect()
}

/// The features that the model to be trained can take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Features {
    /// Each column as what it is.
    ByType,
    /// Those, and the weekday, month and hour of each date.
    WithCalendar,
    /// Each column as what it is, and no text.
    NoText,
    /// Numbers, flags and texts.
    Numbers,
    /// The same, but beside a text the family is that of the text, and the rest is by type.
    Counts,
    /// Every column but a text as categories.
    Categories,
}

/// The columns and classes of a trained model.
#[derive(Clone, Copy)]
pub struct Known<'a> {
    pub schema: &'a Schema,
    pub classes: &'a [Class],
}

#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    /// Find out what the columns are.
    Train(Features),
    /// Labelled rows with a model's columns. They may bring new categories.
    Update(Known<'a>),
    /// Labelled rows to score.
    Evaluate(Known<'a>),
    /// Every row to score.
    Predict(Known<'a>),
}

impl<'a> Purpose<'a> {
    pub fn known(self) -> Option<Known<'a>> {
        match self {
            Self::Train(_) => None,
            Self::Update(known) | Self::Evaluate(known) | Self::Predict(known) => Some(known),
        }
    }

    pub fn reads_labels(self) -> bool {
        !matches!(self, Self::Predict(_))
    }
}
