//! Users' files as linfa datasets, however they were saved.
//!
//! The delimiter, encoding, header and column types are guessed from the first mebibyte, and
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

mod bind;
mod cell;
mod datasets;
mod decode;
mod dialect;
mod header;
mod infer;
mod layout;
mod names;
mod options;
mod parse;
mod profile;
mod reader;
mod schema;
mod shape;
mod split;

use std::{fmt::Display, io::Read, path::Path};

pub(crate) use datasets::mixed_params;
pub use datasets::{Messages, Table, read_table};
pub(crate) use infer::Wish;
pub(crate) use layout::Purpose;
pub use names::Class;
pub(crate) use names::Names;
pub use options::{Delimiter, Quotes, ReadOptions};
pub(crate) use parse::Batch;
pub(crate) use reader::{Reader, locate};
pub(crate) use schema::Schema;
pub use schema::{Column, ColumnType};

use crate::error::{Error, Result};

/// The most bytes in one row.
const LONGEST_ROW: usize = 16 << 20;
pub(crate) const MOST_COLUMNS: usize = 100_000;
pub(crate) const MOST_CLASSES: usize = 5_000;
const MOST_CATEGORIES: usize = 1_000_000;

/// A file or stream to be read once, with its options and the notes that reading it gave.
pub struct Input<'a> {
    log: Log,
    options: ReadOptions,
    stream: Option<Box<dyn Read + 'a>>,
}

impl<'a> Input<'a> {
    /// Opens a file. Gzip is recognised by its content.
    pub fn open(path: impl AsRef<Path>, options: ReadOptions) -> Result<Self> {
        let path = path.as_ref();
        Ok(Self::new(
            path.display(),
            std::fs::File::open(path).map_err(Error::io(path.display()))?,
            options,
        ))
    }

    /// Takes any stream. `name` stands for it in messages.
    pub fn new(name: impl Display, stream: impl Read + 'a, options: ReadOptions) -> Self {
        Self {
            log: Log { file: name.to_string(), notes: Vec::new() },
            options,
            stream: Some(Box::new(stream)),
        }
    }

    /// What was guessed, skipped, merged or left out so far. Show these to the user.
    pub fn notes(&self) -> &[String] {
        &self.log.notes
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

/// Where notes go and errors get their file name.
#[derive(Clone, Debug)]
pub(crate) struct Log {
    file: String,
    notes: Vec<String>,
}

impl Log {
    pub fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    pub fn error(&self, line: Option<u64>, column: Option<&str>, cause: impl Display) -> Error {
        Error::InvalidFile {
            file: self.file.clone(),
            line,
            column: column.map(quoted),
            cause: cause.to_string(),
        }
    }
}

/// A user's text for a message: in quotes, cut short, and with control characters escaped.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(48) {
        Some((end, _)) => format!("{:?}", format!("{}…", &text[..end])),
        None => format!("{text:?}"),
    }
}

/// `1 row`, `2 rows`
pub(crate) fn counted(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// The first few of many names, for a message.
pub(crate) fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let names: Vec<&str> = names.into_iter().collect();
    let shown: Vec<String> = names.iter().take(8).map(|name| quoted(name)).collect();
    let more =
        if names.len() > 8 { format!(" and {} more", names.len() - 8) } else { String::new() };
    shown.join(", ") + &more
}
