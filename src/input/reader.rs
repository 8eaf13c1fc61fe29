//! A file as a stream of batches, parsed in chunks on all threads.

use std::collections::VecDeque;

use rayon::prelude::*;

use super::{
    Batch, Input, LONGEST_ROW, Log, MOST_CATEGORIES, MOST_CLASSES, Names, Purpose, Schema, counted,
    decode::{Decoder, count_lines},
    layout::Layout,
    parse::{Parsed, Parser, Seen},
    quoted,
};
use crate::error::{Error, Result};

/// The text that guesses are made from.
const SAMPLE_BYTES: usize = 1 << 20;
/// Very wide files get more, up to [`LONGEST_ROW`].
const SAMPLE_LINES: u64 = 30;
/// The text of one batch. Each batch of messages costs a merge of vocabularies, so they are longer.
const TABLE_CHUNK: usize = 1 << 19;
const TEXT_CHUNK: usize = 1 << 22;
/// The most chunks in memory at once, whatever the number of threads.
const MOST_CHUNKS: usize = 8;

pub struct Reader<'r, 'a> {
    pub log: &'r mut Log,
    /// Its categories are not filled in: see `categories`.
    pub schema: Schema,
    /// Whether the sample's features are mostly zeros and never negative.
    pub is_sparse: bool,
    pub labels: Names,
    pub categories: Vec<Names>,
    /// Whether a new category is missing, rather than added.
    is_frozen: bool,
    decoder: Decoder<'a>,
    parser: Parser,
    /// Text that is decoded but not parsed, and the line that it starts on.
    pending: String,
    line: u64,
    ready: VecDeque<Result<Parsed>>,
    oddities: [Seen; 4],
    unseen: Seen,
    class_rows: Vec<Seen>,
    /// How many of the labels a model already has.
    known_classes: usize,
}

fn too_long(log: &Log, line: u64) -> Error {
    let cause = format!(
        "this row is over the limit of {} MiB; if a quote was left open, use --quotes line",
        LONGEST_ROW >> 20
    );
    log.error(Some(line), None, cause)
}

/// Reads the start of the file, and returns the length of its whole lines.
fn read_sample(decoder: &mut Decoder, text: &mut String, log: &mut Log) -> Result<usize> {
    let mut lines = 0;
    while !decoder.is_done
        && (text.len() < SAMPLE_BYTES || (lines < SAMPLE_LINES && text.len() <= LONGEST_ROW))
    {
        let start = text.len();
        decoder.read_into(text, log)?;
        lines += count_lines(&text[start..]);
    }
    if decoder.is_done {
        Ok(text.len())
    } else {
        text.rfind('\n').map(|end| end + 1).ok_or_else(|| too_long(log, 1))
    }
}

impl<'r, 'a> Reader<'r, 'a> {
    pub fn open(input: &'r mut Input<'a>, purpose: Purpose) -> Result<Self> {
        let Input { log, options, stream } = input;
        let stream = stream
            .take()
            .ok_or_else(|| log.error(None, None, "this input has been read already"))?;
        let (mut decoder, mut pending) =
            (Decoder::new(stream, options.encoding.as_deref(), log)?, String::new());
        let sample = read_sample(&mut decoder, &mut pending, log)?;
        let Layout { schema, is_sparse, labels, categories, parser, body_start: (start, line) } =
            Layout::find(&pending[..sample], decoder.is_done, options, purpose, log)?;
        pending.drain(..start);
        let model = purpose.model();
        let is_frozen = matches!(purpose, Purpose::Evaluate(..) | Purpose::Predict(..));
        let (ready, oddities, unseen, class_rows) = Default::default();
        let known_classes = model.map_or(0, |(_, classes)| classes.len());
        Ok(Self {
            log,
            schema,
            is_sparse,
            labels,
            categories,
            is_frozen,
            decoder,
            parser,
            pending,
            line,
            ready,
            oddities,
            unseen,
            class_rows,
            known_classes,
        })
    }

    /// The name of the column that is carried through.
    pub fn id_name(&self) -> Option<&str> {
        self.parser.id.map(|id| &*self.parser.names[id])
    }

    /// The next rows. At the end it notes what was odd, and returns `None`.
    pub fn next_batch(&mut self) -> Result<Option<Batch>> {
        loop {
            if self.ready.is_empty() {
                self.parse_ahead();
            }
            let Some(parsed) = self.ready.pop_front() else {
                self.note_oddities();
                return Ok(None);
            };
            let batch = self.renumber(parsed?)?;
            if !batch.lines.is_empty() {
                return Ok(Some(batch));
            }
        }
    }

    fn next_chunk(&mut self) -> Result<Option<(String, u64)>> {
        let mut wanted = if self.schema.is_text() { TEXT_CHUNK } else { TABLE_CHUNK };
        let end = loop {
            while !self.decoder.is_done && self.pending.len() < wanted {
                self.decoder.read_into(&mut self.pending, self.log)?;
            }
            match if self.decoder.is_done {
                self.pending.len()
            } else {
                self.parser.dialect.whole_rows(&self.pending)
            } {
                0 if self.decoder.is_done => return Ok(None),
                0 if self.pending.len() > LONGEST_ROW => return Err(too_long(self.log, self.line)),
                0 => wanted = (2 * self.pending.len()).min(LONGEST_ROW + 1),
                end => break end,
            }
        };
        let mut rest = String::with_capacity(wanted + wanted / 2);
        rest.push_str(&self.pending[end..]);
        self.pending.truncate(end);
        let (chunk, first_line) = (std::mem::replace(&mut self.pending, rest), self.line);
        self.line += count_lines(&chunk);
        Ok(Some((chunk, first_line)))
    }

    /// An error waits its turn behind the chunks before it, so the first in the file is reported.
    fn parse_ahead(&mut self) {
        let (mut chunks, mut failure) = (Vec::new(), None);
        while chunks.len() < if self.schema.is_text() { 2 } else { MOST_CHUNKS }
            && failure.is_none()
        {
            match self.next_chunk() {
                Ok(Some(chunk)) => chunks.push(chunk),
                Ok(None) => break,
                Err(error) => failure = Some(Err(error)),
            }
        }
        let (parser, log) = (&self.parser, &*self.log);
        let parse = |(text, line): (String, u64)| parser.parse(&text, line, log);
        self.ready = if chunks.len() > 1 {
            chunks.into_par_iter().map(parse).collect()
        } else {
            chunks.into_iter().map(parse).collect()
        };
        self.ready.extend(failure);
    }

    /// Turns a chunk's own codes into the reader's.
    fn renumber(
        &mut self,
        Parsed { mut batch, labels, categories, oddities }: Parsed,
    ) -> Result<Batch> {
        self.oddities
            .iter_mut()
            .zip(oddities)
            .for_each(|(all, seen)| all.add(seen.count, seen.first_line));
        let codes: Vec<usize> = labels.iter().map(|label| self.labels.add(label)).collect();
        self.class_rows.resize(self.labels.names().len(), Seen::default());
        for (label, &line) in batch.labels.iter_mut().zip(&batch.lines) {
            *label = codes[*label];
            self.class_rows[*label].add(1, line);
        }
        if self.labels.names().len() > MOST_CLASSES {
            let cause = format!(
                "there are over {MOST_CLASSES} classes, which is the limit; choose the column of classes with --label"
            );
            return Err(self.log.error(None, Some(&self.schema.label), cause));
        }
        for (feature, spellings) in
            categories.iter().enumerate().filter(|(_, spellings)| !spellings.is_empty())
        {
            let names = &mut self.categories[feature];
            let code = |spelling: &String| {
                (!self.is_frozen || names.get(spelling).is_some())
                    .then(|| names.add(spelling) as f64)
            };
            let codes: Vec<Option<f64>> = spellings.iter().map(code).collect();
            for (value, &line) in batch
                .values
                .iter_mut()
                .skip(feature)
                .step_by(categories.len())
                .zip(&batch.lines)
                .filter(|(value, _)| !value.is_nan())
            {
                let code = codes[*value as usize];
                self.unseen.add(u64::from(code.is_none()), line);
                *value = code.unwrap_or(f64::NAN);
            }
            if self.categories[feature].names().len() > MOST_CATEGORIES {
                let cause = format!(
                    "there are over {MOST_CATEGORIES} categories, which is the limit; leave the column out with --ignore"
                );
                return Err(self.log.error(None, Some(&self.schema.columns[feature].name), cause));
            }
        }
        Ok(batch)
    }

    fn note_oddities(&mut self) {
        let [unlabelled, headers, empty, overflowing] = std::mem::take(&mut self.oddities);
        for (seen, verb, noun, what) in [
            (unlabelled, "skipped", "row", "without a label"),
            (headers, "skipped", "row", "repeating the header"),
            (empty, "skipped", "row", "of empty cells"),
            (overflowing, "kept", "message", "whole despite unquoted delimiters"),
            (self.unseen, "left out", "cell", "with a category that the model has not seen"),
        ] {
            if seen.count > 0 {
                self.log.note(format!(
                    "{verb} {} {what}, first on line {}",
                    counted(seen.count, noun),
                    seen.first_line
                ));
            }
        }
        let features =
            self.categories.iter().zip(self.schema.columns.iter().map(|column| &column.name));
        for (names, column) in [(&self.labels, &self.schema.label)].into_iter().chain(features) {
            self.log.notes.extend(names.note(column).into_iter().chain(names.near_miss(column)));
        }
        // Among many rows, a class of one is often a slip or a row of totals.
        let is_large = self.class_rows.iter().map(|rows| rows.count).sum::<u64>() >= 20;
        let single = self
            .class_rows
            .iter()
            .zip(self.labels.names())
            .skip(self.known_classes)
            .filter(|(rows, _)| rows.count == 1);
        for (rows, class) in single.take(if is_large { 3 } else { 0 }) {
            self.log.note(format!(
                "class {} has a single row, on line {}",
                quoted(class),
                rows.first_line
            ));
        }
    }

    /// Gives an error about a row of a batch the line and column that it has in the file.
    pub fn locate(&self, lines: &[u64], error: Error) -> Error {
        locate(self.log, &self.schema, lines, error)
    }
}

pub fn locate(log: &Log, schema: &Schema, lines: &[u64], error: Error) -> Error {
    match error {
        Error::InvalidValue { row, column, value, expected } => {
            let name = schema
                .columns
                .get(if schema.is_text() { 0 } else { column })
                .map(|column| &*column.name);
            log.error(
                lines.get(row).copied(),
                name,
                format!("found {value}, expected {expected}; --model chooses another family"),
            )
        }
        Error::NoRows => log.error(None, None, "there are no rows with a label"),
        other => other,
    }
}
