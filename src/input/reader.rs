//! A file as a stream of batches: look at its start, then parse it in chunks on all threads.

use std::collections::VecDeque;

use rayon::prelude::*;

use super::{
    Batch, Class, ColumnType, Delimiter, Input, LONGEST_ROW, Log, MOST_CATEGORIES, MOST_CLASSES,
    Names, ReadOptions, Schema, Wish,
    bind::{Places, bind, has_columns},
    cell::Spelling,
    counted,
    decode::{Decoder, count_lines},
    infer::{expect_column, infer},
    parse::{Parsed, Parser, Seen, with_decimal_point},
    profile::{Profile, guess_decimal_comma},
    quoted,
    shape::{Hints, Shape},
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

#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    /// Find out what the columns are.
    Train(Wish),
    /// Labelled rows with a model's columns. They may bring new categories.
    Update(&'a Schema, &'a [Class]),
    /// Labelled rows to score.
    Evaluate(&'a Schema, &'a [Class]),
    /// Every row to score, with the column to carry through.
    Predict(&'a Schema, &'a [Class], Option<&'a str>),
}

impl<'a> Purpose<'a> {
    fn model(self) -> Option<(&'a Schema, &'a [Class])> {
        match self {
            Self::Train(_) => None,
            Self::Update(schema, classes)
            | Self::Evaluate(schema, classes)
            | Self::Predict(schema, classes, _) => Some((schema, classes)),
        }
    }
}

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

fn find_shape<'t>(
    sample: &'t str,
    hints: &Hints,
    purpose: Purpose,
    log: &Log,
) -> Result<Shape<'t>> {
    let shape = Shape::find(sample, hints, log);
    let Purpose::Predict(schema, classes, None) = purpose else { return shape };
    let (options, classes) =
        (hints.options, Names::new(schema.keep_case, classes.iter().map(Class::as_str)));
    let is_laid_out = options.delimiter.is_some() || !options.types.is_empty();
    if !schema.is_text()
        || is_laid_out
        || shape.as_ref().is_ok_and(|shape| has_columns(shape, schema, &classes))
    {
        return shape;
    }
    let first_line = sample
        .lines()
        .nth(options.skip_lines.unwrap_or(0))
        .unwrap_or_default()
        .trim()
        .trim_matches('"');
    let header =
        options.header.unwrap_or_else(|| first_line.eq_ignore_ascii_case(&schema.columns[0].name));
    let mut lines = Shape::find(
        sample,
        &Hints { options: &options.clone().delimiter(Delimiter::None).header(header), ..*hints },
        log,
    )?;
    lines.notes.push("each line is read as one message (--text names a column)".into());
    Ok(lines)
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
        let model = purpose.model();
        let mut spelling = Spelling {
            missing: options.missing.clone().or_else(|| model?.0.missing.clone()),
            decimal_comma: false,
        };
        let known = model.iter().filter(|(schema, _)| schema.has_header).flat_map(|(schema, _)| {
            schema.columns.iter().map(|column| &*column.name).chain([&*schema.label])
        });
        let hints = Hints {
            options,
            spelling: &spelling,
            names: &known.collect::<Vec<_>>(),
            is_whole: decoder.is_done,
        };
        let mut shape = find_shape(&pending[..sample], &hints, purpose, log)?;
        log.notes.append(&mut shape.notes);
        let mut names = shape.names();
        let id = if let Purpose::Predict(_, _, Some(id)) = purpose {
            Some(expect_column(&names, id, log)?)
        } else {
            None
        };
        let (schema, places, is_sparse) = match purpose {
            Purpose::Train(wish) => {
                let ignored: Vec<_> = options
                    .ignored
                    .iter()
                    .map(|column| super::infer::find_column(&names, column))
                    .collect();
                let columns = (0..shape.width).filter(|&column| !ignored.contains(&Some(column)));
                spelling.decimal_comma = decimal_comma(&shape, &names, columns, options, log)?;
                let (schema, is_sparse) = infer(&shape, &names, &spelling, options, wish, log)?;
                let places = Places::of(&schema);
                (schema, places, is_sparse)
            }
            Purpose::Update(schema, _)
            | Purpose::Evaluate(schema, _)
            | Purpose::Predict(schema, ..) => {
                let mut places = bind(&shape, &names, schema, options, id, log)?;
                if let Purpose::Predict(..) = purpose {
                    places.label = None;
                } else if places.label.is_none() {
                    return Err(log.error(
                        None,
                        None,
                        format!(
                            "the file lacks the label column {}; --label names another",
                            quoted(&schema.label)
                        ),
                    ));
                }
                // Without a header, a last column can be empty throughout the sample.
                let used: Vec<usize> =
                    places.features.iter().chain([&places.label]).flatten().copied().collect();
                let needed = used.iter().max().map_or(0, |last| last + 1);
                names.extend((names.len()..needed).map(|column| format!("column {}", column + 1)));
                let columns = used.into_iter();
                spelling.decimal_comma =
                    !schema.is_text() && decimal_comma(&shape, &names, columns, options, log)?;
                (schema.clone(), places, false)
            }
        };

        let values = |place: Option<usize>| {
            let cells = place
                .into_iter()
                .flat_map(|place| shape.cells(place))
                .filter(|cell| !spelling.is_missing(cell));
            let cells: Vec<_> = cells.map(|cell| with_decimal_point(cell, &spelling)).collect();
            Names::commonest(schema.keep_case, cells.iter().map(|cell| &**cell))
        };
        let sampled_labels = values(places.label);
        let classes = model.iter().flat_map(|(_, classes)| classes.iter().map(Class::as_str));
        let labels = Names::new(
            schema.keep_case,
            classes.chain(sampled_labels.names().iter().map(String::as_str)),
        );
        let (mut categories, mut kinds) = (Vec::new(), Vec::new());
        for (feature, (column, &place)) in schema.columns.iter().zip(&places.features).enumerate() {
            let is_new = model.is_none() && column.kind == ColumnType::Category;
            categories.push(if is_new { values(place) } else { schema.categories(feature) });
            let has_flag_words = || {
                place.is_some_and(|place| {
                    Profile::new(shape.cells(place).take(200), &spelling).is_flag_words()
                })
            };
            kinds.push(
                if column.kind == ColumnType::Number && model.is_some() && has_flag_words() {
                    ColumnType::Flag
                } else {
                    column.kind
                },
            );
        }

        let mut dialect = shape.dialect;
        if schema.is_text() && places.features[0] == Some(names.len() - 1) {
            dialect.last_text = places.features[0];
        }
        let (start, line) = shape.body_start(&pending[..sample]);
        let parser = Parser {
            dialect,
            spelling,
            names,
            header: shape.header,
            places,
            kinds,
            id,
            is_bound: model.is_some(),
        };
        pending.drain(..start);
        let is_frozen = matches!(purpose, Purpose::Evaluate(..) | Purpose::Predict(..));
        let (ready, oddities, unseen) = Default::default();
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
        batch.labels.iter_mut().for_each(|label| *label = codes[*label]);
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
        let columns = self
            .categories
            .iter()
            .zip(&self.schema.columns)
            .map(|(names, column)| names.note(&column.name));
        self.log
            .notes
            .extend([self.labels.note(&self.schema.label)].into_iter().chain(columns).flatten());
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

fn decimal_comma(
    shape: &Shape,
    names: &[String],
    columns: impl Iterator<Item = usize>,
    options: &ReadOptions,
    log: &mut Log,
) -> Result<bool> {
    // A stray "1,000" among messages or categories says nothing about the numbers.
    let holds_numbers = |&column: &usize| {
        let (numbers, all) = shape
            .cells(column)
            .filter(|cell| cell.len() > 2)
            .take(200)
            .fold((0, 0), |(numbers, all), cell| {
                (numbers + usize::from(super::cell::is_number(cell)), all + 1)
            });
        all > 0 && 10 * numbers >= all
    };
    options.decimal_comma.map_or_else(
        || {
            guess_decimal_comma(
                shape,
                names,
                &columns.filter(holds_numbers).collect::<Vec<_>>(),
                log,
            )
        },
        Ok,
    )
}
