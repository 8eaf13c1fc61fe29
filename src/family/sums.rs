//! The statistics that Bernoulli, multinomial and complement share.

use super::{
    Fault, Plan, Statistics,
    statistics::{Grid, check_shape, grid, zip_cells},
};
use crate::math::{
    subtract::{check_count, remainder, subtract},
    sums::{add, any_not_count},
};
use crate::rows::Matrix;

/// Per class and column, a weighted sum and the weight of the rows where the cell was missing.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct Sums {
    pub counts: Grid<f64>,
    /// `None` stands for all zeros, which halves the size of most models.
    pub missing: Option<Grid<f64>>,
}

impl Sums {
    pub fn new(classes: usize, width: usize) -> Self {
        Self { counts: grid(classes, width), missing: None }
    }

    pub fn missing_mut(&mut self) -> &mut Grid<f64> {
        let (classes, width) = (self.counts.len(), self.counts.first().map_or(0, Vec::len));
        self.missing.get_or_insert_with(|| grid(classes, width))
    }

    /// Counts the missing cells of one row, and says whether it has an invalid one.
    pub fn add_missing_of_row(
        &mut self,
        matrix: Matrix,
        row: usize,
        class: usize,
        weight: f64,
        is_invalid: impl Fn(f64) -> bool,
    ) -> bool {
        let mut any_invalid = false;
        matrix.for_each_in_row(row, |column, value| {
            any_invalid |= is_invalid(value);
            if value.is_nan() {
                self.missing_mut()[class][column] += weight;
            }
        });
        any_invalid
    }

    /// The weight of the rows of a class that had a value in a column.
    #[inline]
    pub fn observed(&self, class: usize, column: usize, class_weight: f64) -> f64 {
        self.missing
            .as_ref()
            .map_or(class_weight, |missing| remainder(class_weight, missing[class][column]))
    }

    /// Drops a table of missing weights that is all zeros, so that equal tallies compare equal.
    pub fn tidy(&mut self) {
        self.missing.take_if(|missing| missing.iter().flatten().all(|&weight| weight == 0.0));
    }

    /// Checks the shape, and that no count exceeds `most(observed weight)`.
    pub fn verify(
        &self,
        weights: &[f64],
        width: usize,
        most: impl Fn(f64) -> f64,
    ) -> Result<(), Fault> {
        for table in self.missing.iter().chain([&self.counts]) {
            check_shape(table, weights.len(), width)?;
        }
        for (class, (counts, &weight)) in self.counts.iter().zip(weights).enumerate() {
            // The search below is for the place of a fault; most tallies have none.
            let limit = most(weight);
            let exceeds = counts.iter().fold(false, |any, &count| any | (count > limit));
            if self.missing.is_none() && !exceeds && !any_not_count(counts) {
                continue;
            }
            for (column, &count) in counts.iter().enumerate() {
                let missing = self.missing.as_ref().map_or(0.0, |missing| missing[class][column]);
                check_count(missing, weight)
                    .and_then(|()| check_count(count, most(self.observed(class, column, weight))))
                    .map_err(Fault::at(class, column))?;
            }
        }
        Ok(())
    }
}

impl Statistics for Sums {
    fn merge(&mut self, other: &Self) {
        let add_rows = |ours: &mut Grid<f64>, theirs: &Grid<f64>| {
            ours.iter_mut().zip(theirs).for_each(|(ours, theirs)| add(ours, theirs));
        };
        add_rows(&mut self.counts, &other.counts);
        if let Some(missing) = &other.missing {
            add_rows(self.missing_mut(), missing);
        }
    }

    fn remove(&mut self, other: &Self) -> Result<(), Fault> {
        zip_cells(&mut self.counts, &other.counts, |ours, &theirs| subtract(ours, theirs))?;
        if let Some(missing) = &other.missing {
            zip_cells(self.missing_mut(), missing, |ours, &theirs| subtract(ours, theirs))?;
            self.tidy();
        }
        Ok(())
    }

    fn rearrange(&self, plan: &Plan) -> Self {
        let apply = |grid: &Grid<f64>| plan.apply(grid, |_| 0.0);
        let mut sums =
            Self { counts: apply(&self.counts), missing: self.missing.as_ref().map(apply) };
        sums.tidy();
        sums
    }
}
