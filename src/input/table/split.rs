//! Text to rows of cells.
//!
//! The csv crate reads each quoted cell. The scan around it does what that crate cannot: runs of
//! spaces, padding before a quote, an unmatched quote as text, and a last column with delimiters.

use std::borrow::Cow;

use csv_core::{ReadFieldResult, ReaderBuilder};

use super::{
    Delimiter, Quotes,
    cell::{tidy, tidy_word},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dialect {
    pub delimiter: Delimiter,
    pub quotes: Quotes,
    /// The column of text that runs to the end of its line, delimiters and all.
    pub last_text: Option<usize>,
}

/// A cell as it stands in the file, without its quotes.
pub struct RawCell<'t> {
    pub raw: Cow<'t, str>,
    pub is_quoted: bool,
}

impl<'t> RawCell<'t> {
    #[inline(always)]
    pub fn cell(&self) -> Cow<'t, str> {
        match self.raw {
            Cow::Borrowed(raw) => tidy_word(raw),
            _ => tidy(self.raw.clone()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BadQuote {
    NeverCloses,
    TextAfterClosing,
}

impl BadQuote {
    pub fn cause(self) -> String {
        let what = match self {
            Self::NeverCloses => "a quote opens here and never closes",
            Self::TextAfterClosing => {
                "a quoted cell starts here, and text follows its closing quote"
            }
        };
        format!("{what}; if quotes can be part of the text, use --quotes line")
    }
}

pub struct Splitter {
    dialect: Dialect,
    /// Either of these ends a cell.
    delimiters: [u8; 2],
    csv: csv_core::Reader,
    unquoted: Vec<u8>,
}

impl Splitter {
    pub fn new(dialect: Dialect) -> Self {
        let delimiters = match dialect.delimiter {
            Delimiter::Byte(byte) => [byte; 2],
            Delimiter::Spaces => [b' ', b'\t'],
            Delimiter::None => [b'\n'; 2],
        };
        let csv = ReaderBuilder::new().delimiter(delimiters[0]).build();
        Self { dialect, delimiters, csv, unquoted: vec![0; 1 << 10] }
    }

    /// Splits the row at the start of `text` into `fields`, and returns the text after it.
    #[inline]
    pub fn split<'t>(
        &mut self,
        text: &'t str,
        fields: &mut Vec<RawCell<'t>>,
    ) -> Result<&'t str, BadQuote> {
        fields.clear();
        let bytes = text.as_bytes();
        let [delimiter, other] = self.delimiters;
        let Dialect { quotes, last_text, .. } = self.dialect;
        let is_padding = |byte: &&u8| **byte == b' ' || (**byte == b'\t' && delimiter != b'\t');
        let skip_padding = |at: usize| at + bytes[at..].iter().take_while(is_padding).count();
        let is_spaced = delimiter == b' ';
        let mut start = 0;
        loop {
            let mut first = start;
            let mut quoted = None;
            // Padding and the quote sort below digits and letters.
            if bytes.get(start).is_some_and(|&byte| byte <= b'"') {
                first = skip_padding(start);
                if bytes.get(first) == Some(&b'"') && quotes != Quotes::None {
                    let cell = self.quoted(&text[first..]);
                    quoted = if quotes == Quotes::Standard { Some(cell?) } else { cell.ok() };
                }
            }
            let mut end = first;
            if let Some((raw, length)) = quoted {
                fields.push(RawCell { raw, is_quoted: true });
                end += length;
            } else {
                if last_text == Some(fields.len()) {
                    end += memchr::memchr(b'\n', &bytes[end..]).unwrap_or(bytes.len() - end);
                }
                end += bytes[end..]
                    .iter()
                    .take_while(|&&byte| byte != delimiter && byte != b'\n' && byte != other)
                    .count();
                fields.push(RawCell {
                    raw: text[if is_spaced { first } else { start }..end].into(),
                    is_quoted: false,
                });
            }
            if is_spaced {
                end = skip_padding(end);
            }
            match bytes.get(end) {
                None => return Ok(""),
                Some(b'\n') => return Ok(&text[end + 1..]),
                Some(_) => start = end + usize::from(!is_spaced),
            }
        }
    }

    /// The quoted cell at the start of `text`, and the bytes up to the delimiter after it.
    #[inline(never)]
    fn quoted<'t>(&mut self, mut text: &'t str) -> Result<(Cow<'t, str>, usize), BadQuote> {
        if self.dialect.quotes == Quotes::Line {
            text = text.split('\n').next().unwrap_or_default();
        }
        self.csv.reset();
        let mut read = 0;
        let mut written = 0;
        let length = loop {
            let (result, more_read, more_written) =
                self.csv.read_field(&text.as_bytes()[read..], &mut self.unquoted[written..]);
            read += more_read;
            written += more_written;
            match result {
                ReadFieldResult::Field { .. } if more_read > 0 => break read - 1,
                ReadFieldResult::OutputFull => self.unquoted.resize(2 * written, 0),
                _ => break read,
            }
        };
        // The csv crate forgives bad quotes. They show in what it dropped: the two around the cell,
        // and one of each pair inside.
        let source = text[..length].trim_end_matches([' ', '\t']);
        let cell = &self.unquoted[..written - (length - source.len())];
        if cell.len() + 2 == source.len() && source.ends_with('"') && !cell.contains(&b'"') {
            return Ok((source[1..source.len() - 1].into(), length));
        }
        let quotes = |bytes: &[u8]| memchr::memchr_iter(b'"', bytes).count();
        match (length - written).checked_sub(quotes(cell)) {
            Some(2) if source.ends_with('"') => {
                Ok((String::from_utf8_lossy(cell).into_owned().into(), length))
            }
            Some(1) if length == text.len() && !self.closes(source) => Err(BadQuote::NeverCloses),
            _ => Err(BadQuote::TextAfterClosing),
        }
    }

    /// Whether a quote follows the opening one that is not half of a pair.
    fn closes(&self, source: &str) -> bool {
        source[1..].split("\"\"").any(|piece| piece.contains('"'))
    }

    /// The length of the whole rows at the start of `text`, which more text will follow.
    pub fn whole_rows(&mut self, text: &str) -> usize {
        let lines = &text[..memchr::memrchr(b'\n', text.as_bytes()).map_or(0, |at| at + 1)];
        if self.dialect.quotes != Quotes::Standard
            || memchr::memchr(b'"', lines.as_bytes()).is_none()
        {
            return lines.len();
        }
        let mut rest = lines;
        let mut fields = Vec::new();
        while !rest.is_empty() {
            match self.split(rest, &mut fields) {
                Ok(after) => rest = after,
                Err(BadQuote::NeverCloses) => return lines.len() - rest.len(),
                // The parser will report this one.
                Err(BadQuote::TextAfterClosing) => break,
            }
        }
        lines.len()
    }
}
