//! The commands and their own options.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use linfa_tally::{
    Priors, Rule,
    classifier::Recipe,
    input::{Class, ReadOptions},
    validate::{Criterion, Grid},
};

use crate::{
    deciding::{ApplyingOptions, CostOptions, FindingOptions},
    options::{LabelOptions, Parsed, ReadingOptions, RefinementOptions, TrainingOptions, set},
    study::StudyOptions,
};

/// Naive Bayes for labelled tables and messages: validate, tune, train, predict and explain.
#[derive(Parser)]
#[command(
    name = "tally",
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  tally cv birds.csv --label species      How well can the species be told?
  tally train birds.csv -o birds.tally    Train on a table, or on labelled texts
  tally predict birds.tally new.csv       Score new rows
  tally compare birds.csv                 Which model is best for this file?
  tally cv                                Try it on the embedded Spambase
  tally cv --class ham=inbox.mbox --class spam=Maildir/.Junk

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
        after_help = "Examples:\n  tally cv birds.csv --label species --report birds.html\n  tally cv customers.csv --cost churned=5\n  tally cv visits.csv --group patient --predictions held-out.csv\n  tally cv mail.tsv --model bernoulli --alpha 0.1 --json"
    )]
    Cv(Cv),
    /// Cross-validate every model that suits a file, and name the best
    #[command(after_help = "Example:\n  tally compare birds.csv --label species")]
    Compare(Compare),
    /// Try many settings of the plain model, and name the best
    #[command(
        after_help = "Examples:\n  tally sweep mail.tsv --report report\n  tally sweep --thresholds 0,0.1,0.3 --alphas 0.1,1 -o best.json"
    )]
    Sweep(SweepOptions),
    /// Train a model and save it
    #[command(
        after_help = "Examples:\n  tally train birds.csv --label species --ignore year -o birds.json\n  tally train shard2.csv.gz --like shard1.json -o shard2.json"
    )]
    Train(Train),
    /// Write each row's class and probabilities as CSV or JSON lines
    #[command(
        mut_arg("positive", |option| option.requires("cutoff")),
        after_help = "Examples:\n  tally predict birds.json new.csv --id ring --explain 3\n  echo 'Win a prize' | tally predict mail.json - --threshold 0.99"
    )]
    Predict(Predict),
    /// Copy an e-mail from standard input to standard output, with an X-Tally header
    #[command(
        after_help = "Example:\n  tally filter mail.tally < message.eml\n\nThe message comes out whatever goes wrong; the exit status is then 3."
    )]
    Filter(Filter),
    /// Score a saved model on labelled rows
    #[command(after_help = "Example:\n  tally evaluate birds.json held-out.csv --json")]
    Evaluate(Evaluate),
    /// Add labelled rows to a saved model
    #[command(
        after_help = "Examples:\n  tally learn mail.json today.tsv\n  tally learn mail.tally --class spam=- < message.eml"
    )]
    Learn(Learn),
    /// Take learned rows out of a saved model of text or mail, or a plain one
    #[command(after_help = "Example:\n  tally forget mail.json mislabelled.tsv")]
    Forget(Labelled),
    /// Add up models that were trained on shards
    #[command(after_help = "Example:\n  tally merge shard*.json -o all.json")]
    Merge(Merge),
    /// Drop the rare words of a saved model
    #[command(after_help = "Example:\n  tally prune mail.tally --min-documents 2 -o small.tally")]
    Prune(Prune),
    /// Show a model's classes, columns, parameters and most telling features
    #[command(after_help = "Example:\n  tally inspect mail.json --top 20")]
    Inspect(Inspect),
}

#[derive(Args)]
pub struct Cv {
    /// Write a report, as one page of HTML
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
    /// Write each row's line, ids, label, held-out prediction and probabilities to this CSV file
    #[arg(long, value_name = "FILE")]
    pub predictions: Option<PathBuf>,
    #[command(flatten)]
    pub study: StudyOptions,
    #[command(flatten)]
    pub refinement: RefinementOptions,
    #[command(flatten)]
    pub deciding: FindingOptions,
}

#[derive(Args)]
pub struct RankingOptions {
    /// What is best: accuracy, balanced-accuracy, f1, auc, brier or log-loss [default: accuracy, or the cost where there is one]
    #[arg(long)]
    pub criterion: Option<Criterion>,
    /// Of two classes, the one whose F1 counts [default: 1, true, yes or spam, or else the rarer]
    #[arg(long, value_name = "CLASS", allow_negative_numbers = true)]
    pub positive: Option<String>,
}

#[derive(Args)]
pub struct Compare {
    /// Write a report, as one page of HTML
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
    #[command(flatten)]
    pub ranking: RankingOptions,
    #[command(flatten)]
    pub study: StudyOptions,
    #[command(flatten)]
    pub costs: CostOptions,
}

#[derive(Args)]
pub struct SweepOptions {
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
    #[command(flatten)]
    pub ranking: RankingOptions,
    #[command(flatten)]
    pub study: StudyOptions,
}

#[derive(Args)]
pub struct Train {
    /// Labelled rows
    #[arg(required_unless_present = "classes", conflicts_with = "classes")]
    pub file: Option<PathBuf>,
    /// Where to save the model: packed as NAME.tally, else as JSON, or - for standard output. A model of text or mail holds its words, so only you can read a new one
    #[arg(short, long, value_name = "MODEL")]
    pub output: PathBuf,
    /// Take the columns, types and parameters of this model, so that the two can be merged
    #[arg(long, value_name = "MODEL", conflicts_with_all = ["ModelOptions", "RefinementOptions", "types", "all_columns", "keep_case", "costs", "min_probability", "top", "positive", "false_positive_rate"])]
    pub like: Option<PathBuf>,
    /// Rows that share a value of this column belong together, as the visits of one patient do
    #[arg(long, value_name = "COL", help_heading = "Model")]
    pub group: Option<String>,
    /// Find a threshold on later rows, in the order of this column of numbers or dates
    #[arg(long, value_name = "COL", conflicts_with_all = ["group", "like"], requires = "false_positive_rate", help_heading = "Deciding")]
    pub order: Option<String>,
    #[command(flatten)]
    pub training: TrainingOptions,
    #[command(flatten)]
    pub refinement: RefinementOptions,
    #[command(flatten)]
    pub deciding: FindingOptions,
}

#[derive(Args)]
pub struct Saved {
    /// A saved model
    pub model: PathBuf,
    /// Rows with the model's columns, in any order, or mail for a model of mail
    #[arg(required_unless_present = "classes", conflicts_with = "classes")]
    pub file: Option<PathBuf>,
    #[command(flatten)]
    pub reading: ReadingOptions,
}

/// A saved model, and rows with their labels.
#[derive(Args)]
pub struct Labelled {
    #[command(flatten)]
    labels: LabelOptions,
    #[command(flatten)]
    pub saved: Saved,
}

#[derive(Args)]
pub struct Learn {
    /// Learn the rows even if a column seems to be in other units
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    pub rows: Labelled,
}

#[derive(Args)]
pub struct Predict {
    /// Carry this column through to the output (repeatable)
    #[arg(long, value_name = "COL")]
    pub id: Vec<String>,
    /// Add the N strongest reasons for each prediction
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub explain: usize,
    /// Write an object of JSON on each line, in place of CSV
    #[arg(long)]
    pub json: bool,
    /// Add each class's log-odds, which do not round to 0 or 1
    #[arg(long)]
    pub log_odds: bool,
    /// Answer each row as soon as it arrives; a bad one gets an empty answer
    #[arg(long, conflicts_with_all = ["classes", "one_message"])]
    pub stream: bool,
    #[command(flatten)]
    pub saved: Saved,
    #[command(flatten)]
    pub deciding: ApplyingOptions,
}

#[derive(Args)]
pub struct Filter {
    /// A saved model
    pub model: PathBuf,
    /// Scores above LOW and up to HIGH are unsure [default: 0.5,0.95; 0.5,0.88 for plain robinson; 0.5,0.9999 for other plain models]
    #[arg(long, value_name = "LOW,HIGH", value_parser = band)]
    pub unsure: Option<(f64, f64)>,
    /// The class that is spam [default: those named spam or junk]
    #[arg(long, value_name = "CLASS")]
    pub positive: Option<String>,
    /// Exit as bogofilter does: 0 for spam, 1 for ham, 2 for unsure, 3 for an error
    #[arg(long)]
    pub exit_codes: bool,
    /// Exit with 75 (EX_TEMPFAIL) in place of 3 on an error, so that a mail server tries again
    #[arg(long)]
    pub tempfail: bool,
}

#[derive(Args)]
pub struct Prune {
    /// A saved model of text or mail
    pub model: PathBuf,
    /// Keep the words that were in at least N messages
    #[arg(long, value_name = "N", default_value_t = 2)]
    pub min_documents: u64,
    /// Where to save the smaller model. It can no longer forget what it has learned
    #[arg(short, long, value_name = "MODEL")]
    pub output: PathBuf,
}

#[derive(Args)]
pub struct Evaluate {
    /// Write a report, as one page of HTML
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub rows: Labelled,
    #[command(flatten)]
    pub deciding: ApplyingOptions,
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
    /// Write an SVG figure: what a refined model's columns contribute, or else the telling features
    #[arg(long, value_name = "FILE")]
    pub figure: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

fn band(text: &str) -> Parsed<(f64, f64)> {
    let (low, high) = text.split_once(',').ok_or("expected two scores, such as 0.5,0.9")?;
    Ok((low.trim().parse()?, high.trim().parse()?))
}

impl Labelled {
    pub fn options(&self) -> ReadOptions {
        self.labels.added_to(self.saved.reading.options())
    }
}

impl RankingOptions {
    pub fn rule(&self) -> Rule<Class> {
        set(Rule::new(), self.positive.as_deref().map(Class::new), Rule::positive)
    }
}

impl SweepOptions {
    /// A threshold among those to try makes `auto` choose the Bernoulli model.
    pub fn recipe(&self) -> Recipe {
        set(self.study.training.model.recipe(), self.thresholds.first().copied(), Recipe::binarize)
            .rule(self.ranking.rule())
    }

    /// A parameter that was given a single value is held at it.
    pub fn grid(&self, default: Grid<Class>) -> Grid<Class> {
        let model = &self.study.training.model;
        let listed = |values: &[f64], single: Option<f64>| {
            Some([values, single.as_slice()].concat()).filter(|values| !values.is_empty())
        };
        let grid = set(
            default.criterion(self.ranking.criterion.unwrap_or_default()),
            listed(&self.alphas, model.alpha),
            Grid::alphas,
        );
        let grid =
            set(grid, listed(&self.var_smoothings, model.var_smoothing), Grid::var_smoothings);
        let grid = set(grid, listed(&self.thresholds, None), Grid::thresholds);
        set(grid, self.both_priors.then_some([Priors::Frequencies, Priors::Uniform]), Grid::priors)
    }
}
