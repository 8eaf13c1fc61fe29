//! Categorical naive Bayes: each feature takes one of a few values. Any finite number is a code.

use crate::{
    engine::{
        Domain, Engine, Family, Fault, HeldOutRows, HeldOutScorer, LabelledRows, Role, Scorer,
        Source, Suspect,
    },
    kernels::{categories, lookup::OutcomeFormula},
    math::term::{Smoother, Term},
    statistics::CategoryTable,
};

/// The family of [`CategoricalNb`](crate::CategoricalNb).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Categorical {}

impl Family for Categorical {}
impl Domain for Categorical {}

/// P(value | c) = (count + α) / (observed + α · values that the column took in training)
impl OutcomeFormula for Categorical {
    fn denominator(smoother: &Smoother, observed: f64, values: usize) -> Term {
        smoother.total(observed, values)
    }

    #[inline(always)]
    fn term(smoother: &Smoother, count: f64, denominator: Term) -> Term {
        smoother.count(count) - denominator
    }
}

impl Engine for Categorical {
    const NAME: &'static str = "categorical";
    type Stats = CategoryTable;

    fn role(&self, _column: usize) -> Role {
        Role::Category
    }

    fn empty(&self, classes: usize, width: usize) -> CategoryTable {
        CategoryTable::new(classes, width)
    }

    fn observe(&self, stats: &mut CategoryTable, batch: LabelledRows) -> Suspect {
        categories::count(stats, batch)
    }

    fn verify(&self, stats: &CategoryTable, weights: &[f64], width: usize) -> Result<(), Fault> {
        stats.verify(weights, width)
    }

    fn compile(&self, source: Source<CategoryTable>) -> Box<dyn Scorer> {
        categories::compile::<Self>(&source)
    }

    fn leave_one_out<'a>(
        &self,
        source: Source<'a, CategoryTable>,
        rows: HeldOutRows<'a>,
    ) -> Option<Box<dyn HeldOutScorer + 'a>> {
        categories::leave_one_out::<Self>(&source, rows)
    }
}
