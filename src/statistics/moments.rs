//! The mean and variance of each class and column.

use crate::{
    engine::{
        ByClass, Fault, LabelledRows, Plan, Statistics, Suspect, Usual, by_class, check_shape,
    },
    math::{
        moments::Moments,
        prefetch,
        subtract::{Flaw, check_count},
        sums::any_nan,
        vectorized,
    },
};

/// [`Moments`] per class and column, one table a field so that rows of them vectorise.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct MomentTable {
    weights: ByClass<f64>,
    means: ByClass<f64>,
    squares: ByClass<f64>,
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

    pub fn observe(&mut self, batch: LabelledRows) -> Suspect {
        // While all columns of a class weigh the same, that weight is kept here instead: the
        // update is then the same, with one division for the row and not one for each cell.
        let common_weight = |weights: &Vec<f64>| {
            weights.first().copied().filter(|first| weights.iter().all(|weight| weight == first))
        };
        let mut common: Vec<Option<f64>> = self.weights.iter().map(common_weight).collect();
        vectorized!(_ => batch.for_each_dense_row(
            #[inline(always)]
            |class, weight, values| {
                if let Some(so_far) = common[class] {
                    if !any_nan(values) {
                        common[class] = Some(self.add_complete_row(class, so_far, weight, values));
                        return;
                    }
                    self.weights[class].fill(so_far);
                    common[class] = None;
                }
                let single = |&value: &f64| Moments { weight: if value.is_nan() { 0.0 } else { weight }, mean: value, squares: 0.0 };
                self.merge_class(class, values.iter().map(single));
            }
        ));
        for (weights, common) in self.weights.iter_mut().zip(common) {
            if let Some(weight) = common {
                weights.fill(weight);
            }
        }
        // An infinity leaves its mark on the mean, so the loop above need not look for one.
        self.means.iter().flatten().any(|mean| !mean.is_finite())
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

    /// Returns the weight that every column has afterwards.
    #[inline(always)]
    fn add_complete_row(&mut self, class: usize, so_far: f64, weight: f64, values: &[f64]) -> f64 {
        prefetch::in_pieces(
            values,
            #[inline(always)]
            |start, values| {
                let cells =
                    self.means[class][start..].iter_mut().zip(&mut self.squares[class][start..]);
                for ((mean, squares), &value) in cells.zip(values) {
                    let merged = Moments { weight: so_far, mean: *mean, squares: *squares }
                        .merge(Moments { weight, mean: value, squares: 0.0 });
                    *mean = merged.mean;
                    *squares = merged.squares;
                }
            },
        );
        so_far + weight
    }

    #[inline(always)]
    fn merge_class(&mut self, class: usize, others: impl Iterator<Item = Moments>) {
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
}

impl Statistics for MomentTable {
    /// By Chebyshev's inequality, at most 1 in 16 rows of a class lie beyond four deviations. By
    /// Cantelli's, at most half lie over one deviation below the mean.
    fn usual(&self, column: usize, weights: &[f64]) -> Usual {
        let pooled = self.pooled(column);
        let classes = || {
            (0..weights.len()).map(|class| self.get(class, column)).filter(|own| own.weight > 0.0)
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
        Usual { observed: pooled.weight, mean: range.map(|_| pooled.mean), range, least_size }
    }
    const CELL_COST: usize = 256;

    fn merge(&mut self, other: &Self) {
        for class in 0..self.weights.len() {
            self.merge_class(class, (0..other.width()).map(|column| other.get(class, column)));
        }
    }

    fn remove(&mut self, other: &Self) -> Result<(), Fault> {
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

    fn rearrange(&self, plan: &Plan) -> Self {
        Self {
            weights: plan.apply(&self.weights, |weight| weight),
            means: plan.apply(&self.means, |_| 0.0),
            squares: plan.apply(&self.squares, |_| 0.0),
        }
    }
}
