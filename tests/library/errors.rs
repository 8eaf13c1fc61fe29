//! Bad input gets an error that names the value and the place, and changes nothing.

use std::fmt::Debug;

use linfa::prelude::*;
use linfa_tally::{validate::*, *};
use ndarray::{Array1, Array2, array};

use crate::common::*;

#[track_caller]
fn assert_says<T: Debug>(result: Result<T>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message:?} does not say {words:?}");
}

fn three() -> Data<&'static str> {
    data(&[([1.0, 0.0], "a"), ([0.0, 1.0], "b"), ([1.0, 1.0], "c")])
}

#[test]
fn rows_labels_and_weights() {
    let fit = |data: Data<&'static str>| BernoulliNb::params().fit(&data);
    assert!(matches!(fit(data::<2>(&[])), Err(NaiveBayesError::NoRows)));
    assert!(matches!(fit(three().with_weights(Array1::zeros(3))), Err(NaiveBayesError::NoRows)));
    assert_says(fit(three().with_targets(array!["a", "b"])), "expected 3 labels, found 2");
    assert_says(fit(three().with_weights(array![1.0])), "expected 3 weights, found 1");
    for weight in [-2.0, f32::NAN, f32::INFINITY] {
        assert_says(
            fit(three().with_weights(array![1.0, weight, 1.0])),
            &format!("row 1: found the weight {weight}"),
        );
    }
}

#[test]
fn parameters() {
    for value in [-1.0, NAN, f64::INFINITY] {
        assert_says(
            BernoulliNb::params().alpha(value).fit(&three()),
            &format!("alpha: found {value}"),
        );
        assert_says(
            GaussianNb::params().var_smoothing(value).fit(&three()),
            &format!("var_smoothing: found {value}"),
        );
    }
    assert_says(BernoulliNb::params().binarize(Some(NAN)).fit(&three()), "binarize: found NaN");
    assert_says(MixedNb::params().bernoulli([0]).categorical([0]).fit(&three()), "column 0 twice");
    assert_says(MixedNb::params().categorical([2]).fit(&three()), "found 2, expected less than 2");
}

#[test]
fn priors() {
    let fit = |priors: &[(&'static str, f64)]| {
        BernoulliNb::params().priors(Priors::Given(priors.to_vec())).fit(&three())
    };
    assert_close(
        &fit(&[("a", 0.7), ("b", 0.2), ("c", 0.1)]).unwrap().class_priors(),
        &[0.7, 0.2, 0.1],
        1e-15,
    );
    assert_close(
        &fit(&[("a", 0.3), ("b", 0.1), ("c", 0.1), ("later", 0.5)]).unwrap().class_priors(),
        &[0.6, 0.2, 0.2],
        1e-15,
    );
    assert_says(fit(&[("a", -0.5), ("b", 1.0), ("c", 0.5)]), "-0.5 for class \"a\"");
    assert_says(fit(&[("a", 0.5), ("b", 0.5)]), "none for class \"c\"");
    assert_says(fit(&[("a", 0.5), ("b", 0.5), ("c", 0.5)]), "a sum of 1.5");
    assert_says(fit(&[("a", 0.5), ("a", 0.5)]), "\"a\" twice");
}

fn invalid_values<F: Family>(all: &[Params<F, usize>]) {
    let clean =
        Dataset::new(Array2::ones((700, 70)), Array1::from_iter((0..700).map(|row| row % 2)));
    let model = all[0].fit(&clean).unwrap();
    for (column, value) in
        [(0, f64::INFINITY), (2, f64::NEG_INFINITY), (4, f64::INFINITY), (69, f64::NEG_INFINITY)]
    {
        let mut dirty = clean.clone();
        dirty.records[(650, column)] = value;
        dirty.records[(699, 1)] = value;
        let (place, by_column) = (
            format!("row 650, column {column}: found {value}"),
            dirty.records.t().as_standard_layout().into_owned().reversed_axes(),
        );
        assert_says(all[0].fit(&dirty), &place);
        assert_says(all[0].fit(&as_sparse(&dirty)), &place);
        assert_says(model.try_predict(&dirty.records), &place);
        assert_says(model.try_predict(&by_column), &place);
        assert_says(model.predict_proba(sparse(&dirty.records)), &place);
        assert_says(model.explain(&dirty.records, 650, &0, &1), &place);
        assert_says(interleaved().cross_validate(&all[0], &dirty), &place);
    }
    assert_says(
        model.try_predict(Array2::<f64>::ones((1, 3))),
        "70 features, but the records have 3",
    );
}
for_every_family!(invalid_values);

#[test]
fn a_negative_count_is_found_anywhere_in_a_column_major_table() {
    let clean = Array2::<f64>::ones((11, 19)).reversed_axes();
    let labels = Array1::from_iter((0..19).map(|row| row % 2));
    let model = MultinomialNb::params().fit(&Dataset::new(clean.clone(), labels)).unwrap();
    for (row, column) in ndarray::indices(clean.dim()) {
        let mut dirty = clean.clone();
        dirty[(row, column)] = -1.0;
        assert_says(model.try_predict(&dirty), &format!("row {row}, column {column}: found -1"));
    }
}

#[test]
fn values_outside_a_family() {
    let strict = BernoulliNb::params().binarize(None);
    assert_says(strict.fit(&data(&[([0.5], "a")])), "found 0.5, expected 0 or 1");
    let model = strict.fit(&data(&[([1.0], "a"), ([NAN], "b")])).unwrap();
    assert_says(model.try_predict(array![[2.0]]), "found 2, expected 0 or 1");
    assert_says(model.try_predict(sparse(&array![[2.0]])), "found 2, expected 0 or 1");

    let model =
        MultinomialNb::params().fit(&data(&[([3.0, 0.0], "a"), ([0.0, 3.0], "b")])).unwrap();
    assert_says(model.predict_proba(array![[-2.0, 0.0]]), "row 0, column 0: found -2");
    assert_says(ComplementNb::params().fit(&data(&[([-2.0], "a")])), "row 0, column 0: found -2");
    assert_says(
        GaussianNb::params().fit(&data(&[([1e200], "a"), ([-1e200], "b")])),
        "column 0 in class \"b\" are too large",
    );
}

#[test]
#[should_panic(expected = "2 features, but the records have 1")]
fn predict_panics_with_the_message_of_its_twin() {
    BernoulliNb::params().fit(&three()).unwrap().predict(&array![[1.0]]);
}

#[test]
fn folds_and_grids() {
    let validate = |folds: Folds| folds.cross_validate(&BernoulliNb::params(), &three());
    assert_says(validate(Folds::new(1)), "folds: found 1");
    assert_says(validate(Folds::new(4)), "found 4, expected at least 2 and at most the 3 rows");
    assert_says(validate(Folds::new(2).split(Split::Contiguous).repeats(2)), "repeats: found 2");
    assert_says(
        Folds::new(2).sweep(&GaussianNb::params(), &Grid::new().alphas([1.0]), &three()),
        "gaussian model has no such parameter",
    );
    assert_says(
        Folds::new(2).sweep(&BernoulliNb::params(), &Grid::new().alphas([1.0, -3.0]), &three()),
        "alpha: found -3",
    );
    assert_says(
        Folds::new(2).sweep(&BernoulliNb::params(), &Grid::new().alphas([]), &three()),
        "an empty list",
    );
    assert_says(validate(Folds::new(2)).unwrap().cutoff(&"a", 0.1), "found 3, expected 2");
}

#[test]
fn a_failed_update_leaves_the_model_as_it_was() {
    let params = BernoulliNb::params().priors(Priors::Given(vec![("a", 0.5), ("b", 0.5)]));
    let train = data(&[([0.0], "a"), ([1.0], "b")]).with_feature_names(vec!["free"]);
    let mut model = params.fit(&train).unwrap();
    assert_says(
        model.forget(&data(&[([1.0], "a")])),
        "never learned: the model has too little of column \"free\" in class \"a\"",
    );
    assert_says(model.forget(&data(&[([0.0], "b")])), "never learned");
    assert_says(model.forget(&data(&[([0.0], "c")])), "too little of class \"c\"");
    assert_says(model.forget(&train), "no rows");
    assert_says(model.learn(&data(&[([1.0], "a"), ([f64::INFINITY], "a")])), "row 1");
    assert_says(model.learn(&data(&[([1.0], "c")])), "none for class \"c\"");
    assert_says(model.learn(&three()), "1 features, but the records have 2");
    assert_says(
        model.learn(&train.clone().with_feature_names(vec!["other"])),
        "\"free\" and \"other\"",
    );
    assert_says(model.merge(&params.clone().binarize(Some(0.5)).fit(&train).unwrap()), "Some(0.5)");
    assert_says(
        model.merge(&BernoulliNb::params().fit(&three()).unwrap()),
        "number of features: 1 and 2",
    );
    assert_says(model.set_params(BernoulliNb::params().binarize(None)), "None");
    assert_eq!(model, params.fit(&train).unwrap());
}

#[test]
fn forgetting_an_outlier_is_refused() {
    let train = data(&[([1.1], "a"), ([2.3], "a"), ([1e10], "a"), ([5.0], "b"), ([6.0], "b")]);
    let mut model = GaussianNb::params().fit(&train).unwrap();
    assert!(matches!(
        model.forget(&data(&[([1e10], "a")])),
        Err(NaiveBayesError::PrecisionLost { .. })
    ));
    assert_says(model.forget(&data(&[([50.0], "b")])), "never learned");
    assert_eq!(model, GaussianNb::params().fit(&train).unwrap());
    let mut model = MultinomialNb::params().fit(&data(&[([3.0], "a"), ([1e18], "a")])).unwrap();
    assert!(matches!(
        model.forget(&data(&[([1e18], "a")])),
        Err(NaiveBayesError::PrecisionLost { .. })
    ));
}

#[test]
fn single_rows_are_checked() {
    let model = BernoulliNb::params().fit(&three()).unwrap();
    let mut scorer = model.row_scorer();
    assert_says(scorer.predict(&[1.0]), "2 features");
    assert_says(scorer.predict(&[1.0, f64::INFINITY]), "column 1: found inf");
    assert_says(scorer.predict_sparse(&[2], &[1.0]), "found 2, expected less than 2");
    assert_says(scorer.predict_sparse(&[1, 1], &[1.0, 1.0]), "ascending order");
    assert_says(scorer.predict_sparse(&[1], &[1.0, 1.0]), "expected 1 values, found 2");
    assert_says(model.explain(array![[1.0, 0.0]], 0, &"a", &"z"), "unknown class \"z\"");
    assert_says(model.explain(array![[1.0, 0.0]], 1, &"a", &"b"), "row: found 1");
}

#[test]
fn loading_checks_the_model() {
    let model =
        BernoulliNb::params().fit(&Dataset::new(array![[1.0], [0.0]], array![0_usize, 1])).unwrap();
    let json = serde_json::to_string(&model).unwrap();
    for (from, to, words) in [
        ("\"alpha\":1.0", "\"alpha\":-1.0", "alpha: found -1"),
        ("[[1.0],[0.0]]", "[[2.0],[0.0]]", "impossible"),
        ("[[1.0],[0.0]]", "[[1.0],[]]", "does not match"),
        ("\"features\":1", "\"features\":99999999999999", "does not match"),
        ("\"classes\":[0,1]", "\"classes\":[1,0]", "ascending"),
        ("\"class_weights\":[1.0,1.0]", "\"class_weights\":[1.0,0.0]", "weight 0"),
        ("bernoulli", "gaussian", "a gaussian model"),
    ] {
        assert!(json.contains(from), "{json}");
        let message = serde_json::from_str::<BernoulliNb<usize>>(&json.replace(from, to))
            .unwrap_err()
            .to_string();
        assert!(message.contains(words), "{message}");
    }
}
