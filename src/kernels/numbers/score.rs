//! Scoring rows by a quadratic of each z.

use fearless_simd::prelude::*;

use super::{
    runs::{Number, PerCell, RUN, Run},
    terms::{Curves, Lines},
};
use crate::{
    kernels::{
        Lanes, Scorer, Scratch, Suspect,
        linear::{self, LARGEST_COUNT},
        prefetch::{Pace, Stream},
        presence::present_value,
        rows::{Matrix, Precision},
        vectors::any_infinite,
    },
    math::{counts::ByClass, quadratic::Quadratic, smoothing::Term},
};

/// A query is moved in to this many standard deviations of its column, so that no square overflows.
const FARTHEST: f64 = 1e100;
/// Rows that share each load of a class's terms.
const GROUP: usize = 4;

pub struct NumberScorer {
    numbers: Vec<Option<Number>>,
    /// That of a column which is left out is all zeros.
    terms: ByClass<Quadratic>,
    curves: Curves,
    lines: Lines,
    /// The least and the greatest value that each column is scored at.
    bounds: Vec<(f64, f64)>,
}

/// What the rows of a tile share.
struct Pass<'a> {
    precision: Precision,
    ahead: Pace,
    zs: &'a mut [PerCell],
    cleaned: &'a mut Vec<f64>,
}

/// Keeps NaN as it is.
#[inline(always)]
fn bounded(value: f64, (least, greatest): (f64, f64)) -> f64 {
    let value = if value < least { least } else { value };
    if value > greatest { greatest } else { value }
}

impl NumberScorer {
    /// A column that is no number belongs to another kernel.
    pub fn new(numbers: Vec<Option<Number>>, terms: ByClass<Quadratic>) -> Self {
        let bounds = |column: usize| {
            let classes = terms.iter().map(|terms| terms[column]);
            match classes.min_by(|a, b| a.curvature.total_cmp(&b.curvature)) {
                Some(narrowest) if narrowest.curvature < 0.0 => {
                    let reach = FARTHEST / (-narrowest.curvature).sqrt();
                    (narrowest.centre - reach, narrowest.centre + reach)
                }
                _ if numbers[column] == Some(Number::Count) => (0.0, LARGEST_COUNT),
                _ => (f64::MIN, f64::MAX),
            }
        };
        Self {
            curves: Curves::new(&numbers, &terms),
            lines: Lines::new(&numbers, &terms),
            bounds: (0..numbers.len()).map(bounds).collect(),
            numbers,
            terms,
        }
    }

    /// Assumes that nothing is missing or far out, and goes back where the scores show otherwise.
    #[inline(always)]
    fn score_rows<S: Simd, const R: usize>(
        &self,
        simd: S,
        values: &[f64],
        Pass { precision, ahead, zs, cleaned }: &mut Pass,
        scores: &mut [f64],
    ) -> Suspect {
        let width = self.bounds.len();
        let stride = scores.len() / R;
        let mut rows = [values; R];
        let mut padded = [PerCell::default(); R];
        for (row, (values, padded)) in rows.iter_mut().zip(&mut padded).enumerate() {
            *values = &values[row * width..][..width];
            // Otherwise each class would pad it again.
            if width < RUN {
                Run::FIRST.load(simd, values).store_array(&mut padded.0);
                *values = &padded.0;
            }
            // With one length for all rows, one check of a run's place serves them all.
            *values = &values[..width.max(RUN)];
        }
        self.curves.add::<S, R, false>(simd, rows, ahead, scores);
        let mut suspect =
            self.lines.add::<S, R, false>(simd, (rows, *precision), zs, ahead, scores);
        for (row, values) in rows.into_iter().enumerate() {
            let scores = &mut scores[row * stride..][..self.terms.len()];
            let mut is_plain = true;
            let heights = self.curves.heights.iter().zip(&self.lines.heights);
            for (score, (of_curves, of_lines)) in scores.iter_mut().zip(heights) {
                is_plain &= score.abs() < FARTHEST;
                *score += of_curves + of_lines;
            }
            if is_plain {
                continue;
            }
            cleaned.clear();
            cleaned.extend(values.iter().zip(&self.bounds).map(|(&x, &own)| bounded(x, own)));
            scores.fill(0.0);
            self.curves.add::<S, 1, true>(simd, [cleaned], ahead, scores);
            self.lines.add::<S, 1, true>(simd, ([cleaned], *precision), zs, ahead, scores);
            suspect |= any_infinite(values);
        }
        suspect
    }

    #[inline(always)]
    fn score_dense<S: Simd>(
        &self,
        simd: S,
        block: Matrix,
        Scratch { converted, cleaned, zs, .. }: &mut Scratch,
        scores: &mut [f64],
    ) -> Suspect {
        let width = block.width();
        let stride = self.lanes().stride();
        let steps_a_row = self.terms.len() * (self.curves.runs.len() + self.lines.runs.len());
        let mut suspect = false;
        zs.resize(GROUP * self.lines.runs.len(), PerCell::default());
        for (rows, tile) in block.dense_tiles() {
            let values = tile.dense(converted);
            let (next, lines) = tile.following();
            let ahead = next.paced(lines, values, rows.len() * steps_a_row);
            let pass = &mut Pass { precision: block.precision, ahead, zs, cleaned };
            let scores = &mut scores[rows.start * stride..rows.end * stride];
            scores.fill(0.0);
            for (group, scores) in scores.chunks_mut(GROUP * stride).enumerate() {
                let values = &values[group * GROUP * width..];
                if scores.len() == GROUP * stride {
                    suspect |= self.score_rows::<S, GROUP>(simd, values, pass, scores);
                    continue;
                }
                for (row, scores) in scores.chunks_mut(stride).enumerate() {
                    suspect |= self.score_rows::<S, 1>(simd, &values[row * width..], pass, scores);
                }
            }
        }
        suspect
    }

    /// Only the stored flags and counts are visited, since the z of the others is 0.
    #[inline(always)]
    fn score_sparse<S: Simd>(
        &self,
        simd: S,
        block: Matrix,
        Scratch { cleaned: measured, .. }: &mut Scratch,
        scores: &mut [f64],
    ) -> Suspect {
        let mut suspect = false;
        measured.resize(block.width(), 0.0);
        for (row, scores) in scores.chunks_exact_mut(self.lanes().stride()).enumerate() {
            let scores = &mut scores[..self.terms.len()];
            scores.copy_from_slice(&self.lines.heights);
            for run in &self.curves.runs {
                measured[run.cells(block.width())].fill(0.0);
            }
            block.for_each_in_row(row, |column, value| {
                let Some(number) = self.numbers[column] else { return };
                let z = self.z(column, value, block.precision);
                suspect |= match number {
                    Number::Count => linear::is_invalid(value),
                    _ => value.is_infinite(),
                };
                if number == Number::Measurement {
                    measured[column] = z;
                    return;
                }
                for (score, terms) in scores.iter_mut().zip(&self.terms) {
                    let Quadratic { slope, height, .. } = terms[column];
                    *score += if z.is_nan() { -height } else { slope * z };
                }
            });
            let mut ahead = Stream::default().paced(0, measured, 1);
            self.curves.add::<S, 1, true>(simd, [measured], &mut ahead, scores);
        }
        suspect
    }

    /// The plain form of what the loops read.
    #[inline(always)]
    fn z(&self, column: usize, value: f64, precision: Precision) -> f64 {
        match self.numbers[column] {
            Some(Number::Presence(threshold)) if !value.is_nan() => {
                f64::from(value > precision.round(threshold))
            }
            _ => bounded(value, self.bounds[column]),
        }
    }
}

impl Scorer for NumberScorer {
    fn lanes(&self) -> Lanes {
        Lanes { classes: self.terms.len(), has_zeros: false }
    }

    fn score(&self, block: Matrix, scratch: &mut Scratch, scores: &mut [f64]) -> Suspect {
        if block.sparse().is_some() && !self.lines.runs.is_empty() {
            return vectorized!(simd => self.score_sparse(simd, block, scratch, scores));
        }
        vectorized!(simd => self.score_dense(simd, block, scratch, scores))
    }

    fn term(&self, class: usize, column: usize, value: f64, precision: Precision) -> Term {
        Term::finite(self.terms[class][column].at(self.z(column, value, precision)))
    }

    fn telling_values(&self, class: usize, column: usize) -> Vec<f64> {
        let term = self.terms[class][column];
        match self.numbers[column].filter(|_| term != Quadratic::default()) {
            Some(Number::Measurement) => vec![term.centre],
            Some(Number::Count) => vec![1.0],
            Some(Number::Presence(threshold)) => vec![present_value(Some(threshold))],
            None => Vec::new(),
        }
    }
}
