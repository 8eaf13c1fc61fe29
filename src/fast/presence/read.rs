//! From values to presence.

use crate::{
    math::bits::{Bits, Cut},
    rows::{Matrix, Precision, Storage},
};

pub fn is_invalid(threshold: Option<f64>, value: f64) -> bool {
    value.is_infinite() || (threshold.is_none() && value != 0.0 && value != 1.0 && !value.is_nan())
}

pub fn cut_at(threshold: Option<f64>, precision: Precision) -> f64 {
    precision.round(threshold.unwrap_or(0.0))
}

pub fn read_bits(threshold: Option<f64>, block: Matrix, converted: &mut Vec<f64>, bits: &mut Bits) {
    let cut = Cut { threshold: cut_at(threshold, block.precision), binary: threshold.is_none() };
    match block.storage {
        Storage::Double(view) => bits.read(view, cut),
        Storage::Single(view) => {
            bits.read(view, Cut { threshold: cut.threshold as f32, binary: cut.binary })
        }
        Storage::Count(_) | Storage::Sparse(_) => {
            let view = ndarray::ArrayView2::from_shape(
                (block.rows(), block.width()),
                block.dense(converted),
            );
            bits.read(view.expect("every cell was copied"), cut);
        }
    }
}

/// The rows to turn into bits at a time.
pub fn block_rows(matrix: Matrix) -> usize {
    match matrix.storage {
        Storage::Count(_) => ((1 << 16) / matrix.width().max(1)).max(1),
        _ if matrix.is_column_major() => 2048,
        _ => ((1 << 18) / matrix.width().max(1)).clamp(1, 256),
    }
}

/// A value that is present.
pub fn present_value(threshold: Option<f64>) -> f64 {
    cut_at(threshold, Precision::Double).max(0.0).floor().next_up().ceil()
}
