//! One page of HTML on how good a model is. minijinja escapes all text; only our own figures go in as they are.

mod sections;

use std::fmt::Display;

pub use sections::RowNames;
use sections::Section;

use super::Classifier;
use crate::{
    error::{Error, Result},
    input::{Batch, Class, Input, Purpose, counted},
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
    /// The first sentences.
    answer: Vec<String>,
    sections: Vec<Section>,
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// Wilson's interval for a share of some rows at 95%, or two standard errors of the folds if that is
/// wider, as it is where rows come in groups.
fn plausible_accuracies<L>(summary: &Summary<L>, rows: f64) -> (f64, f64) {
    let accuracy = summary.scores.accuracy();
    let z_squared = 1.96_f64.powi(2);
    let centre = (accuracy * rows + z_squared / 2.0) / (rows + z_squared);
    let reach = (z_squared * (accuracy * (1.0 - accuracy) * rows + z_squared / 4.0)).sqrt()
        / (rows + z_squared);
    let of_folds = 2.0 * summary.scores.standard_error();
    (
        (centre - reach).min(accuracy - of_folds).max(0.0),
        (centre + reach).max(accuracy + of_folds).min(1.0),
    )
}

fn answer<L: Label + Display>(evaluation: &Evaluation<L>, summary: &Summary<L>) -> Vec<String> {
    let scores = &summary.scores;
    let rows = scores.rows() / evaluation.repeats();
    let held_out = match scores.folds().len() {
        1 => "",
        _ => ", each scored by a model that had not seen it",
    };
    let (low, high) = plausible_accuracies(summary, rows as f64);
    let mut sentences = vec![
        format!(
            "The model is right on {} of {}{held_out}.",
            percent(scores.accuracy()),
            counted(rows, "row")
        ),
        format!("On more rows like these, expect {} to {}.", percent(low), percent(high)),
        format!("Guessing the commonest class would get {}.", percent(summary.majority_accuracy)),
    ];
    if evaluation.rule.shifts_answers() {
        sentences.push(format!("Its rule is: {}.", evaluation.rule));
    }
    sentences.extend(summary.mean_cost.map(|cost| format!("Its mistakes cost {cost:.3} a row.")));
    if let (Some(count), Some(share)) = (evaluation.rule.top, summary.top_accuracy) {
        sentences
            .push(format!("The label is among its top {count} classes for {}.", percent(share)));
    }
    sentences.extend(
        summary
            .answered
            .map(|share| format!("It is sure enough to answer {} of the rows.", percent(share))),
    );
    sentences.extend(
        summary.answered_accuracy.map(|share| format!("Of those, {} are right.", percent(share))),
    );
    sentences.into_iter().map(printable).collect()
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

    pub(super) fn of_rows<L: Label + Display>(
        title: impl Display,
        evaluation: &Evaluation<L>,
        rows: Option<RowNames>,
    ) -> Result<Self> {
        let summary = evaluation.summary();
        let mut sections = vec![sections::classes(&summary)?];
        if summary.scores.has_probabilities() {
            sections.push(sections::calibration(evaluation, &summary)?);
            sections.extend(sections::thresholds(evaluation, &summary)?);
            sections.push(sections::abstention(evaluation));
            sections.push(sections::suspect_rows(evaluation, rows));
        }
        Ok(Self {
            warnings: Vec::new(),
            notes: Vec::new(),
            command: None,
            title: printable(title),
            answer: answer(evaluation, &summary),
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
        self.answer.insert(0, format!("The best model by {} is “{best}”.", comparison.criterion));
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
            let mut report = Report::of_rows(&reader.log.file, &evaluation, Some(rows))?;
            let summary = evaluation.summary();
            // Here the notes are mostly of rows that do not fit the model.
            report.warnings = [summary.warnings(), reader.log.notes.clone()].concat();
            report.show_model(self)?;
            Ok((summary, report))
        })
    }
}
