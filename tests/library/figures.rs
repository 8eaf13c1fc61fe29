//! Figures are well-formed SVG that says what it should, whatever the names in it.

use linfa::prelude::*;
use linfa_tally::{
    BernoulliNb,
    report::{self, Parameter},
    validate::{Folds, Grid},
};

use crate::common::*;

/// The texts of a figure, after checking that each is anchored on the page.
fn texts(svg: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(svg).unwrap();
    let number =
        |node: roxmltree::Node, name| node.attribute(name).unwrap().parse::<f64>().unwrap();
    let root = document.root_element();
    assert!(
        !svg.contains("NaN") && document.descendants().all(|node| !node.has_tag_name("script"))
    );
    let texts = document.descendants().filter(|node| node.has_tag_name("text"));
    let texts = texts.inspect(|&text| {
        assert!(
            (0.0..number(root, "width")).contains(&number(text, "x"))
                && (0.0..number(root, "height")).contains(&number(text, "y"))
        )
    });
    texts.map(|text| text.text().unwrap_or_default().trim().to_string()).collect()
}

#[track_caller]
fn assert_shows(svg: linfa_tally::Result<String>, expected: &[&str]) {
    let texts = texts(&svg.unwrap());
    expected.iter().for_each(|text| {
        assert!(texts.contains(&text.to_string()), "{text:?} is not among {texts:?}")
    });
}

#[test]
fn spambase() {
    let (mail, params) = (table("spambase").dataset, BernoulliNb::params());
    let (evaluation, sweep) = (
        interleaved().cross_validate(&params, &mail).unwrap(),
        interleaved().sweep(&params, &Grid::new(), &mail).unwrap(),
    );
    assert_shows(
        report::sweep_figure(&sweep, Parameter::Alpha),
        &[
            "α (log scale)",
            "0.001",
            "10",
            "accuracy",
            "squared loss",
            "best: α = 0.5, accuracy 0.8778",
        ],
    );
    assert!(report::sweep_figure(&sweep, Parameter::VarSmoothing).is_err());
    assert_shows(
        report::confusion_figure(&evaluation.summary()),
        &["2582", "206", "358", "1455", "true class", "predicted class"],
    );
    assert_shows(
        report::roc_figure(&evaluation),
        &["ROC curve: area 0.946", "false positive rate"],
    );
    assert_shows(
        report::reliability_figure(&evaluation),
        &["predicted probability", "observed share"],
    );
    assert_shows(
        report::features_figure(&[(
            "spam",
            params.fit(&mail).unwrap().top_features(&1, 3).unwrap(),
        )]),
        &["remove", "for class spam"],
    );
}

#[test]
fn hostile_names_and_flat_scores() {
    let (evil, control) = ("<script>&\"", "a\u{1}b");
    let rows = data(&[([1.0], evil), ([1.0], evil), ([0.0], control), ([0.0], control)])
        .with_feature_names(vec![evil]);
    let (folds, params) = (Folds::leave_one_out(), BernoulliNb::params().alpha(0.0));
    let evaluation = folds.cross_validate(&params, &rows).unwrap();
    assert_shows(report::confusion_figure(&evaluation.summary()), &[evil, "a\u{fffd}b"]);
    assert_shows(report::roc_figure(&evaluation), &["class a\u{fffd}b"]);
    assert_shows(
        report::features_figure(&[(
            evil,
            params.fit(&rows).unwrap().top_features(&evil, 1).unwrap(),
        )]),
        &[evil, "inf"],
    );
    for alphas in [&[0.0][..], &[0.0, 0.01, 0.1]] {
        let sweep = folds.sweep(&params, &Grid::new().alphas(alphas.to_vec()), &rows).unwrap();
        assert_shows(report::sweep_figure(&sweep, Parameter::Alpha), &["0", "accuracy"]);
    }
}
