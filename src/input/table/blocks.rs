//! Text cut into blocks of whole rows.

use super::{
    decode::{BROKEN, Decoder, LONGEST_ROW, count_lines},
    layout::{Layout, announced},
    margins::{without_blank_end, without_footer},
    rows::whole_rows,
};
use crate::{
    error::{Error, Result},
    input::log::Log,
};

/// The text that guesses are made from. Very wide files get more, to have so many lines.
const SAMPLE_BYTES: usize = 1 << 20;
const SAMPLE_LINES: u64 = 30;
/// A footer is looked for in about so much text at the end of a file.
const TAIL_BYTES: usize = 1 << 14;
/// Empty rows are held back to see whether data follows. A spreadsheet can leave a million of them.
const MOST_BLANK_BYTES: usize = 1 << 27;

pub struct Block {
    pub text: String,
    /// The line that it starts on.
    pub line: u64,
    pub is_last: bool,
}

pub struct Blocks<'a> {
    decoder: Decoder<'a>,
    /// Text that is decoded but not handed out, and the line that it starts on.
    pub pending: String,
    line: u64,
    is_done: bool,
    reads_labels: bool,
}

/// Refuses text that was not sound in its encoding.
pub fn expect_text(text: &str, line: u64, log: &Log) -> Result<()> {
    let is_archive = line == 1 && text.starts_with("PK\x03\x04");
    let Some(at) = memchr::memchr(BROKEN as u8, text.as_bytes()).or(is_archive.then_some(0)) else {
        return Ok(());
    };
    let cause = "this is not valid text; name the file's encoding with --encoding, such as utf-16le or windows-1252, or if it is a workbook, save the table as CSV";
    Err(log.error(Some(line + count_lines(&text[..at])), None, cause))
}

impl<'a> Blocks<'a> {
    pub fn new(decoder: Decoder<'a>, reads_labels: bool) -> Self {
        Self { decoder, pending: String::new(), line: 1, is_done: false, reads_labels }
    }

    /// Reads until `pending` is enough, or longer than `most`.
    fn fill(
        &mut self,
        mut is_enough: impl FnMut(&str) -> bool,
        most: usize,
        log: &mut Log,
    ) -> Result<()> {
        while !self.is_done && self.pending.len() <= most && !is_enough(&self.pending) {
            self.is_done = !self.decoder.read_into(&mut self.pending, log)?;
        }
        if self.is_done && !self.pending.is_empty() && !self.pending.ends_with('\n') {
            self.pending.push('\n');
        }
        Ok(())
    }

    /// The whole lines at the start of a file, or its start if that is one long line.
    pub fn sample(&mut self, log: &mut Log) -> Result<&str> {
        self.fill(
            |text| text.len() >= SAMPLE_BYTES && count_lines(text) >= SAMPLE_LINES,
            LONGEST_ROW,
            log,
        )?;
        expect_text(&self.pending, 1, log)?;
        Ok(&self.pending[..self.pending.rfind('\n').map_or(self.pending.len(), |end| end + 1)])
    }

    /// The lines of a live stream up to the first that says what its columns are.
    pub fn first_lines(&mut self, skip: usize, takes_blank: bool, log: &mut Log) -> Result<&str> {
        let tells =
            |line: &str| announced(line).is_none() && (takes_blank || !line.trim().is_empty());
        self.fill(|text| text.lines().skip(skip).any(tells), LONGEST_ROW, log)?;
        Ok(&self.pending)
    }

    /// Hands out the first so many bytes.
    pub fn take(&mut self, length: usize) -> Block {
        let rest = self.pending.split_off(length);
        let text = std::mem::replace(&mut self.pending, rest);
        let line = self.line;
        self.line += count_lines(&text);
        Block { text, line, is_last: self.is_done && self.pending.is_empty() }
    }

    fn too_long(&mut self, log: &Log) -> Error {
        let limit = LONGEST_ROW >> 20;
        let cause = format!(
            "this row is over the limit of {limit} MiB; if a quote was left open, use --quotes line"
        );
        log.error(Some(self.take(self.pending.len()).line), None, cause)
    }

    /// Whole rows of about `size` bytes. The last of a file come without their footer.
    pub fn next(&mut self, size: usize, layout: &Layout, log: &mut Log) -> Result<Option<Block>> {
        let mut wanted = size + TAIL_BYTES;
        self.pending.reserve((2 * wanted).saturating_sub(self.pending.len()));
        loop {
            let mut seen = 0;
            let is_enough = |text: &str| {
                let start = std::mem::replace(&mut seen, text.len());
                let filled = without_blank_end(&text[start..], layout.dialect);
                filled > 0 && start + filled >= wanted
            };
            self.fill(is_enough, MOST_BLANK_BYTES, log)?;
            if self.is_done {
                break;
            }
            match whole_rows(&self.pending, size, false, layout) {
                0 if self.pending.len() > LONGEST_ROW => return Err(self.too_long(log)),
                0 => wanted = (2 * self.pending.len()).min(LONGEST_ROW + 1),
                length => return Ok(Some(self.take(length))),
            }
        }
        let mut block = self.take(self.pending.len());
        if layout.json.is_none() && layout.width > 1 {
            let above = without_blank_end(&block.text, layout.dialect).saturating_sub(TAIL_BYTES);
            let mut start =
                if above > 0 { whole_rows(&block.text, above, true, layout) } else { 0 };
            start += without_footer(&block.text[start..], layout.dialect, self.reads_labels, log);
            block.text.truncate(start);
        }
        Ok(Some(block).filter(|block| !block.text.is_empty()))
    }

    /// The next row of a live stream, with no wait for more.
    pub fn next_row(&mut self, layout: &Layout, log: &mut Log) -> Result<Option<Block>> {
        let mut seen = 0;
        let is_whole = |text: &str| {
            // Only a line with a closing mark can end a row that is open.
            let may_end = seen == 0 || text[seen..].contains(['"', '}']);
            seen = text.len();
            may_end && whole_rows(text, 1, false, layout) > 0
        };
        self.fill(is_whole, LONGEST_ROW, log)?;
        match whole_rows(&self.pending, 1, self.is_done, layout) {
            0 if self.pending.is_empty() => Ok(None),
            length @ 1..=LONGEST_ROW => Ok(Some(self.take(length))),
            _ => Err(self.too_long(log)),
        }
    }
}
