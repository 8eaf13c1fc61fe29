//! An input, and the readings of it.

use std::{
    fmt::Display,
    io::{Read, Seek},
    path::Path,
};

use super::{
    bytes::Bytes,
    log::Log,
    options::ReadOptions,
    reader::Reader,
    record::Record,
    records::Records,
    schema::Purpose,
    source::{Request, Source},
    table::file::TableFile,
};
use crate::error::{Error, Result};

/// Each reading of a file but the last corrects a guess: of the columns, and then of the model.
const MOST_READINGS: usize = 5;

type BadRowListener<'a> = Box<dyn FnMut(Error) + 'a>;

/// A file, a stream or records to be read once, with the options and the notes that reading gave.
pub struct Input<'a> {
    log: Log,
    pub(crate) options: ReadOptions,
    source: Option<Box<dyn Source + 'a>>,
    /// Who is told of each bad row of a [live](Self::live) stream.
    pub(crate) on_bad_row: Option<BadRowListener<'a>>,
}

impl<'a> Input<'a> {
    /// Opens a file. Gzip is recognised by its content.
    ///
    /// # Errors
    ///
    /// If the file cannot be opened. What is wrong inside it shows when it is read.
    pub fn open(path: impl AsRef<Path>, options: ReadOptions) -> Result<Self> {
        let name = path.as_ref().display();
        Ok(Self::seekable(&name, std::fs::File::open(&path).map_err(Error::io(&name))?, options))
    }

    /// Takes any stream. `name` stands for it in messages. Training may have to read it twice, and so
    /// keeps a copy in a temporary file.
    pub fn new(name: impl Display, stream: impl Read + 'a, options: ReadOptions) -> Self {
        Self::of(name, TableFile::new(Bytes::Pipe(Box::new(stream), None), false), options)
    }

    /// Takes a stream that can be read twice without a copy, as a file can.
    pub fn seekable(
        name: impl Display,
        stream: impl Read + Seek + 'a,
        options: ReadOptions,
    ) -> Self {
        Self::of(name, TableFile::new(Bytes::seekable(stream), false), options)
    }

    /// Takes a stream whose writer waits for each answer. It is read a row at a time, and written
    /// predictions are flushed after each. A row that cannot be predicted gets an empty answer, its
    /// error goes to `on_bad_row`, and the next is read.
    pub fn live(
        name: impl Display,
        stream: impl Read + 'a,
        options: ReadOptions,
        on_bad_row: impl FnMut(Error) + 'a,
    ) -> Self {
        let input =
            Self::of(name, TableFile::new(Bytes::Pipe(Box::new(stream), None), true), options);
        Self { on_bad_row: Some(Box::new(on_bad_row)), ..input }
    }

    /// Takes rows in memory. In training, their columns get types as those of a file do, and all
    /// but ids are used. Their lines in messages count from 1.
    pub fn from_records(records: impl IntoIterator<Item = impl Into<Record>>) -> Self {
        let records = Records(records.into_iter().map(Into::into).collect());
        Self::of("records", records, ReadOptions::new())
    }

    /// Replaces the options, as to set the type or the weight of records that are trained on.
    #[must_use]
    pub fn with_options(self, options: ReadOptions) -> Self {
        Self { options, ..self }
    }

    fn of(name: impl Display, source: impl Source + 'a, options: ReadOptions) -> Self {
        let log = Log::new(name);
        Self { log, options, source: Some(Box::new(source)), on_bad_row: None }
    }

    /// What was guessed, skipped, merged or left out so far. Show these to the user.
    pub fn notes(&self) -> &[String] {
        &self.log.notes
    }

    /// Has `work` read the rows, and again from the start for as long as they contradict a guess.
    pub(crate) fn read<T>(
        &mut self,
        purpose: Purpose,
        mut work: impl FnMut(&mut Reader) -> Result<T>,
    ) -> Result<T> {
        let Self { log, options, source, .. } = self;
        let mut source =
            source.take().ok_or_else(|| log.refusal("this input has been read already"))?;
        let request = Request { options, purpose };
        for _ in 0..MOST_READINGS {
            log.notes.clear();
            let mut reader = Reader::open(&mut *source, request, log)?;
            let result = work(&mut reader);
            let (is_contradicted, is_needed_again) =
                (reader.is_contradicted, reader.is_needed_again);
            drop(reader);
            let has_new_survey = is_contradicted && source.survey_all(request, log)?;
            if !has_new_survey && !is_needed_again {
                return result.map_err(|error| log.with_huge_cell(error));
            }
        }
        Err(log.refusal("the rows changed while they were read"))
    }
}

#[cfg(feature = "mail")]
impl<'a> super::mail::Mail<'a> {
    /// The mail as rows. Unless `options` name ids, they are each message's place and its subject.
    pub fn input(self, mut options: ReadOptions) -> Input<'a> {
        if options.ids.is_empty() {
            options.ids = vec!["message".into(), "subject".into()];
        }
        Input::of(self.name(), self, options)
    }
}

impl std::fmt::Debug for Input<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Input")
            .field("name", &self.log.file)
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}
