//! The parts of a report.

use std::fmt::Display;

use super::percent;
use crate::{
    classifier::Classifier,
    error::Result,
    input::{Batch, ColumnType, Schema, file_name, written_date},
    numbers::short,
    report::{
        self,
        print::{NO_VALUE, four},
        table::TextTable,
    },
    tally::Label,
    validate::{Evaluation, Summary},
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
    /// The row that the rule in use gives.
    chosen: Option<usize>,
    /// Whether its figure has so much text that a narrow screen should scroll, and not shrink it.
    is_wide: bool,
}

impl Section {
    pub fn new(heading: &'static str, text: impl Into<String>) -> Self {
        Self {
            heading,
            text: text.into(),
            figures: Vec::new(),
            tables: Vec::new(),
            chosen: None,
            is_wide: false,
        }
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

    pub fn table_with_chosen(self, table: TextTable, row: usize) -> Self {
        Self { chosen: Some(row), ..self.table(table) }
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
        summary.per_class.iter().enumerate().filter(|(_, class)| class.support > 0.0).collect();
    present.sort_by(|a, b| a.1.f1.total_cmp(&b.1.f1));
    let mut weakest = TextTable::new(["weakest class", "precision", "recall", "rows"]);
    for (place, class) in present.into_iter().take(MOST_LINES) {
        let precision = summary.precision_of(place).map_or(NO_VALUE.into(), percent);
        weakest.row(&class.class, [precision, percent(class.recall), short(class.support)]);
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

pub fn features(model: &Classifier) -> Result<Section> {
    const HEADING: &str = "What each column or word does";
    let description = model.describe(8);
    if !description.effects.is_empty() && model.classes().len() <= FEW_CLASSES {
        let text = "What each value adds to the log-odds, for the most important columns.";
        let figure = report::effects_figure(model.classes(), &description.effects)?;
        let section = Section { is_wide: true, ..Section::new(HEADING, text).figure(figure) };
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
    /// Whether the rows are of mail, which a model of any one text can read. Its id `message` is a path.
    pub fn are_mail(&self) -> bool {
        let has_paths = self.ids.iter().any(|id| id == "message");
        self.schema.is_mail() || (has_paths && self.schema.only_text().is_some())
    }

    /// The ids of a row, its texts and its other cells, cut short.
    fn excerpt(&self, row: usize) -> String {
        let Self { batch, ids, schema } = self;
        let mut parts: Vec<String> =
            batch.carried.iter().take(ids.len()).map(|cells| cells[row].clone()).collect();
        if self.are_mail() {
            let names = parts.iter_mut().zip(*ids).filter(|(_, id)| *id == "message");
            names.for_each(|(path, _)| *path = file_name(path).into());
        }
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
        let Some((end, _)) = all.char_indices().nth(MOST_CHARACTERS) else { return all };
        // It ends after a whole cell, or else after a whole word.
        let last = |gap| all[..end].rfind(gap).filter(|&at| at > end / 2);
        format!("{} …", &all[..last(", ").or(last(" ")).unwrap_or(end)])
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
