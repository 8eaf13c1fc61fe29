//! The raw messages of an mbox, of a folder, or of one file.

use std::{
    fs::File,
    io::{self, BufRead, Read},
    path::PathBuf,
};

use super::{
    decode::MOST_BYTES,
    folder::{Folder, is_trashed},
    head::header_name,
};
use crate::{
    error::{Error, Result},
    input::bytes::gunzipped,
};

pub struct RawMessage {
    pub name: String,
    /// The first [`MOST_BYTES`], or a little more.
    pub bytes: Vec<u8>,
    pub is_deleted: bool,
}

pub type RawMessages<'a> = Box<dyn Iterator<Item = Result<RawMessage>> + 'a>;

/// What a stream may hold.
#[derive(Clone, Copy, PartialEq)]
pub enum Holds {
    OneMessage,
    MessageOrMbox,
}

pub fn in_folder<'a>(Folder { files, is_maildir, .. }: Folder) -> RawMessages<'a> {
    let holds = if is_maildir { Holds::OneMessage } else { Holds::MessageOrMbox };
    Box::new(files.into_iter().flat_map(move |path: PathBuf| {
        let name = path.display().to_string();
        let file = File::open(&path).map_err(Error::io(&name));
        let messages = file.and_then(|file| in_stream(name, file, holds));
        let flagged = move |raw: RawMessage| RawMessage {
            is_deleted: raw.is_deleted || is_trashed(&path),
            ..raw
        };
        let messages = messages.unwrap_or_else(|error| Box::new([Err(error)].into_iter()));
        messages.map(move |raw| raw.map(&flagged))
    }))
}

/// The stream without gzip, and without a byte-order mark or blank lines before its first line.
fn unwrapped<'a>(stream: impl Read + 'a) -> io::Result<Box<dyn BufRead + 'a>> {
    let mut stream = gunzipped(stream)?;
    let start = stream.fill_buf()?;
    let first_line = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start).trim_ascii_start();
    if first_line.starts_with(b"From ") {
        let padding = start.len() - first_line.len();
        stream.consume(padding);
    }
    Ok(stream)
}

/// Apple Mail puts the length of a message on a line above it, and a property list below.
fn without_emlx_frame(bytes: Vec<u8>) -> Vec<u8> {
    let inner = || {
        let (count, rest) = bytes.split_at(memchr::memchr(b'\n', &bytes)? + 1);
        let length: usize = str::from_utf8(count).ok()?.trim().parse().ok()?;
        let (message, list) = rest.split_at(length.min(rest.len()));
        let is_framed = list.trim_ascii_start().starts_with(b"<?xml") || bytes.len() >= MOST_BYTES;
        is_framed.then(|| message.to_vec())
    };
    inner().unwrap_or(bytes)
}

/// Whether Thunderbird or an IMAP server has marked a message of an mbox as deleted.
fn is_marked_deleted(bytes: &[u8]) -> bool {
    let mut head =
        bytes.split(|&byte| byte == b'\n').take_while(|line| !line.trim_ascii().is_empty());
    head.any(|line| {
        let value = |name: &[u8]| str::from_utf8(line.strip_prefix(name)?.trim_ascii()).ok();
        let status =
            value(b"X-Mozilla-Status:").and_then(|bits| u16::from_str_radix(bits, 16).ok());
        status.is_some_and(|bits| bits & 0x0008 != 0)
            || value(b"X-Status:").is_some_and(|flags| flags.contains('D') && flags.len() <= 4)
    })
}

pub fn in_stream<'a>(
    name: String,
    stream: impl Read + 'a,
    holds: Holds,
) -> Result<RawMessages<'a>> {
    let stream = unwrapped(stream).map_err(Error::io(&name))?;
    let is_mbox = (holds == Holds::OneMessage).then_some(false);
    let mut mbox = Mbox { stream, message: Vec::new(), is_mbox };
    let mut number = 0;
    Ok(Box::new(std::iter::from_fn(move || {
        number += 1;
        let bytes = mbox.next().map_err(Error::io(&name)).transpose()?;
        let is_mbox = mbox.is_mbox == Some(true);
        Some(bytes.map(|bytes| RawMessage {
            name: if is_mbox { format!("{name}:{number}") } else { name.clone() },
            is_deleted: is_mbox && is_marked_deleted(&bytes),
            bytes: without_emlx_frame(bytes),
        }))
    })))
}

/// Whether a line is `From `, a sender and a date, as an mbox has it above each message. Some
/// writers leave out the date.
fn is_envelope(line: &[u8], is_after_blank: bool) -> bool {
    let Some(rest) = line.strip_prefix(b"From ") else { return false };
    let words = || rest.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    let is_time = |word: &[u8]| {
        word.contains(&b':') && word.iter().all(|&byte| byte.is_ascii_digit() || byte == b':')
    };
    let is_year = |word: &[u8]| word.len() == 4 && word.iter().all(u8::is_ascii_digit);
    (words().skip(1).any(is_time) && words().any(is_year))
        || (is_after_blank && words().count() <= 1)
}

/// mail-parser starts a message at every line that begins with `From `, and holds each whole. Many
/// writers leave such lines in a body, so here a header has to follow an envelope.
struct Mbox<'a> {
    stream: Box<dyn BufRead + 'a>,
    message: Vec<u8>,
    is_mbox: Option<bool>,
}

impl Mbox<'_> {
    fn next(&mut self) -> io::Result<Option<Vec<u8>>> {
        let mut line = Vec::new();
        let mut envelope = Vec::new();
        let mut is_after_blank = false;
        loop {
            let is_line_start = line.last().is_none_or(|&last| last == b'\n');
            line.clear();
            (&mut self.stream).take(1 << 16).read_until(b'\n', &mut line)?;
            if !envelope.is_empty() && header_name(&line).is_some() {
                envelope.extend(line);
                return Ok(Some(std::mem::replace(&mut self.message, envelope)));
            }
            let is_mbox = *self.is_mbox.get_or_insert(line.starts_with(b"From "));
            let may_start = is_mbox
                && is_line_start
                && !self.message.is_empty()
                && is_envelope(&line, is_after_blank);
            if self.message.len() < MOST_BYTES {
                self.message.extend(envelope.iter().chain(if may_start { &[][..] } else { &line }));
            }
            if line.is_empty() {
                return Ok(
                    Some(std::mem::take(&mut self.message)).filter(|message| !message.is_empty())
                );
            }
            envelope = if may_start { line.clone() } else { Vec::new() };
            is_after_blank = line.trim_ascii().is_empty();
        }
    }
}
