//! A refined model goes on learning, and learns nothing from noise.

use std::{
    ops::ControlFlow,
    sync::{Arc, Mutex},
};

use linfa::prelude::*;
use linfa_tally::{
    Gaussian, GaussianNb, MultinomialNb, NaiveBayesError, Refined,
    text::Vectorizer,
    validate::{Folds, Split},
};
use ndarray::{Array1, Array2, array};
use rand::{Rng, SeedableRng, rngs::SmallRng};

use crate::common::*;

/// The class is the side of a diagonal, or else a toss of a coin.
fn points(rows: usize, seed: u64, has_signal: bool) -> Data {
    let mut random = SmallRng::seed_from_u64(seed);
    let records = Array2::from_shape_fn((rows, 3), |_| random.gen_range(-1.0..1.0));
    let class = |row| {
        let is_above = records[(row, 0)] + records[(row, 1)] > 0.0;
        usize::from(if has_signal { is_above } else { random.gen_bool(0.5) })
    };
    let labels = Array1::from_shape_fn(rows, class);
    Dataset::new(records, labels)
}

#[test]
fn learning_lowers_the_loss_and_saving_between_changes_nothing() {
    let mut model = GaussianNb::params().refined().fit(&points(60, 1, true)).unwrap();
    let fresh = points(500, 2, true);
    let before = model.evaluate(&fresh).unwrap().scores().log_loss();
    model.learn(&points(300, 3, true)).unwrap();
    let mut loaded = serde_json::from_str(&serde_json::to_string(&model).unwrap()).unwrap();
    assert_eq!(model, loaded);
    for own in [&mut model, &mut loaded] {
        own.learn(&points(300, 4, true)).unwrap();
    }
    assert_eq!(model.predict_proba(&fresh).unwrap(), loaded.predict_proba(&fresh).unwrap());
    assert!(model.evaluate(&fresh).unwrap().scores().log_loss() < 0.9 * before);
}

#[test]
fn a_failed_learn_leaves_the_model_as_it_was() {
    let mut model = GaussianNb::params().refined().fit(&points(60, 1, true)).unwrap();
    let before = model.clone();
    let mut bad = points(20, 2, true);
    bad.records[(19, 2)] = f64::INFINITY;
    assert!(model.learn(&bad).is_err());
    assert!(model.learn(&Dataset::new(array![[0.0]], array![0])).is_err());
    assert_eq!(model, before);
}

#[test]
fn random_labels_score_as_chance_in_every_kind_of_validation() {
    let table = points(400, 5, false);
    let mut random = SmallRng::seed_from_u64(6);
    let message = |_| (0..5).map(|_| format!("w{} ", random.gen_range(0..300))).collect::<String>();
    let texts = DatasetBase::new(Array1::from_shape_fn(400, message), table.targets.clone());
    let words = MultinomialNb::params().on_text(Vectorizer::params()).refined();
    let numbers = GaussianNb::params().refined();
    let mut all = Vec::new();
    for split in
        [Split::Stratified, Split::Interleaved, Split::Contiguous, Split::Time, Split::Online]
    {
        let folds = Folds::new(3).split(split);
        all.extend([folds.cross_validate(&numbers, &table), folds.cross_validate(&words, &texts)]);
    }
    let groups = Folds::new(3).groups((0..400).map(|row| row / 4));
    all.extend([groups.cross_validate(&numbers, &table), groups.cross_validate(&words, &texts)]);
    for (index, evaluation) in all.into_iter().enumerate() {
        let scores = evaluation.unwrap().scores().clone();
        // Three standard errors of 300 tosses.
        assert!((scores.accuracy() - 0.5).abs() < 0.09, "{index}: {}", scores.accuracy());
        assert!((0.24..0.33).contains(&scores.brier()), "{index}: {}", scores.brier());
    }
}

#[test]
fn a_few_random_rows_teach_no_more_for_being_written_twice() {
    let (once, fresh) = (points(60, 8, false), points(500, 9, false));
    let [once, twice] = [60, 120].map(|rows| {
        let model =
            GaussianNb::params().refined().fit(&select(&once, (0..rows).map(|row| row % 60)));
        model.unwrap().evaluate(&fresh).unwrap().scores().log_loss()
    });
    assert!((once - twice).abs() < 1e-9 && once < 0.76, "{once} and {twice}");
}

#[test]
fn of_very_many_columns_one_that_tells_is_kept_and_luck_is_not() {
    let mut random = SmallRng::seed_from_u64(10);
    let labels = Array1::from_shape_fn(180, |row| row % 2);
    let mut records = Array2::from_shape_fn((180, 3_001), |_| random.gen_range(-1.0..1.0));
    let scores = |records: &Array2<f64>| {
        let data = Dataset::new(records.clone(), labels.clone());
        Folds::new(3)
            .cross_validate(&GaussianNb::params().refined(), &data)
            .unwrap()
            .scores()
            .clone()
    };
    // A toss of a coin has a log loss of 0.693.
    assert!(scores(&records).log_loss() < 0.75);
    for (row, key) in records.column_mut(1_234).iter_mut().enumerate() {
        *key += if row % 20 < 2 { NAN } else { 1_000.0 + 5.0 * labels[row] as f64 };
    }
    // Only the tenth of the rows with a gap there have to be guessed.
    assert!(scores(&records).accuracy() > 0.9);
}

#[test]
fn merged_shards_beat_each_and_keep_all_counts() {
    let fresh = points(1_000, 11, true);
    let fit = |seed| GaussianNb::params().refined().fit(&points(150, seed, true)).unwrap();
    let loss =
        |model: &Refined<Gaussian, usize>| model.evaluate(&fresh).unwrap().scores().log_loss();
    let shards = [12, 13, 14, 15].map(fit);
    let mut merged = shards[0].clone();
    shards[1..].iter().for_each(|shard| merged.merge(shard).unwrap());
    assert!(shards.iter().all(|shard| loss(&merged) < loss(shard)));
    assert_eq!(merged.class_weights().iter().sum::<f64>(), 600.0);
    assert_eq!(merged, bincode::deserialize(&bincode::serialize(&merged).unwrap()).unwrap());

    let narrow = GaussianNb::params().refined().fit(&Dataset::new(array![[0.0]], array![0]));
    assert!(merged.merge(&narrow.unwrap()).unwrap_err().to_string().contains("number of features"));
}

#[test]
fn thousands_of_new_classes_are_refused_at_once() {
    let mut model = GaussianNb::params().refined().fit(&points(2_000, 16, true)).unwrap();
    let before = model.clone();
    let many = Dataset::new(points(5_000, 17, true).records, Array1::from_iter(0..5_000));
    assert!(model.learn(&many).unwrap_err().to_string().contains("without a new fit"));
    assert_eq!(model, before);
}

#[test]
fn only_a_triple_tells_the_parity_of_three_columns() {
    let bits = Array2::from_shape_fn((800, 3), |(row, column)| (row >> column & 1) as f64);
    let data =
        Dataset::new(bits, Array1::from_shape_fn(800, |row| (row & 7).count_ones() as usize % 2));
    let model = GaussianNb::params().refined().fit(&data).unwrap();
    assert_eq!(model.predict(&data), data.targets);
}

#[test]
fn a_fit_tells_its_progress_and_can_be_cancelled() {
    let data = points(200, 7, true);
    let done = Arc::new(Mutex::new(0.0));
    let told = done.clone();
    let params = GaussianNb::params().refined().on_progress(move |share| {
        *told.lock().unwrap() += share;
        ControlFlow::Continue(())
    });
    params.fit(&data).unwrap();
    assert_close([&*done.lock().unwrap()], &[1.0], 1e-9);
    let cancelled = params.on_progress(|_| ControlFlow::Break(())).fit(&data);
    assert!(matches!(cancelled, Err(NaiveBayesError::Cancelled)));
}

#[test]
fn a_fixed_vocabulary_stays_fixed() {
    let texts =
        Array1::from_shape_fn(40, |row| format!("{} {row}", ["win cash", "lunch"][row % 2]));
    let data = DatasetBase::new(texts, Array1::from_shape_fn(40, |row| row % 2));
    let words = Vectorizer::params().vocabulary(["lunch", "win", "never"]);
    let mut model = MultinomialNb::params().on_text(words).refined().fit(&data).unwrap();
    model.learn(&data).unwrap();
    assert_eq!(model.n_features(), 3);
    assert_eq!(model.predict(&array!["win", "lunch"]), array![0, 1]);
}
