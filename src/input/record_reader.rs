//! One record as a row of a trained model, at a cost that does not grow with its categories.

use super::{
    ColumnType, Log, Names, Record, Schema,
    cell::{Spelling, tidy, tidy_word},
    quoted,
};
use crate::error::Result;

#[derive(Clone, Debug)]
pub struct RecordReader {
    spelling: Spelling,
    categories: Vec<Names>,
}

pub struct RecordRow<'r> {
    /// For each column, as it was given.
    pub cells: Vec<&'r str>,
    /// The columns that are not text. A category that the model has not seen is a gap.
    pub values: Vec<f64>,
    pub texts: Vec<String>,
}

/// A text as a model with this schema cuts it into words.
pub fn message(cell: &str, _schema: &Schema) -> String {
    #[cfg(feature = "mail")]
    if _schema.is_mail() {
        return super::mail::decode(cell.as_bytes(), &[], _schema).text;
    }
    tidy(cell.into()).into_owned()
}

impl RecordReader {
    pub fn new(schema: &Schema) -> Self {
        Self {
            spelling: schema.spelling(),
            categories: schema.all_categories().into_iter().map(Names::frozen).collect(),
        }
    }

    pub fn read<'r>(&self, record: &'r Record, schema: &Schema) -> Result<RecordRow<'r>> {
        let refuse = |column, cause| Log::new("records").error(Some(1), column, cause);
        let cells = record.cells(schema).map_err(|cause| refuse(None, cause))?;
        let mut values = Vec::with_capacity(self.categories.len());
        for ((column, names), &cell) in schema.columns.iter().zip(&self.categories).zip(&cells) {
            // Most numbers need no tidying, and no default marker of missing values is one.
            let is_plain = column.kind == ColumnType::Number && self.spelling.missing.is_none();
            if is_plain && let Some(value) = self.spelling.number(cell) {
                values.push(value);
                continue;
            }
            let cell = tidy_word(cell);
            let value = match column.kind {
                ColumnType::Category if !self.spelling.is_missing(&cell) => {
                    Some(names.look_up(&cell).map_or(f64::NAN, |code| code as f64))
                }
                kind => self.spelling.value(&cell, kind),
            };
            let cause = || format!("{} is not {}", quoted(&cell), column.kind.expected());
            values.push(value.ok_or_else(|| refuse(Some(&column.name), cause()))?);
        }
        let texts = cells[values.len()..].iter().map(|cell| message(cell, schema)).collect();
        Ok(RecordRow { cells, values, texts })
    }
}
