//! Weights are rows, and a test of a difference counts what was held out.

use linfa::prelude::*;
use linfa_tally::{
    GaussianNb, MultinomialNb,
    validate::{Comparison, Criterion, Evaluation, Folds, Split},
};
use ndarray::{Array1, Array2, s};
use rand::{Rng, SeedableRng, rngs::SmallRng};

use crate::common::*;

#[test]
fn cases_give_the_results_of_the_rows_written_out() {
    for seed in 0..12 {
        let mut random = SmallRng::seed_from_u64(seed);
        let records = Array2::from_shape_fn((14, 3), |_| f64::from(random.gen_range(0..5)));
        let weights = Array1::from_shape_fn(14, |_| random.gen_range(0..5) as f32);
        let rows: Vec<usize> = (0..14).flat_map(|row| vec![row; weights[row] as usize]).collect();
        let data = Dataset::new(records, Array1::from_shape_fn(14, |row| row % 2));
        let written = select(&data, rows.iter().copied());
        let weighted = data.with_weights(weights);
        let all = |data: &Data, rows: &[usize]| {
            let params = MultinomialNb::params();
            let splits = [
                Split::Stratified,
                Split::Interleaved,
                Split::Contiguous,
                Split::Time,
                Split::Online,
            ];
            let mut all = splits
                .map(|split| Folds::new(3).cases(true).split(split).cross_validate(&params, data))
                .into_iter()
                .collect::<Vec<_>>();
            all.push(Folds::leave_one_out().cases(true).cross_validate(&params, data));
            all.push(
                Folds::new(3)
                    .cases(true)
                    .times(rows.iter().map(|row| 14 - row))
                    .unwrap()
                    .cross_validate(&params, data),
            );
            all.into_iter().map(Result::unwrap).collect::<Vec<_>>()
        };
        let figures = |rows: &Evaluation<usize>| {
            let point = rows.cutoff(&1, 0.3).unwrap();
            let bins = rows.reliability(&1, 3).unwrap();
            let scores = rows.scores();
            [
                scores.rows() as f64,
                scores.accuracy(),
                scores.log_loss(),
                scores.standard_error(),
                point.recall,
                bins[0].weight,
            ]
        };
        let each: Vec<usize> = (0..14).collect();
        for (ours, theirs) in all(&weighted, &each).iter().zip(all(&written, &rows)) {
            assert_close(&figures(ours), &figures(&theirs), 1e-9);
        }
    }
}

/// Whether each of two criteria finds a difference between models of two columns of noise. The rows
/// of a run of `size` are near copies, with one label.
fn finds_a_difference(folds: &Folds<impl AsRef<[usize]>>, size: usize, seed: u64) -> [bool; 2] {
    let mut random = SmallRng::seed_from_u64(seed);
    let units = Array2::from_shape_fn((240 / size, 3), |_| random.r#gen::<f64>());
    let records = Array2::from_shape_fn((240, 2), |(row, column)| {
        units[(row / size, column)] + 0.01 * random.r#gen::<f64>()
    });
    let labels = Array1::from_shape_fn(240, |row| units[(row / size, 2)] > 0.5);
    let of_column = |column: usize| {
        let data =
            DatasetBase::new(records.slice(s![.., column..=column]).to_owned(), labels.clone());
        folds.cross_validate(&GaussianNb::params(), &data)
    };
    let comparison =
        Comparison::new().with("a", || of_column(0)).unwrap().with("b", || of_column(1)).unwrap();
    [Criterion::Accuracy, Criterion::Auc]
        .map(|criterion| !comparison.clone().ranked_by(criterion).standings()[1].is_within_noise())
}

#[test]
fn on_noise_about_one_difference_in_twenty_is_significant() {
    let check = |name: &str, finds: &dyn Fn(u64) -> [bool; 2]| {
        let found: Vec<[bool; 2]> = (0..200).map(finds).collect();
        let [by_accuracy, by_area] =
            [0, 1].map(|test| found.iter().filter(|own| own[test]).count());
        println!("{name}: {by_accuracy} and {by_area} of 200");
        assert!(
            (2..=26).contains(&by_accuracy) && by_area <= 34,
            "{name}: {by_accuracy}, {by_area}"
        );
    };
    for split in [Split::Stratified, Split::Interleaved, Split::Contiguous, Split::Online] {
        check(&split.to_string(), &|seed| finds_a_difference(&Folds::new(5).split(split), 1, seed));
    }
    let groups = Folds::new(5).groups((0..240).map(|row| row / 6));
    check("groups", &|seed| finds_a_difference(&groups, 6, seed));
    check("time", &|seed| finds_a_difference(&Folds::new(9).split(Split::Time), 6, seed));
}
