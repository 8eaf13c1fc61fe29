//! Sparse matrices as linfa records.

use linfa::dataset::Records;
use sprs::CsMat;

use super::{Csr, Element, Matrix, Rows, SelectRows, Storage, sealed};

/// A sparse matrix with a row per sample. An entry that is not stored is 0; a stored NaN is missing.
///
/// linfa does not take [`sprs::CsMat`] as records, so this wraps it, without a copy.
///
/// ```
/// use linfa::prelude::*;
/// use linfa_tally::{MultinomialNb, SparseRows, ndarray::array, sprs::CsMat};
///
/// let counts = CsMat::new((2, 3), vec![0, 1, 2], vec![0, 2], vec![4_usize, 1]);
/// let train = DatasetBase::new(SparseRows::new(counts), array!["spam", "ham"]);
/// let model = MultinomialNb::params().fit(&train)?;
/// assert_eq!(model.predict(&train), array!["spam", "ham"]);
/// # Ok::<(), linfa_tally::NaiveBayesError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct SparseRows<N = f64>(CsMat<N>);

impl<N: Element> SparseRows<N> {
    /// Wraps a matrix. One that is compressed by column is converted first.
    pub fn new(matrix: CsMat<N>) -> Self {
        Self(matrix.into_csr())
    }

    /// The matrix, compressed by row.
    pub fn as_csr(&self) -> &CsMat<N> {
        &self.0
    }

    /// Gives the matrix back, compressed by row.
    pub fn into_csr(self) -> CsMat<N> {
        self.0
    }
}

impl<N: Element> From<CsMat<N>> for SparseRows<N> {
    fn from(matrix: CsMat<N>) -> Self {
        Self::new(matrix)
    }
}

impl<N> Records for SparseRows<N> {
    type Elem = N;

    fn nsamples(&self) -> usize {
        self.0.rows()
    }

    fn nfeatures(&self) -> usize {
        self.0.cols()
    }
}

impl<N: Element> Rows for SparseRows<N> {}
impl<N: Element> sealed::Rows for SparseRows<N> {
    fn matrix(&self) -> Matrix<'_> {
        let (starts, columns, values) = self.0.view().into_raw_storage();
        Matrix::new(Storage::Sparse(Csr {
            starts,
            columns,
            values: N::values(values),
            width: self.0.cols(),
        }))
    }
}

impl<N> sealed::Sealed for SparseRows<N> {}
impl<N: Element> SelectRows for SparseRows<N> {
    type Owned = Self;

    fn select_rows(&self, rows: &[usize]) -> Self {
        let mut starts = vec![0];
        let mut columns = Vec::new();
        let mut values = Vec::new();
        for row in rows.iter().filter_map(|&row| self.0.outer_view(row)) {
            columns.extend_from_slice(row.indices());
            values.extend_from_slice(row.data());
            starts.push(columns.len());
        }
        Self(CsMat::new((starts.len() - 1, self.0.cols()), starts, columns, values))
    }
}
