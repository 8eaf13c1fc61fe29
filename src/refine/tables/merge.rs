//! The mean of two models: the counts are added, and each brings its tables.

use std::{collections::BTreeMap, ops::Range};

use super::{Coding, Column, GAP, Question, Table, Tables};
use crate::{
    error::{Error, Result},
    kernels::rows::Precision,
    math::cuts::Cuts,
};

/// A fit has shrunk each value toward 0 as if by so many rows without an error. The mean of several
/// fits has more rows, and so needs less of that.
const SHRINKAGE: f32 = 30.0;

/// The coding that tells apart all that either does. Both have the same categories.
fn finer(ours: &Coding, theirs: &Coding) -> Result<Coding> {
    match (ours, theirs) {
        (Coding::Cuts(ours), Coding::Cuts(theirs)) => {
            let mut cuts = [ours.as_slice(), theirs.as_slice()].concat();
            cuts.sort_by(f64::total_cmp);
            cuts.dedup();
            let count = cuts.len();
            let too_many =
                |_| Error::parameter("number of bins of a column", count, "at most 65535");
            Cuts::try_from(cuts).map(Coding::Cuts).map_err(too_many)
        }
        _ => Ok(ours.clone()),
    }
}

/// For each code of `old`, those of the finer coding `new` that it holds.
fn parts(old: &Coding, new: &Coding) -> Vec<Range<u32>> {
    let code = |value: f64| new.code(value, Precision::Double);
    let mut parts: Vec<_> = (0..old.codes() as u32).map(|code| code..code + 1).collect();
    match old {
        Coding::Cuts(cuts) => {
            for bin in 0..cuts.bins() {
                parts[bin + 1] = parts[bin].end..code(cuts.edges(bin, bin).1) + 1;
            }
        }
        Coding::Categories(categories) => {
            for &(category, own) in categories {
                parts[own as usize] = code(category)..code(category) + 1;
            }
        }
        Coding::Presence(_) => {}
    }
    parts
}

impl Question {
    fn recoded(&self, column: usize, parts: &[Range<u32>]) -> Self {
        // The last run has no end, so it fills whatever the others leave.
        let (last, of_others) = self.runs[self.runs.len() - 1];
        let mut listed: Vec<_> = parts.iter().zip(0..last).collect();
        listed.sort_by_key(|(part, _)| part.start);
        let runs = listed.into_iter().flat_map(|(part, code)| {
            [(part.start, self.answer(code).map(|answer| answer as u32)), (part.end, of_others)]
        });
        Self::new(column, self.answers, [(GAP, of_others)].into_iter().chain(runs))
    }
}

impl Column {
    /// Adds its counts, `times` over, to those of finer codes. A pool's are spread by the rows.
    fn spread(&self, parts: &[Range<u32>], times: f64, counts: &mut [f64]) {
        let classes = self.totals.len();
        counts[0] += times * self.rows[GAP as usize];
        for (code, part) in (0..).zip(parts).skip(1) {
            let pool = self.counts_of(code);
            let total = pool.iter().sum::<f64>().max(f64::MIN_POSITIVE);
            let rows = times * self.rows[code as usize] / part.len() as f64;
            let sums = &mut counts[part.start as usize * classes..part.end as usize * classes];
            for (sum, count) in sums.iter_mut().zip(pool.iter().cycle()) {
                *sum += rows * (count / total);
            }
        }
    }
}

impl Table {
    /// Makes it a `share` of a mean, which stands for all rows.
    fn dilute(&mut self, share: f32, rows_a_row: f32) {
        let classes = self.values.len() / self.rows.len();
        for (rows, values) in self.rows.iter_mut().zip(self.values.chunks_mut(classes)) {
            let all = (*rows * rows_a_row / share).min(1e30);
            let factor = (share * all + SHRINKAGE) / (all + SHRINKAGE);
            values.iter_mut().for_each(|value| *value *= factor);
            *rows = all;
        }
    }
}

impl Tables {
    /// Each model comes with its share of the rows, and has [followed](Self::follow) their sum.
    pub fn merged(models: [(Self, f64); 2]) -> Result<Self> {
        let mut codings: BTreeMap<usize, Coding> = BTreeMap::new();
        for column in models.iter().flat_map(|(model, _)| &model.columns) {
            let ours = codings.get(&column.index).unwrap_or(&column.coding);
            codings.insert(column.index, finer(ours, &column.coding)?);
        }
        let codings: Vec<(usize, Coding)> = codings.into_iter().collect();
        let [(ours, _), (theirs, _)] = &models;
        let classes = ours.columns.first().map_or(0, |column| column.totals.len());
        let mut mean = Self {
            row_weight: ours.row_weight,
            fitted: ours.fitted.iter().zip(&theirs.fitted).map(|(a, b)| a + b).collect(),
            members: ours.members.saturating_add(theirs.members),
            pairs: ours.pairs || theirs.pairs,
            usual_cells: ours.usual_cells.min(theirs.usual_cells),
            fading: ours.fading.min(theirs.fading),
            ..Self::default()
        };
        let blank = |(_, coding): &(usize, Coding)| (vec![0.0; coding.codes() * classes], 0.0);
        let mut sums: Vec<(Vec<f64>, f32)> = codings.iter().map(blank).collect();
        for (model, share) in models {
            let times = model.row_weight / mean.row_weight;
            let mut moves = Vec::new();
            for column in &model.columns {
                let place = codings.partition_point(|(index, _)| *index < column.index);
                let parts = parts(&column.coding, &codings[place].1);
                column.spread(&parts, times, &mut sums[place].0);
                sums[place].1 += share as f32 * column.weight;
                moves.push((place, parts));
            }
            for mut table in model.tables {
                for question in &mut table.questions {
                    let (place, parts) = &moves[question.column];
                    *question = question.recoded(*place, parts);
                }
                table.dilute((share as f32).max(f32::MIN_POSITIVE), times.min(1e6) as f32);
                mean.tables.push(table);
            }
        }
        for ((index, coding), (counts, weight)) in codings.into_iter().zip(sums) {
            mean.columns.push(Column { weight, ..Column::new(index, coding, &counts) });
        }
        Ok(mean)
    }
}
