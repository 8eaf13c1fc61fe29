//! With the rest of linfa.

use linfa::{MultiClassModel, Platt, prelude::*};
use linfa_ensemble::EnsembleLearnerParams;
use linfa_preprocessing::{
    CountVectorizer, linear_scaling::LinearScaler, tf_idf_vectorization::TfIdfVectorizer,
};
use linfa_tally::{BernoulliNb, GaussianNb, MultinomialNb, SparseRows, text::Vectorizer};
use ndarray::{Array1, Array2, Axis, array};
use rand::{SeedableRng, rngs::SmallRng};

use crate::common::*;

#[test]
fn after_a_scaler() {
    let iris = linfa_datasets::iris();
    let scaled = LinearScaler::standard().fit(&iris).unwrap().transform(iris.clone());
    let above_mean = (&iris.records - &iris.records.mean_axis(Axis(0)).unwrap())
        .mapv(|gap| f64::from(gap > 0.0));
    let by_hand = iris.clone().with_records(above_mean);
    assert_eq!(
        BernoulliNb::params().fit(&scaled).unwrap().predict(&scaled),
        linfa_bayes::BernoulliNb::params().fit(&by_hand).unwrap().predict(&by_hand)
    );
}

#[test]
fn inside_a_multi_class_model() {
    let iris = linfa_datasets::iris();
    let (mut ours, mut probabilities) = (Vec::new(), Array2::zeros((150, 3)));
    for (label, dataset) in iris.one_vs_all().unwrap() {
        ours.push((
            label,
            GaussianNb::params()
                .shared_variance_floor(true)
                .fit(&dataset)
                .unwrap()
                .into_probability(&true)
                .unwrap(),
        ));
        let theirs = linfa_bayes::GaussianNb::params().fit(&dataset).unwrap();
        probabilities.column_mut(label).assign(
            &linfa_bayes::NaiveBayes::predict_proba(&theirs, iris.records.view()).0.column(1),
        );
    }
    let expected = probabilities
        .map_axis(Axis(1), |row| (0..3).max_by(|&a, &b| row[a].total_cmp(&row[b])).unwrap());
    assert_eq!(MultiClassModel::from_iter(ours).predict(&iris), expected);
}

#[test]
fn under_platt_and_as_pr() {
    let mail = table("spambase").dataset.map_targets(|&label| label == 1);
    let (train, valid) = interleaved().datasets(&mail).unwrap().next().unwrap();
    let (model, truth) = (BernoulliNb::params().fit(&train).unwrap(), valid.targets.to_vec());
    let raw: Array1<Pr> = model.clone().into_probability(&true).unwrap().predict(&valid);
    assert_close(
        &raw.map(|&probability| f64::from(*probability)),
        model.predict_proba(&valid.records).unwrap().column(1),
        1e-7,
    );
    let calibrated: Array1<Pr> = Platt::params()
        .fit_with(model.into_log_odds(&true).unwrap(), &train)
        .unwrap()
        .predict(&valid);
    assert!(calibrated.log_loss(&truth[..]).unwrap() < 0.8 * raw.log_loss(&truth[..]).unwrap());
    assert!(calibrated.roc(&truth[..]).unwrap().area_under_curve() > 0.9);
}

#[test]
fn bagged_by_linfa_ensemble() {
    let iris = linfa_datasets::iris();
    let bagging = EnsembleLearnerParams::new_fixed_rng(
        GaussianNb::params().for_ensemble(),
        SmallRng::seed_from_u64(1),
    );
    let ensemble = bagging.ensemble_size(15).fit(&iris).unwrap();
    assert_ne!(ensemble.models[0], ensemble.models[1]);
    assert!(ensemble.predict(&iris).confusion_matrix(&iris).unwrap().accuracy() > 0.9);
    assert!(matches!(
        GaussianNb::params().var_smoothing(-1.0).for_ensemble().fit(&iris),
        Err(Error::Parameters(_))
    ));
}

#[test]
fn a_refined_model_goes_wherever_a_plain_one_does() {
    // The class is two bits that each say nothing alone, so no plain model beats guessing.
    let bits = Array2::from_shape_fn((400, 2), |(row, bit)| (row >> bit & 1) as f64);
    let data = Dataset::new(bits, Array1::from_shape_fn(400, |row| (row ^ row >> 1) & 1));
    let params = BernoulliNb::params().refined();
    let model = params.fit(&data).unwrap();

    let of_one: Array1<Pr> = model.clone().into_probability(&1).unwrap().predict(&data);
    let expected = model.predict_proba(&data).unwrap();
    assert_close(&of_one.map(|&probability| f64::from(*probability)), expected.column(1), 1e-7);
    let log_odds: Array1<f64> = model.clone().into_log_odds(&1).unwrap().predict(&data);
    assert_eq!(log_odds.mapv(|odds| usize::from(odds > 0.0)), data.targets);

    let against_all = [0, 1].map(|class| (class, model.clone().into_probability(&class).unwrap()));
    assert_eq!(MultiClassModel::from_iter(against_all).predict(&data), data.targets);

    let iris = linfa_datasets::iris();
    let members = GaussianNb::params().refined().for_ensemble();
    let bagging = EnsembleLearnerParams::new_fixed_rng(members, SmallRng::seed_from_u64(1));
    let ensemble = bagging.ensemble_size(5).fit(&iris).unwrap();
    assert!(!ensemble.models[0].effects().is_empty());
    assert!(ensemble.predict(&iris).confusion_matrix(&iris).unwrap().accuracy() > 0.9);

    let mut learned = model.clone();
    learned.learn(&data).unwrap();
    assert_eq!(params.fit_with(Some(model), &data).unwrap(), learned);
}

#[test]
fn on_the_output_of_linfa_vectorizers() {
    let (mail, labels) = (
        array!["win free money money", "free prize", "lunch at noon", "meeting at noon"],
        array![true, true, false, false],
    );
    let counts =
        SparseRows::new(CountVectorizer::params().fit(&mail).unwrap().transform(&mail).unwrap());
    let theirs = MultinomialNb::params().fit(&DatasetBase::new(&counts, &labels)).unwrap();
    let ours = MultinomialNb::params()
        .on_text(Vectorizer::params())
        .fit(&DatasetBase::new(mail.view(), &labels))
        .unwrap();
    assert_close(
        &theirs.predict_proba(&counts).unwrap(),
        &ours.predict_proba(&mail).unwrap(),
        1e-12,
    );

    let weights = TfIdfVectorizer::default().fit(&mail).unwrap().transform(&mail).unwrap();
    let dense = Dataset::new(weights.to_dense(), labels.clone());
    let by_column =
        DatasetBase::new(SparseRows::new(weights.map(|&weight| weight as f32).to_csc()), labels);
    let expected = linfa_bayes::NaiveBayes::predict_proba(
        &linfa_bayes::MultinomialNb::params().fit(&dense).unwrap(),
        dense.records.view(),
    )
    .0;
    assert_close(
        &MultinomialNb::params()
            .fit(&by_column)
            .unwrap()
            .predict_proba(&by_column.records)
            .unwrap(),
        &expected,
        1e-6,
    );
}
