//! Unsmoothed statistics for each class and column. They add up, subtract, and check themselves.

mod align;
mod categories;
mod count_table;
mod histograms;
mod moments;
mod sums;

#[cfg(feature = "io")]
pub use align::gallop;
pub use align::{Plan, Union, find_each};
pub use categories::CategoryTable;
pub use count_table::{ByColumn, CountTable};
pub use histograms::{Histogram, Histograms, MOST_KEYS};
pub use moments::MomentTable;
pub use sums::Sums;

use super::subtract::Flaw;

/// What is counted of some columns. Both sides of an operation are of one kind and shape.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(untagged))]
pub enum Counts {
    Sums(Sums),
    Moments(MomentTable),
    Categories(CategoryTable),
    Histograms(Histograms),
}

impl Counts {
    pub fn merge(&mut self, other: &Self) {
        match (self, other) {
            (Self::Sums(ours), Self::Sums(theirs)) => ours.merge(theirs),
            (Self::Moments(ours), Self::Moments(theirs)) => ours.merge(theirs),
            (Self::Categories(ours), Self::Categories(theirs)) => ours.merge(theirs),
            (Self::Histograms(ours), Self::Histograms(theirs)) => ours.merge(theirs),
            _ => unreachable!("the families were compared"),
        }
    }

    /// Undoes [`merge`](Self::merge). After an error `self` is to be thrown away.
    pub fn remove(&mut self, other: &Self) -> Result<(), Fault> {
        match (self, other) {
            (Self::Sums(ours), Self::Sums(theirs)) => ours.remove(theirs),
            (Self::Moments(ours), Self::Moments(theirs)) => ours.remove(theirs),
            (Self::Categories(ours), Self::Categories(theirs)) => ours.remove(theirs),
            (Self::Histograms(ours), Self::Histograms(theirs)) => ours.remove(theirs),
            _ => Err(Fault::Shape),
        }
    }

    /// The same counts under other classes and columns.
    pub fn rearranged(&self, plan: &Plan) -> Self {
        match self {
            Self::Sums(sums) => Self::Sums(sums.rearranged(plan)),
            Self::Moments(moments) => Self::Moments(moments.rearranged(plan)),
            Self::Categories(categories) => Self::Categories(categories.rearranged(plan)),
            Self::Histograms(histograms) => Self::Histograms(histograms.rearranged(plan)),
        }
    }

    /// `weights` are those of the classes.
    #[cfg(feature = "io")]
    pub fn usual(&self, column: usize, weights: &[f64]) -> Usual {
        match self {
            Self::Sums(sums) => Usual::of_weight(sums.observed_in_all(column, weights)),
            Self::Moments(moments) => moments.usual(column),
            Self::Categories(categories) => Usual::of_weight(categories.observed_in_all(column)),
            Self::Histograms(histograms) => histograms.usual(column),
        }
    }
}

/// What the rows that were counted had in one column.
#[cfg(feature = "io")]
#[derive(Clone, Copy, Debug, Default)]
pub struct Usual {
    /// The weight of the rows that had a value.
    pub observed: f64,
    /// Of numbers whose size was kept: their mean, and a range that holds nearly all of them.
    pub mean: Option<f64>,
    pub range: Option<(f64, f64)>,
    /// A size that at least half of each class's values reach, or 0.
    pub least_size: f64,
}

#[cfg(feature = "io")]
impl Usual {
    fn of_weight(observed: f64) -> Self {
        Self { observed, ..Self::default() }
    }
}

/// What is wrong with counts, and where.
#[derive(Clone, Copy, Debug)]
pub enum Fault {
    Cell {
        flaw: Flaw,
        class: usize,
        column: Option<usize>,
    },
    /// The tables do not have a row per class and a cell per column.
    Shape,
}

impl Fault {
    fn at(class: usize, column: usize) -> impl Fn(Flaw) -> Self {
        move |flaw| Self::Cell { flaw, class, column: Some(column) }
    }
}

/// A row per class and a cell per column.
pub type ByClass<T> = Vec<Vec<T>>;

fn by_class<T: Clone + Default>(classes: usize, width: usize) -> ByClass<T> {
    (0..classes).map(|_| vec![T::default(); width]).collect()
}

fn check_shape<T>(table: &ByClass<T>, classes: usize, width: usize) -> Result<(), Fault> {
    let fits = table.len() == classes && table.iter().all(|row| row.len() == width);
    if fits { Ok(()) } else { Err(Fault::Shape) }
}

/// Applies `change` to each cell and its partner in `other`.
fn zip_cells<T>(
    table: &mut ByClass<T>,
    other: &ByClass<T>,
    change: impl Fn(&mut T, &T) -> Result<(), Flaw>,
) -> Result<(), Fault> {
    for (class, (row, other)) in table.iter_mut().zip(other).enumerate() {
        for (column, (cell, other)) in row.iter_mut().zip(other).enumerate() {
            change(cell, other).map_err(Fault::at(class, column))?;
        }
    }
    Ok(())
}
