//! Which pairs and triples of columns get tables: those whose cells explain most of what the model
//! still gets wrong.

use crate::{
    kernels::cells::{padded, sum_by_cell},
    refine::{
        coding::{CodedColumn, Coding, Side, cell_count},
        examples::Example,
        knob,
        learned::Learned,
        step::{Learner, slopes},
    },
    rows::Precision,
};

/// The rows that candidates are tried on, and the most numbers that one search adds up.
const MOST_ROWS: usize = 1 << 14;
const MOST_WORK: usize = 1 << 28;
/// The most cells × classes that one search may add to the model.
const MOST_CELLS: usize = 1 << 21;

/// A table that could join, with what it would gain.
#[derive(Clone)]
struct Candidate {
    sides: Vec<Side>,
    gain: f32,
}

/// What a model gets wrong on some rows.
pub struct Residuals<'a> {
    columns: &'a [CodedColumn],
    classes: usize,
    stride: usize,
    least: f32,
    ridge: f32,
    /// For each row: the slope of its loss along the score of each class but the first, which those
    /// imply, and in place of the first the sum of all their squares.
    rows: Vec<f32>,
    /// For each column and level, the group of each row.
    groups: Vec<Vec<Vec<u32>>>,
}

/// The levels that a table of several columns may use. Single categories could be too many.
fn levels(column: &CodedColumn) -> usize {
    column.finest() + usize::from(!matches!(column.coding, Coding::Categories(_)))
}

impl<'a> Residuals<'a> {
    pub fn new(learned: &'a Learned, learner: &mut Learner, units: &[&[Example]]) -> Self {
        let classes = learned.classes();
        let stride = padded(classes);
        let columns = &learned.columns;
        let mut rows = Vec::new();
        let mut groups: Vec<Vec<Vec<u32>>> =
            columns.iter().map(|column| vec![Vec::new(); levels(column)]).collect();
        let most = knob("SROWS", MOST_ROWS as f32) as usize;
        for unit in units {
            if rows.len() >= most * stride {
                break;
            }
            learner.count(unit, -1.0);
            for example in *unit {
                let scores = learner.score(example);
                let start = rows.len();
                rows.resize(start + stride, 0.0);
                let weight = (example.weight / learned.row_weight).min(1e6) as f32;
                slopes(scores, example.class, weight, &mut rows[start..start + classes]);
                rows[start] = rows[start..].iter().map(|slope| slope * slope).sum();
                for ((column, &value), groups) in
                    columns.iter().zip(&example.cells).zip(&mut groups)
                {
                    let code = column.coding.code(value, Precision::Double);
                    for (level, groups) in groups.iter_mut().enumerate() {
                        groups.push(column.group(level, code) as u32);
                    }
                }
            }
            learner.count(unit, 1.0);
        }
        Self {
            least: knob("Z", 0.0),
            ridge: knob("RIDGE", 2.0),
            columns,
            classes,
            stride,
            rows,
            groups,
        }
    }

    /// What a Newton step on the cells would gain, less what it would gain from noise.
    fn candidate(&self, sides: Vec<Side>) -> Candidate {
        let mut cells = vec![0; self.rows.len() / self.stride];
        for side in &sides {
            let size = side.groups(self.columns) as u32;
            for (cell, group) in cells.iter_mut().zip(&self.groups[side.column][side.level]) {
                *cell = *cell * size + group;
            }
        }
        let mut sums = vec![0.0; cell_count(self.columns, &sides) * self.stride];
        sum_by_cell(self.stride, &self.rows, &cells, &mut sums);
        let ridge = self.ridge;
        let gain_of = |cell: &[f32]| {
            let squares = cell[0];
            let of_first: f32 = cell[1..].iter().sum();
            let signal = of_first * of_first + cell[1..].iter().map(|sum| sum * sum).sum::<f32>();
            (signal - squares) / (squares + ridge)
        };
        let gain: f32 = sums.chunks(self.stride).map(gain_of).sum();
        let filled = sums.chunks(self.stride).filter(|cell| cell[0] > 0.0).count() as f32;
        Candidate { gain: gain - self.least * filled.sqrt(), sides }
    }

    fn best(&self, tables: impl IntoIterator<Item = Vec<Side>>, count: usize) -> Vec<Candidate> {
        let fits = |sides: &Vec<Side>| {
            cell_count(self.columns, sides).saturating_mul(self.classes) <= MOST_CELLS / 8
                && cell_count(self.columns, sides) as f32
                    <= 200.0 + knob("CPR", 1.0) * (self.rows.len() / self.stride) as f32
        };
        let mut candidates: Vec<_> =
            tables.into_iter().filter(fits).map(|sides| self.candidate(sides)).collect();
        let least = knob("LEAST", 0.0);
        candidates.retain(|candidate| candidate.gain > least);
        candidates.sort_by(|a, b| b.gain.total_cmp(&a.gain));
        candidates.truncate(count);
        candidates
    }

    /// The best of `tables`, and for each later one of `counts` the best of those at one level more.
    fn with_finer(&self, tables: Vec<Vec<Side>>, counts: &[usize]) -> Vec<Vec<Side>> {
        let mut chosen = Vec::new();
        let mut tables = tables;
        let mut room = MOST_CELLS;
        for &count in counts {
            let best = self.best(tables, count);
            tables = Vec::new();
            for Candidate { sides, .. } in best {
                let Some(left) = room.checked_sub(cell_count(self.columns, &sides) * self.classes)
                else {
                    continue;
                };
                room = left;
                let finer = |side: &Side| Side {
                    level: (side.level + 1).min(levels(&self.columns[side.column]) - 1),
                    ..*side
                };
                let finer: Vec<Side> = sides.iter().map(finer).collect();
                if finer != sides {
                    tables.push(finer);
                }
                chosen.push(sides);
            }
        }
        chosen
    }

    /// The columns that vary, at their coarsest. If they are more than `most`, those that the model
    /// leans on most.
    fn sides(&self, learned: &Learned, most: usize) -> Vec<Side> {
        let mut leaning = vec![0.0; self.columns.len()];
        for table in &learned.tables {
            leaning[table.sides[0].column] += table.weight.value * table.weight.squares.sqrt();
        }
        let varies =
            |&column: &usize| self.groups[column][0].windows(2).any(|pair| pair[0] != pair[1]);
        let mut columns: Vec<usize> = (0..self.columns.len()).filter(varies).collect();
        columns.sort_by(|&a, &b| f32::total_cmp(&leaning[b], &leaning[a]));
        columns.truncate(most);
        columns.sort_unstable();
        columns.into_iter().map(|column| Side { column, level: 0 }).collect()
    }

    /// The tables that one search can afford to try.
    fn affordable(&self) -> usize {
        MOST_WORK / (self.rows.len() + 64 * self.stride)
    }

    pub fn pairs(&self, learned: &Learned) -> Vec<Vec<Side>> {
        let sides = self.sides(learned, (2 * self.affordable()).isqrt());
        let mut pairs = Vec::new();
        for (at, &second) in sides.iter().enumerate() {
            pairs.extend(sides[..at].iter().map(|&first| vec![first, second]));
        }
        self.with_finer(
            pairs,
            &[
                knob("P0", 300.0) as usize,
                knob("P1", 100.0) as usize,
                knob("P2", 30.0) as usize,
                knob("P3", 10.0) as usize,
            ],
        )
    }

    /// Each of the first pairs of the model, which are its best, with any third column.
    pub fn triples(&self, learned: &Learned) -> Vec<Vec<Side>> {
        let bases = knob("BASES", 20.0) as usize;
        let sides = self.sides(learned, self.affordable() / bases);
        let mut triples = std::collections::BTreeSet::new();
        for pair in learned.tables.iter().filter(|table| table.sides.len() == 2).take(bases) {
            for &third in &sides {
                let coarse = pair.sides.iter().map(|&side| Side { level: 0, ..side });
                let mut triple: Vec<Side> = coarse.chain([third]).collect();
                triple.sort_unstable();
                triple.dedup();
                if triple.len() == 3 {
                    triples.insert(triple);
                }
            }
        }
        self.with_finer(
            triples.into_iter().collect(),
            &[knob("T0", 100.0) as usize, knob("T1", 20.0) as usize, knob("T2", 0.0) as usize],
        )
    }
}
