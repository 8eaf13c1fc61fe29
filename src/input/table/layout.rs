//! Everything that is decided from a sample of a file, before its rows are parsed.

use super::{
    Class, ColumnType, Delimiter, Known, Log, Names, Purpose, Quotes, ReadOptions,
    bind::{Places, bind, has_columns},
    cell::Spelling,
    decimal::guess_decimal_comma,
    dialect::{guess_quotes, rows},
    formats::other_format,
    header::Hints,
    infer::{expect_column, find_column, infer},
    parse::Parser,
    profile::Profile,
    quoted,
    shape::Shape,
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
    pub fn find(
        text: &str,
        sample: Sample,
        options: &ReadOptions,
        purpose: Purpose,
        log: &mut Log,
    ) -> Result<Self> {
        let known = purpose.known();
        let missing = options.missing.clone().or_else(|| known?.schema.missing.clone());
        let mut spelling = Spelling {
            missing,
            decimal_comma: false,
            points_group: options.decimal_comma == Some(true),
        };
        let (known_names, known_values) = known.map(known_words).unwrap_or_default();
        let hints = Hints {
            options,
            spelling: &spelling,
            names: &known_names,
            values: &known_values,
            is_whole: sample == Sample::WholeFile,
        };
        let mut shape = match purpose {
            Purpose::Predict(known) if known.schema.only_text().is_some() => {
                shape_of_messages(text, &hints, known, log)?
            }
            _ => match other_format(text)
                .filter(|_| options.skip_lines.is_none() && options.delimiter.is_none())
            {
                Some(cause) => return Err(log.error(None, None, cause)),
                None => Shape::find(text, &hints, log)?,
            },
        };
        log.notes.append(&mut shape.notes);
        let mut names = shape.names();
        let find = |column: &String| expect_column(&names, column, log);
        let carried = options.carried().map(find).collect::<Result<Vec<_>>>()?;
        let weight = options.weight.as_ref().map(find).transpose()?;
        let mut typed = Vec::new();
        let (schema, places) = match purpose {
            Purpose::Train(features) => {
                let ignored: Vec<_> =
                    options.ignored.iter().map(|column| find_column(&names, column)).collect();
                let columns = (0..shape.width).filter(|&column| !ignored.contains(&Some(column)));
                spelling.decimal_comma = options
                    .decimal_comma
                    .map_or_else(|| guess_decimal_comma(&shape, &names, columns, log), Ok)?;
                let schema = infer(
                    &shape,
                    &names,
                    &spelling,
                    options,
                    (features, sample == Sample::Spread),
                    log,
                )?;
                typed.extend(
                    options.types.iter().filter_map(|(column, _)| {
                        Some(names[find_column(&names, column)?].clone())
                    }),
                );
                let places = Places::of(&schema);
                (schema, places)
            }
            Purpose::Update(Known { schema, .. })
            | Purpose::Evaluate(Known { schema, .. })
            | Purpose::Predict(Known { schema, .. }) => {
                let apart: Vec<usize> = carried.iter().copied().chain(weight).collect();
                let mut places = bind(&shape, &names, schema, options, &apart, log)?;
                if !purpose.reads_labels() {
                    places.label = None;
                } else if places.label.is_none() {
                    let cause = format!(
                        "the file lacks the label column {}; --label names another",
                        quoted(&schema.label)
                    );
                    return Err(log.error(None, None, cause));
                }
                // Without a header, a last column can be empty throughout the sample.
                let used: Vec<usize> = places
                    .features
                    .iter()
                    .chain([&places.label, &weight])
                    .flatten()
                    .copied()
                    .collect();
                let needed = used.iter().max().map_or(0, |last| last + 1);
                names.extend((names.len()..needed).map(|column| format!("column {}", column + 1)));
                let columns = used
                    .into_iter()
                    .filter(|&column| !schema.cells().is_empty() || Some(column) == weight);
                spelling.decimal_comma = options
                    .decimal_comma
                    .map_or_else(|| guess_decimal_comma(&shape, &names, columns, log), Ok)?;
                (schema.clone(), places)
            }
        };

        // Numbers that are all 0 and 1 may also be spelled yes and no.
        let (mut takes_flags, mut witnesses) = (Vec::new(), std::collections::BTreeMap::new());
        for (column, &place) in schema.cells().iter().zip(&places.features) {
            let cells = place.into_iter().flat_map(|place| shape.cells(place));
            let profile = Profile::new(cells.take(200), &spelling);
            takes_flags.push(
                column.kind == ColumnType::Number
                    && profile.is_binary()
                    && !profile.cells.is_empty(),
            );
            let is_telling = |cell: &str| {
                !spelling.is_missing(cell)
                    && (spelling.number(cell).is_none() || super::cell::is_padded_code(cell))
            };
            if let (Some(place), ColumnType::Category | ColumnType::Flag) = (place, column.kind) {
                witnesses.extend(
                    shape
                        .rows
                        .iter()
                        .find(|row| is_telling(row.cell(place)))
                        .map(|row| (row.lines_before, row.source)),
                );
            }
        }
        let (mut dialect, body_start) = (shape.dialect, shape.body_start(text));
        if schema.only_text().is_some() && places.features[0] == Some(names.len() - 1) {
            dialect.last_text = places.features[0];
        }
        let parser = Parser {
            dialect,
            spelling,
            names,
            header: shape.header,
            schema,
            places,
            takes_flags,
            carried,
            weight,
            is_bound: known.is_some(),
        };
        Ok(Self { parser, typed, body_start, witnesses: witnesses.into_values().collect() })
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
    let (shape, options) = (Shape::find(sample, hints, log), hints.options);
    let classes = Names::new(schema.keep_case, classes.iter().map(Class::as_str));
    let is_laid_out =
        options.delimiter.is_some() || !options.types.is_empty() || !options.ids.is_empty();
    if is_laid_out || shape.as_ref().is_ok_and(|shape| has_columns(shape, schema, &classes)) {
        return shape;
    }
    let is_name = |cell: &str| {
        cell.starts_with(char::is_alphabetic)
            && cell.chars().all(|c| c.is_alphanumeric() || c == '_')
    };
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
