//! The one error type of the crate.

use std::fmt::{Debug, Display};

/// The result of anything in this crate that can fail.
pub type Result<T, E = NaiveBayesError> = std::result::Result<T, E>;

pub(crate) use NaiveBayesError as Error;

/// What went wrong, with the value and the place.
///
/// Rows and columns of a matrix count from 0. Lines of a file count from 1.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what its fields mean")]
pub enum NaiveBayesError {
    /// No row has a weight above 0, or none would be left.
    #[error("no rows to learn from: a model needs at least one row with a weight above 0")]
    NoRows,
    /// Labels, weights or names do not pair up with the records.
    #[error("expected {expected} {what}, found {found}")]
    WrongLength { what: &'static str, expected: usize, found: usize },
    /// The records have another number of features than the model.
    #[error("the model has {expected} features, but the records have {found}")]
    WrongWidth { expected: usize, found: usize },
    /// A cell holds a value that its family cannot take.
    #[error("row {row}, column {column}: found {value}, expected {expected}")]
    InvalidValue { row: usize, column: usize, value: f64, expected: &'static str },
    /// A sample weight is negative, NaN or infinite.
    #[error("row {row}: found the weight {value}, expected a finite number of at least 0")]
    InvalidWeight { row: usize, value: f32 },
    /// A parameter or argument is outside its range.
    #[error("invalid {name}: found {value}, expected {expected}")]
    InvalidParameter { name: &'static str, value: String, expected: String },
    /// A label is not one of the model's classes.
    #[error("unknown class {label}: the classes are {classes}")]
    UnknownClass { label: String, classes: String },
    /// Two tallies were not counted alike, so they cannot be added or subtracted.
    #[error("cannot combine models that differ in {what}: {ours} and {theirs}")]
    Incompatible { what: &'static str, ours: String, theirs: String },
    /// The rows to forget hold more of something than the model has counted.
    #[error("cannot forget rows that were never learned: the model has too little of {place}")]
    NeverLearned { place: String },
    /// Subtracting the rows would leave little but rounding error.
    #[error(
        "cannot forget these rows exactly: they dominate {place}; fit the remaining rows again"
    )]
    PrecisionLost { place: String },
    /// A statistic has outgrown `f64`.
    #[error("the values of {place} are too large to add up; rescale them")]
    Overflow { place: String },
    /// A deserialised value contradicts itself.
    #[error("inconsistent model: {reason}")]
    InvalidModel { reason: String },
    /// A file could not be read or written.
    #[error("{file}: {source}")]
    Io { file: String, source: std::io::Error },
    /// A table or model file cannot be used as it is. `cause` names the remedy, if there is one.
    #[error("{}: {cause}", locate(file, *line, column.as_deref()))]
    InvalidFile { file: String, line: Option<u64>, column: Option<String>, cause: String },
    /// A figure could not be drawn.
    #[error("cannot draw the figure: {reason}")]
    Figure { reason: String },
    /// An error from linfa itself.
    #[error(transparent)]
    Linfa(#[from] linfa::Error),
    /// The caller has stopped a fit, through its `on_progress`.
    #[error("the fit was cancelled")]
    Cancelled,

    /// A model of the caller's own failed during cross-validation.
    #[error("the model failed on fold {}: {reason}", fold + 1)]
    FoldFailed {
        /// The fold's index.
        fold: usize,
        /// What the model said.
        reason: String,
    },
}

fn locate(file: &str, line: Option<u64>, column: Option<&str>) -> String {
    let line = line.map(|line| format!(", line {line}")).unwrap_or_default();
    let column = column.map(|name| format!(", column {name}")).unwrap_or_default();
    format!("{file}{line}{column}")
}

impl Error {
    pub(crate) fn parameter(
        name: &'static str,
        value: impl Display,
        expected: impl Display,
    ) -> Self {
        Self::InvalidParameter { name, value: value.to_string(), expected: expected.to_string() }
    }

    /// An error about the rows of a copy, under the numbers that they had.
    pub(crate) fn at_rows(mut self, rows: &[usize]) -> Self {
        if let Self::InvalidValue { row, .. } = &mut self {
            *row = rows[*row];
        }
        self
    }

    pub(crate) fn unknown_class<L: Debug>(label: &L, classes: &[L]) -> Self {
        Self::UnknownClass { label: format!("{label:?}"), classes: format!("{classes:?}") }
    }

    #[cfg(feature = "serde")]
    pub(crate) fn model(reason: impl Display) -> Self {
        Self::InvalidModel { reason: reason.to_string() }
    }

    #[cfg(feature = "io")]
    pub(crate) fn temporary(source: std::io::Error) -> Self {
        let file = format!(
            "a temporary file in {} (TMPDIR sets another folder)",
            std::env::temp_dir().display()
        );
        Self::Io { file, source }
    }

    #[cfg(feature = "io")]
    pub(crate) fn io(file: impl Display) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::Io { file: file.to_string(), source }
    }
}

/// For what a saved model could get wrong.
#[cfg(feature = "serde")]
pub(crate) fn require(holds: bool, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::model(otherwise)) }
}

pub(crate) fn expect_length(what: &'static str, expected: usize, found: usize) -> Result<()> {
    if expected == found { Ok(()) } else { Err(Error::WrongLength { what, expected, found }) }
}

pub(crate) fn expect_width(expected: usize, found: usize) -> Result<()> {
    if expected == found { Ok(()) } else { Err(Error::WrongWidth { expected, found }) }
}

pub(crate) fn expect_index(name: &'static str, index: usize, len: usize) -> Result<()> {
    if index < len {
        Ok(())
    } else {
        Err(Error::parameter(name, index, format!("less than {len}")))
    }
}

pub(crate) fn expect_same<T: PartialEq + Debug + ?Sized>(
    what: &'static str,
    ours: &T,
    theirs: &T,
) -> Result<()> {
    if ours == theirs {
        return Ok(());
    }
    Err(Error::Incompatible { what, ours: format!("{ours:?}"), theirs: format!("{theirs:?}") })
}

/// Refuses a `size` past its limit, or one whose `bytes` this process cannot have.
pub(crate) fn expect_room(
    name: &'static str,
    size: usize,
    most: usize,
    bytes: usize,
) -> Result<()> {
    if size > most {
        return Err(Error::parameter(name, size, format!("at most {most}")));
    }
    let mut probe = Vec::<u8>::new();
    let reserved = probe.try_reserve_exact(if bytes < 64 << 20 { 0 } else { bytes });
    // An allocation that is never used would be optimised away.
    std::hint::black_box(&probe);
    reserved.map_err(|_| {
        Error::parameter(
            name,
            size,
            format!("less, since {} MB of memory cannot be had", bytes >> 20),
        )
    })
}

/// The most classes × (features + categories) that are stored in full: 2 GB of log tables.
const MOST_CELLS: usize = 250_000_000;

pub(crate) fn expect_size(classes: usize, features: usize) -> Result<()> {
    if classes.saturating_mul(features) <= MOST_CELLS {
        return Ok(());
    }
    let size = format!("{classes} classes × {features} features and categories");
    Err(Error::parameter("model size", size, format!("at most {MOST_CELLS}")))
}

pub(crate) fn expect_fraction(name: &'static str, value: f64) -> Result<()> {
    if (0.0..=1.0).contains(&value) {
        Ok(())
    } else {
        Err(Error::parameter(name, value, "a number from 0 to 1"))
    }
}

/// Gives a fieldless enum `FromStr` and `Display` from one list of names.
macro_rules! named_variants {
    ($type:ty, $what:literal: $($variant:ident = $name:literal),+) => {
        impl std::str::FromStr for $type {
            type Err = $crate::error::Error;

            fn from_str(text: &str) -> $crate::error::Result<Self> {
                match text {
                    $($name => Ok(Self::$variant),)+
                    _ => Err($crate::error::Error::parameter($what, text, format!("one of {}", [$($name),+].join(", ")))),
                }
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(match self {
                    $(Self::$variant => $name,)+
                })
            }
        }
    };
}
pub(crate) use named_variants;
