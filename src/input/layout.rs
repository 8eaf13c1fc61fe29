//! Everything that is decided from the start of a file, before its rows are parsed.

use super::{
    Class, ColumnType, Delimiter, Log, Names, ReadOptions, Schema, Wish,
    bind::{Places, bind, has_columns},
    cell::{Spelling, is_number},
    infer::{expect_column, find_column, infer},
    parse::{Parser, with_decimal_point},
    profile::{Profile, guess_decimal_comma},
    quoted,
    shape::{Hints, Shape},
};
use crate::error::Result;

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
    pub fn model(self) -> Option<(&'a Schema, &'a [Class])> {
        match self {
            Self::Train(_) => None,
            Self::Update(schema, classes)
            | Self::Evaluate(schema, classes)
            | Self::Predict(schema, classes, _) => Some((schema, classes)),
        }
    }
}

pub struct Layout {
    pub schema: Schema,
    pub is_sparse: bool,
    /// The values known so far: a model's, or else the sample's under their commonest spelling.
    pub labels: Names,
    pub categories: Vec<Names>,
    pub parser: Parser,
    /// The byte of the sample, and the line of the file, where the rows of data start.
    pub body_start: (usize, u64),
}

impl Layout {
    /// `is_whole` says that the sample is the whole file.
    pub fn find(
        sample: &str,
        is_whole: bool,
        options: &ReadOptions,
        purpose: Purpose,
        log: &mut Log,
    ) -> Result<Self> {
        let model = purpose.model();
        let missing = options.missing.clone().or_else(|| model?.0.missing.clone());
        let mut spelling = Spelling { missing, decimal_comma: false };
        let (known_names, known_values) = model.map(known_words).unwrap_or_default();
        let id = if let Purpose::Predict(_, _, id) = purpose { id } else { None };
        let hints = Hints {
            options,
            spelling: &spelling,
            names: &known_names,
            values: &known_values,
            id,
            is_whole,
        };
        let mut shape = find_shape(sample, &hints, purpose, log)?;
        log.notes.append(&mut shape.notes);
        let mut names = shape.names();
        let id = id.map(|id| expect_column(&names, id, log)).transpose()?;
        let (schema, places, is_sparse) = match purpose {
            Purpose::Train(wish) => {
                let ignored: Vec<_> =
                    options.ignored.iter().map(|column| find_column(&names, column)).collect();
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
                spelling.decimal_comma = !schema.is_text()
                    && decimal_comma(&shape, &names, used.into_iter(), options, log)?;
                (schema.clone(), places, false)
            }
        };

        let sampled = |place: Option<usize>| {
            let cells = place
                .into_iter()
                .flat_map(|place| shape.cells(place))
                .filter(|cell| !spelling.is_missing(cell));
            let cells: Vec<_> = cells.map(|cell| with_decimal_point(cell, &spelling)).collect();
            Names::commonest(schema.keep_case, cells.iter().map(|cell| &**cell))
        };
        let sampled_labels = sampled(places.label);
        let classes = model.iter().flat_map(|(_, classes)| classes.iter().map(Class::as_str));
        let labels = Names::new(
            schema.keep_case,
            classes.chain(sampled_labels.names().iter().map(String::as_str)),
        );
        let (mut categories, mut kinds) = (Vec::new(), Vec::new());
        for (feature, (column, &place)) in schema.columns.iter().zip(&places.features).enumerate() {
            let is_new = model.is_none() && column.kind == ColumnType::Category;
            categories.push(if is_new { sampled(place) } else { schema.categories(feature) });
            // A model of 0 and 1 can score yes and no.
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

        let (mut dialect, body_start) = (shape.dialect, shape.body_start(sample));
        if schema.is_text() && places.features[0] == Some(names.len() - 1) {
            dialect.last_text = places.features[0];
        }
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
        Ok(Self { schema, is_sparse, labels, categories, parser, body_start })
    }
}

/// The names that a model's header had, and its classes and categories.
fn known_words<'a>((schema, classes): (&'a Schema, &'a [Class])) -> (Vec<&'a str>, Vec<&'a str>) {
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

/// The shape of the file, or a message on each line where a text model finds no columns.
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
            .fold((0, 0), |(numbers, all), cell| (numbers + usize::from(is_number(cell)), all + 1));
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
