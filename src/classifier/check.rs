//! What holds for every classifier, trained or loaded.

use std::collections::BTreeSet;

use super::Classifier;
use crate::{
    error::{Error, Result, expect_room, expect_size, require},
    family::{Distribution, Role},
    input::{Class, Column, ColumnType, MOST_CLASSES, MOST_COLUMNS, Schema},
    math::counts::{MOST_KEYS, Union},
    tally::{Field, Fields},
};

pub fn expect_classes(classes: usize) -> Result<()> {
    match classes {
        0 => Err(Error::NoRows),
        1..=MOST_CLASSES => Ok(()),
        _ => Err(Error::parameter("number of classes", classes, format!("at most {MOST_CLASSES}"))),
    }
}

/// Refuses counts that this process has no memory for. A binned column has a count for each class at
/// each of its keys, and counting and saving hold several copies.
pub fn expect_room_to_count(field: &Field, classes: usize, width: usize) -> Result<()> {
    const BYTES_A_COUNT: usize = 48;
    if field.can_be_sparse() {
        return Ok(());
    }
    expect_size(classes, width)?;
    let binned = (0..width)
        .filter(|&column| field.tally.layout.distribution(column) == Distribution::Binned)
        .count();
    let counts = classes.saturating_mul(width + binned * MOST_KEYS);
    expect_room(
        "number of classes × features and bins",
        counts,
        usize::MAX,
        counts.saturating_mul(BYTES_A_COUNT),
    )
}

/// Checks that the sum of two sets of fields is within the limit, before it is made.
pub fn expect_room_for_sum<L: Ord>(
    ours: &Fields<L>,
    theirs: &Fields<L>,
    categories: usize,
) -> Result<()> {
    let classes = Union::of(&ours.classes, &theirs.classes).len;
    for (ours, theirs) in ours.all.iter().zip(&theirs.all) {
        match ours.words().zip(theirs.words()) {
            None => expect_size(classes, ours.tally.width + categories)?,
            Some(_) if ours.can_be_sparse() => {}
            Some((ours, theirs)) => {
                expect_size(classes, ours.vocabulary.union(&theirs.vocabulary).len)?
            }
        }
    }
    Ok(())
}

fn check_columns(schema: &Schema) -> Result<()> {
    let Schema { columns, label_position, file_columns, .. } = schema;
    let positions: BTreeSet<usize> =
        schema.sources().map(|column| column.position).chain([*label_position]).collect();
    // A part of a column follows that column, or another part of it.
    let follows = |(index, column): (usize, &Column)| {
        let is_same = |earlier: &Column| {
            (earlier.source(), earlier.position) == (column.source(), column.position)
        };
        column.part_of.is_none() || columns[..index].last().is_some_and(is_same)
    };
    let are_placed = positions.len() == schema.sources().count() + 1
        && columns.iter().enumerate().all(follows)
        && positions.iter().all(|position| (1..=*file_columns).contains(position));
    require(
        are_placed && !columns.is_empty() && *file_columns <= MOST_COLUMNS,
        "the positions of the columns are impossible",
    )?;
    let names: BTreeSet<_> = columns.iter().map(|column| &column.name).collect();
    require(names.len() == columns.len(), "two columns have one name")?;
    require(
        columns.is_sorted_by_key(|column| column.kind.is_text()),
        "a text stands before another column",
    )
}

/// Checks that the fields read just the columns of the schema.
fn check_fields(fields: &Fields<Class>, schema: &Schema) -> Result<()> {
    let read: BTreeSet<Option<usize>> =
        fields.all.iter().map(|field| field.words().map(|words| words.text)).collect();
    let cells = (!schema.cells().is_empty()).then_some(None);
    let to_read = cells.into_iter().chain((0..schema.texts().len()).map(Some));
    require(read.into_iter().eq(to_read), "the schema and the model differ in their texts")?;
    for field in &fields.all {
        let has_width = field.words().is_some() || field.tally.width == schema.cells().len();
        require(has_width, "the number of features is wrong")?;
        field.check_words()?;
    }
    Ok(())
}

fn check_categories(fields: &Fields<Class>, schema: &Schema) -> Result<()> {
    for (index, column) in schema.columns.iter().enumerate() {
        let tally = fields.cells().filter(|_| !column.kind.is_text()).map(|cells| &cells.tally);
        let is_category = tally.is_some_and(|tally| tally.layout.role(index) == Role::Category);
        require(
            (column.kind == ColumnType::Category) == is_category,
            "the types of the columns do not fit the family",
        )?;
        let codes = (0..schema.categories(index).names().len()).map(|code| code as f64);
        let used = tally.map(|tally| tally.categories(index)).unwrap_or_default();
        require(
            used.len() == column.categories.len() && codes.eq(used),
            "the categories differ from those that were counted",
        )?;
    }
    Ok(())
}

impl Classifier {
    /// Checks that the model is within the limits.
    pub(super) fn expect_within_limits(&self) -> Result<()> {
        expect_classes(self.classes().len())?;
        let categories = self.schema.cells().iter().map(|column| column.categories.len()).sum();
        for field in self.fields().all.iter().filter(|field| !field.can_be_sparse()) {
            let categories = if field.words().is_none() { categories } else { 0 };
            expect_size(self.classes().len(), field.tally.width + categories)?;
        }
        Ok(())
    }

    /// Checks all that a file could get wrong.
    pub(super) fn check(&self) -> Result<()> {
        check_columns(&self.schema)?;
        require(
            self.class_names().names().len() == self.classes().len(),
            "two classes have one name",
        )?;
        check_fields(self.fields(), &self.schema)?;
        self.expect_within_limits()?;
        self.model.check()?;
        self.fitting_rule().check_settled(self.classes())?;
        check_categories(self.fields(), &self.schema)
    }
}
