//! Any model on our folds, groups and time, the newer scores, and comparisons.

use linfa::prelude::*;
use linfa_tally::{
    BernoulliNb, BernoulliNbParams, Family, GaussianNb, NaiveBayesError, Params,
    validate::{Answers, Comparison, Criterion, Evaluation, Folds, Grid, Split},
};
use ndarray::{Array1, Array2, array};
use proptest::prelude::*;

use crate::common::*;

#[test]
fn scores_equal_those_of_scikit_learn() {
    let labels = array![0_usize, 0, 1, 0, 1, 1, 0, 0, 0, 1];
    let answers =
        Answers::probability_of(1, array![0.1, 0.4, 0.4, 0.7, 0.8, 0.9, 0.2, 0.3, 0.6, 0.45]);
    let summary = Evaluation::from_predictions(labels.view(), answers).unwrap().summary();
    let found = [
        summary.average_precision.unwrap(),
        summary.balanced_accuracy,
        summary.roc_auc.unwrap(),
        summary.scores.log_loss(),
        summary.scores.brier(),
        summary.majority_accuracy,
    ];
    assert_close(
        &found,
        &[0.7928571428571429, 0.5833333333333333, 0.8125, 0.5359570665940813, 0.18625, 0.6],
        1e-12,
    );
    assert!(!summary.beats_majority() && summary.absent_classes.is_empty());
}

#[test]
fn labels_alone_have_no_losses() {
    let evaluation =
        Evaluation::from_predictions(array!["a", "b", "b"].view(), array!["a", "b", "a"]).unwrap();
    let (summary, json) = (evaluation.summary(), serde_json::to_value(&evaluation).unwrap());
    assert_eq!(
        (summary.scores.correct(), summary.roc_auc, summary.average_precision),
        (2, None, None)
    );
    assert!(
        json["log_loss"].is_null()
            && json["brier"].is_null()
            && !evaluation.to_string().contains("loss")
    );
    assert!(
        evaluation.predictions()[0].probabilities.is_empty() && evaluation.roc_curve(&"b").is_err()
    );
}

#[test]
fn answers_that_do_not_fit_are_refused() {
    let refusal = |answers: Answers<usize>| {
        Evaluation::from_predictions(array![0, 1].view(), answers).unwrap_err().to_string()
    };
    assert!(refusal(array![0].into()).contains("predictions"));
    assert!(
        refusal(Answers::probabilities(&[0, 1], array![[0.5, 0.5], [0.9, 0.9]])).contains("row 1")
    );
    assert!(refusal(Answers::probability_of(1, array![f64::NAN, 0.5])).contains("row 0"));
    let failed = Folds::new(2).cross_validate_with(&linfa_datasets::iris(), |_, _| {
        Err::<Array1<usize>, _>("no luck".into())
    });
    assert_eq!(failed.unwrap_err().to_string(), "the model failed on fold 1: no luck");
}

#[test]
fn the_paired_test_equals_that_of_scipy() {
    // `binomtest(fewer, fewer + more).pvalue`
    for (fewer, more, expected) in
        [(3, 12, 0.03515625), (0, 1, 1.0), (5, 5, 1.0), (1_400, 1_500, 0.06598734966518463)]
    {
        let truth = Array1::from_elem(fewer + more, true);
        let right_if = |side: bool| {
            Evaluation::from_predictions(
                truth.view(),
                Array1::from_shape_fn(fewer + more, |row| (row < fewer) == side),
            )
        };
        let standings = Comparison::new()
            .with("few", || right_if(true))
            .unwrap()
            .with("many", || right_if(false))
            .unwrap()
            .standings();
        assert_eq!(
            (standings[1].differing, standings[1].summary.scores.correct()),
            (fewer + more, fewer)
        );
        assert_close(&[standings[0].p_value, standings[1].p_value], &[1.0, expected], 1e-10);
    }
}

#[test]
fn a_comparison_takes_only_the_same_folds() {
    let (iris, params) = (linfa_datasets::iris(), GaussianNb::params());
    let first =
        Comparison::new().with("<ours>", || Folds::new(5).cross_validate(&params, &iris)).unwrap();
    assert!(
        first
            .clone()
            .with("other", || Folds::new(5).seed(1).cross_validate(&params, &iris))
            .is_err()
    );
    let both = first
        .with("theirs", || {
            Folds::new(5).cross_validate_linfa(&linfa_bayes::GaussianNb::params(), &iris)
        })
        .unwrap();
    let json = serde_json::to_value(&both).unwrap();
    assert_eq!(
        (json["models"][1]["model"].as_str(), json["models"][1]["differing"].as_u64()),
        (Some("theirs"), Some(0))
    );
    let svg = linfa_tally::report::comparison_figure(&both).unwrap();
    assert!(
        roxmltree::Document::parse(&svg)
            .unwrap()
            .descendants()
            .any(|node| node.text().is_some_and(|text| text.trim() == "<ours>"))
    );
}

fn the_general_path_equals_the_fast_one<F: Family>(all: &[Params<F, usize>]) {
    check(12, tables(), |data| {
        let data = data.with_weights(Array1::zeros(0));
        let groups = || (0..data.nsamples()).map(|row| row / 2);
        for folds in [
            Folds::new(3).groups(groups()),
            Folds::new(2).times(groups().rev()).unwrap(),
            Folds::new(3).groups(0..data.nsamples()).repeats(2),
        ] {
            let fast = folds.cross_validate(&all[0], &data).unwrap();
            let general = folds.cross_validate_with(&data, |train, held_out| {
                let model = all[0].fit(&train)?;
                Ok(Answers::log_probabilities(model.classes(), model.predict_log_proba(&held_out)?))
            });
            let general = general.unwrap();
            assert_eq!(fast.summary().absent_classes, general.summary().absent_classes);
            assert_eq!(fast.predictions().len(), general.predictions().len());
            for (fast, general) in fast.predictions().iter().zip(general.predictions()) {
                assert_eq!((fast.row, fast.fold), (general.row, general.fold));
                assert_close(&fast.probabilities, &general.probabilities, 1e-8);
            }
        }
    });
}
for_every_family!(the_general_path_equals_the_fast_one);

/// Each row's only feature is its index.
fn numbered(rows: usize) -> Data {
    Dataset::new(
        Array2::from_shape_fn((rows, 1), |(row, _)| row as f64),
        (0..rows).map(|row| row % 2).collect(),
    )
}

#[test]
fn no_group_is_split_and_no_later_row_is_trained_on() {
    check(64, (prop::collection::vec(0..9_usize, 0..40), any::<u64>()), |(mut keys, seed)| {
        keys.extend(0..9);
        let data = numbered(keys.len());
        let of =
            |part: &Data| part.records.iter().map(|&row| keys[row as usize]).collect::<Vec<_>>();
        for folds in [Split::Stratified, Split::Interleaved, Split::Contiguous]
            .map(|split| Folds::new(4).split(split))
            .into_iter()
            .chain([Folds::leave_one_out()])
        {
            let mut held_out = 0;
            for (train, valid) in folds.seed(seed).groups(&keys).datasets(&data).unwrap() {
                assert!(
                    valid.nsamples() > 0
                        && of(&valid).iter().all(|group| !of(&train).contains(group))
                );
                held_out += valid.nsamples();
            }
            assert_eq!(held_out, keys.len());
        }
        for (train, valid) in Folds::new(3).times(&keys).unwrap().datasets(&data).unwrap() {
            let first = of(&valid).into_iter().min().unwrap();
            assert_eq!(train.nsamples(), keys.iter().filter(|&&time| time < first).count());
            assert!(of(&train).into_iter().max().unwrap() < first);
        }
    });
}

#[test]
fn time_is_split_as_by_scikit_learn() {
    let folds = Folds::new(3).split(Split::Time).indices(numbered(14).targets.view());
    assert_eq!(folds.unwrap(), [[5, 6, 7], [8, 9, 10], [11, 12, 13]]);
    assert!(Folds::new(2).times([1.0, NAN]).is_err());
    assert!(Folds::new(2).groups([0, 1]).indices(numbered(3).targets.view()).is_err());
}

#[test]
fn a_sweep_chooses_by_the_criterion_and_knows_its_edges() {
    let (votes, alphas) = (table("house_votes").dataset, [0.1, 30.0, 3_000.0]);
    for criterion in [Criterion::BalancedAccuracy, Criterion::F1, Criterion::Auc] {
        let sweep = interleaved()
            .sweep(&BernoulliNb::params(), &Grid::new().alphas(alphas).criterion(criterion), &votes)
            .unwrap();
        let expected = alphas.map(|alpha| {
            let summary = interleaved()
                .cross_validate(&BernoulliNb::params().alpha(alpha), &votes)
                .unwrap()
                .summary();
            match criterion {
                Criterion::F1 => summary.per_class[1].f1,
                Criterion::Auc => summary.roc_auc.unwrap(),
                _ => summary.balanced_accuracy,
            }
        });
        assert_close(sweep.trials().iter().map(|trial| &trial.criterion_value), &expected, 1e-9);
        assert_close(
            [&sweep.best().criterion_value],
            &[expected.into_iter().fold(0.0, f64::max)],
            1e-9,
        );
        assert_eq!(sweep.at_edge().is_empty(), sweep.best().setting.alpha == Some(30.0));
    }
}

#[test]
fn an_evaluation_serialises_as_its_figures_and_its_rows() {
    let iris = linfa_datasets::iris();
    let evaluation = Folds::new(3).cross_validate(&GaussianNb::params(), &iris).unwrap();
    let json = serde_json::to_value(&evaluation).unwrap();
    assert_eq!([&json["rows"], &json["folds"][2]["rows"]], [150, 50]);
    assert_eq!(json["per_class"][0]["support"], 50.0);
    let rows = json["predictions"].as_array().unwrap();
    assert_eq!(json["correct"], rows.iter().filter(|row| row["label"] == row["predicted"]).count());
}

#[test]
fn a_fold_that_fails_is_named() {
    let failed = Folds::new(3).cross_validate_with(&linfa_datasets::iris(), |_, _| {
        Err::<Array1<usize>, _>("out of order".into())
    });
    assert!(matches!(
        failed,
        Err(linfa_tally::NaiveBayesError::FoldFailed { fold: 0, reason, .. }) if reason == "out of order"
    ));
}

#[test]
fn an_infinite_cutoff_is_saved() {
    let cutoff = linfa_tally::Cutoff::from_log_odds(1_usize, f64::INFINITY).unwrap();
    assert_eq!(
        bincode::deserialize::<linfa_tally::Cutoff<usize>>(&bincode::serialize(&cutoff).unwrap())
            .unwrap(),
        cutoff
    );
    assert_eq!(
        serde_json::from_str::<linfa_tally::Cutoff<usize>>(
            &serde_json::to_string(&cutoff).unwrap()
        )
        .unwrap(),
        cutoff
    );
}

#[test]
fn narrow_types_give_the_results_of_f64() {
    check(
        24,
        (1..150_usize, 2..20_usize, prop::sample::select(&[-0.5, 0.0, 0.5, 130.0, 300.0][..])),
        |(width, rows, threshold)| {
            let bytes = Array2::from_shape_fn((rows, width), |(row, column)| {
                [0_u8, 1, 131, 0, 255][(row * row + 3 * column) % 5]
            });
            let (params, labels) =
                (BernoulliNbParams::new().binarize(Some(threshold)), numbered(rows).targets);
            macro_rules! probabilities {
                ($records:expr) => {{
                    let data = DatasetBase::new($records, labels.clone());
                    params.fit(&data).unwrap().predict_proba(&data).unwrap()
                }};
            }
            let expected = probabilities!(bytes.mapv(f64::from));
            for found in [
                probabilities!(bytes.view()),
                probabilities!(bytes.mapv(u16::from)),
                probabilities!(bytes.mapv(u32::from)),
                probabilities!(bytes.mapv(i32::from)),
                probabilities!(bytes.t().as_standard_layout().into_owned().reversed_axes()),
            ] {
                assert_close(&found, &expected, 1e-12);
            }
            assert_close(
                &probabilities!(bytes.mapv(|byte| byte > 0)),
                &probabilities!(bytes.mapv(|byte| f64::from(byte.min(1)))),
                1e-12,
            );
        },
    );
    let refused = BernoulliNb::params()
        .binarize(None)
        .fit(&DatasetBase::new(array![[1_u8, 2]], array![true]));
    assert!(matches!(refused, Err(NaiveBayesError::InvalidValue { .. })));
}

#[test]
fn columns_out_of_place_are_refused() {
    let iris = linfa_datasets::iris();
    let (model, swapped) = (
        GaussianNb::params().fit(&iris).unwrap(),
        iris.clone().with_feature_names(iris.feature_names().iter().rev().cloned().collect()),
    );
    assert!(model.evaluate(&swapped).is_err() && model.predict_proba(&swapped).is_err());
}

#[test]
fn labels_alone_have_no_area_to_rank_or_to_test() {
    let (iris, folds) = (linfa_datasets::iris(), Folds::new(3));
    let comparison = Comparison::new()
        .ranked_by(Criterion::Auc)
        .with("labels", || folds.cross_validate_linfa(&GaussianNb::params(), &iris))
        .and_then(|own| own.with("ours", || folds.cross_validate(&GaussianNb::params(), &iris)))
        .unwrap();
    let last = comparison.standings().pop().unwrap();
    assert_eq!(last.model, "labels");
    assert!(last.criterion_value.is_nan() && last.p_value.is_nan() && !last.is_within_noise());
    assert!(comparison.to_string().ends_with("no probabilities"), "{comparison}");
}
