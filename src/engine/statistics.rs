//! The counting half of a family: statistics per class and column, which add up.

use std::{
    any::Any,
    fmt::Debug,
    panic::{RefUnwindSafe, UnwindSafe},
};

use super::{ByClass, Join, Plan};
use crate::math::subtract::Flaw;

/// Serialisable, if the `serde` feature is on.
#[cfg(feature = "serde")]
pub trait Stored: serde::Serialize + serde::de::DeserializeOwned {}
#[cfg(feature = "serde")]
impl<T: serde::Serialize + serde::de::DeserializeOwned> Stored for T {}

/// Serialisable, if the `serde` feature is on.
#[cfg(not(feature = "serde"))]
pub trait Stored {}
#[cfg(not(feature = "serde"))]
impl<T> Stored for T {}

/// Unsmoothed statistics. Both sides of an operation have the same classes and columns.
pub trait Statistics:
    Stored + Clone + Debug + PartialEq + Send + Sync + RefUnwindSafe + UnwindSafe + Any
{
    /// What it costs to start and merge one class and column, in cells of rows counted.
    const CELL_COST: usize = 1;

    fn merge(&mut self, other: &Self);

    /// Undoes [`merge`](Self::merge). After an error `self` is to be thrown away.
    fn remove(&mut self, other: &Self) -> Result<(), Fault>;

    /// The same statistics under other classes and columns.
    fn rearrange(&self, plan: &Plan) -> Self;

    /// Merges statistics of other classes and columns.
    fn absorb(&mut self, other: &Self, join: &Join) {
        self.absorb_by_copy(other, join);
    }

    /// The plain form of [`absorb`](Self::absorb).
    fn absorb_by_copy(&mut self, other: &Self, Join { classes, columns, weights }: &Join) {
        let spread = |stats: &Self, classes: Vec<_>, columns: Vec<_>, weights| {
            let moved = columns.iter().enumerate().any(|(new, &old)| old != Some(new));
            stats.rearrange(&Plan {
                classes: &classes,
                columns: moved.then_some(&columns),
                weights,
            })
        };
        if !(classes.added.is_empty() && columns.added.is_empty()) {
            *self = spread(self, classes.our_items(), columns.our_items(), weights[0]);
        }
        self.merge(&spread(other, classes.their_items(), columns.their_items(), weights[1]));
    }

    /// Renames the categories of a column. `code` must keep distinct categories distinct.
    fn recode(&mut self, _column: usize, _code: &dyn Fn(f64) -> f64) {}

    /// The categories that a column has taken, in ascending order.
    fn categories(&self, _column: usize) -> Vec<f64> {
        Vec::new()
    }

    /// `weights` are those of the classes.
    fn usual(&self, column: usize, weights: &[f64]) -> Usual;
}

/// What the rows that were counted had in one column.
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

/// What is wrong with statistics, and where.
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
    pub fn at(class: usize, column: usize) -> impl Fn(Flaw) -> Self {
        move |flaw| Self::Cell { flaw, class, column: Some(column) }
    }
}

pub fn check_shape<T>(table: &ByClass<T>, classes: usize, width: usize) -> Result<(), Fault> {
    let fits = table.len() == classes && table.iter().all(|row| row.len() == width);
    if fits { Ok(()) } else { Err(Fault::Shape) }
}

/// Applies `change` to each cell and its partner in `other`.
pub fn zip_cells<T>(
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
