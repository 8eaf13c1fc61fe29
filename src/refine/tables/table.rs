//! A table: the same few questions for every row, and a value for each cell and class. The literature
//! calls it an oblivious tree.

use std::ops::Range;

use crate::kernels::cells::{Run, answer, ask};

/// What an empty cell weighs in a mean, so that empty cells alone have one too.
const EMPTY_CELL: f64 = 1e-6;

/// A partition of the codes of one column.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct Question {
    /// Its place among the model's columns.
    pub column: usize,
    /// How many there are: two, except in a crossing.
    pub answers: u32,
    /// In ascending order from code 0 on. Codes that training says too little of have no answer.
    pub runs: Vec<Run>,
}

impl Question {
    /// Of `runs` that start at the same code, the last holds.
    pub fn new(column: usize, answers: u32, runs: impl IntoIterator<Item = Run>) -> Self {
        let mut joined: Vec<Run> = Vec::new();
        for (start, answer) in runs {
            joined.pop_if(|last| last.0 == start);
            if joined.last().is_none_or(|last| last.1 != answer) {
                joined.push((start, answer));
            }
        }
        Self { column, answers, runs: joined }
    }

    #[inline]
    pub fn answer(&self, code: u32) -> Option<usize> {
        answer(&self.runs, code).map(|answer| answer as usize)
    }

    /// The codes of each run, with their answer.
    pub fn ranges(&self) -> impl Iterator<Item = (Range<u32>, Option<u32>)> {
        let ends = self.runs.iter().skip(1).map(|run| run.0).chain([u32::MAX]);
        self.runs.iter().zip(ends).map(|(&(start, answer), end)| (start..end, answer))
    }

    /// Moves many rows from their `cells` under the earlier questions to those under this one too. A
    /// row without an answer takes the first.
    pub fn ask<C: Copy + Into<u32>>(&self, codes: &[C], cells: &mut [u32]) {
        ask(&self.runs, self.answers, codes, cells);
    }
}

pub fn cell_count(questions: &[Question]) -> usize {
    questions.iter().fold(1, |cells, question| cells.saturating_mul(question.answers as usize))
}

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct Table {
    pub questions: Vec<Question>,
    /// The usual rows in each cell. The answer to the last question changes fastest.
    pub rows: Vec<f32>,
    /// For each cell and then each class.
    pub values: Vec<f32>,
}

impl Table {
    /// The cell of a row, given its code in each column, unless a question has no answer.
    #[inline]
    pub fn cell(&self, codes: &[u32]) -> Option<usize> {
        self.questions.iter().try_fold(0, |cell, question| {
            Some(cell * question.answers as usize + question.answer(codes[question.column])?)
        })
    }

    /// Overwrites `cells` with all that agree with some answers.
    pub fn possible_cells(
        &self,
        answer: impl Fn(&Question) -> Option<usize>,
        cells: &mut Vec<usize>,
    ) {
        cells.clear();
        cells.push(0);
        for question in &self.questions {
            let answers = question.answers as usize;
            let answer = answer(question);
            for cell in cells.iter_mut() {
                *cell = *cell * answers + answer.unwrap_or(0);
            }
            if answer.is_none() {
                for first in 0..cells.len() {
                    let cell = cells[first];
                    cells.extend(cell + 1..cell + answers);
                }
            }
        }
    }

    /// Each of some cells, with its share of their rows.
    pub fn shares(&self, cells: &[usize]) -> impl Iterator<Item = (usize, f64)> {
        let weight = |cell: usize| f64::from(self.rows[cell]) + EMPTY_CELL;
        let total: f64 = cells.iter().copied().map(weight).sum();
        cells.iter().map(move |&cell| (cell, weight(cell) / total))
    }

    /// Adds to the score of each class the value of a row's [`cell`](Self::cell), or else the mean of
    /// those that its `codes` leave open.
    #[inline]
    pub fn add_value(
        &self,
        cell: Option<usize>,
        codes: &[u32],
        buffer: &mut Vec<usize>,
        scores: &mut [f64],
    ) {
        let mut add = |(cell, share): (usize, f64)| {
            let values = &self.values[cell * scores.len()..];
            for (score, &value) in scores.iter_mut().zip(values) {
                *score += share * f64::from(value);
            }
        };
        if let Some(cell) = cell {
            return add((cell, 1.0));
        }
        self.possible_cells(|question| question.answer(codes[question.column]), buffer);
        self.shares(buffer).for_each(add);
    }
}
