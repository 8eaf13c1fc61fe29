//! Gaussian naive Bayes: within a class, each feature is normally distributed.

use crate::{
    engine::{Domain, Engine, Family, Fault, LabelledRows, Role, Scorer, Source, Suspect},
    kernels::normal::NormalScorer,
    math::moments::{Moments, Normal},
    statistics::MomentTable,
};

/// The least `var_smoothing` that is applied: a variance of 0 has no density.
const LEAST_FLOOR: f64 = f64::EPSILON * f64::EPSILON;

/// The family of [`GaussianNb`](crate::GaussianNb).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Gaussian {}

impl Family for Gaussian {}
impl Domain for Gaussian {}

/// What is added to the variance of every class: `var_smoothing` times that of the whole column.
/// `None` leaves a column out, since it has no spread.
fn floors(source: &Source<MomentTable>, pooled: &[Moments]) -> Vec<Option<f64>> {
    let variance = |column: usize| {
        Some(pooled[column].variance()).filter(|&variance| source.keeps(column) && variance > 0.0)
    };
    let largest = (0..source.width).filter_map(variance).fold(0.0, f64::max);
    let floor = |own: f64| {
        let variance = if source.smoothing.shared_variance_floor { largest } else { own };
        (source.smoothing.var_smoothing.max(LEAST_FLOOR) * variance)
            .clamp(f64::MIN_POSITIVE, f64::MAX)
    };
    (0..source.width).map(|column| variance(column).map(floor)).collect()
}

/// A class that never observed a column takes the distribution of all classes there.
fn distribution(own: Moments, pooled: Moments, floor: f64) -> Normal {
    let moments = if own.weight > 0.0 { own } else { pooled };
    Normal::new(moments.mean, (moments.variance() + floor).min(f64::MAX))
}

impl Engine for Gaussian {
    const NAME: &'static str = "gaussian";
    const HAS_ALPHA: bool = false;
    const HAS_VARIANCE_FLOOR: bool = true;
    type Stats = MomentTable;

    fn role(&self, _column: usize) -> Role {
        Role::Number
    }

    fn empty(&self, classes: usize, width: usize) -> MomentTable {
        MomentTable::new(classes, width)
    }

    fn observe(&self, stats: &mut MomentTable, batch: LabelledRows) -> Suspect {
        stats.observe(batch)
    }

    fn verify(&self, stats: &MomentTable, weights: &[f64], width: usize) -> Result<(), Fault> {
        stats.verify(weights, width)
    }

    fn compile(&self, source: Source<MomentTable>) -> Box<dyn Scorer> {
        let pooled: Vec<_> = (0..source.width).map(|column| source.stats.pooled(column)).collect();
        let floors = floors(&source, &pooled);
        Box::new(NormalScorer::new(source.classes(), &pooled, |class, column| {
            Some(distribution(source.stats.get(class, column), pooled[column], floors[column]?))
        }))
    }
}
