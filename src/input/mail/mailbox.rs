//! The raw messages of an mbox, a Maildir, a folder or one file.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

use super::decode::{MOST_BYTES, header_name};
use crate::error::{Error, Result};

/// Which message it is, and its first [`MOST_BYTES`].
pub type Raw = (String, Vec<u8>);
pub type RawMessages<'a> = Box<dyn Iterator<Item = Result<Raw>> + 'a>;

/// The files of a folder in the order of their names, and the folders in it that are not read.
pub fn files_in(folder: &Path) -> io::Result<(Vec<PathBuf>, Vec<PathBuf>)> {
    let maildir = ["cur", "new"].map(|name| folder.join(name));
    let is_maildir = maildir.iter().any(|inner| inner.is_dir());
    let mut paths = Vec::new();
    for folder in maildir
        .iter()
        .map(PathBuf::as_path)
        .filter(|inner| inner.is_dir())
        .chain((!is_maildir).then_some(folder))
    {
        for entry in folder.read_dir()? {
            paths.push(entry?.path());
        }
    }
    paths.retain(|path| !path.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b"."));
    paths.sort_by(|a, b| a.file_name().cmp(&b.file_name()));
    Ok(paths.into_iter().partition(|path| !path.is_dir()))
}

/// A message in each file.
pub fn in_files<'a>(files: Vec<PathBuf>) -> RawMessages<'a> {
    Box::new(files.into_iter().map(|path| {
        let name = path.display().to_string();
        let mut raw = Vec::new();
        let read = |file: File| {
            raw.reserve(file.metadata()?.len().min(MOST_BYTES as u64) as usize + 1);
            file.take(MOST_BYTES as u64).read_to_end(&mut raw)
        };
        File::open(&path).and_then(read).map_err(Error::io(&name))?;
        Ok((name, raw))
    }))
}

/// An mbox if the stream starts as one, or else one message.
pub fn in_stream<'a>(name: String, stream: impl Read + 'a) -> Result<RawMessages<'a>> {
    let mut stream = BufReader::with_capacity(1 << 16, stream);
    let is_gzip = stream.fill_buf().map_err(Error::io(&name))?.starts_with(b"\x1f\x8b");
    let stream: Box<dyn BufRead> = if is_gzip {
        Box::new(BufReader::new(flate2::bufread::MultiGzDecoder::new(stream)))
    } else {
        Box::new(stream)
    };
    let mut mbox = Mbox { stream, message: Vec::new(), is_mbox: None };
    let mut number = 0;
    Ok(Box::new(std::iter::from_fn(move || {
        number += 1;
        let raw = mbox.next().map_err(Error::io(&name)).transpose()?;
        Some(raw.map(|raw| {
            (
                if mbox.is_mbox == Some(true) { format!("{name}:{number}") } else { name.clone() },
                raw,
            )
        }))
    })))
}

/// mail-parser starts a message at every line that begins with `From `, and holds each whole. Many
/// writers leave such lines in a body, so here a header has to follow.
struct Mbox<'a> {
    stream: Box<dyn BufRead + 'a>,
    message: Vec<u8>,
    is_mbox: Option<bool>,
}

impl Mbox<'_> {
    fn next(&mut self) -> io::Result<Option<Vec<u8>>> {
        let mut line = Vec::new();
        let mut envelope = Vec::new();
        let mut after_blank = false;
        loop {
            let is_line_start = line.last().is_none_or(|&last| last == b'\n');
            line.clear();
            (&mut self.stream).take(1 << 16).read_until(b'\n', &mut line)?;
            if !envelope.is_empty() && header_name(&line).is_some() {
                envelope.extend(line);
                return Ok(Some(std::mem::replace(&mut self.message, envelope)));
            }
            let is_from = is_line_start && line.starts_with(b"From ");
            let has_time = || {
                line.windows(3).any(|text| {
                    text[1] == b':' && text[0].is_ascii_digit() && text[2].is_ascii_digit()
                })
            };
            let may_start = *self.is_mbox.get_or_insert(is_from)
                && is_from
                && !self.message.is_empty()
                && (after_blank || has_time());
            if self.message.len() < MOST_BYTES {
                self.message.extend(envelope.iter().chain(if may_start { &[][..] } else { &line }));
            }
            if line.is_empty() {
                return Ok(
                    Some(std::mem::take(&mut self.message)).filter(|message| !message.is_empty())
                );
            }
            envelope = if may_start { line.clone() } else { Vec::new() };
            after_blank = line.trim_ascii().is_empty();
        }
    }
}
