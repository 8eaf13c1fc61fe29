//! A file or a stream as a source of rows.

use super::reading::Reading;
use crate::{
    error::{Error, Result},
    input::{
        bytes::Bytes,
        columns::{bind::bind, survey::Survey},
        log::Log,
        options::Delimiter,
        source::{Chunks, Head, Request, Source},
    },
};

pub struct TableFile<'a> {
    bytes: Bytes<'a>,
    /// Whether a writer waits for the answer to each row.
    is_live: bool,
    /// Whether the last reading guessed from a part of the rows, and the survey of all if there was one.
    is_provisional: bool,
    survey: Option<Survey>,
}

impl<'a> TableFile<'a> {
    pub fn new(bytes: Bytes<'a>, is_live: bool) -> Self {
        Self { bytes, is_live, is_provisional: false, survey: None }
    }
}

impl Source for TableFile<'_> {
    fn open<'s>(&'s mut self, request: Request<'s>, log: &mut Log) -> Result<(Head, Chunks<'s>)> {
        let known = request.purpose.known();
        if known.is_none() {
            self.bytes.rewind().map_err(Error::io(&log.file))?;
        }
        let mut reading = Reading::start(&mut self.bytes, self.is_live, request, log)?;
        if reading.layout.header.is_none() && reading.queue.is_empty() {
            let known =
                known.filter(|_| self.is_live).ok_or_else(|| log.refusal("there are no rows"))?;
            let head =
                Head { schema: known.schema.clone(), typed: Vec::new(), carried: Vec::new() };
            return Ok((head, Box::new(|_| Ok(None))));
        }
        reading.survey = self.survey.clone().unwrap_or(reading.survey);
        let mut binding = bind(&mut reading.survey, request, log)?;
        self.is_provisional = binding.is_provisional;

        // A message that is all there is to a row may hold the delimiter.
        let last = Some(binding.names.len() - 1);
        let dialect = &mut reading.layout.dialect;
        if binding.schema.only_text().is_some()
            && binding.places == [last]
            && dialect.delimiter != Delimiter::None
        {
            dialect.last_text = last;
        }
        Ok((binding.head(), Box::new(move |log| reading.next(&mut binding, log))))
    }

    fn survey_all(&mut self, request: Request, log: &mut Log) -> Result<bool> {
        if self.is_provisional {
            self.bytes.rewind().map_err(Error::io(&log.file))?;
            let reading = Reading::start(&mut self.bytes, self.is_live, request, log)?;
            self.survey = Some(reading.survey_the_rest(log)?);
        }
        Ok(self.is_provisional)
    }
}
