//! The rows of some text, in either kind of file.

use std::borrow::Cow;

use super::{
    decode::count_lines,
    json::Json,
    layout::Layout,
    split::{NoRow, Splitter},
};
use crate::input::{cell::word::tidy, columns::survey::Entry};

pub struct Rows<'t> {
    layout: &'t Layout,
    pub splitter: Splitter,
    /// What is left, and the line that it starts on.
    pub text: &'t str,
    pub line: u64,
    /// The last row. A blank line has no cells, or an empty one.
    pub cells: Vec<Cow<'t, str>>,
    pub object: Option<Vec<Entry<'t>>>,
}

impl<'t> Rows<'t> {
    pub fn new(text: &'t str, line: u64, layout: &'t Layout) -> Self {
        let splitter = Splitter::new(layout.dialect);
        Self { layout, splitter, text, line, cells: Vec::new(), object: None }
    }

    /// Moves on to the next row. `is_all` says that no more text follows.
    pub fn advance(&mut self, is_all: bool) -> Result<(), NoRow> {
        let length;
        match self.layout.json {
            Some(json) => (self.object, length) = json.split(self.text)?,
            None => length = self.splitter.split(self.text, is_all, &mut self.cells)?,
        }
        let is_line = self.layout.json.is_none() && !self.splitter.has_spanned_lines;
        self.line += if is_line { 1 } else { count_lines(&self.text[..length]) };
        self.text = &self.text[length..];
        Ok(())
    }

    pub fn is_blank(&self) -> bool {
        self.cells.iter().all(|cell| tidy(cell).is_empty())
    }

    /// Files that were joined repeat their header.
    pub fn is_header(&self) -> bool {
        let is_same = |(name, cell): (&String, &Cow<str>)| *name == tidy(cell);
        let header = self.layout.header.as_ref().filter(|_| self.cells.len() > 1);
        header.is_some_and(|header| header.len() > 1 && header.iter().zip(&self.cells).all(is_same))
    }
}

/// The length of the first rows that reach `size`, or of all that are whole.
pub fn whole_rows(text: &str, size: usize, is_all: bool, layout: &Layout) -> usize {
    let mut whole = text;
    if layout.json != Some(Json::Document) {
        whole = &text[..text.rfind('\n').map_or(0, |end| end + 1)];
        let end = whole.as_bytes().get(size - 1..).and_then(|rest| memchr::memchr(b'\n', rest));
        let lines = &whole[..end.map_or(whole.len(), |end| size + end)];
        if !layout.dialect.may_span_lines() || !lines.contains('"') {
            return lines.len();
        }
    }
    let mut rows = Rows::new(whole, 0, layout);
    while whole.len() - rows.text.len() < size.min(whole.len()) {
        match rows.advance(is_all) {
            Ok(()) => {}
            Err(NoRow { is_unfinished: true, .. }) if !is_all => break,
            // Its error comes when the block is read.
            Err(_) => return whole.len(),
        }
    }
    whole.len() - rows.text.len()
}
