//! Tuning on a file, and its report.

use std::fmt::{self, Display};

use super::Experiment;
use crate::classifier::{Classifier, ModelKind, Recipe};
use crate::{
    error::Result,
    input::Class,
    validate::{Evaluation, Folds, Grid, Scores, Sweep, serialize::fields},
};

/// With fewer rows, a training fold cannot always be split again.
const FEWEST_ROWS_TO_NEST: usize = 4;

/// A sweep over a file, with what a reader needs to trust its winner. It prints as a table.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tuning {
    /// The family.
    pub model: ModelKind,
    /// Every setting's scores, and the best recipe.
    pub sweep: Sweep<Recipe, Class>,
    /// The scores of [nested](Folds::nested) cross-validation, on ten folds in place of
    /// leave-one-out. `None` with fewer than four rows.
    pub nested: Option<Scores>,
    /// The best setting, cross-validated on the folds of the sweep.
    pub evaluation: Evaluation<Class>,
    /// The best setting, trained on all rows.
    pub classifier: Classifier,
    /// What the report says of the file and the folds. Add whatever else a reader needs to repeat it.
    pub provenance: Vec<String>,
}

fields!([] Tuning, |tuning| ..Sweep<Recipe, Class> = tuning.sweep; "model": tuning.model, "nested": tuning.nested);

impl Experiment {
    /// Sweeps a grid, scores the choice by nested cross-validation, and trains the best setting.
    ///
    /// # Errors
    ///
    /// As [`cross_validate`](Self::cross_validate), and if the grid does not fit the family.
    pub fn tune(self, folds: &Folds, grid: &Grid<Class>) -> Result<Tuning> {
        let sweep = self.sweep(folds, grid)?;
        let nested = (self.rows() >= FEWEST_ROWS_TO_NEST)
            .then(|| self.nested(&folds.for_nesting(self.rows()), grid))
            .transpose()?;
        let provenance = vec![format!("File: {}", self.rows.log.file), format!("Folds: {folds}")];
        let best = Self::on(self.rows, sweep.best_params().clone())?;
        let nested = nested.map(|nested| nested.evaluation.scores().clone());
        Ok(Tuning {
            model: best.kind(),
            sweep,
            provenance,
            nested,
            evaluation: best.cross_validate(folds)?,
            classifier: best.fit()?,
        })
    }
}

impl Tuning {
    /// Says so if the best setting is [at the edge](Sweep::at_edge) of the grid.
    pub fn edge_note(&self) -> Option<String> {
        let edges = self.sweep.at_edge();
        (!edges.is_empty()).then(|| {
            format!(
                "the best {} is at the edge of the grid, so a better value may lie beyond it",
                edges.join(" and ")
            )
        })
    }

    fn nested_line(&self) -> String {
        self.nested.as_ref().map_or("too few rows for a nested score".into(), |scores| {
            format!(
                "nested accuracy {:.4} ± {:.4}: what tuning like this gives on new rows",
                scores.mean_accuracy(),
                scores.standard_error()
            )
        })
    }

    /// Writes `report.md` and its SVG figures into a folder, which is made if need be.
    ///
    /// # Errors
    ///
    /// If a file cannot be written.
    #[cfg(feature = "plot")]
    pub fn write_report(&self, folder: impl AsRef<std::path::Path>) -> Result<()> {
        use crate::{
            display::markdown,
            error::Error,
            report::{self, Parameter},
        };

        let (folder, summary, best) =
            (folder.as_ref(), self.evaluation.summary(), &self.sweep.best().setting);
        std::fs::create_dir_all(folder).map_err(Error::io(folder.display()))?;
        let write = |name: &str, text: &str| {
            std::fs::write(folder.join(name), text).map_err(Error::io(folder.join(name).display()))
        };
        let figure = |name: &str, caption: &str, svg: String| {
            write(&format!("{name}.svg"), &svg).map(|()| format!("![{caption}]({name}.svg)\n\n"))
        };
        let description = self.classifier.describe(10)?;
        let mut page = format!(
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
        page.extend(self.edge_note().map(|note| format!("Note that {}.\n\n", markdown(note))));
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
                page += &figure(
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
        page += &figure("confusion", "Confusion matrix", report::confusion_figure(&summary)?)?;
        page += &figure("roc", "ROC curve", report::roc_figure(&self.evaluation)?)?;
        page += &figure(
            "reliability",
            "Reliability diagram",
            report::reliability_figure(&self.evaluation)?,
        )?;
        page += &figure("features", "Most telling features", report::features_figure(&features)?)?;
        write("report.md", &format!("{}\n", page.trim_end()))
    }
}

impl Display for Tuning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n{}", self.sweep, self.nested_line())
    }
}
