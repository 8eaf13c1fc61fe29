//! The parts of a report.

use std::fmt::Display;

use super::percent;
use crate::{
    classifier::Classifier,
    error::Result,
    input::{Batch, ColumnType, Schema, written_date},
    model::Rule,
    numbers::short,
    report::{self, print::four, table::TextTable},
    tally::Label,
    validate::{Evaluation, Meter, Summary},
};

/// Longer lists are cut to their most notable lines.
const MOST_LINES: usize = 12;
/// With more classes, a grid or a bar for each cannot be read.
const FEW_CLASSES: usize = 12;
const MOST_CHARACTERS: usize = 200;

#[derive(Clone, Debug, serde::Serialize)]
pub struct Section {
    heading: &'static str,
    text: String,
    /// As SVG.
    figures: Vec<String>,
    tables: Vec<TextTable>,
}

impl Section {
    pub fn new(heading: &'static str, text: impl Into<String>) -> Self {
        Self { heading, text: text.into(), figures: Vec::new(), tables: Vec::new() }
    }

    pub fn figure(mut self, svg: String) -> Self {
        // A page needs no namespace, and then names no address at all.
        self.figures.push(svg.replacen(r#" xmlns="http://www.w3.org/2000/svg""#, "", 1));
        self
    }

    pub fn table(mut self, table: TextTable) -> Self {
        self.tables.push(table);
        self
    }
}

pub fn classes<L: Display>(summary: &Summary<L>) -> Result<Section> {
    const HEADING: &str = "Which classes it confuses";
    let meaning = "Precision is the share of a class's answers that are right, and recall the share of its rows that are found.";
    if summary.classes.len() <= FEW_CLASSES {
        return Ok(Section::new(HEADING, meaning)
            .figure(report::confusion_figure(summary)?)
            .table(summary.class_table()));
    }
    let mut mistakes = Vec::new();
    for (truth, row) in summary.confusion.iter().enumerate() {
        let wrong =
            row.iter().enumerate().filter(|&(answer, &weight)| answer != truth && weight > 0.0);
        mistakes.extend(wrong.map(|(answer, &weight)| (weight, truth, answer)));
    }
    mistakes.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut pairs = TextTable::new(["class", "taken for", "rows", "share of the class"]);
    for &(weight, truth, answer) in mistakes.iter().take(MOST_LINES) {
        let share = weight / summary.per_class[truth].support;
        pairs.row(
            &summary.classes[truth],
            [summary.classes[answer].to_string(), short(weight), percent(share)],
        );
    }
    let mut present: Vec<_> =
        summary.per_class.iter().filter(|class| class.support > 0.0).collect();
    present.sort_by(|a, b| a.f1.total_cmp(&b.f1));
    let mut weakest = TextTable::new(["weakest class", "precision", "recall", "rows"]);
    for class in present.into_iter().take(MOST_LINES) {
        weakest.row(
            &class.class,
            [percent(class.precision), percent(class.recall), short(class.support)],
        );
    }
    let text = format!(
        "Of {} classes, these are the commonest mistakes and the weakest classes. {meaning}",
        summary.classes.len()
    );
    Ok(Section::new(HEADING, text).table(pairs).table(weakest))
}

pub fn calibration<L: Label + Display>(
    evaluation: &Evaluation<L>,
    summary: &Summary<L>,
) -> Result<Section> {
    let text = format!(
        "Its answers have a mean probability of {}, and {} of them are right. On the diagonal, a probability means what it says. The log loss is {}.",
        percent(summary.confidence.unwrap_or_default()),
        percent(summary.scores.accuracy()),
        four(summary.scores.log_loss())
    );
    let figure = if summary.classes.len() == 2 {
        report::reliability_figure(evaluation)
    } else {
        report::confidence_figure(evaluation)
    };
    Ok(Section::new("Calibration: can its probabilities be trusted?", text).figure(figure?))
}

/// `None` unless there are rows of two classes.
pub fn thresholds<L: Label + Display>(
    evaluation: &Evaluation<L>,
    summary: &Summary<L>,
) -> Result<Option<Section>> {
    let Some(positive) = evaluation.positive().filter(|_| summary.roc_auc.is_some()) else {
        return Ok(None);
    };
    let class = &summary.classes[positive];
    let mut table = TextTable::new([
        "threshold",
        "or a cost of",
        "recall",
        "false positives",
        "precision",
        "accuracy",
    ]);
    for cost in [100.0, 50.0, 10.0, 3.0, 1.0, 1.0 / 3.0, 0.1, 0.02, 0.01] {
        let decided = evaluation.clone().decided_by(&Rule::new().cost(class.clone(), cost))?;
        let decided = Meter::of(&decided).summary();
        let own = &decided.per_class[positive];
        let false_positives = 1.0 - decided.per_class[1 - positive].recall;
        let shares = [own.recall, false_positives, own.precision, decided.scores.accuracy()];
        table.row(
            format!("{:.3}", 1.0 / (1.0 + cost)),
            [short((cost * 100.0).round() / 100.0)].into_iter().chain(shares.map(percent)),
        );
    }
    let text = format!(
        "The answer is “{class}” above the threshold; --positive names the other class. The same answers follow if missing that class has the cost beside it (--cost)."
    );
    Ok(Some(
        Section::new("What each threshold or cost would give", text)
            .table(table)
            .figure(report::roc_figure(evaluation)?),
    ))
}

pub fn abstention<L: Label>(evaluation: &Evaluation<L>) -> Section {
    let mut table =
        TextTable::new(["least probability", "answered", "right, of those", "rows left over"]);
    for least in [0.0, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99] {
        let mut all = 0.0;
        let mut answered = 0.0;
        let mut right = 0.0;
        for row in evaluation.scored() {
            all += row.weight;
            if row.log_probabilities[row.predicted].exp() >= least {
                answered += row.weight;
                right += if row.predicted == row.truth { row.weight } else { 0.0 };
            }
        }
        let accuracy = if answered > 0.0 { percent(right / answered) } else { "–".into() };
        table.row(
            least,
            [
                percent(answered / all),
                accuracy,
                short((all - answered) / evaluation.repeats() as f64),
            ],
        );
    }
    let text = "With --min-probability, the model gives no answer where it is less sure than that, and a person can take those rows.";
    Section::new("Leaving unsure rows to a person", text).table(table)
}

pub fn features(model: &Classifier) -> Result<Section> {
    const HEADING: &str = "What each column or word does";
    let description = model.describe(8);
    if !description.effects.is_empty() && model.classes().len() <= FEW_CLASSES {
        let mut section = Section::new(
            HEADING,
            "What each value adds to the log-odds, for the most important columns.",
        );
        for effect in description.effects.chunks(1).take(6) {
            section = section.figure(report::effects_figure(model.classes(), effect)?);
        }
        if model.schema.texts().is_empty() {
            return Ok(section);
        }
        return Ok(section.table(telling(description.classes)));
    }
    if model.classes().len() > 2 {
        let text = format!(
            "The values that speak most for each of the {} commonest classes.",
            model.classes().len().min(MOST_LINES)
        );
        return Ok(Section::new(HEADING, text).table(telling(description.classes)));
    }
    let features: Vec<_> =
        description.classes.into_iter().map(|class| (class.class, class.top_features)).collect();
    Ok(Section::new(HEADING, "The values that speak most for each class.")
        .figure(report::features_figure(&features)?))
}

fn telling(mut classes: Vec<crate::classifier::ClassDescription>) -> TextTable {
    classes.sort_by_key(|class| std::cmp::Reverse(class.rows));
    let mut table = TextTable::new(["class", "most telling"]);
    for class in classes.iter().take(MOST_LINES) {
        let names: Vec<&str> =
            class.top_features.iter().take(5).map(|feature| &*feature.name).collect();
        table.row(&class.class, [names.join(" · ")]);
    }
    table
}

/// What tells a person which row of a file is meant.
#[derive(Clone, Copy)]
pub struct RowNames<'a> {
    pub batch: &'a Batch,
    pub ids: &'a [String],
    pub schema: &'a Schema,
}

impl RowNames<'_> {
    /// The ids of a row, its texts and its other cells, cut short.
    fn excerpt(&self, row: usize) -> String {
        let Self { batch, ids, schema } = self;
        let mut parts: Vec<String> =
            batch.carried.iter().take(ids.len()).map(|cells| cells[row].clone()).collect();
        if !schema.is_mail() {
            parts.extend(batch.texts.iter().map(|texts| texts[row].clone()));
        }
        for (column, &value) in
            schema.cells().iter().zip(batch.records().row(row)).filter(|(_, value)| !value.is_nan())
        {
            let value = match column.kind {
                ColumnType::Category => {
                    column.categories.get(value as usize).cloned().unwrap_or_default()
                }
                ColumnType::Date => written_date(value),
                _ => short(value),
            };
            parts.push(format!("{} = {value}", column.name));
        }
        let all = parts.join(", ");
        match all.char_indices().nth(MOST_CHARACTERS) {
            Some((end, _)) => format!("{}…", &all[..end]),
            None => all,
        }
    }
}

pub fn suspect_rows<L: Label + Display>(
    evaluation: &Evaluation<L>,
    names: Option<RowNames>,
) -> Section {
    const HEADING: &str = "The rows most likely to be mislabelled";
    // A class that the model lacks has no probability, which says nothing of the row.
    let mut wrong: Vec<_> = evaluation
        .scored()
        .filter(|row| row.predicted != row.truth && row.log_probabilities[row.truth].is_finite())
        .collect();
    wrong.sort_by(|a, b| a.log_probabilities[a.truth].total_cmp(&b.log_probabilities[b.truth]));
    if wrong.is_empty() {
        return Section::new(HEADING, "The model doubts no label that it knows.");
    }
    let place = if names.is_some() { "line" } else { "row" };
    let mut table = TextTable::new(
        [place, "label", "answer", "probability"].into_iter().chain(names.map(|_| "the row")),
    );
    let mut shown = std::collections::BTreeSet::new();
    for row in wrong.iter().filter(|row| shown.insert(row.row)).take(MOST_LINES) {
        let classes =
            [row.truth, row.predicted].map(|class| evaluation.classes()[class].to_string());
        let cells =
            classes.into_iter().chain([percent(row.log_probabilities[row.predicted].exp())]);
        table.row(
            names.map_or(row.row as u64, |names| names.batch.lines[row.row]),
            cells.chain(names.map(|names| names.excerpt(row.row))),
        );
    }
    Section::new(
        HEADING,
        "The model is surest that these have another label than their own. Check them by hand.",
    )
    .table(table)
}
