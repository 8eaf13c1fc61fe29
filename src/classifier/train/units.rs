//! Refusing to learn a column in other units, which would spoil what the model knows of it.

use crate::{
    classifier::{
        Classifier,
        new_values::{NewValues, most_size},
    },
    error::Result,
    input::{Batch, Log},
    math::counts::Usual,
    numbers::short,
};

/// Fewer values can be extreme by chance, and say too little of what is usual.
const FEWEST_VALUES: f64 = 10.0;
/// Values are far too small at this share of the least usual size.
const TOO_SMALL: f64 = 0.1;

/// Only signs that no known class would give count, so that the rows of a single class pass.
pub struct UnitCheck<'m> {
    model: &'m Classifier,
    columns: Vec<(Usual, NewValues)>,
}

impl<'m> UnitCheck<'m> {
    pub fn new(model: &'m Classifier) -> Self {
        let of_column = |column| (model.fields().main().tally.usual(column), NewValues::default());
        Self { model, columns: (0..model.schema.cells().len()).map(of_column).collect() }
    }

    /// The labels of the batch start with the model's classes.
    pub fn add(&mut self, batch: &Batch) {
        let rows = batch.values.chunks(self.columns.len().max(1)).zip(&batch.labels);
        // A new class may lie anywhere.
        for (row, _) in rows.filter(|&(_, &class)| class < self.model.classes().len()) {
            for (&value, (usual, new)) in row.iter().zip(&mut self.columns) {
                new.add(value, usual);
            }
        }
    }

    fn sign(usual: &Usual, new: &NewValues) -> Option<String> {
        if new.nonzero < FEWEST_VALUES || usual.observed < FEWEST_VALUES {
            return None;
        }
        if new.too_large > new.filled / 2.0 {
            let most = short(most_size(usual)?);
            return Some(format!(
                "the model has met hardly any value above {most}, and most of these are over twice that"
            ));
        }
        (new.largest < TOO_SMALL * usual.least_size).then(|| {
            let [largest, least] = [new.largest, usual.least_size].map(short);
            format!("most values that the model has met are above {least}, and none of these is above {largest}")
        })
    }

    pub fn finish(&self, log: &Log) -> Result<()> {
        for ((usual, new), column) in self.columns.iter().zip(self.model.columns()) {
            if let Some(sign) = Self::sign(usual, new).filter(|_| column.part_of.is_none()) {
                let cause = format!(
                    "{sign}; has its unit changed? Nothing was learned (--force learns it as it is)"
                );
                return Err(log.error(None, Some(&column.name), cause));
            }
        }
        Ok(())
    }
}
