//! The statistics of the families that count words.

use super::CountTable;
use crate::{
    engine::{
        ByClass, Fault, Join, LabelledRows, Plan, Statistics, Usual, by_class, check_shape,
        zip_cells,
    },
    math::{
        subtract::{check_count, remainder, subtract},
        sums::{add, any_not_count},
    },
    rows::Matrix,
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
    pub fn is_thin(&self) -> bool {
        self.missing.is_none() && self.counts.is_thin()
    }

    /// Counts sparse rows into a table of pairs, if it is to stay one and every value has an
    /// `amount`. Says whether it did.
    pub fn add_thinly(&mut self, batch: LabelledRows, amount: impl Fn(f64) -> Option<f64>) -> bool {
        let Some(csr) = batch.matrix.sparse() else { return false };
        let mut buffer = Vec::new();
        if !self.counts.stays_thin(csr.columns.len() / 4)
            || csr.doubles(&mut buffer).iter().any(|&value| amount(value).is_none())
        {
            return false;
        }
        let mut entries = vec![Vec::new(); self.counts.shape().0];
        batch.for_each_sparse_row(|class, weight, row| {
            batch.matrix.for_each_in_row(row, |column, value| {
                entries[class].extend(amount(value).map(|amount| (column, weight * amount)));
            });
        });
        for (class, entries) in entries.into_iter().enumerate().filter(|(_, new)| !new.is_empty()) {
            self.counts.add_pairs(class, entries.into_iter());
        }
        true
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
                let limit = most(weight);
                let exceeds = rows[class].iter().fold(false, |any, &count| any | (count > limit));
                if !exceeds && !any_not_count(&rows[class]) {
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
}

impl Statistics for Sums {
    fn usual(&self, column: usize, weights: &[f64]) -> Usual {
        let observed =
            weights.iter().enumerate().map(|(class, &weight)| self.observed(class, column, weight));
        Usual { observed: observed.sum(), ..Usual::default() }
    }
    fn merge(&mut self, other: &Self) {
        self.counts.merge(&other.counts);
        if let Some(missing) = &other.missing {
            for (ours, theirs) in self.missing_mut().iter_mut().zip(missing) {
                add(ours, theirs);
            }
        }
    }

    fn remove(&mut self, other: &Self) -> Result<(), Fault> {
        self.counts.remove(&other.counts)?;
        if let Some(missing) = &other.missing {
            zip_cells(self.missing_mut(), missing, |ours, &theirs| subtract(ours, theirs))?;
            self.tidy();
        }
        Ok(())
    }

    fn rearrange(&self, plan: &Plan) -> Self {
        let missing = self.missing.as_ref().map(|missing| plan.apply(missing, |_| 0.0));
        let mut sums = Self { counts: self.counts.rearrange(plan), missing };
        sums.tidy();
        sums
    }

    fn absorb(&mut self, other: &Self, join: &Join) {
        if self.missing.is_none() && other.missing.is_none() {
            self.counts.absorb(&other.counts, join);
        } else {
            self.absorb_by_copy(other, join);
        }
    }
}
