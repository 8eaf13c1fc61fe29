//! Scoring one row at a time, without threads or allocation.

use ndarray::ArrayView2;

use super::NaiveBayes;
use crate::{
    engine::{Family, Scratch, find_invalid},
    error::{Error, Result, expect_index, expect_length, expect_width},
    math::posterior::{normalize, weigh, winner},
    rows::{Csr, Element, Matrix, Storage},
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
    model: &'a NaiveBayes<F, L>,
    scratch: Scratch,
    scores: Vec<f64>,
}

impl<F: Family, L: Label> NaiveBayes<F, L> {
    /// A scorer for one row at a time. Make one for each thread, and keep it.
    pub fn row_scorer(&self) -> RowScorer<'_, F, L> {
        let (scorer, width) = (self.scorer(), self.n_features());
        let (mut scratch, mut scores) = (Scratch::default(), vec![0.0; scorer.lanes().stride()]);
        // These two rows make the scorer build every table and buffer that it can need.
        for value in [f64::NAN, 0.0] {
            scorer.score(dense_row(&vec![value; width]), &mut scratch, &mut scores);
        }
        scratch.reserve_row(width);
        RowScorer { model: self, scratch, scores }
    }
}

fn dense_row<N: Element>(row: &[N]) -> Matrix<'_> {
    Matrix::new(N::dense(
        ArrayView2::from_shape((1, row.len()), row).expect("the shape is that of the slice"),
    ))
}

impl<'a, F: Family, L: Label> RowScorer<'a, F, L> {
    /// The most probable class of a row.
    ///
    /// # Errors
    ///
    /// If the row has another width than the model, or holds a value that its family does not take.
    pub fn predict<N: Element>(&mut self, row: &[N]) -> Result<&'a L> {
        Ok(&self.model.classes()[winner(self.score(dense_row(row))?)])
    }

    /// The probability of each [class](NaiveBayes::classes).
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
        let width = self.model.n_features();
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
        expect_width(self.model.n_features(), row.width())?;
        let scorer = self.model.scorer();
        if scorer.score(row, &mut self.scratch, &mut self.scores) {
            find_invalid(&self.model.params.family, row, &Some)?;
        }
        Ok(weigh(scorer.lanes(), &mut self.scores, &self.model.log_priors))
    }
}
