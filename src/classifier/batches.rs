//! A batch of a file's rows, as the fields of a model take them.

use std::ops::Range;

use ndarray::{ArrayView2, s};

use super::check::{expect_room_to_count, expect_size};
use crate::{
    error::Result,
    input::Batch,
    kernels::rows::{Matrix, SparseRows, sealed::Rows as _},
    tally::{Columns, Field, Fields, Tally},
    words::as_strs,
};

/// Some rows, as one field takes them.
pub enum Encoded<'a> {
    Cells(ArrayView2<'a, f64>),
    Words(SparseRows),
}

impl Encoded<'_> {
    pub fn matrix(&self) -> Matrix<'_> {
        match self {
            Self::Cells(cells) => cells.matrix(),
            Self::Words(words) => words.matrix(),
        }
    }
}

pub fn matrices<'a>(encoded: &'a [Encoded]) -> Vec<Matrix<'a>> {
    encoded.iter().map(Encoded::matrix).collect()
}

/// Rows over the columns of each field.
pub fn encode<'a>(fields: &[Field], batch: &'a Batch, rows: Range<usize>) -> Vec<Encoded<'a>> {
    let encode = |field: &Field| match field.words() {
        None => Encoded::Cells(batch.records().slice_move(s![rows.clone(), ..])),
        Some(words) => {
            Encoded::Words(words.transform(&as_strs(&batch.texts[words.text][rows.clone()])))
        }
    };
    fields.iter().map(encode).collect()
}

/// All rows over the words that they hold themselves, and those columns.
pub fn encode_anew<'a>(field: &Field, batch: &'a Batch) -> (Columns, Encoded<'a>) {
    let Some(words) = field.words() else {
        return (field.columns.clone(), Encoded::Cells(batch.records()));
    };
    let (words, rows) = words.count_anew(&as_strs(&batch.texts[words.text]), batch.weights());
    (Columns::Words(words), Encoded::Words(rows))
}

/// Counts a batch as some fields count.
pub fn count_like(fields: &[Field], batch: &Batch) -> Result<Fields<usize>> {
    let mut counted = Fields { classes: Vec::new(), all: Vec::new() };
    let classes = batch.labels.iter().max().map_or(0, |last| last + 1);
    for field in fields {
        let (columns, rows) = encode_anew(field, batch);
        if !field.can_be_thin() {
            expect_size(classes, rows.matrix().width())?;
            expect_room_to_count(field, classes, rows.matrix().width())?;
        }
        let (classes, tally) = Tally::count(
            &field.tally.layout,
            rows.matrix(),
            ndarray::aview1(&batch.labels),
            batch.weights(),
        )?;
        let mut field = Field { columns, tally };
        field.prune(1);
        counted.classes = classes;
        counted.all.push(field);
    }
    Ok(counted)
}
