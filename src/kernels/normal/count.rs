//! Adding rows to the means and variances of their classes.

use crate::{
    kernels::{Suspect, prefetch, rows::LabelledRows, vectors::any_nan},
    math::{counts::MomentTable, moments::Moments},
};

pub fn count(table: &mut MomentTable, batch: LabelledRows) -> Suspect {
    // While all columns of a class weigh the same, that weight is kept here instead: the
    // update is then the same, with one division for the row and not one for each cell.
    let common_weight = |weights: &Vec<f64>| {
        weights.first().copied().filter(|first| weights.iter().all(|weight| weight == first))
    };
    let mut common: Vec<Option<f64>> = table.weights.iter().map(common_weight).collect();
    vectorized!(_ => batch.for_each_dense_row(
        #[inline(always)]
        |class, weight, values| {
            if let Some(so_far) = common[class] {
                if !any_nan(values) {
                    common[class] = Some(add_complete_row(table, class, so_far, weight, values));
                    return;
                }
                table.weights[class].fill(so_far);
                common[class] = None;
            }
            let single = |&value: &f64| Moments { weight: if value.is_nan() { 0.0 } else { weight }, mean: value, squares: 0.0 };
            table.merge_class(class, values.iter().map(single));
        }
    ));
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
