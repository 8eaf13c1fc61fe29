//! The vector paths, on the portable and on the best instruction set, against the textbook loops.

use std::cell::Cell;

use fearless_simd::Level;
use linfa::prelude::*;
use ndarray::{Array1, Array2, ArrayView1, ShapeBuilder, s};
use rand::{Rng, SeedableRng, rngs::SmallRng};

use crate::{
    BernoulliNb, ComplementNb, Element, Family, GaussianNb, MultinomialNb, Params, Priors,
    SparseRows,
};

thread_local!(pub static FORCED_LEVEL: Cell<Option<Level>> = const { Cell::new(None) });

struct Case {
    x: Array2<f64>,
    y: Array1<usize>,
    weights: Array1<f32>,
    classes: usize,
}

impl Case {
    /// Sizes lie around those where a kernel changes: 64 columns, 24 lanes, 255 rows of a class.
    fn new(seed: u64) -> Self {
        let mut random = SmallRng::seed_from_u64(seed);
        let classes = [1, 2, 2, 3, 5, 10, 13, 20, 23, 27][seed as usize % 10];
        let (rows, width) = if classes < 3 {
            (random.gen_range(500..900), random.gen_range(1..70))
        } else {
            (random.gen_range(classes..60), random.gen_range(1..200))
        };
        let gaps = [0.0, 0.1, 0.001][seed as usize % 3];
        let cell = || {
            if random.gen_bool(gaps) {
                f64::NAN
            } else {
                f64::from(random.gen_range(-4..8).max(0)) / 4.0
            }
        };
        let mut x = Array2::from_shape_simple_fn((rows, width), cell);
        // Every class observes every column, so that the loops below need no special case.
        x.slice_mut(s![..classes, ..])
            .mapv_inplace(|value| if value.is_nan() { 0.0 } else { value });
        let y = (0..rows)
            .map(|row| if row < classes { row } else { random.gen_range(0..classes) })
            .collect();
        let weights =
            (0..if seed % 4 == 1 { rows } else { 0 }).map(|_| random.gen_range(0.1..3.0)).collect();
        Self { x, y, weights, classes }
    }

    /// Σ weight · f(value) over the observed cells of a column in the chosen classes.
    fn sum(&self, chosen: impl Fn(usize) -> bool, column: usize, f: impl Fn(f64) -> f64) -> f64 {
        let rows =
            (0..self.y.len()).filter(|&row| chosen(self.y[row]) && !self.x[(row, column)].is_nan());
        rows.map(|row| f64::from(*self.weights.get(row).unwrap_or(&1.0)) * f(self.x[(row, column)]))
            .sum()
    }

    fn expected<T: Fn(f64) -> f64>(&self, term: impl Fn(usize, usize) -> T) -> Array2<f64> {
        let scores = |class| {
            let terms: Vec<T> = (0..self.x.ncols()).map(|column| term(class, column)).collect();
            let score = |row: ArrayView1<f64>| {
                row.iter()
                    .zip(&terms)
                    .filter(|(x, _)| !x.is_nan())
                    .map(|(&x, term)| term(x))
                    .sum::<f64>()
            };
            self.x.rows().into_iter().map(score).collect::<Vec<_>>()
        };
        let scores: Vec<_> = (0..self.classes).map(scores).collect();
        Array2::from_shape_fn((self.y.len(), self.classes), |(row, class)| {
            scores[class][row] - (self.classes as f64).ln()
        })
    }

    fn check<F: Family>(&self, params: Params<F, usize>, expected: &Array2<f64>) {
        let params = params.priors(Priors::Uniform);
        for level in [Level::baseline(), Level::new()] {
            FORCED_LEVEL.set(Some(level));
            self.check_layouts(&params, &self.x, expected);
            self.check_layouts(&params, &self.x.mapv(|value| value as f32), expected);
            let mut sparse = sprs::TriMat::new(self.x.dim());
            for ((row, column), &x) in self.x.indexed_iter().filter(|(_, x)| **x != 0.0) {
                sparse.add_triplet(row, column, x);
            }
            self.check_records(&params, SparseRows::new(sparse.to_csr()), expected);
        }
    }

    fn check_layouts<F: Family, N: Element + Float>(
        &self,
        params: &Params<F, usize>,
        x: &Array2<N>,
        expected: &Array2<f64>,
    ) {
        let (rows, width) = x.dim();
        let mut by_column = Array2::zeros((rows, width).f());
        let mut larger = Array2::from_elem((2 * rows, 2 * width), N::infinity());
        by_column.assign(x);
        self.check_records(params, x, expected);
        self.check_records(params, by_column, expected);
        for part in [s![..rows, ..width], s![..;-2, ..;2]] {
            larger.slice_mut(part).assign(x);
            self.check_records(params, larger.slice(part), expected);
        }
    }

    fn check_records<F: Family>(
        &self,
        params: &Params<F, usize>,
        records: impl crate::Rows,
        expected: &Array2<f64>,
    ) {
        let model = params
            .fit(&DatasetBase::new(&records, self.y.view()).with_weights(self.weights.clone()))
            .unwrap();
        approx::assert_relative_eq!(
            model.joint_log_likelihood(&records).unwrap(),
            expected,
            epsilon = 1e-10,
            max_relative = 1e-10
        );
    }
}

#[test]
fn bernoulli_equals_the_plain_loop() {
    for (seed, threshold) in (0..20).zip([0.0, 0.5, -0.5].into_iter().cycle()) {
        let case = Case::new(seed);
        let expected = case.expected(|class, column| {
            let count = |f: &dyn Fn(f64) -> f64| case.sum(|c| c == class, column, f);
            let p = (count(&|x| f64::from(x > threshold)) + 0.5) / (count(&|_| 1.0) + 1.0);
            move |x| if x > threshold { p.ln() } else { (1.0 - p).ln() }
        });
        case.check(BernoulliNb::params().alpha(0.5).binarize(Some(threshold)), &expected);
    }
}

#[test]
fn multinomial_and_complement_equal_the_plain_loop() {
    for case in (0..10).map(Case::new) {
        let expected = |own: bool| {
            let count = |class, column| case.sum(|c| (c == class) == own, column, |x| x) + 1.0;
            let totals: Vec<f64> = (0..case.classes)
                .map(|class| (0..case.x.ncols()).map(|column| count(class, column)).sum())
                .collect();
            case.expected(|class, column| {
                let weight = (count(class, column) / totals[class]).ln();
                move |x| if own { x * weight } else { -x * weight }
            })
        };
        case.check(MultinomialNb::params(), &expected(true));
        case.check(ComplementNb::params(), &expected(false));
    }
}

#[test]
fn gaussian_equals_the_plain_loop() {
    for case in (0..10).map(Case::new) {
        let moments = |chosen: &dyn Fn(usize) -> bool, column| {
            let weight = case.sum(chosen, column, |_| 1.0);
            let mean = case.sum(chosen, column, |x| x) / weight;
            (mean, case.sum(chosen, column, |x| (x - mean).powi(2)) / weight)
        };
        let expected = case.expected(|class, column| {
            let (mean, own) = moments(&|c| c == class, column);
            let (_, overall) = moments(&|_| true, column);
            let variance = own + 0.01 * overall;
            move |x| {
                if overall == 0.0 {
                    0.0
                } else {
                    -0.5 * ((std::f64::consts::TAU * variance).ln() + (x - mean).powi(2) / variance)
                }
            }
        });
        case.check(GaussianNb::params().var_smoothing(0.01), &expected);
    }
}
