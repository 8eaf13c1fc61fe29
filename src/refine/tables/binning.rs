//! The bins of a number, and the order of a column's categories.

use super::column::Coding;
use crate::{
    kernels::rows::Precision,
    math::cuts::{Cuts, cut_between, from_ordered_bits, ordered_bits},
};

/// The cuts are chosen from the first so many values, which are a random sample.
const MOST_VALUES: usize = 1 << 15;

/// At most `bins` bins of about equal numbers of values. Each cut is in the widest gap near its place,
/// so no bin straddles two clusters, and a value that fills a bin is cut from its neighbours.
pub fn of_numbers(values: impl Iterator<Item = f64>, bins: usize) -> Coding {
    let mut sorted: Vec<u64> =
        values.filter(|value| !value.is_nan()).take(MOST_VALUES).map(ordered_bits).collect();
    sorted.sort_unstable();
    let full = sorted.len().div_ceil(bins);
    let distinct = sorted.chunk_by(|a, b| a == b);
    let distinct: Vec<(f64, usize)> =
        distinct.map(|run| (from_ordered_bits(run[0]), run.len().min(full))).collect();
    let total: usize = distinct.iter().map(|&(_, count)| count).sum();

    // For each gap between two values: its stretch of the values, its width, and its ends.
    let mut below = 0;
    let mut gaps = Vec::new();
    for (place, pair) in distinct.windows(2).enumerate() {
        let [(low, lows), (high, highs)] = [pair[0], pair[1]];
        below += lows;
        let stretch = if distinct.len() <= bins { place } else { below * (bins - 1) / total };
        let is_beside_full_bin = full > 1 && lows.max(highs) == full;
        gaps.push((
            stretch,
            if is_beside_full_bin { f64::INFINITY } else { high - low },
            low,
            high,
        ));
    }
    let stretches = gaps.chunk_by(|a, b| a.0 == b.0);
    let widest = stretches.filter_map(|gaps| gaps.iter().max_by(|a, b| a.1.total_cmp(&b.1)));
    Coding::Cuts(Cuts::new(widest.map(|&(_, _, low, high)| cut_between(low, high)).collect()))
}

/// Codes for `categories`, which are in ascending order, from the commonest among `values` on.
pub fn of_categories(values: impl Iterator<Item = f64>, categories: Vec<f64>) -> Coding {
    let mut coded: Vec<(f64, u32)> = categories.into_iter().zip(1..).collect();
    let in_order = Coding::Categories(coded.clone());
    let mut counts = vec![0_usize; in_order.codes()];
    for value in values {
        counts[in_order.code(value, Precision::Double) as usize] += 1;
    }
    let mut order: Vec<usize> = (0..coded.len()).collect();
    order.sort_by_key(|&place| std::cmp::Reverse(counts[place + 1]));
    for (code, place) in (1..).zip(order) {
        coded[place].1 = code;
    }
    Coding::Categories(coded)
}
