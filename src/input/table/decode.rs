//! Bytes to text whose lines end in `\n`.

use std::io::{self, BufRead, Cursor, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

use crate::{
    error::{Error, Result},
    input::{
        bytes::{gunzipped, transcoded},
        log::Log,
    },
};

/// The most bytes in one row.
pub const LONGEST_ROW: usize = 16 << 20;
/// Bytes decoded at a time. Always as many, so that a pipe and a file give the same blocks.
const PIECE: u64 = 1 << 18;
/// Stands for bytes that are no text, so that the row that holds them can be named.
pub const BROKEN: char = '\0';

pub struct Decoder<'a> {
    stream: Box<dyn BufRead + 'a>,
    /// `None` while there has been nothing but ASCII.
    encoding: Option<&'static Encoding>,
    /// Whether to wait for no more than a line.
    is_live: bool,
    ended_in_return: bool,
}

pub fn count_lines(text: &str) -> u64 {
    memchr::memchr_iter(b'\n', text.as_bytes()).count() as u64
}

impl<'a> Decoder<'a> {
    pub fn new(
        stream: impl Read + 'a,
        label: Option<&str>,
        is_live: bool,
        log: &Log,
    ) -> Result<Self> {
        let by_label = |label: &str| {
            let expected = "a label such as utf-8, utf-16le or windows-1252";
            Encoding::for_label_no_replacement(label.as_bytes())
                .ok_or_else(|| Error::parameter("encoding", label, expected))
        };
        let encoding = label.map(by_label).transpose()?;
        let mut stream = gunzipped(stream).map_err(Error::io(&log.file))?;
        // Looking for a mark waits for three bytes, which a short first line does not have.
        let start = stream.fill_buf().map_err(Error::io(&log.file))?;
        if encoding.is_some() || !start.first().is_some_and(u8::is_ascii) {
            stream = transcoded(stream, encoding);
        }
        // One line is too little to guess from.
        let encoding = encoding.or(is_live.then_some(UTF_8));
        Ok(Self { stream, encoding, is_live, ended_in_return: false })
    }

    /// Appends the next piece or line to `text`, and says whether there was one.
    pub fn read_into(&mut self, text: &mut String, log: &mut Log) -> Result<bool> {
        let bytes = if self.is_live { self.line() } else { self.piece() };
        let bytes = bytes.map_err(Error::io(&log.file))?;
        if self.encoding.is_none() && !bytes.is_ascii() {
            if !bytes[..Encoding::utf8_valid_up_to(&bytes)].is_ascii() {
                self.encoding = Some(UTF_8);
            } else {
                self.guess_encoding(bytes, log);
                return self.read_into(text, log);
            }
        }
        let (mut piece, is_broken) = UTF_8.decode_without_bom_handling(&bytes);
        if is_broken || self.encoding.is_some_and(|encoding| encoding.output_encoding() != UTF_8) {
            piece = piece.replace(char::REPLACEMENT_CHARACTER, &BROKEN.to_string()).into();
        }

        let after_return = std::mem::replace(&mut self.ended_in_return, piece.ends_with('\r'));
        let mut lines =
            piece.strip_prefix('\n').filter(|_| after_return).unwrap_or(&piece).split('\r');
        text.extend(lines.next());
        for line in lines {
            text.extend([if line.starts_with('\n') { "" } else { "\n" }, line]);
        }
        Ok(!bytes.is_empty())
    }

    /// Puts `bytes` back, to be read in the encoding that they seem to have.
    fn guess_encoding(&mut self, bytes: Vec<u8>, log: &mut Log) {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(&bytes, false);
        let encoding = detector.guess(None, Utf8Detection::Deny);
        log.note(format!(
            "the file is not UTF-8, and {} is only a guess; if its letters come out wrong, name its encoding with --encoding",
            encoding.name().replace("windows", "Windows")
        ));
        let rest = std::mem::replace(&mut self.stream, Box::new(io::empty()));
        self.stream = transcoded(Cursor::new(bytes).chain(rest), Some(encoding));
        self.encoding = Some(encoding);
    }

    fn piece(&mut self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(PIECE as usize + 3);
        (&mut self.stream).take(PIECE).read_to_end(&mut bytes)?;
        // The rest of a character that was cut in two.
        for _ in 0..3 {
            let Some(&byte @ 0x80..0xc0) = self.stream.fill_buf()?.first() else { break };
            bytes.push(byte);
            self.stream.consume(1);
        }
        Ok(bytes)
    }

    /// Of a line that is too long, only enough is kept to refuse it.
    fn line(&mut self) -> io::Result<Vec<u8>> {
        let mut line = Vec::new();
        loop {
            let buffer = self.stream.fill_buf()?;
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let length = end.map_or(buffer.len(), |end| end + 1);
            if line.len() <= LONGEST_ROW || end.is_some() {
                line.extend(&buffer[..length]);
            }
            self.stream.consume(length);
            if end.is_some() || length == 0 {
                return Ok(line);
            }
        }
    }
}
