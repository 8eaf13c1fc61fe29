//! Answering each line as it arrives.

use std::io::{BufRead, Read, Write};

use super::{PredictOptions, PredictedRow, output::PredictionSheet};
use crate::classifier::Classifier;
use crate::{
    error::{Error, Result},
    input::{Input, LONGEST_ROW, ReadOptions, Record},
};

const NAME: &str = "the stream";

fn next_line(lines: impl BufRead) -> Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    lines.take(LONGEST_ROW as u64 + 1).read_until(b'\n', &mut line).map_err(Error::io(NAME))?;
    if line.len() > LONGEST_ROW {
        return Err(Error::parameter(
            "length of a line",
            "more",
            format!("at most {LONGEST_ROW} bytes"),
        ));
    }
    Ok((!line.is_empty()).then_some(line))
}

impl Classifier {
    /// [`write_predictions`](Self::write_predictions) for a caller that waits for each answer: every
    /// line is one row, and its answer is flushed before the next line is read. For a model of one
    /// text, a line is a message unless the options lay out columns. A table may start with a header.
    ///
    /// # Errors
    ///
    /// As `write_predictions`, and for a model of mail. It stops at the first line that it cannot read.
    pub fn stream_predictions(
        &self,
        mut lines: impl BufRead,
        reading: &ReadOptions,
        options: &PredictOptions,
        output: impl Write,
    ) -> Result<()> {
        if self.reads_mail() {
            return Err(Error::parameter(
                "model",
                "one of mail",
                "one of rows or lines to stream; filter takes one message at a time",
            ));
        }
        let options = self.fitted(options)?;
        let is_messages = self.schema.only_text().is_some()
            && *reading == ReadOptions::new()
            && options.id.is_none();
        let mut sheet = PredictionSheet::new(output, self.classes(), &options);
        let mut header = Vec::new();
        let mut ids = Vec::new();
        for number in 1.. {
            let Some(line) = next_line(&mut lines)? else { break };
            let here = |error| match error {
                Error::InvalidFile { column, cause, .. } => {
                    Error::InvalidFile { file: NAME.into(), line: Some(number), column, cause }
                }
                other => other,
            };

            let is_bare =
                line.iter().all(|byte| byte.is_ascii_whitespace() || b",;|".contains(byte));
            let mut input = if is_messages {
                Input::from_records([&*String::from_utf8_lossy(&line)])
            } else if is_bare {
                Input::from_records([Record::new()])
            } else {
                let reading = reading.clone().skip_lines(0);
                let reading =
                    if number == 1 { reading } else { reading.header(!header.is_empty()) };
                Input::new(NAME, header.chain(&line[..]), reading)
            };
            let mut is_answered = false;
            let blank = vec![""; ids.len()];
            let names = self.predict_all(&mut input, &options, None, &mut |names, row| {
                is_answered = true;
                sheet.row(
                    names,
                    if row.ids.is_empty() { PredictedRow { ids: &blank, ..row } } else { row },
                )
            });
            drop(input);
            if number == 1 {
                ids = names.map_err(here)?;
                header = if is_answered { Vec::new() } else { line };
                sheet.head(&ids)?;
            } else {
                names.map_err(here)?;
            }
            sheet.sheet.flush()?;
        }
        sheet.head(&ids).and_then(|()| sheet.sheet.flush())
    }
}
