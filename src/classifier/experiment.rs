//! A file in memory, to validate and tune on.

use linfa::{DatasetBase, ParamGuard};
use ndarray::{Array1, ArrayView1};

use super::{
    Classifier, ModelKind, Recipe,
    body::{Draft, count_batch},
    check_size,
    recipe::with_params,
};
use crate::{
    error::{Error, Result},
    input::{Batch, Class, Input, Log, Purpose, Reader, Schema, locate},
    text::TextParams,
    validate::{Evaluation, Folds, Grid, Nested, Sweep},
};

/// A labelled file in memory, with the recipe to try on it.
pub struct Experiment {
    log: Log,
    schema: Schema,
    rows: Batch,
    classes: Vec<String>,
    labels: Array1<Class>,
    recipe: Recipe,
}

/// Runs `$code` with the parameters and the dataset in their own types.
macro_rules! with_dataset {
    ($experiment:expr, |$params:ident, $dataset:ident| $code:expr) => {{
        let Experiment { rows, labels, recipe, schema, .. } = $experiment;
        with_params!(recipe, &schema.columns, $params => match recipe.vectorizer.clone() {
            Some(vectorizer) => {
                let ($params, $dataset) = (TextParams { model: $params, vectorizer }, DatasetBase::new(ArrayView1::from(&rows.texts), labels));
                $code
            }
            None => {
                let $dataset = DatasetBase::new(rows.records(), labels);
                $code
            }
        })
        .map_err(|error| $experiment.locate(error))
    }};
}

impl Experiment {
    /// Reads a whole file. What the recipe leaves open is chosen, and told in the input's notes.
    pub fn read(input: &mut Input, recipe: &Recipe) -> Result<Self> {
        let mut reader = Reader::open(input, Purpose::Train(recipe.wish()))?;
        let recipe = recipe.settle(&mut reader)?;
        let (rows, classes) = reader.read_all()?;
        if let [only] = &classes[..] {
            let cause = format!(
                "every row has the label {only:?}, so there is nothing to validate; choose the column of classes with --label"
            );
            return Err(reader.log.error(None, Some(&reader.schema.label), cause));
        }
        check_size(classes.len(), reader.schema.columns.len(), &reader.schema.columns)?;
        let known: Vec<Class> = classes.iter().map(|name| Class::new(name)).collect();
        let labels = rows.labels.iter().map(|&label| known[label].clone()).collect();
        Ok(Self { log: reader.log.clone(), schema: reader.schema, rows, classes, labels, recipe })
    }

    /// The family that is tried.
    pub fn kind(&self) -> ModelKind {
        self.recipe.kind
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.labels.len()
    }

    /// The class that a user means by `name`, however the file spells it.
    pub fn class(&self, name: &str) -> Class {
        crate::input::Names::new(self.schema.keep_case, self.classes.iter().map(String::as_str))
            .class(name)
    }

    /// The default [`Grid`], but for a mixed model with the parameters that its columns use: α if
    /// any is not Gaussian, and the variance floor if any is.
    pub fn default_grid(&self) -> Grid<Class> {
        let gaussian = self
            .schema
            .columns
            .iter()
            .filter(|column| column.kind == crate::input::ColumnType::Number)
            .count();
        if self.kind() != ModelKind::Mixed || gaussian == 0 {
            return Grid::new();
        }
        let grid = Grid::new().var_smoothings([1e-9, 1e-6, 1e-3, 1e-2, 1e-1]);
        if gaussian == self.schema.columns.len() { grid.alphas([1.0]) } else { grid }
    }

    /// [`Folds::cross_validate`] on the file.
    pub fn cross_validate(&self, folds: &Folds) -> Result<Evaluation<Class>> {
        with_dataset!(self, |params, dataset| folds.cross_validate(&params, &dataset))
    }

    pub(super) fn sweep(&self, folds: &Folds, grid: &Grid<Class>) -> Result<Sweep<Recipe, Class>> {
        with_dataset!(self, |params, dataset| folds.sweep(&params, grid, &dataset).map(|sweep| {
            let params = self.recipe.clone().with_setting(&sweep.best().setting);
            Sweep { trials: sweep.trials, best: sweep.best, criterion: sweep.criterion, params }
        }))
    }

    pub(super) fn nested(&self, folds: &Folds, grid: &Grid<Class>) -> Result<Nested<Class>> {
        with_dataset!(self, |params, dataset| folds.nested(&params, grid, &dataset))
    }

    pub(super) fn with_recipe(self, recipe: Recipe) -> Self {
        Self { recipe, ..self }
    }

    /// Trains on all rows.
    pub fn fit(&self) -> Result<Classifier> {
        let (schema, vectorizer) = (&self.schema, self.recipe.vectorizer.as_ref());
        let categories =
            (0..schema.columns.len()).map(|column| schema.categories(column)).collect();
        with_params!(self.recipe, &schema.columns, params => {
            let params = params.check()?;
            let counted = count_batch(&params.family, vectorizer, &self.rows).map_err(|error| self.locate(error))?;
            Draft::new(schema.clone(), categories, counted, &self.classes).finish(params, vectorizer)
        })
    }

    fn locate(&self, error: Error) -> Error {
        locate(&self.log, &self.schema, &self.rows.lines, error)
    }
}

impl std::fmt::Debug for Experiment {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Experiment")
            .field("rows", &self.rows())
            .field("recipe", &self.recipe)
            .finish_non_exhaustive()
    }
}
