//! What a reader has to say once it has seen every row.

use std::collections::BTreeSet;

use super::Reader;
use crate::{
    error::Result,
    input::{Purpose, counted, listed, quoted},
};

impl Reader<'_> {
    pub(super) fn remark(&mut self) -> Result<()> {
        self.note_oddities();
        self.note_names();
        self.note_lists();
        self.check_labels()?;
        self.note_single_rows();
        if self.has_only_zero_weights == Some(true) && self.purpose.reads_labels() {
            return Err(self.log.error(
                None,
                None,
                "the weight of every row is 0; check the column that --weight names",
            ));
        }
        Ok(())
    }

    fn check_labels(&self) -> Result<()> {
        let classes = self.labels.names().len() as u64;
        let rows: u64 = self.class_rows.iter().map(|rows| rows.count).sum();
        let is_guess = matches!(self.purpose, Purpose::Train(_))
            && !self.typed.contains(&self.schema.label)
            && !self.schema.is_mail();
        if is_guess && classes > 50 && 2 * classes > rows {
            let cause = format!(
                "the labels look like free text or measurements ({classes} values in {rows} rows); choose the column of classes with --label, or keep this one with --type {}=category",
                self.schema.label_position
            );
            return Err(self.log.error(None, Some(&self.schema.label), cause));
        }
        Ok(())
    }

    /// Labels are lists if many of them are made of the same few parts.
    fn note_lists(&mut self) {
        fn parts(label: &str) -> impl Iterator<Item = &str> {
            let pieces = label.split([',', ';', '|']).flat_map(|piece| piece.split("__label__"));
            pieces
                .map(|part| part.trim_matches([' ', '[', ']', '\'', '"']))
                .filter(|part| !part.is_empty())
        }
        let names = self.labels.new_names();
        let distinct: BTreeSet<&str> = names.iter().flat_map(|label| parts(label)).collect();
        let list = names.iter().find(|label| parts(label).count() > 1);
        if let Some(list) = list.filter(|_| distinct.len() < names.len()) {
            self.log.note(format!(
"the labels look like lists, such as {}: each whole list is one class, which makes {} of {}; for several labels a row, train a model for each label",
quoted(list), names.len(), distinct.len()
));
        }
    }

    fn note_oddities(&mut self) {
        let [unlabelled, headers, empty, overflowing, swallowing, scored] = self.oddities;
        let marker = self.marker.as_deref().map(|marker| {
            format!("; the label {} counts as missing (--missing lists what does)", quoted(marker))
        });
        for (seen, verb, noun, what, remedy) in [
            (
                unlabelled,
                "skipped",
                "row",
                "without a label",
                marker.as_deref().unwrap_or_default(),
            ),
            (headers, "skipped", "row", "repeating the header", ""),
            (empty, "skipped", "row", "of empty cells", ""),
            (scored, "gave the prior to", "row", "without any value", ""),
            (overflowing, "kept", "message", "whole despite unquoted delimiters", ""),
            (
                swallowing,
                "read",
                "quoted cell",
                "over lines that look like rows",
                " (--quotes line ends each row with its line)",
            ),
            (self.unseen, "left out", "cell", "with a category that the model has not seen", ""),
        ] {
            if seen.count > 0 {
                let count = counted(seen.count, noun);
                self.log.note(format!(
                    "{verb} {count} {what}, first on line {}{remedy}",
                    seen.first_line
                ));
            }
        }
    }

    fn note_names(&mut self) {
        let unknown = listed(self.labels.new_names().iter().map(String::as_str));
        if matches!(self.purpose, Purpose::Evaluate(_)) && !unknown.is_empty() {
            let known = self.purpose.known().into_iter().flat_map(|known| known.classes);
            self.log.note(format!("the model does not know the labels {unknown}, so their rows count as errors; its classes are {}", listed(known.map(|class| class.as_str()))));
        }
        for classes in
            self.labels.new_names().chunks(8).filter(|_| matches!(self.purpose, Purpose::Update(_)))
        {
            self.log.note(format!(
                "a new class, which the model did not have: {}",
                listed(classes.iter().map(String::as_str))
            ));
        }
        let features =
            self.categories.iter().zip(self.schema.columns.iter().map(|column| &column.name));
        for (names, column) in [(&self.labels, &self.schema.label)].into_iter().chain(features) {
            self.log.notes.extend(names.note(column).into_iter().chain(names.near_miss(column)));
        }
    }

    /// Among many rows, a class of one is often a slip or a row of totals.
    fn note_single_rows(&mut self) {
        let is_large = self.class_rows.iter().map(|rows| rows.count).sum::<u64>() >= 20;
        let single = self
            .class_rows
            .iter()
            .zip(self.labels.names())
            .skip(self.labels.names().len() - self.labels.new_names().len())
            .filter(|(rows, _)| rows.count == 1);
        for (rows, class) in single.take(if is_large { 3 } else { 0 }) {
            self.log.note(format!(
                "class {} has a single row, on line {}",
                quoted(class),
                rows.first_line
            ));
        }
    }
}
