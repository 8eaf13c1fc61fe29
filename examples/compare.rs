//! Our plain and refined models beside linfa-bayes, linfa-logistic and linfa-trees, on the same folds.
//! An argument names an SVG file for the figure of Spambase.

use linfa::prelude::*;
use linfa_logistic::MultiLogisticRegression;
use linfa_preprocessing::linear_scaling::LinearScaler;
use linfa_tally::{
    BernoulliNb, GaussianNb, MixedNb, Result,
    input::read_table,
    report,
    validate::{Answers, Comparison, Folds},
};
use linfa_trees::DecisionTree;
use ndarray::Ix1;

type Data = Dataset<f64, usize, Ix1>;

/// Adds the contenders that suit any table of numbers.
fn against_others(
    comparison: Comparison<usize>,
    folds: Folds,
    data: &Data,
) -> Result<Comparison<usize>> {
    comparison
        .with("linfa-tally, refined", || folds.cross_validate(&MixedNb::params().refined(), data))?
        .with("linfa-trees", || {
            folds.cross_validate_linfa(&DecisionTree::params().max_depth(Some(10)), data)
        })?
        .with("linfa-logistic", || {
            // The scaler is fitted inside each fold, so it never sees a held-out row.
            folds.cross_validate_with(data, |train, held_out| {
                let scaler = LinearScaler::standard().fit(&train)?;
                let model = MultiLogisticRegression::new().fit(&scaler.transform(train))?;
                Ok(Answers::probabilities(
                    model.classes(),
                    model.predict_probabilities(&scaler.transform(held_out)),
                ))
            })
        })
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folds = Folds::new(10);
    let mail = read_table(concat!(env!("CARGO_MANIFEST_DIR"), "/data/spambase.csv"))?.dataset;
    let plain = Comparison::new()
        .with("linfa-tally, plain", || folds.cross_validate(&BernoulliNb::params(), &mail))?
        .with("linfa-bayes", || {
            folds.cross_validate_linfa(&linfa_bayes::BernoulliNb::params(), &mail)
        })?;
    let comparison = against_others(plain, folds, &mail)?;
    println!("Spambase\n{comparison}");
    if let Some(path) = std::env::args_os().nth(1) {
        std::fs::write(path, report::comparison_figure(&comparison)?)?;
    }

    for (name, data) in
        [("Iris", linfa_datasets::iris()), ("Wine quality", linfa_datasets::winequality())]
    {
        let plain = Comparison::new()
            .with("linfa-tally, plain", || folds.cross_validate(&GaussianNb::params(), &data))?
            .with("linfa-bayes", || {
                folds.cross_validate_linfa(&linfa_bayes::GaussianNb::params(), &data)
            })?;
        println!("\n{name}\n{}", against_others(plain, folds, &data)?);
    }
    Ok(())
}
