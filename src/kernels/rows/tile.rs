//! A reusable copy of a few rows or columns.

use ndarray::ArrayView2;

use super::{Csr, Matrix, Storage, Values, matrix::with_storage, sealed::Element};

#[derive(Clone, Debug, Default)]
pub struct Tile {
    values: Vec<f64>,
    starts: Vec<usize>,
    columns: Vec<usize>,
}

impl Tile {
    /// Makes room for one row of any content, so that copying it never allocates.
    pub fn reserve_row(&mut self, width: usize) {
        self.values.reserve(width);
        self.columns.reserve(width);
        self.starts.reserve(2);
    }

    /// Copies the given rows.
    pub fn gather_rows(&mut self, source: Matrix, rows: &[usize]) -> Matrix<'_> {
        self.clear();
        for &row in rows {
            with_storage!(
                source,
                view => match view.row(row).as_slice() {
                    Some(values) => self.values.extend(values.iter().map(|value| value.widen())),
                    None => self.values.extend(view.row(row).iter().map(|value| value.widen())),
                },
                _csr => self.push_sparse(source, row, Some)
            );
        }
        self.matrix(source, rows.len(), source.width())
    }

    /// Copies the given columns, which must be in ascending order.
    pub fn gather_columns(&mut self, source: Matrix, columns: &[usize]) -> Matrix<'_> {
        self.clear();
        let run = columns.first().map(|&first| first..first + columns.len());
        let run = run.filter(|run| columns.last() == Some(&(run.end - 1)));
        for row in 0..source.rows() {
            with_storage!(
                source,
                view => {
                    let row = view.row(row);
                    match (row.as_slice(), run.clone()) {
                        (Some(row), Some(run)) => self.values.extend(row[run].iter().map(|value| value.widen())),
                        (Some(row), None) => self.values.extend(columns.iter().map(|&column| row[column].widen())),
                        (None, _) => self.values.extend(columns.iter().map(|&column| row[column].widen())),
                    }
                },
                _csr => self.push_sparse(source, row, |column| columns.binary_search(&column).ok())
            );
        }
        self.matrix(source, source.rows(), columns.len())
    }

    fn clear(&mut self) {
        self.values.clear();
        self.columns.clear();
        self.starts.clear();
        self.starts.push(0);
    }

    fn push_sparse(&mut self, source: Matrix, row: usize, place: impl Fn(usize) -> Option<usize>) {
        source.for_each_in_row(row, |column, value| {
            if let Some(column) = place(column) {
                self.columns.push(column);
                self.values.push(value);
            }
        });
        self.starts.push(self.columns.len());
    }

    fn matrix(&self, source: Matrix, rows: usize, width: usize) -> Matrix<'_> {
        let storage = if source.sparse().is_some() {
            Storage::Sparse(Csr {
                starts: &self.starts,
                columns: &self.columns,
                values: Values::Double(&self.values),
                width,
            })
        } else {
            Storage::Double(
                ArrayView2::from_shape((rows, width), &self.values)
                    .expect("whole rows were copied"),
            )
        };
        Matrix { storage, precision: source.precision }
    }
}
