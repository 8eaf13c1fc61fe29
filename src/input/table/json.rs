//! Lines of flat JSON objects as the rows of a table, whose header is their keys.

use std::{borrow::Cow, fmt};

use foldhash::HashMap;
use serde::de::{self, Deserializer as _};
use serde_json::value::RawValue;

use super::{
    Delimiter, Log, MOST_COLUMNS, Quotes,
    cell::tidy,
    dialect::Row,
    quoted,
    shape::Shape,
    split::{Dialect, RawCell},
};
use crate::error::Result;

/// The keys and values of an object, in its order.
type Entries<'t> = Vec<(String, &'t RawValue)>;

struct EntriesVisitor;

impl<'t> de::Visitor<'t> for EntriesVisitor {
    type Value = Entries<'t>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: de::MapAccess<'t>>(self, mut map: A) -> Result<Entries<'t>, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

fn entries(line: &str) -> Result<Entries<'_>, String> {
    let mut parser = serde_json::Deserializer::from_str(line.trim());
    let entries =
        parser.deserialize_map(EntriesVisitor).and_then(|entries| parser.end().map(|()| entries));
    entries.map_err(|error| {
        let cause = error.to_string().replace(" at line 1 column ", " at character ");
        format!("this line is not a JSON object: {cause}")
    })
}

/// A value as the text that a cell would have.
fn cell<'t>(key: &str, value: &'t RawValue) -> Result<Cow<'t, str>, String> {
    match value.get() {
        "null" => Ok("".into()),
        text if text.starts_with(['[', '{']) => Err(format!(
            "the value of {} is nested; flatten it, or leave it out with --ignore",
            quoted(key)
        )),
        text if text.starts_with('"') => serde_json::from_str::<String>(text)
            .map(Cow::Owned)
            .map_err(|error| format!("the value of {}: {error}", quoted(key))),
        text => Ok(text.into()),
    }
}

/// Whether a text starts as an object does, and not as a whole document of several lines.
pub fn is_json_lines(text: &str) -> bool {
    let first = text.trim_start().lines().next().unwrap_or_default();
    first.strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with(['"', '}']))
}

/// The column of each key.
#[derive(Default, PartialEq)]
pub struct Keys {
    places: HashMap<String, usize>,
    /// For each column, whether its values are needed. A key that is not here is an error if `is_closed`.
    is_used: Vec<bool>,
    is_closed: bool,
}

impl Keys {
    pub fn settle<'a>(
        &mut self,
        columns: usize,
        used: impl Iterator<Item = &'a usize>,
        is_closed: bool,
    ) {
        self.is_closed = is_closed;
        self.is_used = vec![false; columns];
        for &column in used {
            self.is_used[column] = true;
        }
    }
    /// Keys match in any case, as the names of columns do.
    fn place(&self, key: &str) -> Option<usize> {
        self.places.get(key).or_else(|| self.places.get(&key.to_lowercase())).copied()
    }

    fn add(&mut self, key: &str, names: &mut Vec<String>) -> usize {
        let place = *self.places.entry(key.to_lowercase()).or_insert(names.len());
        if place == names.len() {
            names.push(key.into());
        }
        place
    }

    /// Fills `fields` with a cell for each column. A key that the line lacks is a missing value.
    pub fn split<'t>(&self, line: &'t str, fields: &mut Vec<RawCell<'t>>) -> Result<(), String> {
        fields.clear();
        fields.resize_with(self.is_used.len(), || RawCell { raw: "".into(), is_quoted: true });
        for (key, value) in entries(line)? {
            match self.place(&key) {
                Some(place) if self.is_used[place] => fields[place].raw = cell(&key, value)?,
                None if self.is_closed => {
                    return Err(format!(
                        "the first lines lack the key {}; give it there too, as null",
                        quoted(&key)
                    ));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// The table of the sound lines of a sample. `expected` are columns to have even if no line does.
pub fn shape<'t>(
    sample: &'t str,
    skipped: usize,
    expected: &[&str],
    log: &Log,
) -> Result<(Shape<'t>, Keys)> {
    let mut keys = Keys::default();
    let mut names = Vec::new();
    let mut rows = Vec::new();
    let body = &sample[sample.split_inclusive('\n').take(skipped).map(str::len).sum()..];
    for (lines_before, source) in (0..).zip(body.split_inclusive('\n')) {
        let Ok(entries) = entries(source) else { continue };
        let mut cells = Vec::new();
        for (key, value) in entries {
            let place = keys.add(&key, &mut names);
            cells.resize(cells.len().max(place + 1), Cow::Borrowed(""));
            cells[place] = tidy(cell(&key, value).unwrap_or(Cow::Borrowed(value.get())));
        }
        rows.push(Row { cells, source, lines_before, bytes_left: 0 });
        if names.len() > MOST_COLUMNS || names.len() * rows.len() > 100 * MOST_COLUMNS {
            return Err(log.error(
                None,
                None,
                format!(
                    "the lines have {} different keys, which is too many for columns",
                    names.len()
                ),
            ));
        }
    }
    for name in expected {
        keys.add(name, &mut names);
    }
    if names.is_empty() {
        let cause = entries(body.trim_start().lines().next().unwrap_or_default()).err();
        return Err(log.error(
            Some(skipped as u64 + 1),
            None,
            cause.unwrap_or("the objects have no keys".into()),
        ));
    }
    let shape = Shape {
        dialect: Dialect { delimiter: Delimiter::None, quotes: Quotes::None, last_text: None },
        width: names.len(),
        padded_width: names.len(),
        header: Some(names),
        rows,
        skipped_lines: skipped as u64,
        notes: Vec::new(),
        body_bytes: body.len(),
    };
    Ok((shape, keys))
}
