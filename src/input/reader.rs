//! The batches of any source, with one numbering of labels and categories.

use super::{
    batch::{Batch, Chunk, Seen},
    columns::{codes::guessed_type, stats::ColumnStats},
    log::Log,
    names::{Class, Names},
    remarks::Remarks,
    schema::{Column, ColumnType, Features, MOST_CLASSES, Purpose, Schema},
    source::{Chunks, Head, Request, Source},
};
use crate::error::{Error, Result};

/// The square of a larger number may not fit an `f64`.
pub const HUGE: f64 = 1e140;
const MOST_CATEGORIES: usize = 1_000_000;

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
    /// Set by a caller who has learned from the rows how to count them, and needs them again.
    pub is_needed_again: bool,
    /// Whether the rows contradict what was guessed from the first ones.
    pub(super) is_contradicted: bool,
    chunks: Option<Chunks<'r>>,
    /// The chunk that was [waited](Self::wait) for.
    arrived: Option<Chunk>,
    /// Whether a new category is missing, rather than added.
    is_frozen: bool,
    purpose: Purpose<'r>,
    /// Of each feature that is not text, over all rows so far.
    sums: Vec<f64>,
    remarks: Remarks,
}

impl<'r> Reader<'r> {
    pub(super) fn open(
        source: &'r mut dyn Source,
        request: Request<'r>,
        log: &'r mut Log,
    ) -> Result<Self> {
        let (Head { schema, typed, carried }, chunks) = source.open(request, log)?;
        let purpose = request.purpose;
        let is_frozen = matches!(purpose, Purpose::Evaluate(_) | Purpose::Predict(_));
        let names = |column: &String, known: Names| match (typed.contains(column), is_frozen) {
            (true, _) => Names::literal(schema.keep_case),
            (_, true) => known.frozen(),
            _ => known,
        };
        let classes = purpose.known().filter(|_| purpose.reads_labels()).map(|known| known.classes);
        let classes = classes.unwrap_or_default().iter().map(Class::as_str);
        let categories = schema.cells().iter().zip(schema.all_categories());
        let cells = schema.cells().len();
        Ok(Self {
            log,
            labels: names(&schema.label, Names::new(schema.keep_case, classes)),
            categories: categories.map(|(column, known)| names(&column.name, known)).collect(),
            schema,
            typed,
            carried,
            unseen_by_column: vec![0; cells],
            is_needed_again: false,
            is_contradicted: false,
            chunks: Some(chunks),
            arrived: None,
            is_frozen,
            purpose,
            sums: vec![0.0; cells],
            remarks: Remarks::default(),
        })
    }

    /// Waits for the next rows, which have yet to get their codes. Says whether there are any.
    pub fn wait(&mut self) -> Result<bool> {
        if let Some(chunks) = self.chunks.as_mut().filter(|_| self.arrived.is_none()) {
            self.arrived = chunks(self.log).inspect_err(|_| self.is_contradicted = true)?;
            if self.arrived.is_none() {
                self.finish()?;
            }
        }
        Ok(self.arrived.is_some())
    }

    /// Gives the rows from now on the codes of another model. `false` if its columns are others.
    pub fn follow(&mut self, schema: &Schema) -> bool {
        let is_same = |(ours, theirs): (&Column, &Column)| {
            (&ours.name, ours.kind, &ours.part_of) == (&theirs.name, theirs.kind, &theirs.part_of)
        };
        let fits = self.schema.columns.len() == schema.columns.len()
            && self.schema.columns.iter().zip(&schema.columns).all(is_same);
        if fits {
            self.categories = schema.all_categories().into_iter().map(Names::frozen).collect();
        }
        fits
    }

    /// The next rows. At the end it notes what was odd, and returns `None`.
    pub fn next_batch(&mut self) -> Result<Option<Batch>> {
        while let Some(mut chunk) = self.wait().map(|_| self.arrived.take())? {
            self.add_up(&chunk.batch);
            self.remove_totals(&mut chunk);
            self.renumber_labels(&mut chunk)?;
            self.renumber_categories(&mut chunk).inspect_err(|_| self.is_contradicted = true)?;
            self.remarks.add(&chunk, self.labels.names().len());
            if chunk.batch.rows() > 0 {
                return Ok(Some(chunk.batch));
            }
        }
        Ok(None)
    }

    /// Also keeps the place of a number that a later overflow will have to name.
    fn add_up(&mut self, batch: &Batch) {
        let width = self.sums.len();
        if width == 0 || !self.purpose.reads_labels() {
            return;
        }
        let mut has_huge = false;
        for row in batch.values.chunks(width) {
            for (sum, &value) in self.sums.iter_mut().zip(row) {
                *sum += if value.is_nan() { 0.0 } else { value };
                has_huge |= value.abs() > HUGE;
            }
        }
        if has_huge && self.log.huge_cell.is_none() {
            let cell = batch.values.iter().position(|value| value.abs() > HUGE).unwrap_or(0);
            self.log.huge_cell =
                Some((batch.lines[cell / width], self.schema.columns[cell % width].name.clone()));
        }
    }

    /// A last row is no data if it has a label of its own, and the sum of some column above it.
    fn remove_totals(&mut self, chunk: &mut Chunk) {
        let Chunk { batch, labels, is_last: true, .. } = chunk else { return };
        let Some((label, 1)) = batch.labels.last().map(|&code| &labels.counts[code]) else {
            return;
        };
        let last = &batch.values[batch.values.len() - self.sums.len()..];
        let is_sum = |(feature, (&value, sum)): (usize, (&f64, &f64))| {
            // The sum has the last row in it. A spreadsheet rounds what it shows.
            let is_equal = (sum - 2.0 * value).abs() <= 1e-3 * value.abs();
            is_equal
                && value.abs() > 1.0
                && self.schema.columns[feature].kind != ColumnType::Category
        };
        let has_rows_above = batch.rows() > 3 || !self.labels.names().is_empty();
        let is_own = self.labels.get(label).is_none();
        if has_rows_above && is_own && last.iter().zip(&self.sums).enumerate().any(is_sum) {
            let line = batch.lines[batch.rows() - 1];
            self.log.note(format!("skipped the row of totals on line {line}"));
            batch.remove_last_row();
            labels.counts.pop();
        }
    }

    /// Turns a chunk's own codes into the reader's.
    fn renumber_labels(&mut self, chunk: &mut Chunk) -> Result<()> {
        let code = |(spelling, count): &(String, u64)| {
            let known = self.is_frozen.then(|| self.labels.find(spelling, *count)).flatten();
            known.unwrap_or_else(|| self.labels.add(spelling, *count))
        };
        let codes: Vec<usize> = chunk.labels.counts.iter().map(code).collect();
        chunk.batch.labels.iter_mut().for_each(|label| *label = codes[*label]);
        if self.labels.names().len() > MOST_CLASSES {
            let cause = format!(
                "there are over {MOST_CLASSES} classes, which is the limit; choose the column of classes with --label"
            );
            return Err(self.log.error(None, Some(&self.schema.label), cause));
        }
        Ok(())
    }

    fn renumber_categories(&mut self, Chunk { batch, categories, .. }: &mut Chunk) -> Result<()> {
        for (feature, own) in
            categories.iter().enumerate().filter(|(_, own)| !own.counts.is_empty())
        {
            let (names, column) = (&mut self.categories[feature], &self.schema.columns[feature]);
            let code = |(spelling, count): &(String, u64)| match self.is_frozen {
                true => names.find(spelling, *count),
                false => Some(names.add(spelling, *count)),
            };
            let codes: Vec<Option<usize>> = own.counts.iter().map(code).collect();
            let mut unseen = Seen::default();
            let values = batch.values.iter_mut().skip(feature).step_by(categories.len());
            for (value, &line) in values.zip(&batch.lines).filter(|(value, _)| !value.is_nan()) {
                let code = codes[*value as usize];
                unseen.add(u64::from(code.is_none()), line);
                *value = code.map_or(f64::NAN, |code| code as f64);
            }
            self.unseen_by_column[feature] += unseen.count;
            // A later file has later months.
            if !column.is_calendar() {
                self.remarks.unseen.join(unseen);
            }
            if names.names().len() > MOST_CATEGORIES {
                let cause = format!(
                    "there are over {MOST_CATEGORIES} categories, which is the limit; leave the column out with --ignore"
                );
                return Err(self.log.error(None, Some(&column.name), cause));
            }
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        self.chunks = None;
        if !self.is_frozen {
            for names in self.categories.iter_mut().chain([&mut self.labels]) {
                names.settle();
            }
        }
        // No cell can fail to be a category, so only all of them show that a column is something else.
        if matches!(self.purpose, Purpose::Train(features) if features != Features::Categories) {
            let is_alone = self.schema.columns.len() == 1;
            for (names, column) in self.categories.iter().zip(&self.schema.columns) {
                let stats = ColumnStats::of(names.spellings());
                let is_guess = stats.filled > 0
                    && column.part_of.is_none()
                    && !self.typed.contains(&column.name);
                self.is_contradicted |= is_guess
                    && guessed_type(&column.name, &stats, is_alone) != ColumnType::Category;
            }
        }
        let Self { schema, labels, categories, purpose, typed, log, remarks, .. } = self;
        remarks.tell(schema, labels, categories, *purpose, log);
        remarks.check_labels(schema, labels, *purpose, typed.contains(&schema.label), log)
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
            let cause =
                format!("found {value}, expected {expected}; --model chooses another family");
            log.error(lines.get(row).copied(), name, cause)
        }
        Error::NoRows => log.refusal("there are no rows with a label"),
        other => log.with_huge_cell(other),
    }
}
