//! Composing with the rest of linfa, on linfa-datasets' wines.

use std::error::Error;

use linfa::{MultiClassModel, Platt, prelude::*};
use linfa_ensemble::EnsembleLearnerParams;
use linfa_preprocessing::linear_scaling::LinearScaler;
use linfa_tally::{BernoulliNb, GaussianNb};
use ndarray::Array1;
use rand::{SeedableRng, rngs::StdRng};

fn main() -> Result<(), Box<dyn Error>> {
    let mut random = StdRng::seed_from_u64(1);
    let (train, valid) = linfa_datasets::winequality().shuffle(&mut random).split_with_ratio(0.8);
    let report = |name: &str, predicted: Array1<usize>| {
        predicted
            .confusion_matrix(&valid)
            .map(|matrix| println!("{name:<28} accuracy {:.3}", matrix.accuracy()))
    };
    report("Gaussian", GaussianNb::params().fit(&train)?.predict(&valid))?;

    // After standard scaling, "present" means above the training mean.
    let scaler = LinearScaler::standard().fit(&train)?;
    let model = BernoulliNb::params().fit(&scaler.transform(train.clone()))?;
    report("scaled, then Bernoulli", model.predict(&scaler.transform(valid.records().clone())))?;

    let mut one_against_all = Vec::new();
    for (quality, dataset) in train.one_vs_all()? {
        one_against_all
            .push((quality, GaussianNb::params().fit(&dataset)?.into_probability(&true)?));
    }
    report("one against all", MultiClassModel::from_iter(one_against_all).predict(&valid))?;

    let bagging = EnsembleLearnerParams::new_fixed_rng(GaussianNb::params().for_ensemble(), random);
    report("bagged", bagging.ensemble_size(25).fit(&train)?.predict(&valid))?;

    // Naive Bayes is too sure of itself. Platt scaling mends that, on rows that it was not fitted on.
    let (fitting, calibration) = train.map_targets(|&quality| quality > 6).split_with_ratio(0.7);
    let model = GaussianNb::params().fit(&fitting)?;
    let calibrated = Platt::params().fit_with(model.clone().into_log_odds(&true)?, &calibration)?;
    let is_good: Vec<bool> = valid.targets().iter().map(|&quality| quality > 6).collect();
    let (raw, scaled): (Array1<Pr>, Array1<Pr>) =
        (model.into_probability(&true)?.predict(&valid), calibrated.predict(&valid));
    println!(
        "good wine or not: log loss {:.3}, and {:.3} after Platt scaling",
        raw.log_loss(&is_good[..])?,
        scaled.log_loss(&is_good[..])?
    );
    Ok(())
}
