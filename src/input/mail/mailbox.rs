//! The raw messages of an mbox, of a folder, or of one file.

use std::{
    io::{self, BufRead, Read},
    iter,
    path::Path,
};

use super::{
    decode::MOST_BYTES,
    folder::{Folder, is_trashed},
    head::{first_lines, header_name, is_continuation, is_mail, is_mail_header},
};
use crate::{
    error::{Error, Result},
    input::bytes::{gunzipped, transcoded},
};

pub struct RawMessage {
    pub name: String,
    /// The first [`MOST_BYTES`], or a little more.
    pub bytes: Vec<u8>,
    pub is_deleted: bool,
    /// Whether it is a file in a folder that is neither mail nor text, such as a picture.
    pub is_binary: bool,
}

pub type RawMessages<'a> = Box<dyn Iterator<Item = Result<RawMessage>> + 'a>;

/// What a stream may hold.
#[derive(Clone, Copy, PartialEq)]
pub enum Holds {
    OneMessage,
    MessageOrMbox,
}

pub fn in_folder<'a>(mut folder: Folder) -> RawMessages<'a> {
    let names: Vec<_> = folder.files.keys().cloned().collect();
    let mut in_file = move |name: &Path| -> Result<RawMessages<'a>> {
        let Some((file, stream)) = folder.open(name)? else { return Ok(Box::new(iter::empty())) };
        let holds = if file.is_in_maildir { Holds::OneMessage } else { Holds::MessageOrMbox };
        let messages = in_stream(file.path.display().to_string(), stream, holds)?;
        let flagged = move |raw: RawMessage| RawMessage {
            is_deleted: raw.is_deleted || is_trashed(&file.path),
            is_binary: is_binary(&raw.bytes),
            ..raw
        };
        Ok(Box::new(messages.map(move |raw| raw.map(&flagged))))
    };
    Box::new(names.into_iter().flat_map(move |name| {
        in_file(&name).unwrap_or_else(|error| Box::new(iter::once(Err(error))))
    }))
}

/// Text may have a stray NUL, or be in another encoding than UTF-8, but hardly both.
fn is_binary(bytes: &[u8]) -> bool {
    bytes.contains(&0) && str::from_utf8(bytes).is_err() && !is_mail(bytes)
}

/// The stream without gzip, as UTF-8 if it has a byte-order mark, and without blank lines at its start.
fn unwrapped<'a>(stream: impl Read + 'a) -> io::Result<Box<dyn BufRead + 'a>> {
    let mut stream = transcoded(gunzipped(stream)?, None);
    while stream.fill_buf()?.first().is_some_and(u8::is_ascii_whitespace) {
        stream.consume(1);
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
    first_lines(bytes).any(|line| {
        let value = |name: &[u8]| str::from_utf8(line.strip_prefix(name)?.trim_ascii()).ok();
        let status =
            value(b"X-Mozilla-Status:").and_then(|bits| u16::from_str_radix(bits, 16).ok());
        status.is_some_and(|bits| bits & 0x0008 != 0)
            || value(b"X-Status:").is_some_and(|flags| flags.contains('D') && flags.len() <= 4)
    })
}

/// Whether the first message of an mbox is the record that some IMAP servers keep there.
fn is_folder_record(bytes: &[u8]) -> bool {
    first_lines(bytes).any(|line| line.starts_with(b"X-IMAP:"))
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
    Ok(Box::new(iter::from_fn(move || {
        number += 1;
        let mut next = mbox.next();
        let is_mbox = mbox.is_mbox == Some(true);
        if is_mbox && number == 1 && matches!(&next, Ok(Some(first)) if is_folder_record(first)) {
            next = mbox.next();
        }
        Some(next.map_err(Error::io(&name)).transpose()?.map(|bytes| RawMessage {
            name: if is_mbox { format!("{name}:{number}") } else { name.clone() },
            is_deleted: is_mbox && is_marked_deleted(&bytes),
            is_binary: false,
            bytes: without_emlx_frame(bytes),
        }))
    })))
}

/// Whether a line that starts with `From ` goes on with a sender and a time, as in most mboxes.
fn has_time(line: &[u8]) -> bool {
    let words = || line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).skip(2);
    let is_time = |word: &[u8]| {
        word.contains(&b':') && word.iter().all(|&byte| byte.is_ascii_digit() || byte == b':')
    };
    let is_year = |word: &[u8]| word.len() == 4 && word.iter().all(u8::is_ascii_digit);
    words().any(is_time) && words().any(is_year)
}

/// mail-parser starts a message at every line that begins with `From `, and holds each whole. Many
/// writers leave such lines in a body, so here headers have to follow. A line with a time needs any
/// header. One with another form of date, or none, needs a blank line above it and a header of mail.
struct Mbox<'a> {
    stream: Box<dyn BufRead + 'a>,
    message: Vec<u8>,
    is_mbox: Option<bool>,
}

impl Mbox<'_> {
    fn next(&mut self) -> io::Result<Option<Vec<u8>>> {
        let mut line = Vec::new();
        // A line that may start the next message, with the headers below it.
        let mut opening = Vec::new();
        let mut is_timed = false;
        loop {
            let is_line_start = line.last().is_none_or(|&last| last == b'\n');
            let is_after_blank = !line.is_empty() && line.trim_ascii().is_empty();
            line.clear();
            (&mut self.stream).take(1 << 16).read_until(b'\n', &mut line)?;
            if !opening.is_empty() {
                let is_header = header_name(&line).is_some();
                if is_mail_header(&line) || (is_timed && is_header) {
                    opening.extend(line);
                    return Ok(Some(std::mem::replace(&mut self.message, opening)));
                }
                let goes_on =
                    is_header || (is_continuation(&line) && !line.trim_ascii().is_empty());
                if goes_on && opening.len() < MOST_BYTES {
                    opening.extend(&line);
                    continue;
                }
                self.keep(&std::mem::take(&mut opening));
            }
            if line.is_empty() {
                return Ok(
                    Some(std::mem::take(&mut self.message)).filter(|message| !message.is_empty())
                );
            }
            let is_from = is_line_start && line.starts_with(b"From ");
            let may_start = *self.is_mbox.get_or_insert(is_from) && is_from;
            is_timed = may_start && has_time(&line);
            if !self.message.is_empty() && (is_timed || (may_start && is_after_blank)) {
                opening.extend(&line);
            } else {
                self.keep(&line);
            }
        }
    }

    fn keep(&mut self, lines: &[u8]) {
        if self.message.len() < MOST_BYTES {
            self.message.extend(lines);
        }
    }
}
