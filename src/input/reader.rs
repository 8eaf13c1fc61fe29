//! The batches of any source, with one numbering of labels and categories, and its notes.

use super::{
    Batch, Class, Log, MOST_CATEGORIES, MOST_CLASSES, Names, Purpose, ReadOptions, Schema,
    batch::{Chunk, Oddities, Seen},
    counted, listed, quoted,
    source::{ChunkSource, Head, Origin},
};
use crate::error::{Error, Result};

pub struct Reader<'r> {
    pub log: &'r mut Log,
    /// Its categories are not filled in: see `categories`.
    pub schema: Schema,
    /// See [`Head`].
    pub typed: Vec<String>,
    pub carried: Vec<String>,
    /// New labels and categories have their final names only after the last batch.
    pub labels: Names,
    pub categories: Vec<Names>,
    /// The option to set, if the caller has found that the rows contradict a guess of its own.
    pub objection: Option<String>,
    source: Box<dyn ChunkSource + 'r>,
    /// Whether a new category is missing, rather than added.
    is_frozen: bool,
    is_update: bool,
    is_done: bool,
    oddities: Oddities,
    marker: Option<String>,
    unseen: Seen,
    class_rows: Vec<Seen>,
}

impl<'r> Reader<'r> {
    pub(super) fn open(
        origin: &'r mut dyn Origin,
        options: &'r ReadOptions,
        purpose: Purpose<'r>,
        log: &'r mut Log,
    ) -> Result<Self> {
        let (Head { schema, typed, carried }, source) = origin.open(options, purpose, log)?;
        let is_frozen = matches!(purpose, Purpose::Evaluate(_) | Purpose::Predict(_));
        let names = |column: &String, known: Names| match (typed.contains(column), is_frozen) {
            (true, _) => Names::literal(schema.keep_case),
            (_, true) => known.frozen(),
            _ => known,
        };
        let classes = purpose
            .known()
            .filter(|_| purpose.reads_labels())
            .map_or(&[][..], |known| known.classes);
        let categories = schema.cells().iter().enumerate();
        Ok(Self {
            log,
            labels: names(
                &schema.label,
                Names::new(schema.keep_case, classes.iter().map(Class::as_str)),
            ),
            categories: categories
                .map(|(feature, column)| names(&column.name, schema.categories(feature)))
                .collect(),
            schema,
            typed,
            carried,
            objection: None,
            source,
            is_frozen,
            is_update: matches!(purpose, Purpose::Update(_)),
            is_done: false,
            oddities: Oddities::default(),
            marker: None,
            unseen: Seen::default(),
            class_rows: Vec::new(),
        })
    }

    /// The next rows. At the end it notes what was odd, and returns `None`.
    pub fn next_batch(&mut self) -> Result<Option<Batch>> {
        while !self.is_done {
            let Some(chunk) = self.source.next(self.log)? else {
                self.finish();
                break;
            };
            let batch = self.renumber(chunk)?;
            if batch.rows() > 0 {
                return Ok(Some(batch));
            }
        }
        Ok(None)
    }

    /// See [`ChunkSource::contradiction`].
    pub(super) fn contradiction(mut self, failed: bool) -> Option<String> {
        self.source.contradiction(failed && self.objection.is_none(), self.log).or(self.objection)
    }

    fn code(
        names: &mut Names,
        is_frozen: bool,
        (spelling, count): &(String, u64),
    ) -> Option<usize> {
        if is_frozen { names.find(spelling, *count) } else { Some(names.add(spelling, *count)) }
    }

    /// Turns a chunk's own codes into the reader's.
    fn renumber(
        &mut self,
        Chunk { mut batch, labels, categories, oddities, marker }: Chunk,
    ) -> Result<Batch> {
        for (all, seen) in self.oddities.iter_mut().zip(oddities) {
            all.add(seen.count, seen.first_line);
        }
        self.marker = self.marker.take().or(marker);
        let code = |label: &(String, u64)| {
            Self::code(&mut self.labels, self.is_frozen, label)
                .unwrap_or_else(|| self.labels.add(&label.0, label.1))
        };
        let codes: Vec<usize> = labels.iter().map(code).collect();
        self.class_rows.resize(self.labels.names().len(), Seen::default());
        for (label, &line) in batch.labels.iter_mut().zip(&batch.lines) {
            *label = codes[*label];
            self.class_rows[*label].add(1, line);
        }
        if self.labels.names().len() > MOST_CLASSES {
            let cause = format!(
                "there are over {MOST_CLASSES} classes, which is the limit; choose the column of classes with --label"
            );
            return Err(self.log.error(None, Some(&self.schema.label), cause));
        }
        for (feature, spellings) in
            categories.iter().enumerate().filter(|(_, spellings)| !spellings.is_empty())
        {
            let names = &mut self.categories[feature];
            let code =
                |spelling| Self::code(names, self.is_frozen, spelling).map(|code| code as f64);
            let codes: Vec<Option<f64>> = spellings.iter().map(code).collect();
            for (value, &line) in batch
                .values
                .iter_mut()
                .skip(feature)
                .step_by(categories.len())
                .zip(&batch.lines)
                .filter(|(value, _)| !value.is_nan())
            {
                let code = codes[*value as usize];
                self.unseen.add(u64::from(code.is_none()), line);
                *value = code.unwrap_or(f64::NAN);
            }
            if self.categories[feature].names().len() > MOST_CATEGORIES {
                let cause = format!(
                    "there are over {MOST_CATEGORIES} categories, which is the limit; leave the column out with --ignore"
                );
                return Err(self.log.error(None, Some(&self.schema.columns[feature].name), cause));
            }
        }
        Ok(batch)
    }

    fn finish(&mut self) {
        self.is_done = true;
        if !self.is_frozen {
            for names in self.categories.iter_mut().chain([&mut self.labels]) {
                names.settle();
            }
        }
        self.note_oddities();
        self.note_names();
        self.note_single_rows();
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
        for classes in self.labels.new_names().chunks(8).filter(|_| self.is_update) {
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

    /// Gives an error about a row of a batch the line and column that it has in the file.
    pub fn locate(&self, lines: &[u64], error: Error) -> Error {
        locate(self.log, &self.schema, lines, error)
    }
}

pub fn locate(log: &Log, schema: &Schema, lines: &[u64], error: Error) -> Error {
    match error {
        Error::InvalidValue { row, column, value, expected } => {
            let name =
                schema.only_text().or(schema.columns.get(column)).map(|column| &*column.name);
            log.error(
                lines.get(row).copied(),
                name,
                format!("found {value}, expected {expected}; --model chooses another family"),
            )
        }
        Error::NoRows => log.error(None, None, "there are no rows with a label"),
        other => other,
    }
}
