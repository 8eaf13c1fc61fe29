//! One chunk of text to one chunk of rows. Chunks share nothing, so threads can take one each.

use super::{
    ColumnType, Delimiter, Log, Schema,
    batch::{Chunk, ChunkWriter, Oddity},
    bind::Places,
    cell::{Spelling, flag, is_number, is_padded_code, number, tidy_word},
    decode::count_lines,
    json::Keys,
    plain_row::{self, Use},
    quoted,
    split::{BadQuote, Dialect, RawCell, Splitter},
};
use crate::error::{Error, Result};

#[derive(PartialEq)]
pub struct Parser {
    pub dialect: Dialect,
    pub spelling: Spelling,
    /// Of the file's columns.
    pub names: Vec<String>,
    pub header: Option<Vec<String>>,
    /// With these, each line is a JSON object.
    pub keys: Option<Keys>,
    pub schema: Schema,
    pub places: Places,
    /// For each feature that is not text: whether yes and no are read as 1 and 0.
    pub takes_flags: Vec<bool>,
    pub carried: Vec<usize>,
    pub weight: Option<usize>,
    /// Whether the weights are numbers of cases.
    pub are_cases: bool,
    /// Whether the types are a trained model's, so that no option can change them.
    pub is_bound: bool,
}

impl Parser {
    /// Adds to `witnesses` the rows that may contradict a guess: those at an error, and the first
    /// with a code in each column of numbers.
    pub fn parse(
        &self,
        mut text: &str,
        mut line: u64,
        witnesses: &mut String,
        log: &Log,
    ) -> Result<Chunk> {
        let mut rows = ChunkWriter::new(&self.schema, self.carried.len(), &self.spelling);
        let mut splitter = Splitter::new(self.dialect);
        let mut fields = Vec::new();
        let plain = self.plain_uses();
        let mut values = vec![f64::NAN; self.takes_flags.len()];
        let mut has_code = vec![self.is_bound; self.takes_flags.len()];
        let categories: Vec<usize> = self.categories().collect();
        // The label, and then the categories.
        let mut names = vec![""; 1 + categories.len()];
        // A value takes at least a delimiter, however many blank lines there are.
        rows.batch
            .values
            .reserve(((count_lines(text) as usize + 1) * values.len()).min(text.len() + 1));
        while !text.is_empty() {
            if let Some((delimiter, uses)) = &plain
                && let Some(length) =
                    plain_row::read(text, *delimiter, uses, &mut values, &mut names)
            {
                if rows.start_row(line, self.places.label.map(|_| tidy_word(names[0]))) {
                    for (&feature, name) in categories.iter().zip(&names[1..]) {
                        values[feature] = rows.category(feature, tidy_word(name));
                    }
                    rows.batch.values.extend_from_slice(&values);
                }
                text = &text[length..];
                line += 1;
                continue;
            }
            let rest = self
                .split(text, &mut splitter, &mut fields)
                .map_err(|cause| log.error(Some(line), None, cause));
            let rest = rest.and_then(|rest| self.row(&fields, line, &mut rows, log).map(|()| rest));
            let rest =
                rest.inspect_err(|_| witnesses.extend(text.split_inclusive('\n').take(20)))?;
            let source = &text[..text.len() - rest.len()];
            self.witness_codes(&fields, source, &mut has_code, witnesses);
            line +=
                if fields.iter().any(|field| field.is_quoted) { count_lines(source) } else { 1 };
            text = rest;
        }
        Ok(rows.finish())
    }

    /// One row to score, with every value missing.
    pub fn empty_record(&self, line: u64) -> Chunk {
        let mut rows = ChunkWriter::new(&self.schema, self.carried.len(), &self.spelling);
        rows.start_row(line, None);
        rows.batch.values.resize(self.schema.cells().len(), f64::NAN);
        for cells in rows.batch.texts.iter_mut().chain(&mut rows.batch.carried) {
            cells.push(String::new());
        }
        rows.finish()
    }

    /// Splits the row at the start of `text` into `fields`, and returns the text after it.
    fn split<'t>(
        &self,
        text: &'t str,
        splitter: &mut Splitter,
        fields: &mut Vec<RawCell<'t>>,
    ) -> Result<&'t str, String> {
        let Some(keys) = &self.keys else {
            return splitter.split(text, fields).map_err(BadQuote::cause);
        };
        let (line, rest) = text.split_once('\n').unwrap_or((text, ""));
        if line.trim().is_empty() {
            fields.clear()
        } else {
            keys.split(line, fields)?
        }
        Ok(rest)
    }

    /// Keeps the first row that has a code such as `02134` in each column of numbers.
    fn witness_codes(
        &self,
        fields: &[RawCell],
        source: &str,
        has_code: &mut [bool],
        witnesses: &mut String,
    ) {
        for ((has_code, place), column) in
            has_code.iter_mut().zip(&self.places.features).zip(self.schema.cells())
        {
            if !*has_code
                && column.kind == ColumnType::Number
                && place
                    .and_then(|place| fields.get(place))
                    .is_some_and(|field| is_padded_code(&field.raw))
            {
                *has_code = true;
                witnesses.push_str(source);
            }
        }
    }

    fn categories(&self) -> impl Iterator<Item = usize> {
        let columns = &self.schema.columns;
        (0..columns.len()).filter(|&feature| columns[feature].kind == ColumnType::Category)
    }

    /// The delimiter and the use of each column, if rows can take the short cut.
    fn plain_uses(&self) -> Option<(u8, Vec<Use>)> {
        let Delimiter::Byte(delimiter) = self.dialect.delimiter else { return None };
        let mut uses = vec![Use::Skip; self.names.len()];
        for (feature, (column, &place)) in
            (0..).zip(self.schema.columns.iter().zip(&self.places.features))
        {
            let is_plain = !matches!(column.kind, ColumnType::Flag | ColumnType::Date)
                && !column.kind.is_text();
            uses[place.filter(|_| is_plain)?] = Use::Number(feature);
        }
        for (name, feature) in (1..).zip(self.categories()) {
            uses[self.places.features[feature]?] = Use::Name(name);
        }
        if let Some(label) = self.places.label {
            uses[label] = Use::Name(0);
        }
        // A marker of missing values could be a number, and so could every name of a repeated header.
        let is_name =
            |(name, used): (&String, &Use)| matches!(used, Use::Number(_)) && !is_number(name);
        let is_plain = self.spelling == Spelling::default()
            && self.header.as_ref().is_none_or(|header| header.iter().zip(&uses).any(is_name))
            // A row with a number in it is not blank.
            && uses.iter().any(|used| matches!(used, Use::Number(_)))
            && self.carried.is_empty()
            && self.weight.is_none()
            && !(delimiter.is_ascii_alphanumeric() || b"+-.".contains(&delimiter));
        is_plain.then_some((delimiter, uses))
    }

    fn row<'t>(
        &self,
        fields: &[RawCell<'t>],
        line: u64,
        rows: &mut ChunkWriter<'t>,
        log: &Log,
    ) -> Result<()> {
        if fields.iter().all(|field| self.is_blank(field)) {
            // To be scored, a record keeps its place, or all later ones would shift.
            let is_record = self.places.label.is_none() && fields.len() >= self.names.len();
            match (is_record, fields.len() > 1) {
                (true, true) if self.keys.is_none() => rows.batch.bare_lines.push(line),
                (true, _) => rows.note(Oddity::ScoredEmpty, line),
                (false, true) => rows.note(Oddity::EmptyCells, line),
                (false, false) => {}
            }
            if !is_record {
                return Ok(());
            }
        }
        let is_header = |header: &Vec<String>| {
            (2..=fields.len()).contains(&header.len())
                && header.iter().zip(fields).all(|(name, field)| *name == field.cell())
        };
        if self.header.as_ref().is_some_and(is_header) {
            rows.note(Oddity::RepeatedHeader, line);
            return Ok(());
        }
        self.check_width(fields, line, log)?;
        if fields.iter().any(|field| field.is_quoted && self.holds_rows(&field.raw)) {
            rows.note(Oddity::RowsInQuotes, line);
        }
        if !rows.start_row(line, self.places.label.map(|label| fields[label].cell())) {
            return Ok(());
        }
        for (cells, &place) in rows.batch.carried.iter_mut().zip(&self.carried) {
            cells.push(fields[place].raw.to_string());
        }
        if let Some(place) = self.weight {
            rows.batch.weights.push(self.weight(&fields[place].cell(), place, line, log)?);
        }
        self.push_features(fields, line, rows, log)
    }

    fn weight(&self, cell: &str, place: usize, line: u64, log: &Log) -> Result<f32> {
        let weight = self.spelling.number(cell).map(|weight| weight as f32);
        let is_valid = |weight: &f32| {
            (0.0..f32::INFINITY).contains(weight) && !(self.are_cases && weight.fract() != 0.0)
        };
        weight.filter(is_valid).ok_or_else(|| {
            let expected =
                if self.are_cases { "a number of cases: a whole" } else { "a weight: a finite" };
            let cause = format!("{} is not {expected} number of at least 0", quoted(cell));
            log.error(Some(line), Some(&self.names[place]), cause)
        })
    }

    fn push_features<'t>(
        &self,
        fields: &[RawCell<'t>],
        line: u64,
        rows: &mut ChunkWriter<'t>,
        log: &Log,
    ) -> Result<()> {
        let (cells, texts) = self.places.features.split_at(self.takes_flags.len());
        for (feature, (place, column)) in cells.iter().zip(&self.schema.columns).enumerate() {
            // Most numbers need no tidying, and no default marker of missing values is one.
            if let (Some(place), ColumnType::Number, None) =
                (place, column.kind, &self.spelling.missing)
                && let Some(value) = self.spelling.number(&fields[*place].raw)
            {
                rows.batch.values.push(value);
            } else if let Err(cell) = rows.push(
                feature,
                column.kind,
                place.map(|place| fields[place].cell()).unwrap_or_default(),
            ) {
                let value = flag(&cell).filter(|_| self.takes_flags[feature]);
                rows.batch
                    .values
                    .push(value.ok_or_else(|| self.bad_cell(&cell, feature, line, log))?);
            }
        }
        for (text, &place) in texts.iter().enumerate() {
            let (message, is_overflowing) = self.message(fields, place);
            if is_overflowing {
                rows.note(Oddity::DelimiterInText, line);
            }
            rows.batch.texts[text].push(message);
        }
        Ok(())
    }

    /// Whether most of the later lines of a cell have the delimiters of a row.
    fn holds_rows(&self, cell: &str) -> bool {
        let (Delimiter::Byte(delimiter), Some((_, later))) =
            (self.dialect.delimiter, cell.split_once('\n'))
        else {
            return false;
        };
        let is_row = |line: &&str| {
            line.bytes().filter(|&byte| byte == delimiter).count() + 1 >= self.names.len()
        };
        2 * later.lines().filter(is_row).count() > later.lines().count()
    }

    /// Whether a cell is empty, or is a last column of text with only empty cells in it.
    fn is_blank(&self, field: &RawCell) -> bool {
        field
            .cell()
            .bytes()
            .all(|byte| !field.is_quoted && self.dialect.delimiter == Delimiter::Byte(byte))
    }

    fn check_width(&self, fields: &[RawCell], line: u64, log: &Log) -> Result<()> {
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
    fn message(&self, fields: &[RawCell], place: Option<usize>) -> (String, bool) {
        let Some(place) = place else { return (String::new(), false) };
        let mut message = fields[place].cell().into_owned();
        let (Delimiter::Byte(delimiter), true) =
            (self.dialect.delimiter, self.dialect.last_text == Some(place))
        else {
            return (message, false);
        };
        let delimiter = char::from(delimiter);
        let quoted_length = if fields[place].is_quoted { message.len() } else { 0 };
        for field in fields[place + 1..].iter() {
            message.extend([delimiter].into_iter().chain(field.raw.chars()));
        }
        message.truncate(message.trim_end_matches(delimiter).len().max(quoted_length));
        let is_overflowing = message[quoted_length..].contains(delimiter);
        (message, is_overflowing)
    }

    #[cold]
    fn bad_cell(&self, cell: &str, feature: usize, line: u64, log: &Log) -> Error {
        let place = self.places.features[feature].unwrap_or_default();
        let is_flag = self.schema.columns[feature].kind == ColumnType::Flag;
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
        let expected = self.schema.columns[feature].kind.expected();
        log.error(
            Some(line),
            Some(&self.names[place]),
            format!("{} is not {expected}; {remedy}", quoted(cell)),
        )
    }
}
