//! Sharing a score among the columns. A table is the mean of all its cells, and then a change in that
//! mean for each question. Each change is credited to the column that was asked about.

use super::{Blend, Question, Table, Tables};
use crate::kernels::vectors::add_times;

pub struct Credit {
    /// For each table: that of none of its questions, of the first, and so on up to all.
    levels: Vec<Vec<Table>>,
}

/// The table without its last question.
fn coarser(table: &Table) -> Option<Table> {
    let (last, questions) = table.questions.split_last()?;
    let answers = last.answers as usize;
    let classes = table.values.len() / table.rows.len();
    let rows: Vec<f32> = table.rows.chunks(answers).map(|rows| rows.iter().sum()).collect();
    let mut values = vec![0.0; rows.len() * classes];
    for (parent, values) in values.chunks_mut(classes).enumerate() {
        let cells: Vec<usize> = (parent * answers..(parent + 1) * answers).collect();
        for (cell, share) in table.shares(&cells) {
            add_times(values, share as f32, &table.values[cell * classes..]);
        }
    }
    Some(Table { questions: questions.to_vec(), rows, values })
}

impl Credit {
    pub fn new(tables: &Tables) -> Self {
        let levels = |table: &Table| {
            let mut levels: Vec<_> = std::iter::successors(Some(table.clone()), coarser).collect();
            levels.reverse();
            levels
        };
        Self { levels: tables.tables.iter().map(levels).collect() }
    }

    /// Splits the lead of one class over another in a row's score: into what no column has a part
    /// in, and a share for each column.
    pub fn of_row(&self, tables: &Tables, codes: &[u32], classes: [usize; 2]) -> (f64, Vec<f64>) {
        let Some(first) = tables.columns.first() else { return (0.0, Vec::new()) };
        let lead = |scores: &[f64]| scores[classes[0]] - scores[classes[1]];
        let mut scores = vec![0.0; first.totals.len()];
        let mut buffer = Vec::new();
        let mut common = 0.0;
        let mut shares = vec![0.0; codes.len()];
        for levels in &self.levels {
            let mut before = 0.0;
            let mut asked = None;
            for level in levels {
                // A question without an answer changes the mean by rounding alone.
                let last =
                    level.questions.last().filter(|own| own.answer(codes[own.column]).is_some());
                asked = last.map(|question| question.column).or(asked);
                scores.fill(0.0);
                level.add_value(level.cell(codes), codes, &mut buffer, &mut scores);
                *asked.map_or(&mut common, |column| &mut shares[column]) += lead(&scores) - before;
                before = lead(&scores);
            }
        }
        let blend = tables.blend(codes.iter().copied());
        let Blend { refined, alone } = blend.unwrap_or(Blend { refined: 1.0, alone: 0.0 });
        for ((share, column), &code) in shares.iter_mut().zip(&tables.columns).zip(codes) {
            let blended = |own: f64| refined * f64::from(column.weighted(own)) + alone * own;
            *share =
                refined * *share + lead(&column.evidence(code).map(blended).collect::<Vec<_>>());
        }
        (refined * common, shares)
    }

    /// For each code of a column and then each class: the mean credit of the column, over the training
    /// rows that answer its questions as that code does.
    pub fn of_codes(&self, tables: &Tables, place: usize) -> Vec<f64> {
        let column = &tables.columns[place];
        let is_own = |question: &&Question| question.column == place;
        let steps = self.levels.iter().flat_map(|levels| levels.windows(2));
        let steps: Vec<_> =
            steps.filter(|step| step[1].questions.last().filter(is_own).is_some()).collect();
        let questions = tables.tables.iter().flat_map(|table| &table.questions).filter(is_own);
        let mut changes: Vec<u32> = questions.flat_map(|own| &own.runs).map(|run| run.0).collect();
        changes.sort_unstable();

        let mut of_tables = vec![0.0; column.totals.len()];
        let mut cells = Vec::new();
        let mut credits = Vec::new();
        for code in 0..column.rows.len() as u32 {
            if changes.binary_search(&code).is_ok() {
                of_tables.fill(0.0);
                for step in &steps {
                    let answer = |question: &Question| Some(question).filter(is_own)?.answer(code);
                    step[1].possible_cells(answer, &mut cells);
                    add_change(&step[0], &step[1], &cells, &mut of_tables);
                }
            }
            let credit =
                |(own, of_tables): (f64, &f64)| f64::from(column.weighted(own)) + of_tables;
            credits.extend(column.evidence(code).zip(&of_tables).map(credit));
        }
        credits
    }
}

/// Adds the mean of what the last question changes in some cells.
fn add_change(before: &Table, after: &Table, cells: &[usize], sums: &mut [f64]) {
    let answers = after.rows.len() / before.rows.len();
    for (cell, share) in after.shares(cells) {
        let new = &after.values[cell * sums.len()..];
        let old = &before.values[cell / answers * sums.len()..];
        for ((sum, new), old) in sums.iter_mut().zip(new).zip(old) {
            *sum += share * f64::from(new - old);
        }
    }
}
