//! Fold by fold against linfa-bayes.

use linfa::prelude::*;
use linfa_tally::{BernoulliNb, Family, GaussianNb, MultinomialNb, NaiveBayes, validate::Folds};
use ndarray::{Array1, ArrayView1, ArrayView2};

use crate::common::*;

/// Each data set with a threshold that splits its values. The rows are interleaved, because
/// linfa's folds are contiguous and the files are sorted by label.
fn datasets() -> [(Data, f64); 3] {
    let mix =
        |data: &Data| select(data, (0..7).flat_map(|start| (start..data.nsamples()).step_by(7)));
    let wine = linfa_datasets::winequality();
    [(mix(&table("spambase").dataset), 0.0), (mix(&wine), 2.5), (mix(&linfa_datasets::iris()), 3.0)]
}

/// `prepare` is for linfa-bayes' `predict_proba`, which does not apply the threshold.
fn compare<F: Family>(
    ours: &NaiveBayes<F, usize>,
    theirs: &impl for<'a> linfa_bayes::NaiveBayes<'a, f64, usize>,
    valid: ArrayView2<f64>,
    prepare: impl Fn(f64) -> f64,
) {
    let (prepared, mut labels) = (valid.mapv(prepare), Array1::zeros(valid.nrows()));
    theirs.predict_inplace(&prepared, &mut labels);
    assert_eq!(ours.predict(&valid), labels);
    let (expected, found) =
        (theirs.predict_proba(prepared.view()).0, ours.predict_proba(valid).unwrap());
    // It exponentiates before it normalises, so unlikely rows underflow there.
    let scores = ours.joint_log_likelihood(valid).unwrap();
    let likely: Vec<usize> = (0..valid.nrows())
        .filter(|&row| scores.row(row).iter().any(|&score| score > -650.0))
        .collect();
    assert!(10 * likely.len() > 9 * valid.nrows());
    likely.into_iter().for_each(|row| assert_close(found.row(row), expected.row(row), 1e-10));
}

/// Compares through our splitter, `fold` and `iter_fold`.
macro_rules! assert_agree {
    ($data:expr, $ours:expr, $theirs:expr, $prepare:expr) => {{
        for (train, valid) in Folds::new(4).datasets(&$data).unwrap().chain($data.fold(3)) {
            compare(
                &$ours.fit(&train).unwrap(),
                &$theirs.fit(&train).unwrap(),
                valid.records.view(),
                $prepare,
            );
        }
        for ((ours, theirs), valid) in
            $data.iter_fold(3, |train| ($ours.fit(train).unwrap(), $theirs.fit(train).unwrap()))
        {
            compare(&ours, &theirs, valid.records, $prepare);
        }
    }};
}

#[test]
fn bernoulli() {
    for (mut data, threshold) in datasets() {
        let (ours, theirs) = (
            BernoulliNb::params().binarize(Some(threshold)),
            linfa_bayes::BernoulliNb::params().binarize(Some(threshold)),
        );
        assert_agree!(data, ours, theirs, |value| f64::from(value > threshold));
    }
}

#[test]
fn multinomial() {
    for (mut data, _) in datasets() {
        assert_agree!(
            data,
            MultinomialNb::params().alpha(0.5),
            linfa_bayes::MultinomialNb::params().alpha(0.5),
            |value| value
        );
    }
}

#[test]
fn gaussian_with_the_shared_floor() {
    for (mut data, _) in datasets() {
        assert_agree!(
            data,
            GaussianNb::params().shared_variance_floor(true),
            linfa_bayes::GaussianNb::params(),
            |value| value
        );
    }
}

#[test]
fn cross_validate_single_takes_our_parameters_unchanged() {
    let accuracy = |predicted: &Array1<usize>, truth: &ArrayView1<usize>| {
        Ok(predicted.confusion_matrix(truth)?.accuracy())
    };
    for (mut data, threshold) in datasets() {
        let ours =
            [0.1, 10.0].map(|alpha| BernoulliNb::params().alpha(alpha).binarize(Some(threshold)));
        let theirs = [0.1, 10.0]
            .map(|alpha| linfa_bayes::BernoulliNb::params().alpha(alpha).binarize(Some(threshold)));
        assert_eq!(
            data.cross_validate_single(3, &ours, accuracy).unwrap(),
            data.cross_validate_single(3, &theirs, accuracy).unwrap()
        );
    }
}
