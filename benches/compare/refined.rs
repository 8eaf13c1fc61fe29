//! Refinement on public tables, beside scikit-learn's forest and boosting.

use std::{collections::BTreeMap, path::Path};

use linfa::prelude::*;
use linfa_tally::{
    BernoulliNb, MixedNb,
    classifier::{Experiment, Recipe},
    input::{Input, ReadOptions, read_table},
    validate::{Folds, Split},
};
use rand::Rng;

use crate::{
    Outcome, data, python,
    timing::{head, job, ms, once, race},
};

#[derive(Clone, Copy, Default, serde::Deserialize)]
struct Scores {
    accuracy: f64,
    log_loss: f64,
    fit: f64,
    predict: f64,
}

/// The share of the commonest class, and the scores of the command's default and refined models.
fn ours(path: &Path) -> Outcome<(f64, [Scores; 2])> {
    let folds = Folds::new(5).split(Split::Interleaved);
    let mut majority = 0.0;
    let mut scores = [Scores::default(); 2];
    for (scores, refine) in scores.iter_mut().zip([false, true]) {
        let experiment = Experiment::read(
            &mut Input::open(path, ReadOptions::new())?,
            &Recipe::new().refine(refine),
        )?;
        let summary = experiment.cross_validate(&folds)?.summary();
        (majority, scores.accuracy, scores.log_loss) =
            (summary.majority_accuracy, summary.scores.accuracy(), summary.scores.log_loss());
    }
    let table = read_table(path)?;
    let categories =
        (0..table.columns.len()).filter(|&column| !table.columns[column].categories.is_empty());
    let params = MixedNb::params().categorical(categories).refined();
    for (train, held_out) in folds.datasets(&table.dataset)? {
        let (model, fit) = once(|| params.fit(&train));
        let model = model?;
        scores[1].fit += fit;
        scores[1].predict += once(|| model.predict_proba(&held_out).expect("the table is valid")).1;
    }
    Ok((majority, scores))
}

pub fn tables() -> Outcome {
    let folder = tempfile::tempdir()?;
    let Some(printed) = python::script("tables.py", &[&folder.path().to_string_lossy()])? else {
        println!("This section needs benches/run.");
        return Ok(());
    };
    let (peers, mut rows): (BTreeMap<String, [Scores; 2]>, _) =
        (serde_json::from_slice(&printed)?, Vec::new());
    head(&["Table", "Commonest class", "Plain", "Refined", "Forest", "Boosting"]);
    let line = |name: &str, majority: f64, scores: [Scores; 4]| {
        let cells =
            scores.map(|scores| format!("{:.1} ({:.3})", 100.0 * scores.accuracy, scores.log_loss));
        println!("| {name} | {:.1} | {} |", 100.0 * majority, cells.join(" | "));
    };
    for (name, [forest, boosting]) in peers {
        let (majority, [plain, refined]) = ours(&folder.path().join(format!("{name}.csv")))?;
        line(&name, majority, [plain, refined, forest, boosting]);
        rows.push((majority, [plain, refined, forest, boosting]));
    }
    let count = rows.len() as f64;
    let totals = [0, 1, 2, 3].map(|model| {
        let sum = |of: fn(&Scores) -> f64| rows.iter().map(|row| of(&row.1[model])).sum::<f64>();
        Scores {
            accuracy: sum(|own| own.accuracy) / count,
            log_loss: sum(|own| own.log_loss) / count,
            fit: sum(|own| own.fit),
            predict: sum(|own| own.predict),
        }
    });
    line("**mean**", rows.iter().map(|row| row.0).sum::<f64>() / count, totals);
    println!();
    head(&["All tables and folds", "Refined, ms", "Lead over the forest", "Lead over boosting"]);
    for (name, [_, ours, forest, boosting]) in
        [("Fit", totals.map(|own| own.fit)), ("Predict", totals.map(|own| own.predict))]
    {
        println!("| {name} | {} | {:.1}× | {:.1}× |", ms(ours), forest / ours, boosting / ours);
    }
    Ok(())
}

pub fn run() -> Outcome {
    let spambase = data::spambase();
    let folds = Folds::new(10).split(Split::Interleaved);
    head(&["Refined model", "Accuracy", "Log loss"]);
    let line = |name: &str, scores: &linfa_tally::validate::Scores| {
        println!("| {name} | {:.4} | {:.4} |", scores.accuracy(), scores.log_loss())
    };
    line(
        "Spambase, presence",
        folds.cross_validate(&BernoulliNb::params().refined(), &spambase)?.scores(),
    );
    line(
        "Spambase, frequencies",
        folds.cross_validate(&MixedNb::params().refined(), &spambase)?.scores(),
    );
    let mut random = data::random();
    for (rows, width) in [(200, 50), (2_000, 20)] {
        let noise = Dataset::new(
            ndarray::Array2::from_shape_fn((rows, width), |_| random.r#gen::<f64>()),
            (0..rows).map(|_| random.gen_bool(0.3)).collect(),
        );
        let summary = folds.cross_validate(&MixedNb::params().refined(), &noise)?.summary();
        let base: f64 = [summary.majority_accuracy, 1.0 - summary.majority_accuracy]
            .iter()
            .map(|share| -share * share.ln())
            .sum();
        line(
            &format!("Random labels, {rows} × {width}; the base rate's log loss is {base:.4}"),
            &summary.scores,
        );
    }
    let [small, large] = [100_000, 1_000_000].map(|rows| data::single(&data::tall(rows)));
    let fit =
        |table| job(move || MixedNb::params().refined().fit(table).expect("the table is valid"));
    let [small, large] = race(&[fit(&small), fit(&large)]);
    println!(
        "\nA fit of 1,000,000 × 48 takes {} ms, {:.1}× the time of 100,000 rows.",
        ms(large),
        large / small
    );
    Ok(())
}
