//! linfa's datasets as rows that a refined model can read again.

use std::borrow::Cow;

use linfa::{
    DatasetBase,
    dataset::{AsSingleTargets, Records},
};
use ndarray::ArrayView1;

use crate::{
    error::Result,
    kernels::rows::{Matrix, sealed::Rows as _},
    model::Rereadable,
    refine::Labelled,
    tally::{Field, Fields, Label, sample_weights},
};

/// The messages that are cut into words at a time.
const TEXTS_AT_ONCE: usize = 1 << 11;

pub enum RowSource<'a> {
    Numbers(Matrix<'a>),
    Texts(Vec<&'a str>),
}

pub struct DatasetRows<'a, L> {
    records: RowSource<'a>,
    labels: ArrayView1<'a, L>,
    weights: Option<Cow<'a, [f32]>>,
}

impl<'a, L> DatasetRows<'a, L> {
    /// `records` are those of the dataset, which has been counted without an error.
    pub fn new(
        records: RowSource<'a>,
        dataset: &'a DatasetBase<impl Records, impl AsSingleTargets<Elem = L>>,
    ) -> Result<Self> {
        Ok(Self {
            records,
            labels: dataset.targets.as_single_targets(),
            weights: sample_weights(dataset)?,
        })
    }
}

impl<L: Label> Rereadable<L> for DatasetRows<'_, L> {
    fn pass(
        &mut self,
        fields: &Fields<L>,
        visit: &mut dyn FnMut(Labelled) -> Result<()>,
    ) -> Result<()> {
        let class = |label: &L| fields.classes.binary_search(label).unwrap_or(0) as u32;
        let classes: Vec<u32> = self.labels.iter().map(class).collect();
        let mut visit_part = |first: usize, matrices: &[Matrix]| {
            let weights = self.weights.as_ref().map(|weights| &weights[first..]);
            let rows = Labelled::rows_with_weight(matrices[0].rows(), weights);
            visit(Labelled {
                matrices,
                rows: &rows,
                classes: &classes[first..],
                weights,
                groups: None,
            })
        };
        let texts = match &self.records {
            RowSource::Numbers(matrix) => return visit_part(0, &[*matrix]),
            RowSource::Texts(texts) => texts,
        };
        for (part, texts) in texts.chunks(TEXTS_AT_ONCE).enumerate() {
            let cuts = fields.all.iter().filter_map(Field::words);
            let rows: Vec<_> = cuts.map(|words| words.transform(texts)).collect();
            let matrices: Vec<_> = rows.iter().map(|rows| rows.matrix()).collect();
            visit_part(part * TEXTS_AT_ONCE, &matrices)?;
        }
        Ok(())
    }
}
