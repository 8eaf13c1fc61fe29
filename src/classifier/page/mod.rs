//! One page of HTML on how good a model is. minijinja escapes all text; only our own figures go in as they are.

mod opening;
mod rules;
mod sections;

use std::fmt::Display;

pub use sections::RowNames;
use sections::Section;

use super::Classifier;
use crate::{
    error::{Error, Result},
    input::{Batch, Class, Input, Log, Purpose, quoted},
    report::{self, table::printable},
    tally::Label,
    validate::{Comparison, Evaluation, Summary, expect_room_to_score},
};

/// A report as one page of HTML, which needs no network.
///
/// ```
/// use linfa_tally::{GaussianNb, classifier::Report, validate::Folds};
///
/// let evaluation = Folds::new(5).cross_validate(&GaussianNb::params(), &linfa_datasets::iris())?;
/// assert!(Report::new("Irises", &evaluation)?.html()?.contains("Guessing"));
/// # Ok::<(), linfa_tally::NaiveBayesError>(())
/// ```
#[derive(Clone, Debug, serde::Serialize)]
pub struct Report {
    /// What could make the scores mislead. These stand at the top.
    pub warnings: Vec<String>,
    /// How the file was read.
    pub notes: Vec<String>,
    /// The command that made the page, if one did.
    pub command: Option<String>,
    title: String,
    /// What is predicted.
    subject: String,
    /// The first sentences.
    answer: Vec<String>,
    sections: Vec<Section>,
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// A note up to its advice on a flag of the command, which follows a semicolon or is in brackets.
fn without_advice(note: &str) -> &str {
    let flag = note.rfind(" --").max(note.rfind("(--")).filter(|&at| !note[at..].contains('"'));
    let before = &note[..flag.map_or(0, |at| at + 1)];
    &note[..before.rfind("; ").max(before.rfind(" (")).unwrap_or(note.len())]
}

impl Report {
    /// The page of an evaluation of any model.
    ///
    /// # Errors
    ///
    /// If a figure cannot be drawn.
    pub fn new<L: Label + Display>(
        title: impl Display,
        evaluation: &Evaluation<L>,
    ) -> Result<Self> {
        Self::of_rows(title, evaluation, None)
    }

    /// The page of a file's rows. The advice of a warning on flags of the command moves to the notes.
    pub(super) fn of_file(
        log: &Log,
        evaluation: &Evaluation<Class>,
        rows: RowNames,
        warnings: &[String],
    ) -> Result<Self> {
        let (paths, title) = log.paths_and_names(rows.are_mail());
        let mut report = Self::of_rows(title.join(", "), evaluation, Some(rows))?;
        let without_folders = |note: &str| {
            let named = paths.iter().zip(&title);
            named.fold(note.to_owned(), |note, (path, name)| {
                note.replace(&quoted(path), &quoted(name))
            })
        };
        report.warnings.extend(warnings.iter().map(|own| without_folders(without_advice(own))));
        let advice = warnings.iter().filter(|own| without_advice(own) != *own);
        let notes = log.notes.iter().filter(|own| !warnings.contains(own));
        report.notes = notes.chain(advice).map(|own| without_folders(own)).collect();
        Ok(report)
    }

    fn of_rows<L: Label + Display>(
        title: impl Display,
        evaluation: &Evaluation<L>,
        rows: Option<RowNames>,
    ) -> Result<Self> {
        let summary = evaluation.summary();
        let mut sections = vec![sections::classes(&summary)?];
        if summary.scores.has_probabilities() {
            sections.push(sections::calibration(evaluation, &summary)?);
            if let Some(positive) = evaluation.positive().filter(|_| summary.roc_auc.is_some()) {
                sections.push(rules::thresholds(evaluation, positive)?);
                sections.push(rules::top_rows(evaluation, &summary, positive)?);
            }
            sections.push(rules::abstention(evaluation));
            sections.push(sections::suspect_rows(evaluation, rows));
        }
        Ok(Self {
            warnings: summary.warnings(),
            notes: Vec::new(),
            command: None,
            title: printable(title),
            subject: printable(opening::subject(&summary, rows.map(|rows| rows.schema))),
            answer: opening::answer(evaluation, &summary).into_iter().map(printable).collect(),
            sections,
        })
    }

    /// Adds what each column or word does, above the rows that may be mislabelled.
    pub(super) fn show_model(&mut self, model: &Classifier) -> Result<()> {
        self.sections.insert(self.sections.len().saturating_sub(1), sections::features(model)?);
        Ok(())
    }

    pub(super) fn show_comparison(
        &mut self,
        comparison: &Comparison<Class>,
        best: &str,
    ) -> Result<()> {
        self.subject += &format!(" The best model by {} is “{best}”.", comparison.criterion);
        let text = "All models were scored on the same folds. A small p says that a model is behind the best by more than chance. The rest of this page is about the best.";
        let section = Section::new("The models", text)
            .figure(report::comparison_figure(comparison)?)
            .table(comparison.table());
        self.sections.insert(0, section);
        Ok(())
    }

    /// The page.
    ///
    /// # Errors
    ///
    /// If the page cannot be made.
    pub fn html(&self) -> Result<String> {
        let page = minijinja::Environment::new().render_named_str(
            "page.html",
            include_str!("page.html"),
            self,
        );
        page.map_err(|error| Error::Figure { reason: error.to_string() })
    }
}

impl Classifier {
    /// [`evaluate`](Self::evaluate), and the page of it. It holds the file in memory.
    ///
    /// # Errors
    ///
    /// As that, and if the rows do not fit memory.
    pub fn report(&self, input: &mut Input) -> Result<(Summary<Class>, Report)> {
        input.read(Purpose::Evaluate(self.known()), |reader| {
            let mut batch = Batch::default();
            let keep = |later: Batch| {
                let rows = batch.rows();
                let is_kept = batch.append(later);
                is_kept
                    .ok_or_else(|| Error::parameter("number of rows", rows, "fewer, to fit memory"))
            };
            let scored = self.score_labelled(reader, keep, |rows, _| {
                expect_room_to_score(rows.labels.len(), self.classes().len(), 2)
            })?;
            let evaluation = scored.evaluation(self, reader)?;
            let rows = RowNames { batch: &batch, ids: &reader.carried, schema: &self.schema };
            // Here the notes are mostly of rows that do not fit the model.
            let mut report = Report::of_file(reader.log, &evaluation, rows, &reader.log.notes)?;
            report.show_model(self)?;
            Ok((evaluation.summary(), report))
        })
    }
}
