//! The mean and variance of each class and column.

use super::{ByClass, Fault, Plan, by_class, check_shape};
use crate::math::{
    moments::Moments,
    subtract::{Flaw, check_count},
};

/// [`Moments`] per class and column, one table a field so that rows of them vectorise.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct MomentTable {
    pub weights: ByClass<f64>,
    pub means: ByClass<f64>,
    pub squares: ByClass<f64>,
}

impl MomentTable {
    pub fn new(classes: usize, width: usize) -> Self {
        let zeros = by_class(classes, width);
        Self { weights: zeros.clone(), means: zeros.clone(), squares: zeros }
    }

    pub fn get(&self, class: usize, column: usize) -> Moments {
        Moments {
            weight: self.weights[class][column],
            mean: self.means[class][column],
            squares: self.squares[class][column],
        }
    }

    fn set(&mut self, class: usize, column: usize, moments: Moments) {
        self.weights[class][column] = moments.weight;
        self.means[class][column] = moments.mean;
        self.squares[class][column] = moments.squares;
    }

    fn width(&self) -> usize {
        self.weights.first().map_or(0, Vec::len)
    }

    /// All classes of a column together.
    pub fn pooled(&self, column: usize) -> Moments {
        (0..self.weights.len())
            .map(|class| self.get(class, column))
            .fold(Moments::default(), Moments::merge)
    }

    pub fn verify(&self, weights: &[f64], width: usize) -> Result<(), Fault> {
        for table in [&self.weights, &self.means, &self.squares] {
            check_shape(table, weights.len(), width)?;
        }
        for column in 0..width {
            let mut pooled = Moments::default();
            for (class, &class_weight) in weights.iter().enumerate() {
                let moments = self.get(class, column);
                pooled = pooled.merge(moments);
                let variances = [moments, pooled]
                    .map(|moments| if moments.weight > 0.0 { moments.variance() } else { 0.0 });
                check_count(moments.weight, class_weight)
                    .and(check_count(
                        moments.squares,
                        if moments.weight > 0.0 { f64::MAX } else { 0.0 },
                    ))
                    .and(
                        [moments.mean.abs(), variances[0], variances[1]]
                            .into_iter()
                            .try_for_each(|size| check_count(size, f64::MAX)),
                    )
                    .map_err(Fault::at(class, column))?;
            }
        }
        Ok(())
    }

    /// Merges one of `others` into each column of a class.
    #[inline(always)]
    pub fn merge_class(&mut self, class: usize, others: impl Iterator<Item = Moments>) {
        let cells = self.weights[class]
            .iter_mut()
            .zip(&mut self.means[class])
            .zip(&mut self.squares[class]);
        for (((weight, mean), squares), other) in cells.zip(others) {
            let merged = Moments { weight: *weight, mean: *mean, squares: *squares }.merge(other);
            *weight = merged.weight;
            *mean = merged.mean;
            *squares = merged.squares;
        }
    }

    /// By Chebyshev's inequality, at most 1 in 16 rows of a class lie beyond four deviations. By
    /// Cantelli's, at most half lie over one deviation below the mean.
    #[cfg(feature = "io")]
    pub fn usual(&self, column: usize) -> super::Usual {
        let pooled = self.pooled(column);
        let classes = || {
            (0..self.weights.len())
                .map(|class| self.get(class, column))
                .filter(|own| own.weight > 0.0)
        };
        let size_of = |own: Moments| (own.mean.abs() - own.variance().sqrt()).max(0.0);
        let least_size = classes().map(size_of).reduce(f64::min).unwrap_or(0.0);
        let range_of = |own: Moments| {
            let reach = 4.0 * own.variance().sqrt();
            (own.mean - reach, own.mean + reach)
        };
        let range = classes()
            .chain(Some(pooled).filter(|own| own.weight > 0.0))
            .map(range_of)
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        super::Usual {
            observed: pooled.weight,
            mean: range.map(|_| pooled.mean),
            range,
            least_size,
        }
    }

    pub fn merge(&mut self, other: &Self) {
        for class in 0..self.weights.len() {
            self.merge_class(class, (0..other.width()).map(|column| other.get(class, column)));
        }
    }

    pub fn remove(&mut self, other: &Self) -> Result<(), Fault> {
        for column in 0..self.width() {
            let mut errors = Vec::new();
            for class in 0..self.weights.len() {
                let (rest, error) = self
                    .get(class, column)
                    .remove(other.get(class, column))
                    .map_err(Fault::at(class, column))?;
                self.set(class, column, rest);
                errors.extend(error.map(|error| (class, error)));
            }
            // A class may be left without spread, if the column dwarfs the doubt about that.
            let tolerable = 1e-10 * self.pooled(column).variance();
            if let Some(&(class, _)) = errors.iter().find(|&&(_, error)| error > tolerable) {
                return Err(Fault::at(class, column)(Flaw::Imprecise));
            }
        }
        Ok(())
    }

    pub fn rearranged(&self, plan: &Plan) -> Self {
        Self {
            weights: plan.apply(&self.weights, |weight| weight),
            means: plan.apply(&self.means, |_| 0.0),
            squares: plan.apply(&self.squares, |_| 0.0),
        }
    }
}
