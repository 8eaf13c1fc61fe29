//! The batches of any source, with one numbering of labels and categories, and its notes.

mod remarks;

use super::{
    Batch, Class, Log, MOST_CATEGORIES, MOST_CLASSES, Names, Purpose, ReadOptions, Schema,
    batch::{Chunk, Oddities, Seen},
    source::{ChunkSource, Head, Origin},
};
use crate::error::{Error, Result};

/// The square of a larger number may not fit an `f64`.
pub const HUGE: f64 = 1e140;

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
    /// The cells of each column that were left out, since a model has not seen their category.
    pub unseen_by_column: Vec<u64>,
    /// The option to set, if the caller has found that the rows contradict a guess of its own.
    pub objection: Option<String>,
    source: Box<dyn ChunkSource + 'r>,
    /// Whether a new category is missing, rather than added.
    is_frozen: bool,
    purpose: Purpose<'r>,
    /// `None` without weights.
    has_only_zero_weights: Option<bool>,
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
        let cells = schema.cells().len();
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
            purpose,
            has_only_zero_weights: None,
            unseen_by_column: vec![0; cells],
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
                self.finish()?;
                break;
            };
            let batch = self.renumber(chunk)?;
            self.watch_numbers(&batch);
            if batch.rows() > 0 {
                return Ok(Some(batch));
            }
        }
        Ok(None)
    }

    /// Keeps what a later error will need to name its cause.
    fn watch_numbers(&mut self, batch: &Batch) {
        if let Some(weights) = batch.weights() {
            *self.has_only_zero_weights.get_or_insert(true) &=
                weights.iter().all(|&weight| weight == 0.0);
        }
        let is_huge = |value: &f64| value.abs() > HUGE;
        if self.log.huge_cell.is_none()
            && self.purpose.reads_labels()
            && batch.values.iter().fold(false, |any, value| any | is_huge(value))
        {
            let width = self.categories.len();
            let cell = batch.values.iter().position(is_huge).unwrap_or(0);
            self.log.huge_cell =
                Some((batch.lines[cell / width], self.schema.columns[cell % width].name.clone()));
        }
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
                self.unseen_by_column[feature] += u64::from(code.is_none());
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

    fn finish(&mut self) -> Result<()> {
        self.is_done = true;
        if !self.is_frozen {
            for names in self.categories.iter_mut().chain([&mut self.labels]) {
                names.settle();
            }
        }
        self.remark()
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
        other => log.with_huge_cell(other),
    }
}
