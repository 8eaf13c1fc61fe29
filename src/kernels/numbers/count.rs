//! Adding rows to the means and variances of their classes, and to their sums.

use std::ops::Range;

use fearless_simd::{f64x8, mask64x8, prelude::*};

use super::runs::{Number, PerCell, Summands, threshold};
use crate::{
    kernels::{Suspect, prefetch, rows::LabelledRows, vectors::any_nan},
    math::{
        counts::{ByClass, Counts, MomentTable, Sums},
        moments::Moments,
    },
};

/// Counts rows that hold nothing but measurements.
pub fn count(table: &mut MomentTable, batch: LabelledRows) -> Suspect {
    vectorized!(_ => count_measurements(table, 0..batch.matrix.width(), batch, |_, _, _| {}))
}

/// The counts of mixed rows, from which each family then takes those of its columns.
pub struct NumberCounts {
    /// From the first measurement to the last. The moments of other columns there are never used.
    measured: Range<usize>,
    moments: MomentTable,
    summands: Vec<Summands>,
    threshold: f64,
    /// For each run of summands, the sum of z and the weight of its gaps.
    sums: ByClass<[PerCell; 2]>,
    width: usize,
}

impl NumberCounts {
    pub fn new(classes: usize, numbers: &[Option<Number>]) -> Self {
        let is_measured = |number: &Option<Number>| *number == Some(Number::Measurement);
        let first = numbers.iter().position(is_measured).unwrap_or(0);
        let measured = first..numbers.iter().rposition(is_measured).map_or(0, |last| last + 1);
        let summands = Summands::cover(numbers);
        Self {
            moments: MomentTable::new(classes, measured.len()),
            sums: vec![vec![Default::default(); summands.len()]; classes],
            threshold: threshold(numbers),
            width: numbers.len(),
            measured,
            summands,
        }
    }

    pub fn count(&mut self, batch: LabelledRows) -> Suspect {
        vectorized!(simd => self.count_with(simd, batch))
    }

    #[inline(always)]
    fn count_with<S: Simd>(&mut self, simd: S, batch: LabelledRows) -> Suspect {
        let threshold = batch.matrix.precision.round(self.threshold);
        let zero = f64x8::splat(simd, 0.0);
        let mut invalid = mask64x8::splat(simd, false);
        let suspect = count_measurements(
            &mut self.moments,
            self.measured.clone(),
            batch,
            #[inline(always)]
            |class, weight, row| {
                let weight = f64x8::splat(simd, weight);
                for (summands, [sums, gaps]) in self.summands.iter().zip(&mut self.sums[class]) {
                    let z = summands.read(simd, row, threshold, &mut invalid);
                    let is_there = z.simd_eq(z);
                    (sums.load(simd) + is_there.select(weight * z, zero)).store_array(&mut sums.0);
                    (gaps.load(simd) + is_there.select(zero, weight)).store_array(&mut gaps.0);
                }
            },
        );
        suspect || invalid.any_true()
    }

    /// Adds what has been counted of some columns to their own counts.
    pub fn add_to(&self, counts: &mut Counts, columns: &[usize]) {
        match counts {
            Counts::Moments(table) => {
                for class in 0..self.sums.len() {
                    let own = |column| self.moments.get(class, column - self.measured.start);
                    table.merge_class(class, columns.iter().copied().map(own));
                }
            }
            Counts::Sums(sums) => self.add_sums(sums, columns),
            _ => unreachable!("only moments and sums are counts of numbers"),
        }
    }

    fn add_sums(&self, sums: &mut Sums, columns: &[usize]) {
        let mut cells = vec![(0, 0); self.width];
        for (index, summands) in self.summands.iter().enumerate() {
            for (cell, column) in summands.run.columns() {
                cells[column] = (index, cell);
            }
        }
        for (class, runs) in self.sums.iter().enumerate() {
            for (place, &column) in columns.iter().enumerate() {
                let (run, cell) = cells[column];
                let [sum, gaps] = &runs[run];
                sums.counts.full_mut()[class][place] += sum.0[cell];
                if gaps.0[cell] > 0.0 {
                    sums.missing_mut()[class][place] += gaps.0[cell];
                }
            }
        }
    }
}

/// Counts the `measured` columns, and has `count_rest` see each row while it is at hand.
#[inline(always)]
fn count_measurements(
    table: &mut MomentTable,
    measured: Range<usize>,
    batch: LabelledRows,
    mut count_rest: impl FnMut(usize, f64, &[f64]),
) -> Suspect {
    // While all columns of a class weigh the same, that weight is kept here instead: the
    // update is then the same, with one division for the row and not one for each cell.
    let common_weight = |weights: &Vec<f64>| {
        weights.first().copied().filter(|first| weights.iter().all(|weight| weight == first))
    };
    let mut common: Vec<Option<f64>> = table.weights.iter().map(common_weight).collect();
    batch.for_each_dense_row(
        #[inline(always)]
        |class, weight, row| {
            count_rest(class, weight, row);
            let values = &row[measured.clone()];
            if let Some(so_far) = common[class] {
                if !any_nan(values) {
                    common[class] = Some(add_complete_row(table, class, so_far, weight, values));
                    return;
                }
                table.weights[class].fill(so_far);
                common[class] = None;
            }
            let single = |&value: &f64| Moments {
                weight: if value.is_nan() { 0.0 } else { weight },
                mean: value,
                squares: 0.0,
            };
            table.merge_class(class, values.iter().map(single));
        },
    );
    for (weights, common) in table.weights.iter_mut().zip(common) {
        if let Some(weight) = common {
            weights.fill(weight);
        }
    }
    // An infinity leaves its mark on the mean, so the loop above need not look for one.
    table.means.iter().flatten().any(|mean| !mean.is_finite())
}

/// Returns the weight that every column has afterwards.
#[inline(always)]
fn add_complete_row(
    table: &mut MomentTable,
    class: usize,
    so_far: f64,
    weight: f64,
    values: &[f64],
) -> f64 {
    prefetch::in_pieces(
        values,
        #[inline(always)]
        |start, values| {
            let cells =
                table.means[class][start..].iter_mut().zip(&mut table.squares[class][start..]);
            for ((mean, squares), &value) in cells.zip(values) {
                let merged = Moments { weight: so_far, mean: *mean, squares: *squares }
                    .merge(Moments { weight, mean: value, squares: 0.0 });
                *mean = merged.mean;
                *squares = merged.squares;
            }
        },
    );
    so_far + weight
}
