//! JSON objects as rows: one on each line, or all in an array.

use std::{borrow::Cow, fmt};

use serde::{Deserialize, de};
use serde_json::value::RawValue;

use super::split::NoRow;
use crate::input::columns::survey::Entry;

/// Objects are flattened to this depth. Anything deeper stays as it is written, as an array does.
const MOST_LEVELS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Json {
    Lines,
    Document,
}

/// The keys and values of an object, in its order.
struct Object<'t>(Vec<(&'t RawValue, &'t RawValue)>);

impl<'t> Deserialize<'t> for Object<'t> {
    fn deserialize<D: de::Deserializer<'t>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'t> de::Visitor<'t> for Object<'t> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: de::MapAccess<'t>>(self, mut map: A) -> Result<Self, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Self)
    }
}

/// A key or a value as the text that a cell would have.
fn text(raw: &str) -> serde_json::Result<Cow<'_, str>> {
    match raw.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inner) if inner.contains('\\') => serde_json::from_str(raw).map(Cow::Owned),
        Some(inner) => Ok(inner.into()),
        None => Ok(if raw == "null" { "" } else { raw }.into()),
    }
}

impl<'t> Object<'t> {
    /// A nested key is named as `usage.spend`.
    fn flatten(
        self,
        prefix: &str,
        levels: usize,
        entries: &mut Vec<Entry<'t>>,
    ) -> serde_json::Result<()> {
        for (key, value) in self.0 {
            let (mut key, raw) = (text(key.get())?, value.get());
            if !prefix.is_empty() {
                key = format!("{prefix}.{key}").into();
            }
            if levels > 0 && raw.starts_with('{') {
                serde_json::from_str::<Self>(raw)?.flatten(&key, levels - 1, entries)?;
                continue;
            }
            entries.push(Entry { key, value: text(raw)?, is_number: !raw.starts_with('"') });
        }
        Ok(())
    }
}

impl Json {
    /// `None` unless a text starts with an object, or with an array of them.
    pub fn of(text: &str) -> Option<Self> {
        let inner = text.strip_prefix('[').unwrap_or(text).trim_start().strip_prefix('{')?;
        // An object goes on to the next line only if it was laid out for people.
        let is_laid_out =
            text.starts_with('[') || text.lines().next()?.trim_end().ends_with(['{', ',']);
        let kind = if is_laid_out { Self::Document } else { Self::Lines };
        inner.trim_start().starts_with(['"', '}']).then_some(kind)
    }

    /// The object at the start of `text`, if there is one, and its length with all up to the next.
    pub fn split(self, mut text: &str) -> Result<(Option<Vec<Entry<'_>>>, usize), NoRow> {
        if self == Self::Lines {
            text = text.split_inclusive('\n').next().unwrap_or(text);
        }
        let is_between = |character: char| character.is_whitespace() || "[,]".contains(character);
        let start = text.trim_start_matches(is_between);
        let mut objects = serde_json::Deserializer::from_str(start).into_iter::<Object>();
        let mut entries = Vec::new();
        match objects.next().map(|object| object?.flatten("", MOST_LEVELS, &mut entries)) {
            None => Ok((None, text.len())),
            Some(Ok(())) => {
                let rest = start[objects.byte_offset()..].trim_start_matches(is_between);
                Ok((Some(entries), text.len() - rest.len()))
            }
            Some(Err(error)) => {
                let cause = error.to_string();
                let cause = cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause);
                let rest = start.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
                let hint = if rest.contains("NaN") { "; write null in place of NaN" } else { "" };
                let is_unfinished = error.is_eof() && self == Self::Document;
                Err(NoRow {
                    cause: format!("this is not a JSON object: {cause}{hint}"),
                    is_unfinished,
                })
            }
        }
    }
}
