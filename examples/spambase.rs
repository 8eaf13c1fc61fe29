//! Cross-validates our spam filter, plain and refined, and linfa-bayes' on the same folds of Spambase.

use std::{error::Error, path::PathBuf, process::ExitCode};

use clap::Parser;
use linfa::prelude::*;
use linfa_tally::{
    BernoulliNb, MixedNb,
    input::read_table,
    validate::{Comparison, Folds, Grid, Scores, Split},
};

/// Cross-validates linfa-tally's Bernoulli model and linfa-bayes' on the same folds.
#[derive(Parser)]
struct Options {
    /// The number of folds
    #[arg(long, default_value_t = 10)]
    folds: usize,
    /// The count added to every outcome
    #[arg(long, default_value_t = 1.0, allow_negative_numbers = true)]
    alpha: f64,
    /// How rows are dealt to folds: stratified, interleaved, contiguous or time
    #[arg(long, default_value_t)]
    split: Split,
    /// The seed of the stratified shuffle
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// A table of numbers with the label first [default: data/spambase.csv]
    #[arg(long)]
    data: Option<PathBuf>,
}

fn run(options: Options) -> Result<(), Box<dyn Error>> {
    let bundled = PathBuf::from(concat!(env!("CARGO_MANIFEST_DIR"), "/data/spambase.csv"));
    let table = read_table(options.data.as_ref().unwrap_or(&bundled))?;
    if options.data.is_some() {
        for note in &table.notes {
            eprintln!("note: {note}");
        }
    }
    if let Some(column) = table.columns.iter().find(|column| !column.categories.is_empty()) {
        return Err(format!("column {:?} holds categories, not numbers", column.name).into());
    }
    let mail = match options.data {
        Some(_) => table.named(),
        None => table.named().map_targets(|&label| if label == "1" { "spam" } else { "ham" }),
    };
    let folds = Folds::new(options.folds).split(options.split).seed(options.seed);
    let params = BernoulliNb::params().alpha(options.alpha);
    let ours = folds.cross_validate(&params, &mail)?;
    // linfa-bayes 0.8.1 panics without smoothing, and takes a missing value for an absent word.
    let has_baseline = options.alpha >= 1e-10 && !mail.records.iter().any(|value| value.is_nan());
    let baseline = linfa_bayes::BernoulliNb::params().alpha(options.alpha);
    let theirs = has_baseline.then(|| folds.cross_validate_linfa(&baseline, &mail)).transpose()?;

    let (rows, features) = mail.records.dim();
    println!(
        "{rows} rows, {features} features, {} {} folds, alpha {}\n",
        options.folds, options.split, options.alpha
    );
    println!("fold  linfa-tally  linfa-bayes  predictions that differ");
    let mut differing = vec![0; ours.scores().folds().len()];
    for (ours, theirs) in
        ours.predictions().iter().zip(theirs.iter().flat_map(|theirs| theirs.predictions()))
    {
        differing[ours.fold] += usize::from(ours.predicted != theirs.predicted);
    }
    let line = |name: &str, accuracy: &dyn Fn(&Scores) -> f64, differing: usize| match &theirs {
        Some(theirs) => println!(
            "{name:<4}  {:>11.4}  {:>11.4}  {differing:>23}",
            accuracy(ours.scores()),
            accuracy(theirs.scores())
        ),
        None => println!("{name:<4}  {:>11.4}  {1:>11}  {1:>23}", accuracy(ours.scores()), "-"),
    };
    for (fold, &differing) in differing.iter().enumerate() {
        line(&(fold + 1).to_string(), &|scores| scores.folds()[fold].accuracy(), differing);
    }
    line("mean", &Scores::mean_accuracy, differing.iter().sum());
    if !has_baseline {
        println!("(linfa-bayes cannot take alpha 0 or missing values)");
    }

    let summary = ours.summary();
    print!("\ntrue \\ predicted");
    for class in &summary.classes {
        print!(" {class:>10}");
    }
    for (class, counts) in summary.classes.iter().zip(&summary.confusion) {
        print!("\n{class:<16}");
        for count in counts.iter() {
            print!(" {count:>10}");
        }
    }
    let sweep = folds.sweep(&params, &Grid::new(), &mail)?;
    let best = sweep.best_params().check_ref()?.alpha();
    let scores = &sweep.best().scores;
    println!(
        "\n\nbest alpha: {best}, with {} of {rows} right (mean accuracy {:.4})",
        scores.correct(),
        scores.mean_accuracy()
    );

    // A refined model is fitted again for each fold.
    if options.folds <= 20 {
        let comparison = Comparison::new()
            .with("plain", || folds.cross_validate(&params, &mail))?
            .with("refined, on presence", || {
                folds.cross_validate(&params.clone().refined(), &mail)
            })?
            .with("refined, on the values", || {
                folds.cross_validate(&MixedNb::params().refined(), &mail)
            })?;
        println!("\n{comparison}");
    }
    Ok(())
}

fn main() -> ExitCode {
    run(Options::parse()).map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
