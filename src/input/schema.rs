//! The columns of a table, as a model remembers them.

use serde::{Deserialize, Serialize};

use super::{Names, cell::Spelling};
use crate::error::named_variants;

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
    /// A date such as `2024-01-31`, read as a number of days. It is never guessed.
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

    /// What a cell has to be, for a message.
    pub(super) fn expected(self) -> &'static str {
        match self {
            Self::Flag => "yes or no, or 1 or 0",
            Self::Date => "a date written as 2024-01-31",
            _ => "a finite number",
        }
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
    pub has_header: bool,
    pub keep_case: bool,
    /// The markers of missing values, if not the usual ones.
    pub missing: Option<Vec<String>>,
}

impl Schema {
    /// A table with a header, and the label first.
    pub fn of_columns(label: &str, columns: impl Iterator<Item = (String, ColumnType)>) -> Self {
        let column =
            |(position, (name, kind))| Column { name, position, kind, categories: Vec::new() };
        let columns: Vec<Column> = (2..).zip(columns).map(column).collect();
        Self {
            label: label.into(),
            label_position: 1,
            file_columns: columns.len() + 1,
            columns,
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

    pub fn spelling(&self) -> Spelling {
        Spelling { missing: self.missing.clone(), ..Spelling::default() }
    }

    pub fn is_missing(&self, cell: &str) -> bool {
        self.spelling().is_missing(cell.trim())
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
