//! Scoring against a normal distribution for each class and column.

use fearless_simd::{f64x8, prelude::*};

use crate::{
    kernels::{
        Lanes, Scorer, Scratch, Suspect,
        rows::{Matrix, Precision},
        vectors::sum_of_terms,
    },
    math::{
        moments::{Moments, Normal},
        smoothing::Term,
    },
};

/// A query is moved in to this many standard deviations of its column, so that no square overflows.
const FARTHEST: f64 = 1e100;
/// Rows that share each load of a class's means and scales.
const GROUP: usize = 4;

/// One class's [`Normal`]s, a field at a time. A column that is left out is all zeros.
struct Normals {
    means: Vec<f64>,
    scales: Vec<f64>,
    peaks: Vec<f64>,
    sum_of_peaks: f64,
}

#[inline(always)]
fn log_density([value, mean, scale, peak]: [f64; 4]) -> f64 {
    if value.is_nan() { 0.0 } else { Normal { mean, scale, peak }.log_density(value) }
}

impl Normals {
    /// How far below the peak each row lies, added up in the order of [`sum_of_terms`].
    #[inline(always)]
    fn distances<S: Simd, const R: usize>(&self, simd: S, rows: [&[f64]; R]) -> [f64; R] {
        let (means, last_means) = self.means.as_chunks::<8>();
        let (scales, last_scales) = self.scales.as_chunks::<8>();
        let mut runs = [means; R];
        for (runs, row) in runs.iter_mut().zip(rows) {
            *runs = &row.as_chunks::<8>().0[..means.len()];
        }
        let mut sums = [f64x8::splat(simd, 0.0); R];
        for (run, (mean, scale)) in means.iter().zip(scales).enumerate() {
            let mean = f64x8::load_array_ref(simd, mean);
            let scale = f64x8::load_array_ref(simd, scale);
            for (sum, runs) in sums.iter_mut().zip(runs) {
                let distance = (f64x8::load_array_ref(simd, &runs[run]) - mean) * scale;
                *sum += distance * distance;
            }
        }
        let mut distances = [0.0; R];
        for ((total, sum), row) in distances.iter_mut().zip(sums).zip(rows) {
            let mut s = [0.0; 8];
            let mut rest = 0.0;
            sum.store_array(&mut s);
            for ((value, mean), scale) in
                row[8 * means.len()..].iter().zip(last_means).zip(last_scales)
            {
                rest += ((value - mean) * scale).powi(2);
            }
            *total = ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7])) + rest;
        }
        distances
    }
}

pub struct NormalScorer {
    classes: Vec<Normals>,
    /// The least and the greatest value that each column is scored at.
    bounds: Vec<(f64, f64)>,
}

impl NormalScorer {
    /// `normal` takes a class and a column. `None` leaves that column out, for all classes.
    pub fn new(
        classes: usize,
        pooled: &[Moments],
        normal: impl Fn(usize, usize) -> Option<Normal>,
    ) -> Self {
        let normals = |class| {
            let all: Vec<Normal> =
                (0..pooled.len()).map(|column| normal(class, column).unwrap_or_default()).collect();
            let field = |of: fn(&Normal) -> f64| all.iter().map(of).collect::<Vec<_>>();
            let means = field(|n| n.mean);
            let scales = field(|n| n.scale);
            let peaks = field(|n| n.peak);
            Normals { sum_of_peaks: peaks.iter().sum(), means, scales, peaks }
        };
        let bounds = |(column, pooled): (usize, &Moments)| {
            let reach = FARTHEST * pooled.variance().sqrt();
            normal(0, column).map_or((0.0, 0.0), |_| (pooled.mean - reach, pooled.mean + reach))
        };
        Self {
            classes: (0..classes).map(normals).collect(),
            bounds: pooled.iter().enumerate().map(bounds).collect(),
        }
    }

    /// Keeps NaN as it is.
    #[inline(always)]
    fn bounded(value: f64, (least, greatest): (f64, f64)) -> f64 {
        let value = if value < least { least } else { value };
        if value > greatest { greatest } else { value }
    }

    /// Assumes that nothing is missing or far out, and goes back where the scores show otherwise.
    #[inline(always)]
    fn score_rows<S: Simd, const R: usize>(
        &self,
        simd: S,
        values: &[f64],
        cleaned: &mut Vec<f64>,
        scores: &mut [f64],
    ) -> Suspect {
        let width = self.bounds.len();
        let stride = scores.len() / R;
        let mut rows = [values; R];
        let mut is_plain = [true; R];
        for (row, values) in rows.iter_mut().enumerate() {
            *values = &values[row * width..][..width];
        }
        for (class, normals) in self.classes.iter().enumerate() {
            for (row, distance) in normals.distances(simd, rows).into_iter().enumerate() {
                scores[row * stride + class] = normals.sum_of_peaks - distance;
                is_plain[row] &= distance < FARTHEST;
            }
            if is_plain == [false; R] {
                break;
            }
        }
        let mut suspect = false;
        for row in (0..R).filter(|&row| !is_plain[row]) {
            let bounded = |(&value, &bounds)| Self::bounded(value, bounds);
            cleaned.clear();
            cleaned.extend(rows[row].iter().zip(&self.bounds).map(bounded));
            for (class, score) in self.classes.iter().zip(&mut scores[row * stride..]) {
                *score =
                    sum_of_terms([cleaned, &class.means, &class.scales, &class.peaks], log_density);
            }
            suspect |= rows[row].iter().fold(false, |any, value| any | value.is_infinite());
        }
        suspect
    }

    #[inline(always)]
    fn score_with<S: Simd>(
        &self,
        simd: S,
        block: Matrix,
        scratch: &mut Scratch,
        scores: &mut [f64],
    ) -> Suspect {
        let width = block.width();
        let stride = self.lanes().stride();
        let mut suspect = false;
        for (rows, tile) in block.dense_tiles() {
            let values = tile.dense(&mut scratch.converted);
            let (mut upcoming, lines) = tile.upcoming();
            let groups = scores[rows.start * stride..rows.end * stride].chunks_mut(GROUP * stride);
            for (group, scores) in groups.enumerate() {
                let values = &values[group * GROUP * width..];
                let cleaned = &mut scratch.cleaned;
                for _ in 0..GROUP {
                    upcoming.advance_row(lines);
                }
                if scores.len() == GROUP * stride {
                    suspect |= self.score_rows::<S, GROUP>(simd, values, cleaned, scores);
                    continue;
                }
                for (row, scores) in scores.chunks_mut(stride).enumerate() {
                    suspect |=
                        self.score_rows::<S, 1>(simd, &values[row * width..], cleaned, scores);
                }
            }
        }
        suspect
    }
}

impl Scorer for NormalScorer {
    fn lanes(&self) -> Lanes {
        Lanes { classes: self.classes.len(), has_zeros: false }
    }

    fn score(&self, block: Matrix, scratch: &mut Scratch, scores: &mut [f64]) -> Suspect {
        vectorized!(simd => self.score_with(simd, block, scratch, scores))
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
