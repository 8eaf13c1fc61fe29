//! The commands that make, change and use saved models.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
    process::ExitCode,
};

use linfa_tally::{
    Result,
    classifier::{Classifier, MailFilter, ModelFile, OutputFile, PredictOptions, Verdict},
    input::{Input, ReadOptions},
    report,
};

use crate::{
    arguments::{Filter, Inspect, Labelled, Learn, Merge, Predict, Prune, Saved, Train},
    deciding::note_positive,
    files::{Data, announce, expect_file, load, open, save, write_text},
    options::set,
    terminal::{advancing, failed, is_standard_stream, print_as, say},
};

/// The status of `filter` when it could give no verdict.
pub fn no_verdict(is_temporary: bool) -> ExitCode {
    ExitCode::from(if is_temporary { 75 } else { 3 })
}

pub fn train(
    Train { file, output, like, group, order, training, refinement, deciding }: &Train,
) -> Result<()> {
    let data = Data::new(file, &training.reading);
    let output = data.model_output(output)?;
    let output = output.map(|output| set(output, like.as_ref(), OutputFile::made_from));
    let options = set(training.options(), group.as_ref(), ReadOptions::group);
    let options = set(options, order.as_ref(), ReadOptions::order);
    let recipe = refinement.of(&training.model).rule(deciding.rule());
    save(output, || {
        let like = like.as_deref().map(load).transpose()?;
        let classifier = data.read_with_bar(options, |input, bar| match like {
            Some(like) => like.train_alike(input),
            None => Classifier::train(input, &recipe.on_progress(advancing(bar))),
        })?;
        if let Some(class) = deciding.false_positive_rate.and(classifier.positive_class()) {
            say("note", format_args!("the rule is: {}", classifier.rule()));
            if !deciding.rule.names_positive() {
                note_positive("the threshold", &class);
            }
        }
        Ok(classifier)
    })
}

pub fn predict(arguments: &Predict) -> Result<()> {
    let Saved { model, file, reading } = &arguments.saved;
    let options = arguments.id.iter().fold(reading.options(), ReadOptions::id);
    let model = open(model)?;
    let rule = arguments.deciding.rule(model.positive_class())?;
    let wanted = PredictOptions::new()
        .reasons(arguments.explain)
        .log_odds(arguments.log_odds)
        .json(arguments.json)
        .rule(rule);
    let write = |input: &mut Input| model.write_predictions(input, &wanted, io::stdout().lock());
    let Some(path) = file.as_ref().filter(|_| arguments.stream) else {
        let is_mail = model.reads_mail() || file.as_deref().is_some_and(Path::is_dir);
        return Data { is_mail, is_printed: true, ..Data::new(file, reading) }.read(options, write);
    };
    let stream: Box<dyn Read> = if is_standard_stream(path) {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path).map_err(failed(path.display()))?)
    };
    let mut input = Input::live("the stream", stream, options, |error| say("warning", error));
    let written = write(&mut input);
    for note in input.notes() {
        say("note", note);
    }
    written
}

pub fn filter(Filter { model, unsure, positive, exit_codes, tempfail }: &Filter) -> ExitCode {
    let filter = set(MailFilter::new(), positive.as_ref(), MailFilter::spam_class);
    let filter = set(filter, *unsure, |filter, (low, high)| filter.unsure(low, high));
    let model = expect_file(model).and_then(|()| open(model));
    if let Some(caution) = model.as_ref().ok().and_then(|model| filter.caution(model)) {
        say("note", caution);
    }
    match filter.run(model, io::stdin().lock(), io::stdout().lock()) {
        Ok(Verdict::Ham) if *exit_codes => ExitCode::from(1),
        Ok(Verdict::Unsure) if *exit_codes => ExitCode::from(2),
        Ok(_) => ExitCode::SUCCESS,
        Err(error) => {
            say("error", error);
            no_verdict(*tempfail)
        }
    }
}

pub fn learn(Learn { force, rows }: &Learn) -> Result<()> {
    update(&rows.saved, rows.options().force(*force), |path, input| ModelFile::learn(path, input))
}

pub fn forget(rows: &Labelled) -> Result<()> {
    update(&rows.saved, rows.options(), |path, input| ModelFile::forget(path, input))
}

fn update(
    Saved { model, file, reading }: &Saved,
    options: ReadOptions,
    change: impl FnOnce(&Path, &mut Input) -> Result<ModelFile>,
) -> Result<()> {
    expect_file(model)?;
    let changed = Data::new(file, reading).read(options, |input| change(model, input))?;
    announce(model, &changed);
    Ok(())
}

pub fn merge(Merge { models, output }: &Merge) -> Result<()> {
    expect_file(output)?;
    announce(output, &Classifier::merge_files(models, output)?.into());
    Ok(())
}

pub fn prune(Prune { model, min_documents, output }: &Prune) -> Result<()> {
    let output = (!is_standard_stream(output)).then(|| OutputFile::new(output)).transpose()?;
    save(output.map(|output| output.made_from(model)), || {
        let mut classifier = load(model)?;
        classifier.prune(*min_documents).map(|()| classifier)
    })
}

pub fn inspect(Inspect { model, top, json, figure }: &Inspect) -> Result<()> {
    let figure = Data::of_model(model).optional_output(figure)?;
    let classifier = load(model)?;
    let description = classifier.describe(*top);
    if let Some(output) = figure {
        let features: Vec<_> = description
            .classes
            .iter()
            .map(|class| (&class.class, class.top_features.clone()))
            .collect();
        let svg = if description.effects.is_empty() {
            report::features_figure(&features)
        } else {
            report::effects_figure(classifier.classes(), &description.effects)
        };
        write_text(&output, &svg?)?;
    }
    print_as(*json, &description, &description)
}
