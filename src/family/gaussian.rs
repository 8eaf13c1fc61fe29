//! Gaussian naive Bayes: within a class, each feature is normally distributed.
//!
//! ```text
//! σ²            = squared deviations / weight + var_smoothing · variance of the whole column
//! ln p(x | c)   = −½ ln(2πσ²) − (x − mean)² / 2σ²
//! ```

use super::{
    Batch, Domain, Engine, Family, Fault, Plan, Scorer, Scratch, Source, Statistics, Suspect,
    statistics::{Grid, check_shape, grid},
};
use crate::{
    math::{
        moments::Moments,
        subtract::{Flaw, check_count},
        sums::{any_nan, sum_of_terms},
        term::{Lanes, Term},
        vectorized,
    },
    rows::{Matrix, Precision},
};

/// The family of [`GaussianNb`](crate::GaussianNb).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Gaussian {}

/// The least `var_smoothing` that is applied: a variance of 0 has no density.
const LEAST_FLOOR: f64 = f64::EPSILON * f64::EPSILON;
/// A query is moved in to this many standard deviations of its column, so that no square overflows.
const FARTHEST: f64 = 1e100;

/// [`Moments`] per class and column, one table a field so that rows of them vectorise.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct MomentTable {
    weights: Grid<f64>,
    means: Grid<f64>,
    squares: Grid<f64>,
}

impl MomentTable {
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
    fn pooled(&self, column: usize) -> Moments {
        (0..self.weights.len())
            .map(|class| self.get(class, column))
            .fold(Moments::default(), Moments::merge)
    }

    /// Returns the weight that every column has afterwards.
    #[inline(always)]
    fn add_complete_row(&mut self, class: usize, so_far: f64, weight: f64, values: &[f64]) -> f64 {
        for ((mean, squares), &value) in
            self.means[class].iter_mut().zip(&mut self.squares[class]).zip(values)
        {
            let merged = Moments { weight: so_far, mean: *mean, squares: *squares }
                .merge(Moments { weight, mean: value, squares: 0.0 });
            (*mean, *squares) = (merged.mean, merged.squares);
        }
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
            (*weight, *mean, *squares) = (merged.weight, merged.mean, merged.squares);
        }
    }
}

impl Statistics for MomentTable {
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

impl Family for Gaussian {}
impl Domain for Gaussian {}

impl Engine for Gaussian {
    const NAME: &'static str = "gaussian";
    const HAS_ALPHA: bool = false;
    const HAS_VARIANCE_FLOOR: bool = true;
    type Stats = MomentTable;

    fn empty(&self, classes: usize, width: usize) -> MomentTable {
        MomentTable {
            weights: grid(classes, width),
            means: grid(classes, width),
            squares: grid(classes, width),
        }
    }

    fn observe(&self, stats: &mut MomentTable, batch: Batch) -> Suspect {
        // While all columns of a class weigh the same, that weight is kept here instead: the
        // update is then the same, with one division for the row and not one for each cell.
        let common_weight = |weights: &Vec<f64>| {
            weights.first().copied().filter(|first| weights.iter().all(|weight| weight == first))
        };
        let mut common: Vec<Option<f64>> = stats.weights.iter().map(common_weight).collect();
        vectorized!(_ => batch.for_each_dense_row(
            #[inline(always)]
            |class, weight, values| {
                if let Some(so_far) = common[class] {
                    if !any_nan(values) {
                        common[class] = Some(stats.add_complete_row(class, so_far, weight, values));
                        return;
                    }
                    stats.weights[class].fill(so_far);
                    common[class] = None;
                }
                let single = |&value: &f64| Moments { weight: if value.is_nan() { 0.0 } else { weight }, mean: value, squares: 0.0 };
                stats.merge_class(class, values.iter().map(single));
            }
        ));
        for (weights, common) in stats.weights.iter_mut().zip(common) {
            common.into_iter().for_each(|weight| weights.fill(weight));
        }
        // An infinity leaves its mark on the mean, so the loop above need not look for one.
        stats.means.iter().flatten().any(|mean| !mean.is_finite())
    }

    fn verify(&self, stats: &MomentTable, weights: &[f64], width: usize) -> Result<(), Fault> {
        for table in [&stats.weights, &stats.means, &stats.squares] {
            check_shape(table, weights.len(), width)?;
        }
        for column in 0..width {
            let mut pooled = Moments::default();
            for (class, &class_weight) in weights.iter().enumerate() {
                let moments = stats.get(class, column);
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

    fn compile(&self, source: Source<MomentTable>) -> Box<dyn Scorer> {
        Box::new(NormalScorer::new(&source))
    }
}

/// The variance floor of each column, or `None` where the column is left out.
pub fn floors(source: &Source<MomentTable>) -> Vec<Option<f64>> {
    let variance = |column| {
        let all_observed = source.stats.weights.iter().all(|weights| weights[column] > 0.0);
        let variance = source.stats.pooled(column).variance();
        (source.keeps(column) && all_observed && variance > 0.0).then_some(variance)
    };
    let variances: Vec<Option<f64>> = (0..source.width).map(variance).collect();
    let largest = variances.iter().flatten().copied().fold(0.0, f64::max);
    let floor = |own: f64| {
        let variance = if source.smoothing.shared_variance_floor { largest } else { own };
        (source.smoothing.var_smoothing.max(LEAST_FLOOR) * variance)
            .clamp(f64::MIN_POSITIVE, f64::MAX)
    };
    variances.into_iter().map(|variance| variance.map(floor)).collect()
}

/// One class's densities. A column that is left out is all zeros.
struct Normals {
    means: Vec<f64>,
    /// 1 / √(2σ²)
    scales: Vec<f64>,
    /// −½ ln(2πσ²)
    peaks: Vec<f64>,
    sum_of_peaks: f64,
}

#[inline(always)]
fn square_distance(value: f64, mean: f64, scale: f64) -> f64 {
    let distance = (value - mean) * scale;
    distance * distance
}

#[inline(always)]
fn log_density([value, mean, scale, peak]: [f64; 4]) -> f64 {
    if value.is_nan() { 0.0 } else { peak - square_distance(value, mean, scale) }
}

struct NormalScorer {
    classes: Vec<Normals>,
    /// The least and the greatest value that each column is scored at.
    bounds: Vec<(f64, f64)>,
}

impl NormalScorer {
    fn new(source: &Source<MomentTable>) -> Self {
        let floors = floors(source);
        let normals = |class| {
            let [mut means, mut scales, mut peaks] = [(); 3].map(|()| vec![0.0; source.width]);
            for (column, floor) in floors.iter().enumerate() {
                let Some(floor) = floor else { continue };
                let moments = source.stats.get(class, column);
                let variance = (moments.variance() + floor).min(f64::MAX);
                means[column] = moments.mean;
                scales[column] = (0.5 / variance).sqrt();
                peaks[column] = -0.5 * (std::f64::consts::TAU.ln() + variance.ln());
            }
            Normals { sum_of_peaks: peaks.iter().sum(), means, scales, peaks }
        };
        let bounds = |(column, floor): (usize, &Option<f64>)| {
            let pooled = source.stats.pooled(column);
            let reach = FARTHEST * pooled.variance().sqrt();
            floor.map_or((0.0, 0.0), |_| (pooled.mean - reach, pooled.mean + reach))
        };
        Self {
            classes: (0..source.classes()).map(normals).collect(),
            bounds: floors.iter().enumerate().map(bounds).collect(),
        }
    }

    /// Keeps NaN as it is.
    #[inline(always)]
    fn bounded(value: f64, (least, greatest): (f64, f64)) -> f64 {
        let value = if value < least { least } else { value };
        if value > greatest { greatest } else { value }
    }

    /// Assumes that nothing is missing or far out, and goes back if the scores show otherwise.
    #[inline(always)]
    fn score_row(&self, values: &[f64], cleaned: &mut Vec<f64>, scores: &mut [f64]) -> Suspect {
        let mut is_plain = true;
        for (class, score) in self.classes.iter().zip(&mut *scores) {
            let columns = [values, &class.means, &class.scales, values];
            let distance = sum_of_terms(columns, |[value, mean, scale, _]| {
                square_distance(value, mean, scale)
            });
            *score = class.sum_of_peaks - distance;
            is_plain = distance < FARTHEST;
            if !is_plain {
                break;
            }
        }
        if is_plain {
            return false;
        }
        cleaned.clear();
        cleaned.extend(
            values.iter().zip(&self.bounds).map(|(&value, &bounds)| Self::bounded(value, bounds)),
        );
        for (class, score) in self.classes.iter().zip(scores) {
            *score =
                sum_of_terms([cleaned, &class.means, &class.scales, &class.peaks], log_density);
        }
        values.iter().fold(false, |any, value| any | value.is_infinite())
    }
}

impl Scorer for NormalScorer {
    fn lanes(&self) -> Lanes {
        Lanes { classes: self.classes.len(), has_zeros: false }
    }

    fn score(&self, block: Matrix, scratch: &mut Scratch, scores: &mut [f64]) -> Suspect {
        let (stride, Scratch { converted, cleaned, .. }) = (self.lanes().stride(), scratch);
        vectorized!(_ => super::scorer::score_dense_rows(
            block,
            converted,
            scores.chunks_exact_mut(stride),
            #[inline(always)]
            |values, scores| self.score_row(values, cleaned, scores),
        ))
    }

    fn term(&self, class: usize, column: usize, value: f64, _precision: Precision) -> Term {
        let Normals { means, scales, peaks, .. } = &self.classes[class];
        Term::finite(log_density([
            Self::bounded(value, self.bounds[column]),
            means[column],
            scales[column],
            peaks[column],
        ]))
    }

    fn telling_values(&self, class: usize, column: usize) -> Vec<f64> {
        let class = &self.classes[class];
        if class.scales[column] > 0.0 { vec![class.means[column]] } else { Vec::new() }
    }
}
