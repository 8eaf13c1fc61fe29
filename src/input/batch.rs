//! Rows, as every source hands them out.

use std::borrow::Cow;

use foldhash::HashMap;
use ndarray::ArrayView2;

use super::{ColumnType, Schema, cell::Spelling};

#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Batch {
    /// The line that each row starts on.
    pub lines: Vec<u64>,
    /// The features that are not text, row after row.
    pub values: Vec<f64>,
    /// The messages of each column of text.
    pub texts: Vec<Vec<String>>,
    /// Codes of the reader's labels, if it reads them.
    pub labels: Vec<usize>,
    /// Empty without a column of weights.
    pub weights: Vec<f32>,
    /// The cells of each column that is passed on as it is.
    pub carried: Vec<Vec<String>>,
    /// The lines of rows to score that are nothing but delimiters.
    pub bare_lines: Vec<u64>,
}

impl Batch {
    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    pub fn records(&self) -> ArrayView2<'_, f64> {
        ArrayView2::from_shape((self.rows(), self.values.len() / self.rows().max(1)), &self.values)
            .expect("every row has every feature")
    }

    pub fn weights(&self) -> Option<&[f32]> {
        (!self.weights.is_empty()).then_some(&self.weights)
    }

    /// `None` if the memory cannot be had.
    pub fn append(&mut self, later: Self) -> Option<()> {
        fn extend<T>(ours: &mut Vec<T>, later: Vec<T>) -> Option<()> {
            ours.try_reserve(later.len()).ok().map(|()| ours.extend(later))
        }
        for (ours, later) in [(&mut self.texts, later.texts), (&mut self.carried, later.carried)] {
            ours.resize(later.len(), Vec::new());
            for (ours, later) in ours.iter_mut().zip(later) {
                extend(ours, later)?;
            }
        }
        extend(&mut self.lines, later.lines)?;
        extend(&mut self.values, later.values)?;
        extend(&mut self.labels, later.labels)?;
        extend(&mut self.weights, later.weights)
    }
}

/// Rows that got special treatment: how many, and the line of the first.
#[derive(Clone, Copy, Default)]
pub struct Seen {
    pub count: u64,
    pub first_line: u64,
}

impl Seen {
    pub fn add(&mut self, count: u64, line: u64) {
        if self.count == 0 {
            self.first_line = line;
        }
        self.count += count;
    }
}

#[derive(Clone, Copy)]
pub enum Oddity {
    Unlabelled,
    RepeatedHeader,
    EmptyCells,
    DelimiterInText,
    RowsInQuotes,
    ScoredEmpty,
}

/// Indexed by [`Oddity`].
pub type Oddities = [Seen; 6];

/// A batch whose labels and categories are still numbered by itself, so that threads can make one
/// each.
pub struct Chunk {
    pub batch: Batch,
    /// Each spelling, and how often it occurs.
    pub labels: Vec<(String, u64)>,
    /// The same for each feature that is not text.
    pub categories: Vec<Vec<(String, u64)>>,
    pub oddities: Oddities,
    /// A label that was taken for a marker of missing values.
    pub marker: Option<String>,
}

#[derive(Default)]
struct Spellings<'t>(HashMap<Cow<'t, str>, (usize, u64)>);

impl<'t> Spellings<'t> {
    /// Counts a cell that has occurred before, and gives its code.
    #[inline]
    fn recount(&mut self, cell: &str) -> Option<usize> {
        let (code, count) = self.0.get_mut(cell)?;
        *count += 1;
        Some(*code)
    }

    fn add(&mut self, cell: Cow<'t, str>) -> usize {
        let code = self.0.len();
        self.0.insert(cell, (code, 1));
        code
    }

    /// A number gets a decimal point, as in any other file.
    fn in_order(self, spelling: &Spelling) -> Vec<(String, u64)> {
        let mut cells = vec![Default::default(); self.0.len()];
        for (cell, (code, count)) in self.0 {
            let has_comma =
                spelling.decimal_comma && cell.contains(',') && spelling.number(&cell).is_some();
            cells[code] =
                (if has_comma { cell.replace(',', ".") } else { cell.into_owned() }, count);
        }
        cells
    }
}

/// Makes a [`Chunk`] of cells.
pub struct ChunkWriter<'t> {
    pub batch: Batch,
    spelling: &'t Spelling,
    labels: Spellings<'t>,
    categories: Vec<Spellings<'t>>,
    oddities: Oddities,
    marker: Option<String>,
}

impl<'t> ChunkWriter<'t> {
    pub fn new(schema: &Schema, carried: usize, spelling: &'t Spelling) -> Self {
        let texts = vec![Vec::new(); schema.texts().len()];
        let carried = vec![Vec::new(); carried];
        Self {
            batch: Batch { texts, carried, ..Batch::default() },
            spelling,
            labels: Spellings::default(),
            categories: schema.cells().iter().map(|_| Spellings::default()).collect(),
            oddities: Oddities::default(),
            marker: None,
        }
    }

    pub fn note(&mut self, oddity: Oddity, line: u64) {
        self.oddities[oddity as usize].add(1, line);
    }

    /// Starts a row, unless its label is wanted and missing.
    #[inline]
    pub fn start_row(&mut self, line: u64, label: Option<Cow<'t, str>>) -> bool {
        if let Some(label) = label {
            if self.spelling.is_missing(&label) {
                self.note(Oddity::Unlabelled, line);
                self.marker =
                    self.marker.take().or_else(|| (!label.is_empty()).then(|| label.into()));
                return false;
            }
            let code = self.labels.recount(&label).unwrap_or_else(|| self.labels.add(label));
            self.batch.labels.push(code);
        }
        self.batch.lines.push(line);
        true
    }

    /// The code of a category, or NaN for a marker of missing values.
    #[inline]
    pub fn category(&mut self, feature: usize, cell: Cow<'t, str>) -> f64 {
        let known = &mut self.categories[feature];
        match known.recount(&cell) {
            Some(code) => code as f64,
            None if self.spelling.is_missing(&cell) => f64::NAN,
            None => known.add(cell) as f64,
        }
    }

    /// Adds the row's next feature that is not text, or gives back a cell that does not fit it.
    #[inline]
    pub fn push(
        &mut self,
        feature: usize,
        kind: ColumnType,
        cell: Cow<'t, str>,
    ) -> Result<(), Cow<'t, str>> {
        let value = match kind {
            ColumnType::Category => self.category(feature, cell),
            _ => self.spelling.value(&cell, kind).ok_or(cell)?,
        };
        self.batch.values.push(value);
        Ok(())
    }

    pub fn finish(self) -> Chunk {
        let Self { batch, spelling, labels, categories, oddities, marker } = self;
        let categories = categories.into_iter().map(|cells| cells.in_order(spelling)).collect();
        Chunk { batch, labels: labels.in_order(spelling), categories, oddities, marker }
    }
}
