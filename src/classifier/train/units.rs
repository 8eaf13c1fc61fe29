//! Refusing to learn a column in other units, which would spoil what the model knows of it.

use crate::{
    classifier::Classifier,
    engine::Usual,
    error::Result,
    input::{Batch, Log},
    numbers::short,
};

/// Fewer values can be extreme by chance, and say too little of what is usual.
const FEWEST_VALUES: f64 = 10.0;
/// How far beyond the usual range a value is far too large, and how far below the least size too small.
const TOO_LARGE: f64 = 2.0;
const TOO_SMALL: f64 = 10.0;

/// The new values of one column.
#[derive(Clone, Default)]
struct Sizes {
    filled: f64,
    nonzero: f64,
    too_large: f64,
    largest: f64,
}

/// Only signs that no known class would give count, so that the rows of a single class pass.
pub struct UnitCheck<'m> {
    model: &'m Classifier,
    columns: Vec<(Usual, Sizes)>,
}

/// The size that no usual value passes. A column of zeros has none.
fn most_size(usual: &Usual) -> Option<f64> {
    usual.range.map(|(low, high)| low.abs().max(high.abs())).filter(|&size| size > 0.0)
}

impl<'m> UnitCheck<'m> {
    pub fn new(model: &'m Classifier) -> Self {
        let of_column = |column| (model.fields().main().tally.usual(column), Sizes::default());
        Self { model, columns: (0..model.schema.cells().len()).map(of_column).collect() }
    }

    /// The labels of the batch start with the model's classes.
    pub fn add(&mut self, batch: &Batch) {
        let rows = batch.values.chunks(self.columns.len().max(1)).zip(&batch.labels);
        // A new class may lie anywhere.
        for (row, _) in rows.filter(|&(_, &class)| class < self.model.classes().len()) {
            for (size, (usual, new)) in row.iter().map(|value| value.abs()).zip(&mut self.columns) {
                new.filled += f64::from(!size.is_nan());
                new.nonzero += f64::from(size > 0.0);
                new.too_large +=
                    f64::from(most_size(usual).is_some_and(|most| size > TOO_LARGE * most));
                new.largest = new.largest.max(size);
            }
        }
    }

    fn sign(usual: &Usual, new: &Sizes) -> Option<String> {
        if new.nonzero < FEWEST_VALUES || usual.observed < FEWEST_VALUES {
            return None;
        }
        if new.too_large > new.filled / 2.0 {
            let most = short(most_size(usual)?);
            return Some(format!(
                "most values are far above the {most} that hardly any passed so far"
            ));
        }
        (TOO_SMALL * new.largest < usual.least_size).then(|| {
            let [largest, least] = [new.largest, usual.least_size].map(short);
            format!("no value is above {largest}, while most were above {least} so far")
        })
    }

    pub fn finish(&self, log: &Log) -> Result<()> {
        for ((usual, new), column) in self.columns.iter().zip(self.model.columns()) {
            if let Some(sign) = Self::sign(usual, new) {
                let cause = format!(
                    "{sign}; has its unit changed? Nothing was learned (--force learns it as it is)"
                );
                return Err(log.error(None, Some(&column.name), cause));
            }
        }
        Ok(())
    }
}
