//! Rows as users give them, and as the fields of a model take them.

use std::borrow::Cow;

use linfa::{
    DatasetBase,
    dataset::{AsSingleTargets, Records},
};
use ndarray::ArrayView1;

use super::{Columns, Field, Fields, Label, Tally, sample_weights};
use crate::{
    error::{Result, expect_length},
    kernels::rows::{Matrix, SparseRows, sealed::Rows as _},
    words::{CutTexts, as_strs},
};

/// Some rows: their numbers, their texts, or both.
#[derive(Clone)]
pub struct Samples<'a> {
    pub cells: Option<Matrix<'a>>,
    /// For each text, that of each row.
    pub texts: Vec<Vec<&'a str>>,
}

/// The same rows with their texts cut into words, once for each field of words.
pub struct Encoded<'a> {
    pub cells: Option<Matrix<'a>>,
    pub words: Vec<SparseRows>,
}

impl Encoded<'_> {
    /// One for each field.
    pub fn matrices(&self) -> Vec<Matrix<'_>> {
        let cells = self.cells.map(Matrix::shortened);
        cells.into_iter().chain(self.words.iter().map(SparseRows::matrix)).collect()
    }
}

impl<'a> Samples<'a> {
    pub fn of_cells(cells: Matrix<'a>) -> Self {
        Self { cells: Some(cells), texts: Vec::new() }
    }

    pub fn of_texts<S: AsRef<str> + ?Sized + 'a>(texts: impl IntoIterator<Item = &'a S>) -> Self {
        Self { cells: None, texts: vec![as_strs(texts)] }
    }

    pub fn rows(&self) -> usize {
        self.cells.map_or_else(|| self.texts[0].len(), |cells| cells.rows())
    }

    #[cfg(feature = "io")]
    pub fn slice(&self, rows: std::ops::Range<usize>) -> Self {
        Self {
            cells: self.cells.map(|cells| cells.slice(rows.clone())),
            texts: self.texts.iter().map(|texts| texts[rows.clone()].to_vec()).collect(),
        }
    }

    fn cells_for(&self, fields: &[Field]) -> Option<Matrix<'a>> {
        self.cells.filter(|_| fields[0].words().is_none())
    }

    /// The rows over the words that `fields` know. Others are skipped.
    pub fn encode(&self, fields: &[Field]) -> Encoded<'a> {
        let cuts = fields.iter().filter_map(Field::words);
        let words = cuts.map(|words| words.transform(&self.texts[words.text])).collect();
        Encoded { cells: self.cells_for(fields), words }
    }

    /// The texts as each field of words cuts them.
    pub fn cut(&self, fields: &[Field]) -> Vec<CutTexts> {
        let cuts = fields.iter().filter_map(Field::words);
        cuts.map(|words| words.cut(&self.texts[words.text])).collect()
    }

    /// The rows over the words that they hold themselves, and fields that have those words. They count
    /// as those of `like` do, and have no counts.
    pub fn encode_anew(
        &self,
        like: &[Field],
        weights: Option<&[f32]>,
    ) -> (Vec<Field>, Encoded<'a>) {
        let mut fields = Vec::new();
        let mut encoded = Encoded { cells: self.cells_for(like), words: Vec::new() };
        for field in like {
            let columns = match field.words() {
                None => field.columns.clone(),
                Some(words) => {
                    let (words, rows) =
                        words.count_anew(&words.cut(&self.texts[words.text]), weights);
                    encoded.words.push(rows);
                    Columns::Words(words)
                }
            };
            fields.push(Field::blank(columns, &field.tally.layout));
        }
        (fields, encoded)
    }
}

/// Samples with the label and the weight of each.
pub struct LabelledSamples<'a, L> {
    pub samples: Samples<'a>,
    pub labels: ArrayView1<'a, L>,
    pub weights: Option<Cow<'a, [f32]>>,
}

impl<'a, L: Label> LabelledSamples<'a, L> {
    /// `samples` are the records of the dataset.
    pub fn new(
        samples: Samples<'a>,
        dataset: &'a DatasetBase<impl Records, impl AsSingleTargets<Elem = L>>,
    ) -> Result<Self> {
        let weights = sample_weights(dataset)?;
        let labels = dataset.targets.as_single_targets();
        expect_length("labels", samples.rows(), labels.len())?;
        Ok(Self { samples, labels, weights })
    }

    /// Counts them as the fields of `like` count, and gives them back for a refined model to read.
    pub fn count(self, like: &[Field]) -> Result<(Fields<L>, CutRows<'a, L>)> {
        self.count_within(like, |_, _| Ok(()))
    }

    /// The same, unless `limit` refuses a field for its number of columns.
    pub fn count_within(
        self,
        like: &[Field],
        limit: impl Fn(&Field, usize) -> Result<()>,
    ) -> Result<(Fields<L>, CutRows<'a, L>)> {
        let Self { samples, labels, weights } = self;
        let mut counted = Fields { classes: Vec::new(), all: Vec::new() };
        let mut count = |columns: Columns, like: &Field, matrix: Matrix| -> Result<()> {
            let mut field = Field::blank(columns, &like.tally.layout);
            limit(&field, matrix.width())?;
            (counted.classes, field.tally) =
                Tally::count(&field.tally.layout, matrix, labels, weights.as_deref())?;
            field.prune(1);
            counted.all.push(field);
            Ok(())
        };
        let cells = samples.cells_for(like);
        if let Some(cells) = cells {
            count(like[0].columns.clone(), &like[0], cells)?;
        }
        let texts = samples.cut(like);
        let of_words = like.iter().filter_map(|field| Some((field, field.words()?)));
        // One at a time, since the rows of many words take much memory.
        for ((like, words), texts) in of_words.zip(&texts) {
            let (words, rows) = words.count_anew(texts, weights.as_deref());
            count(Columns::Words(words), like, rows.matrix())?;
        }
        Ok((counted, CutRows { cells, texts, labels, weights }))
    }
}

/// Labelled rows that have been counted, and whose texts need not be cut again.
pub struct CutRows<'a, L> {
    pub cells: Option<Matrix<'a>>,
    /// One for each field of words.
    pub texts: Vec<CutTexts>,
    pub labels: ArrayView1<'a, L>,
    pub weights: Option<Cow<'a, [f32]>>,
}
