//! From values to presence.

use crate::kernels::{
    bits::{Bits, Cut},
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
        Storage::Byte(view) if view.is_standard_layout() => bits.read_bytes(view, cut),
        Storage::Flag(view) if view.is_standard_layout() => bits.read_bytes(view, cut),
        _ => {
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
    let is_read_in_place = match matrix.storage {
        Storage::Double(_) | Storage::Single(_) | Storage::Sparse(_) => true,
        Storage::Byte(view) => view.is_standard_layout(),
        Storage::Flag(view) => view.is_standard_layout(),
        _ => false,
    };
    match (is_read_in_place, matrix.is_column_major()) {
        (false, _) => ((1 << 16) / matrix.width().max(1)).max(1),
        (true, true) => 2048,
        (true, false) => ((1 << 18) / matrix.width().max(1)).clamp(1, 256),
    }
}

/// A value that is present.
pub fn present_value(threshold: Option<f64>) -> f64 {
    cut_at(threshold, Precision::Double).max(0.0).floor().next_up().ceil()
}
