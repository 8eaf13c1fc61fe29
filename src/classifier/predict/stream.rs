//! Answering each line as it arrives.

use std::io::{BufRead, Read, Write};

use super::{PredictOptions, PredictedRow, output::PredictionSheet};
use crate::classifier::Classifier;
use crate::{
    error::{Error, Result},
    input::{Input, LONGEST_ROW, ReadOptions, Record},
};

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
        const NAME: &str = "the stream";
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
        let (mut sheet, mut header, mut ids) =
            (PredictionSheet::new(output, self.classes(), &options), Vec::new(), Vec::new());
        for number in 1.. {
            let mut line = Vec::new();
            if (&mut lines)
                .take(LONGEST_ROW as u64 + 1)
                .read_until(b'\n', &mut line)
                .map_err(Error::io(NAME))?
                == 0
            {
                break;
            }
            let here = |error| match error {
                Error::InvalidFile { column, cause, .. } => {
                    Error::InvalidFile { file: NAME.into(), line: Some(number), column, cause }
                }
                other => other,
            };
            if line.len() > LONGEST_ROW {
                return Err(Error::parameter(
                    "length of a line",
                    "more",
                    format!("at most {LONGEST_ROW} bytes"),
                ));
            }
            let mut input = match (
                is_messages,
                line.iter().all(|byte| byte.is_ascii_whitespace() || b",;|".contains(byte)),
                number,
            ) {
                (true, ..) => Input::from_records([&*String::from_utf8_lossy(&line)]),
                (_, true, _) => Input::from_records([Record::new()]),
                (.., 1) => Input::new(NAME, &line[..], reading.clone().skip_lines(0)),
                _ => Input::new(
                    NAME,
                    header.chain(&line[..]),
                    reading.clone().skip_lines(0).header(!header.is_empty()),
                ),
            };
            let (mut is_answered, blank) = (false, vec![""; ids.len()]);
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
