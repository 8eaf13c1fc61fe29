//! The options that several commands share: how to read a file, and what to train.

use std::{error::Error, path::PathBuf};

use clap::Args;
use linfa_tally::{
    Priors,
    classifier::{ModelKind, Recipe},
    input::{Class, ColumnType, Delimiter, Quotes, ReadOptions},
    text::{Tokens, Vectorizer, VectorizerParams},
};

pub type Parsed<T> = Result<T, Box<dyn Error + Send + Sync>>;

/// Calls a builder's setter if there is a value for it.
pub fn set<B, T>(builder: B, value: Option<T>, setter: impl FnOnce(B, T) -> B) -> B {
    match value {
        Some(value) => setter(builder, value),
        None => builder,
    }
}

#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct ReadingOptions {
    /// In place of FILE: mail or documents of one class, as an mbox, a folder, a message or - (repeatable)
    #[arg(long = "class", value_name = "NAME=PATH", value_parser = class_and_path)]
    pub classes: Vec<(String, PathBuf)>,
    /// Mail: each file or stream is one message, even if its body looks like an mbox
    #[arg(long)]
    pub one_message: bool,
    /// A column of messages; those named are the only features (repeatable)
    #[arg(long, value_name = "COL")]
    pub text: Vec<String>,
    /// Leave a column out (repeatable)
    #[arg(long, value_name = "COL")]
    ignore: Vec<String>,
    /// One character, or tab, space or none
    #[arg(long, value_name = "CHAR")]
    delimiter: Option<Delimiter>,
    /// The first row names the columns
    #[arg(long, conflicts_with = "no_header")]
    header: bool,
    /// The first row is data
    #[arg(long)]
    no_header: bool,
    /// The number of lines above the table
    #[arg(long, value_name = "N")]
    skip: Option<usize>,
    /// Quoted cells may span lines (standard), may not (line), or do not exist (none)
    #[arg(long, value_name = "MODE")]
    quotes: Option<Quotes>,
    /// The decimal mark
    #[arg(long, value_name = "MARK", value_parser = [".", ","])]
    decimal: Option<String>,
    /// Whether the day or the month comes first in 1/2/2024
    #[arg(long, value_name = "ORDER", value_parser = ["dmy", "mdy"])]
    dates: Option<String>,
    /// Such as utf-8, utf-16le or windows-1250
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// What marks a missing value, beside an empty cell [default: NA,N/A,NaN,?,null and a spreadsheet's errors]
    #[arg(long, value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true)]
    missing: Option<Vec<String>>,
}

impl ReadingOptions {
    pub fn options(&self) -> ReadOptions {
        let options = self.ignore.iter().fold(ReadOptions::new(), ReadOptions::ignore);
        let options = self.text.iter().fold(options, ReadOptions::text);
        let options = set(options, self.delimiter, ReadOptions::delimiter);
        let options = set(
            options,
            (self.header || self.no_header).then_some(self.header),
            ReadOptions::header,
        );
        let options = set(options, self.skip, ReadOptions::skip_lines);
        let options = set(options, self.quotes, ReadOptions::quotes);
        let options =
            set(options, self.decimal.as_ref().map(|mark| mark == ","), ReadOptions::decimal_comma);
        let options =
            set(options, self.dates.as_ref().map(|order| order == "dmy"), ReadOptions::day_first);
        let options = set(options, self.encoding.as_ref(), ReadOptions::encoding);
        set(options, self.missing.as_ref(), ReadOptions::missing)
    }
}

/// For the commands that read labels.
#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct LabelOptions {
    /// The column of labels: its name, its position from 1, or last [default: one named label, class, target or y; else the first or the last]
    #[arg(long, value_name = "COL")]
    label: Option<String>,
    /// A column that says how much each row counts
    #[arg(long, value_name = "COL")]
    weight: Option<String>,
    /// A column that says how many separate cases each row stands for, as in a contingency table
    #[arg(long, value_name = "COL", conflicts_with = "weight")]
    cases: Option<String>,
}

impl LabelOptions {
    pub fn added_to(&self, options: ReadOptions) -> ReadOptions {
        let options = set(options, self.label.as_ref(), ReadOptions::label);
        let options = set(options, self.weight.as_ref(), ReadOptions::weight);
        set(options, self.cases.as_ref(), ReadOptions::cases)
    }
}

#[derive(Args)]
pub struct TrainingOptions {
    #[command(flatten)]
    pub model: ModelOptions,
    #[command(flatten)]
    labels: LabelOptions,
    #[command(flatten)]
    pub reading: ReadingOptions,
    /// Use the other columns beside those of --text
    #[arg(long, conflicts_with = "classes")]
    all_columns: bool,
    /// Set a column to number, binned, date, flag, category, count or text (repeatable)
    #[arg(long = "type", value_name = "COL=TYPE", value_parser = column_type)]
    types: Vec<(String, ColumnType)>,
    /// Keep labels and categories apart that differ only in case
    #[arg(long)]
    keep_case: bool,
}

impl TrainingOptions {
    pub fn options(&self) -> ReadOptions {
        let options = self.labels.added_to(self.reading.options());
        let options = options.all_columns(self.all_columns).keep_case(self.keep_case);
        self.types
            .iter()
            .fold(options, |options, (column, kind)| options.column_type(column, *kind))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Model")]
pub struct ModelOptions {
    /// A plain model: bernoulli, gaussian, multinomial, complement, categorical, binned, mixed, robinson or auto
    #[arg(long = "model", value_name = "FAMILY")]
    kind: Option<ModelKind>,
    /// The count added to every outcome [default: 1; 0.05 for robinson]
    #[arg(long, allow_negative_numbers = true)]
    pub alpha: Option<f64>,
    /// Bernoulli: a value above this is present [default: 0]
    #[arg(long, value_name = "THRESHOLD", allow_negative_numbers = true)]
    binarize: Option<f64>,
    /// frequencies, uniform, or a list such as ham=0.9,spam=0.1
    #[arg(long, value_parser = priors, allow_hyphen_values = true)]
    priors: Option<Priors<Class>>,
    /// Gaussian columns: the share of a column's variance added to each class's [default: 1e-9]
    #[arg(long, value_name = "SHARE", allow_negative_numbers = true)]
    pub var_smoothing: Option<f64>,
    /// Gaussian columns: take that share of the largest variance, as scikit-learn does
    #[arg(long)]
    shared_variance_floor: bool,
    /// Text: words, unicode or chars [default: words; unicode for scripts without spaces]
    #[arg(long)]
    tokens: Option<Tokens>,
    /// Text: the fewest characters in a word [default: 2 for words, else 1]
    #[arg(long, value_name = "N")]
    min_length: Option<usize>,
    /// Text: use only the N words that are in most messages
    #[arg(long, value_name = "N")]
    max_words: Option<usize>,
    /// Text: count runs of up to N tokens [default: 1; 4 for chars]
    #[arg(long, value_name = "N")]
    ngrams: Option<usize>,
    /// Text: use only words that are in at least N messages
    #[arg(long, value_name = "N")]
    min_documents: Option<usize>,
    /// Text: words to drop
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    stop_words: Option<Vec<String>>,
    /// Text: count a word once in each message
    #[arg(long)]
    presence: bool,
}

impl ModelOptions {
    pub fn recipe(&self) -> Recipe {
        let words = set(
            Vectorizer::params().presence(self.presence),
            self.tokens,
            VectorizerParams::tokens,
        );
        let words = set(words, self.ngrams, |words, longest| words.ngrams(1, longest));
        let words = set(words, self.min_length, VectorizerParams::min_length);
        let words = set(words, self.max_words, VectorizerParams::max_words);
        let words = set(words, self.min_documents, VectorizerParams::min_documents);
        let words = set(words, self.stop_words.as_ref(), VectorizerParams::stop_words);
        let recipe = Recipe::new().shared_variance_floor(self.shared_variance_floor);
        let recipe = set(recipe, self.kind, |recipe, kind| match kind {
            ModelKind::Auto => recipe.refine(false),
            kind => recipe.kind(kind),
        });
        let recipe = set(recipe, self.tokens, Recipe::tokens);
        let recipe = set(recipe, self.alpha, Recipe::alpha);
        let recipe = set(recipe, self.binarize, Recipe::binarize);
        let recipe = set(recipe, self.priors.clone(), Recipe::priors);
        let recipe = set(recipe, self.var_smoothing, Recipe::var_smoothing);
        recipe.vectorizer(words)
    }
}

#[derive(Args)]
#[command(
    next_help_heading = "Refinement (the default, unless a plain model or its parameters are set)"
)]
pub struct RefinementOptions {
    /// Plain naive Bayes: quicker, exact and able to forget, but less accurate
    #[arg(long, conflicts_with_all = ["refine", "no_pairs"])]
    plain: bool,
    /// Refine the model that --model names
    #[arg(long)]
    refine: bool,
    /// Let no table ask about several columns, so that each has the same effect in every row
    #[arg(long)]
    no_pairs: bool,
}

impl RefinementOptions {
    /// Whether the refined model was asked for, and is not just the default.
    pub fn insists(&self) -> bool {
        self.refine || self.no_pairs
    }

    pub fn of(&self, model: &ModelOptions) -> Recipe {
        let recipe = set(model.recipe(), self.plain.then_some(false), Recipe::refine);
        set(recipe, self.insists().then_some(!self.no_pairs), Recipe::refine_pairs)
    }
}

fn class_and_path(text: &str) -> Parsed<(String, PathBuf)> {
    let parts =
        text.split_once('=').filter(|(class, path)| !class.trim().is_empty() && !path.is_empty());
    let (class, path) = parts.ok_or("expected NAME=PATH, such as spam=Maildir/.Junk")?;
    // Most shells leave a tilde alone after the = of such a word.
    let at_home = path.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    Ok((class.into(), at_home.unwrap_or_else(|| path.into())))
}

fn column_type(text: &str) -> Parsed<(String, ColumnType)> {
    let (column, kind) = text.rsplit_once('=').ok_or("expected COL=TYPE, such as year=category")?;
    Ok((column.into(), kind.parse()?))
}

fn priors(text: &str) -> Parsed<Priors<Class>> {
    let pair = |pair: &str| -> Parsed<(Class, f64)> {
        let (class, prior) = pair
            .rsplit_once('=')
            .ok_or("expected frequencies, uniform, or a list such as ham=0.9,spam=0.1")?;
        Ok((Class::new(class.trim()), prior.trim().parse()?))
    };
    Ok(match text {
        "frequencies" => Priors::Frequencies,
        "uniform" => Priors::Uniform,
        _ => Priors::Given(text.split(',').map(pair).collect::<Parsed<_>>()?),
    })
}
