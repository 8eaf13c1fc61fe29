//! The pages of an experiment.

use super::Experiment;
use crate::{
    classifier::{Report, page::RowNames},
    error::{Error, Result},
    input::Class,
    validate::{Comparison, Evaluation},
};

impl Experiment {
    /// The page of a cross-validation. It trains on all rows, to show what each column or word does.
    ///
    /// # Errors
    ///
    /// If that fit fails, or a figure cannot be drawn.
    pub fn report(&self, evaluation: &Evaluation<Class>) -> Result<Report> {
        let ids = &self.rows.carried.ids;
        let rows = RowNames { batch: &self.rows.batch, ids, schema: &self.schema };
        let mut report =
            Report::of_file(&self.rows.log, evaluation, rows, &self.cautions(evaluation))?;
        report.show_model(&self.fit()?)?;
        Ok(report)
    }

    /// The page of a [comparison](Self::compare): all models, and then the best as in [`report`](Self::report).
    ///
    /// # Errors
    ///
    /// As that, and if the comparison is of other models.
    pub fn report_comparison(&self, comparison: &Comparison<Class>) -> Result<Report> {
        let standings = comparison.standings();
        let name =
            standings.iter().map(|standing| &*standing.model).find(|&name| name != "majority");
        let best = name.and_then(|name| comparison.evaluation(name).zip(Some(name)));
        let (evaluation, name) = best.ok_or_else(|| {
            Error::parameter("comparison", "one without a model", "one of this experiment")
        })?;
        let plain = self.recipe.without_model();
        let recipe = if name == "refined" { plain.refine(true) } else { plain.kind(name.parse()?) };
        let mut report = Self::on(self.rows.clone(), recipe)?.report(evaluation)?;
        report.show_comparison(comparison, name)?;
        Ok(report)
    }
}
