//! The counting half of a family: statistics per class and column, which add up.

use std::fmt::Debug;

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
pub trait Statistics: Stored + Clone + Debug + PartialEq + Send + Sync {
    fn merge(&mut self, other: &Self);

    /// Undoes [`merge`](Self::merge). After an error `self` is to be thrown away.
    fn remove(&mut self, other: &Self) -> Result<(), Fault>;

    /// The same statistics under other classes and columns.
    fn rearrange(&self, plan: &Plan) -> Self;

    /// Renames the categories of a column. `code` must keep distinct categories distinct.
    fn recode(&mut self, _column: usize, _code: &dyn Fn(f64) -> f64) {}

    /// The categories that a column has taken, in ascending order.
    fn categories(&self, _column: usize) -> Vec<f64> {
        Vec::new()
    }
}

/// For each new class and column, the old one that it was.
pub struct Plan<'a> {
    pub classes: &'a [Option<usize>],
    /// `None` keeps the columns. A new column was 0 in every row counted so far.
    pub columns: Option<&'a [Option<usize>]>,
    /// The weight of each new class.
    pub weights: &'a [f64],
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

/// A row per class and a cell per column.
pub type Grid<T> = Vec<Vec<T>>;

pub fn grid<T: Clone + Default>(classes: usize, width: usize) -> Grid<T> {
    (0..classes).map(|_| vec![T::default(); width]).collect()
}

pub fn check_shape<T>(grid: &Grid<T>, classes: usize, width: usize) -> Result<(), Fault> {
    let fits = grid.len() == classes && grid.iter().all(|row| row.len() == width);
    if fits { Ok(()) } else { Err(Fault::Shape) }
}

/// Applies `change` to each cell and its partner in `other`.
pub fn zip_cells<T>(
    grid: &mut Grid<T>,
    other: &Grid<T>,
    change: impl Fn(&mut T, &T) -> Result<(), Flaw>,
) -> Result<(), Fault> {
    for (class, (row, other)) in grid.iter_mut().zip(other).enumerate() {
        for (column, (cell, other)) in row.iter_mut().zip(other).enumerate() {
            change(cell, other).map_err(Fault::at(class, column))?;
        }
    }
    Ok(())
}

impl Plan<'_> {
    /// Rearranges one grid. `zeros(weight)` is the cell that has seen only zeros.
    pub fn apply<T: Clone + Default>(&self, grid: &Grid<T>, zeros: impl Fn(f64) -> T) -> Grid<T> {
        let width = self.columns.map_or_else(|| grid.first().map_or(0, Vec::len), <[_]>::len);
        let row = |(class, &weight): (&Option<usize>, &f64)| match (*class, self.columns) {
            (None, _) => vec![T::default(); width],
            (Some(class), None) => grid[class].clone(),
            (Some(class), Some(columns)) => {
                let cell = |column: &Option<usize>| {
                    column.map_or_else(|| zeros(weight), |old| grid[class][old].clone())
                };
                columns.iter().map(cell).collect()
            }
        };
        self.classes.iter().zip(self.weights).map(row).collect()
    }
}
