//! The borrowed view that every kernel reads, so that kernels are compiled once.

use std::ops::Range;

use ndarray::{ArrayView2, Axis, Slice};

use super::sealed::Element;
use crate::kernels::{
    prefetch::{self, Stream},
    transpose::{column_of, columns_to_rows},
};

/// Cells in a tile of converted values: small enough for the first-level cache.
const TILE_CELLS: usize = 2_400;
/// A multiple of the rows that any kernel takes at once.
const ROW_GROUP: usize = 24;
/// Wide rows get a larger tile, up to this.
const MOST_TILE_CELLS: usize = 1 << 17;

#[derive(Clone, Copy)]
pub enum Values<'a> {
    Double(&'a [f64]),
    Single(&'a [f32]),
    Count(&'a [usize]),
    Unsigned(&'a [u32]),
    Signed(&'a [i32]),
    Short(&'a [u16]),
    Byte(&'a [u8]),
    Flag(&'a [bool]),
}

/// Compressed sparse rows. `columns` and `values` begin at entry `starts[0]`.
#[derive(Clone, Copy)]
pub struct Csr<'a> {
    pub starts: &'a [usize],
    pub columns: &'a [usize],
    pub values: Values<'a>,
    pub width: usize,
}

#[derive(Clone, Copy)]
pub enum Storage<'a> {
    Double(ArrayView2<'a, f64>),
    Single(ArrayView2<'a, f32>),
    Count(ArrayView2<'a, usize>),
    Unsigned(ArrayView2<'a, u32>),
    Signed(ArrayView2<'a, i32>),
    Short(ArrayView2<'a, u16>),
    Byte(ArrayView2<'a, u8>),
    Flag(ArrayView2<'a, bool>),
    Sparse(Csr<'a>),
}

/// The type that the caller's values had, which a copy to `f64` remembers.
#[derive(Clone, Copy, PartialEq)]
pub enum Precision {
    Single,
    Double,
}

impl Precision {
    /// Rounds a threshold as the values were, so that `0.1_f32` is not above `0.1`.
    pub fn round(self, threshold: f64) -> f64 {
        match self {
            Self::Single => f64::from(threshold as f32),
            Self::Double => threshold,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    pub storage: Storage<'a>,
    pub precision: Precision,
}

macro_rules! with_storage {
    ($matrix:expr, $view:ident => $dense:expr, $csr:ident => $sparse:expr) => {
        match $matrix.storage {
            Storage::Double($view) => $dense,
            Storage::Single($view) => $dense,
            Storage::Count($view) => $dense,
            Storage::Unsigned($view) => $dense,
            Storage::Signed($view) => $dense,
            Storage::Short($view) => $dense,
            Storage::Byte($view) => $dense,
            Storage::Flag($view) => $dense,
            Storage::Sparse($csr) => $sparse,
        }
    };
}
pub(super) use with_storage;

macro_rules! with_values {
    ($values:expr, $slice:ident => $body:expr) => {
        match $values {
            Values::Double($slice) => $body,
            Values::Single($slice) => $body,
            Values::Count($slice) => $body,
            Values::Unsigned($slice) => $body,
            Values::Signed($slice) => $body,
            Values::Short($slice) => $body,
            Values::Byte($slice) => $body,
            Values::Flag($slice) => $body,
        }
    };
}

impl<'a> Csr<'a> {
    #[inline]
    pub fn entries(&self, rows: Range<usize>) -> Range<usize> {
        self.starts[rows.start] - self.starts[0]..self.starts[rows.end] - self.starts[0]
    }

    #[inline(always)]
    pub fn prefetch(&self, row: usize) {
        let entries = self.entries(row..row + 1);
        prefetch::ahead(&self.columns[entries.clone()], 0);
        with_values!(self.values, values => prefetch::ahead(&values[entries], 0));
    }

    /// The values as `f64`, copied to `buffer` only if they have another type.
    pub fn doubles<'b>(&self, buffer: &'b mut Vec<f64>) -> &'b [f64]
    where
        'a: 'b,
    {
        if let Values::Double(values) = self.values {
            return values;
        }
        self.map_values(buffer, |value| value)
    }

    /// Writes `map(value)` for every stored value to `buffer`.
    pub fn map_values<'b>(&self, buffer: &'b mut Vec<f64>, map: impl Fn(f64) -> f64) -> &'b [f64] {
        buffer.clear();
        with_values!(self.values, values => buffer.extend(values.iter().map(|value| map(value.widen()))));
        buffer
    }
}

impl<'a> Matrix<'a> {
    pub fn new(storage: Storage<'a>) -> Self {
        let is_single = matches!(
            storage,
            Storage::Single(_) | Storage::Sparse(Csr { values: Values::Single(_), .. })
        );
        Self { storage, precision: if is_single { Precision::Single } else { Precision::Double } }
    }

    pub fn rows(&self) -> usize {
        with_storage!(self, view => view.nrows(), csr => csr.starts.len() - 1)
    }

    pub fn width(&self) -> usize {
        with_storage!(self, view => view.ncols(), csr => csr.width)
    }

    /// Stored values, plus one a row: a measure of the work in a pass.
    pub fn cells(&self) -> usize {
        self.rows() + with_storage!(self, view => view.len(), csr => csr.columns.len())
    }

    /// The [cells](Self::cells) of an average row.
    pub fn row_cells(&self) -> usize {
        self.cells() / self.rows().max(1)
    }

    pub fn sparse(&self) -> Option<Csr<'a>> {
        match self.storage {
            Storage::Sparse(csr) => Some(csr),
            _ => None,
        }
    }

    pub fn is_column_major(&self) -> bool {
        with_storage!(self, view => view.strides()[0] == 1 && view.ncols() > 1, _csr => false)
    }

    pub fn slice(&self, rows: Range<usize>) -> Self {
        let storage = with_storage!(
            self,
            view => {
                let mut view = view;
                view.slice_axis_inplace(Axis(0), Slice::from(rows));
                Element::dense(view)
            },
            csr => {
                let entries = csr.entries(rows.clone());
                Storage::Sparse(Csr {
                    starts: &csr.starts[rows.start..=rows.end],
                    columns: &csr.columns[entries.clone()],
                    values: with_values!(csr.values, values => Element::values(&values[entries])),
                    width: csr.width,
                })
            }
        );
        Self { storage, precision: self.precision }
    }

    /// The same view for a shorter time, which ndarray's views do not become by themselves.
    pub fn shortened<'b>(self) -> Matrix<'b>
    where
        'a: 'b,
    {
        let storage = with_storage!(self, view => Element::dense(view.reborrow()), csr => Storage::Sparse(csr));
        Matrix { storage, precision: self.precision }
    }

    /// Consecutive slices of `size` rows, each with its place.
    pub fn blocks(self, size: usize) -> impl Iterator<Item = (Range<usize>, Self)> {
        let rows = self.rows();
        (0..rows).step_by(size).map(move |start| {
            let range = start..rows.min(start + size);
            (range.clone(), self.slice(range))
        })
    }

    /// Blocks that are small enough to copy, given the cells that a copied row takes.
    fn tiles_of(self, row_cells: usize) -> impl Iterator<Item = (Range<usize>, Self)> {
        let cells = if self.is_column_major() { 4 * TILE_CELLS } else { TILE_CELLS };
        // Kernels take several rows at once, and a run down a column should fill cache lines.
        let fewest = if self.is_column_major() { 3 * ROW_GROUP } else { ROW_GROUP };
        let rows =
            (cells / row_cells.max(1)).max(fewest.min(MOST_TILE_CELLS / row_cells.max(1))).max(1);
        self.blocks(if rows > ROW_GROUP { rows - rows % ROW_GROUP } else { rows })
    }

    /// Blocks that are small enough to copy as they are stored.
    pub fn tiles(self) -> impl Iterator<Item = (Range<usize>, Self)> {
        self.tiles_of(self.row_cells())
    }

    /// Blocks that are small enough for [`dense`](Self::dense).
    pub fn dense_tiles(self) -> impl Iterator<Item = (Range<usize>, Self)> {
        self.tiles_of(self.width())
    }

    /// Every cell as `f64`, row after row, copied to `buffer` only if it is not stored that way.
    pub fn dense<'b>(&self, buffer: &'b mut Vec<f64>) -> &'b [f64]
    where
        'a: 'b,
    {
        if let Storage::Double(view) = self.storage
            && let Some(values) = view.to_slice()
        {
            return values;
        }
        let width = self.width();
        buffer.resize(self.rows() * width, 0.0);
        with_storage!(self, view => copy_dense(view, buffer), _csr => {
            buffer.fill(0.0);
            for row in 0..self.rows() {
                self.for_each_in_row(row, |column, value| buffer[row * width + column] = value);
            }
        });
        buffer
    }

    /// What to fetch while the result of [`dense`](Self::dense) is worked through, and the cache
    /// lines that one row takes there.
    pub fn upcoming(&self) -> (Stream, usize) {
        let is_in_place = matches!(self.storage, Storage::Double(_));
        let stream = |bytes: Range<usize>| {
            let start = if is_in_place { bytes.start + 4 * prefetch::DISTANCE } else { bytes.end };
            (Stream(start), bytes.len().div_ceil(prefetch::LINE * self.rows().max(1)))
        };
        let bytes = with_storage!(self, view => view.as_slice().map(|values| values.as_ptr().addr()..values.as_ptr_range().end.addr()), _csr => None);
        bytes.map_or((Stream(0), 0), stream)
    }

    /// The memory after these rows, which probably holds the next ones, and as many cache lines
    /// as these take.
    pub fn following(&self) -> (Stream, usize) {
        let bytes = with_storage!(self, view => view.as_slice().map(|values| (values.as_ptr_range().end.addr(), size_of_val(values))), _csr => None);
        bytes.map_or((Stream(0), 0), |(end, length)| (Stream(end), length.div_ceil(prefetch::LINE)))
    }

    /// Visits the stored cells of one row, in the order of their columns.
    #[inline]
    pub fn for_each_in_row(&self, row: usize, mut visit: impl FnMut(usize, f64)) {
        // A loop for every type would keep `visit` from being inlined in the common ones.
        match self.storage {
            Storage::Double(view) => {
                view.row(row).iter().enumerate().for_each(|(column, &value)| visit(column, value))
            }
            Storage::Sparse(csr) => {
                let entries = csr.entries(row..row + 1);
                let columns = csr.columns[entries.clone()].iter();
                match csr.values {
                    Values::Double(values) => columns
                        .zip(&values[entries])
                        .for_each(|(&column, &value)| visit(column, value)),
                    Values::Single(values) => columns
                        .zip(&values[entries])
                        .for_each(|(&column, value)| visit(column, value.widen())),
                    other => columns.zip(entries).for_each(|(&column, entry)| {
                        visit(column, with_values!(other, values => values[entry].widen()))
                    }),
                }
            }
            _ => (0..self.width()).for_each(|column| {
                visit(column, with_storage!(self, view => view[(row, column)].widen(), _csr => 0.0))
            }),
        }
    }
}

fn copy_dense<N: Element>(view: ArrayView2<N>, buffer: &mut [f64]) {
    let width = view.ncols();
    if let Some(values) = view.as_slice() {
        vectorized!(_ => widen_into(values, buffer));
    } else if view.strides()[0] == 1 {
        let column = |index| column_of(view, index);
        vectorized!(simd => columns_to_rows(simd, column, N::widen, width, buffer));
    } else {
        for (row, cells) in view.rows().into_iter().zip(buffer.chunks_exact_mut(width)) {
            cells.iter_mut().zip(row).for_each(|(cell, value)| *cell = value.widen());
        }
    }
}

#[inline(always)]
fn widen_into<N: Element>(values: &[N], buffer: &mut [f64]) {
    let (groups, rest) = values.as_chunks::<32>();
    let (cells, last_cells) = buffer.as_chunks_mut::<32>();
    for (cells, values) in cells.iter_mut().zip(groups) {
        prefetch::ahead(values, prefetch::DISTANCE);
        // Loaded whole before any store, or the compiler fears an overlap and does not vectorise.
        let values = *values;
        for lane in 0..32 {
            cells[lane] = values[lane].widen();
        }
    }
    last_cells.iter_mut().zip(rest).for_each(|(cell, value)| *cell = value.widen());
}
