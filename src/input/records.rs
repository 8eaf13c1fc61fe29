//! Records in memory as a source of rows.

use std::io::Cursor;

use super::{
    ColumnType, Delimiter, Log, Purpose, Quotes, ReadOptions, Record, Schema,
    batch::{Chunk, ChunkWriter},
    cell::tidy,
    quoted,
    record_reader::message,
    source::{ChunkSource, Head, Origin},
    table::TableStream,
};
use crate::error::{Error, Result};

/// The column of messages that name none.
const BARE_TEXT: &str = "text";

pub struct Records {
    records: Vec<Record>,
    /// Made when the columns have to be found, so that they are found as those of a file are.
    table: Option<RecordTable>,
}

impl Records {
    pub fn new(records: Vec<Record>) -> Self {
        Self { records, table: None }
    }
}

impl Origin for Records {
    fn open<'s>(
        &'s mut self,
        options: &'s ReadOptions,
        purpose: Purpose<'s>,
        log: &mut Log,
    ) -> Result<(Head, Box<dyn ChunkSource + 's>)> {
        let unlabelled = self.records.iter().position(|record| record.label.trim().is_empty());
        if let Some(index) = unlabelled.filter(|_| purpose.reads_labels()) {
            return Err(log.error(Some(index as u64 + 1), None, "this record has no label"));
        }
        if let Some(known) = purpose.known() {
            let chunk = chunk_of(&self.records, known.schema, purpose.reads_labels(), log)?;
            let head =
                Head { schema: known.schema.clone(), typed: Vec::new(), carried: Vec::new() };
            return Ok((head, Box::new(Some(chunk))));
        }
        let RecordTable { stream, options, lines } =
            self.table.get_or_insert_with(|| RecordTable::new(&self.records, options));
        let (head, source) =
            stream.open(options, purpose, log).map_err(|error| lines.locate(error))?;
        Ok((head, Box::new(Renumbered { source, lines })))
    }

    fn rewind(&mut self) -> bool {
        self.table.as_mut().is_none_or(|table| table.stream.rewind())
    }
}

impl ChunkSource for Option<Chunk> {
    fn next(&mut self, _log: &mut Log) -> Result<Option<Chunk>> {
        Ok(self.take())
    }
}

/// The records as rows with the columns of a trained model.
fn chunk_of(records: &[Record], schema: &Schema, reads_labels: bool, log: &Log) -> Result<Chunk> {
    let spelling = schema.spelling();
    let mut rows = ChunkWriter::new(schema, 0, &spelling);
    for (line, record) in (1..).zip(records) {
        let cells = record.cells(schema).map_err(|cause| log.error(Some(line), None, cause))?;
        if !rows.start_row(line, reads_labels.then(|| tidy(record.label.as_str().into()))) {
            return Err(log.error(Some(line), None, "this record has no label"));
        }
        for (feature, (column, &cell)) in schema.cells().iter().zip(&cells).enumerate() {
            if let Err(cell) = rows.push(feature, column.kind, tidy(cell.into())) {
                let cause = format!("{} is not {}", quoted(&cell), column.kind.expected());
                return Err(log.error(Some(line), Some(&column.name), cause));
            }
        }
        for (texts, &cell) in rows.batch.texts.iter_mut().zip(&cells[schema.cells().len()..]) {
            texts.push(message(cell, schema));
        }
    }
    Ok(rows.finish())
}

/// Labelled records as CSV, with the options to read that.
struct RecordTable {
    stream: TableStream<'static>,
    options: ReadOptions,
    lines: RecordLines,
}

impl RecordTable {
    fn new(records: &[Record], options: &ReadOptions) -> Self {
        let mut names = vec![""];
        let mut places = foldhash::HashMap::default();
        let mut options = options.clone();
        for (name, _) in records.iter().flat_map(|record| &record.values) {
            let column = name.as_deref().unwrap_or(BARE_TEXT);
            places.entry(column).or_insert_with(|| {
                if name.is_none() {
                    options.types.push((column.into(), ColumnType::Text));
                }
                names.push(column);
                names.len() - 1
            });
        }
        let mut label = "label".to_string();
        while names.iter().any(|name| name.eq_ignore_ascii_case(&label)) {
            label.push('_');
        }
        names[0] = &label;

        let mut text = String::new();
        let mut line = 1 + push_row(&mut text, &names);
        let mut starts = Vec::new();
        for record in records {
            let mut cells = vec![""; names.len()];
            cells[0] = &record.label;
            for (name, value) in &record.values {
                cells[places[name.as_deref().unwrap_or(BARE_TEXT)]] = value;
            }
            starts.push(line);
            line += push_row(&mut text, &cells);
        }
        // Whoever builds records has chosen their columns.
        options.all_columns |= !options.names_text();
        let options = options.label(&label).header(true).skip_lines(0).encoding("utf-8");
        Self {
            stream: TableStream::seekable(Cursor::new(text)),
            options: options.delimiter(Delimiter::Byte(b',')).quotes(Quotes::Standard),
            lines: RecordLines(starts),
        }
    }
}

/// Returns the number of lines that the row takes.
fn push_row(text: &mut String, cells: &[&str]) -> u64 {
    let start = text.len();
    let cells: Vec<String> =
        cells.iter().map(|cell| format!("\"{}\"", cell.replace('"', "\"\""))).collect();
    text.extend([&cells.join(","), "\n"]);
    text[start..].lines().count() as u64
}

/// The line of the CSV that each record starts on.
struct RecordLines(Vec<u64>);

impl RecordLines {
    fn number(&self, line: u64) -> u64 {
        self.0.partition_point(|&start| start <= line) as u64
    }

    fn locate(&self, mut error: Error) -> Error {
        if let Error::InvalidFile { line: Some(line), .. } = &mut error {
            *line = self.number(*line);
        }
        error
    }
}

/// The rows of a [`RecordTable`], under the numbers of their records.
struct Renumbered<'s> {
    source: Box<dyn ChunkSource + 's>,
    lines: &'s RecordLines,
}

impl ChunkSource for Renumbered<'_> {
    fn next(&mut self, log: &mut Log) -> Result<Option<Chunk>> {
        let mut chunk = self.source.next(log).map_err(|error| self.lines.locate(error))?;
        if let Some(Chunk { batch, oddities, .. }) = &mut chunk {
            for line in
                batch.lines.iter_mut().chain(oddities.iter_mut().map(|seen| &mut seen.first_line))
            {
                *line = self.lines.number(*line);
            }
        }
        Ok(chunk)
    }

    fn contradiction(&mut self, failed: bool, log: &Log) -> Option<String> {
        self.source.contradiction(failed, log)
    }
}
