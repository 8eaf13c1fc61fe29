//! linfa's datasets as counted fields.

use linfa::{DatasetBase, dataset::AsSingleTargets};
use ndarray::{ArrayBase, Data, Ix1};

use crate::{
    error::{Result, expect_length, expect_width},
    family::Layout,
    kernels::rows::{Rows, sealed::Rows as _},
    tally::{Columns, Field, Fields, Label, Tally, Words, sample_weights},
    words::as_strs,
};

pub fn count_rows<L: Label, R: Rows, T: AsSingleTargets<Elem = L>>(
    layout: &Layout,
    dataset: &DatasetBase<R, T>,
) -> Result<Fields<L>> {
    let names = dataset.feature_names();
    if !names.is_empty() {
        expect_length("feature names", dataset.records.nfeatures(), names.len())?;
    }
    let weights = sample_weights(dataset)?;
    let labels = dataset.targets.as_single_targets();
    let (classes, tally) =
        Tally::count(layout, dataset.records.matrix(), labels, weights.as_deref())?;
    Ok(Fields { classes, all: vec![Field { columns: Columns::named(names.to_vec()), tally }] })
}

/// [`count_rows`] for rows that must have the columns of a field. Sparse ones may have another width.
pub fn count_rows_like<L: Label, R: Rows, T: AsSingleTargets<Elem = L>>(
    field: &Field,
    layout: &Layout,
    dataset: &DatasetBase<R, T>,
) -> Result<Fields<L>> {
    if dataset.records.matrix().sparse().is_none() {
        expect_width(field.tally.width, dataset.records.nfeatures())?;
    }
    field.expect_names(dataset.feature_names())?;
    count_rows(layout, dataset)
}

/// A field for each way to cut the messages.
pub fn count_texts<'a, L: Label, D: Data<Elem: AsRef<str>>, T: AsSingleTargets<Elem = L>>(
    layout: &Layout,
    cuts: impl IntoIterator<Item = &'a Words>,
    dataset: &DatasetBase<ArrayBase<D, Ix1>, T>,
) -> Result<Fields<L>> {
    let labels = dataset.targets.as_single_targets();
    let weights = sample_weights(dataset)?;
    let texts = as_strs(&dataset.records);
    expect_length("labels", texts.len(), labels.len())?;
    let mut fields = Fields { classes: Vec::new(), all: Vec::new() };
    for cut in cuts {
        let (words, rows) = cut.count_anew(&texts, weights.as_deref());
        let (classes, tally) = Tally::count(layout, rows.matrix(), labels, weights.as_deref())?;
        let mut field = Field { columns: Columns::Words(words), tally };
        field.prune(1);
        fields.classes = classes;
        fields.all.push(field);
    }
    Ok(fields)
}
