//! Bytes to text: gzip, encodings and line endings.

use std::io::{Cursor, Read};

use encoding_rs::{DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::Log;
use crate::error::{Error, Result};

/// Bytes decoded at a time. Always as many, so that a pipe and a file give the same chunks.
const BLOCK: usize = 1 << 18;

/// Gives UTF-8 text whose lines end in `\n`.
pub struct Decoder<'a> {
    stream: Box<dyn Read + 'a>,
    decoder: encoding_rs::Decoder,
    /// True while UTF-8 is only a guess that nothing but ASCII supports.
    may_switch: bool,
    bytes: Vec<u8>,
    ended_in_return: bool,
    lines: u64,
    pub is_done: bool,
}

/// The first `count` bytes, and the whole stream again.
fn peek<'a>(
    mut stream: Box<dyn Read + 'a>,
    count: u64,
) -> std::io::Result<(Vec<u8>, Box<dyn Read + 'a>)> {
    let mut start = Vec::new();
    (&mut stream).take(count).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(stream))))
}

/// UTF-16 without a byte-order mark has a zero in every other byte of its ASCII.
fn detect(start: &[u8]) -> Option<&'static Encoding> {
    let zeros =
        |offset: usize| start.iter().skip(offset).step_by(2).filter(|&&byte| byte == 0).count();
    let marked = Encoding::for_bom(start).map(|(encoding, _)| encoding);
    marked.or(match (4 * zeros(0) > start.len(), 4 * zeros(1) > start.len()) {
        (false, true) => Some(UTF_16LE),
        (true, false) => Some(UTF_16BE),
        _ => None,
    })
}

pub fn count_lines(text: &str) -> u64 {
    memchr::memchr_iter(b'\n', text.as_bytes()).count() as u64
}

impl<'a> Decoder<'a> {
    pub fn new(stream: Box<dyn Read + 'a>, encoding: Option<&str>, log: &Log) -> Result<Self> {
        let (mut start, mut stream) = peek(stream, 512).map_err(Error::io(&log.file))?;
        if start.starts_with(b"\x1f\x8b") {
            (start, stream) = peek(Box::new(flate2::read::MultiGzDecoder::new(stream)), 512)
                .map_err(Error::io(&log.file))?;
        }
        if start.starts_with(b"PK\x03\x04") || start.starts_with(b"\xd0\xcf\x11\xe0") {
            return Err(log.error(
                None,
                None,
                "this is a workbook or a zip archive; save the table as CSV",
            ));
        }
        let by_label = |label: &str| {
            let encoding = Encoding::for_label_no_replacement(label.as_bytes());
            encoding.ok_or_else(|| {
                Error::parameter(
                    "encoding",
                    label,
                    "a label such as utf-8, utf-16le or windows-1252",
                )
            })
        };
        let known = encoding.map(by_label).transpose()?.or_else(|| detect(&start));
        let decoder = known.unwrap_or(UTF_8).new_decoder();
        Ok(Self {
            stream,
            decoder,
            may_switch: known.is_none(),
            bytes: Vec::new(),
            ended_in_return: false,
            lines: 0,
            is_done: false,
        })
    }

    /// Appends the next block to `text`.
    pub fn read_into(&mut self, text: &mut String, log: &mut Log) -> Result<()> {
        self.bytes.clear();
        self.bytes.reserve(BLOCK);
        (&mut self.stream)
            .take(BLOCK as u64)
            .read_to_end(&mut self.bytes)
            .map_err(Error::io(&log.file))?;
        self.is_done = self.bytes.len() < BLOCK;
        let start = text.len();
        let mut is_valid = self.decode(text);
        if !is_valid && self.may_switch && text[start..].is_ascii() {
            log.note(
                "the file is not UTF-8, so it is read as Windows-1252 (--encoding sets another)",
            );
            text.truncate(start);
            self.decoder = WINDOWS_1252.new_decoder_without_bom_handling();
            is_valid = self.decode(text);
        }
        self.may_switch &= self.bytes.is_ascii();
        self.end_lines_alike(text, start);
        if let Some(at) = memchr::memchr(0, &text.as_bytes()[start..]) {
            let line = self.lines + count_lines(&text[start..start + at]) + 1;
            return Err(log.error(
                Some(line),
                None,
                "found a zero byte, so this is not text; if it is UTF-16, say so with --encoding",
            ));
        }
        self.lines += count_lines(&text[start..]);
        if !is_valid {
            let cause = format!(
                "this is not valid {}; name the file's encoding with --encoding",
                self.decoder.encoding().name()
            );
            return Err(log.error(Some(self.lines + 1), None, cause));
        }
        if self.is_done && text.ends_with('\x1a') {
            // The end-of-file mark of DOS.
            text.pop();
        }
        Ok(())
    }

    fn decode(&mut self, text: &mut String) -> bool {
        text.reserve(
            self.decoder
                .max_utf8_buffer_length_without_replacement(self.bytes.len())
                .unwrap_or(4 * BLOCK),
        );
        self.decoder.decode_to_string_without_replacement(&self.bytes, text, self.is_done).0
            == DecoderResult::InputEmpty
    }

    fn end_lines_alike(&mut self, text: &mut String, start: usize) {
        if std::mem::take(&mut self.ended_in_return) && text[start..].starts_with('\n') {
            text.remove(start);
        }
        if memchr::memchr(b'\r', &text.as_bytes()[start..]).is_none() {
            return;
        }
        self.ended_in_return = text.ends_with('\r');
        let block = text.split_off(start);
        let mut pieces = block.split('\r');
        text.extend(pieces.next());
        pieces.for_each(|piece| {
            text.extend([if piece.starts_with('\n') { "" } else { "\n" }, piece])
        });
    }
}
