//! The commands that score models on held-out rows.

use clap::{ArgMatches, CommandFactory, parser::ValueSource};
use indicatif::ProgressBar;
use linfa_tally::{
    Result,
    classifier::{Experiment, ModelKind, OutputFile, Recipe, Report},
    input::Class,
    validate::{Comparison, Criterion, OperatingPoint, Summary},
};

use crate::{
    arguments::{Arguments, Compare, Cv, Evaluate, SweepOptions},
    deciding::note_positive,
    files::{Data, load, save, write_text},
    help::MODEL_OPTIONS,
    options::set,
    study::StudyOptions,
    terminal::{advancing, failed, for_shell, own_command, print_as, refusal, say, validating},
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

    /// The experiment, and the bar that its fits advance.
    fn read(&self, recipe: Recipe) -> Result<(Experiment, ProgressBar)> {
        let bar = ProgressBar::hidden();
        let recipe = recipe.on_progress(advancing(&bar));
        let read = self.data().read(self.options()?, |input| Experiment::read(input, &recipe));
        Ok((read?, bar))
    }
}

/// The recipe for some `work` that the refined model cannot do.
fn plain_for(work: &str, recipe: Recipe) -> Recipe {
    if !recipe.is_refined() {
        return recipe;
    }
    say("note", format_args!("{work} takes the plain model, and not the refined default"));
    recipe.refine(false)
}

fn warn(summary: &Summary<Class>) {
    for warning in summary.warnings() {
        say("warning", warning);
    }
}

/// `is_named` says that the user chose the class.
fn note_positive_of(what: &str, summary: &Summary<Class>, is_named: bool) {
    if let Some(class) = summary.positive.as_ref().filter(|_| !is_named) {
        note_positive(what, class);
    }
}

fn write_report(output: &OutputFile, mut report: Report) -> Result<()> {
    report.command = Some(own_command());
    write_text(output, &report.html()?)
}

fn advice(
    OperatingPoint { cutoff, false_positive_rate, recall, .. }: &OperatingPoint<Class>,
) -> String {
    let positive = cutoff.positive();
    format!(
        "\n\nabove a probability of {:.6}, class {positive:?} has recall {recall:.4} and a false-positive rate of {false_positive_rate:.4}\n\
         with no model, that rate would give a recall of {false_positive_rate:.4}\n\
         to use it: tally predict --positive {} --threshold-log-odds {}",
        cutoff.probability(),
        for_shell(positive.as_str()),
        cutoff.log_odds()
    )
}

pub fn cross_validate(Cv { study, predictions, refinement, deciding, report }: &Cv) -> Result<()> {
    if let Some(path) = predictions.as_ref().filter(|_| predictions == report) {
        return Err(refusal(path.display(), "the report would overwrite the predictions"));
    }
    let predictions = study.data().optional_output(predictions)?;
    let report = study.data().optional_output(report)?;
    // The threshold for a rate is advice here: only the report has the scores under it.
    let recipe = match refinement.of(&study.training.model).rule(deciding.rule.rule()) {
        recipe if refinement.insists() => recipe,
        recipe if study.is_embedded() => recipe.refine(false),
        recipe if study.leaves_one_out() => plain_for("leave-one-out", recipe),
        recipe => recipe,
    };
    let (experiment, bar) = study.read(recipe)?;
    let (model, refined) = (experiment.kind(), experiment.is_refined());
    let (evaluation, cautions, page) = validating(&bar, || -> Result<_> {
        let evaluation = experiment.cross_validate(&study.folds())?;
        if let Some(output) = predictions {
            output.write(|file| experiment.write_predictions(&evaluation, file))?;
        }
        let page = report.as_ref().map(|_| match deciding.false_positive_rate {
            Some(_) => {
                let positive = evaluation.summary().positive.unwrap_or_default();
                experiment
                    .report(&evaluation.clone().decided_by(&deciding.rule().positive(positive))?)
            }
            None => experiment.report(&evaluation),
        });
        let cautions = experiment.cautions(&evaluation);
        Ok((evaluation, cautions, page.transpose()?))
    })?;
    for note in cautions {
        say("note", note);
    }
    let summary = evaluation.summary();
    warn(&summary);
    if deciding.false_positive_rate.is_some() {
        note_positive_of("the threshold", &summary, deciding.rule.names_positive());
    }
    let positive = summary.positive.clone().unwrap_or_default();
    let operating_point =
        deciding.false_positive_rate.map(|rate| evaluation.cutoff(&positive, rate)).transpose()?;
    if let Some((output, page)) = report.as_ref().zip(page) {
        write_report(output, page)?;
    }
    let advice = operating_point.as_ref().map(advice).unwrap_or_default();
    print_as(
        study.json,
        format_args!("{summary}{advice}"),
        ScoresJson { model, refined, summary: &summary, operating_point },
    )
}

pub fn evaluate(Evaluate { json, deciding, report, rows }: &Evaluate) -> Result<()> {
    let saved = &rows.saved;
    let data = Data::new(&saved.file, &saved.reading);
    if let Some(path) = report {
        Data::of_model(&saved.model).expect_apart_from(path)?;
    }
    let report = data.optional_output(report)?.map(|output| output.made_from(&saved.model));
    let classifier = load(&saved.model)?;
    let rule = deciding.rule(classifier.positive_class())?;
    let classifier = classifier.with_rule(&rule)?;
    let summary = data.read(rows.options(), |input| {
        let Some(output) = &report else { return classifier.evaluate(input) };
        let (summary, page) = classifier.report(input)?;
        write_report(output, page).map(|()| summary)
    })?;
    let refined = classifier.is_refined();
    warn(&summary);
    print_as(
        *json,
        &summary,
        ScoresJson { model: classifier.kind(), refined, summary: &summary, operating_point: None },
    )
}

pub fn sweep(arguments: &SweepOptions) -> Result<()> {
    let study = &arguments.study;
    let page = arguments.report.as_ref().map(|folder| {
        std::fs::create_dir_all(folder).map_err(failed(folder.display()))?;
        study.data().output(&folder.join("report.md"))
    });
    let page = page.transpose()?;
    let model = study.data().optional_output(&arguments.output)?;
    let (experiment, bar) = study.read(plain_for("a sweep", arguments.recipe()))?;
    let grid = arguments.grid(experiment.default_grid());
    let mut tuning = validating(&bar, || experiment.tune(&study.folds(), &grid))?;
    if arguments.ranking.criterion == Some(Criterion::F1) {
        note_positive_of("F1", &tuning.evaluation.summary(), arguments.ranking.positive.is_some());
    }
    if let Some(note) = tuning.edge_note() {
        say("note", note);
    }
    if let Some(page) = page {
        tuning.provenance.push(format!("Command: {}", own_command()));
        tuning.write_report(&page)?;
        say("wrote", page.path().display());
    }
    if model.is_some() {
        save(model, || Ok(tuning.classifier.clone()))?;
    }
    print_as(study.json, &tuning, &tuning)
}

pub fn compare(
    Compare { study, ranking, report, costs }: &Compare,
    given: &ArgMatches,
) -> Result<()> {
    if MODEL_OPTIONS.iter().any(|id| is_given(given, id)) {
        return Err(refusal(
            "compare",
            "it tries every model with its defaults; tune one with sweep",
        ));
    }
    let report = study.data().optional_output(report)?;
    let (experiment, bar) =
        study.read(study.training.model.recipe().rule(costs.added_to(ranking.rule())))?;
    let comparison = validating(&bar, || -> Result<_> {
        let comparison =
            set(experiment.compare(&study.folds())?, ranking.criterion, Comparison::ranked_by);
        for note in
            comparison.evaluation("majority").into_iter().flat_map(|rows| experiment.cautions(rows))
        {
            say("note", note);
        }
        if let Some(output) = &report {
            write_report(output, experiment.report_comparison(&comparison)?)?;
        }
        Ok(comparison)
    })?;
    say(
        "note",
        "the plain models are untuned, with their default alpha; sweep tunes one, and may lift it",
    );
    let standings = comparison.standings();
    if ranking.criterion == Some(Criterion::F1) {
        note_positive_of("F1", &standings[0].summary, ranking.positive.is_some());
    }
    let winner = standings
        .iter()
        .find(|standing| standing.model != "majority")
        .map_or("auto", |standing| &standing.model);
    if standings.iter().any(|standing| standing.model == "majority" && standing.is_within_noise()) {
        let doubt = match (&standings[0].summary.cheapest_answer, ranking.criterion) {
            (Some(class), _) => format!("better than always answering {class:?}"),
            (None, None | Some(Criterion::Accuracy)) => {
                "more accurate than always guessing the commonest class".into()
            }
            (None, _) => "better than always guessing the commonest class".into(),
        };
        say("warning", format_args!("no model is clearly {doubt}"));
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
        let Some(name) = option.get_long().filter(|&name| name != "order") else { continue };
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
    if winner != "refined" {
        words.extend(["--model", winner].map(String::from));
    }
    words.extend(["-o", if is_table { "model.json" } else { "model.tally" }].map(String::from));
    let quoted = |word: &String| match word.split_once('=').filter(|_| word.starts_with("--")) {
        Some((name, value)) => format!("{name}={}", for_shell(value)),
        None => for_shell(word),
    };
    words.iter().map(quoted).collect::<Vec<_>>().join(" ")
}
