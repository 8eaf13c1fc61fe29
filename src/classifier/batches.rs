//! A batch of a file's rows, as the fields of a model take them.

use std::borrow::Cow;

use super::check::expect_room_to_count;
use crate::{
    error::Result,
    input::Batch,
    kernels::rows::{Matrix, sealed::Element as _},
    tally::{Field, Fields, LabelledSamples, Samples},
    words::{CutTexts, as_strs},
};

pub fn samples(batch: &Batch) -> Samples<'_> {
    Samples {
        cells: Some(Matrix::new(f64::dense(batch.records()))),
        texts: batch.texts.iter().map(as_strs).collect(),
    }
}

/// Counts a batch as some fields count. Its labels are codes. Also gives its texts as they were cut.
pub fn count_like(fields: &[Field], batch: &Batch) -> Result<(Fields<usize>, Vec<CutTexts>)> {
    let classes = batch.labels.iter().max().map_or(0, |last| last + 1);
    let rows = LabelledSamples {
        samples: samples(batch),
        labels: ndarray::aview1(&batch.labels),
        weights: batch.weights().map(Cow::Borrowed),
    };
    let (counts, rows) =
        rows.count_within(fields, |field, width| expect_room_to_count(field, classes, width))?;
    Ok((counts, rows.texts))
}
