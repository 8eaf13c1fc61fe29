//! Which pairs and triples of columns get tables: those whose cells explain most of what the model
//! still gets wrong.

use crate::{
    kernels::cells::{padded, sum_by_cell},
    refine::{
        coding::{CodedColumn, Coding, Side, cell_count},
        examples::Example,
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
/// A table may have so many cells more than there are rows.
const FEW_CELLS: usize = 200;
/// What keeps a cell of few rows from looking like a gain.
const RIDGE: f32 = 2.0;
/// The tables that join at each level. Each costs time for every row, so many rows get fewer.
const PAIRS: [usize; 4] = [60, 40, 20, 15];
const PAIRS_OF_FEW_ROWS: [usize; 4] = [300, 100, 30, 15];
const TRIPLES: [usize; 3] = [100, 50, 15];
/// The pairs that are tried with a third column. Of so few columns, all pairs are.
const BEST_PAIRS: usize = 40;
const FEW_COLUMNS: usize = 12;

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

fn all_pairs(sides: &[Side]) -> Vec<Vec<Side>> {
    let mut pairs = Vec::new();
    for (at, &second) in sides.iter().enumerate() {
        pairs.extend(sides[..at].iter().map(|&first| vec![first, second]));
    }
    pairs
}

impl<'a> Residuals<'a> {
    pub fn new(learned: &'a Learned, learner: &mut Learner, units: &[&[Example]]) -> Self {
        let classes = learned.classes();
        let stride = padded(classes);
        let columns = &learned.columns;
        let mut rows = Vec::new();
        let mut groups: Vec<Vec<Vec<u32>>> =
            columns.iter().map(|column| vec![Vec::new(); levels(column)]).collect();

        for unit in units {
            if rows.len() >= MOST_ROWS * stride {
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
        Self { columns, classes, stride, rows, groups }
    }

    fn row_count(&self) -> usize {
        self.rows.len() / self.stride
    }

    /// What a Newton step on the cells would gain, less what it would gain from noise.
    fn candidate(&self, sides: Vec<Side>) -> Candidate {
        let mut cells = vec![0; self.row_count()];
        for side in &sides {
            let size = side.groups(self.columns) as u32;
            for (cell, group) in cells.iter_mut().zip(&self.groups[side.column][side.level]) {
                *cell = *cell * size + group;
            }
        }
        let mut sums = vec![0.0; cell_count(self.columns, &sides) * self.stride];
        sum_by_cell(self.stride, &self.rows, &cells, &mut sums);

        let gain_of = |cell: &[f32]| {
            let squares = cell[0];
            let of_first: f32 = cell[1..].iter().sum();
            let signal = of_first * of_first + cell[1..].iter().map(|sum| sum * sum).sum::<f32>();
            (signal - squares) / (squares + RIDGE)
        };
        Candidate { gain: sums.chunks(self.stride).map(gain_of).sum(), sides }
    }

    fn best(&self, tables: impl IntoIterator<Item = Vec<Side>>, count: usize) -> Vec<Candidate> {
        let most_cells = (FEW_CELLS + self.row_count()).min(MOST_CELLS / 8 / self.classes);
        let fits = |sides: &Vec<Side>| cell_count(self.columns, sides) <= most_cells;
        let mut candidates: Vec<_> =
            tables.into_iter().filter(fits).map(|sides| self.candidate(sides)).collect();

        candidates.retain(|candidate| candidate.gain > 0.0);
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
        let pairs = all_pairs(&self.sides(learned, (2 * self.affordable()).isqrt()));
        self.with_finer(
            pairs,
            if self.row_count() <= super::FEW_UNITS { &PAIRS_OF_FEW_ROWS } else { &PAIRS },
        )
    }

    /// Each of the first pairs of the model, which are its best, with any third column.
    pub fn triples(&self, learned: &Learned) -> Vec<Vec<Side>> {
        let sides = self.sides(learned, self.affordable() / BEST_PAIRS);
        let best = learned.tables.iter().filter(|table| table.sides.len() == 2).take(BEST_PAIRS);
        let pairs = if sides.len() <= FEW_COLUMNS {
            all_pairs(&sides)
        } else {
            best.map(|table| table.sides.clone()).collect()
        };
        let mut triples = std::collections::BTreeSet::new();
        for pair in pairs {
            for &third in &sides {
                let coarse = pair.iter().map(|&side| Side { level: 0, ..side });
                let mut triple: Vec<Side> = coarse.chain([third]).collect();
                triple.sort_unstable();
                triple.dedup();
                if triple.len() == 3 {
                    triples.insert(triple);
                }
            }
        }
        self.with_finer(triples.into_iter().collect(), &TRIPLES)
    }
}
