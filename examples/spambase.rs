//! Cross-validates our Bernoulli spam filter and linfa-bayes' on the same folds of Spambase.

use std::{error::Error, path::PathBuf, process::ExitCode};

use clap::Parser;
use linfa::prelude::*;
use linfa_tally::{
    BernoulliNb,
    input::read_table,
    validate::{Folds, Grid, Split},
};
use ndarray::Array1;

/// Cross-validates linfa-tally's Bernoulli model and linfa-bayes' on the same folds.
#[derive(Parser)]
struct Options {
    /// The number of folds
    #[arg(long, default_value_t = 10)]
    folds: usize,
    /// The count added to every outcome
    #[arg(long, default_value_t = 1.0, allow_negative_numbers = true)]
    alpha: f64,
    /// How rows are dealt to folds: stratified, interleaved or contiguous
    #[arg(long, default_value_t)]
    split: Split,
    /// The seed of the stratified shuffle
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// A table of numbers with the label first [default: data/spambase.csv]
    #[arg(long)]
    data: Option<PathBuf>,
}

fn agreements(a: &Array1<&str>, b: &Array1<&str>) -> usize {
    a.iter().zip(b).filter(|(a, b)| a == b).count()
}

fn run(options: Options) -> Result<(), Box<dyn Error>> {
    let bundled = PathBuf::from(concat!(env!("CARGO_MANIFEST_DIR"), "/data/spambase.csv"));
    let table = read_table(options.data.as_ref().unwrap_or(&bundled))?;
    if options.data.is_some() {
        table.notes.iter().for_each(|note| eprintln!("note: {note}"));
    }
    if let Some(column) = table.columns.iter().find(|column| !column.categories.is_empty()) {
        return Err(format!("column {:?} holds categories, not numbers", column.name).into());
    }
    let mail = table.named();
    let folds = Folds::new(options.folds).split(options.split).seed(options.seed);
    let params = BernoulliNb::params().alpha(options.alpha);
    let summary = folds.cross_validate(&params, &mail)?.summary();
    // linfa-bayes 0.8.1 panics without smoothing, and takes a missing value for an absent word.
    let has_baseline = options.alpha >= 1e-10 && !mail.records.iter().any(|value| value.is_nan());

    let (rows, features) = mail.records.dim();
    println!(
        "{rows} rows, {features} features, {} {} folds, alpha {}\n",
        options.folds, options.split, options.alpha
    );
    println!("fold  linfa-tally  linfa-bayes  predictions that differ");
    let line = |name: &str, ours: f64, theirs: f64, differing: usize| match has_baseline {
        true => println!("{name:<4}  {ours:>11.4}  {theirs:>11.4}  {differing:>23}"),
        false => println!("{name:<4}  {ours:>11.4}  {0:>11}  {0:>23}", "-"),
    };
    let (mut our_sum, mut their_sum, mut all_differing) = (0.0, 0.0, 0);
    for (number, (train, valid)) in (1..).zip(folds.datasets(&mail)?) {
        let ours = params.fit(&train)?.predict(&valid);
        let baseline = linfa_bayes::BernoulliNb::params().alpha(options.alpha);
        let theirs =
            if has_baseline { baseline.fit(&train)?.predict(&valid) } else { Array1::default(0) };
        let accuracy =
            |predicted| agreements(predicted, valid.targets()) as f64 / valid.nsamples() as f64;
        let differing = theirs.len() - agreements(&ours, &theirs);
        line(&number.to_string(), accuracy(&ours), accuracy(&theirs), differing);
        our_sum += accuracy(&ours);
        their_sum += accuracy(&theirs);
        all_differing += differing;
    }
    line("mean", our_sum / options.folds as f64, their_sum / options.folds as f64, all_differing);
    if !has_baseline {
        println!("(linfa-bayes cannot take alpha 0 or missing values)");
    }

    print!("\ntrue \\ predicted");
    summary.classes.iter().for_each(|class| print!(" {class:>10}"));
    for (class, counts) in summary.classes.iter().zip(&summary.confusion) {
        print!("\n{class:<16}");
        counts.iter().for_each(|count| print!(" {count:>10}"));
    }
    let sweep = folds.sweep(&params, &Grid::new(), &mail)?;
    let (best, scores) = (sweep.best_params().check_ref()?.alpha(), &sweep.best().scores);
    println!(
        "\n\nbest alpha: {best}, with {} of {rows} right (mean accuracy {:.4})",
        scores.correct(),
        scores.mean_accuracy()
    );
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
