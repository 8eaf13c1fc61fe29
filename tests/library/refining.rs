//! Refined models: what they mend, and what they must keep.

use linfa::prelude::*;
use linfa_tally::{
    BernoulliNb, Family, MixedNb, MultinomialNb, Params, report, text::Vectorizer, validate::Folds,
};
use ndarray::{Array1, Array2, Axis, array};

use crate::common::*;

#[test]
fn a_copied_column_does_not_double_the_log_odds() {
    // The clue is right three times in four.
    let labels = Array1::from_shape_fn(2_000, |row| row % 2);
    for copies in [1, 2, 8] {
        let clue = |(row, _): (usize, usize)| f64::from(u8::from((row % 2 == 1) != (row % 8 < 2)));
        let model = BernoulliNb::params()
            .refined()
            .fit(&Dataset::new(Array2::from_shape_fn((2_000, copies), clue), labels.clone()))
            .unwrap();
        assert_close(
            [&model.predict_proba(Array2::<f64>::ones((1, copies))).unwrap()[(0, 1)]],
            &[0.75],
            0.04,
        );
    }
}

#[test]
fn a_phrase_counts_once_beside_a_single_word() {
    // Each clue is right three times in four, so where they disagree the classes are even.
    let text = |phrase: bool, word: bool| {
        let phrase = if phrase { "aa bb cc dd ee ff" } else { "gg hh ii jj kk ll" };
        format!("{phrase} {}", if word { "yy" } else { "zz" })
    };
    let labels = Array1::from_shape_fn(1_600, |row| row % 2 == 1);
    let texts = Array1::from_shape_fn(1_600, |row| {
        text(labels[row] != (row / 2 % 4 == 0), labels[row] != (row / 8 % 4 == 0))
    });
    let params = MultinomialNb::params().on_text(Vectorizer::params()).refined();
    let model = params.fit(&DatasetBase::new(texts, labels)).unwrap();
    let found = model.predict_proba(&[text(true, false), text(true, true)]).unwrap();
    // The plain model says 0.996 of the first. The last steps of a fit leave some noise.
    assert_close(found.column(1), &[0.5, 0.9], 0.15);
}

#[test]
fn only_pairs_separate_crossed_classes() {
    let records = Array2::from_shape_fn((400, 2), |(row, column)| (row >> column & 1) as f64);
    let data = Dataset::new(records, Array1::from_shape_fn(400, |row| (row ^ row >> 1) & 1));
    let params = BernoulliNb::params().refined();
    assert_eq!(params.fit(&data).unwrap().predict(&data), data.targets);
    assert_close(
        &params.pairs(false).fit(&data).unwrap().predict_proba(&data).unwrap(),
        &[0.5; 800],
        0.1,
    );
}

fn validation_equals_refitting<F: Family>(all: &[Params<F, usize>]) {
    let (params, folds) = (all[0].clone().refined(), Folds::new(2));
    check(6, tables(), |data| {
        let data = data.with_weights(Array1::zeros(0));
        let evaluation = folds.cross_validate(&params, &data).unwrap();
        for (fold, (train, valid)) in folds.datasets(&data).unwrap().enumerate() {
            let model = params.fit(&train).unwrap();
            let held_out = evaluation.predictions().into_iter().filter(|row| row.fold == fold);
            for (row, expected) in held_out.zip(model.predict_proba(&valid).unwrap().rows()) {
                let own = model.classes().iter().map(|class| {
                    &row.probabilities[evaluation.classes().binary_search(class).unwrap()]
                });
                assert_close(own, &expected.to_owned(), 1e-9);
            }
        }
    });
}
for_every_family!(validation_equals_refitting);

#[test]
fn no_word_of_a_held_out_fold_reaches_its_model() {
    let mut texts = Array1::from_shape_fn(60, |row| {
        format!("{} number{}", ["win cash", "see lunch", "cash lunch"][row % 3], row % 7)
    });
    let (params, labels) = (
        MultinomialNb::params().on_text(Vectorizer::params()).refined(),
        Array1::from_shape_fn(60, |row| row % 3 == 0),
    );
    let first_row = |texts: &Array1<String>| {
        interleaved()
            .cross_validate(&params, &DatasetBase::new(texts.clone(), labels.clone()))
            .unwrap()
            .predictions()
            .remove(0)
    };
    let before = first_row(&texts);
    texts[10] = "quite other words win number0".into();
    assert_close(&first_row(&texts).probabilities, &before.probabilities, 1e-6);
    assert!(before.predicted);
}

#[test]
fn reasons_sum_to_the_log_odds_on_any_number_of_threads() {
    let birds = table("penguins");
    let categories =
        (0..birds.columns.len()).filter(|&column| !birds.columns[column].categories.is_empty());
    let (params, birds) = (MixedNb::params().categorical(categories).refined(), birds.dataset);
    let on = |threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| params.fit(&birds).unwrap())
    };
    let model = on(1);
    let logs = model.predict_log_proba(&birds).unwrap();
    assert_eq!(on(3).predict_log_proba(&birds).unwrap(), logs);
    for (row, logs) in logs.axis_iter(Axis(0)).enumerate().step_by(3) {
        let explanation = model.explain(&birds, row, &2, &0).unwrap();
        let sum: f64 = explanation.strongest(usize::MAX).iter().map(|reason| reason.log_odds).sum();
        assert_close(&[explanation.prior + sum, explanation.total], &[logs[2] - logs[0]; 2], 1e-6);
    }
    roxmltree::Document::parse(&report::effects_figure(model.classes(), &model.effects()).unwrap())
        .unwrap();
    assert!(
        Folds::leave_one_out()
            .cross_validate(&params, &birds)
            .unwrap_err()
            .to_string()
            .contains("--folds")
    );
    assert!(model.try_predict(array![[0.0]]).is_err());
    assert_eq!(model, bincode::deserialize(&bincode::serialize(&model).unwrap()).unwrap());
}

#[test]
fn a_refined_bernoulli_model_sees_only_presence() {
    let mail = select(&table("spambase").dataset, (0..4_601).step_by(23));
    let bits = mail.clone().with_records(mail.records.mapv(|share| share > 0.0));
    let params = BernoulliNb::params().refined().pairs(false);
    assert_eq!(
        params.fit(&mail).unwrap().predict_proba(&mail).unwrap(),
        params.fit(&bits).unwrap().predict_proba(&bits).unwrap()
    );
}
