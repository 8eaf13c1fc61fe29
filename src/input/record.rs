//! Rows in memory.

use std::fmt::Display;

use super::{
    Log, Purpose, ReadOptions,
    batch::{Chunk, ChunkWriter},
    cell::{Spelling, tidy},
    listed, quoted,
    source::{ChunkSource, Head, Origin},
};
use crate::error::Result;

/// One row for a [`Classifier`](crate::classifier::Classifier): named values, or one message.
///
/// A value is read as the same text in a file would be. A column that is not given is missing.
///
/// ```
/// use linfa_tally::input::Record;
///
/// let bird = Record::new().with("island", "Dream").with("bill_length_mm", 49.5);
/// let spam = Record::from("You have won!\nCall now.").labelled("spam");
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Record {
    /// No name stands for the model's only text.
    values: Vec<(Option<String>, String)>,
    label: String,
}

impl Record {
    /// A row with every value missing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the value of a column.
    pub fn with(mut self, column: impl Into<String>, value: impl Display) -> Self {
        self.values.push((Some(column.into()), value.to_string()));
        self
    }

    /// Sets the class, to learn from or to evaluate on.
    pub fn labelled(self, class: impl Display) -> Self {
        Self { label: class.to_string(), ..self }
    }
}

/// The whole string is one message, whatever it holds.
impl From<&str> for Record {
    fn from(message: &str) -> Self {
        Self { values: vec![(None, message.into())], ..Self::default() }
    }
}

impl From<String> for Record {
    fn from(message: String) -> Self {
        message.as_str().into()
    }
}

impl ChunkSource for Option<Chunk> {
    fn next(&mut self, _log: &mut Log) -> Result<Option<Chunk>> {
        Ok(self.take())
    }
}

impl Origin for Vec<Record> {
    fn open<'s>(
        &'s mut self,
        _options: &'s ReadOptions,
        purpose: Purpose<'s>,
        log: &mut Log,
    ) -> Result<(Head, Box<dyn ChunkSource + 's>)> {
        let Some(schema) = purpose.known().map(|known| known.schema) else {
            return Err(log.error(
                None,
                None,
                "records in memory need the columns of a trained model",
            ));
        };
        let names = || schema.columns.iter().map(|column| &*column.name);
        let spelling = Spelling { missing: schema.missing.clone(), ..Spelling::default() };
        let mut rows = ChunkWriter::new(schema, 0, &spelling);
        for (line, Record { values, label }) in (1..).zip(&*self) {
            let mut cells = vec![""; schema.columns.len()];
            for (name, value) in values {
                let place = match name {
                    Some(name) => names().position(|known| known == name).or_else(|| {
                        names().position(|known| known.to_lowercase() == name.to_lowercase())
                    }),
                    None => (schema.texts().len() == 1).then_some(schema.cells().len()),
                };
                let what = name.as_deref().map_or("for a bare message".into(), quoted);
                let unknown = || {
                    log.error(
                        Some(line),
                        None,
                        format!("the model has no column {what}; it has {}", listed(names())),
                    )
                };
                cells[place.ok_or_else(unknown)?] = value;
            }
            if !rows.start_row(line, purpose.reads_labels().then(|| tidy(label.into()))) {
                return Err(log.error(Some(line), None, "this record has no label"));
            }
            for (feature, (column, &cell)) in schema.cells().iter().zip(&cells).enumerate() {
                rows.push(feature, column.kind, tidy(cell.into())).map_err(|cell| {
                    log.error(
                        Some(line),
                        Some(&column.name),
                        format!("{} is not {}", quoted(&cell), column.kind.expected()),
                    )
                })?;
            }
            for (texts, &cell) in rows.batch.texts.iter_mut().zip(&cells[schema.cells().len()..]) {
                #[cfg(feature = "mail")]
                if schema.is_mail() {
                    texts.push(super::mail::decode(cell.as_bytes(), &[]).text);
                    continue;
                }
                texts.push(tidy(cell.into()).into_owned());
            }
        }
        let head = Head { schema: schema.clone(), typed: Vec::new(), carried: Vec::new() };
        Ok((head, Box::new(Some(rows.finish()))))
    }
}
