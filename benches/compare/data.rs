//! The workloads. All are generated from fixed seeds; the tall table draws its rows from Spambase.

use linfa::prelude::*;
use linfa_tally::{SparseRows, sprs::CsMat};
use ndarray::{Array1, Array2, Axis, Ix1, ShapeBuilder};
use rand::{Rng, SeedableRng, rngs::SmallRng};
use rand_distr::{Distribution, Zipf};

pub type Table<N = f64> = Dataset<N, usize, Ix1>;

pub fn random() -> SmallRng {
    SmallRng::seed_from_u64(1)
}

pub fn spambase() -> Table {
    let rows: Vec<Vec<f64>> = include_str!("../../data/spambase.csv")
        .lines()
        .skip(1)
        .map(|l| l.split(',').map(|c| c.parse().unwrap()).collect())
        .collect();
    Dataset::new(
        Array2::from_shape_fn((rows.len(), 48), |(i, j)| rows[i][j + 1]),
        rows.iter().map(|r| r[0] as usize).collect(),
    )
}

pub fn tall(rows: usize) -> Table {
    let spambase = spambase();
    let mut random = random();
    let drawn: Vec<usize> = (0..rows).map(|_| random.gen_range(0..spambase.nsamples())).collect();
    let records = Array2::from_shape_fn((rows, spambase.nfeatures()), |(row, column)| {
        spambase.records[(drawn[row], column)]
    });
    Dataset::new(records, spambase.targets.select(Axis(0), &drawn))
}

/// Zeros and ones. Each class has its own rate in each column, and the mean rate is `density`.
pub fn binary(rows: usize, width: usize, classes: usize, density: f64) -> Table {
    let mut random = random();
    let rates =
        Array2::from_shape_simple_fn((classes, width), || density * random.gen_range(0.7..1.3));
    let labels = Array1::from_shape_simple_fn(rows, || random.gen_range(0..classes));
    let records = Array2::from_shape_fn((rows, width), |(row, column)| {
        f64::from(u8::from(random.gen_bool(rates[(labels[row], column)])))
    });
    Dataset::new(records, labels)
}

pub fn workloads() -> impl Iterator<Item = (&'static str, Table)> {
    std::iter::once_with(|| ("tall", tall(1_000_000)))
        .chain(std::iter::once_with(|| ("wide", binary(60_000, 784, 10, 0.2))))
}

pub fn single(table: &Table) -> Table<f32> {
    Dataset::new(table.records.mapv(|value| value as f32), table.targets.clone())
}

pub fn column_major(table: &Table) -> Table {
    let mut records = Array2::zeros(table.records.raw_dim().f());
    records.assign(&table.records);
    Dataset::new(records, table.targets.clone())
}

/// The ranks of `length` Zipf-distributed words. A tenth of them are shifted by the class.
fn words(random: &mut SmallRng, vocabulary: usize, length: usize, class: usize) -> Vec<usize> {
    let zipf = Zipf::new(vocabulary as u64, 1.0).expect("the vocabulary is not empty");
    let word = |_| {
        (zipf.sample(random) as usize + if random.gen_bool(0.1) { 50 * class } else { 0 })
            % vocabulary
    };
    (0..length).map(word).collect()
}

/// Word counts with about 100 distinct words a row.
pub fn sparse(rows: usize, width: usize, classes: usize) -> DatasetBase<SparseRows, Array1<usize>> {
    let mut random = random();
    let labels = Array1::from_shape_simple_fn(rows, || random.gen_range(0..classes));
    let mut starts = vec![0];
    let mut columns = Vec::new();
    let mut counts = Vec::new();
    for &class in &labels {
        // The multiplier scatters the ranks, as an alphabetical vocabulary does.
        let mut row: Vec<usize> =
            words(&mut random, width, 125, class).iter().map(|rank| rank * 7919 % width).collect();
        row.sort_unstable();
        for run in row.chunk_by(|a, b| a == b) {
            columns.push(run[0]);
            counts.push(run.len() as f64);
        }
        starts.push(columns.len());
    }
    DatasetBase::new(CsMat::new((rows, width), starts, columns, counts).into(), labels)
}

/// Messages of made-up words, about `bytes` in all.
pub fn messages(bytes: usize) -> Vec<String> {
    let mut random = random();
    let word = |rank: usize| {
        (0..random.gen_range(1..=(rank + 8).ilog2().min(11)))
            .map(|_| random.gen_range('a'..='z'))
            .collect()
    };
    let vocabulary: Vec<String> = (0..50_000).map(word).collect();
    let mut messages = Vec::new();
    let mut total = 0;
    while total < bytes {
        let length = random.gen_range(5..30);
        let words: Vec<&str> = words(&mut random, vocabulary.len(), length, 0)
            .iter()
            .map(|&rank| &*vocabulary[rank])
            .collect();
        let mut message = words.join(" ") + ".";
        message[..1].make_ascii_uppercase();
        total += message.len();
        messages.push(message);
    }
    messages
}

pub fn is_whole<N: Float>(table: &Table<N>) -> bool {
    table.records.iter().all(|value| value.fract() == N::zero())
}
