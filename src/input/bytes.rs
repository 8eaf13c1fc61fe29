//! The bytes of a file or a pipe: read twice, without gzip, and as UTF-8.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use tempfile::SpooledTempFile;

/// Of a pipe, so much is kept in memory, and the rest in a temporary file.
const MOST_IN_MEMORY: usize = 1 << 20;

pub trait Seekable: Read + Seek {}
impl<T: Read + Seek> Seekable for T {}

pub enum Bytes<'a> {
    /// With the position of its start.
    File(Box<dyn Seekable + 'a>, u64),
    /// With what has been read of it, if that is needed again.
    Pipe(Box<dyn Read + 'a>, Option<SpooledTempFile>),
}

impl<'a> Bytes<'a> {
    /// A named pipe has the type of a file, but no position.
    pub fn seekable(mut stream: impl Read + Seek + 'a) -> Self {
        match stream.stream_position() {
            Ok(start) => Self::File(Box::new(stream), start),
            Err(_) => Self::Pipe(Box::new(stream), None),
        }
    }

    /// Goes to the start. A pipe can, from the first call on.
    pub fn rewind(&mut self) -> io::Result<()> {
        match self {
            Self::File(file, start) => file.seek(SeekFrom::Start(*start)).map(drop),
            Self::Pipe(_, copy) => {
                copy.get_or_insert(SpooledTempFile::new(MOST_IN_MEMORY)).rewind()
            }
        }
    }
}

impl Read for Bytes<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::File(file, _) => file.read(buffer),
            Self::Pipe(pipe, None) => pipe.read(buffer),
            Self::Pipe(pipe, Some(copy)) => match copy.read(buffer)? {
                0 => {
                    let length = pipe.read(buffer)?;
                    copy.write_all(&buffer[..length]).map(|()| length)
                }
                length => Ok(length),
            },
        }
    }
}

pub fn gunzipped<'a>(stream: impl Read + 'a) -> io::Result<Box<dyn BufRead + 'a>> {
    let mut stream = BufReader::with_capacity(1 << 16, stream);
    if stream.fill_buf()?.starts_with(b"\x1f\x8b") {
        return Ok(Box::new(BufReader::new(MultiGzDecoder::new(stream))));
    }
    Ok(Box::new(stream))
}

/// As UTF-8, from the encoding of its byte-order mark or else the one given. UTF-8 passes through as
/// it is, without its mark.
pub fn transcoded<'a>(
    stream: impl Read + 'a,
    encoding: Option<&'static Encoding>,
) -> Box<dyn BufRead + 'a> {
    let mut builder = DecodeReaderBytesBuilder::new();
    builder.encoding(encoding.filter(|&encoding| encoding != UTF_8));
    builder.bom_override(true).utf8_passthru(true).strip_bom(true);
    Box::new(BufReader::new(builder.build(stream)))
}
