//! Reasons in the words of a file: its columns, categories and texts.

use super::Classifier;
use crate::{
    family::Role,
    input::{Column, ColumnType, Schema, written_date},
    model::Contribution,
    numbers::{interval, short},
    tally::{ColumnSpan, Evidence, Reason, Span, Words},
};

/// What the number of a plain model's reason is.
#[derive(Clone, Copy)]
pub enum Number {
    /// The value that a row has.
    OfARow,
    /// The value that speaks most for a class, which says something only of a measurement.
    Telling,
}

pub fn span_in_words(schema: &Schema, ColumnSpan { column, span }: ColumnSpan) -> String {
    let Column { name, kind, categories, .. } = &schema.columns[column];
    let span = match span {
        Span::Between(below, top) if *kind == ColumnType::Date => return dates(name, below, top),
        Span::Between(_, top) if *kind == ColumnType::Flag => Span::Present(top >= 1.0),
        span => span,
    };
    span.in_words(name, |code| categories.get(code as usize).cloned())
}

/// The days above `below` and up to `top`, such as `day 2024-01-05 to 2024-02-11`.
fn dates(name: &str, below: f64, top: f64) -> String {
    // Between whole days, an edge is at midnight or at noon.
    let is_of_days =
        [below, top].iter().all(|edge| !edge.is_finite() || (2.0 * edge).fract() == 0.0);
    // In a range of weeks, the time of day is no help.
    let is_long = (7.0..f64::INFINITY).contains(&(top - below));
    let [first, last] =
        if is_of_days || is_long { [below.floor() + 1.0, top.floor()] } else { [below, top] };
    match (below.is_finite(), top.is_finite()) {
        (true, true) if first == last => format!("{name} = {}", written_date(first)),
        (true, true) => format!("{name} {} to {}", written_date(first), written_date(last)),
        (true, false) => format!("{name} from {}", written_date(first)),
        (false, true) => format!("{name} until {}", written_date(last)),
        (false, false) => format!("any {name}"),
    }
}

/// A word names its text, unless the model has nothing else.
fn word(schema: &Schema, words: &Words, word: &str) -> String {
    match schema.only_text() {
        Some(_) => word.into(),
        None => format!("{}: {word}", schema.texts()[words.text].name),
    }
}

fn cell(
    Column { name, kind, categories, .. }: &Column,
    value: f64,
    role: Role,
    number: Number,
) -> String {
    match (kind, number) {
        (ColumnType::Category, _) => {
            format!("{name} = {}", categories.get(value as usize).map_or("?", String::as_str))
        }
        (ColumnType::Flag, _) => format!("{name} = {}", if value > 0.0 { "yes" } else { "no" }),
        (ColumnType::Date, Number::OfARow) => format!("{name} = {}", written_date(value)),
        (ColumnType::Date, Number::Telling) => {
            format!("{name} near {}", written_date(value.round()))
        }
        (_, Number::OfARow) => format!("{name} = {}", short(value)),
        (_, Number::Telling) if role == Role::Number => format!("{name} near {}", short(value)),
        (_, Number::Telling) => name.clone(),
    }
}

impl Classifier {
    pub(super) fn named(&self, reasons: &[Reason], number: Number) -> Vec<Contribution> {
        reasons.iter().map(|reason| Contribution::new(reason, self.name(reason, number))).collect()
    }

    fn name(&self, reason: &Reason, number: Number) -> String {
        let schema = &self.schema;
        let (field, column) = match reason.evidence {
            Evidence::Cell { field, column, .. }
            | Evidence::Word { field, column }
            | Evidence::Phrase { field, column, .. } => (&self.fields().all[field], column),
            Evidence::Span(span) => return span_in_words(schema, span),
        };
        if let Some(words) = field.words() {
            return match &reason.evidence {
                Evidence::Phrase { phrase, .. } => word(schema, words, phrase),
                _ => word(schema, words, &words.params.shown(&words.vocabulary.words[column])),
            };
        }
        let own = &schema.columns[column];
        match reason.evidence {
            Evidence::Cell { bin: Some((below, top)), .. } if own.kind == ColumnType::Date => {
                dates(&own.name, below, top)
            }
            Evidence::Cell { bin: Some(edges), .. } => interval(&own.name, edges),
            Evidence::Cell { .. } => {
                cell(own, reason.value, field.tally.layout.role(column), number)
            }
            _ => format!("count of {}", own.name),
        }
    }
}
