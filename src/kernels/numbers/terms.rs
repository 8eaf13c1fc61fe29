//! The quadratics of a row in runs, and the loops that add them up for `R` rows at a time.
//!
//! Without `GAPS` the loops leave out the heights, and a gap makes a score NaN. With `GAPS` they add
//! the whole term of each cell that is there.

use fearless_simd::{f64x8, mask64x8, prelude::*};

use super::runs::{Number, PerCell, RUN, Run, Summands, threshold};
use crate::{
    kernels::{Suspect, prefetch::Pace, rows::Precision},
    math::{counts::ByClass, quadratic::Quadratic},
};

/// The terms of measurements, which have no slope.
pub struct Curves {
    pub runs: Vec<Run>,
    /// The centres, curvatures and heights of each run, class after class.
    terms: Vec<[PerCell; 3]>,
    /// Their sum for each class.
    pub heights: Vec<f64>,
}

impl Curves {
    pub fn new(numbers: &[Option<Number>], classes: &ByClass<Quadratic>) -> Self {
        let runs = Run::cover(numbers.len(), |column| numbers[column] == Some(Number::Measurement));
        let mut terms = Vec::with_capacity(classes.len() * runs.len());
        for class in classes {
            let of_column = |column: usize| {
                let Quadratic { centre, curvature, height, .. } = class[column];
                [centre, curvature, height]
            };
            terms.extend(runs.iter().map(|run| run.per_cell(of_column)));
        }
        Self { heights: sums_of_heights(&terms, classes.len()), runs, terms }
    }

    #[inline(always)]
    pub fn add<S: Simd, const R: usize, const GAPS: bool>(
        &self,
        simd: S,
        rows: [&[f64]; R],
        ahead: &mut Pace,
        scores: &mut [f64],
    ) {
        for (class, terms) in self.terms.chunks(self.runs.len().max(1)).enumerate() {
            let mut sums = [f64x8::splat(simd, 0.0); R];
            for (run, [centres, curvatures, heights]) in self.runs.iter().zip(terms) {
                ahead.advance_by(R);
                let (centres, curvatures) = (centres.load(simd), curvatures.load(simd));
                for (sum, row) in sums.iter_mut().zip(rows) {
                    let d = run.load(simd, row) - centres;
                    add_term::<S, GAPS>(sum, curvatures * d, d, heights);
                }
            }
            // Rows with gaps are all scored again, so the other classes would be wasted on them.
            if add_totals(sums, class, scores).iter().all(|total| total.is_nan()) {
                return;
            }
        }
    }
}

/// The terms of flags and counts, which have no centre or curvature.
pub struct Lines {
    pub runs: Vec<Summands>,
    threshold: f64,
    /// The slopes and heights of each run, class after class.
    terms: Vec<[PerCell; 2]>,
    /// Their sum for each class.
    pub heights: Vec<f64>,
}

impl Lines {
    pub fn new(numbers: &[Option<Number>], classes: &ByClass<Quadratic>) -> Self {
        let runs = Summands::cover(numbers);
        let mut terms = Vec::with_capacity(classes.len() * runs.len());
        for class in classes {
            let of_column = |column: usize| [class[column].slope, class[column].height];
            terms.extend(runs.iter().map(|own| own.run.per_cell(of_column)));
        }
        let heights = sums_of_heights(&terms, classes.len());
        Self { runs, threshold: threshold(numbers), terms, heights }
    }

    /// `room` takes the z of these rows, which then serve all classes.
    #[inline(always)]
    pub fn add<S: Simd, const R: usize, const GAPS: bool>(
        &self,
        simd: S,
        (rows, precision): ([&[f64]; R], Precision),
        room: &mut [PerCell],
        ahead: &mut Pace,
        scores: &mut [f64],
    ) -> Suspect {
        let threshold = precision.round(self.threshold);
        let zs = room.as_chunks_mut::<R>().0;
        let mut invalid = mask64x8::splat(simd, false);
        for (run, zs) in self.runs.iter().zip(&mut *zs) {
            for (z, row) in zs.iter_mut().zip(rows) {
                run.read(simd, row, threshold, &mut invalid).store_array(&mut z.0);
            }
        }
        for (class, terms) in self.terms.chunks(self.runs.len().max(1)).enumerate() {
            let mut sums = [f64x8::splat(simd, 0.0); R];
            for (zs, [slopes, heights]) in zs.iter().zip(terms) {
                ahead.advance_by(R);
                for (sum, z) in sums.iter_mut().zip(zs) {
                    add_term::<S, GAPS>(sum, slopes.load(simd), z.load(simd), heights);
                }
            }
            if add_totals(sums, class, scores).iter().all(|total| total.is_nan()) {
                break;
            }
        }
        invalid.any_true()
    }
}

/// The heights are the last of each run's terms.
fn sums_of_heights<const N: usize>(terms: &[[PerCell; N]], classes: usize) -> Vec<f64> {
    let runs = terms.len() / classes.max(1);
    let of_run = |terms: &[PerCell; N]| terms[N - 1].0.iter().sum::<f64>();
    (0..classes).map(|class| terms[class * runs..][..runs].iter().map(of_run).sum()).collect()
}

/// Adds `factor · d`.
#[inline(always)]
fn add_term<S: Simd, const GAPS: bool>(
    sum: &mut f64x8<S>,
    factor: f64x8<S>,
    d: f64x8<S>,
    heights: &PerCell,
) {
    if GAPS {
        let term = factor.mul_add(d, heights.load(d.simd));
        *sum += d.simd_eq(d).select(term, f64x8::splat(d.simd, 0.0));
    } else {
        *sum = factor.mul_add(d, *sum);
    }
}

/// Adds each row's sums to its score of a class, and returns those scores.
#[inline(always)]
fn add_totals<S: Simd, const R: usize>(
    sums: [f64x8<S>; R],
    class: usize,
    scores: &mut [f64],
) -> [f64; R] {
    let stride = scores.len() / R;
    let mut totals = [0.0; R];
    for (row, sums) in sums.into_iter().enumerate() {
        let mut s = [0.0; RUN];
        sums.store_array(&mut s);
        let score = &mut scores[row * stride + class];
        *score += ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
        totals[row] = *score;
    }
    totals
}
