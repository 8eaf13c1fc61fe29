//! The vector paths, on the portable and on the best instruction set, against the textbook loops.

use std::cell::Cell;

use fearless_simd::Level;
use linfa::prelude::*;
use ndarray::{Array1, Array2, ArrayView1, ShapeBuilder, s};
use rand::{Rng, SeedableRng, rngs::SmallRng};

use crate::{
    BernoulliNb, ComplementNb, Element, Family, GaussianNb, MixedNb, MultinomialNb, Params, Priors,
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

    /// With α = 0.5.
    fn bernoulli(
        &self,
        class: usize,
        column: usize,
        threshold: f64,
    ) -> impl Fn(f64) -> f64 + use<> {
        let count = |f: &dyn Fn(f64) -> f64| self.sum(|c| c == class, column, f);
        let p = (count(&|x| f64::from(x > threshold)) + 0.5) / (count(&|_| 1.0) + 1.0);
        move |x| if x > threshold { p.ln() } else { (1.0 - p).ln() }
    }

    /// With a floor of 0.01.
    fn gaussian(&self, class: usize, column: usize) -> impl Fn(f64) -> f64 + use<> {
        let moments = |chosen: &dyn Fn(usize) -> bool| {
            let weight = self.sum(chosen, column, |_| 1.0);
            let mean = self.sum(chosen, column, |x| x) / weight;
            (mean, self.sum(chosen, column, |x| (x - mean).powi(2)) / weight)
        };
        let (mean, own) = moments(&|c| c == class);
        let (_, overall) = moments(&|_| true);
        let variance = own + 0.01 * overall;
        move |x| {
            if overall == 0.0 {
                0.0
            } else {
                -0.5 * ((std::f64::consts::TAU * variance).ln() + (x - mean).powi(2) / variance)
            }
        }
    }

    /// With α = 0.5.
    fn multinomial(
        &self,
        class: usize,
        column: usize,
        bag: &[usize],
    ) -> impl Fn(f64) -> f64 + use<> {
        let count = |&column: &usize| self.sum(|c| c == class, column, |x| x) + 0.5;
        let weight = (count(&column) / bag.iter().map(count).sum::<f64>()).ln();
        move |x| x * weight
    }

    /// With α = 0.5.
    fn categorical(&self, class: usize, column: usize) -> impl Fn(f64) -> f64 + use<> {
        let count = |code: f64| self.sum(|c| c == class, column, |x| f64::from(x == code)) + 0.5;
        let codes = (0..8).map(|quarters| f64::from(quarters) / 4.0);
        let seen = codes.filter(|&code| self.x.column(column).iter().any(|&x| x == code));
        let counts: Vec<_> = seen.map(|code| (code, count(code))).collect();
        let total: f64 = counts.iter().map(|(_, count)| count).sum();
        move |x| (counts.iter().find(|(code, _)| *code == x).unwrap().1 / total).ln()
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
        let expected = case.expected(|class, column| case.bernoulli(class, column, threshold));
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
        let expected = case.expected(|class, column| case.gaussian(class, column));
        case.check(GaussianNb::params().var_smoothing(0.01), &expected);
    }
}

/// The families lie at random, so that runs hold several, and some hold no number.
#[test]
fn mixed_equals_the_plain_loop() {
    for (seed, threshold) in (0..24).zip([0.0, 0.5, 0.5, -0.5].into_iter().cycle()) {
        let mut case = Case::new(seed);
        if seed % 5 == 2 {
            let narrow = case.x.ncols().min(2 + seed as usize / 3);
            case.x = case.x.slice(s![.., ..narrow]).to_owned();
        }
        let mut random = SmallRng::seed_from_u64(seed);
        let mut family = 0;
        let mut next = |_| {
            if random.gen_bool([1.0, 0.1][seed as usize % 2]) {
                family = random.gen_range(0..5);
            }
            family
        };
        let families: Vec<usize> = (0..case.x.ncols()).map(&mut next).collect();
        let of = |family| (0..families.len()).filter(|&own| families[own] == family).collect();
        let [flags, categories, first_bag, second_bag]: [Vec<usize>; 4] = [1, 2, 3, 4].map(of);
        let expected = case.expected(|class, column| -> Box<dyn Fn(f64) -> f64> {
            match families[column] {
                0 => Box::new(case.gaussian(class, column)),
                1 => Box::new(case.bernoulli(class, column, threshold)),
                2 => Box::new(case.categorical(class, column)),
                3 => Box::new(case.multinomial(class, column, &first_bag)),
                _ => Box::new(case.multinomial(class, column, &second_bag)),
            }
        });
        let params = MixedNb::params().alpha(0.5).var_smoothing(0.01).binarize(Some(threshold));
        let params = params.bernoulli(flags).categorical(categories);
        case.check(params.multinomial(first_bag).multinomial(second_bag), &expected);
    }
}

#[test]
fn mixed_rows_are_refused_for_any_invalid_cell() {
    let params = MixedNb::params().bernoulli([1, 9, 18]).categorical([2, 12]).multinomial(3..6);
    let x = Array2::from_shape_fn((41, 19), |(row, column)| ((row * 7 + column) % 5) as f64);
    let y = Array1::from_shape_fn(41, |row| row % 2);
    let model = params.fit(&DatasetBase::new(x.view(), y.view())).unwrap();
    for (row, column) in (0..19).map(|column| (4 + 2 * column, column)) {
        for value in [f64::INFINITY, f64::NEG_INFINITY, -1.0] {
            let mut x = x.clone();
            x[(row, column)] = value;
            let is_invalid = value.is_infinite() || (3..6).contains(&column);
            let sparse = SparseRows::new(sprs::CsMat::csr_from_dense(x.view(), 0.0));
            for error in [
                params.fit(&DatasetBase::new(x.view(), y.view())).err(),
                model.try_predict(&x).err(),
                model.try_predict(&sparse).err(),
            ] {
                let place = error.map(|error| match error {
                    crate::NaiveBayesError::InvalidValue { row, column, .. } => (row, column),
                    other => panic!("{other}"),
                });
                assert_eq!(place, is_invalid.then_some((row, column)), "{value}");
            }
        }
    }
}
