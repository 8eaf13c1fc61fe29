//! Text to rows of cells.
//!
//! The `csv` crate cannot split on runs of spaces, take an unmatched quote as text, or report a
//! quote that never closes, and users' files need all three.

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::{Delimiter, Quotes};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dialect {
    pub delimiter: Delimiter,
    pub quotes: Quotes,
    /// The column of text that runs to the end of its line, delimiters and all.
    pub last_text: Option<usize>,
}

/// A cell as it stands in the file, without its quotes.
#[derive(Clone, Copy)]
pub struct Field<'t> {
    pub raw: &'t str,
    pub is_quoted: bool,
}

impl<'t> Field<'t> {
    #[inline]
    pub fn cell(self) -> Cow<'t, str> {
        let text = self
            .raw
            .trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'));
        let cell = if self.is_quoted && text.contains("\"\"") {
            text.replace("\"\"", "\"").into()
        } else {
            Cow::from(text)
        };
        // Some systems write an accent apart from its letter.
        if cell.is_ascii() || is_nfc(&cell) { cell } else { cell.nfc().collect() }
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

impl Dialect {
    /// Splits the row at the start of `text` into `fields`, and returns the text after it.
    #[inline]
    pub fn split<'t>(
        &self,
        text: &'t str,
        fields: &mut Vec<Field<'t>>,
    ) -> Result<&'t str, BadQuote> {
        fields.clear();
        let bytes = text.as_bytes();
        let (delimiter, other) = match self.delimiter {
            Delimiter::Byte(byte) => (byte, byte),
            Delimiter::Spaces => (b' ', b'\t'),
            Delimiter::None => (b'\n', b'\n'),
        };
        let ends_cell = |byte: u8| byte == delimiter || byte == b'\n' || byte == other;
        let is_padding = |byte: u8| byte == b' ' || (byte == b'\t' && delimiter != b'\t');
        let skip_padding = |mut at: usize| {
            while bytes.get(at).is_some_and(|&byte| is_padding(byte)) {
                at += 1;
            }
            at
        };
        let is_spaced = self.delimiter == Delimiter::Spaces;
        let mut start = 0;
        loop {
            let mut quoted = None;
            // Padding and the quote sort below digits and letters.
            if bytes.get(start).is_some_and(|&byte| byte <= b'"') {
                start = skip_padding(start);
                if bytes.get(start) == Some(&b'"') && self.quotes != Quotes::None {
                    let closing = self.closing_quote(bytes, start).and_then(|closing| {
                        let end = if is_spaced { closing + 1 } else { skip_padding(closing + 1) };
                        if bytes.get(end).is_none_or(|&byte| ends_cell(byte)) {
                            Ok((closing, end))
                        } else {
                            Err(BadQuote::TextAfterClosing)
                        }
                    });
                    quoted =
                        if self.quotes == Quotes::Standard { Some(closing?) } else { closing.ok() };
                }
            }
            let mut end = start;
            if let Some((closing, after)) = quoted {
                fields.push(Field { raw: &text[start + 1..closing], is_quoted: true });
                end = after;
            } else {
                if self.last_text == Some(fields.len()) {
                    end += memchr::memchr(b'\n', &bytes[start..]).unwrap_or(bytes.len() - start);
                }
                while bytes.get(end).is_some_and(|&byte| !ends_cell(byte)) {
                    end += 1;
                }
                fields.push(Field { raw: &text[start..end], is_quoted: false });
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

    fn closing_quote(&self, bytes: &[u8], opening: usize) -> Result<usize, BadQuote> {
        let stop = if self.quotes == Quotes::Line { b'\n' } else { b'"' };
        let mut at = opening + 1;
        loop {
            at += memchr::memchr2(b'"', stop, &bytes[at..]).ok_or(BadQuote::NeverCloses)?;
            match (bytes[at], bytes.get(at + 1)) {
                (b'"', Some(b'"')) => at += 2,
                (b'"', _) => return Ok(at),
                _ => return Err(BadQuote::NeverCloses),
            }
        }
    }

    /// The length of the whole rows at the start of `text`, which more text will follow.
    pub fn whole_rows(&self, text: &str) -> usize {
        let lines = &text[..memchr::memrchr(b'\n', text.as_bytes()).map_or(0, |at| at + 1)];
        if self.quotes != Quotes::Standard || memchr::memchr(b'"', lines.as_bytes()).is_none() {
            return lines.len();
        }
        let (mut rest, mut fields) = (lines, Vec::new());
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
