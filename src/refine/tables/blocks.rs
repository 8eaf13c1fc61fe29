//! Scoring many rows at once, a table at a time. The sums have the bits of [`Tables::score`].

use std::{ops::Range, sync::OnceLock};

use super::Tables;
use crate::{
    kernels::{Scratch, cells::add_values, rows::Matrix},
    refine::examples::read_columns,
};

/// Fewer rows are quicker one at a time.
const FEWEST_IN_A_BLOCK: usize = 8;

pub struct Scorer {
    /// Of the model's columns.
    pub indices: Vec<usize>,
    /// It takes a pass over the whole model, which a single row need not wait for.
    prepared: OnceLock<Prepared>,
}

struct Prepared {
    /// For each column: the weighted evidence of its pools.
    evidence: Vec<Vec<f32>>,
    /// For each column: codes that all its questions have an answer for.
    answered: Vec<Range<u32>>,
}

impl Prepared {
    fn new(tables: &Tables) -> Self {
        let mut answered = vec![0..u32::MAX; tables.columns.len()];
        for question in tables.tables.iter().flat_map(|table| &table.questions) {
            let own = &mut answered[question.column];
            for (codes, _) in question.ranges().filter(|(_, answer)| answer.is_none()) {
                *own = match codes.start {
                    0 => own.start.max(codes.end)..own.end,
                    start => own.start..own.end.min(start),
                };
            }
        }
        let evidence = tables.columns.iter().map(|column| column.evidence_of_pools()).collect();
        Self { evidence, answered }
    }
}

impl Scorer {
    pub fn new(tables: &Tables) -> Self {
        Self { indices: tables.indices(), prepared: OnceLock::new() }
    }

    /// `scores` has zeros, `stride` for each row.
    pub fn score(
        &self,
        tables: &Tables,
        matrix: Matrix,
        scratch: &mut Scratch,
        scores: &mut [f64],
        stride: usize,
    ) {
        let Scratch { converted: values, codes, slots: cells, open_cells, .. } = scratch;
        let rows = matrix.rows();
        let classes = tables.columns[0].totals.len();
        let mut score_alone =
            |row, values: &mut Vec<f64>, codes: &mut Vec<u32>, scores: &mut [f64]| {
                read_columns(matrix, row, &self.indices, values);
                tables.code(values, matrix.precision, codes);
                tables.score(codes, tables.cells(codes), open_cells, &mut scores[..classes]);
            };
        if rows < FEWEST_IN_A_BLOCK {
            let rows = scores.chunks_mut(stride).enumerate();
            return rows.for_each(|(row, scores)| score_alone(row, values, cells, scores));
        }

        let prepared = self.prepared.get_or_init(|| Prepared::new(tables));
        codes.resize(rows * self.indices.len(), 0);
        for row in 0..rows {
            read_columns(matrix, row, &self.indices, values);
            for ((codes, column), &value) in
                codes.chunks_mut(rows).zip(&tables.columns).zip(&*values)
            {
                codes[row] = column.coding.code(value, matrix.precision);
            }
        }

        let mut is_answered = vec![true; rows];
        for (place, (codes, column)) in codes.chunks(rows).zip(&tables.columns).enumerate() {
            cells.clear();
            cells.extend(codes.iter().map(|&code| column.pools[code as usize]));
            add_values(&prepared.evidence[place], classes, cells, scores, stride);
            let Range { start, end } = prepared.answered[place];
            for (is_answered, &code) in is_answered.iter_mut().zip(codes) {
                *is_answered &= (start <= code) & (code < end);
            }
        }
        for table in &tables.tables {
            cells.fill(0);
            for question in &table.questions {
                question.ask(&codes[question.column * rows..][..rows], cells);
            }
            add_values(&table.values, classes, cells, scores, stride);
        }

        let has_gaps = codes.contains(&super::GAP);
        for (row, scores) in scores.chunks_mut(stride).enumerate() {
            if !is_answered[row] {
                score_alone(row, values, cells, scores);
            } else if has_gaps {
                let codes = codes[row..].iter().step_by(rows).copied();
                tables.allow_for_gaps(codes, &mut scores[..classes]);
            }
        }
    }
}
