//! Notes and errors about a user's file.

use std::{fmt::Display, path::Path};

use crate::error::Error;

/// Where notes go and errors get their file name.
#[derive(Clone, Debug)]
pub struct Log {
    pub file: String,
    pub notes: Vec<String>,
    /// The line and column of the first number that may be too large to add up.
    pub huge_cell: Option<(u64, String)>,
}

impl Log {
    pub fn new(file: impl Display) -> Self {
        Self { file: file.to_string(), notes: Vec::new(), huge_cell: None }
    }

    /// The path of the file, or of each place of mail, and each [`file_name`].
    pub fn paths_and_names(&self, is_mail: bool) -> (Vec<&str>, Vec<&str>) {
        let paths = if is_mail { self.file.split(", ").collect() } else { vec![&*self.file] };
        let names = paths.iter().map(|path| file_name(path)).collect();
        (paths, names)
    }

    /// Gives an overflow the place of its cause.
    pub fn with_huge_cell(&self, error: Error) -> Error {
        match (&error, &self.huge_cell) {
            (Error::Overflow { .. }, Some((line, column))) => {
                let cause = "this number is too large to add up; mend it, rescale the column, or use --model binned";
                self.error(Some(*line), Some(column), cause)
            }
            _ => error,
        }
    }

    pub fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    pub fn error(&self, line: Option<u64>, column: Option<&str>, cause: impl Display) -> Error {
        let (file, column) = (self.file.clone(), column.map(quoted));
        Error::InvalidFile { file, line, column, cause: cause.to_string() }
    }

    /// An error about the file as a whole.
    pub fn refusal(&self, cause: impl Display) -> Error {
        self.error(None, None, cause)
    }
}

/// A path for a report, which is passed around and should not show the folders of its machine.
pub fn file_name(path: &str) -> &str {
    Path::new(path).file_name().and_then(|name| name.to_str()).unwrap_or(path)
}

/// A user's text for a message: in quotes, cut short, and with control characters escaped.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(48) {
        Some((end, _)) => format!("{:?}", format!("{}…", &text[..end])),
        None => format!("{text:?}"),
    }
}

/// `1 row`, `2 rows`
pub fn counted(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// The first few of many names, for a message.
pub fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let names: Vec<&str> = names.into_iter().collect();
    let shown: Vec<String> = names.iter().take(8).map(|name| quoted(name)).collect();
    let more =
        if names.len() > 8 { format!(" and {} more", names.len() - 8) } else { String::new() };
    shown.join(", ") + &more
}
