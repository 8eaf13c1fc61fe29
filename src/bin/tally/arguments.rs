//! The commands and their own options.

use std::{num::ParseIntError, path::PathBuf};

use clap::{Args, Parser, Subcommand};
use linfa_tally::{
    Priors,
    classifier::Recipe,
    input::Class,
    validate::{Criterion, Folds, Grid, Split},
};

use crate::options::{Reading, Training, set};

/// Naive Bayes for labelled tables and messages: validate, tune, train, predict and explain.
#[derive(Parser)]
#[command(
    name = "tally",
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  tally cv                                Try it on the embedded Spambase
  tally cv birds.csv --label species      How well can the species be told?
  tally train mail.tsv -o mail.json       Train on lines of label, tab, text
  tally predict mail.json new.txt         Score a message on each line

A FILE may be gzipped, or - for standard input. `tally COMMAND --help` lists the options."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Cross-validate a model on a file
    #[command(
        after_help = "Examples:\n  tally cv votes.csv --folds loo\n  tally cv mail.tsv --model bernoulli --alpha 0.1 --json\n  tally cv mail.tsv --false-positive-rate 0.001 --positive spam"
    )]
    Cv(Cv),
    /// Try many settings and name the best
    #[command(
        after_help = "Examples:\n  tally sweep mail.tsv --report report\n  tally sweep --thresholds 0,0.1,0.3 --alphas 0.1,1 -o best.json"
    )]
    Sweep(Sweep),
    /// Train a model and save it
    #[command(
        after_help = "Examples:\n  tally train birds.csv --label species --ignore year -o birds.json\n  tally train shard2.csv.gz --like shard1.json -o shard2.json"
    )]
    Train(Train),
    /// Write each row's class and probabilities as CSV
    #[command(
        after_help = "Examples:\n  tally predict birds.json new.csv --id ring --explain 3\n  echo 'Win a prize' | tally predict mail.json - --threshold 0.99"
    )]
    Predict(Predict),
    /// Score a saved model on labelled rows
    #[command(after_help = "Example:\n  tally evaluate birds.json held-out.csv --json")]
    Evaluate(Evaluate),
    /// Add labelled rows to a saved model
    #[command(after_help = "Example:\n  tally learn mail.json today.tsv")]
    Learn(Saved),
    /// Take learned rows out of a saved model
    #[command(after_help = "Example:\n  tally forget mail.json mislabelled.tsv")]
    Forget(Saved),
    /// Add up models that were trained on shards
    #[command(after_help = "Example:\n  tally merge shard*.json -o all.json")]
    Merge(Merge),
    /// Show a model's classes, columns, parameters and most telling features
    #[command(after_help = "Example:\n  tally inspect mail.json --top 20")]
    Inspect(Inspect),
}

#[derive(Args)]
pub struct Cv {
    /// Two classes: find the decision threshold with at most this rate of false positives
    #[arg(long, value_name = "RATE")]
    pub false_positive_rate: Option<f64>,
    /// The positive class [default: the larger label]
    #[arg(
        long,
        value_name = "CLASS",
        requires = "false_positive_rate",
        allow_negative_numbers = true
    )]
    pub positive: Option<String>,
    #[command(flatten)]
    pub study: Study,
}

#[derive(Args)]
pub struct Sweep {
    /// Write report.md and its figures into this folder
    #[arg(long, value_name = "DIR")]
    pub report: Option<PathBuf>,
    /// Train the best setting on all rows and save it
    #[arg(short, long, value_name = "MODEL")]
    pub output: Option<PathBuf>,
    /// Values of alpha to try [default: 0.001, 0.002, 0.005, … 10]
    #[arg(long, value_name = "LIST", value_delimiter = ',', conflicts_with = "alpha")]
    alphas: Vec<f64>,
    /// Variance floors to try [default: several from 1e-9 up, if a column is Gaussian]
    #[arg(long, value_name = "LIST", value_delimiter = ',', conflicts_with = "var_smoothing")]
    var_smoothings: Vec<f64>,
    /// Thresholds to try, for the Bernoulli model
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        conflicts_with = "binarize",
        allow_hyphen_values = true
    )]
    thresholds: Vec<f64>,
    /// Try both class frequencies and uniform priors
    #[arg(long, conflicts_with = "priors")]
    both_priors: bool,
    /// What is best: accuracy, brier or log-loss
    #[arg(long, default_value_t)]
    criterion: Criterion,
    #[command(flatten)]
    pub study: Study,
}

#[derive(Args)]
pub struct Study {
    /// Labelled rows [default: the embedded Spambase]
    pub file: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// The number of folds, or loo for leave-one-out
    #[arg(long, value_name = "K|loo", default_value = "10", value_parser = folds, help_heading = "Folds")]
    folds: Folds,
    /// How rows are dealt: stratified, interleaved or contiguous
    #[arg(long, default_value_t, help_heading = "Folds")]
    split: Split,
    /// The seed of the stratified shuffle
    #[arg(long, default_value_t = 0, help_heading = "Folds")]
    seed: u64,
    /// How often to repeat the stratified split
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..), help_heading = "Folds")]
    repeats: u16,
    #[command(flatten)]
    pub training: Training,
}

#[derive(Args)]
pub struct Train {
    /// Labelled rows
    pub file: PathBuf,
    /// Where to save the model, or - for standard output
    #[arg(short, long, value_name = "MODEL")]
    pub output: PathBuf,
    /// Take the columns, types and parameters of this model, so that the two can be merged
    #[arg(long, value_name = "MODEL", conflicts_with_all = ["Model", "types", "keep_case"])]
    pub like: Option<PathBuf>,
    #[command(flatten)]
    pub training: Training,
}

#[derive(Args)]
pub struct Saved {
    /// A saved model
    pub model: PathBuf,
    /// Rows with the model's columns, in any order
    pub file: PathBuf,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct Predict {
    /// Carry this column through to the output
    #[arg(long, value_name = "COL")]
    pub id: Option<String>,
    /// Add the N strongest reasons for each prediction
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub explain: usize,
    /// Two classes: predict the positive one only above this probability
    #[arg(long, value_name = "P", group = "cutoff")]
    pub threshold: Option<f64>,
    /// The same as log-odds, for a threshold too close to 1
    #[arg(long, value_name = "X", group = "cutoff", allow_hyphen_values = true)]
    pub threshold_log_odds: Option<f64>,
    /// The positive class [default: the larger label]
    #[arg(long, value_name = "CLASS", requires = "cutoff", allow_negative_numbers = true)]
    pub positive: Option<String>,
    #[command(flatten)]
    pub saved: Saved,
}

#[derive(Args)]
pub struct Evaluate {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub saved: Saved,
}

#[derive(Args)]
pub struct Merge {
    /// Saved models. The first one's smoothing and priors are kept
    #[arg(required = true, value_name = "MODEL")]
    pub models: Vec<PathBuf>,
    /// Where to save their sum
    #[arg(short, long, value_name = "MODEL")]
    pub output: PathBuf,
}

#[derive(Args)]
pub struct Inspect {
    /// A saved model
    pub model: PathBuf,
    /// The number of telling features for each class
    #[arg(long, value_name = "N", default_value_t = 10)]
    pub top: usize,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

fn folds(text: &str) -> Result<Folds, ParseIntError> {
    if text.eq_ignore_ascii_case("loo") {
        Ok(Folds::leave_one_out())
    } else {
        text.parse().map(Folds::new)
    }
}

impl Study {
    pub fn folds(&self) -> Folds {
        self.folds.split(self.split).seed(self.seed).repeats(self.repeats.into())
    }
}

impl Sweep {
    /// A threshold among those to try makes `auto` choose the Bernoulli model.
    pub fn recipe(&self) -> Recipe {
        set(self.study.training.model.recipe(), self.thresholds.first().copied(), Recipe::binarize)
    }

    /// A parameter that was given a single value is held at it.
    pub fn grid(&self, default: Grid<Class>) -> Grid<Class> {
        let model = &self.study.training.model;
        let listed = |values: &[f64], single: Option<f64>| {
            Some([values, single.as_slice()].concat()).filter(|values| !values.is_empty())
        };
        let grid =
            set(default.criterion(self.criterion), listed(&self.alphas, model.alpha), Grid::alphas);
        let grid =
            set(grid, listed(&self.var_smoothings, model.var_smoothing), Grid::var_smoothings);
        let grid = set(grid, listed(&self.thresholds, None), Grid::thresholds);
        set(grid, self.both_priors.then_some([Priors::Frequencies, Priors::Uniform]), Grid::priors)
    }
}
