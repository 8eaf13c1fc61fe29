//! The statistics of the families that count words.

use super::{ByClass, CountTable, Fault, Plan, by_class, check_shape, zip_cells};
use crate::math::{
    add,
    subtract::{check_count, remainder, subtract},
};

/// Per class and column, a weighted sum and the weight of the rows where the cell was missing.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct Sums {
    pub counts: CountTable,
    /// `None` stands for all zeros, which halves the size of most models.
    pub missing: Option<ByClass<f64>>,
}

impl Sums {
    pub fn new(classes: usize, width: usize) -> Self {
        Self { counts: CountTable::new(classes, width), missing: None }
    }

    pub fn missing_mut(&mut self) -> &mut ByClass<f64> {
        let (classes, width) = self.counts.shape();
        self.missing.get_or_insert_with(|| by_class(classes, width))
    }

    /// Whether scorers and files should hold only the pairs of class and column that occur.
    pub fn is_sparse(&self) -> bool {
        self.missing.is_none() && self.counts.is_sparse()
    }

    /// The weight of the rows of a class that had a value in a column.
    #[inline]
    pub fn observed(&self, class: usize, column: usize, class_weight: f64) -> f64 {
        self.missing
            .as_ref()
            .map_or(class_weight, |missing| remainder(class_weight, missing[class][column]))
    }

    /// The same for all classes together, given their weights.
    pub fn observed_in_all(&self, column: usize, weights: &[f64]) -> f64 {
        weights
            .iter()
            .enumerate()
            .map(|(class, &weight)| self.observed(class, column, weight))
            .sum()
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
        if let Some(table) = &self.missing {
            check_shape(table, weights.len(), width)?;
        }
        match &self.counts {
            CountTable::Full(rows) => check_shape(rows, weights.len(), width)?,
            table if table.shape() != (weights.len(), width) => return Err(Fault::Shape),
            CountTable::Pairs { .. } => {}
        }
        for (class, &weight) in weights.iter().enumerate() {
            // The search below is for the place of a fault; most tallies have none.
            if let (CountTable::Full(rows), None) = (&self.counts, &self.missing) {
                let sound = 0.0..=most(weight);
                if rows[class].iter().fold(true, |all, count| all & sound.contains(count)) {
                    continue;
                }
            }
            for (column, &missing) in self.missing.iter().flat_map(|all| &all[class]).enumerate() {
                check_count(missing, weight).map_err(Fault::at(class, column))?;
            }
            for (column, count) in self.counts.pairs(class) {
                check_count(count, most(self.observed(class, column, weight)))
                    .map_err(Fault::at(class, column))?;
            }
        }
        Ok(())
    }

    pub fn merge(&mut self, other: &Self) {
        self.counts.merge(&other.counts);
        if let Some(missing) = &other.missing {
            for (ours, theirs) in self.missing_mut().iter_mut().zip(missing) {
                add(ours, theirs);
            }
        }
    }

    pub fn remove(&mut self, other: &Self) -> Result<(), Fault> {
        self.counts.remove(&other.counts)?;
        if let Some(missing) = &other.missing {
            zip_cells(self.missing_mut(), missing, |ours, &theirs| subtract(ours, theirs))?;
            self.tidy();
        }
        Ok(())
    }

    pub fn rearranged(&self, plan: &Plan) -> Self {
        let missing = self.missing.as_ref().map(|missing| plan.apply(missing, |_| 0.0));
        let mut sums = Self { counts: self.counts.rearranged(plan), missing };
        sums.tidy();
        sums
    }
}
