//! The code of a cell: its fine bin, its category, or whether it is present.

use crate::{
    math::cuts::{Cuts, cut_between},
    rows::Precision,
};

/// The most bins of a number.
const FINE_BINS: usize = 48;

/// The last code is for a gap, or a category that training did not show.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "lowercase")
)]
pub enum Coding {
    Cuts(Cuts),
    /// In ascending order.
    Categories(Vec<f64>),
    /// Absent is 0, and present above this threshold is 1.
    Presence(f64),
}

/// Cuts items into about `groups` runs of equal weight, and gives the first item of each later run.
/// An item that outweighs its share stands alone, and the others share the remaining groups.
pub fn equal_runs(weights: &[f64], groups: usize) -> Vec<usize> {
    if weights.len() <= groups {
        return (1..weights.len()).collect();
    }
    let total: f64 = weights.iter().sum();
    let is_heavy = |weight: f64| weight * groups as f64 >= total;
    let heavy = weights.iter().filter(|&&weight| is_heavy(weight)).count();
    let share = weights.iter().filter(|&&weight| !is_heavy(weight)).sum::<f64>()
        / groups.saturating_sub(heavy).max(1) as f64;
    let (mut starts, mut light, mut runs) = (Vec::new(), 0.0, 1.0);
    for (item, pair) in weights.windows(2).enumerate() {
        light += if is_heavy(pair[0]) { 0.0 } else { pair[0] };
        let is_full = light + pair[1] / 2.0 > runs * share;
        if is_full || is_heavy(pair[0]) || is_heavy(pair[1]) {
            starts.push(item + 1);
            runs = (light / share).round() + 1.0;
        }
    }
    starts
}

/// The distinct values in ascending order, and how often each occurs.
fn distinct(mut values: Vec<f64>) -> (Vec<f64>, Vec<f64>) {
    values.retain(|value| !value.is_nan());
    values.sort_unstable_by(f64::total_cmp);
    values.chunk_by(|a, b| a == b).map(|run| (run[0] + 0.0, run.len() as f64)).unzip()
}

impl Coding {
    pub fn of_numbers(values: Vec<f64>) -> Self {
        let (values, counts) = distinct(values);
        let cut = |above: usize| cut_between(values[above - 1], values[above]);
        Self::Cuts(Cuts::new(equal_runs(&counts, FINE_BINS).into_iter().map(cut).collect()))
    }

    /// The commonest categories, up to `most`.
    pub fn of_categories(values: Vec<f64>, most: usize) -> Self {
        let (values, counts) = distinct(values);
        let mut order: Vec<usize> = (0..values.len()).collect();
        order.sort_by(|&a, &b| counts[b].total_cmp(&counts[a]));
        order.truncate(most);
        order.sort_unstable();
        Self::Categories(order.into_iter().map(|index| values[index]).collect())
    }

    /// The number of codes, that of a gap included.
    pub fn codes(&self) -> usize {
        1 + match self {
            Self::Cuts(cuts) => cuts.bins(),
            Self::Categories(values) => values.len(),
            Self::Presence(_) => 2,
        }
    }

    #[inline(always)]
    pub fn code(&self, value: f64, precision: Precision) -> u16 {
        (match self {
            Self::Cuts(cuts) => cuts.find(value),
            Self::Categories(values) if values.get(value as u32 as usize) == Some(&value) => {
                value as usize
            }
            Self::Categories(values) => values
                .binary_search_by(|known| known.total_cmp(&(value + 0.0)))
                .unwrap_or(values.len()),
            Self::Presence(threshold) => {
                usize::from(value > precision.round(*threshold)) + 2 * usize::from(value.is_nan())
            }
        }) as u16
    }
}
