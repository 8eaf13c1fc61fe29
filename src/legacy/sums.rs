//! The tables that version 3 scored by. It summed all terms of the same columns, and took a gap that
//! training never met for an average value.

use std::collections::BTreeMap;

use super::version_3::{Side, Table, Terms};
use crate::{
    kernels::vectors::add_times,
    refine::tables::{self, Column},
};

/// A cell was shrunk toward the shares of the classes by this many rows for each class.
const SHRINKAGE: f64 = 3.0;

/// All terms of some columns, in the finest groups that any of them has.
struct Sum {
    sides: Vec<Side>,
    /// For each cell and then each class.
    terms: Vec<f64>,
    /// For each cell: the weight of its rows, and its group on each side.
    weights: Vec<f64>,
    groups: Vec<Vec<usize>>,
}

impl Sum {
    /// `per_count` is for each class: the evidence of a count is ln(1 + count × that).
    fn new(model: &Terms, sides: Vec<Side>, tables: &[&Table], per_count: &[f64]) -> Self {
        let classes = per_count.len();
        let mut groups = vec![Vec::new()];
        // For each side and group, one of its codes.
        let mut members = Vec::new();
        for side in &sides {
            let column = &model.columns[side.column];
            let mut codes = vec![column.gap(); column.groups(side.level)];
            (0..=column.gap()).for_each(|code| codes[column.group(side.level, code)] = code);
            let longer = |start: Vec<usize>| {
                (0..codes.len()).map(move |last| [&start[..], &[last]].concat())
            };
            groups = groups.into_iter().flat_map(longer).collect();
            members.push(codes);
        }
        let mut terms = vec![0.0; groups.len() * classes];
        let mut weights = vec![0.0; groups.len()];
        for table in tables {
            let is_finest = tables.iter().all(|other| other.counts.len() <= table.counts.len());
            for (cell, groups) in groups.iter().enumerate() {
                let mut own = 0;
                for ((side, members), &group) in table.sides.iter().zip(&members).zip(groups) {
                    let column = &model.columns[side.column];
                    own =
                        own * column.groups(side.level) + column.group(side.level, members[group]);
                }
                let counts = &table.counts[own * classes..][..classes];
                for class in 0..classes {
                    let evidence = (counts[class] * per_count[class]).ln_1p();
                    terms[cell * classes + class] += f64::from(table.weight.value) * evidence
                        + f64::from(table.corrections[own * classes + class]);
                }
                if is_finest {
                    weights[cell] = counts.iter().sum();
                }
            }
        }
        Self { sides, terms, weights, groups }
    }

    /// Takes the mean of each part out of its cells, and returns those means. `part` takes the groups
    /// of a cell.
    fn centre(&mut self, parts: usize, part: impl Fn(&[usize]) -> usize) -> Vec<f64> {
        let classes = self.terms.len() / self.weights.len();
        let mut totals = vec![f64::MIN_POSITIVE; parts];
        let mut means = vec![0.0; parts * classes];
        for (groups, weight) in self.groups.iter().zip(&self.weights) {
            totals[part(groups)] += weight;
        }
        for ((groups, weight), cell) in
            self.groups.iter().zip(&self.weights).zip(self.terms.chunks(classes))
        {
            add_times(&mut means[part(groups) * classes..], weight / totals[part(groups)], cell);
        }
        for (groups, cell) in self.groups.iter().zip(self.terms.chunks_mut(classes)) {
            add_times(cell, -1.0, &means[part(groups) * classes..]);
        }
        means
    }

    /// Clears the cells with a gap in a column that `had_no_gaps`.
    fn into_table(mut self, model: &Terms, had_no_gaps: &[bool]) -> tables::Table {
        let is_new_gap = |(side, &group): (&Side, &usize)| {
            had_no_gaps[side.column] && group + 1 == model.columns[side.column].groups(side.level)
        };
        for (groups, cell) in self.groups.iter().zip(self.terms.chunks_mut(model.intercepts.len()))
        {
            if self.sides.iter().zip(groups).any(is_new_gap) {
                cell.fill(0.0);
            }
        }
        tables::Table {
            questions: self
                .sides
                .iter()
                .map(|&side| model.columns[side.column].question(side))
                .collect(),
            rows: self.weights.iter().map(|weight| (weight / model.row_weight) as f32).collect(),
            values: self.terms.iter().map(|&term| term as f32).collect(),
        }
    }
}

/// With the weighted evidence of `columns`, they give the scores of `model`, its intercepts included.
pub fn tables(model: &Terms, columns: &[Column], class_weights: &[f64]) -> Vec<tables::Table> {
    let classes = class_weights.len();
    let total: f64 = class_weights.iter().sum();
    let per_count = |weight: &f64| total / (SHRINKAGE * classes as f64 * weight * model.row_weight);
    let per_count: Vec<f64> = class_weights.iter().map(per_count).collect();
    let mut by_columns: BTreeMap<Vec<usize>, Vec<&Table>> = BTreeMap::new();
    for table in &model.tables {
        by_columns
            .entry(table.sides.iter().map(|side| side.column).collect())
            .or_default()
            .push(table);
    }
    let single = |column: usize| {
        let finest = Side { column, level: model.columns[column].levels.len() };
        Sum::new(
            model,
            vec![finest],
            &by_columns.remove(&vec![column]).unwrap_or_default(),
            &per_count,
        )
    };
    let mut singles: Vec<Sum> = (0..columns.len()).map(single).collect();
    let had_no_gaps: Vec<bool> =
        singles.iter().map(|sum| sum.weights.last() == Some(&0.0)).collect();

    // What a crossing says of one column alone moves to that column.
    let mut all = Vec::new();
    for tables in by_columns.into_values() {
        let mut sides = tables[0].sides.clone();
        for (at, own) in tables.iter().flat_map(|table| table.sides.iter().enumerate()) {
            sides[at].level = sides[at].level.max(own.level);
        }
        let mut crossing = Sum::new(model, sides.clone(), &tables, &per_count);
        for (at, side) in sides.into_iter().enumerate() {
            let column = &model.columns[side.column];
            let means = crossing.centre(column.groups(side.level), |groups| groups[at]);
            for (code, cell) in singles[side.column].terms.chunks_mut(classes).enumerate() {
                add_times(cell, 1.0, &means[column.group(side.level, code) * classes..]);
            }
        }
        all.push(crossing.into_table(model, &had_no_gaps));
    }

    // What a column says of every row moves to the intercepts.
    let mut intercepts: Vec<f64> = model.intercepts.iter().map(|own| own.value.into()).collect();
    for (mut single, column) in singles.into_iter().zip(columns) {
        add_times(&mut intercepts, 1.0, &single.centre(1, |_| 0));
        for (code, cell) in (1..column.rows.len() as u32).zip(single.terms.chunks_mut(classes)) {
            let weighted = column.evidence(code).map(|own| column.weighted(own).into());
            add_times(cell, -1.0, &weighted.collect::<Vec<f64>>());
        }
        all.push(single.into_table(model, &had_no_gaps));
    }
    let constant =
        Sum { sides: vec![], terms: intercepts, weights: vec![total], groups: vec![vec![]] };
    all.push(constant.into_table(model, &had_no_gaps));
    all
}
