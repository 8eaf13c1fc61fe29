//! What a reader has to say once it has seen every row.

use std::collections::BTreeSet;

use super::{
    batch::{Chunk, Seen},
    cell::word::flag,
    columns::{label, stats::ColumnStats},
    log::{Log, counted, listed, quoted},
    names::Names,
    schema::{Purpose, Schema},
};
use crate::error::Result;

#[derive(Default)]
pub struct Remarks {
    /// These five are as in a [`Chunk`].
    unlabelled: Seen,
    marker: Option<String>,
    repeated_headers: Seen,
    overflowing: Seen,
    quoted_rows: Seen,
    /// Cells with a category that the model has not seen.
    pub unseen: Seen,
    class_rows: Vec<Seen>,
    /// `None` without weights.
    has_some_weight: Option<bool>,
}

impl Remarks {
    /// The chunk's labels are codes of so many `classes`.
    pub fn add(&mut self, chunk: &Chunk, classes: usize) {
        self.unlabelled.join(chunk.unlabelled);
        self.repeated_headers.join(chunk.repeated_headers);
        self.overflowing.join(chunk.overflowing);
        self.quoted_rows.join(chunk.quoted_rows);
        self.marker = self.marker.take().or_else(|| chunk.marker.clone());
        self.class_rows.resize(classes, Seen::default());
        for (&label, &line) in chunk.batch.labels.iter().zip(&chunk.batch.lines) {
            self.class_rows[label].add(1, line);
        }
        if let Some(weights) = chunk.batch.weights() {
            *self.has_some_weight.get_or_insert(false) |=
                weights.iter().any(|&weight| weight > 0.0);
        }
    }

    /// `is_typed` says that the user has set the type of the labels.
    pub fn check_labels(
        &self,
        schema: &Schema,
        labels: &Names,
        purpose: Purpose,
        is_typed: bool,
        log: &Log,
    ) -> Result<()> {
        if self.has_some_weight == Some(false) && purpose.reads_labels() {
            return Err(
                log.refusal("the weight of every row is 0; check the column that --weight names")
            );
        }
        if purpose.known().is_some() || schema.is_mail() {
            return Ok(());
        }
        // Beside `EU`, it is North America.
        let is_code = |name: &String| {
            (2..=5).contains(&name.len())
                && name.bytes().all(|byte| byte.is_ascii_uppercase())
                && flag(name).is_none()
        };
        let are_codes = !labels.names().is_empty() && labels.names().iter().all(is_code);
        if self.marker.as_deref() == Some("NA") && schema.missing.is_none() && are_codes {
            let cause = "\"NA\" could be a class or a missing label; say which with --missing '' or --missing NA";
            return Err(log.error(Some(self.unlabelled.first_line), Some(&schema.label), cause));
        }
        if is_typed {
            return Ok(());
        }
        label::check(
            &ColumnStats::of(labels.spellings()),
            &schema.label,
            schema.label_position,
            true,
            log,
        )
    }

    pub fn tell(
        &self,
        schema: &Schema,
        labels: &Names,
        categories: &[Names],
        purpose: Purpose,
        log: &mut Log,
    ) {
        let marker = self.marker.as_deref().map_or(String::new(), |marker| {
            format!("; the label {} counts as missing (--missing lists what does)", quoted(marker))
        });
        let by_line = " (--quotes line ends each row with its line)";
        for (seen, verb, noun, what, remedy) in [
            (self.unlabelled, "skipped", "row", "without a label", &*marker),
            (self.repeated_headers, "skipped", "row", "repeating the header", ""),
            (self.overflowing, "kept", "message", "whole despite unquoted delimiters", ""),
            (self.quoted_rows, "kept", "cell", "whole over a line like a row", by_line),
            (self.unseen, "left out", "cell", "with a category that the model has not seen", ""),
        ] {
            if seen.count > 0 {
                let (count, line) = (counted(seen.count, noun), seen.first_line);
                log.note(format!("{verb} {count} {what}, first on line {line}{remedy}"));
            }
        }
        note_new_classes(labels.new_names(), purpose, log);
        let features = categories.iter().zip(schema.columns.iter().map(|column| &column.name));
        for (names, column) in [(labels, &schema.label)].into_iter().chain(features) {
            log.notes.extend(names.note(column).into_iter().chain(names.near_miss(column)));
        }
        note_lists(labels.new_names(), log);

        // Among many rows, a class of one is often a slip.
        let is_large = self.class_rows.iter().map(|rows| rows.count).sum::<u64>() >= 20;
        let new = self
            .class_rows
            .iter()
            .zip(labels.names())
            .skip(labels.names().len() - labels.new_names().len());
        for (rows, class) in new.filter(|(rows, _)| is_large && rows.count == 1).take(3) {
            log.note(format!(
                "class {} has a single row, on line {}",
                quoted(class),
                rows.first_line
            ));
        }
    }
}

fn note_new_classes(new: &[String], purpose: Purpose, log: &mut Log) {
    let list = |names: &[String]| listed(names.iter().map(String::as_str));
    match purpose {
        Purpose::Evaluate(known) if !new.is_empty() => {
            let (new, known) =
                (list(new), listed(known.classes.iter().map(|class| class.as_str())));
            log.note(format!("the model does not know the labels {new}, so their rows count as errors; its classes are {known}"));
        }
        Purpose::Update(_) => {
            let note =
                |classes| format!("a new class, which the model did not have: {}", list(classes));
            log.notes.extend(new.chunks(8).map(note));
        }
        _ => {}
    }
}

/// Labels are lists if many of them are made of the same few parts.
fn note_lists(labels: &[String], log: &mut Log) {
    fn parts(label: &str) -> impl Iterator<Item = &str> {
        let pieces = label.split([',', ';', '|']).flat_map(|piece| piece.split("__label__"));
        pieces
            .map(|part| part.trim_matches([' ', '[', ']', '\'', '"']))
            .filter(|part| !part.is_empty())
    }
    let distinct = labels.iter().flat_map(|label| parts(label)).collect::<BTreeSet<_>>().len();
    let list = labels.iter().find(|label| parts(label).count() > 1);
    if let Some(list) = list.filter(|_| distinct < labels.len()) {
        let (list, classes) = (quoted(list), labels.len());
        log.note(format!("the labels look like lists, such as {list}: each whole list is one class, which makes {classes} of {distinct}; for several labels a row, train a model for each label"));
    }
}
