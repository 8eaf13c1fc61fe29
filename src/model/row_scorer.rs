//! Scoring one row at a time, without threads or allocation.

use std::marker::PhantomData;

use ndarray::ArrayView2;

use super::Model;
use crate::{
    error::{Error, Result, expect_index, expect_length, expect_width},
    family::Family,
    kernels::{
        ScoreBuffer,
        rows::{Csr, Element, Matrix, Storage},
    },
    math::posterior::{normalize, winner},
    tally::Label,
};

/// Scores single rows on the calling thread. It owns its buffers, so no call allocates.
///
/// ```
/// use linfa::prelude::*;
/// use linfa_tally::{BernoulliNb, ndarray::array};
///
/// let model = BernoulliNb::params().fit(&Dataset::new(array![[1.0], [0.0]], array!["a", "b"]))?;
/// let mut scorer = model.row_scorer();
/// assert_eq!(*scorer.predict(&[1.0])?, "a");
/// assert!((scorer.predict_proba(&[1.0])?[0] - 2.0 / 3.0).abs() < 1e-12);
/// # Ok::<(), linfa_tally::NaiveBayesError>(())
/// ```
#[derive(Clone, Debug)]
pub struct RowScorer<'a, F: Family, L> {
    model: &'a Model<L>,
    buffer: ScoreBuffer,
    family: PhantomData<F>,
}

fn dense_row<N: Element>(row: &[N]) -> Matrix<'_> {
    Matrix::new(N::dense(
        ArrayView2::from_shape((1, row.len()), row).expect("the shape is that of the slice"),
    ))
}

impl<'a, F: Family, L: Label> RowScorer<'a, F, L> {
    pub(super) fn new(model: &'a Model<L>) -> Self {
        let width = model.fields().width();
        let mut buffer = ScoreBuffer::default();
        // These two rows make the scorer build every table and buffer that it can need.
        for value in [f64::NAN, 0.0] {
            model.scorer().score(&[dense_row(&vec![value; width])], &mut buffer);
        }
        for scratch in &mut buffer.scratches {
            scratch.reserve_row(width);
        }
        Self { model, buffer, family: PhantomData }
    }

    /// The most probable class of a row.
    ///
    /// # Errors
    ///
    /// If the row has another width than the model, or holds a value that its family does not take.
    pub fn predict<N: Element>(&mut self, row: &[N]) -> Result<&'a L> {
        Ok(&self.model.classes()[winner(self.score(dense_row(row))?)])
    }

    /// The probability of each [class](super::NaiveBayes::classes).
    ///
    /// # Errors
    ///
    /// As [`predict`](Self::predict).
    pub fn predict_proba<N: Element>(&mut self, row: &[N]) -> Result<&[f64]> {
        let scores = self.score(dense_row(row))?;
        normalize(scores);
        Ok(scores)
    }

    /// [`predict`](Self::predict) for the stored entries of a sparse row, in ascending columns.
    ///
    /// # Errors
    ///
    /// If the columns are not ascending and within the width, or a value does not fit the family.
    pub fn predict_sparse<N: Element>(&mut self, columns: &[usize], values: &[N]) -> Result<&'a L> {
        Ok(&self.model.classes()[winner(self.score_sparse(columns, values)?)])
    }

    /// [`predict_proba`](Self::predict_proba) for a sparse row.
    ///
    /// # Errors
    ///
    /// As [`predict_sparse`](Self::predict_sparse).
    pub fn predict_proba_sparse<N: Element>(
        &mut self,
        columns: &[usize],
        values: &[N],
    ) -> Result<&[f64]> {
        let scores = self.score_sparse(columns, values)?;
        normalize(scores);
        Ok(scores)
    }

    fn score_sparse<N: Element>(&mut self, columns: &[usize], values: &[N]) -> Result<&mut [f64]> {
        let width = self.model.fields().width();
        expect_length("values", columns.len(), values.len())?;
        if let Some(pair) = columns.windows(2).find(|pair| pair[0] >= pair[1]) {
            return Err(Error::parameter(
                "columns",
                format!("{} before {}", pair[0], pair[1]),
                "ascending order",
            ));
        }
        columns.last().map_or(Ok(()), |&last| expect_index("column", last, width))?;
        self.score(Matrix::new(Storage::Sparse(Csr {
            starts: &[0, columns.len()],
            columns,
            values: N::values(values),
            width,
        })))
    }

    fn score(&mut self, row: Matrix) -> Result<&mut [f64]> {
        expect_width(self.model.fields().width(), row.width())?;
        self.model.score_block(&[row], 0, &mut self.buffer)?;
        let scorer = self.model.scorer();
        Ok(scorer.lanes().with_priors(&mut self.buffer.scores, scorer.offsets()))
    }
}
