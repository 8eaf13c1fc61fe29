//! A whole file in memory, as a linfa dataset.

use std::{collections::BTreeSet, path::Path};

use linfa::{Dataset, DatasetBase};
use ndarray::{Array1, Array2, ArrayView2, Ix1};

use super::{
    batch::Batch,
    names::Class,
    open::Input,
    options::ReadOptions,
    reader::Reader,
    schema::{Column, ColumnType, Features, Known, Purpose, Schema, columns_of_type},
};
use crate::{
    error::{Error, Result},
    family::Mixed,
    model::Params,
};

/// The most rows that are held in memory.
const MOST_ROWS: usize = 50_000_000;

/// A labelled table.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Table {
    /// The features, with their names. A missing value is NaN, a flag is 0 or 1, and a category is
    /// its index in [`Column::categories`]. A label is its index in `classes`.
    pub dataset: Dataset<f64, usize, Ix1>,
    /// The names of the labels: numbers in numeric order, then words in alphabetical order.
    pub classes: Vec<String>,
    /// What each feature is.
    pub columns: Vec<Column>,
    /// See [`Input::notes`].
    pub notes: Vec<String>,
    pub(crate) schema: Schema,
}

/// Reads a table, guessing everything. [`Input::read_table`] takes options.
///
/// # Errors
///
/// If the file cannot be read, or is ambiguous. The error names the place and the cause.
pub fn read_table(path: impl AsRef<Path>) -> Result<Table> {
    Input::open(path, ReadOptions::new())?.read_table()
}

impl Reader<'_> {
    fn read_rest(&mut self) -> Result<Batch> {
        let mut all = Batch::default();
        while let Some(batch) = self.next_batch()? {
            let line = batch.lines[0];
            let fits = all.rows() + batch.rows() <= MOST_ROWS;
            if !fits || all.append(batch).is_none() {
                let limit = if fits {
                    "the memory at hand".into()
                } else {
                    format!("the limit of {MOST_ROWS} rows in memory")
                };
                return Err(self.log.error(Some(line), None, format!("the rows exceed {limit}; take a sample, or train and evaluate, which stream")));
            }
        }
        if all.rows() == 0 { Err(self.locate(&[], Error::NoRows)) } else { Ok(all) }
    }

    fn table(&self, rows: Batch, classes: Vec<String>) -> Result<Table> {
        let schema = self.schema.clone();
        let records = Array2::from_shape_vec((rows.rows(), schema.columns.len()), rows.values)
            .map_err(linfa::Error::from)?;
        let dataset = Dataset::new(records, rows.labels.into())
            .with_weights(rows.weights.into())
            .with_feature_names(schema.feature_names())
            .with_target_names(vec![schema.label.clone()]);
        Ok(Table {
            dataset,
            classes,
            columns: schema.columns.clone(),
            notes: self.log.notes.clone(),
            schema,
        })
    }

    /// All rows, and the classes. Labels and categories are renumbered in the order of their
    /// names, and the schema gets its categories.
    pub fn read_all(&mut self) -> Result<(Batch, Vec<String>)> {
        let mut all = self.read_rest()?;
        let (classes, places) =
            self.labels.sorted(BTreeSet::from_iter(all.labels.iter().copied()), false);
        all.labels.iter_mut().for_each(|label| *label = places[*label]);
        let width = self.categories.len();
        for feature in columns_of_type(&self.schema.columns, ColumnType::Category) {
            let cells = all.values.iter_mut().skip(feature).step_by(width);
            let codes: Vec<&mut f64> = cells.filter(|code| !code.is_nan()).collect();
            let used = BTreeSet::from_iter(codes.iter().map(|code| **code as usize));
            let column = &mut self.schema.columns[feature];
            let (names, places) = self.categories[feature].sorted(used, column.is_calendar());
            codes.into_iter().for_each(|code| *code = places[*code as usize] as f64);
            column.categories = names;
        }
        Ok((all, classes))
    }
}

impl Input<'_> {
    /// Reads the whole input as a table. Columns of free text are left out, with a note.
    ///
    /// Each call numbers the categories and classes that it finds. To read a second file for the
    /// same model, use [`read_table_like`](Self::read_table_like).
    ///
    /// # Errors
    ///
    /// If the input cannot be read, or is ambiguous. The error names the line and the remedy.
    pub fn read_table(&mut self) -> Result<Table> {
        self.read(Purpose::Train(Features::NoText), |reader| {
            let (rows, classes) = reader.read_all()?;
            reader.table(rows, classes)
        })
    }

    /// Reads the whole input with the columns, categories and classes of another table, matched by
    /// name. A category that `first` lacks is missing, and a class that it lacks comes last.
    ///
    /// # Errors
    ///
    /// As [`read_table`](Self::read_table), and if a column of `first` is absent.
    pub fn read_table_like(&mut self, first: &Table) -> Result<Table> {
        let classes: Vec<Class> = first.classes.iter().map(|name| Class::new(name)).collect();
        self.read_table_for(Known { schema: &first.schema, classes: &classes })
    }

    pub(crate) fn read_table_for(&mut self, known: Known) -> Result<Table> {
        self.read(Purpose::Evaluate(known), |reader| {
            let rows = reader.read_rest()?;
            reader.table(rows, reader.labels.names().to_vec())
        })
    }
}

impl Table {
    /// A view of the dataset with the names of the classes as its labels.
    pub fn named(&self) -> DatasetBase<ArrayView2<'_, f64>, Array1<&str>> {
        let labels =
            self.dataset.targets.map(|&label| self.classes.get(label).map_or("", String::as_str));
        DatasetBase::new(self.dataset.records.view(), labels)
            .with_feature_names(self.dataset.feature_names().to_vec())
            .with_weights(self.dataset.weights.clone())
    }

    /// Parameters that give each column the family of its type.
    pub fn mixed_params<L>(&self) -> Params<Mixed, L> {
        mixed_params(&self.columns)
    }
}

pub(crate) fn mixed_params<L>(columns: &[Column]) -> Params<Mixed, L> {
    let of_type = |kind| columns_of_type(columns, kind);
    Params::new()
        .bernoulli(of_type(ColumnType::Flag))
        .categorical(of_type(ColumnType::Category))
        .binned(of_type(ColumnType::Binned))
        .multinomial(of_type(ColumnType::Count))
}
