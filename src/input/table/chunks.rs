//! A stream cut into chunks of whole rows, and read again if its end contradicts its start.

use std::{
    collections::VecDeque,
    io::{Read, Seek, SeekFrom},
};

use rayon::prelude::*;

use super::{
    LONGEST_ROW, Log, Purpose, ReadOptions,
    batch::Chunk,
    decode::{Decoder, count_lines},
    layout::{Layout, Sample},
    parse::Parser,
    quoted,
    source::{ChunkSource, Head, Origin},
    split::Splitter,
    spread::{RUN_BYTES, Spread},
};
use crate::error::{Error, Result};

/// The text that guesses are made from.
const SAMPLE_BYTES: usize = 1 << 20;
/// Very wide files get more, up to [`LONGEST_ROW`].
const SAMPLE_LINES: u64 = 30;
/// The text of one batch. Each batch of messages costs a merge of vocabularies, so they are longer.
const TABLE_CHUNK: usize = 1 << 19;
const TEXT_CHUNK: usize = 1 << 22;
/// The most chunks in memory at once, whatever the number of threads.
const MOST_CHUNKS: usize = 8;

/// The most bytes of rows that are kept for having contradicted a guess.
const MOST_WITNESS_BYTES: usize = 1 << 18;

trait Rewind: Read {
    fn rewind(&mut self) -> bool;
}

/// A stream, and how to go back to where it started.
struct RewindableBytes<R>(R, Option<(u64, Seeker<R>)>);

type Seeker<R> = fn(&mut R, SeekFrom) -> std::io::Result<u64>;

impl<R: Read> Read for RewindableBytes<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.0.read(buffer)
    }
}

impl<R: Read> Rewind for RewindableBytes<R> {
    fn rewind(&mut self) -> bool {
        self.1.is_some_and(|(start, seek)| seek(&mut self.0, SeekFrom::Start(start)).is_ok())
    }
}

/// What earlier readings have found out.
#[derive(Default)]
struct Hindsight {
    /// A better sample than the start of the file.
    sample: Option<String>,
    witnesses: String,
}

pub struct TableStream<'a> {
    bytes: Box<dyn Rewind + 'a>,
    can_rewind: bool,
    hindsight: Hindsight,
}

impl<'a> TableStream<'a> {
    pub fn once(stream: impl Read + 'a) -> Self {
        Self {
            bytes: Box::new(RewindableBytes(stream, None)),
            can_rewind: false,
            hindsight: Hindsight::default(),
        }
    }

    /// A named pipe has the type of a file, but no position.
    pub fn seekable<R: Read + Seek + 'a>(mut stream: R) -> Self {
        let start = stream.stream_position().ok().map(|start| (start, R::seek as _));
        Self {
            can_rewind: start.is_some(),
            bytes: Box::new(RewindableBytes(stream, start)),
            hindsight: Hindsight::default(),
        }
    }
}

impl Origin for TableStream<'_> {
    fn open<'s>(
        &'s mut self,
        options: &'s ReadOptions,
        purpose: Purpose<'s>,
        log: &mut Log,
    ) -> Result<(Head, Box<dyn ChunkSource + 's>)> {
        let mut decoder =
            Decoder::new(Box::new(&mut self.bytes), options.encoding.as_deref(), log)?;
        let mut pending = String::new();
        let length = read_sample(&mut decoder, &mut pending, log)?;
        let (text, sample) = match (&self.hindsight.sample, decoder.is_done) {
            (Some(better), _) => (&**better, Sample::Spread),
            (None, is_done) => {
                (&pending[..length], if is_done { Sample::WholeFile } else { Sample::Start })
            }
        };
        let layout =
            Layout::find(text, sample, options, purpose, log).map_err(|error| match error {
                // The lines of such a sample are not those of the file.
                Error::InvalidFile { file, column, cause, .. } if sample == Sample::Spread => {
                    Error::InvalidFile { file, line: None, column, cause }
                }
                other => other,
            })?;
        let head = layout.head();
        let Layout { parser, body_start: (start, line), witnesses, .. } = layout;
        self.hindsight.witnesses += &witnesses;
        let chunks = Chunks {
            above: pending.drain(..pending.floor_char_boundary(start)).collect(),
            splitter: Splitter::new(parser.dialect),
            decoder,
            parser,
            pending,
            line,
            options,
            purpose,
            sample,
            ready: VecDeque::new(),
            spread: Spread::default(),
            has_bad_row: false,
            can_rewind: self.can_rewind,
            hindsight: &mut self.hindsight,
        };
        Ok((head, Box::new(chunks)))
    }

    fn rewind(&mut self) -> bool {
        self.bytes.rewind()
    }
}

fn too_long(log: &Log, line: u64) -> Error {
    let cause = format!(
        "this row is over the limit of {} MiB; if a quote was left open, use --quotes line",
        LONGEST_ROW >> 20
    );
    log.error(Some(line), None, cause)
}

/// Reads the start of the file, and returns the length of its whole lines.
fn read_sample(decoder: &mut Decoder, text: &mut String, log: &mut Log) -> Result<usize> {
    let mut lines = 0;
    while !decoder.is_done
        && (text.len() < SAMPLE_BYTES || (lines < SAMPLE_LINES && text.len() <= LONGEST_ROW))
    {
        let start = text.len();
        decoder.read_into(text, log)?;
        lines += count_lines(&text[start..]);
    }
    if decoder.is_done {
        Ok(text.len())
    } else {
        text.rfind('\n').map(|end| end + 1).ok_or_else(|| too_long(log, 1))
    }
}

struct Chunks<'s> {
    decoder: Decoder<'s>,
    splitter: Splitter,
    parser: Parser,
    /// Text that is decoded but not parsed, and the line that it starts on.
    pending: String,
    line: u64,
    ready: VecDeque<Result<Chunk>>,
    // The rest is for guessing again.
    options: &'s ReadOptions,
    purpose: Purpose<'s>,
    sample: Sample,
    /// The titles and the header.
    above: String,
    spread: Spread,
    has_bad_row: bool,
    can_rewind: bool,
    hindsight: &'s mut Hindsight,
}

impl Chunks<'_> {
    /// The length of the whole rows in `pending`. They are offered to the sample, run by run.
    fn whole_rows(&mut self) -> usize {
        let mut end = 0;
        let mut reach = RUN_BYTES;
        loop {
            let rest = &self.pending[end..];
            let is_last = reach >= rest.len();
            let run = if is_last && self.decoder.is_done {
                rest.len()
            } else {
                self.splitter.whole_rows(&rest[..rest.floor_char_boundary(reach)])
            };
            if run > 0 && self.sample != Sample::WholeFile {
                self.spread.offer(&rest[..run]);
            }
            end += run;
            reach = if run > 0 { RUN_BYTES } else { 2 * reach };
            if is_last {
                return end;
            }
        }
    }

    fn next_text(&mut self, log: &mut Log) -> Result<Option<(String, u64)>> {
        let mut wanted =
            if self.parser.schema.texts().is_empty() { TABLE_CHUNK } else { TEXT_CHUNK };
        let end = loop {
            while !self.decoder.is_done && self.pending.len() < wanted {
                self.decoder.read_into(&mut self.pending, log)?;
            }
            match self.whole_rows() {
                0 if self.decoder.is_done => return Ok(None),
                0 if self.pending.len() > LONGEST_ROW => return Err(too_long(log, self.line)),
                0 => wanted = (2 * self.pending.len()).min(LONGEST_ROW + 1),
                end => break end,
            }
        };
        let mut rest = String::with_capacity(wanted + wanted / 2);
        rest.push_str(&self.pending[end..]);
        self.pending.truncate(end);
        let chunk = std::mem::replace(&mut self.pending, rest);
        let first_line = self.line;
        self.line += count_lines(&chunk);
        Ok(Some((chunk, first_line)))
    }

    /// An error waits its turn behind the chunks before it, so the first in the file is reported.
    fn parse_ahead(&mut self, log: &mut Log) {
        let mut texts = Vec::new();
        let mut failure = None;
        let most = if self.parser.schema.texts().is_empty() { MOST_CHUNKS } else { 2 };
        while texts.len() < most && failure.is_none() {
            match self.next_text(log) {
                Ok(Some(text)) => texts.push(text),
                Ok(None) => break,
                Err(error) => failure = Some(Err(error)),
            }
        }
        let parser = &self.parser;
        let log = &*log;
        let parse = |(text, line): (String, u64)| {
            let mut witnesses = String::new();
            (parser.parse(&text, line, &mut witnesses, log), witnesses)
        };
        let parsed: Vec<_> = if texts.len() > 1 {
            texts.into_par_iter().map(parse).collect()
        } else {
            texts.into_iter().map(parse).collect()
        };
        for (chunk, witnesses) in parsed {
            if !self.has_bad_row
                && (chunk.is_err() || self.hindsight.witnesses.len() < MOST_WITNESS_BYTES)
            {
                self.hindsight.witnesses += &witnesses;
            }
            self.has_bad_row |= chunk.is_err();
            self.ready.push_back(chunk);
        }
        self.ready.extend(failure);
    }

    /// The option that would settle what two layouts disagree on.
    fn remedy(&self, better: &Parser) -> String {
        let ours = &self.parser.schema;
        let theirs = &better.schema;
        if ours.label != theirs.label {
            return format!("name the labels with --label {}", quoted(&theirs.label));
        }
        let is_in =
            |column: &&super::Column, schema: &super::Schema| schema.columns.contains(column);
        match (
            theirs.columns.iter().find(|column| !is_in(column, ours)),
            ours.columns.iter().find(|column| !is_in(column, theirs)),
        ) {
            (Some(column), _) => format!(
                "for {}, use --type {}={}",
                quoted(&column.name),
                column.position,
                column.kind
            ),
            (_, Some(column)) => format!(
                "for {}, use --ignore {1} or --type {1}={2}",
                quoted(&column.name),
                column.position,
                column.kind
            ),
            _ => "set --decimal or --quotes".into(),
        }
    }
}

impl ChunkSource for Chunks<'_> {
    fn next(&mut self, log: &mut Log) -> Result<Option<Chunk>> {
        if self.ready.is_empty() {
            self.parse_ahead(log);
        }
        self.ready.pop_front().transpose()
    }

    fn contradiction(&mut self, failed: bool, log: &Log) -> Option<String> {
        let is_worth_a_look = match self.sample {
            Sample::WholeFile => false,
            _ if failed => self.has_bad_row && self.can_rewind,
            sample => sample == Sample::Start && !self.parser.is_bound,
        };
        let mut log = Some(log).filter(|_| is_worth_a_look)?.clone();
        while let Ok(Some(_)) = self.next_text(&mut log) {}
        let mut text: String = [&*self.above].into_iter().chain(self.spread.runs()).collect();
        text.extend([if text.ends_with('\n') { "" } else { "\n" }, &self.hindsight.witnesses]);
        let remedy = match Layout::find(&text, Sample::Spread, self.options, self.purpose, &mut log)
        {
            Ok(Layout { parser, .. })
                if parser.schema != self.parser.schema || (failed && parser != self.parser) =>
            {
                self.remedy(&parser)
            }
            Err(Error::InvalidFile { cause, .. }) if !failed => cause,
            _ => return None,
        };
        self.hindsight.sample = Some(text);
        Some(remedy)
    }
}
