//! One row in memory.

use std::fmt::Display;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Value;

use super::log::quoted;

/// One row for a [`Classifier`](crate::classifier::Classifier): named values, or one message.
///
/// A value is read as the same text in a file would be. A column that is not given is missing.
///
/// For serde it is a flat map, such as `{"island": "Dream", "mass": 3700, "sex": null}`, with any
/// class under `$label` and a message that names no column under `$message`. A string is a message.
///
/// ```
/// use linfa_tally::input::Record;
///
/// let bird = Record::new().with("island", "Dream").with("bill_length_mm", 49.5);
/// let spam = Record::from("You have won!\nCall now.").labelled("spam");
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Record {
    /// No name stands for the model's only text.
    pub(super) values: Vec<(Option<String>, String)>,
    pub(super) label: String,
}

impl Record {
    /// A row with every value missing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the value of a column.
    pub fn with(mut self, column: impl Into<String>, value: impl Display) -> Self {
        self.values.push((Some(column.into()), value.to_string()));
        self
    }

    /// Sets the class, to learn from or to evaluate on.
    pub fn labelled(self, class: impl Display) -> Self {
        Self { label: class.to_string(), ..self }
    }
}

/// The whole string is one message, whatever it holds.
impl From<&str> for Record {
    fn from(message: &str) -> Self {
        Self { values: vec![(None, message.into())], ..Self::default() }
    }
}

impl From<String> for Record {
    fn from(message: String) -> Self {
        message.as_str().into()
    }
}

/// The keys of a record's serde form that name no column.
const LABEL_KEY: &str = "$label";
const MESSAGE_KEY: &str = "$message";

impl Serialize for Record {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut entries: Vec<(&str, &str)> = Vec::new();
        for (name, value) in &self.values {
            entries.push((name.as_deref().unwrap_or(MESSAGE_KEY), value));
        }
        if !self.label.is_empty() {
            entries.push((LABEL_KEY, &self.label));
        }
        serializer.collect_map(entries)
    }
}

impl<'de> Deserialize<'de> for Record {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let is_typed = deserializer.is_human_readable();
        if is_typed {
            deserializer.deserialize_any(RecordVisitor { is_typed })
        } else {
            deserializer.deserialize_map(RecordVisitor { is_typed })
        }
    }
}

struct RecordVisitor {
    /// Whether the format tells numbers from strings.
    is_typed: bool,
}

impl<'de> de::Visitor<'de> for RecordVisitor {
    type Value = Record;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a message, or a flat map from columns to values")
    }

    fn visit_str<E: de::Error>(self, message: &str) -> Result<Record, E> {
        Ok(message.into())
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Record, A::Error> {
        let mut record = Record::new();
        while let Some(key) = map.next_key::<String>()? {
            let value =
                if self.is_typed { map.next_value()? } else { Value::String(map.next_value()?) };
            let value = match value {
                Value::Null => String::new(),
                Value::String(text) => text,
                Value::Array(_) | Value::Object(_) => {
                    return Err(de::Error::custom(format!(
                        "the value of {} is nested",
                        quoted(&key)
                    )));
                }
                scalar => scalar.to_string(),
            };
            match &*key {
                LABEL_KEY => record.label = value,
                MESSAGE_KEY => record.values.push((None, value)),
                _ => record.values.push((Some(key), value)),
            }
        }
        Ok(record)
    }
}
