//! The report of a sweep, as Markdown with figures.

use super::Tuning;
use crate::{
    classifier::{Description, OutputFile},
    error::Result,
    input::Class,
    report::{self, Parameter, table::markdown},
    validate::Summary,
};

/// Returns the Markdown that shows the figure.
fn save_figure(file: &OutputFile, name: &str, caption: &str, svg: String) -> Result<String> {
    file.beside(&format!("{name}.svg"))?.write_text(&svg)?;
    Ok(format!("![{caption}]({name}.svg)\n\n"))
}

impl Tuning {
    fn opening(&self, description: &Description, summary: &Summary<Class>) -> String {
        let best = &self.sweep.best().setting;
        let mut text = format!(
            "# Tuning a {} model of {}\n\n{} rows, {} classes, {} folds.\n\n{}\n**Best by {}: {}.**\n\nIts mean accuracy is {:.4}, a little flattered by the choice; {}.\n\n## Every setting\n\n",
            self.model,
            markdown(&description.label),
            description.rows,
            summary.classes.len(),
            summary.scores.folds().len(),
            self.provenance
                .iter()
                .map(|line| format!("- {}\n", markdown(line)))
                .collect::<String>(),
            self.sweep.criterion,
            markdown(best),
            summary.scores.mean_accuracy(),
            self.nested_line(),
        );
        text.extend(self.edge_note().map(|note| format!("Note that {}.\n\n", markdown(note))));
        text
    }

    /// Writes a page of Markdown, and its SVG figures beside it.
    ///
    /// # Errors
    ///
    /// If a file cannot be written.
    pub fn write_report(&self, file: &OutputFile) -> Result<()> {
        let summary = self.evaluation.summary();
        let best = &self.sweep.best().setting;
        let description = self.classifier.describe(10);
        let mut page = self.opening(&description, &summary);
        for (name, parameter) in [
            ("alpha", Parameter::Alpha),
            ("var_smoothing", Parameter::VarSmoothing),
            ("binarize", Parameter::Binarize),
        ] {
            if self
                .sweep
                .trials()
                .iter()
                .any(|trial| parameter.of(&trial.setting) != parameter.of(best))
            {
                page += &save_figure(
                    file,
                    name,
                    &format!("Scores against {name}"),
                    report::sweep_figure(&self.sweep, parameter)?,
                )?;
            }
        }
        page += &format!(
            "{}\n## The best setting\n\n{}\n",
            self.sweep.table().to_markdown(),
            summary.class_table().to_markdown()
        );
        let features: Vec<_> = description
            .classes
            .into_iter()
            .map(|class| (class.class, class.top_features))
            .collect();
        page += &save_figure(
            file,
            "confusion",
            "Confusion matrix",
            report::confusion_figure(&summary)?,
        )?;
        page += &save_figure(file, "roc", "ROC curve", report::roc_figure(&self.evaluation)?)?;
        page += &save_figure(
            file,
            "reliability",
            "Reliability diagram",
            report::reliability_figure(&self.evaluation)?,
        )?;
        page += &save_figure(
            file,
            "features",
            "Most telling features",
            report::features_figure(&features)?,
        )?;
        file.write_text(&format!("{}\n", page.trim_end()))
    }
}
