use linfa::prelude::*;
use linfa_tally::{
    SparseRows,
    input::{Table, read_table},
    sprs::TriMat,
    validate::{Folds, Split},
};
use ndarray::{Array1, Array2, Axis, Ix1};
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed, TestRunner},
};

pub const NAN: f64 = f64::NAN;

pub type Data<L = usize> = Dataset<f64, L, Ix1>;

pub fn table(name: &str) -> Table {
    read_table(format!("{}/data/{name}.csv", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// Whether a family is one of these.
pub fn is_among<F: linfa_tally::Family>(names: &[&str]) -> bool {
    names.contains(&&*format!("{:?}", F::default()))
}

pub fn interleaved() -> Folds {
    Folds::new(10).split(Split::Interleaved)
}

pub fn data<const N: usize>(rows: &[([f64; N], &'static str)]) -> Data<&'static str> {
    let records = Array2::from_shape_fn((rows.len(), N), |(row, column)| rows[row].0[column]);
    Dataset::new(records, rows.iter().map(|row| row.1).collect())
}

pub fn sparse(dense: &Array2<f64>) -> SparseRows {
    let mut triplets = TriMat::new(dense.dim());
    for ((row, column), &value) in dense.indexed_iter().filter(|(_, value)| **value != 0.0) {
        triplets.add_triplet(row, column, value);
    }
    SparseRows::new(triplets.to_csr())
}

pub fn as_sparse<L: Clone>(data: &Data<L>) -> DatasetBase<SparseRows, Array1<L>> {
    DatasetBase::new(sparse(&data.records), data.targets.clone()).with_weights(data.weights.clone())
}

pub fn select(data: &Data, rows: impl IntoIterator<Item = usize>) -> Data {
    let rows: Vec<usize> = rows.into_iter().collect();
    let weights = rows.iter().filter_map(|&row| data.weights.get(row).copied()).collect();
    Dataset::new(data.records.select(Axis(0), &rows), data.targets.select(Axis(0), &rows))
        .with_weights(weights)
}

#[track_caller]
pub fn assert_close<'a>(
    found: impl IntoIterator<Item = &'a f64>,
    expected: impl IntoIterator<Item = &'a f64>,
    tolerance: f64,
) {
    let (found, expected): (Vec<_>, Vec<_>) =
        (found.into_iter().collect(), expected.into_iter().collect());
    assert_eq!(found.len(), expected.len());
    for (index, (found, expected)) in found.iter().zip(&expected).enumerate() {
        assert!(
            found == expected || (*found - *expected).abs() <= tolerance,
            "at {index}: found {found}, expected {expected}"
        );
    }
}

/// Runs a property on the same cases every time.
pub fn check<S: Strategy>(cases: u32, strategy: S, property: impl Fn(S::Value)) {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 400,
        ..Config::default()
    };
    let result = TestRunner::new(config).run(&strategy, |value| {
        property(value);
        Ok(())
    });
    if let Err(error) = result {
        panic!("{error}");
    }
}

/// Small tables of 6 to 8 columns with gaps, fractions, a rare class and, half the time, weights.
/// The first two rows and the last have a weight.
pub fn tables() -> impl Strategy<Value = Data> {
    let cell = prop_oneof![6 => Just(0.0), 4 => Just(1.0), 2 => Just(2.0), 2 => Just(0.3), 1 => Just(7.1), 2 => Just(NAN)];
    let label = prop_oneof![6 => Just(3_usize), 6 => Just(5), 3 => Just(8), 1 => Just(1)];
    let weight = prop_oneof![Just(0.0_f32), Just(1.0), Just(1.0), Just(2.0), Just(3.0)];
    let rows = prop::collection::vec((prop::array::uniform8(cell), label, weight), 6..24);
    (rows, 6..=8_usize, any::<bool>()).prop_map(|(mut rows, width, is_weighted)| {
        [0, 1, rows.len() - 1].into_iter().for_each(|row| rows[row].2 += 1.0);
        let records =
            Array2::from_shape_fn((rows.len(), width), |(row, column)| rows[row].0[column]);
        let weights = rows.iter().filter(|_| is_weighted).map(|row| row.2).collect();
        Dataset::new(records, rows.iter().map(|row| row.1).collect()).with_weights(weights)
    })
}

/// Makes a test for each family out of each generic function. A function gets a list of
/// parameters: with and without smoothing, and with each option that changes how rows are counted.
/// The variance floors are large, because a tiny one magnifies rounding a billionfold.
macro_rules! for_every_family {
    ($($law:ident),*) => {$(
        mod $law {
            use linfa_tally::*;

            #[test]
            fn bernoulli() {
                let params = BernoulliNb::params;
                super::$law(&[params(), params().alpha(0.0), params().alpha(0.1).binarize(Some(1.0)).priors(Priors::Uniform)]);
            }

            #[test]
            fn gaussian() {
                let params = || GaussianNb::params().var_smoothing(1e-3);
                super::$law(&[params(), params().shared_variance_floor(true).priors(Priors::Uniform)]);
            }

            #[test]
            fn multinomial() {
                super::$law(&[MultinomialNb::params(), MultinomialNb::params().alpha(0.0)]);
            }

            #[test]
            fn complement() {
                super::$law(&[ComplementNb::params(), ComplementNb::params().alpha(0.0).priors(Priors::Frequencies)]);
            }

            #[test]
            fn categorical() {
                super::$law(&[CategoricalNb::params(), CategoricalNb::params().alpha(0.0)]);
            }

            #[test]
            fn binned() {
                super::$law(&[BinnedNb::params(), BinnedNb::params().alpha(0.0)]);
            }

            #[test]
            fn robinson() {
                super::$law(&[RobinsonNb::params(), RobinsonNb::params().alpha(1.0).priors(Priors::Frequencies)]);
            }

            #[test]
            fn mixed() {
                let params = || MixedNb::params().bernoulli([0]).categorical([2]).multinomial([3, 4]).var_smoothing(1e-3);
                super::$law(&[params(), params().alpha(0.0).binned([1])]);
            }
        }
    )*};
}
