//! The rows and columns that a refinement is fitted on, as codes.

use rayon::prelude::*;

use super::{
    bag::{Bag, BagTerms},
    coding::{Coding, equal_runs},
    lanes::blocks,
};
use crate::{engine::Role, fields::FieldRows, math::random::SplitMix, rows::Matrix};

/// Of more columns than this, the most telling get tables; of counts or presence, none do.
pub const MOST_COLUMNS: usize = 1024;
/// The sample has as many rows as keep its terms within this, between the two bounds below.
const MOST_TERMS: usize = 1 << 25;
const FEWEST_ROWS: usize = 2_000;
const MOST_ROWS: usize = 1 << 16;
/// The most classes × categories in the table of one column.
const MOST_TABLE_CELLS: usize = 1 << 20;
/// The most pairs, and how many of them are also counted in more bins.
pub const MOST_PAIRS: [usize; 2] = [300, 100];

/// Some labelled rows of some fields.
#[derive(Clone, Copy)]
pub struct Examples<'a, 'm> {
    pub fields: &'a [FieldRows<'m>],
    /// Those to fit on, each with a weight above 0.
    pub rows: &'a [usize],
    pub classes: usize,
    /// These two are for all rows of the fields.
    pub row_classes: &'a [u32],
    pub weights: Option<&'a [f32]>,
}

impl Examples<'_, '_> {
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| f64::from(weights[row]))
    }
}

/// A column of the first field, the only one that need not be words.
pub struct SampleColumn {
    pub index: usize,
    pub coding: Coding,
    /// That of each row of the sample.
    pub codes: Vec<u16>,
    /// For a number, the mean of each bin on the scale of all values.
    pub centres: Vec<f64>,
    /// The group of each code, in few groups and in more of them. The second parts the first.
    pub groups: [Vec<u16>; 2],
}

/// One row of the sample.
#[derive(Clone, Copy)]
pub struct SampleRow {
    pub index: usize,
    pub class: usize,
    /// Its weight over the mean weight.
    pub weight: f32,
    /// Its place among the rows in the order of their classes, which deals it to a fold.
    pub rank: usize,
}

pub struct CodedSample<'m> {
    pub matrix: Matrix<'m>,
    pub classes: usize,
    pub columns: Vec<SampleColumn>,
    pub bags: Vec<(Bag, BagTerms)>,
    /// In random order.
    pub rows: Vec<SampleRow>,
    /// The rows that are counted but not weighed on, in ascending order.
    pub others: Vec<SampleRow>,
    pub most_pairs: [usize; 2],
}

/// Visits the values of some columns, in ascending order, of one row. A sparse row's zeros are not
/// visited.
#[inline]
pub fn for_each_chosen(
    matrix: Matrix,
    row: usize,
    columns: &[usize],
    mut visit: impl FnMut(usize, f64),
) {
    if columns.len() == matrix.width() {
        return matrix.for_each_in_row(row, visit);
    }
    matrix.for_each_in_row(row, |column, value| {
        columns.binary_search(&column).into_iter().for_each(|chosen| visit(chosen, value))
    });
}

/// The columns whose class means differ most, on the scale of their values.
fn screen(examples: &Examples, columns: Vec<usize>) -> Vec<usize> {
    if columns.len() <= MOST_COLUMNS {
        return columns;
    }
    let (matrix, mut rows) = (examples.fields[0].matrix, examples.rows.to_vec());
    rows.sort_by_key(|&row| examples.row_classes[row]);
    let [mut sums, mut squares, mut of_class, mut between] =
        [(); 4].map(|()| vec![0.0; columns.len()]);
    for rows in rows.chunk_by(|&a, &b| examples.row_classes[a] == examples.row_classes[b]) {
        for &row in rows {
            for_each_chosen(matrix, row, &columns, |column, value| {
                let value = if value.is_nan() { 0.0 } else { value };
                of_class[column] += value;
                squares[column] += value * value;
            });
        }
        for ((sum, between), of_class) in sums.iter_mut().zip(&mut between).zip(&mut of_class) {
            (*sum, *between, *of_class) =
                (*sum + *of_class, *between + of_class.powi(2) / rows.len() as f64, 0.0);
        }
    }
    let share = |column: usize| {
        let common = sums[column].powi(2) / rows.len() as f64;
        ((between[column] - common) / (squares[column] - common)).max(0.0)
    };
    let mut order: Vec<usize> = (0..columns.len()).collect();
    order.sort_by(|&a, &b| share(b).total_cmp(&share(a)));
    order.truncate(MOST_COLUMNS);
    order.sort_unstable();
    order.into_iter().map(|chosen| columns[chosen]).collect()
}

impl SampleColumn {
    fn new(index: usize, role: Role, values: Vec<f64>, matrix: Matrix, classes: usize) -> Self {
        let coding = match role {
            Role::Presence(threshold) => Coding::Presence(threshold),
            Role::Category => Coding::of_categories(
                values.clone(),
                (MOST_TABLE_CELLS / classes).min(usize::from(u16::MAX) - 1),
            ),
            Role::Number | Role::Count(_) => Coding::of_numbers(values.clone()),
        };
        let codes: Vec<u16> =
            values.iter().map(|&value| coding.code(value, matrix.precision)).collect();
        let known = || values.iter().zip(&codes).filter(|(value, _)| !value.is_nan());
        let scale = known().fold(f64::MIN_POSITIVE, |scale, (value, _)| value.abs().max(scale));
        let (mut counts, mut centres) = (vec![0.0; coding.codes()], vec![0.0; coding.codes()]);
        for (value, &code) in known() {
            counts[usize::from(code)] += 1.0;
            centres[usize::from(code)] += value / scale;
        }
        counts.pop();
        centres =
            centres.iter().zip(&counts).map(|(sum, count)| sum / f64::max(*count, 1.0)).collect();
        let groups = if let Coding::Cuts(_) = coding {
            groups_of_bins(&counts)
        } else {
            groups_of_categories(&counts)
        };
        centres.retain(|_| matches!(coding, Coding::Cuts(_)));
        Self { index, coding, codes, centres, groups }
    }
}

/// For each of `items` and for a gap, its run, given where the later runs start.
pub fn runs(starts: &[usize], items: usize) -> Vec<u16> {
    (0..items)
        .map(|item| starts.partition_point(|&start| start <= item))
        .chain([starts.len() + 1])
        .map(|run| run as u16)
        .collect()
}

/// About 4 and 12 groups of equal weight.
fn groups_of_bins(counts: &[f64]) -> [Vec<u16>; 2] {
    let more = runs(&equal_runs(counts, 12), counts.len());
    let mut of_groups = vec![0.0; usize::from(more[counts.len()])];
    more.iter().zip(counts).for_each(|(&group, count)| of_groups[usize::from(group)] += count);
    let few = runs(&equal_runs(&of_groups, 4), of_groups.len());
    [more.iter().map(|&group| few[usize::from(group)]).collect(), more]
}

/// The commonest categories alone, and all others with the gaps.
fn groups_of_categories(counts: &[f64]) -> [Vec<u16>; 2] {
    const MOST_ALONE: usize = 24;
    let mut order: Vec<usize> = (0..counts.len()).collect();
    order.sort_by(|&a, &b| counts[b].total_cmp(&counts[a]));
    order.truncate(MOST_ALONE);
    order.sort_unstable();
    let groups: Vec<u16> = (0..=counts.len())
        .map(|code| order.binary_search(&code).unwrap_or(order.len()) as u16)
        .collect();
    [groups.clone(), groups]
}

impl<'m> CodedSample<'m> {
    pub fn new(examples: Examples<'_, 'm>, has_pairs: bool) -> Self {
        let FieldRows { matrix, field } = &examples.fields[0];
        let classes = examples.classes;
        let family = &field.tally;
        let words = field.word_rule();
        let is_tabled = |&column: &usize| {
            words.is_none()
                && (matrix.width() <= MOST_COLUMNS
                    || matches!(family.role(column), Role::Number | Role::Category))
        };
        let indices = screen(&examples, (0..matrix.width()).filter(is_tabled).collect());
        let pairs = (indices.len() * indices.len().saturating_sub(1) / 2)
            .min(MOST_TABLE_CELLS / (64 * classes));
        let most_pairs = MOST_PAIRS.map(|most| if has_pairs { most.min(pairs) } else { 0 });
        let terms = 5 * indices.len() + most_pairs[0] + most_pairs[1] + 6 * examples.fields.len();
        let size = (MOST_TERMS / terms / blocks(classes).div_ceil(2)).clamp(FEWEST_ROWS, MOST_ROWS);

        let mean = examples.rows.iter().map(|&row| examples.weight(row)).sum::<f64>()
            / examples.rows.len() as f64;
        let row = |&index: &usize| SampleRow {
            index,
            class: examples.row_classes[index] as usize,
            weight: (examples.weight(index) / mean) as f32,
            rank: 0,
        };
        let mut order = examples.rows.to_vec();
        SplitMix(0).shuffle(&mut order);
        let (chosen, rest) = order.split_at_mut(size.min(examples.rows.len()));
        rest.sort_unstable();
        let columns_of = |rows: &[SampleRow]| {
            let mut values = vec![vec![0.0; rows.len()]; indices.len()];
            for (at, row) in rows.iter().enumerate().filter(|_| !indices.is_empty()) {
                for_each_chosen(*matrix, row.index, &indices, |column, value| {
                    values[column][at] = value
                });
            }
            let roles: Vec<Role> = indices.iter().map(|&index| family.role(index)).collect();
            values
                .into_par_iter()
                .zip(&indices)
                .zip(roles)
                .map(|((values, &index), role)| {
                    SampleColumn::new(index, role, values, *matrix, classes)
                })
                .collect::<Vec<_>>()
        };
        let mut rows: Vec<SampleRow> = chosen.iter().map(row).collect();
        let mut columns = columns_of(&rows);
        if let Some(copies) = copies(&examples, &columns) {
            rows = copies.iter().map(|index| SampleRow { weight: 1.0, ..row(index) }).collect();
            columns = columns_of(&rows);
        }
        let mut by_class: Vec<usize> = (0..rows.len()).collect();
        by_class.sort_by_key(|&at| rows[at].class);
        by_class.into_iter().enumerate().for_each(|(rank, at)| rows[at].rank = rank);
        let bags = Bag::count_all(&examples, mean).into_iter().map(|bag| {
            let terms = bag.terms_without_each(examples.fields[bag.field].matrix, &rows);
            (bag, terms)
        });
        Self {
            matrix: *matrix,
            classes,
            columns,
            bags: bags.collect(),
            others: rest.iter().map(row).collect(),
            rows,
            most_pairs,
        }
    }

    /// About how many numbers one pass over the sample adds up.
    pub fn work(&self) -> usize {
        let of_column = |column: &SampleColumn| if column.centres.is_empty() { 1 } else { 5 };
        let terms = self.columns.iter().map(of_column).sum::<usize>()
            + self.most_pairs[0]
            + self.most_pairs[1];
        self.rows.len() * terms * if self.classes > 2 { 2 * blocks(self.classes) } else { 1 }
    }
}

/// The rows of a table of frequencies, each as often as its weight says. There a row stands for
/// many separate cases, so holding it out whole would hide all that is known of its kind.
fn copies(examples: &Examples, columns: &[SampleColumn]) -> Option<Vec<usize>> {
    let kinds = columns
        .iter()
        .fold(1_usize, |kinds, column| kinds.saturating_mul(column.coding.codes() - 1));
    let (weights, rows) = (examples.weights?, examples.rows);
    let is_whole = rows.iter().all(|&row| weights[row].fract() == 0.0);
    if columns.is_empty()
        || kinds > 2 * rows.len()
        || rows.len() > (kinds * examples.classes).min(FEWEST_ROWS)
        || !is_whole
    {
        return None;
    }
    let share =
        (MOST_ROWS as f64 / rows.iter().map(|&row| examples.weight(row)).sum::<f64>()).min(1.0);
    let mut copies: Vec<usize> = rows
        .iter()
        .flat_map(|&row| std::iter::repeat_n(row, (examples.weight(row) * share).ceil() as usize))
        .collect();
    SplitMix(0).shuffle(&mut copies);
    Some(copies)
}
