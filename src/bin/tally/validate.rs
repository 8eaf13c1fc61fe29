//! The commands that score models on held-out rows.

use std::fs::File;

use clap::{ArgMatches, CommandFactory, parser::ValueSource};
use linfa_tally::{
    Result,
    classifier::{Experiment, ModelKind, Recipe},
    input::Class,
    validate::{OperatingPoint, Summary},
};

use crate::{
    arguments::{Arguments, Cv, Evaluate, Saved, StudyOptions, SweepOptions, larger_label},
    files::{Data, expect_file, load, save},
    terminal::{busy, failed, for_shell, print_as, refining, refusal, say},
};

/// The JSON of `cv` and `evaluate`.
#[derive(serde::Serialize)]
struct ScoresJson<'a> {
    model: ModelKind,
    refined: bool,
    #[serde(flatten)]
    summary: &'a Summary<Class>,
    #[serde(skip_serializing_if = "Option::is_none")]
    operating_point: Option<OperatingPoint<Class>>,
}

impl StudyOptions {
    fn data(&self) -> Data<'_> {
        Data::new(&self.file, &self.training.reading)
    }

    fn read(&self, recipe: &Recipe) -> Result<Experiment> {
        self.data().read(self.options()?, |input| Experiment::read(input, recipe))
    }
}

fn note_plain_mail(work: &str) {
    say(
        "note",
        format_args!(
            "{work} needs a plain tally, so this is --model robinson, without the corrections of the default"
        ),
    );
}

fn warn_if_weak(summary: &Summary<Class>, is_refined: bool) {
    if !summary.beats_majority() && summary.majority_accuracy < 1.0 {
        let own = summary.scores.accuracy();
        let guessed = summary.majority_accuracy;
        let advice = if is_refined {
            "even with --refine; its probabilities may still rank the rows"
        } else {
            "try --refine"
        };
        say(
            "warning",
            format_args!(
                "accuracy {own:.4} does not beat the {guessed:.4} of always guessing the commonest class; {advice}"
            ),
        );
    }
}

pub fn cross_validate(
    Cv { study, false_positive_rate, positive, predictions, refinement }: &Cv,
) -> Result<()> {
    if let Some(path) = predictions {
        expect_file(path).and(study.data().expect_apart_from(path))?;
    }
    let experiment = study.read(&refinement.of(&study.training.model))?;
    let model = experiment.kind();
    let is_refined = experiment.is_refined() && (refinement.refine || !study.leaves_one_out());
    if experiment.is_refined() && !is_refined {
        note_plain_mail("leave-one-out");
    }
    let named = positive.as_deref().map(|name| experiment.class(name));
    let validate = |experiment: &Experiment| -> Result<_> {
        let evaluation = experiment.cross_validate(&study.folds())?;
        if let Some(path) = predictions {
            experiment.write_predictions(
                &evaluation,
                File::create(path).map_err(failed(path.display()))?,
            )?;
        }
        Ok((evaluation.summary(), experiment.cautions(&evaluation), evaluation))
    };
    let (summary, cautions, evaluation) =
        if is_refined { refining(experiment, validate) } else { busy(|| validate(&experiment)) }?;
    for note in cautions.iter() {
        say("note", note);
    }
    warn_if_weak(&summary, is_refined);
    let positive = named.unwrap_or_else(|| larger_label(&summary.classes));
    let operating_point =
        false_positive_rate.map(|rate| evaluation.cutoff(&positive, rate)).transpose()?;
    let advice = operating_point.as_ref().map_or(String::new(), |OperatingPoint { cutoff, false_positive_rate, recall, .. }| {
let log_odds = cutoff.log_odds();
let probability = cutoff.probability();
        format!(
            "\n\nabove a probability of {probability:.6}, class {positive:?} has recall {recall:.4} and a false-positive rate of {false_positive_rate:.4}\n\
             to use it: tally predict --positive {} --threshold-log-odds {log_odds}",
            for_shell(positive.as_str())
        )
    });
    print_as(
        study.json,
        format_args!("{summary}{advice}"),
        ScoresJson { model, refined: is_refined, summary: &summary, operating_point },
    )
}

pub fn evaluate(
    Evaluate { json, decision, saved: Saved { model, file, reading } }: &Evaluate,
) -> Result<()> {
    let classifier = load(model)?;
    let cutoff = decision.cutoff(classifier.classes())?;
    let summary = Data::new(file, reading).read(reading.options(), |input| match cutoff {
        Some(cutoff) => classifier.evaluate_with_cutoff(input, cutoff),
        None => classifier.evaluate(input),
    })?;
    warn_if_weak(&summary, classifier.is_refined());
    print_as(
        *json,
        &summary,
        ScoresJson {
            model: classifier.kind(),
            refined: classifier.is_refined(),
            summary: &summary,
            operating_point: None,
        },
    )
}

pub fn sweep(arguments: &SweepOptions) -> Result<()> {
    let study = &arguments.study;
    if let Some(path) = &arguments.output {
        expect_file(path).and(study.data().expect_apart_from(path))?;
    }
    let experiment = study.read(&arguments.recipe())?;
    if experiment.is_refined() {
        note_plain_mail("a sweep");
    }
    let grid = arguments.grid(experiment.default_grid());
    let mut tuning = busy(|| experiment.tune(&study.folds(), &grid))?;
    if let Some(note) = tuning.edge_note() {
        say("note", note);
    }
    if let Some(folder) = &arguments.report {
        let words: Vec<String> =
            std::env::args_os().skip(1).map(|word| for_shell(&word.to_string_lossy())).collect();
        tuning.provenance.push(format!("Command: tally {}", words.join(" ")));
        tuning.write_report(folder)?;
        say("wrote", folder.join("report.md").display());
    }
    if let Some(output) = &arguments.output {
        save(&tuning.classifier, output)?;
    }
    print_as(study.json, &tuning, &tuning)
}

/// The options of `train` that choose or tune one model, by their ids.
pub const MODEL_OPTIONS: [&str; 5] =
    ["kind", "alpha", "binarize", "var_smoothing", "shared_variance_floor"];

pub fn compare(study: &StudyOptions, given: &ArgMatches) -> Result<()> {
    if MODEL_OPTIONS.iter().any(|id| is_given(given, id)) {
        return Err(refusal(
            "compare",
            "it tries every model with its defaults; tune one with sweep",
        ));
    }
    let experiment = study.read(&study.training.model.recipe().refine(true))?;
    let comparison = refining(experiment, |experiment| {
        let comparison = experiment.compare(&study.folds());
        comparison.map(|comparison| {
            (comparison.evaluation("majority").map(|rows| experiment.cautions(rows)), comparison)
        })
    });
    let (cautions, comparison) = comparison?;
    for note in cautions.iter().flatten() {
        say("note", note);
    }
    let standings = comparison.standings();
    let winner = standings
        .iter()
        .find(|standing| standing.model != "majority")
        .map_or("auto", |standing| &standing.model);
    if standings.iter().any(|standing| standing.model == "majority" && standing.is_within_noise()) {
        say(
            "warning",
            "no model is clearly more accurate than always guessing the commonest class",
        );
    }
    let train = train_command(study, given, winner);
    #[derive(serde::Serialize)]
    struct Compared<'a, T> {
        models: T,
        train: &'a str,
    }
    print_as(
        study.json,
        format_args!("{comparison}\n\nto train the best:\n{train}"),
        Compared { models: &standings, train: &train },
    )
}

fn is_given(given: &ArgMatches, id: &str) -> bool {
    given.ids().any(|own| own == id) && given.value_source(id) == Some(ValueSource::CommandLine)
}

/// `train` with the options that `compare` was given.
fn train_command(study: &StudyOptions, given: &ArgMatches, winner: &str) -> String {
    let reading = &study.training.reading;
    let mut words = vec!["tally".to_string(), "train".into()];
    let is_table = reading.classes.is_empty();
    words.extend(is_table.then(|| {
        study.file.as_ref().map_or("data/spambase.csv".into(), |file| file.display().to_string())
    }));
    let command = Arguments::command();
    let options =
        command.find_subcommand("train").into_iter().flat_map(|train| train.get_arguments());
    for option in options.filter(|option| is_given(given, option.get_id().as_str())) {
        let Some(name) = option.get_long() else { continue };
        let values = given.get_raw(option.get_id().as_str()).into_iter().flatten();
        words.extend(values.map(|value| {
            if option.get_action().takes_values() {
                format!("--{name}={}", value.display())
            } else {
                format!("--{name}")
            }
        }));
    }
    let carried = study.id.iter().chain(&study.order).filter(|_| is_table);
    words.extend(carried.map(|column| format!("--ignore={column}")));
    if winner == "refined" {
        words.push("--refine".into());
    } else {
        words.extend(
            (is_table && reading.text.is_empty() && !is_given(given, "all_columns"))
                .then(|| "--all-columns".into()),
        );
        words.extend(["--model", winner].map(String::from));
    }
    words.extend(["-o", if is_table { "model.json" } else { "model.tally" }].map(String::from));
    let quoted = |word: &String| match word.split_once('=').filter(|_| word.starts_with("--")) {
        Some((name, value)) => format!("{name}={}", for_shell(value)),
        None => for_shell(word),
    };
    words.iter().map(quoted).collect::<Vec<_>>().join(" ")
}
