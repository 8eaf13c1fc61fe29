//! Which columns get tables, and their bins and groups.

use crate::{
    engine::Role,
    error::Result,
    fields::Field,
    math::cuts::{Cuts, cut_between},
    refine::{
        coding::{CodedColumn, Coding},
        examples::{Example, Passes},
    },
    rows::Precision,
};

/// Of more columns than this, the most telling get tables; counts and presence are a bag instead.
const MOST_COLUMNS: usize = 1024;
/// The bins of a number at each level, and at the finest.
const BINS: [usize; 4] = [4, 8, 16, 64];
const FINEST_BINS: usize = 256;
const ROWS_A_BIN: usize = 4;
/// At each level, the commonest categories have a group each, and all others share one.
const CATEGORIES: [usize; 2] = [7, 31];
/// The most cells × classes in the tables of single numbers.
const MOST_CELLS: usize = 1 << 22;

/// Whether the columns of a field are taken together, as a bag of words.
pub fn is_bag(field: &Field) -> bool {
    let is_wide = field.tally.width() > MOST_COLUMNS;
    match field.tally.sums().filter(|_| field.tally.width() > 0 || field.words().is_some()) {
        None => false,
        Some(_) if field.words().is_some() => !field.is_ledger(),
        Some(_) => match field.tally.role(0) {
            Role::Presence(threshold) => is_wide && threshold >= 0.0,
            _ => is_wide,
        },
    }
}

/// The columns of the first field that get tables: all, or those whose class means differ most, on
/// the scale of their values.
pub fn choose(field: &Field, rows: &mut dyn Passes) -> Result<Vec<usize>> {
    let width = if is_bag(field) { 0 } else { field.tally.width() };
    let mut columns: Vec<usize> = (0..width).collect();
    if width <= MOST_COLUMNS {
        return Ok(columns);
    }
    let class_weights = field.tally.weights();
    let mut sums = vec![vec![0.0; width]; class_weights.len()];
    let mut squares = vec![0.0; width];
    rows.pass(&mut |labelled| {
        for &row in labelled.rows {
            let weight = labelled.weights.map_or(1.0, |weights| f64::from(weights[row]));
            let sums = &mut sums[labelled.classes[row] as usize];
            labelled.matrices[0].for_each_in_row(row, |column, value| {
                if !value.is_nan() {
                    sums[column] += weight * value;
                    squares[column] += weight * value * value;
                }
            });
        }
        Ok(())
    })?;
    let total: f64 = class_weights.iter().sum();
    let explained = |column: usize| {
        let common = sums.iter().map(|sums| sums[column]).sum::<f64>().powi(2) / total;
        let between: f64 = sums
            .iter()
            .zip(class_weights)
            .map(|(sums, weight)| sums[column].powi(2) / weight)
            .sum();
        ((between - common) / (squares[column] - common)).max(0.0)
    };
    let shares: Vec<f64> = (0..width).map(explained).collect();
    columns.sort_by(|&a, &b| shares[b].total_cmp(&shares[a]));
    columns.truncate(MOST_COLUMNS);
    columns.sort_unstable();
    Ok(columns)
}

/// The coding of each of `columns`, which are the cells of the examples.
pub fn code(field: &Field, columns: &[usize], sample: &[Example]) -> Vec<CodedColumn> {
    let room = MOST_CELLS / (columns.len() * field.tally.weights().len()).max(1);
    let most_bins = FINEST_BINS.min(room / 2).min(sample.len() / ROWS_A_BIN).max(BINS[0]);
    let code = |(place, &column): (usize, &usize)| {
        let (values, weights) = distinct(sample, place);
        match field.tally.role(column) {
            Role::Presence(threshold) => {
                CodedColumn { column, coding: Coding::Presence(threshold), levels: Vec::new() }
            }
            Role::Category => {
                of_categories(column, field.tally.categories(column), &values, &weights)
            }
            Role::Number | Role::Count(_) => of_numbers(column, &values, &weights, most_bins),
        }
    };
    columns.iter().enumerate().map(code).collect()
}

/// The distinct values of a column in ascending order, and the weight of each.
fn distinct(sample: &[Example], place: usize) -> (Vec<f64>, Vec<f64>) {
    let known = sample.iter().filter(|example| !example.cells[place].is_nan());
    let mut cells: Vec<(f64, f64)> =
        known.map(|example| (example.cells[place] + 0.0, example.weight)).collect();
    cells.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let total = |run: &[(f64, f64)]| run.iter().map(|&(_, weight)| weight).sum::<f64>();
    cells.chunk_by(|a, b| a.0 == b.0).map(|run| (run[0].0, total(run))).unzip()
}

/// Cuts items into about `groups` runs of equal weight, and gives the first item of each later run.
/// An item that outweighs its share stands alone, and the others share the remaining groups.
fn equal_runs(weights: &[f64], groups: usize) -> Vec<usize> {
    if weights.len() <= groups {
        return (1..weights.len()).collect();
    }
    let total: f64 = weights.iter().sum();
    let is_heavy = |weight: f64| weight * groups as f64 >= total;
    let heavy = weights.iter().filter(|&&weight| is_heavy(weight)).count();
    let share = weights.iter().filter(|&&weight| !is_heavy(weight)).sum::<f64>()
        / groups.saturating_sub(heavy).max(1) as f64;
    let mut starts = Vec::new();
    let mut light = 0.0;
    let mut runs = 1.0;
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

/// The weight of each run.
fn weights_of_runs(weights: &[f64], starts: &[usize]) -> Vec<f64> {
    let mut sums = vec![0.0; starts.len() + 1];
    for (item, weight) in weights.iter().enumerate() {
        sums[starts.partition_point(|&start| start <= item)] += weight;
    }
    sums
}

/// Nested bins of about equal weight.
fn of_numbers(column: usize, values: &[f64], weights: &[f64], most_bins: usize) -> CodedColumn {
    let starts = equal_runs(weights, most_bins);
    let cuts = Cuts::new(
        starts.iter().map(|&above| cut_between(values[above - 1], values[above])).collect(),
    );
    let mut weights = weights_of_runs(weights, &starts);
    let mut groups: Vec<u32> = (0..=cuts.bins() as u32).collect();
    let mut levels = Vec::new();
    for bins in BINS.into_iter().rev() {
        if weights.len() > bins + bins / 2 {
            let starts = equal_runs(&weights, bins);
            for group in &mut groups {
                let is_gap = *group as usize == weights.len();
                *group = (starts.partition_point(|&start| start <= *group as usize)
                    + usize::from(is_gap)) as u32;
            }
            weights = weights_of_runs(&weights, &starts);
            levels.insert(0, groups.clone());
        }
    }
    CodedColumn { column, coding: Coding::Cuts(cuts), levels }
}

/// `seen` are those of the `categories` that the sample has, with their `weights`.
fn of_categories(
    column: usize,
    categories: Vec<f64>,
    seen: &[f64],
    weights: &[f64],
) -> CodedColumn {
    let coding = Coding::Categories(categories);
    let mut order: Vec<usize> = (0..seen.len()).collect();
    order.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
    let mut levels = Vec::new();
    for most in CATEGORIES {
        let alone = &order[..order.len().min(most)];
        let mut groups = vec![alone.len() as u32; coding.codes()];
        for (group, &value) in (0..).zip(alone) {
            groups[coding.code(seen[value], Precision::Double)] = group;
        }
        groups[coding.gap()] = alone.len() as u32 + 1;
        levels.push(groups);
    }
    levels.dedup();
    CodedColumn { column, coding, levels }
}
