//! Records of any supported type and layout, seen through one borrowed [`Matrix`].

mod labelled;
mod matrix;
mod sparse;
mod tile;

use linfa::{DatasetBase, dataset::Records};
use ndarray::{Array, ArrayBase, ArrayView2, Axis, Data, Ix2, RemoveAxis};

pub use labelled::LabelledRows;
pub use matrix::{Csr, Matrix, Precision, Storage, Values};
pub use sparse::SparseRows;
pub use tile::Tile;

/// A number that records can hold: `f64`, `f32`, `usize`, `u32`, `i32`, `u16`, `u8` or `bool`. Sealed.
#[diagnostic::on_unimplemented(
    message = "records cannot hold `{Self}`",
    note = "use f64, f32, usize, u32, i32, u16, u8 or bool; for messages, call `on_text` on the parameters"
)]
pub trait Element: sealed::Element {}

/// Records that a model can read: an `ndarray` matrix in any layout, [`SparseRows`], or a linfa
/// dataset of either. Sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a matrix of records",
    note = "give an `Array2` of ndarray 0.16 (`linfa_tally::ndarray`), `SparseRows`, or a dataset of linfa 0.8 (`linfa_tally::linfa`)",
    note = "for one row, use `row_scorer`; for messages, call `on_text` on the parameters"
)]
pub trait Rows: Records + sealed::Rows {}

/// Records that [`Folds`](crate::validate::Folds) can copy rows out of: any `ndarray` array, or
/// [`SparseRows`]. Sealed.
pub trait SelectRows: Records + sealed::Sealed {
    /// The type of the copy.
    type Owned: Records;

    #[doc(hidden)]
    fn select_rows(&self, rows: &[usize]) -> Self::Owned;
}

pub(crate) mod sealed {
    use super::{ArrayView2, Matrix, Storage, Values};

    pub trait Sealed {}

    pub trait Element: Copy + Default + Send + Sync + 'static {
        fn dense(view: ArrayView2<'_, Self>) -> Storage<'_>;
        fn values(values: &[Self]) -> Values<'_>;
        fn widen(self) -> f64;
    }

    pub trait Rows {
        fn matrix(&self) -> Matrix<'_>;

        fn column_names(&self) -> &[String] {
            &[]
        }
    }
}

macro_rules! element {
    ($type:ty, $variant:ident $(, $by:ty)?) => {
        impl Element for $type {}
        impl sealed::Element for $type {
            fn dense(view: ArrayView2<'_, Self>) -> Storage<'_> {
                Storage::$variant(view)
            }
            fn values(values: &[Self]) -> Values<'_> {
                Values::$variant(values)
            }
            #[inline(always)]
            fn widen(self) -> f64 {
                self $(as $by)? as f64
            }
        }
    };
}
element!(f64, Double);
element!(f32, Single);
element!(usize, Count);
element!(u32, Unsigned);
element!(i32, Signed);
element!(u16, Short);
element!(u8, Byte);
element!(bool, Flag, u8);

impl<N: Element, D: Data<Elem = N>> Rows for ArrayBase<D, Ix2> {}
impl<N: Element, D: Data<Elem = N>> sealed::Rows for ArrayBase<D, Ix2> {
    fn matrix(&self) -> Matrix<'_> {
        Matrix::new(N::dense(self.view()))
    }
}

impl<R: Rows> Rows for &R {}
impl<R: Rows> sealed::Rows for &R {
    fn matrix(&self) -> Matrix<'_> {
        R::matrix(self)
    }

    fn column_names(&self) -> &[String] {
        R::column_names(self)
    }
}

impl<R: Rows, T> Rows for DatasetBase<R, T> {}
impl<R: Rows, T> sealed::Rows for DatasetBase<R, T> {
    fn matrix(&self) -> Matrix<'_> {
        self.records.matrix()
    }

    fn column_names(&self) -> &[String] {
        self.feature_names()
    }
}

impl<D: Data, I> sealed::Sealed for ArrayBase<D, I> {}
impl<N: Clone, D: Data<Elem = N>, I: RemoveAxis> SelectRows for ArrayBase<D, I> {
    type Owned = Array<N, I>;

    fn select_rows(&self, rows: &[usize]) -> Array<N, I> {
        self.select(Axis(0), rows)
    }
}
