//! One chunk of text to one batch of rows. Chunks share nothing, so threads can take one each.

use std::borrow::Cow;

use foldhash::HashMap;
use ndarray::ArrayView2;

use super::{
    ColumnType, Delimiter, Log,
    bind::Places,
    cell::{Spelling, flag, number, short_number},
    decode::count_lines,
    quoted,
    split::{Dialect, Field},
};
use crate::error::{Error, Result};

/// Rows of a file. A table has `values`, and messages have `texts`.
#[derive(Default)]
pub struct Batch {
    /// The line that each row starts on.
    pub lines: Vec<u64>,
    pub values: Vec<f64>,
    pub texts: Vec<String>,
    /// Codes of the reader's labels, if it reads them.
    pub labels: Vec<usize>,
    pub ids: Vec<String>,
}

impl Batch {
    pub fn records(&self) -> ArrayView2<'_, f64> {
        let rows = self.lines.len();
        ArrayView2::from_shape((rows, self.values.len() / rows.max(1)), &self.values)
            .expect("every row has every feature")
    }

    pub fn append(&mut self, later: Self) {
        self.lines.extend(later.lines);
        self.values.extend(later.values);
        self.texts.extend(later.texts);
        self.labels.extend(later.labels);
        self.ids.extend(later.ids);
    }
}

/// Rows that got special treatment: how many, and the line of the first.
#[derive(Clone, Copy, Default)]
pub struct Seen {
    pub count: u64,
    pub first_line: u64,
}

impl Seen {
    pub fn add(&mut self, count: u64, line: u64) {
        if self.count == 0 {
            self.first_line = line;
        }
        self.count += count;
    }
}

#[derive(Clone, Copy)]
pub enum Oddity {
    Unlabelled,
    RepeatedHeader,
    EmptyCells,
    DelimiterInText,
}

/// A batch whose labels and categories are still numbered by this chunk alone.
pub struct Parsed {
    pub batch: Batch,
    pub labels: Vec<String>,
    /// The spellings of each feature.
    pub categories: Vec<Vec<String>>,
    /// Indexed by [`Oddity`].
    pub oddities: [Seen; 4],
}

#[derive(Default)]
struct Spellings<'t>(HashMap<Cow<'t, str>, usize>);

impl<'t> Spellings<'t> {
    fn code(&mut self, cell: Cow<'t, str>) -> usize {
        let next = self.0.len();
        *self.0.entry(cell).or_insert(next)
    }

    fn in_order(self, spelling: &Spelling) -> Vec<String> {
        let mut cells = vec![String::new(); self.0.len()];
        self.0.into_iter().for_each(|(cell, code)| {
            cells[code] = with_decimal_point(&cell, spelling).into_owned()
        });
        cells
    }
}

/// A label or category that is a number, spelled as in any other file.
pub fn with_decimal_point<'a>(cell: &'a str, spelling: &Spelling) -> Cow<'a, str> {
    if spelling.decimal_comma && cell.contains(',') && spelling.number(cell).is_some() {
        cell.replace(',', ".").into()
    } else {
        cell.into()
    }
}

pub struct Parser {
    pub dialect: Dialect,
    pub spelling: Spelling,
    /// Of the file's columns.
    pub names: Vec<String>,
    pub header: Option<Vec<String>>,
    pub places: Places,
    pub kinds: Vec<ColumnType>,
    pub id: Option<usize>,
    /// Whether the types are a trained model's, so that no option can change them.
    pub is_bound: bool,
}

impl Parser {
    pub fn parse(&self, mut text: &str, mut line: u64, log: &Log) -> Result<Parsed> {
        let (mut batch, mut oddities) = (Batch::default(), [Seen::default(); 4]);
        let (mut labels, mut fields) = (Spellings::default(), Vec::new());
        let mut categories: Vec<Spellings> =
            self.kinds.iter().map(|_| Spellings::default()).collect();
        // A value takes at least a delimiter, however many blank lines there are.
        batch
            .values
            .reserve(((count_lines(text) as usize + 1) * self.kinds.len()).min(text.len() + 1));
        let mark = if self.spelling.decimal_comma { b',' } else { b'.' };
        // Where a marker of missing values is itself a number, no cell may take the short cut.
        let is_quick = |kind| {
            matches!(kind, ColumnType::Number | ColumnType::Count)
                && self.spelling.missing.is_none()
        };
        let features: Vec<(Option<usize>, bool)> = self
            .places
            .features
            .iter()
            .zip(&self.kinds)
            .map(|(&place, &kind)| (place, is_quick(kind)))
            .collect();
        while !text.is_empty() {
            let rest = self
                .dialect
                .split(text, &mut fields)
                .map_err(|bad| log.error(Some(line), None, bad.cause()))?;
            let first_line = line;
            line += if fields.iter().any(|field| field.is_quoted) {
                count_lines(&text[..text.len() - rest.len()])
            } else {
                1
            };
            text = rest;
            let mut note = |oddity: Oddity| oddities[oddity as usize].add(1, first_line);
            if fields.iter().all(|field| self.is_blank(*field)) {
                if fields.len() > 1 {
                    note(Oddity::EmptyCells);
                }
                continue;
            }
            if self.header.as_ref().is_some_and(|header| {
                header.len() <= fields.len()
                    && header.iter().zip(&fields).all(|(name, field)| *name == field.cell())
            }) {
                note(Oddity::RepeatedHeader);
                continue;
            }
            self.check_width(&fields, first_line, log)?;
            if let Some(label) = self.places.label.map(|label| fields[label].cell()) {
                if self.spelling.is_missing(&label) {
                    note(Oddity::Unlabelled);
                    continue;
                }
                batch.labels.push(labels.code(label));
            }
            batch.lines.push(first_line);
            batch.ids.extend(self.id.map(|id| fields[id].cell().into_owned()));
            if self.kinds == [ColumnType::Text] {
                let (message, is_overflowing) = self.message(&fields);
                is_overflowing.then(|| note(Oddity::DelimiterInText));
                batch.texts.push(message);
                continue;
            }
            for (feature, &(place, is_quick)) in features.iter().enumerate() {
                let Some(place) = place else {
                    batch.values.push(f64::NAN);
                    continue;
                };
                let quick =
                    if is_quick { short_number(fields[place].raw.as_bytes(), mark) } else { None };
                batch.values.push(match quick {
                    Some(value) => value,
                    None => self
                        .value(fields[place], self.kinds[feature], &mut categories[feature])
                        .map_err(|cell| self.bad_cell(&cell, feature, first_line, log))?,
                });
            }
        }
        let categories =
            categories.into_iter().map(|cells| cells.in_order(&self.spelling)).collect();
        Ok(Parsed { batch, labels: labels.in_order(&self.spelling), categories, oddities })
    }

    /// Whether a cell is empty, or is a last column of text with only empty cells in it.
    fn is_blank(&self, field: Field) -> bool {
        field
            .cell()
            .bytes()
            .all(|byte| !field.is_quoted && self.dialect.delimiter == Delimiter::Byte(byte))
    }

    fn check_width(&self, fields: &[Field], line: u64, log: &Log) -> Result<()> {
        let width = self.names.len();
        let extra =
            fields.iter().skip(width).map(|field| field.cell()).find(|cell| !cell.is_empty());
        let cause = match extra.filter(|_| self.dialect.last_text.is_none()) {
            Some(cell) => format!("{} is beyond the last column; quote cells that hold the delimiter, or set --delimiter", quoted(&cell)),
            None if fields.len() < width => "a missing value needs an empty cell; if the cells are split wrongly, set --delimiter or --quotes".into(),
            None => return Ok(()),
        };
        let column = self.names.get(fields.len()).map(String::as_str);
        Err(log.error(
            Some(line),
            column,
            format!("expected {width} cells, found {}: {cause}", fields.len()),
        ))
    }

    /// The message of a row, and whether it holds unquoted delimiters.
    fn message(&self, fields: &[Field]) -> (String, bool) {
        let Some(place) = self.places.features[0] else { return (String::new(), false) };
        let mut message = fields[place].cell().into_owned();
        let (Delimiter::Byte(delimiter), true) =
            (self.dialect.delimiter, self.dialect.last_text == Some(place))
        else {
            return (message, false);
        };
        let (delimiter, quoted_length) =
            (char::from(delimiter), if fields[place].is_quoted { message.len() } else { 0 });
        fields[place + 1..]
            .iter()
            .for_each(|field| message.extend([delimiter].into_iter().chain(field.raw.chars())));
        message.truncate(message.trim_end_matches(delimiter).len().max(quoted_length));
        let is_overflowing = message[quoted_length..].contains(delimiter);
        (message, is_overflowing)
    }

    /// The value of a cell, or the cell if it has none.
    fn value<'t>(
        &self,
        field: Field<'t>,
        kind: ColumnType,
        categories: &mut Spellings<'t>,
    ) -> Result<f64, Cow<'t, str>> {
        let cell = field.cell();
        if self.spelling.is_missing(&cell) {
            return Ok(f64::NAN);
        }
        match kind {
            ColumnType::Category => return Ok(categories.code(cell) as f64),
            ColumnType::Flag => flag(&cell).or_else(|| {
                self.spelling.number(&cell).filter(|&value| value == 0.0 || value == 1.0)
            }),
            _ => self.spelling.number(&cell),
        }
        .ok_or(cell)
    }

    #[cold]
    fn bad_cell(&self, cell: &str, feature: usize, line: u64, log: &Log) -> Error {
        let (place, is_flag) = (
            self.places.features[feature].unwrap_or_default(),
            self.kinds[feature] == ColumnType::Flag,
        );
        let other_type =
            if is_flag && self.spelling.number(cell).is_some() { "number" } else { "category" };
        let remedy = if !is_flag && number(cell, !self.spelling.decimal_comma).is_some() {
            format!(
                "the file is read with a decimal {}, which --decimal changes",
                if self.spelling.decimal_comma { "comma" } else { "point" }
            )
        } else if self.is_bound {
            "mend the cell, or list it with --missing".into()
        } else {
            format!(
                "mend the cell, list it with --missing, or use --type {}={other_type}",
                place + 1
            )
        };
        let expected = if is_flag { "yes or no, or 1 or 0" } else { "a finite number" };
        log.error(
            Some(line),
            Some(&self.names[place]),
            format!("{} is not {expected}; {remedy}", quoted(cell)),
        )
    }
}
