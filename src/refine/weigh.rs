//! A weight of at least 0 for each term, and an intercept for each class, by AdaGrad on the log
//! loss. A negative weight would let a term that was counted without a row leak that row's label.

use fearless_simd::Simd;

use super::{
    lanes::{LaneBlock, at, blocks, correlate, dot, gather, get, loss, slopes},
    member::{HeldOutSplit, Patience},
    terms::Terms,
};
use crate::math::vectorized;

#[derive(Clone)]
pub struct TermWeights {
    /// Terms past the last of these are not used.
    pub terms: Vec<f32>,
    pub intercepts: Vec<LaneBlock>,
}

/// The slope of the loss of some rows along each of the [`TermWeights`].
struct Gradient {
    terms: Vec<f32>,
    /// More of `terms`, with its lanes still to be added up.
    lanes: Vec<LaneBlock>,
    intercepts: Vec<LaneBlock>,
}

impl TermWeights {
    /// No terms, and the logarithms of the classes' weights.
    pub fn of_prior(split: &HeldOutSplit, classes: usize) -> Self {
        let (mut totals, mut intercepts) =
            (vec![0.0; classes], vec![LaneBlock::default(); blocks(classes)]);
        split.rows.iter().for_each(|row| totals[row.class] += row.weight);
        totals.iter().enumerate().for_each(|(class, total): (_, &f32)| {
            *at(&mut intercepts, class) = total.max(0.5).ln()
        });
        Self { terms: Vec::new(), intercepts }
    }

    #[inline(always)]
    pub fn score<S: Simd>(
        &self,
        simd: S,
        terms: &Terms,
        row: usize,
        class: usize,
        scores: &mut [LaneBlock],
    ) {
        let (slots, own) = terms.row(row, self.terms.len());
        scores.copy_from_slice(&self.intercepts);
        if terms.classes != 2 {
            gather(simd, &terms.table, slots, Some(&self.terms), scores);
        }
        *at(scores, class) += dot(simd, own, &self.terms);
    }

    pub fn loss(&self, terms: &Terms, split: &HeldOutSplit, rows: &[usize]) -> f64 {
        let (mut scores, mut total) = (self.intercepts.clone(), 0.0);
        vectorized!(simd => for &at in rows {
            let row = split.rows[at];
            self.score(simd, terms, at, row.class, &mut scores);
            total += f64::from(row.weight) * loss(slopes(&mut scores, terms.classes, row.class));
        });
        total
    }
}

impl Gradient {
    fn new(weights: &TermWeights) -> Self {
        let zeros = |length| vec![LaneBlock::default(); length];
        Self {
            terms: vec![0.0; weights.terms.len()],
            lanes: zeros(weights.terms.len()),
            intercepts: zeros(weights.intercepts.len()),
        }
    }

    #[inline(always)]
    fn of_rows<S: Simd>(
        &mut self,
        simd: S,
        weights: &TermWeights,
        terms: &Terms,
        split: &HeldOutSplit,
        rows: &[usize],
        scores: &mut [LaneBlock],
    ) {
        self.terms.fill(0.0);
        self.intercepts.fill(LaneBlock::default());
        for &at in rows {
            let (row, (slots, own)) = (split.rows[at], terms.row(at, self.terms.len()));
            weights.score(simd, terms, at, row.class, scores);
            // A row that is all but certain of its class moves nothing.
            if slopes(scores, terms.classes, row.class) > SETTLED {
                continue;
            }
            for (slopes, sums) in scores.iter_mut().zip(&mut self.intercepts) {
                slopes.0 = slopes.0.map(|slope| slope * row.weight);
                sums.0 = std::array::from_fn(|lane| sums.0[lane] + slopes.0[lane]);
            }
            let slope = get(scores, row.class);
            self.terms.iter_mut().zip(own).for_each(|(sum, own)| *sum += slope * own);
            if terms.classes != 2 {
                correlate(simd, &terms.table, slots, scores, &mut self.lanes);
            }
        }
        if terms.classes != 2 {
            self.terms
                .iter_mut()
                .zip(&mut self.lanes)
                .for_each(|(sum, lanes)| *sum += std::mem::take(lanes).sum());
        }
    }
}

/// A row whose class is this probable has nothing more to teach.
pub const SETTLED: f32 = 0.999;
/// The step for columns alone, and for pairs, which start from weights that are already good.
const RATES: [f32; 2] = [0.5, 0.3];
const INTERCEPT_RATE: f32 = 0.1;
const STEPS_A_PASS: usize = 200;
/// Added to each term's size, so that a term that says little cannot get a huge weight.
const LEAST_SIZE: f32 = 0.1;
/// The ridge penalty on a term's weighted size, in rows.
const PENALTY: f32 = 5.0;

/// Goes on from `start` with the first `count` terms, for as long as the held-out rows gain by it.
pub fn fit(terms: &Terms, split: &HeldOutSplit, start: TermWeights, count: usize) -> TermWeights {
    let (rows, rate) = (split.training.len(), RATES[usize::from(!start.terms.is_empty())]);
    let mut patience = Patience::new(
        start.loss(terms, split, &split.held_out),
        rows * count * if terms.classes == 2 { 1 } else { 3 * blocks(terms.classes) },
    );
    let (mut best, mut weights) = (start.clone(), start);
    weights.terms.resize(count, 0.0);
    let (batch, rate) = ((rows / STEPS_A_PASS).clamp(4, 32), rate / (count as f32).sqrt());
    let sizes: Vec<f32> = terms.sizes[..count].iter().map(|size| size + LEAST_SIZE).collect();
    let penalty = PENALTY * batch as f32 / rows as f32;
    let (mut gradient, mut scores) = (Gradient::new(&weights), weights.intercepts.clone());
    let (mut squares, mut intercept_squares) =
        (vec![batch as f32; count], vec![batch as f32; terms.classes]);
    loop {
        // The mean of a pass is steadier than its last step.
        let mut mean = TermWeights {
            terms: vec![0.0; count],
            intercepts: vec![LaneBlock::default(); scores.len()],
        };
        let share = 1.0 / rows.div_ceil(batch) as f32;
        vectorized!(simd => for rows in split.training.chunks(batch) {
            gradient.of_rows(simd, &weights, terms, split, rows, &mut scores);
            let each = weights.terms.iter_mut().zip(&mut mean.terms).zip(&mut squares).zip(gradient.terms.iter().zip(&sizes));
            for (((weight, mean), squares), (slope, size)) in each {
                // In units of the term's size, so that all terms move alike.
                let slope = slope / size + penalty * *weight * size;
                *squares += slope * slope;
                *weight = (*weight - rate * slope / (squares.sqrt() * size)).max(0.0);
                *mean += share * *weight;
            }
            for (class, squares) in intercept_squares.iter_mut().enumerate() {
                let slope = get(&gradient.intercepts, class);
                *squares += slope * slope;
                *at(&mut weights.intercepts, class) -= INTERCEPT_RATE * slope / squares.sqrt();
                *at(&mut mean.intercepts, class) += share * get(&weights.intercepts, class);
            }
        });
        if patience.improves(mean.loss(terms, split, &split.held_out)) {
            best = mean;
        }
        if patience.is_over() {
            return best;
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;
    use crate::{
        family::Gaussian,
        fields::{Columns, Field, FieldRows},
        math::random::SplitMix,
        refine::{Examples, sample::CodedSample},
        rows::sealed::Rows,
        tally::AnyTally,
    };

    #[test]
    fn the_gradient_equals_finite_differences() {
        for classes in [2, 3, 11] {
            let mut values: Vec<usize> = (0..360).collect();
            SplitMix(1).shuffle(&mut values);
            let records =
                Array2::from_shape_vec((120, 3), values).unwrap().mapv(|value| (value % 13) as f64);
            let row_classes: Vec<u32> = (0..120)
                .map(|row| (records[(row, 0)] as u32 + row as u32 % 2) % classes as u32)
                .collect();
            let row_weights: Vec<f32> = (0..120).map(|row| 1.0 + (row % 3) as f32).collect();
            let fields = [FieldRows {
                matrix: records.matrix(),
                field: Field {
                    columns: Columns::named(Vec::new()),
                    tally: <dyn AnyTally>::of_family(Gaussian::default()),
                },
            }];
            let rows: Vec<usize> = (0..120).collect();
            let sample = CodedSample::new(
                Examples {
                    fields: &fields,
                    rows: &rows,
                    classes,
                    row_classes: &row_classes,
                    weights: Some(&row_weights),
                },
                true,
            );
            let terms = Terms::count(&sample, &rows, &crate::refine::pairs::choose(&sample, &rows));
            let split =
                HeldOutSplit { rows: &sample.rows, training: rows.clone(), held_out: Vec::new() };
            let weights = TermWeights {
                terms: vec![0.05; terms.terms.len()],
                ..TermWeights::of_prior(&split, classes)
            };
            let mut gradient = Gradient::new(&weights);
            vectorized!(simd => gradient.of_rows(simd, &weights, &terms, &split, &rows, &mut weights.intercepts.clone()));
            let check = |found: f32, nudge: &dyn Fn(&mut TermWeights, f32)| {
                let [below, above] = [-0.01, 0.01].map(|step| {
                    let mut nudged = weights.clone();
                    nudge(&mut nudged, step);
                    nudged.loss(&terms, &split, &rows)
                });
                let expected = (above - below) / 0.02;
                assert!(
                    (f64::from(found) - expected).abs() < 0.02 + 0.01 * expected.abs(),
                    "{found} against {expected}"
                );
            };
            assert!(gradient.terms.iter().any(|slope| slope.abs() > 1.0));
            (0..terms.terms.len()).for_each(|term| {
                check(gradient.terms[term], &|weights, step| weights.terms[term] += step)
            });
            (0..classes).for_each(|class| {
                check(get(&gradient.intercepts, class), &|weights, step| {
                    *at(&mut weights.intercepts, class) += step
                })
            });
        }
    }
}
