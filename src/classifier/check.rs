//! What holds for every classifier, trained or loaded.

use std::collections::BTreeSet;

use super::{
    Classifier,
    field::{Field, expect_size},
};
use crate::{
    engine::Role,
    error::{Error, Result},
    input::{ColumnType, MOST_CLASSES, MOST_COLUMNS, Schema},
};

pub fn require(holds: bool, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::model(otherwise)) }
}

pub fn expect_classes(classes: usize) -> Result<()> {
    match classes {
        0 => Err(Error::NoRows),
        1..=MOST_CLASSES => Ok(()),
        _ => Err(Error::parameter("number of classes", classes, format!("at most {MOST_CLASSES}"))),
    }
}

/// Checks a field's tally and its size.
pub fn verify_field(field: &Field, schema: &Schema, classes: &[crate::input::Class]) -> Result<()> {
    let categories = schema
        .cells()
        .iter()
        .filter(|_| field.words.is_none())
        .map(|column| column.categories.len());
    if !field.can_be_thin() {
        expect_size(classes.len(), field.tally.width() + categories.sum::<usize>())?;
    }
    field.verify(classes, &schema.feature_names())
}

impl Classifier {
    /// Checks what counting can get wrong.
    pub(super) fn verify(&self) -> Result<()> {
        expect_classes(self.classes().len())?;
        self.counted
            .fields
            .iter()
            .try_for_each(|field| verify_field(field, &self.schema, self.classes()))?;
        self.priors.logs(self.classes(), self.counted.class_weights()).map(drop)
    }

    /// Checks all that a file could get wrong.
    pub(super) fn check(&self) -> Result<()> {
        let Schema { columns, label_position, file_columns, .. } = &self.schema;
        let positions: BTreeSet<usize> =
            columns.iter().map(|column| column.position).chain([*label_position]).collect();
        let are_placed = positions.len() == columns.len() + 1
            && positions.iter().all(|position| (1..=*file_columns).contains(position));
        require(
            are_placed && !columns.is_empty() && *file_columns <= MOST_COLUMNS,
            "the positions of the columns are impossible",
        )?;
        require(
            columns.iter().map(|column| &column.name).collect::<BTreeSet<_>>().len()
                == columns.len(),
            "two columns have one name",
        )?;
        require(
            self.class_names().names().len() == self.classes().len(),
            "two classes have one name",
        )?;
        require(
            self.classes().is_sorted_by(|a, b| a < b),
            "the classes are not distinct and in ascending order",
        )?;
        require(
            columns.is_sorted_by_key(|column| column.kind.is_text()),
            "a text stands before another column",
        )?;
        let (fields, cells) = (&self.counted.fields, self.schema.cells());
        let read: BTreeSet<Option<usize>> =
            fields.iter().map(|field| field.words.as_ref().map(|words| words.text)).collect();
        let to_read = (!cells.is_empty())
            .then_some(None)
            .into_iter()
            .chain((0..self.schema.texts().len()).map(Some));
        require(read.into_iter().eq(to_read), "the schema and the model differ in their texts")?;
        for Field { words, tally } in fields {
            let weights = tally.weights();
            require(
                weights.len() == self.classes().len() && weights.iter().all(|&weight| weight > 0.0),
                "the weights of the classes are impossible",
            )?;
            require(
                tally.width()
                    == words.as_ref().map_or(cells.len(), |words| words.vocabulary.words.len()),
                "the number of features is wrong",
            )?;
            tally.check(tally.width())?;
            words.iter().try_for_each(|words| words.vocabulary.check(&words.params))?;
            require(
                words.is_none() || tally.traits().name != "mixed",
                "a mixed model has no vocabulary",
            )?;
        }
        let widths: Vec<usize> = fields.iter().map(|field| field.tally.width()).collect();
        self.refined.iter().try_for_each(|tables| tables.check(self.classes(), &widths))?;
        self.smoothing.check().and(self.priors.check())?;
        self.verify().map_err(|error| match error {
            Error::NeverLearned { place } => {
                Error::model(format!("the counts of {place} are impossible"))
            }
            other => other,
        })?;
        for (index, column) in columns.iter().enumerate() {
            let is_cell = index < cells.len();
            let is_counted_so = is_cell && fields[0].tally.role(index) == Role::Category;
            require(
                (column.kind == ColumnType::Category) == is_counted_so,
                "the types of the columns do not fit the family",
            )?;
            let codes = (0..self.schema.categories(index).names().len()).map(|code| code as f64);
            let used = if is_cell { fields[0].tally.categories(index) } else { Vec::new() };
            require(
                used.len() == column.categories.len() && codes.eq(used),
                "the categories differ from those that were counted",
            )?;
        }
        Ok(())
    }
}
