//! Tuning and leave-one-out, beside refitting.

use linfa::prelude::*;
use linfa_tally::{
    BernoulliNb, CategoricalNb, Family, Params,
    validate::{Folds, Grid, Split},
};
use ndarray::{Array1, ArrayView1, Axis};

use crate::{
    Outcome,
    data::{self, Table},
    timing::{head, job, ms, race, race_alone},
};

pub fn run() -> Outcome {
    head(&["Work", "Ours, ms", "Baseline, ms", "Ratio", "One thread: ours, ms", "Ratio"]);
    sweep()?;
    let tall = data::tall(1_000_000);
    let plain = BernoulliNb::params;
    against_one_fit("Tall, 10 folds", &tall, &plain(), |params| {
        Folds::new(10).cross_validate(params, &tall)
    });
    against_one_fit("Tall, 10 folds × 13 α", &tall, &plain(), |params| {
        Folds::new(10).sweep(params, &Grid::new(), &tall)
    });
    leave_one_out("Tall", &tall, plain());
    let weighted = tall
        .clone()
        .with_weights((0..tall.nsamples()).map(|row| 0.5 + (row % 1_000) as f32 / 500.0).collect());
    leave_one_out("Tall, weighted", &weighted, plain());
    leave_one_out(
        "Wide, categorical",
        &data::binary(60_000, 784, 10, 0.2),
        CategoricalNb::params(),
    );
    Ok(())
}

fn sweep() -> Outcome {
    // linfa's folds are contiguous and drop the remainder: interleave the rows, and keep 4,600.
    let spambase = data::spambase();
    let order = (0..4600).map(|row| row % 460 * 10 + row / 460).collect::<Vec<_>>();
    let table = Dataset::new(
        spambase.records.select(Axis(0), &order),
        spambase.targets.select(Axis(0), &order),
    );
    let ours = || {
        Folds::new(10).split(Split::Contiguous).sweep(&BernoulliNb::params(), &Grid::new(), &table)
    };
    let trials = ours()?.trials().to_vec();
    let alphas = trials.iter().filter_map(|trial| trial.setting.alpha);
    let models: Vec<_> =
        alphas.map(|alpha| linfa_bayes::BernoulliNb::params().alpha(alpha)).collect();
    let accuracy = |predicted: &Array1<usize>, truth: &ArrayView1<usize>| {
        Ok(predicted.iter().zip(truth).filter(|(predicted, truth)| predicted == truth).count()
            as f64
            / truth.len() as f64)
    };
    let theirs = || -> linfa_bayes::Result<Array1<f64>> {
        table.clone().cross_validate_single(10, &models, accuracy)
    };
    if trials
        .iter()
        .zip(theirs()?)
        .any(|(trial, theirs)| (trial.scores.mean_accuracy() - theirs).abs() > 1e-12)
    {
        return Err("linfa-bayes gives other accuracies".into());
    }
    let jobs = [job(ours), job(theirs)];
    let [ours, theirs] = race(&jobs);
    let [ours_alone, theirs_alone] = race_alone(&jobs);
    println!(
        "| Spambase, 10 folds × 13 α, against linfa-bayes | {} | {} | {:.0}× faster | {} | {:.0}× faster |",
        ms(ours),
        ms(theirs),
        theirs / ours,
        ms(ours_alone),
        theirs_alone / ours_alone
    );
    Ok(())
}

fn leave_one_out<F: Family>(name: &str, table: &Table, params: Params<F, usize>) {
    against_one_fit(&format!("{name}, leave-one-out"), table, &params, |params| {
        Folds::leave_one_out().cross_validate(params, table)
    });
}

fn against_one_fit<F: Family, T>(
    name: &str,
    table: &Table,
    params: &Params<F, usize>,
    work: impl Fn(&Params<F, usize>) -> linfa_tally::Result<T> + Sync,
) {
    let jobs = [
        job(|| work(params).expect("the table is valid")),
        job(|| {
            params
                .fit(table)
                .and_then(|model| model.predict_proba(table))
                .expect("the table is valid")
        }),
    ];
    let [ours, baseline] = race(&jobs);
    let [alone, baseline_alone] = race_alone(&jobs);
    println!(
        "| {name}, against one fit and `predict_proba` | {} | {} | {:.1}× the cost | {} | {:.1}× the cost |",
        ms(ours),
        ms(baseline),
        ours / baseline,
        ms(alone),
        alone / baseline_alone
    );
}
