//! A whole file in memory, as a linfa dataset.

use std::path::Path;

use linfa::{Dataset, DatasetBase};
use ndarray::{Array1, Array2, ArrayView2, Ix1};

use super::{
    Batch, Column, ColumnType, Input, Purpose, ReadOptions, Reader, Wish, schema::columns_of_type,
};
use crate::{
    error::{Error, Result},
    family::Mixed,
    model::Params,
};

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
}

/// Labelled messages, for a [`TextModel`](crate::text::TextModel).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Messages {
    /// The messages. A label is its index in `classes`.
    pub dataset: DatasetBase<Array1<String>, Array1<usize>>,
    /// The names of the labels, ordered as in [`Table::classes`].
    pub classes: Vec<String>,
    /// See [`Input::notes`].
    pub notes: Vec<String>,
}

/// Reads a table, guessing everything. [`Input::read_table`] takes options.
pub fn read_table(path: impl AsRef<Path>) -> Result<Table> {
    Input::open(path, ReadOptions::new())?.read_table()
}

impl Reader<'_, '_> {
    /// All rows, and the classes. Labels and categories are renumbered in the order of their
    /// names, and the schema gets its categories.
    pub fn read_all(&mut self) -> Result<(Batch, Vec<String>)> {
        let mut all = Batch::default();
        while let Some(batch) = self.next_batch()? {
            all.append(batch);
        }
        if all.lines.is_empty() {
            return Err(self.locate(&[], Error::NoRows));
        }
        let (classes, places) = self
            .labels
            .sorted(all.labels.iter().copied().collect::<std::collections::BTreeSet<_>>());
        all.labels.iter_mut().for_each(|label| *label = places[*label]);
        let width = self.categories.len();
        for feature in columns_of_type(&self.schema.columns, ColumnType::Category) {
            let cells = || (feature..all.values.len()).step_by(width);
            let used: std::collections::BTreeSet<usize> = cells()
                .map(|cell| all.values[cell])
                .filter(|code| !code.is_nan())
                .map(|code| code as usize)
                .collect();
            let (names, places) = self.categories[feature].sorted(used);
            for value in
                all.values.iter_mut().skip(feature).step_by(width).filter(|code| !code.is_nan())
            {
                *value = places[*value as usize] as f64;
            }
            self.schema.columns[feature].categories = names;
        }
        Ok((all, classes))
    }
}

impl Input<'_> {
    /// Reads the whole input as a table. Columns of free text are left out, with a note.
    pub fn read_table(&mut self) -> Result<Table> {
        let mut reader = Reader::open(self, Purpose::Train(Wish::Table))?;
        let (rows, classes) = reader.read_all()?;
        let schema = reader.schema;
        let records =
            Array2::from_shape_vec((rows.labels.len(), schema.columns.len()), rows.values)
                .map_err(linfa::Error::from)?;
        let dataset = Dataset::new(records, rows.labels.into())
            .with_feature_names(schema.feature_names())
            .with_target_names(vec![schema.label]);
        Ok(Table { dataset, classes, columns: schema.columns, notes: self.notes().to_vec() })
    }

    /// Reads the whole input as messages. Unless a column is named, it takes the wordiest.
    pub fn read_messages(&mut self) -> Result<Messages> {
        let (rows, classes) = Reader::open(self, Purpose::Train(Wish::Text))?.read_all()?;
        Ok(Messages {
            dataset: DatasetBase::new(rows.texts.into(), rows.labels.into()),
            classes,
            notes: self.notes().to_vec(),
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
        .multinomial(of_type(ColumnType::Count))
}
