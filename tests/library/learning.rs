//! A refined model goes on learning, and learns nothing from noise.

use std::{
    ops::ControlFlow,
    sync::{Arc, Mutex},
};

use linfa::prelude::*;
use linfa_tally::{
    GaussianNb, MultinomialNb, NaiveBayesError,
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
