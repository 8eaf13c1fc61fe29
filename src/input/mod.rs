//! Users' files as linfa datasets, however they were saved.
//!
//! The delimiter, encoding, header, label, and each column's type and format are guessed, and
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
mod bytes;
mod cell;
mod columns;
mod datasets;
mod format;
mod log;
#[cfg(feature = "mail")]
pub(crate) mod mail;
mod names;
mod open;
mod options;
mod ordering;
mod reader;
mod record;
mod records;
mod remarks;
mod schema;
mod source;
mod table;

pub(crate) use batch::Batch;
pub(crate) use cell::date::written_date;
pub(crate) use datasets::mixed_params;
pub use datasets::{Table, read_table};
#[cfg(feature = "html")]
pub(crate) use log::file_name;
pub(crate) use log::{Log, counted, listed, quoted};
#[cfg(feature = "mail")]
pub use mail::Mail;
pub use names::Class;
pub(crate) use names::Names;
pub use open::Input;
pub use options::{Delimiter, Quotes, ReadOptions};
pub(crate) use ordering::times;
pub(crate) use reader::{HUGE, Reader, locate};
pub use record::Record;
pub(crate) use records::RecordReader;
pub use schema::{Column, ColumnType};
pub(crate) use schema::{Features, Known, MOST_CLASSES, MOST_COLUMNS, Purpose, Schema};
