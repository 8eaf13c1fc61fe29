//! Every model that suits a file, on the same folds.

use std::sync::Arc;

use super::{Experiment, FileRows};
use crate::{
    classifier::{ModelKind, train::Choice},
    error::Result,
    input::{Class, ColumnType},
    validate::{Comparison, Criterion, Folds, Splits, expect_room_to_score},
};

impl Experiment {
    /// Cross-validates `refined`, each family that suits the columns under its own name, and
    /// `majority`, which always guesses the commonest class. `auto` is there if it equals no family.
    /// Of the recipe, only the priors, the rule and the way to cut text are used. Under costs, the
    /// models are ranked by those, and `majority` always gives the answer that costs least.
    ///
    /// # Errors
    ///
    /// As [`cross_validate`](Self::cross_validate). Leave-one-out is refused, as refinement does.
    pub fn compare(&self, folds: &Folds) -> Result<Comparison<Class>> {
        let mut kinds = self.suitable_kinds();
        // All evaluations are kept: those of the families, and of refined, auto and majority.
        expect_room_to_score(self.rows(), self.rows.classes.len(), kinds.len() + 3)?;
        let plain = self.recipe.without_model();
        let run =
            |rows: &Arc<FileRows>, recipe| Self::on(rows.clone(), recipe)?.cross_validate(folds);
        let mut comparison =
            Comparison::new().with("refined", || run(&self.rows, plain.clone().refine(true)))?;
        let rows = self.rows.clone().without_calendar();
        let choice =
            |kind| Choice::new(&plain.clone().kind(kind), &rows.schema, &rows.typed, &rows.census);
        if !kinds.iter().any(|&kind| choice(kind) == choice(ModelKind::Auto)) {
            kinds.push(ModelKind::Auto);
        }
        for kind in kinds {
            comparison =
                comparison.with(kind.to_string(), || run(&rows, plain.clone().kind(kind)))?;
        }
        if !self.recipe.rule.costs.is_empty() {
            comparison = comparison.ranked_by(Criterion::Cost);
        }
        comparison.with("majority", || {
            self.decided(Splits::new(&self.keyed(folds)?, self.rows.truth())?.majority()?)
        })
    }

    fn suitable_kinds(&self) -> Vec<ModelKind> {
        use ModelKind::{
            Bernoulli, Binned, Categorical, Complement, Gaussian, Mixed, Multinomial, Robinson,
        };
        let schema = &self.rows.schema;
        let all_are =
            |kinds: &[ColumnType]| schema.columns.iter().all(|column| kinds.contains(&column.kind));
        let counts: Vec<_> =
            (0..schema.cells().len()).map(|column| self.rows.census.column(column)).collect();
        let is_measured = schema
            .cells()
            .iter()
            .zip(&counts)
            .any(|(column, count)| column.kind == ColumnType::Number && !count.is_flag);
        let is_plain = self.rows.typed.is_empty();
        let is_counts = counts.is_empty()
            || (is_plain
                && all_are(&[ColumnType::Number, ColumnType::Flag])
                && !counts.iter().any(|count| count.is_negative));
        let suits = [
            (Mixed, !counts.is_empty()),
            (Binned, is_measured),
            (Gaussian, is_plain && is_measured && all_are(&[ColumnType::Number])),
            (Categorical, is_plain && all_are(&[ColumnType::Category])),
            (
                Bernoulli,
                is_counts && (counts.is_empty() || counts.iter().any(|count| count.zeros > 0.0)),
            ),
            (Multinomial, is_counts),
            (Complement, is_counts),
            (Robinson, schema.is_mail()),
        ];
        suits.into_iter().filter_map(|(kind, suits)| suits.then_some(kind)).collect()
    }
}
