//! Small inputs whose answers are worked out by hand.

use linfa::prelude::*;
use linfa_tally::{text::Vectorizer, *};
use ndarray::{Array1, Array2, array, s};

use crate::common::*;

#[track_caller]
fn assert_proba<F: Family>(model: &NaiveBayes<F, &str>, query: &[f64], expected: &[f64]) {
    let row = Array2::from_shape_vec((1, query.len()), query.to_vec()).unwrap();
    assert_close(&model.predict_proba(&row).unwrap(), expected, 1e-12);
    assert_close(&model.predict_proba(sparse(&row)).unwrap(), expected, 1e-12);
    assert_close(&model.predict_log_proba(&row).unwrap().exp(), expected, 1e-12);
    assert_close(model.row_scorer().predict_proba(query).unwrap(), expected, 1e-12);
}

fn one_zero() -> Data<&'static str> {
    data(&[([1.0], "a"), ([0.0], "b")])
}

fn bernoulli(train: &Data<&'static str>) -> BernoulliNb<&'static str> {
    BernoulliNb::params().fit(train).unwrap()
}

#[test]
fn six_emails() {
    let mail = data(&[
        ([1., 0., 1., 1., 1., 0.], "spam"),
        ([0., 1., 0., 1., 0., 0.], "spam"),
        ([1., 0., 1., 0., 1., 0.], "spam"),
        ([0., 0., 1., 1., 1., 1.], "spam"),
        ([0., 1., 1., 1., 0., 0.], "ham"),
        ([0., 1., 0., 0., 1., 1.], "ham"),
    ]);
    let model = BernoulliNb::params().alpha(0.0).fit(&mail).unwrap();
    assert_close(&model.class_priors(), &[2. / 6., 4. / 6.], 1e-15);
    assert_close(
        &model.feature_probabilities(),
        &[0., 1., 0.5, 0.5, 0.5, 0.5, 0.5, 0.25, 0.75, 0.75, 0.75, 0.25],
        1e-15,
    );

    let words =
        Vectorizer::params().vocabulary(["password", "review", "send", "us", "your", "account"]);
    let query = words.fit([""]).unwrap().transform(["review us now"]);
    let encoded = [0., 1., 0., 1., 0., 0.];
    assert_eq!(query.as_csr().to_dense().row(0).to_vec(), encoded);
    assert_close(
        &model.joint_log_likelihood(&query).unwrap().exp(),
        &[2. / 6. / 16., 4. / 6. * 9. / 2048.],
        1e-15,
    );
    assert_proba(&model, &encoded, &[64. / 73., 9. / 73.]);
    assert_eq!(model.predict_proba(array![[1., 1., 0., 1., 0., 0.]]).unwrap(), array![[0., 1.]]);
    assert_proba(&bernoulli(&mail), &encoded, &[2187. / 3211., 1024. / 3211.]);
}

#[test]
fn wide_rows_do_not_underflow() {
    let model = bernoulli(&data(&[([1.0; 2000], "a"), ([0.0; 2000], "b")]));
    let query = Array2::from_shape_fn((1, 2000), |(_, column)| f64::from(column <= 1000));
    assert_close(&model.predict_proba(&query).unwrap(), &[0.8, 0.2], 1e-10);
}

#[test]
fn the_denominator_is_two_whatever_the_classes() {
    let model = bernoulli(&data(&[([1.0], "a"), ([0.0], "b"), ([0.0], "c")]));
    assert_close(&model.feature_probabilities(), &[2. / 3., 1. / 3., 1. / 3.], 1e-15);
}

#[test]
fn batches_are_smoothed_once_and_may_bring_classes() {
    let params = BernoulliNb::params();
    let twice =
        params.fit_with(Some(params.fit_with(None, &one_zero()).unwrap()), &one_zero()).unwrap();
    assert_close(&twice.feature_probabilities(), &[0.75, 0.25], 1e-15);
    assert_eq!(twice.feature_counts(), array![[2.0], [0.0]]);

    let mut model = bernoulli(&data(&[([1.0], "a"), ([0.0], "c")]));
    model.learn(&data(&[([1.0], "b")])).unwrap();
    assert_proba(&model, &[1.0], &[0.4, 0.4, 0.2]);
}

#[test]
fn the_threshold_applies_to_probabilities() {
    let model = bernoulli(&data(&[([3.0], "a"), ([0.0], "b")]));
    assert_proba(&model, &[0.1], &[2. / 3., 1. / 3.]);
    assert_proba(&model, &[5.0], &[2. / 3., 1. / 3.]);
}

#[test]
fn a_value_equal_to_the_threshold_is_absent_in_either_precision() {
    let params = BernoulliNb::params().binarize(Some(0.1));
    let single = params.fit(&Dataset::new(array![[0.1_f32], [0.2]], array!["a", "b"])).unwrap();
    assert_eq!(single, params.fit(&data(&[([0.1], "a"), ([0.2], "b")])).unwrap());
    assert_eq!(single.feature_counts(), array![[0.0], [1.0]]);
    assert_close(
        &[single.explain(array![[0.1_f32]], 0, &"a", &"b").unwrap().total],
        &[2_f64.ln()],
        1e-15,
    );
}

#[test]
fn no_smoothing_is_the_limit() {
    for alpha in [0.0, 1e-17, 5e-324] {
        assert_proba(
            &BernoulliNb::params().alpha(alpha).fit(&one_zero()).unwrap(),
            &[1.0],
            &[1.0, 0.0],
        );
    }
    let impossible = data(&[([1., 1., 0.], "a"), ([0., 0., 0.], "b"), ([0., 0., 1.], "b")]);
    let model = BernoulliNb::params().alpha(0.0).fit(&impossible).unwrap();
    assert_proba(&model, &[1., 0., 0.], &[2. / 3., 1. / 3.]);
    assert_eq!(
        model.joint_log_likelihood(array![[1., 0., 0.]]).unwrap(),
        Array2::from_elem((1, 2), f64::NEG_INFINITY)
    );
}

#[test]
fn endless_smoothing_leaves_the_prior() {
    let train = data(&[([1.0, 0.0], "a"), ([0.0, 1.0], "b"), ([0.0, 1.0], "b")]);
    assert_proba(
        &BernoulliNb::params().alpha(f64::MAX).fit(&train).unwrap(),
        &[1.0, 0.0],
        &[1. / 3., 2. / 3.],
    );
    assert_proba(
        &MultinomialNb::params().alpha(f64::MAX).fit(&train).unwrap(),
        &[1.0, 0.0],
        &[1. / 3., 2. / 3.],
    );
}

#[test]
fn a_prior_of_zero_outweighs_any_evidence() {
    let params =
        BernoulliNb::params().alpha(0.0).priors(Priors::Given(vec![("a", 0.0), ("b", 1.0)]));
    assert_proba(&params.fit(&one_zero()).unwrap(), &[1.0], &[0.0, 1.0]);
}

#[test]
fn missing_values_are_left_out() {
    let model = bernoulli(&data(&[([1., 1.], "a"), ([0., 0.], "b")]));
    assert_proba(&model, &[1.0, NAN], &[2. / 3., 1. / 3.]);
    assert_proba(&model, &[NAN, NAN], &[0.5, 0.5]);
    let model = bernoulli(&data(&[([1.0], "a"), ([NAN], "a"), ([NAN], "a"), ([0.0], "b")]));
    assert_close(&model.feature_probabilities(), &[2. / 3., 1. / 3.], 1e-15);
    assert_proba(&model, &[NAN], &[0.75, 0.25]);
}

#[test]
fn weights_are_copies() {
    assert_proba(
        &bernoulli(&one_zero().with_weights(array![100.0, 1.0])),
        &[1.0],
        &[5050. / 5067., 17. / 5067.],
    );
    let with_ghost = data(&[([1.0], "a"), ([0.0], "b"), ([f64::INFINITY], "c")])
        .with_weights(array![1.0, 1.0, 0.0]);
    assert_eq!(bernoulli(&with_ghost), bernoulli(&one_zero()));
    let mut strided = one_zero();
    strided.weights = array![1.0, 9.0, 1.0].slice_move(s![..;2]);
    assert_eq!(bernoulli(&strided), bernoulli(&one_zero()));
}

#[test]
fn ties_go_to_the_smallest_label() {
    for labels in [["b", "a"], ["a", "b"]] {
        assert_eq!(
            bernoulli(&data(&[([1.0], labels[0]), ([1.0], labels[1])])).predict(&array![[1.0]]),
            array!["a"]
        );
    }
    // The same terms in another order, so the sums differ in their last bits.
    for width in 2..40 {
        let rows = Array2::from_shape_fn((2 * width, width), |(row, column)| {
            f64::from(if row < width { column <= row } else { width - 1 - column <= row - width })
        });
        let model = bernoulli(&Dataset::new(
            rows,
            (0..2 * width).map(|row| if row < width { "b" } else { "a" }).collect(),
        ));
        assert_eq!(model.predict(&Array2::<f64>::ones((1, width))), array!["a"]);
        assert_eq!(
            model.predict_proba(Array2::<f64>::ones((1, width))).unwrap(),
            array![[0.5, 0.5]]
        );
    }
}

#[test]
fn one_class_no_features_and_no_queries() {
    let model = bernoulli(&data(&[([1.0], "a"), ([0.0], "a")]));
    assert_proba(&model, &[1.0], &[1.0]);
    assert_eq!(model.predict_proba(Array2::<f64>::zeros((0, 1))).unwrap().dim(), (0, 1));
    let empty = data(&[([], "a"), ([], "b"), ([], "b")]);
    assert_proba(&bernoulli(&empty), &[], &[1. / 3., 2. / 3.]);
    assert_proba(&MultinomialNb::params().fit(&empty).unwrap(), &[], &[1. / 3., 2. / 3.]);
    assert_proba(&GaussianNb::params().fit(&empty).unwrap(), &[], &[1. / 3., 2. / 3.]);
}

#[test]
fn a_negative_threshold_makes_unstored_zeros_present() {
    let (params, train) =
        (BernoulliNb::params().binarize(Some(-0.5)), data(&[([0.0], "a"), ([-1.0], "b")]));
    let model = params.fit(&as_sparse(&train)).unwrap();
    assert_eq!(model, params.fit(&train).unwrap());
    assert_proba(&model, &[0.0], &[2. / 3., 1. / 3.]);
    assert_proba(&model, &[-1.0], &[1. / 3., 2. / 3.]);
}

#[test]
fn an_explanation_names_its_features_and_sums_to_the_log_odds() {
    let model = bernoulli(&one_zero().with_feature_names(vec!["free"]));
    let explanation = model.explain(array![[1.0]], 0, &"a", &"b").unwrap();
    assert_eq!(explanation.features[0].name, "free");
    assert_close(
        &[explanation.prior, explanation.features[0].log_odds, explanation.total],
        &[0.0, 2_f64.ln(), 2_f64.ln()],
        1e-15,
    );
    assert_close(
        &[model.explain(array![[0.0]], 0, &"a", &"b").unwrap().total],
        &[-(2_f64.ln())],
        1e-15,
    );
}

#[test]
fn top_features_are_likelihood_ratios() {
    let model = bernoulli(&data(&[
        ([1., 1., 0.], "a"),
        ([1., 0., 0.], "a"),
        ([0., 0., 1.], "b"),
        ([0., 0., 1.], "b"),
    ]));
    let top = model.top_features(&"a", 5).unwrap();
    assert_eq!(top.iter().map(|feature| feature.column).collect::<Vec<_>>(), [0, 1]);
    assert_close(top.iter().map(|feature| &feature.log_odds), &[3_f64.ln(), 2_f64.ln()], 1e-12);
    let model = CategoricalNb::params().fit(&data(&[([7.0], "a"), ([9.0], "b")])).unwrap();
    assert_eq!(
        model
            .top_features(&"b", 5)
            .unwrap()
            .iter()
            .map(|feature| feature.value)
            .collect::<Vec<_>>(),
        [9.0]
    );
}

#[test]
fn any_label_type_and_whole_number_records() {
    let records = array![[1_usize], [0]];
    let predict = |labels: Array1<Option<String>>| {
        BernoulliNb::params().fit(&Dataset::new(records.clone(), labels)).unwrap().predict(&records)
    };
    assert_eq!(predict(array![Some("x".into()), None]), array![Some("x".into()), None]);
    let model = MultinomialNb::params()
        .fit(&Dataset::new(array![[3_usize, 0], [0, 3]], array![true, false]))
        .unwrap();
    assert_close(&model.feature_probabilities(), &[0.2, 0.8, 0.8, 0.2], 1e-15);
}

fn gaussian(train: &Data<&'static str>) -> GaussianNb<&'static str> {
    GaussianNb::params().fit(train).unwrap()
}

/// Long rows are counted in pieces. Column c holds c, 2c and 6c.
#[test]
fn gaussian_long_rows() {
    for width in [128, 129, 192, 203] {
        let records = Array2::from_shape_fn((3, width), |(row, c)| [1.0, 2.0, 6.0][row] * c as f64);
        let model = GaussianNb::params()
            .var_smoothing(0.0)
            .fit(&DatasetBase::new(records, array!["a", "a", "a"]))
            .unwrap();
        for column in 1..width {
            let size = column as f64;
            let found =
                [model.means()[(0, column)] / size, model.variances()[(0, column)] / size.powi(2)];
            assert_close(&found, &[3.0, 14.0 / 3.0], 1e-9);
        }
    }
}

#[test]
fn gaussian_far_queries() {
    let same = gaussian(&data(&[([0.0], "a"), ([2.0], "a"), ([0.0], "b"), ([2.0], "b")]));
    let wider = gaussian(&data(&[([0.0], "a"), ([2.0], "a"), ([-1.0], "b"), ([3.0], "b")]));
    for far in [1e9, -1e200, f64::MAX] {
        assert_proba(&same, &[far], &[0.5, 0.5]);
        assert_proba(&wider, &[far], &[0.0, 1.0]);
    }
}

#[test]
fn gaussian_without_spread() {
    let train = data(&[([1.0], "a"), ([2.0], "a"), ([9.0], "b")]);
    for floor in [1e-9, 0.0] {
        let model = GaussianNb::params().var_smoothing(floor).fit(&train).unwrap();
        assert_eq!(model.predict(&array![[9.0]]), array!["b"]);
        assert!(
            model
                .joint_log_likelihood(array![[9.0], [1.0]])
                .unwrap()
                .iter()
                .all(|score| score.is_finite())
        );
    }
    let constant = gaussian(&data(&[([5.0], "a"), ([5.0], "b"), ([5.0], "b")]));
    assert_proba(&constant, &[5.0], &[1. / 3., 2. / 3.]);
    assert_proba(&constant, &[6.0], &[1. / 3., 2. / 3.]);
    let unobserved = gaussian(&data(&[([NAN], "a"), ([1.0], "b"), ([5.0], "b")]));
    assert_proba(&unobserved, &[3.0], &[1. / 3., 2. / 3.]);
}

#[test]
fn gaussian_ignores_offsets_and_units() {
    let model = gaussian(&data(&[([1e9], "a"), ([1e9 + 1.0], "a")]));
    assert_eq!((model.means(), model.variances()), (array![[1e9 + 0.5]], array![[0.25]]));
    let iris = linfa_datasets::iris();
    let proba = |scale: f64| {
        let scaled =
            iris.clone().with_records(&iris.records * &array![scale, 1.0, 1.0 / scale, 1.0]);
        GaussianNb::params().fit(&scaled).unwrap().predict_proba(scaled.records()).unwrap()
    };
    assert_close(&proba(1e12), &proba(1.0), 1e-10);
}

#[test]
fn categorical_codes() {
    let model = CategoricalNb::params().fit(&data(&[([0.0], "a"), ([1.0], "b")])).unwrap();
    assert_proba(&model, &[2.0], &[0.5, 0.5]);
    assert_proba(&model, &[-0.0], &[2. / 3., 1. / 3.]);
    // K = 2: a has 3/4, and b, which observed one value, has 1/3.
    let model = CategoricalNb::params()
        .fit(&data(&[([1e15], "a"), ([1e15], "a"), ([-2.5], "b"), ([NAN], "b")]))
        .unwrap();
    assert_eq!(model.categories(0).unwrap(), [-2.5, 1e15]);
    assert_close(&[model.feature_log_likelihood(&"a", 0, 1e15).unwrap()], &[0.75_f64.ln()], 1e-15);
    assert_proba(&model, &[1e15], &[9. / 13., 4. / 13.]);
}

#[test]
fn complement_takes_priors() {
    let train = data(&[([2.0, 1.0], "a"), ([1.0, 2.0], "b")]);
    let params = ComplementNb::params().priors(Priors::Given(vec![("a", 0.99), ("b", 0.01)]));
    assert_proba(&params.fit(&train).unwrap(), &[1.0, 1.0], &[0.99, 0.01]);
    assert_close(
        &params.fit(&train).unwrap().feature_probabilities(),
        &[0.4, 0.6, 0.6, 0.4],
        1e-15,
    );
}

#[test]
fn huge_counts_in_a_query_stay_finite() {
    let model =
        MultinomialNb::params().fit(&data(&[([30.0, 0.0], "a"), ([0.0, 30.0], "b")])).unwrap();
    assert_proba(&model, &[f64::MAX, 1.0], &[1.0, 0.0]);
}

#[test]
fn mixed_is_the_product_of_its_parts_with_one_prior() {
    let train = data(&[
        ([1., 4., 3., 0., 0.], "a"),
        ([1., 4., 1., 0., 2.], "a"),
        ([0., 5., 0., 2., 1.], "b"),
        ([1., 5., 0., 0., 3.], "b"),
        ([0., 4., 0., 0., NAN], "b"),
    ]);
    let model = MixedNb::params()
        .bernoulli([0])
        .categorical([1])
        .multinomial([2, 3])
        .var_smoothing(0.0)
        .fit(&train)
        .unwrap();
    // The means are 1 and 2, and both variances are 1.
    let a = 2. / 5. * (3. / 4.) * (3. / 4.) * (5. / 6.);
    let b = 3. / 5. * (2. / 5.) * (2. / 5.) * (1. / 4.) * (-0.5_f64).exp();
    assert_proba(&model, &[1., 4., 1., 0., 1.], &[a / (a + b), b / (a + b)]);
}

#[test]
fn smoothing_can_change_without_counting_again() {
    let mut model = bernoulli(&one_zero());
    model.set_params(BernoulliNb::params().alpha(0.5)).unwrap();
    assert_proba(&model, &[1.0], &[0.75, 0.25]);
}

#[test]
fn bins_are_cut_where_the_classes_change() {
    // The middle third is one class, so there are three bins of 30 rows.
    let sizes = Array2::from_shape_fn((90, 1), |(row, _)| row as f64);
    let data = Dataset::new(sizes, (0..90).map(|row| row / 30 == 1).collect::<Array1<_>>());
    let (middle, outer) = (32.0 / 36.0 / 3.0, 2.0 / 66.0 * 2.0 / 3.0);
    for found in [
        BinnedNb::params().alpha(2.0).fit(&data).unwrap().predict_proba(array![[44.5]]),
        MixedNb::params().binned([0]).alpha(2.0).fit(&data).unwrap().predict_proba(array![[44.5]]),
    ] {
        assert_close(found.unwrap().column(1), &[middle / (middle + outer)], 1e-12);
    }
}

#[test]
fn robinson_takes_the_mean_log_odds_of_the_strong_words() {
    let mail = data(&[
        ([1., 0., 0.], "ham"),
        ([0., 1., 0.], "ham"),
        ([0., 0., 1.], "spam"),
        ([0., 0., 2.], "spam"),
        ([0., 1., 0.], "spam"),
    ]);
    let model = RobinsonNb::params().fit(&mail).unwrap();
    // With α = 0.05, a word of n messages of one class has odds of (n + 0.025) / 0.025 for it.
    // The second word is in half of the ham and a third of the spam, which is not strong.
    let expected = (81_f64.ln() - 41_f64.ln()) / 2.0;
    let found = model.predict_log_odds(array![[1.0, 1.0, 1.0]], &"spam").unwrap();
    assert_close(&found, &[expected], 1e-12);
}
