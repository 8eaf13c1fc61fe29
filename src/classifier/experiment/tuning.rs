//! Tuning on a file, and its report.

use std::fmt::{self, Display};

use super::Experiment;
use crate::{
    classifier::{Classifier, ModelKind, Recipe, train::expect_to_split_flags},
    error::Result,
    input::Class,
    validate::{Evaluation, Folds, Grid, Scores, Splits, Sweep},
};

/// A sweep over a file, with what a reader needs to trust its winner. It prints as a table.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Tuning {
    /// The family.
    pub model: ModelKind,
    /// Every setting's scores, and the best recipe.
    #[serde(flatten)]
    pub sweep: Sweep<Recipe, Class>,
    /// The scores of [nested](Folds::nested) cross-validation, on at most ten folds in place of
    /// leave-one-out. `None` if a training set has too few rows or groups to be split again.
    pub nested: Option<Scores>,
    /// The best setting, cross-validated on the folds of the sweep.
    #[serde(skip)]
    pub evaluation: Evaluation<Class>,
    /// The best setting, trained on all rows.
    #[serde(skip)]
    pub classifier: Classifier,
    /// What the report says of the file and the folds. Add whatever else a reader needs to repeat it.
    #[serde(skip)]
    pub provenance: Vec<String>,
}

impl Experiment {
    /// Sweeps a grid, scores the choice by nested cross-validation, and trains the best setting.
    /// It tunes the plain model, since the refined one has nothing to tune.
    ///
    /// # Errors
    ///
    /// As [`cross_validate`](Self::cross_validate), and if the grid does not fit the family.
    pub fn tune(self, folds: &Folds, grid: &Grid<Class>) -> Result<Tuning> {
        if let Some(plain) = self.plain_instead() {
            return plain?.tune(folds, grid);
        }
        if self.kind() == ModelKind::Bernoulli {
            for &threshold in grid.thresholds.iter().flatten() {
                expect_to_split_flags(threshold, &self.schema, &self.rows.log)?;
            }
        }
        let mut grid = grid.clone();
        grid.positive = self.rule().positive;
        let keyed = self.keyed(folds)?;
        let outer = keyed.clone().for_nesting(self.rows());
        let (sweep, nested) = self.run(&keyed, |splits, design, matrices| {
            let sweep = splits.sweep(design, matrices, &grid)?;
            let outer = Splits::new(&outer, self.rows.truth())?;
            let nested = outer.can_nest().then(|| outer.nested(design, matrices, &grid));
            Ok((sweep, nested.transpose()?))
        })?;
        let best = self.recipe.clone().with_setting(self.kind(), &sweep.best().setting);
        let sweep = sweep.with_params(best);
        let (_, names) = self.rows.log.paths_and_names(self.schema.is_mail());
        let provenance = vec![format!("File: {}", names.join(", ")), format!("Folds: {folds}")];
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

    pub(super) fn nested_line(&self) -> String {
        self.nested.as_ref().map_or("too few rows or groups for a nested score".into(), |scores| {
            format!(
                "nested accuracy {:.4} ± {:.4}: what tuning like this gives on new rows",
                scores.mean_accuracy(),
                scores.standard_error()
            )
        })
    }
}

impl Display for Tuning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n{}", self.sweep, self.nested_line())
    }
}
