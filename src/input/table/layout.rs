//! Everything that is decided from a sample of a file, before its rows are parsed.

use super::{
    Class, Column, ColumnType, Delimiter, Features, Known, Log, Names, Purpose, Quotes,
    ReadOptions, Schema,
    bind::{Places, bind, has_columns},
    cell::{Spelling, is_padded_code},
    decimal::guess_decimal_comma,
    dialect::{guess_quotes, rows},
    formats::other_format,
    header::Hints,
    infer::{expect_column, find_column, infer},
    json::{self, Keys, is_json_lines},
    parse::Parser,
    profile::Profile,
    quoted,
    shape::Shape,
    source::Head,
    split::Dialect,
};
use crate::error::Result;

/// What people call a column of messages.
const TEXT_NAMES: [&str; 9] =
    ["text", "message", "body", "content", "comment", "review", "sentence", "sms", "tweet"];

/// The rows that guesses are made from.
#[derive(Clone, Copy, PartialEq)]
pub enum Sample {
    WholeFile,
    Start,
    /// The first rows, and runs of rows from all over the file.
    Spread,
}

pub struct Layout {
    pub parser: Parser,
    /// The names of the columns whose type the user set.
    pub typed: Vec<String>,
    /// The byte of the sample, and the line of the file, where the rows of data start.
    pub body_start: (usize, u64),
    /// Rows of the sample that a guess may hang on, since it takes just one word to make a
    /// column of names.
    pub witnesses: String,
}

impl Layout {
    pub fn head(&self) -> Head {
        let Parser { schema, names, carried, .. } = &self.parser;
        let carried = carried.iter().map(|&column| names[column].clone()).collect();
        Head { schema: schema.clone(), typed: self.typed.clone(), carried }
    }
    pub fn find(
        text: &str,
        sample: Sample,
        options: &ReadOptions,
        purpose: Purpose,
        log: &mut Log,
    ) -> Result<Self> {
        let known = purpose.known();
        let spelling = Spelling {
            missing: options.missing.clone().or_else(|| known?.schema.missing.clone()),
            decimal_comma: false,
            points_group: options.decimal_comma == Some(true),
        };
        let (shape, mut keys) = match json_shape(text, options, known, log)? {
            Some((shape, keys)) => (shape, Some(keys)),
            None => (find_shape(text, sample, options, purpose, &spelling, log)?, None),
        };
        let names = shape.names();
        let find = |column: &String| expect_column(&names, column, log);
        let carried = options.carried().map(find).collect::<Result<Vec<_>>>()?;
        let weight = options.weight.as_ref().map(find).transpose()?;

        let mut draft =
            Draft { shape, names, spelling, carried, weight, typed: Vec::new(), options };
        let (schema, places) = match purpose {
            Purpose::Train(features) => draft.infer_columns(features, sample, log)?,
            Purpose::Update(known) | Purpose::Evaluate(known) | Purpose::Predict(known) => (
                known.schema.clone(),
                draft.bind_columns(known.schema, purpose.reads_labels(), log)?,
            ),
        };
        let takes_flags = draft.takes_flags(&schema, &places);
        let witnesses = draft.witnesses(&schema, &places);

        let Draft { shape, names, spelling, carried, weight, typed, .. } = draft;
        let body_start = shape.body_start(text);
        let mut dialect = shape.dialect;
        if let Some(keys) = &mut keys {
            let used = places.features.iter().chain([&places.label, &weight]).flatten();
            keys.settle(names.len(), used.chain(&carried), known.is_none());
        } else if schema.only_text().is_some() && places.features[0] == Some(names.len() - 1) {
            dialect.last_text = places.features[0];
        }
        let parser = Parser {
            dialect,
            spelling,
            names,
            header: shape.header.filter(|_| keys.is_none()),
            keys,
            schema,
            places,
            takes_flags,
            carried,
            weight,
            are_cases: options.are_cases,
            is_bound: known.is_some(),
        };
        Ok(Self { parser, typed, body_start, witnesses })
    }
}

/// `None` unless the text is JSON lines. A model's columns are there even if no line has their keys.
fn json_shape<'t>(
    text: &'t str,
    options: &ReadOptions,
    known: Option<Known>,
    log: &Log,
) -> Result<Option<(Shape<'t>, Keys)>> {
    let skipped = options.skip_lines.unwrap_or(0);
    let first = text.lines().skip(skipped).find(|line| !line.trim().is_empty());
    if options.delimiter.is_some() || !first.is_some_and(is_json_lines) {
        return Ok(None);
    }
    let columns = known
        .iter()
        .filter(|known| known.schema.has_header)
        .flat_map(|known| &known.schema.columns);
    let mut expected: Vec<&str> = columns
        .filter(|column| !(column.kind.is_text() && options.names_text()))
        .map(|column| &*column.name)
        .collect();
    let is_name = |id: &&String| known.is_some() && id.parse::<usize>().is_err();
    expected.extend(options.ids.iter().filter(is_name).map(String::as_str));
    json::shape(text, skipped, &expected, log).map(Some)
}

fn find_shape<'t>(
    text: &'t str,
    sample: Sample,
    options: &ReadOptions,
    purpose: Purpose,
    spelling: &Spelling,
    log: &mut Log,
) -> Result<Shape<'t>> {
    let (names, values) = purpose.known().map(known_words).unwrap_or_default();
    let hints = Hints {
        options,
        spelling,
        names: &names,
        values: &values,
        is_whole: sample == Sample::WholeFile,
    };
    let is_laid_out = options.skip_lines.is_some() || options.delimiter.is_some();
    let mut shape = match purpose {
        Purpose::Predict(known) if known.schema.only_text().is_some() => {
            shape_of_messages(text, &hints, known, log)?
        }
        _ => match other_format(text).filter(|_| !is_laid_out) {
            Some(cause) => return Err(log.error(None, None, cause)),
            None => Shape::find(text, &hints, log)?,
        },
    };
    log.notes.append(&mut shape.notes);
    Ok(shape)
}

/// A layout whose features have yet to be found. The fields are as in [`Parser`] and [`Layout`].
struct Draft<'a> {
    shape: Shape<'a>,
    names: Vec<String>,
    spelling: Spelling,
    carried: Vec<usize>,
    weight: Option<usize>,
    typed: Vec<String>,
    options: &'a ReadOptions,
}

impl Draft<'_> {
    fn set_decimal_mark(&mut self, columns: Vec<usize>, log: &mut Log) -> Result<()> {
        self.spelling.decimal_comma = match self.options.decimal_comma {
            Some(is_comma) => is_comma,
            None => guess_decimal_comma(&self.shape, &self.names, columns.into_iter(), log)?,
        };
        Ok(())
    }

    fn infer_columns(
        &mut self,
        features: Features,
        sample: Sample,
        log: &mut Log,
    ) -> Result<(Schema, Places)> {
        let ignored: Vec<_> =
            self.options.ignored.iter().map(|column| find_column(&self.names, column)).collect();
        let used = (0..self.shape.width).filter(|&column| !ignored.contains(&Some(column)));
        self.set_decimal_mark(used.collect(), log)?;

        let schema =
            infer(&self.shape, &self.names, &self.spelling, self.options, features, sample, log)?;
        for (column, _) in &self.options.types {
            self.typed
                .extend(find_column(&self.names, column).map(|column| self.names[column].clone()));
        }
        let places = Places::of(&schema);
        Ok((schema, places))
    }

    fn bind_columns(
        &mut self,
        schema: &Schema,
        reads_labels: bool,
        log: &mut Log,
    ) -> Result<Places> {
        let apart: Vec<usize> = self.carried.iter().copied().chain(self.weight).collect();
        let mut places = bind(&self.shape, &self.names, schema, self.options, &apart, log)?;
        if !reads_labels {
            places.label = None;
        } else if places.label.is_none() {
            let cause = format!(
                "the file lacks the label column {}; --label names another",
                quoted(&schema.label)
            );
            return Err(log.error(None, None, cause));
        }
        let mut used: Vec<usize> = places
            .features
            .iter()
            .chain([&places.label, &self.weight])
            .flatten()
            .copied()
            .collect();
        // Without a header, a last column can be empty throughout the sample.
        let needed = used.iter().max().map_or(0, |last| last + 1);
        for column in self.names.len()..needed {
            self.names.push(format!("column {}", column + 1));
        }
        used.retain(|&column| !schema.cells().is_empty() || Some(column) == self.weight);
        self.set_decimal_mark(used, log)?;
        Ok(places)
    }

    /// Numbers that are all 0 and 1 may also be spelled yes and no.
    fn takes_flags(&self, schema: &Schema, places: &Places) -> Vec<bool> {
        let takes_flags = |(column, place): (&Column, &Option<usize>)| {
            let cells = place.iter().flat_map(|&place| self.shape.cells(place));
            let profile = Profile::new(cells.take(200), &self.spelling);
            column.kind == ColumnType::Number && profile.is_binary() && !profile.cells.is_empty()
        };
        schema.cells().iter().zip(&places.features).map(takes_flags).collect()
    }

    fn witnesses(&self, schema: &Schema, places: &Places) -> String {
        let is_telling = |cell: &str| {
            !self.spelling.is_missing(cell)
                && (self.spelling.number(cell).is_none() || is_padded_code(cell))
        };
        let mut rows = std::collections::BTreeMap::new();
        for (column, &place) in schema.cells().iter().zip(&places.features) {
            if matches!(column.kind, ColumnType::Category | ColumnType::Flag)
                && let Some(place) = place
                && let Some(row) = self.shape.rows.iter().find(|row| is_telling(row.cell(place)))
            {
                rows.insert(row.lines_before, row.source);
            }
        }
        rows.into_values().collect()
    }
}

/// The names that a model's header had, and its classes and categories.
fn known_words<'a>(Known { schema, classes }: Known<'a>) -> (Vec<&'a str>, Vec<&'a str>) {
    let names = schema
        .columns
        .iter()
        .map(|column| &*column.name)
        .chain([&*schema.label])
        .filter(|_| schema.has_header);
    let categories =
        schema.columns.iter().flat_map(|column| &column.categories).map(String::as_str);
    (names.collect(), classes.iter().map(Class::as_str).chain(categories).collect())
}

/// The shape of a file for a model of one text: its columns, or else a message on each line.
fn shape_of_messages<'t>(
    sample: &'t str,
    hints: &Hints,
    Known { schema, classes }: Known,
    log: &Log,
) -> Result<Shape<'t>> {
    let shape = Shape::find(sample, hints, log);
    let options = hints.options;
    let classes = Names::new(schema.keep_case, classes.iter().map(Class::as_str));
    let is_laid_out =
        options.delimiter.is_some() || !options.types.is_empty() || !options.ids.is_empty();
    if is_laid_out || shape.as_ref().is_ok_and(|shape| has_columns(shape, schema, &classes)) {
        return shape;
    }

    if let Ok(Shape {
        dialect: Dialect { delimiter: Delimiter::Byte(_), .. },
        header: Some(names),
        width: 2..,
        ..
    }) = &shape
        && names.iter().all(|name| name.is_empty() || is_name(name))
        && !sample.lines().next().unwrap_or_default().contains(", ")
    {
        let cause = format!(
            "the file lacks the model's column {}; --text names another, and --delimiter none reads each line as a message",
            quoted(&schema.columns[0].name)
        );
        return Err(log.error(None, None, cause));
    }
    shape_of_lines(sample, hints, schema, log)
}

fn is_name(cell: &str) -> bool {
    cell.starts_with(char::is_alphabetic) && cell.chars().all(|c| c.is_alphanumeric() || c == '_')
}

/// A message on each line, perhaps below the name of the column.
fn shape_of_lines<'t>(
    sample: &'t str,
    hints: &Hints,
    schema: &Schema,
    log: &Log,
) -> Result<Shape<'t>> {
    let options = hints.options;
    let first = sample
        .lines()
        .nth(options.skip_lines.unwrap_or(0))
        .unwrap_or_default()
        .trim()
        .trim_matches('"');
    let is_header = TEXT_NAMES
        .iter()
        .chain([&&*schema.columns[0].name])
        .any(|name| name.eq_ignore_ascii_case(first));
    let is_csv = log.file.to_lowercase().trim_end_matches(".gz").ends_with(".csv");
    if options.header.is_none() && is_csv && !is_header && is_name(first) {
        let cause = format!(
            "{} could be a message or the name of the column; say which with --no-header, or with --header or --text",
            quoted(first)
        );
        return Err(log.error(Some(1), None, cause));
    }
    let standard =
        Dialect { delimiter: Delimiter::None, quotes: Quotes::Standard, last_text: None };
    let quotes = if is_csv && rows(standard, sample, usize::MAX).1.is_none() {
        Quotes::Standard
    } else {
        guess_quotes(Delimiter::None, sample, hints.is_whole)
    };
    let lines = options
        .clone()
        .delimiter(Delimiter::None)
        .quotes(options.quotes.unwrap_or(quotes))
        .header(options.header.unwrap_or(is_header));
    let mut shape = Shape::find(sample, &Hints { options: &lines, ..*hints }, log)?;
    shape.notes.push("each line is read as one message (--text names a column)".into());
    if is_header && options.header.is_none() {
        shape.notes.push(format!(
            "the first line, {}, is taken for a header (--no-header scores it)",
            quoted(first)
        ));
    }
    Ok(shape)
}
