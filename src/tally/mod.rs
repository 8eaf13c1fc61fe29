//! A tally: sorted labels with their statistics. Tallies are counted in chunks, added and subtracted.

mod any;
mod counts;
pub mod labels;

use std::{fmt::Debug, ops::Range};

use ndarray::{ArrayView1, s};

#[cfg(feature = "io")]
pub use any::SavedStatistics;
pub use any::{AnyTally, Traits};
pub use counts::Counts;

use crate::{
    engine::{Engine, Fault, LabelledRows, Statistics, Union, find_invalid},
    error::{Error, Result, expect_length},
    math::subtract::Flaw,
    rows::Matrix,
};

/// Less work than this, in cells, is not worth a thread.
pub const CHUNK_CELLS: usize = 1 << 18;
/// More chunks than this would only add merges.
const MOST_CHUNKS: usize = 128;
/// Costly tallies get longer chunks, but not fewer than this.
const FEWEST_CHUNKS: usize = 8;

/// A type that can label rows: any [`linfa::Label`] that threads can share.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot label rows",
    note = "use usize, bool, String or &str, as in `dataset.map_targets(|&label| label as usize)`"
)]
pub trait Label: linfa::Label + Send + Sync {}
impl<L: linfa::Label + Send + Sync> Label for L {}

/// Every class has a weight above 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Tally<F: Engine, L> {
    pub classes: Vec<L>,
    pub counts: Counts<F>,
}

impl<F: Engine, L: Label> Tally<F, L> {
    /// Counts rows. The chunks, and the order in which they merge, depend on the data alone.
    pub fn count(
        family: &F,
        matrix: Matrix,
        labels: ArrayView1<L>,
        weights: Option<&[f32]>,
    ) -> Result<Self> {
        expect_length("labels", matrix.rows(), labels.len())?;
        family.check(Some(matrix.width()))?;
        // Each chunk fills a tally of its own, which must be small beside the chunk.
        let sample = labels.slice(s![..;(labels.len() / 256).max(1)]);
        let tally_cells = labels::encode(sample).0.len().saturating_mul(matrix.width());
        let chunk_cells =
            CHUNK_CELLS.max(matrix.cells() / MOST_CHUNKS).max(tally_cells.saturating_mul(4)).max(
                tally_cells.saturating_mul(F::Stats::CELL_COST).min(matrix.cells() / FEWEST_CHUNKS),
            );
        Job { family, matrix, labels, weights, chunk_cells }.count(0..matrix.rows())
    }

    fn without_empty_classes(classes: Vec<L>, counts: Counts<F>) -> Self {
        match counts.populated() {
            (_, None) => Self { classes, counts },
            (kept, Some(counts)) => Self {
                classes: kept.into_iter().map(|class| classes[class].clone()).collect(),
                counts,
            },
        }
    }

    fn merged(mut self, other: &Self) -> Self {
        let classes = Union::of(&self.classes, &other.classes);
        classes.extend(&mut self.classes, &other.classes);
        self.counts.absorb(&other.counts, &classes, &Union::same(other.counts.width));
        self
    }
}

/// Names the class and column of a fault.
pub fn place<L: Debug>(class: &L, column: Option<usize>, names: &[String]) -> String {
    match column.map(|column| (column, names.get(column))) {
        None => format!("class {class:?}"),
        Some((_, Some(name))) => format!("column {name:?} in class {class:?}"),
        Some((column, None)) => format!("column {column} in class {class:?}"),
    }
}

pub fn describe<L: Debug>(fault: Fault, classes: &[L], names: &[String]) -> Error {
    let Fault::Cell { flaw, class, column } = fault else {
        return Error::InvalidModel {
            reason: "a table does not match the classes and columns".into(),
        };
    };
    let place = place(&classes[class], column, names);
    match flaw {
        Flaw::Negative => Error::NeverLearned { place },
        Flaw::Imprecise => Error::PrecisionLost { place },
        Flaw::Overflow => Error::Overflow { place },
    }
}

struct Job<'a, 'm, 'l, F, L> {
    family: &'a F,
    matrix: Matrix<'m>,
    labels: ArrayView1<'l, L>,
    weights: Option<&'a [f32]>,
    chunk_cells: usize,
}

impl<F: Engine, L: Label> Job<'_, '_, '_, F, L> {
    fn count(&self, rows: Range<usize>) -> Result<Tally<F, L>> {
        let matrix = self.matrix.slice(rows.clone());
        // Columns are read fastest in long runs.
        let fewest_rows = if matrix.is_column_major() { 2048 } else { 1 };
        if matrix.cells() / 2 >= self.chunk_cells && rows.len() / 2 >= fewest_rows {
            let middle = rows.start.midpoint(rows.end);
            let (first, second) =
                rayon::join(|| self.count(rows.start..middle), || self.count(middle..rows.end));
            return Ok(first?.merged(&second?));
        }
        let (classes, ids) = labels::encode(self.labels.slice(s![rows.clone()]));
        let batch = LabelledRows {
            matrix,
            classes: &ids,
            weights: self.weights.map(|weights| &weights[rows.clone()]),
        };
        let mut counts = Counts::empty(self.family, classes.len(), matrix.width());
        if counts.observe(self.family, batch) {
            find_invalid(self.family, matrix, &|row| {
                (batch.weight(row) > 0.0).then_some(rows.start + row)
            })?;
        }
        Ok(Tally::without_empty_classes(classes, counts))
    }
}
