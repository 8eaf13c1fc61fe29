//! Metrics and decision thresholds, on cases worked out by hand.

use linfa::prelude::*;
use linfa_tally::{validate::*, *};
use ndarray::array;

use crate::common::*;

/// Gives P(b) = 1/4, 1/2 and 3/4 to the values 0, 1 and 2.
fn graded() -> CategoricalNb<&'static str> {
    let train =
        data(&[([0.0], "a"), ([1.0], "a"), ([2.0], "a"), ([0.0], "b"), ([1.0], "b"), ([2.0], "b")]);
    CategoricalNb::params()
        .alpha(0.0)
        .fit(&train.with_weights(array![3.0, 1.0, 1.0, 1.0, 1.0, 3.0]))
        .unwrap()
}

fn scored() -> Evaluation<&'static str> {
    let rows = data(&[([0.0], "a"), ([1.0], "a"), ([1.0], "b"), ([2.0], "b"), ([2.0], "c")]);
    graded().evaluate(&rows.with_weights(array![3.0, 1.0, 2.0, 2.0, 0.0])).unwrap()
}

#[test]
fn weighted_metrics() {
    let summary = scored().summary();
    let scores = &summary.scores;
    assert_eq!((scores.rows(), scores.correct(), &summary.classes[..]), (8, 6, &["a", "b"][..]));
    assert_eq!(summary.confusion, [[4.0, 0.0], [2.0, 2.0]]);
    let log_loss = -(5.0 * 0.75_f64.ln() + 3.0 * 0.5_f64.ln()) / 8.0;
    assert_close(
        &[scores.accuracy(), scores.brier(), scores.log_loss()],
        &[0.75, (5.0 / 16.0 + 3.0 / 4.0) / 8.0, log_loss],
        1e-12,
    );
    // Of 16 pairs, 14 are in order and 2 tie.
    assert_close(&summary.roc_auc, &[15.0 / 16.0], 1e-12);
    assert_eq!(
        scored().roc_curve(&"b").unwrap(),
        [(0.0, 0.0), (0.0, 0.5), (0.25, 1.0), (1.0, 1.0)]
    );
    let bins: Vec<f64> = scored()
        .reliability(&"b", 3)
        .unwrap()
        .iter()
        .flat_map(|bin| [bin.predicted, bin.observed, bin.weight])
        .collect();
    assert_close(&bins, &[0.25, 0.0, 3.0, 0.5, 2.0 / 3.0, 3.0, 0.75, 1.0, 2.0], 1e-12);
}

#[test]
fn a_cutoff_keeps_to_its_false_positive_rate() {
    for (rate, expected, labels) in [
        (0.0, (0.0, 0.5), ["a", "a", "b"]),
        (0.24, (0.0, 0.5), ["a", "a", "b"]),
        (0.25, (0.25, 1.0), ["a", "b", "b"]),
        (1.0, (1.0, 1.0), ["b"; 3]),
    ] {
        let point = scored().cutoff(&"b", rate).unwrap();
        assert_eq!((point.false_positive_rate, point.recall), expected);
        assert_eq!(
            graded()
                .predict_with_cutoff(array![[0.0], [1.0], [2.0]], &point.cutoff)
                .unwrap()
                .to_vec(),
            labels
        );
    }
    let strict = Cutoff::from_probability("a", 0.7).unwrap();
    assert_close(&[strict.probability()], &[0.7], 1e-15);
    assert_eq!(
        graded().predict_with_cutoff(array![[0.0], [1.0]], &strict).unwrap(),
        array!["a", "b"]
    );
}

#[test]
fn ranking_survives_probabilities_that_round_to_one() {
    let model =
        MultinomialNb::params().fit(&data(&[([9.0, 0.0], "a"), ([0.0, 9.0], "b")])).unwrap();
    let rows = data(&[([0.0, 1000.0], "a"), ([0.0, 2000.0], "b")]);
    assert_eq!(model.predict_proba(&rows.records).unwrap().column(1), array![1.0, 1.0]);
    assert_eq!(model.evaluate(&rows).unwrap().roc_auc(), Some(1.0));
}

#[test]
fn a_class_that_training_lacks_counts_as_errors() {
    let rows = data(&[
        ([1.0], "a"),
        ([1.0], "a"),
        ([0.0], "b"),
        ([0.0], "b"),
        ([1.0], "rare"),
        ([1.0], "a"),
    ]);
    let evaluation = Folds::new(2)
        .split(Split::Interleaved)
        .cross_validate(&BernoulliNb::params().alpha(0.0), &rows)
        .unwrap();
    let summary = evaluation.summary();
    assert_eq!(
        summary.absent_classes.iter().map(|absent| (absent.class, absent.fold)).collect::<Vec<_>>(),
        [("rare", 0)]
    );
    // The folds get 2/3 and 1, with the ties of the second going to "a".
    assert_close(
        &[summary.scores.mean_accuracy(), summary.scores.standard_error()],
        &[5.0 / 6.0, 1.0 / 6.0],
        1e-12,
    );
    assert_close(&[summary.scores.brier()], &[(2.0 + 0.5 + 0.5) / 6.0], 1e-12);
    let table = evaluation.to_string();
    assert!(
        table.contains("mean accuracy  0.8333 ± 0.1667")
            && table.contains("class rare had no training rows for fold 1"),
        "{table}"
    );

    let json = serde_json::to_value(&evaluation).unwrap();
    assert_eq!(
        (&json["correct"], &json["folds"][1]["accuracy"], &json["predictions"][4]["predicted"]),
        (&5.into(), &1.0.into(), &"a".into())
    );
}
