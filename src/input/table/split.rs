//! Delimited text to rows of cells.
//!
//! The csv crate splits each row. One that breaks its standard is split by [`loosely`]: runs of
//! spaces, padding before a quote, an unmatched quote as text, and a last column with delimiters.

use std::borrow::Cow;

use csv_core::{ReadRecordResult, ReaderBuilder};

use crate::input::options::{Delimiter, Quotes};

/// As they stand in the file, without their quotes.
type Cells<'t> = Vec<Cow<'t, str>>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dialect {
    pub delimiter: Delimiter,
    /// `None` lets a cell span lines if it closes properly, and takes any other quote for text.
    pub quotes: Option<Quotes>,
    /// The column of text that runs to the end of its line, delimiters and all.
    pub last_text: Option<usize>,
}

/// Why the text does not start with a row.
pub struct NoRow {
    pub cause: String,
    /// Whether more text may complete it.
    pub is_unfinished: bool,
}

pub struct Splitter {
    dialect: Dialect,
    /// Made on first use, since that takes longer than a row of a live stream.
    csv: Option<csv_core::Reader>,
    unquoted: Vec<u8>,
    ends: Vec<usize>,
    /// Whether the last row had several lines, and whether it had unquoted delimiters in its text.
    pub has_spanned_lines: bool,
    pub has_overflowed: bool,
}

impl Dialect {
    pub fn new(delimiter: Delimiter, quotes: Option<Quotes>) -> Self {
        Self { delimiter, quotes, last_text: None }
    }

    pub fn byte(self) -> u8 {
        match self.delimiter {
            Delimiter::Byte(byte) => byte,
            Delimiter::Spaces => b' ',
            // No text holds it.
            Delimiter::None => 0xff,
        }
    }

    pub fn is_delimiter(self, byte: u8) -> bool {
        byte == self.byte() || (byte == b'\t' && self.delimiter == Delimiter::Spaces)
    }

    pub fn may_span_lines(self) -> bool {
        matches!(self.quotes, None | Some(Quotes::Standard))
    }
}

impl Splitter {
    pub fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            csv: None,
            unquoted: vec![0; 1 << 10],
            ends: vec![0; 64],
            has_spanned_lines: false,
            has_overflowed: false,
        }
    }

    /// Splits the row at the start of `text`, which ends in `\n`, and gives its length. `is_all` says
    /// that no more text follows.
    pub fn split<'t>(
        &mut self,
        text: &'t str,
        is_all: bool,
        cells: &mut Cells<'t>,
    ) -> Result<usize, NoRow> {
        let Dialect { delimiter, quotes, last_text } = self.dialect;
        let line = &text[..memchr::memchr(b'\n', text.as_bytes()).unwrap_or(text.len())];
        (self.has_spanned_lines, self.has_overflowed) = (false, false);
        if self.dialect.may_span_lines() && !line.is_empty() {
            let is_strict = quotes.is_some();
            let advice = "if quotes can be part of the text, use --quotes line";
            match self.by_the_standard(text, cells) {
                Some((length, true)) if length > line.len() + 1 => {
                    if is_strict || !self.swallows_rows(cells) {
                        self.has_spanned_lines = true;
                        return Ok(length);
                    }
                }
                Some((length, true)) => {
                    let fits = last_text.is_none_or(|last| cells.len() <= last + 1);
                    if fits && delimiter != Delimiter::Spaces {
                        return Ok(length);
                    }
                }
                Some((length, false)) if is_strict && length > line.len() + 1 => {
                    let cause = "a quoted cell starts here, and text follows its closing quote";
                    return Err(NoRow {
                        cause: format!("{cause}; {advice}"),
                        is_unfinished: false,
                    });
                }
                Some(_) => {}
                None if is_strict || !is_all => {
                    let cause = "a quote opens here and never closes";
                    return Err(NoRow { cause: format!("{cause}; {advice}"), is_unfinished: true });
                }
                // No later quote closes a cell either, so none need be followed to the end again.
                None => self.dialect.quotes = Some(Quotes::Line),
            }
        }
        self.has_overflowed = loosely(line, self.dialect, cells);
        Ok(text.len().min(line.len() + 1))
    }

    /// Files of tabs seldom quote, so there a tab on each line of a cell shows two stray quotes.
    fn swallows_rows(&self, cells: &Cells) -> bool {
        let holds_rows = |cell: &Cow<str>| {
            cell.matches('\t').count() + 1
                >= cell.lines().filter(|line| !line.is_empty()).count().max(2)
        };
        self.dialect.delimiter == Delimiter::Byte(b'\t') && cells.iter().any(holds_rows)
    }

    /// The length of the row unless it never ends, and whether its quotes are sound.
    fn by_the_standard<'t>(
        &mut self,
        text: &'t str,
        cells: &mut Cells<'t>,
    ) -> Option<(usize, bool)> {
        let delimiter = self.dialect.byte();
        let csv = self.csv.get_or_insert_with(|| ReaderBuilder::new().delimiter(delimiter).build());
        let (mut length, mut written, mut count) = (0, 0, 0);
        loop {
            let (input, output) = (&text.as_bytes()[length..], &mut self.unquoted[written..]);
            let (result, read, more, ended) =
                csv.read_record(input, output, &mut self.ends[count..]);
            (length, written, count) = (length + read, written + more, count + ended);
            match result {
                ReadRecordResult::Record => break,
                ReadRecordResult::OutputFull => self.unquoted.resize(2 * written, 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * count, 0),
                ReadRecordResult::InputEmpty | ReadRecordResult::End => {
                    csv.reset();
                    return None;
                }
            }
        }
        // The csv crate forgives bad quotes. They show where a cell is not as long as its source.
        cells.clear();
        let (mut rest, mut start) = (&text[..length], 0);
        for &end in &self.ends[..count] {
            let size = end - std::mem::replace(&mut start, end);
            let found = match rest.as_bytes().first() {
                Some(b'"') => quoted(rest).filter(|(cell, _)| cell.len() == size),
                Some(b' ') if rest.trim_start_matches(' ').starts_with('"') => None,
                _ => rest.get(..size).map(|cell| (cell.into(), size)),
            };
            let Some((cell, after)) =
                found.and_then(|(cell, at)| Some((cell, rest.get(at + 1..)?)))
            else {
                return Some((length, false));
            };
            cells.push(cell);
            rest = after;
        }
        Some((length, rest.is_empty()))
    }
}

/// The cell that the quote at the start of `text` opens, and the length up to its closing quote.
fn quoted(text: &str) -> Option<(Cow<'_, str>, usize)> {
    let mut end = 1 + text[1..].find('"')?;
    let first = end;
    while text[end + 1..].starts_with('"') {
        end += 2 + text[end + 2..].find('"')?;
    }
    let cell = &text[1..end];
    Some((if end == first { cell.into() } else { cell.replace("\"\"", "\"").into() }, end + 1))
}

/// Splits one line, and says whether its last text holds unquoted delimiters.
fn loosely<'t>(mut line: &'t str, dialect: Dialect, cells: &mut Cells<'t>) -> bool {
    let is_delimiter =
        |character: char| character.is_ascii() && dialect.is_delimiter(character as u8);
    let is_spaced = dialect.delimiter == Delimiter::Spaces;
    let is_padding = |c: char| matches!(c, ' ' | '\t') && (is_spaced || !is_delimiter(c));
    cells.clear();
    loop {
        let start = line.trim_start_matches(is_padding);
        if is_spaced {
            line = start.trim_end_matches(is_padding);
        }
        let is_last = dialect.last_text == Some(cells.len());
        let closed = (start.starts_with('"') && dialect.quotes != Some(Quotes::None))
            .then(|| quoted(start))
            .flatten()
            .map(|(cell, length)| (cell, start[length..].trim_start_matches(is_padding)))
            .filter(|(_, rest)| {
                let is_followed = is_last && !rest.chars().all(is_delimiter);
                !is_followed && (is_spaced || rest.is_empty() || rest.starts_with(is_delimiter))
            });
        let (cell, rest) = match closed {
            Some(closed) => closed,
            None if is_last => {
                let text = line.trim_end_matches(is_delimiter);
                cells.push(text.into());
                return !is_spaced && text.contains(is_delimiter);
            }
            None => {
                let (cell, rest) = line.split_at(line.find(is_delimiter).unwrap_or(line.len()));
                (cell.into(), rest)
            }
        };
        cells.push(cell);
        if rest.is_empty() || is_last {
            return false;
        }
        line = rest.strip_prefix(is_delimiter).unwrap_or(rest);
    }
}
