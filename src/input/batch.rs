//! Rows, as every source hands them out.

use foldhash::HashMap;
use ndarray::ArrayView2;

use super::schema::Schema;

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

    pub fn remove_last_row(&mut self) {
        self.values.truncate(self.values.len() - self.records().ncols());
        self.lines.pop();
        self.labels.pop();
        self.weights.pop();
        for cells in self.texts.iter_mut().chain(&mut self.carried) {
            cells.pop();
        }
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

    pub fn join(&mut self, later: Self) {
        self.add(later.count, later.first_line);
    }
}

/// Numbers each spelling in order of arrival, and counts it.
#[derive(Default)]
pub struct Spellings {
    codes: HashMap<Box<str>, usize>,
    pub counts: Vec<(String, u64)>,
}

impl Spellings {
    /// Counts a spelling that has occurred before, and gives its code.
    #[inline(always)]
    pub fn recount(&mut self, spelling: &str) -> Option<usize> {
        let code = *self.codes.get(spelling)?;
        self.counts[code].1 += 1;
        Some(code)
    }

    pub fn contains(&self, spelling: &str) -> bool {
        self.codes.contains_key(spelling)
    }

    pub fn add(&mut self, spelling: &str) -> usize {
        self.recount(spelling).unwrap_or_else(|| {
            self.codes.insert(spelling.into(), self.counts.len());
            self.counts.push((spelling.into(), 1));
            self.counts.len() - 1
        })
    }
}

/// A batch whose labels and categories are still numbered by itself, so that threads can make one
/// each.
#[derive(Default)]
pub struct Chunk {
    pub batch: Batch,
    pub labels: Spellings,
    /// For each feature that is not text.
    pub categories: Vec<Spellings>,
    pub unlabelled: Seen,
    /// The first label that was taken for a marker of missing values.
    pub marker: Option<String>,
    pub repeated_headers: Seen,
    /// Messages with unquoted delimiters.
    pub overflowing: Seen,
    /// Quoted cells whose second line looks like a row.
    pub quoted_rows: Seen,
    /// Whether it ends a table, whose last row may hold totals.
    pub is_last: bool,
}

impl Chunk {
    pub fn new(schema: &Schema, carried: usize) -> Self {
        let texts = vec![Vec::new(); schema.texts().len()];
        Self {
            batch: Batch { texts, carried: vec![Vec::new(); carried], ..Batch::default() },
            categories: schema.cells().iter().map(|_| Spellings::default()).collect(),
            ..Self::default()
        }
    }
}
