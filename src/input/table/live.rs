//! A stream whose writer waits for each answer: read as a file is, but a row at a time.

use std::io::{BufRead, BufReader, Read};

use super::{
    Delimiter, LONGEST_ROW, Log, Purpose, Quotes, ReadOptions,
    batch::Chunk,
    decode::unwrapped,
    layout::{Layout, Sample},
    source::{ChunkSource, Head, Origin},
    split::Splitter,
};
use crate::error::{Error, Result};

/// The most bytes of rows that are kept to guess again from.
const SAMPLE_BYTES: usize = 1 << 14;

pub struct LiveStream<'a>(pub Box<dyn Read + 'a>);

struct Lines<'s> {
    bytes: BufReader<Box<dyn Read + 's>>,
    count: u64,
    ended_in_return: bool,
}

impl Lines<'_> {
    /// The next line with `\n` at its end. After an error in one, the next can be read.
    fn next(&mut self, log: &Log) -> Result<Option<String>> {
        let mut line = Vec::new();
        loop {
            let buffer = self.bytes.fill_buf().map_err(Error::io(&log.file))?;
            let Some(&first) = buffer.first() else {
                if line.is_empty() || line == b"\x1a" {
                    return Ok(None);
                }
                break;
            };
            if std::mem::take(&mut self.ended_in_return) && first == b'\n' {
                self.bytes.consume(1);
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let length = end.unwrap_or(buffer.len());
            line.extend(&buffer[..length.min(LONGEST_ROW + 1 - line.len())]);
            self.ended_in_return = buffer.get(length) == Some(&b'\r');
            self.bytes.consume(length + usize::from(end.is_some()));
            if end.is_some() {
                break;
            }
        }
        self.count += 1;
        let refuse = |cause: &str| log.error(Some(self.count), None, cause);
        if line.len() > LONGEST_ROW {
            return Err(refuse(&format!(
                "this row is over the limit of {} MiB",
                LONGEST_ROW >> 20
            )));
        }
        let line = String::from_utf8(line).map_err(|_| {
            refuse("this is not valid UTF-8; name the stream's encoding with --encoding")
        })?;
        Ok(Some(line + "\n"))
    }
}

struct LiveRows<'s> {
    lines: Lines<'s>,
    options: ReadOptions,
    purpose: Purpose<'s>,
    layout: Layout,
    /// The lines above the table, and its first sound rows.
    sample: String,
    /// The line that the layout was found with, if that is a row.
    first_row: Option<Result<String>>,
}

impl Origin for LiveStream<'_> {
    fn open<'s>(
        &'s mut self,
        options: &'s ReadOptions,
        purpose: Purpose<'s>,
        log: &mut Log,
    ) -> Result<(Head, Box<dyn ChunkSource + 's>)> {
        let (bytes, _) = unwrapped(Box::new(&mut self.0), 1, options.encoding.as_deref(), log)?;
        let mut lines = Lines { bytes: BufReader::new(bytes), count: 0, ended_in_return: false };
        let is_of_text = purpose.known().is_some_and(|known| known.schema.only_text().is_some());
        let mut sample = String::new();
        let mut first = lines.next(log);
        // Neither a blank line nor a spreadsheet's `sep=;` says what the columns are.
        while let Ok(Some(line)) = &first
            && (lines.count <= options.skip_lines.unwrap_or(0) as u64
                || line.starts_with("sep=")
                || (line.trim().is_empty() && !is_of_text))
        {
            sample += line;
            first = lines.next(log);
        }
        let mut options = options.clone();
        let line = match &first {
            Ok(Some(line)) => line.as_str(),
            Ok(None) => {
                let schema = purpose.known().ok_or(Error::NoRows)?.schema.clone();
                return Ok((
                    Head { schema, typed: Vec::new(), carried: Vec::new() },
                    Box::new(None),
                ));
            }
            Err(_) if is_of_text => "\n",
            Err(_) => return first.and(Err(Error::NoRows)),
        };
        let text = [&sample, line].concat();
        let mut found = Layout::find(&text, Sample::Start, &options, purpose, log);
        // One line is too little to say that a message with commas is a header of other columns.
        if found.is_err()
            && is_of_text
            && options.delimiter.is_none()
            && options.ids.is_empty()
            && !options.names_text()
        {
            options = options.delimiter(Delimiter::None).header(false);
            found = Layout::find(&text, Sample::Start, &options, purpose, log);
        }
        let layout = found?;
        let has_header = layout.body_start.0 == text.len();
        options.header.get_or_insert(has_header);
        let first_row = if has_header {
            sample = text;
            None
        } else {
            first.transpose()
        };
        Ok((
            layout.head(),
            Box::new(LiveRows { lines, options, purpose, layout, sample, first_row }),
        ))
    }

    fn rewind(&mut self) -> bool {
        false
    }
}

impl LiveRows<'_> {
    /// A quoted message may go on over several lines. Any other open quote is a slip, and its writer
    /// is waiting.
    fn rest_of_row(&mut self, row: &mut String, log: &Log) -> Result<()> {
        let parser = &self.layout.parser;
        let has_prose = !parser.schema.texts().is_empty()
            || !parser.carried.is_empty()
            || parser.names.len() > parser.schema.columns.len() + 1;
        if !(has_prose || self.options.quotes == Some(Quotes::Standard)) {
            return Ok(());
        }
        let mut splitter = Splitter::new(parser.dialect);
        let mut is_open = splitter.whole_rows(row) == 0;
        while is_open && row.len() <= LONGEST_ROW {
            let Some(line) = self.lines.next(log)? else { break };
            row.push_str(&line);
            is_open = !line.contains('"') || splitter.whole_rows(row) == 0;
        }
        Ok(())
    }

    /// If a row does not fit, the guesses are made again with it, as they would be for a file.
    fn parse(&mut self, row: &str, line: u64, log: &Log) -> Result<Chunk> {
        let parse = |layout: &Layout| layout.parser.parse(row, line, &mut String::new(), log);
        let parsed = parse(&self.layout);
        if parsed.is_ok() || self.layout.parser.keys.is_some() {
            return parsed;
        }
        let text = [&self.sample, row].concat();
        let Ok(better) =
            Layout::find(&text, Sample::Start, &self.options, self.purpose, &mut log.clone())
        else {
            return parsed;
        };
        let earlier = text.get(better.body_start.0..).unwrap_or_default();
        let fits = better.parser.places == self.layout.parser.places
            && better.parser.parse(earlier, 1, &mut String::new(), log).is_ok();
        if !fits {
            return parsed;
        }
        self.layout = better;
        parse(&self.layout)
    }
}

impl ChunkSource for LiveRows<'_> {
    fn next(&mut self, log: &mut Log) -> Result<Option<Chunk>> {
        let next = self.first_row.take().or_else(|| self.lines.next(log).transpose());
        let Some(mut row) = next.transpose()? else { return Ok(None) };
        let line = self.lines.count;
        self.rest_of_row(&mut row, log)?;

        if row.trim().is_empty() && !self.purpose.reads_labels() {
            return Ok(Some(self.layout.parser.empty_record(line)));
        }
        let mut chunk = self.parse(&row, line, log)?;
        // No answer can wait to see whether other rows follow.
        chunk.batch.bare_lines.clear();
        if self.sample.len() < SAMPLE_BYTES {
            self.sample += &row;
        }
        Ok(Some(chunk))
    }
}
