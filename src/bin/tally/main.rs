//! The `tally` command: arguments and printing around the library's `classifier` module.

mod arguments;
mod options;
mod terminal;

use std::{io, path::Path, process::ExitCode};

use arguments::{Arguments, Command, Cv, Predict, Saved, Study, Sweep, Train};
use clap::Parser;
use linfa_tally::{
    Cutoff, NaiveBayesError, Result,
    classifier::{Classifier, Experiment, ModelKind, PredictOptions, Recipe},
    input::{Class, Input},
    validate::{OperatingPoint, Summary},
};
use options::set;
use same_file::Handle;
use terminal::{busy, failed, for_shell, is_standard_stream, print_as, reading, say};

fn main() -> ExitCode {
    match run(Arguments::parse().command) {
        Ok(()) => ExitCode::SUCCESS,
        // Whoever was reading the output has all that they wanted.
        Err(NaiveBayesError::Io { source, .. }) if source.kind() == io::ErrorKind::BrokenPipe => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            say("error", error);
            ExitCode::FAILURE
        }
    }
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Cv(arguments) => cross_validate(&arguments),
        Command::Sweep(arguments) => sweep(&arguments),
        Command::Train(arguments) => train(&arguments),
        Command::Predict(arguments) => predict(&arguments),
        Command::Evaluate(arguments) => {
            let Saved { model, file, reading: options } = &arguments.saved;
            let classifier = load(model)?;
            let summary =
                reading(Some(file), options.options(), false, |input| classifier.evaluate(input))?;
            print_as(
                arguments.json,
                &summary,
                Scored { model: classifier.kind(), summary: &summary, operating_point: None },
            )
        }
        Command::Learn(arguments) => update(&arguments, Classifier::learn),
        Command::Forget(arguments) => update(&arguments, Classifier::forget),
        Command::Merge(arguments) => {
            expect_file(&arguments.output)?;
            announce(
                &Classifier::merge_files(&arguments.models, &arguments.output)?,
                &arguments.output,
            );
            Ok(())
        }
        Command::Inspect(arguments) => {
            let description = load(&arguments.model)?.describe(arguments.top)?;
            print_as(arguments.json, &description, &description)
        }
    }
}

/// The JSON of `cv` and `evaluate`.
#[derive(serde::Serialize)]
struct Scored<'a> {
    model: ModelKind,
    #[serde(flatten)]
    summary: &'a Summary<Class>,
    #[serde(skip_serializing_if = "Option::is_none")]
    operating_point: Option<OperatingPoint<Class>>,
}

fn read(study: &Study, recipe: &Recipe) -> Result<Experiment> {
    reading(study.file.as_deref(), study.training.options(), false, |input| {
        Experiment::read(input, recipe)
    })
}

fn larger_label(classes: &[Class]) -> Class {
    classes.last().cloned().unwrap_or_default()
}

fn cross_validate(Cv { study, false_positive_rate, positive }: &Cv) -> Result<()> {
    let experiment = read(study, &study.training.model.recipe())?;
    let (summary, evaluation) = busy(|| {
        experiment
            .cross_validate(&study.folds())
            .map(|evaluation| (evaluation.summary(), evaluation))
    })?;
    let positive = positive
        .as_deref()
        .map_or_else(|| larger_label(&summary.classes), |name| experiment.class(name));
    let operating_point =
        false_positive_rate.map(|rate| evaluation.cutoff(&positive, rate)).transpose()?;
    let advice = operating_point.as_ref().map_or(String::new(), |OperatingPoint { cutoff, false_positive_rate, recall, .. }| {
        let (log_odds, probability) = (cutoff.log_odds(), cutoff.probability());
        format!(
            "\n\nabove a probability of {probability:.6}, class {positive:?} has recall {recall:.4} and a false-positive rate of {false_positive_rate:.4}\n\
             to use it: tally predict --positive {} --threshold-log-odds {log_odds}",
            for_shell(positive.as_str())
        )
    });
    print_as(
        study.json,
        format_args!("{summary}{advice}"),
        Scored { model: experiment.kind(), summary: &summary, operating_point },
    )
}

fn sweep(arguments: &Sweep) -> Result<()> {
    let study = &arguments.study;
    if let Some(output) = &arguments.output {
        expect_file(output)?;
        study.file.iter().try_for_each(|file| expect_apart(file, output))?;
    }
    let experiment = read(study, &arguments.recipe())?;
    let grid = arguments.grid(experiment.default_grid());
    let tuning = busy(|| experiment.tune(&study.folds(), &grid))?;
    if let Some(folder) = &arguments.report {
        tuning.write_report(folder)?;
        say("wrote", folder.join("report.md").display());
    }
    arguments.output.iter().try_for_each(|output| save(&tuning.classifier, output))?;
    print_as(study.json, &tuning, &tuning)
}

fn train(Train { file, output, like, training }: &Train) -> Result<()> {
    expect_apart(file, output)?;
    let like = like.as_deref().map(load).transpose()?;
    let classifier = reading(Some(file), training.options(), false, |input| match like {
        Some(like) => like.train_alike(input),
        None => Classifier::train(input, &training.model.recipe()),
    })?;
    save(&classifier, output)
}

fn predict(arguments: &Predict) -> Result<()> {
    let Saved { model, file, reading: options } = &arguments.saved;
    let classifier = load(model)?;
    let positive = arguments
        .positive
        .as_deref()
        .map_or_else(|| larger_label(classifier.classes()), Class::new);
    let cutoff = match (arguments.threshold, arguments.threshold_log_odds) {
        (Some(probability), _) => Some(Cutoff::from_probability(positive, probability)?),
        (_, log_odds) => {
            log_odds.map(|log_odds| Cutoff::from_log_odds(positive, log_odds)).transpose()?
        }
    };
    let wanted = set(
        PredictOptions::new().reasons(arguments.explain),
        arguments.id.as_ref(),
        PredictOptions::id,
    );
    let wanted = set(wanted, cutoff, PredictOptions::cutoff);
    reading(Some(file), options.options(), true, |input| {
        classifier.write_predictions(input, &wanted, io::stdout().lock())
    })
}

fn update(
    Saved { model, file, reading: options }: &Saved,
    change: fn(&mut Classifier, &mut Input) -> Result<()>,
) -> Result<()> {
    expect_file(model)?;
    let classifier = reading(Some(file), options.options(), false, |input| {
        Classifier::update(model, |classifier| change(classifier, input))
    })?;
    announce(&classifier, model);
    Ok(())
}

fn load(path: &Path) -> Result<Classifier> {
    if is_standard_stream(path) {
        Classifier::read("standard input", io::stdin())
    } else {
        Classifier::load(path)
    }
}

fn save(classifier: &Classifier, path: &Path) -> Result<()> {
    if is_standard_stream(path) {
        return classifier.write(io::stdout().lock()).map_err(failed("standard output"));
    }
    classifier.save(path).map(|()| announce(classifier, path))
}

fn announce(classifier: &Classifier, path: &Path) {
    say(
        "wrote",
        format_args!(
            "{}, a {} model of {} rows in {} classes",
            path.display(),
            classifier.kind(),
            classifier.rows(),
            classifier.classes().len()
        ),
    );
}

fn expect_file(model: &Path) -> Result<()> {
    if is_standard_stream(model) {
        Err(failed("-")(io::Error::other("this command needs a file to save the model in")))
    } else {
        Ok(())
    }
}

fn expect_apart(data: &Path, output: &Path) -> Result<()> {
    // Opening a named pipe to compare it would block, or lose its rows.
    let is_file = |path: &Path| path.is_file() && !is_standard_stream(path);
    let data = if is_standard_stream(data) {
        Handle::stdin().ok()
    } else {
        is_file(data).then(|| Handle::from_path(data).ok()).flatten()
    };
    let is_same = is_file(output) && data.is_some() && data == Handle::from_path(output).ok();
    if is_same {
        Err(failed(output.display())(io::Error::other(
            "the model would overwrite its own training data",
        )))
    } else {
        Ok(())
    }
}
