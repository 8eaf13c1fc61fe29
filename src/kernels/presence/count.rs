//! Counting presence: dense rows through bit masks, sparse rows through their stored entries.

use super::read::{block_rows, cut_at, read_bits};
use crate::{
    kernels::{
        Suspect,
        bit_counts::{BitCounts, add_weighted},
        bits::Bits,
        pairs::Reading,
        rows::LabelledRows,
    },
    math::counts::Sums,
};

pub fn count(threshold: Option<f64>, stats: &mut Sums, batch: LabelledRows) -> Suspect {
    let cut = cut_at(threshold, batch.matrix.precision);
    if cut >= 0.0 && Reading::Presence(threshold).count(stats, batch) {
        return false;
    }
    let suspect = match batch.matrix.sparse() {
        Some(_) => count_sparse(threshold, stats, batch),
        None => count_dense(threshold, stats, batch),
    };
    stats.tidy();
    suspect
}

fn count_dense(threshold: Option<f64>, stats: &mut Sums, batch: LabelledRows) -> Suspect {
    let new_counts = || BitCounts::new(stats.counts.shape().0, batch.matrix.width());
    let mut present = new_counts();
    let mut missing = new_counts();
    let mut bits = Bits::default();
    let mut converted = Vec::new();
    let mut suspect = false;
    for (rows, block) in batch.matrix.blocks(block_rows(batch.matrix)) {
        read_bits(threshold, block, &mut converted, &mut bits);
        suspect |= bits.any_invalid;
        let LabelledRows { classes, weights, .. } = batch.part(rows, block);
        let add = |counts: &mut BitCounts, bits, totals: &mut [Vec<f64>]| match weights {
            Some(weights) => add_weighted(bits, classes, weights, totals),
            None => counts.add(bits, classes, totals),
        };
        add(&mut present, &mut bits.above, stats.counts.full_mut());
        if bits.any_missing {
            add(&mut missing, &mut bits.missing, stats.missing_mut());
        }
    }
    present.finish(stats.counts.full_mut());
    if let Some(totals) = &mut stats.missing {
        missing.finish(totals);
    }
    suspect
}

fn count_sparse(threshold: Option<f64>, stats: &mut Sums, batch: LabelledRows) -> Suspect {
    let cut = cut_at(threshold, batch.matrix.precision);
    // Under a negative threshold every unstored 0 is present: count all, then take back the rest.
    let unstored = f64::from(u8::from(cut < 0.0));
    let mut class_weights = vec![0.0; stats.counts.shape().0];
    let mut suspect = false;
    batch.for_each_sparse_row(|class, weight, row| {
        class_weights[class] += weight;
        let counts = &mut stats.counts.full_mut()[class][..];
        let mut poison = 0;
        let amounts = [weight * -unstored, weight * (1.0 - unstored)];
        batch.matrix.for_each_in_row(row, |column, value| {
            counts[column] += amounts[usize::from(value > cut)];
            // No bit but the sign is set, unless the value is NaN or infinite.
            poison |= (value * 0.0).to_bits();
        });
        if poison << 1 != 0 || threshold.is_none() {
            suspect |= Reading::Presence(threshold).count_missing(stats, batch, row);
        }
    });
    if cut < 0.0 {
        for (counts, weight) in stats.counts.full_mut().iter_mut().zip(class_weights) {
            for count in counts.iter_mut() {
                *count = (*count + weight).max(0.0);
            }
        }
    }
    suspect
}
