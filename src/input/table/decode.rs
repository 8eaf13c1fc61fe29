//! Bytes to text: gzip, encodings and line endings.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::GzDecoder;

use super::Log;
use crate::error::{Error, Result};

/// Bytes decoded at a time. Always as many, so that a pipe and a file give the same chunks.
const BLOCK: usize = 1 << 18;
/// The bytes that show what kind of file it is.
const LOOKAHEAD: usize = 512;

type Bytes<'a> = Box<dyn Read + 'a>;

/// Gives UTF-8 text whose lines end in `\n`.
pub struct Decoder<'a> {
    stream: Bytes<'a>,
    /// `None` while there has been nothing but ASCII.
    encoding: Option<&'static Encoding>,
    bytes: Vec<u8>,
    ended_in_return: bool,
    lines: u64,
    pub is_done: bool,
}

/// The first bytes, and the whole stream again. Beyond the `least`, it takes only those at hand.
fn peek(mut stream: Bytes<'_>, least: u64) -> io::Result<(Vec<u8>, Bytes<'_>)> {
    let mut start = vec![0; LOOKAHEAD];
    let length = stream.read(&mut start)?;
    start.truncate(length);
    (&mut stream).take(least.saturating_sub(length as u64)).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(stream))))
}

/// The members of a gzip file, and then any zeros that pad it, which flate2 would refuse.
struct Gunzip<'a>(Option<GzDecoder<BufReader<Bytes<'a>>>>);

impl Read for Gunzip<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let read = member.read(buffer)?;
            if read > 0 {
                return Ok(read);
            }
            let rest = member.get_mut();
            while rest.fill_buf()?.first() == Some(&0) {
                rest.consume(1);
            }
            let has_more = !rest.fill_buf()?.is_empty();
            self.0 = self
                .0
                .take()
                .filter(|_| has_more)
                .map(|member| GzDecoder::new(member.into_inner()));
        }
        Ok(0)
    }
}

/// UTF-8 passes through as it is, so that its errors can be named.
fn transcoded<'a>(stream: impl Read + 'a, encoding: Option<&'static Encoding>) -> Bytes<'a> {
    let encoding = encoding.filter(|&encoding| encoding != UTF_8);
    Box::new(
        DecodeReaderBytesBuilder::new()
            .encoding(encoding)
            .bom_override(true)
            .utf8_passthru(true)
            .strip_bom(true)
            .build(stream),
    )
}

pub fn count_lines(text: impl AsRef<[u8]>) -> u64 {
    memchr::memchr_iter(b'\n', text.as_ref()).count() as u64
}

/// The stream without gzip or a byte-order mark, and in UTF-8 if its encoding is known. That is given
/// too. It waits for no more than `lookahead` bytes.
pub fn unwrapped<'a>(
    stream: Bytes<'a>,
    lookahead: u64,
    label: Option<&str>,
    log: &Log,
) -> Result<(Bytes<'a>, Option<&'static Encoding>)> {
    let (mut start, mut stream) = peek(stream, lookahead).map_err(Error::io(&log.file))?;
    if start.starts_with(b"\x1f\x8b") {
        let members = Gunzip(Some(GzDecoder::new(BufReader::new(stream))));
        (start, stream) = peek(Box::new(members), lookahead).map_err(Error::io(&log.file))?;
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
            Error::parameter("encoding", label, "a label such as utf-8, utf-16le or windows-1252")
        })
    };
    // No crate knows UTF-16 without its mark, which has a zero in every other byte of its ASCII.
    let has_zeros = |offset| {
        4 * start.iter().skip(offset).step_by(2).filter(|&&byte| byte == 0).count() > start.len()
    };
    let unmarked =
        (has_zeros(0) != has_zeros(1)).then(|| if has_zeros(0) { UTF_16BE } else { UTF_16LE });
    let encoding = label.map(by_label).transpose()?.or(unmarked);
    // Looking for a mark waits for three bytes, which a short first line does not have.
    let is_ascii = encoding.is_none() && start.first().is_some_and(u8::is_ascii);
    Ok((if is_ascii { stream } else { transcoded(stream, encoding) }, encoding))
}

impl<'a> Decoder<'a> {
    pub fn new(stream: Bytes<'a>, label: Option<&str>, log: &Log) -> Result<Self> {
        let (stream, encoding) = unwrapped(stream, LOOKAHEAD as u64, label, log)?;
        Ok(Self {
            stream,
            encoding,
            bytes: Vec::new(),
            ended_in_return: false,
            lines: 0,
            is_done: false,
        })
    }

    /// Appends the next block to `text`.
    pub fn read_into(&mut self, text: &mut String, log: &mut Log) -> Result<()> {
        let wanted = BLOCK - self.bytes.len();
        self.bytes.reserve(wanted);
        let read = (&mut self.stream).take(wanted as u64).read_to_end(&mut self.bytes);
        self.is_done = read.map_err(Error::io(&log.file))? < wanted;
        // A character that the block cuts in two waits for the next block.
        let valid = Encoding::utf8_valid_up_to(&self.bytes);
        let is_broken = self.bytes.len() - valid > if self.is_done { 0 } else { 3 };
        if self.encoding.is_none() && !self.bytes[..valid].is_ascii() {
            self.encoding = Some(UTF_8);
        }
        if is_broken && self.encoding.is_none() {
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            detector.feed(&self.bytes, self.is_done);
            // A few accents fit several code pages. The hint makes the Western one win then.
            let encoding = detector.guess(Some(b"fr"), Utf8Detection::Deny);
            let name = encoding.name().replace("windows", "Windows");
            log.note(format!(
                "the file is not UTF-8, and {name} is only a guess; if its letters come out wrong, name its encoding with --encoding"
            ));
            let rest = std::mem::replace(&mut self.stream, Box::new(io::empty()));
            self.stream = transcoded(
                Cursor::new(std::mem::take(&mut self.bytes)).chain(rest),
                Some(encoding),
            );
            self.encoding = Some(encoding);
            return self.read_into(text, log);
        }
        let start = text.len();
        let encoding = self.encoding.unwrap_or(UTF_8);
        text.push_str(&UTF_8.decode_without_bom_handling(&self.bytes[..valid]).0);
        self.bytes.drain(..valid);
        self.end_lines_alike(text, start);
        let block = &text[start..];
        let line_at = |at: usize| Some(self.lines + count_lines(&block[..at]) + 1);
        if let Some(at) = memchr::memchr(0, block.as_bytes()) {
            let cause =
                "found a zero byte, so this is not text; if it is UTF-16, say so with --encoding";
            return Err(log.error(line_at(at), None, cause));
        }
        let replaced =
            (encoding.output_encoding() != UTF_8).then(|| block.find('\u{fffd}')).flatten();
        if let Some(at) = replaced.or(is_broken.then_some(block.len())) {
            let cause = format!(
                "this is not valid {}; name the file's encoding with --encoding",
                encoding.name()
            );
            return Err(log.error(line_at(at), None, cause));
        }
        self.lines += count_lines(block);
        if self.is_done && text.ends_with('\x1a') {
            // The end-of-file mark of DOS.
            text.pop();
        }
        Ok(())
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
        for piece in pieces {
            text.extend([if piece.starts_with('\n') { "" } else { "\n" }, piece]);
        }
    }
}
