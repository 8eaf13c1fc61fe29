//! The same rows, learned in any order and in any batches, give about the model of one fit.

use linfa_tally::{
    GaussianNb,
    classifier::{Classifier, Recipe},
    input::{Input, ReadOptions},
    linfa::prelude::*,
};
use ndarray::{Array1, Array2};
use proptest::prelude::*;
use rand::{Rng, SeedableRng, rngs::SmallRng, seq::SliceRandom};
use rand_distr::StandardNormal;

use crate::common::*;

const CLASSES: usize = 3;

/// Two numbers around a corner that goes with the class.
fn cells(class: usize, random: &mut SmallRng) -> String {
    let mut number =
        |corner| 2.0 * f64::from(class == corner) + random.sample::<f64, _>(StandardNormal);
    format!("{:.3},{:.3}", number(1), number(2))
}

/// Twelve words, each with a chance of a quarter to be one of the class's own.
fn text(class: usize, random: &mut SmallRng) -> String {
    let word = |_| {
        let topic = if random.gen_bool(0.25) { class } else { random.gen_range(0..12) };
        format!("{}{} ", char::from(b'a' + topic as u8), random.gen_range(0..15))
    };
    (0..12).map(word).collect()
}

fn input(header: &str, rows: &[String]) -> Input<'static> {
    let file = std::io::Cursor::new(format!("{header}\n{}\n", rows.join("\n")));
    Input::new("rows", file, ReadOptions::new().header(true))
}

fn reloaded(model: &Classifier) -> Classifier {
    let mut saved = Vec::new();
    model.write(&mut saved).unwrap();
    Classifier::read("saved", &saved[..]).unwrap()
}

fn holds_in_any_order(header: &str, features: fn(usize, &mut SmallRng) -> String) {
    let mut random = SmallRng::seed_from_u64(1);
    let row = |row: usize| format!("c{},{}", row % CLASSES, features(row % CLASSES, &mut random));
    let rows: Vec<String> = (0..2_700).map(row).collect();
    let (rows, fresh) = rows.split_at(1_200);
    let train = |rows| Classifier::train(&mut input(header, rows), &Recipe::new()).unwrap();
    let accuracy =
        |model: &Classifier| model.evaluate(&mut input(header, fresh)).unwrap().scores.accuracy();
    let (first, rest) = rows.split_at(300);
    let (start, of_one_fit) = (train(first), accuracy(&train(rows)));

    // The classes come in runs of up to so many rows, and the batches have up to so many.
    let lengths = || prop::sample::select(&[1, 10, 100, 900][..]);
    check(12, (any::<u64>(), lengths(), lengths()), |(seed, run, batch)| {
        let mut random = SmallRng::seed_from_u64(seed);
        let mut sorted = rest.to_vec();
        sorted.shuffle(&mut random);
        sorted.sort_by_key(|row| row[..2].to_string());
        let mut runs: Vec<&[String]> = sorted.chunks(run).collect();
        runs.shuffle(&mut random);
        let mut left = &runs.concat()[..];
        let mut model = start.clone();
        let mut saved = start.clone();
        while !left.is_empty() {
            // Single rows are slow to learn, so batches grow toward the end.
            let most = batch.max((rest.len() - left.len()) / 4).min(left.len());
            let rows = left.split_off(..random.gen_range(1..=most)).unwrap();
            if random.gen_bool(0.1) {
                saved = reloaded(&saved);
            }
            for model in [&mut model, &mut saved] {
                model.learn(&mut input(header, rows)).unwrap();
            }
        }
        assert!(model == reloaded(&saved));
        assert!(accuracy(&model) > of_one_fit - 0.03, "{} beside {of_one_fit}", accuracy(&model));
    });
}

#[test]
fn a_table() {
    holds_in_any_order("y,a,b", cells);
}

#[test]
fn a_text() {
    holds_in_any_order("y,text", text);
}

#[test]
fn a_late_class_changes_no_odds_between_the_others_and_its_reasons_add_up() {
    let mut random = SmallRng::seed_from_u64(2);
    let mut points = |classes: &[usize], rows: usize| {
        let labels = Array1::from_shape_fn(rows, |row| classes[row % classes.len()]);
        let cell = |(row, column)| {
            2.0 * f64::from(labels[row] % 3 == column) + random.sample::<f64, _>(StandardNormal)
        };
        Dataset::new(Array2::from_shape_fn((rows, 3), cell), labels)
    };
    let mut model = GaussianNb::params().refined().fit(&points(&[1, 2], 400)).unwrap();
    let fresh = points(&[0, 1, 2], 30);
    let before = model.predict_proba(&fresh).unwrap();
    model.learn(&points(&[0, 3], 200)).unwrap();
    let after = model.predict_proba(&fresh).unwrap();
    for row in 0..30 {
        let log_odds = |class, against| (after[(row, class)] / after[(row, against)]).ln();
        assert_close([&log_odds(1, 2)], &[(before[(row, 0)] / before[(row, 1)]).ln()], 1e-5);
        for (class, against) in [(0, 1), (2, 3), (0, 3), (1, 2)] {
            let explanation = model.explain(&fresh, row, &class, &against).unwrap();
            assert_close([&explanation.total], &[log_odds(class, against)], 1e-4);
        }
    }
}
