//! Finding the table in a file: its titles, its header and its width.

use std::ops::Range;

use foldhash::HashSet;

use super::{
    Delimiter, Log, MOST_COLUMNS,
    cell::{Spelling, is_number, mean_words},
    counted,
    dialect::{Row, guess_delimiter, guess_quotes, mode, rows},
    header::{FirstRow, Hints, judge_header},
    quoted,
    split::Dialect,
};
use crate::error::Result;

const MOST_TITLES: usize = 50;

/// The layout of a file, and the first rows of its table.
pub struct Shape<'t> {
    pub dialect: Dialect,
    /// The header's cells, which may be empty.
    pub header: Option<Vec<String>>,
    pub width: usize,
    /// The usual number of cells in a row, with the empty ones at the end.
    pub padded_width: usize,
    pub rows: Vec<Row<'t>>,
    /// The lines above the text that `rows` count from.
    pub skipped_lines: u64,
    pub notes: Vec<String>,
    /// The bytes of the sample that follow the titles and the header.
    pub body_bytes: usize,
}

fn after_line(text: &str) -> &str {
    text.split_once('\n').map_or("", |(_, rest)| rest)
}

/// The delimiter that a spreadsheet's `sep=;` line announces.
fn announced(text: &str) -> Option<Delimiter> {
    let line = text.lines().next()?.trim_start_matches('"');
    let rest =
        line.get(..4).filter(|start| start.eq_ignore_ascii_case("sep=")).map(|_| &line[4..])?;
    rest.get(..1)?.parse().ok()
}

fn find_dialect(sample: &str, announced: Option<Delimiter>, hints: &Hints) -> Result<Dialect> {
    let options = hints.options;
    let delimiter = options.delimiter.or(announced).unwrap_or_else(|| guess_delimiter(sample));
    if let Delimiter::Byte(byte @ (b'"' | b'\n' | b'\r' | b' ' | 128..)) = delimiter {
        return Err(crate::error::Error::parameter(
            "delimiter",
            byte.escape_ascii(),
            "an ASCII character that is no quote, space or line end",
        ));
    }
    let quotes = options.quotes.unwrap_or_else(|| guess_quotes(delimiter, sample, hints.is_whole));
    Ok(Dialect { delimiter, quotes, last_text: None })
}

impl<'t> Shape<'t> {
    pub fn find(mut sample: &'t str, hints: &Hints, log: &Log) -> Result<Self> {
        let options = hints.options;
        let mut skipped_lines = 0;
        while !sample.is_empty() && skipped_lines < options.skip_lines.unwrap_or(0) as u64 {
            sample = after_line(sample);
            skipped_lines += 1;
        }
        let announced = announced(sample);
        if announced.is_some() {
            sample = after_line(sample);
            skipped_lines += 1;
        }
        let dialect = find_dialect(sample, announced, hints)?;
        let delimiter = dialect.delimiter;
        let (all, bad) = rows(dialect, sample, usize::MAX);
        // Blank lines are empty messages.
        let blank =
            (delimiter == Delimiter::None && options.delimiter.is_some() && !sample.is_empty())
                .then_some((1, 0));
        let Some((padded_width, _)) = mode(all.iter().map(|row| row.cells.len())).or(blank) else {
            return Err(log.error(
                bad.map(|_| skipped_lines + 1),
                None,
                bad.map_or("there are no rows".into(), |bad| bad.cause()),
            ));
        };
        let width = all
            .iter()
            .filter(|row| row.cells.len() == padded_width)
            .map(Row::used)
            .max()
            .unwrap_or(1);
        let mut shape = Self {
            dialect,
            header: None,
            width,
            padded_width,
            rows: all,
            skipped_lines,
            notes: Vec::new(),
            body_bytes: sample.len(),
        };
        if let Some(column) = shape.overflowing_text() {
            shape.dialect.last_text = Some(column);
            (shape.width, shape.padded_width, shape.rows) =
                (column + 1, column + 1, rows(shape.dialect, sample, usize::MAX).0);
        }
        if options.skip_lines.is_none() {
            shape.skip_titles(hints.spelling);
        }
        shape.take_header(hints);
        if shape.width > MOST_COLUMNS {
            return Err(log.error(
                None,
                None,
                format!("there are {} columns, and the limit is {MOST_COLUMNS}", shape.width),
            ));
        }
        Ok(shape)
    }

    pub fn line_of(&self, row: &Row) -> u64 {
        self.skipped_lines + row.lines_before + 1
    }

    /// The column of messages, if unquoted delimiters in them make some rows too long.
    fn overflowing_text(&self) -> Option<usize> {
        let rows: Vec<&Row> = self.rows.iter().filter(|row| row.used() > 1).collect();
        let share = |test: &dyn Fn(&Row) -> bool| {
            rows.iter().filter(|row| test(row)).count() as f64 / rows.len() as f64
        };
        let regular = share(&|row| row.cells.len() == self.padded_width);
        if self.dialect.delimiter == Delimiter::Spaces {
            let is_words = |row: &Row| {
                2 * row.cells.iter().filter(|cell| is_number(cell)).count() < row.cells.len()
            };
            return (regular <= 0.5 && share(&is_words) > 0.5).then_some(1);
        }
        let words = |columns: Range<usize>| {
            let cells =
                rows.iter().flat_map(|row| row.cells.iter().take(columns.end).skip(columns.start));
            mean_words(cells.map(|cell| &**cell))
        };
        // A message's first clause can be short. Then all that follows the shortest row is judged.
        let last = rows.iter().map(|row| row.used()).min()? - 1;
        let wordy = (1..=last.min(64)).find(|&column| words(column..column + 1) >= 2.0);
        let column = wordy.or_else(|| (words(last..usize::MAX) >= 1.5).then_some(last))?;

        // What follows is real columns if rows of one length often fill them, or a header names them.
        let first = rows[0];
        let overflowing = share(&|row| row.used() > column + 1);
        let first_is_longer = first.used() > column + 1;
        let are_filled = regular >= 0.9
            && first.cells.len() == self.padded_width
            && (overflowing >= 0.2 || first_is_longer);
        let are_named = first_is_longer && first.cells.iter().all(|cell| !cell.contains(' '));
        // A short first row above rows of one length is a title, unless it is bare names.
        let is_below_title = regular >= 0.75
            && overflowing > 0.5
            && first.cells.iter().any(|cell| cell.contains(' '));
        (overflowing > 0.0 && !are_filled && !are_named && !is_below_title).then_some(column)
    }

    fn skip_titles(&mut self, spelling: &Spelling) {
        let is_title = |(index, row): &(usize, &Row)| {
            let used = row.used();
            let filled = row.cells.iter().filter(|cell| !cell.is_empty()).count();
            let column = row.cells.iter().position(|cell| !cell.is_empty()).unwrap_or(0);
            // R's header is one cell short too, but it has no space after its delimiters.
            let is_prose = row.source.contains(", ")
                && self.rows.get(index + 1).is_some_and(|next| !next.source.contains(", "));
            let is_misshapen = (filled == 1 && (column == 0 || self.width > 2))
                || (2 * used <= self.width && (used <= 3 || row.cells.len() != self.padded_width))
                || (row.cells.len() != self.padded_width
                    && (used + 1 != self.width || is_prose)
                    && used != self.width
                    && index + 2 < self.rows.len()
                    && !self.is_named_row(row));
            let first = row.cell(column);
            let later = &self.rows[index + 1..];
            let is_data = is_number(first)
                || spelling.is_missing(first)
                || later.iter().any(|row| row.cell(column) == first && row.used() > used);
            self.width > 1
                && !later.is_empty()
                && (first.starts_with("# ") || (is_misshapen && !is_data))
        };
        let titles = self.rows.iter().enumerate().take(MOST_TITLES).take_while(is_title).count();
        if titles > 0 {
            let first = quoted(self.rows[0].source.trim());
            self.notes.push(format!(
                "skipped {} above the table, from {first} (--skip sets how many lines)",
                counted(titles, "title row")
            ));
            self.drop_rows(titles);
            // Rows of empty cells under a title are its margin.
            self.body_bytes = self.rows.first().map_or(self.body_bytes, |row| row.bytes_left);
        }
    }

    /// Whether a row is longer than the table and could be its header, with the rows cut short.
    fn is_named_row(&self, row: &Row) -> bool {
        row.used() > self.width
            && self.dialect.delimiter != Delimiter::Spaces
            && row.cells.iter().all(|cell| !cell.contains(' '))
    }

    fn take_header(&mut self, hints: &Hints) {
        let Some(first) = self.rows.first() else { return };
        // R writes no name above its row names.
        let row_names = || {
            self.rows[1..].iter().map(|row| row.cell(0)).collect::<HashSet<_>>().len() + 1
                == self.rows.len()
        };
        let lacks_index_name = first.cells.len() + 1 == self.width
            && !first.cells.iter().all(|cell| is_number(cell))
            && row_names();
        let mut names: Vec<String> = lacks_index_name
            .then(String::new)
            .into_iter()
            .chain(first.cells.iter().map(|cell| cell.to_string()))
            .collect();
        let verdict = hints.options.header.map_or_else(
            || judge_header(&names, &self.rows[1..], hints),
            |forced| if forced { FirstRow::Header } else { FirstRow::Data },
        );
        match verdict {
            FirstRow::Data => return,
            FirstRow::ProbablyData => {
                return self.notes.push(
                    "the first row is read as data (--header takes it for column names)".into(),
                );
            }
            FirstRow::ProbablyHeader => self.notes.push(
                "the first row is taken for column names (--no-header reads it as data)".into(),
            ),
            FirstRow::Header => {}
        }
        let named = first.used() + usize::from(lacks_index_name);
        self.width = self.width.min(names.len()).max(named);
        names.resize(self.width, String::new());
        self.drop_rows(1);
        // Files that were joined repeat their header, which says nothing about the types.
        self.rows.retain(|row| {
            names.len() == 1 || !names.iter().zip(&row.cells).all(|(name, cell)| name == cell)
        });
        self.header = Some(names);
    }

    fn drop_rows(&mut self, count: usize) {
        if let Some(last) = self.rows.drain(..count).next_back() {
            self.body_bytes = last.bytes_left - last.source.len();
        }
    }

    /// The byte of the sample, and the line of the file, where the rows of data start.
    pub fn body_start(&self, sample: &str) -> (usize, u64) {
        let start = sample.len() - self.body_bytes;
        (start, super::decode::count_lines(&sample[..start]) + 1)
    }

    /// A distinct name for each column.
    pub fn names(&self) -> Vec<String> {
        let mut seen = HashSet::default();
        let name = |column: usize| {
            let given = self
                .header
                .as_ref()
                .map(|names| names[column].split_whitespace().collect::<Vec<_>>().join(" "))
                .filter(|name| !name.is_empty());
            let mut name = given.unwrap_or_else(|| format!("column {}", column + 1));
            while !seen.insert(name.clone()) {
                name = format!("{name} (column {})", column + 1);
            }
            name
        };
        (0..self.width).map(name).collect()
    }

    pub fn cells(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        self.rows.iter().map(move |row| row.cell(column))
    }
}
