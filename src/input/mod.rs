//! Users' files as linfa datasets, however they were saved.
//!
//! The delimiter, encoding, header and column types are guessed, and
//! [`ReadOptions`] overrides each guess. Whatever is skipped or merged is told in a note. Whatever
//! is ambiguous is an error that names the line, the column and the option that settles it; the
//! options are named as the `tally` command spells them.
//!
//! ```
//! use linfa::prelude::*;
//! use linfa_tally::{BernoulliNb, input::read_table};
//!
//! let votes = read_table("data/house_votes.csv")?;
//! assert_eq!(votes.classes, ["democrat", "republican"]);
//! let model = BernoulliNb::params().fit(&votes.dataset)?;
//! assert_eq!(model.feature_names()[0], "handicapped-infants");
//! # Ok::<(), linfa_tally::NaiveBayesError>(())
//! ```

mod batch;
mod cell;
mod datasets;
mod log;
#[cfg(feature = "mail")]
pub(crate) mod mail;
mod names;
mod options;
mod purpose;
mod reader;
mod record;
mod record_reader;
mod records;
mod schema;
mod source;
mod table;

use std::{
    fmt::Display,
    io::{Read, Seek},
    path::Path,
};

pub(crate) use batch::Batch;
pub(crate) use cell::{date, mail_date, number, written_date};
pub(crate) use datasets::mixed_params;
pub use datasets::{Table, read_table};
pub(crate) use log::{Log, counted, listed, quoted};
#[cfg(feature = "mail")]
pub use mail::Mail;
pub use names::Class;
pub(crate) use names::Names;
pub use options::{Delimiter, Quotes, ReadOptions};
pub(crate) use purpose::{Features, Known, Purpose};
pub(crate) use reader::{HUGE, Reader, locate};
pub use record::Record;
pub(crate) use record_reader::RecordReader;
pub(crate) use schema::Schema;
pub use schema::{Column, ColumnType};
use source::Origin;

use crate::error::{Error, Result};

/// The most bytes in one row.
pub(crate) const LONGEST_ROW: usize = 16 << 20;
pub(crate) const MOST_COLUMNS: usize = 100_000;
pub(crate) const MOST_CLASSES: usize = 5_000;
const MOST_CATEGORIES: usize = 1_000_000;
/// Each reading of a file but the last corrects a guess.
const MOST_READINGS: usize = 8;

type BadRowListener<'a> = Box<dyn FnMut(Error) + 'a>;

/// A file, a stream or records to be read once, with the options and the notes that reading gave.
pub struct Input<'a> {
    log: Log,
    pub(crate) options: ReadOptions,
    origin: Option<Box<dyn Origin + 'a>>,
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

    /// Takes any stream. `name` stands for it in messages. It is an error if later rows contradict
    /// what was guessed from the first ones.
    pub fn new(name: impl Display, stream: impl Read + 'a, options: ReadOptions) -> Self {
        Self::of(name, table::TableStream::once(stream), options)
    }

    /// Takes a stream that is read again if later rows contradict a guess, as a file is.
    pub fn seekable(
        name: impl Display,
        stream: impl Read + Seek + 'a,
        options: ReadOptions,
    ) -> Self {
        Self::of(name, table::TableStream::seekable(stream), options)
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
        let input = Self::of(name, table::LiveStream(Box::new(stream)), options);
        Self { on_bad_row: Some(Box::new(on_bad_row)), ..input }
    }

    /// Takes rows in memory. In training, their columns get types as those of a file do, and all
    /// but ids are used. Their lines in messages count from 1.
    pub fn from_records(records: impl IntoIterator<Item = impl Into<Record>>) -> Self {
        let records = records::Records::new(records.into_iter().map(Into::into).collect());
        Self::of("records", records, ReadOptions::new())
    }

    /// Replaces the options, as to set the type or the weight of records that are trained on.
    #[must_use]
    pub fn with_options(self, options: ReadOptions) -> Self {
        Self { options, ..self }
    }

    fn of(name: impl Display, origin: impl Origin + 'a, options: ReadOptions) -> Self {
        let log = Log::new(name);
        Self { log, options, origin: Some(Box::new(origin)), on_bad_row: None }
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
        let Self { log, options, origin, .. } = self;
        let mut origin = origin
            .take()
            .ok_or_else(|| log.error(None, None, "this input has been read already"))?;
        let mut readings = 0;
        loop {
            let mut reader = Reader::open(&mut *origin, options, purpose, log)?;
            let result = work(&mut reader);
            let Some(contradiction) = reader.contradiction(result.is_err()) else {
                return result.map_err(|error| log.with_huge_cell(error));
            };
            readings += 1;
            if readings == MOST_READINGS || !origin.rewind() {
                let cause = format!(
                    "later rows contradict a guess from the first ones; {contradiction}, or give a file, which can be read twice"
                );
                return result.and(Err(log.error(None, None, cause)));
            }
            log.notes.clear();
        }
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
