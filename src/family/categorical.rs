//! Categorical naive Bayes: each feature takes one of a few values. Any finite number is a code.

use super::{Distribution, Family, Layout, SingleFamily};
use crate::{
    kernels::{
        HeldOutRows, HeldOutScorer, Scorer, Source, Suspect, categories, rows::LabelledRows,
    },
    math::{
        counts::CategoryTable,
        smoothing::{Smoother, Term},
    },
};

/// The family of [`CategoricalNb`](crate::CategoricalNb).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Categorical;

impl SingleFamily for Categorical {}
impl Family for Categorical {
    fn layout() -> Layout {
        Distribution::Categorical.into()
    }
}

/// Adds each row's weight to its class, under each of its values.
pub fn count(table: &mut CategoryTable, rows: LabelledRows) -> Suspect {
    categories::count(table, rows)
}

/// P(value | c) = (count + α) / (observed + α · values that the column took in training), as
/// logarithms. `counts` are those of one class, for each of these values.
pub fn likelihoods(smoother: &Smoother, counts: &[f64], terms: &mut Vec<Term>) {
    let total = smoother.total(counts.iter().sum(), counts.len());
    terms.extend(counts.iter().map(|&count| smoother.count(count) - total));
}

pub fn compile(table: &CategoryTable, source: Source) -> Box<dyn Scorer> {
    categories::compile(table, source, likelihoods)
}

pub fn leave_one_out(
    table: &CategoryTable,
    source: Source,
    rows: HeldOutRows,
) -> Option<Box<dyn HeldOutScorer>> {
    categories::leave_one_out(table, source, rows, compile(table, source))
}
