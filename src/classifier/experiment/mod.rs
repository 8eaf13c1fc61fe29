//! A file in memory, to validate and tune on.

mod cautions;
mod compare;
mod held_out;
#[cfg(feature = "html")]
mod reports;
mod tuning;
#[cfg(feature = "plot")]
mod tuning_report;

use std::{borrow::Cow, sync::Arc};

pub(super) use cautions::RowSample;
use held_out::Carried;
pub use tuning::Tuning;

use super::{
    Classifier, ModelKind, Recipe,
    batches::{count_like, samples},
    check::expect_room_to_count,
    train::{Batches, Census, Choice, Intent, KeptRows, Ledger, Shard},
};
use crate::{
    error::{Error, Result, expect_size},
    input::{
        Batch, Class, Column, ColumnType, Input, Log, Names, Purpose, ReadOptions, Reader, Schema,
        locate,
    },
    kernels::rows::Matrix,
    model::{Design, Rule},
    tally::Field,
    validate::{Evaluation, Folds, Grid, Splits, Truth},
};

/// The rows of a file, whatever is tried on them.
#[derive(Clone)]
struct FileRows {
    pub log: Log,
    /// With the types that were guessed before any model was chosen.
    pub schema: Schema,
    pub typed: Vec<String>,
    pub batch: Batch,
    pub census: Census,
    pub classes: Vec<String>,
    pub carried: Carried,
    pub options: ReadOptions,
}

/// A labelled file in memory, with the recipe to try on it.
pub struct Experiment {
    rows: Arc<FileRows>,
    recipe: Recipe,
    schema: Schema,
    kind: ModelKind,
    design: Design<Class>,
}

impl Experiment {
    /// Reads a whole file. What the recipe leaves open is chosen, and told in the input's notes.
    ///
    /// # Errors
    ///
    /// If the input cannot be read or has fewer than two classes, or the recipe does not fit it.
    pub fn read(input: &mut Input, recipe: &Recipe) -> Result<Self> {
        let options = input.options.clone();
        let rows = input.read(Purpose::Train(recipe.features()), |reader| {
            FileRows::read(reader, recipe, &options)
        })?;
        Self::on(rows.into(), recipe.clone())
    }

    fn on(rows: Arc<FileRows>, recipe: Recipe) -> Result<Self> {
        let rows = if recipe.is_refined() { rows } else { rows.without_calendar() };
        let choice = Choice::new(&recipe, &rows.schema, &rows.typed, &rows.census);
        let schema = Schema { columns: choice.columns.clone(), ..rows.schema.clone() };
        let mut design = recipe.design(&choice, &schema, &rows.log)?;
        let names = rows.class_names();
        design.priors = design.priors.relabelled(|class| names.class(class.as_str()));
        let experiment = Self { rows, recipe, schema, kind: choice.kind, design };
        experiment.rule().check(
            &experiment.rows.classes.iter().map(|name| Class::new(name)).collect::<Vec<_>>(),
        )?;
        experiment.recipe.rule.expect_use_of_positive(experiment.rows.classes.len())?;
        Ok(experiment)
    }

    /// The family that is tried.
    pub fn kind(&self) -> ModelKind {
        self.kind
    }

    /// Whether the model that is tried is refined.
    pub fn is_refined(&self) -> bool {
        self.recipe.is_refined()
    }

    /// The experiment for what needs a plain tally, if refinement was only the default.
    fn plain_instead(&self) -> Option<Result<Self>> {
        let is_default = self.is_refined() && self.recipe.refine.is_none();
        is_default.then(|| Self::on(self.rows.clone(), self.recipe.clone().refine(false)))
    }

    fn rows(&self) -> usize {
        self.rows.batch.rows()
    }

    /// The default [`Grid`], but for a mixed model with the parameters that its columns use: α if
    /// any is not Gaussian, and the variance floor if any is.
    pub fn default_grid(&self) -> Grid<Class> {
        if let Some(Ok(plain)) = self.plain_instead() {
            return plain.default_grid();
        }
        let gaussian = self
            .schema
            .columns
            .iter()
            .filter(|column| matches!(column.kind, ColumnType::Number | ColumnType::Date))
            .count();
        if self.kind() != ModelKind::Mixed || gaussian == 0 {
            return Grid::new();
        }
        let grid = Grid::new().var_smoothings([1e-9, 1e-6, 1e-3, 1e-2, 1e-1]);
        if gaussian == self.schema.columns.len() { grid.alphas([1.0]) } else { grid }
    }

    /// [`Folds::cross_validate`] on the file, with the groups or the order that its options name.
    /// Leave-one-out takes the plain model, unless the recipe asks for the refined one.
    ///
    /// # Errors
    ///
    /// If the folds do not fit the rows, or a value does not fit the family.
    pub fn cross_validate(&self, folds: &Folds) -> Result<Evaluation<Class>> {
        if folds.is_leave_one_out()
            && let Some(plain) = self.plain_instead()
        {
            return plain?.cross_validate(folds);
        }
        self.decided(self.run(&self.keyed(folds)?, Splits::cross_validate)?)
    }

    fn rule(&self) -> Rule<Class> {
        let names = self.rows.class_names();
        self.recipe.rule.clone().relabelled(|class| names.class(class.as_str()))
    }

    fn decided(&self, evaluation: Evaluation<Class>) -> Result<Evaluation<Class>> {
        evaluation.decided_by(&self.rule())
    }

    /// The rule with its threshold, if held-out rows have to find that.
    fn settled_rule(&self) -> Result<Rule<Class>> {
        let rule = self.rule();
        if rule.false_positive_rate.is_none() || rule.cutoff.is_some() {
            return Ok(rule);
        }
        let units = self.rows.carried.group_count().unwrap_or(self.rows() - 1);
        Ok(self.cross_validate(&Folds::new(units.clamp(2, 10)))?.rule)
    }

    /// The folds with the groups, the order or the cases that the file's options name.
    fn keyed(&self, folds: &Folds) -> Result<Folds<Vec<usize>>> {
        self.rows.carried.apply(if self.rows.options.are_cases {
            folds.cases(true)
        } else {
            *folds
        })
    }

    fn run<'f, T>(
        &self,
        folds: &'f Folds<Vec<usize>>,
        run: impl FnOnce(Splits<'f, Class>, &Design<Class>, &[Matrix]) -> Result<T>,
    ) -> Result<T> {
        let splits = Splits::new(folds, self.rows.truth())?;
        let batch = &self.rows.batch;
        let (design, encoded) = self.design.encode(&samples(batch), batch.weights());
        let matrices = encoded.matrices();
        for (field, matrix) in design.fields.iter().zip(&matrices) {
            expect_room_to_count(field, self.rows.classes.len(), matrix.width())?;
        }
        run(splits, &design, &matrices).map_err(|error| self.locate(error))
    }

    /// Trains on all rows.
    ///
    /// # Errors
    ///
    /// If a value does not fit the family.
    pub fn fit(&self) -> Result<Classifier> {
        let like = &self.design.fields;
        let mut batch = Cow::Borrowed(&self.rows.batch);
        if like.iter().any(Field::is_ledger) {
            Ledger::new(like, Intent::Train).skip_known(batch.to_mut())?;
        }
        let (counted, texts) = count_like(like, &batch).map_err(|error| self.locate(error))?;
        let rows = KeptRows {
            batches: Batches::Held(&batch, texts),
            classes: self.rows.classes.clone(),
            categories: self.schema.all_categories(),
        };
        let shard = Shard::new(self.schema.clone(), self.kind, &self.design, counted, rows)
            .map_err(|error| self.locate(error))?;
        shard.trained_by(&self.recipe, self.settled_rule()?, &self.rows.options)
    }

    fn locate(&self, error: Error) -> Error {
        locate(&self.rows.log, &self.schema, &self.rows.batch.lines, error)
    }
}

impl FileRows {
    fn read(reader: &mut Reader, recipe: &Recipe, options: &ReadOptions) -> Result<Self> {
        let (batch, classes) = reader.read_all()?;
        let schema = reader.schema.clone();
        let typed = reader.typed.clone();
        let log = reader.log.clone();
        let categories: usize = schema.cells().iter().map(|column| column.categories.len()).sum();
        expect_size(classes.len(), schema.cells().len() + categories)?;
        let census = Census::new(&schema, std::slice::from_ref(&batch));
        let choice = Choice::new(recipe, &schema, &typed, &census);
        reader.log.notes.extend(choice.notes(recipe, &typed, &census));
        if let [only] = &classes[..] {
            let cause = format!(
                "every row has the label {only:?}, so there is nothing to validate; choose the column of classes with --label"
            );
            return Err(log.error(None, Some(&schema.label), cause));
        }
        let carried = Carried::new(options, reader, &batch)?;
        Ok(Self { log, schema, typed, batch, census, classes, carried, options: options.clone() })
    }

    /// The rows as they would have been read for a plain model.
    fn without_calendar(self: Arc<Self>) -> Arc<Self> {
        if !self.schema.columns.iter().any(Column::is_calendar) {
            return self;
        }
        let mut rows = Self::clone(&self);
        let mut is_kept = self.schema.cells().iter().map(|column| !column.is_calendar()).cycle();
        rows.batch.values.retain(|_| is_kept.next() == Some(true));
        rows.schema.columns.retain(|column| !column.is_calendar());
        rows.census = Census::new(&rows.schema, std::slice::from_ref(&rows.batch));
        rows.into()
    }

    fn class_names(&self) -> Names {
        Names::new(self.schema.keep_case, self.classes.iter().map(String::as_str))
    }

    /// The classes are in the order of their codes.
    fn truth(&self) -> Truth<Class> {
        Truth {
            classes: self.classes.iter().map(|name| Class::new(name)).collect(),
            ids: self.batch.labels.iter().map(|&code| code as u32).collect(),
            weights: self.batch.weights().map(<[f32]>::to_vec),
        }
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
