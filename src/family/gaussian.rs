//! Gaussian naive Bayes: within a class, each feature is normally distributed.

use super::{Distribution, Family, Layout, SingleFamily};
use crate::{
    kernels::{
        Scorer, Source, Suspect,
        numbers::{self, Number, NumberScorer},
        rows::LabelledRows,
    },
    math::{
        counts::{ByClass, MomentTable},
        moments::Moments,
        quadratic::Quadratic,
    },
};

/// The least `var_smoothing` that is applied: a variance of 0 has no density.
const LEAST_FLOOR: f64 = f64::EPSILON * f64::EPSILON;

/// The family of [`GaussianNb`](crate::GaussianNb).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Gaussian;

impl SingleFamily for Gaussian {}
impl Family for Gaussian {
    fn layout() -> Layout {
        Distribution::Gaussian.into()
    }
}

/// Adds each value to the mean and variance of its class and column.
pub fn count(table: &mut MomentTable, rows: LabelledRows) -> Suspect {
    numbers::count(table, rows)
}

/// What is added to the variance of every class: `var_smoothing` times that of the whole column.
/// `None` leaves a column out, since it has no spread.
fn floors(source: Source, pooled: &[Moments]) -> Vec<Option<f64>> {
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

/// ln p(x) = −½ ln(2πσ²) − (x − mean)² / 2σ²
///
/// A class that never observed a column takes the distribution of all classes there.
fn log_density(own: Moments, pooled: Moments, floor: f64) -> Quadratic {
    let moments = if own.weight > 0.0 { own } else { pooled };
    let variance = (moments.variance() + floor).min(f64::MAX);
    Quadratic {
        centre: moments.mean,
        height: -0.5 * (std::f64::consts::TAU.ln() + variance.ln()),
        slope: 0.0,
        curvature: -0.5 / variance,
    }
}

pub fn quadratics(table: &MomentTable, source: Source) -> ByClass<Quadratic> {
    let pooled: Vec<_> = (0..source.width).map(|column| table.pooled(column)).collect();
    let floors = floors(source, &pooled);
    source.table_of(|class, column| match floors[column] {
        Some(floor) => log_density(table.get(class, column), pooled[column], floor),
        None => Quadratic::default(),
    })
}

pub fn compile(table: &MomentTable, source: Source) -> Box<dyn Scorer> {
    let numbers = vec![Some(Number::Measurement); source.width];
    Box::new(NumberScorer::new(numbers, quadratics(table, source)))
}
