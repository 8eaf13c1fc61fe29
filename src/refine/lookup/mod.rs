//! A refined model as a sum of look-up tables: what scores and explains rows.

mod compile;
mod effects;
mod explain;
mod word_table;

use std::ops::Range;

pub use word_table::WordTable;

use super::{
    coding::{CodedColumn, Side},
    locator::{Locator, read_columns},
};
use crate::{
    engine::{Scratch, Suspect},
    fields::{ColumnSpan, Effect, Field, ModelScorer, Question, Reason, ScoreBuffer, Shares},
    kernels::cells::{add_terms, padded},
    math::{
        lanes::Lanes,
        sums::{any_infinite, any_not_count},
        vectorized,
    },
    rows::Matrix,
    tally::AnyTally,
};

/// The rows whose cells are added up at a time.
const BLOCK_ROWS: usize = 8;

/// What one column says by itself.
pub struct ColumnTable {
    /// The share of the training rows that had each code.
    pub shares: Vec<f64>,
    /// These two have a number for each code and then each class. `alone` is the evidence of the
    /// counts, as a plain binned model has it.
    pub terms: Vec<f64>,
    pub alone: Vec<f64>,
}

/// What some columns say together, beyond their own tables.
pub struct Crossing {
    pub sides: Vec<Side>,
    pub terms: Vec<f64>,
}

pub struct Tables {
    /// With the priors in them.
    pub intercepts: Vec<f64>,
    pub columns: Vec<CodedColumn>,
    /// One for each of `columns`.
    pub singles: Vec<ColumnTable>,
    pub crossings: Vec<Crossing>,
    pub words: Vec<WordTable>,
    /// A row with fewer cells leans on the priors and the unweighted counts.
    pub usual_cells: usize,
    pub log_priors: Vec<f64>,
}

/// How a row's score is made up, given its gaps.
///
/// Related columns share their weight, so those that are left would say too little. The fewer they
/// are, the more each speaks for itself, as in a plain model.
#[derive(Clone, Copy)]
struct Blend {
    /// Of the tables, and of the intercepts' distance from the priors.
    refined: f64,
    /// Of the unweighted counts.
    alone: f64,
}

impl Tables {
    fn classes(&self) -> usize {
        self.intercepts.len()
    }

    /// `None` if the row has cells enough.
    fn blend(&self, codes: &[u32]) -> Option<Blend> {
        let cells = self.columns.iter().zip(codes);
        let present = cells.filter(|&(column, &code)| code as usize != column.coding.gap()).count();
        (present < self.usual_cells).then(|| {
            let share = present as f64 / self.usual_cells as f64;
            let refined = share * share;
            // Columns that speak for themselves repeat each other, and more so the more they are.
            Blend { refined, alone: (1.0 - refined) * (present.max(1) as f64).powf(-share / 2.0) }
        })
    }

    fn blended_intercept(&self, class: usize, blend: Blend) -> f64 {
        let prior = self.log_priors[class];
        if prior.is_finite() {
            prior + blend.refined * (self.intercepts[class] - prior)
        } else {
            prior
        }
    }
}

pub struct Lookup {
    tables: Tables,
    /// The cells of the singles and then of the crossings, laid out for adding.
    cells: Vec<f64>,
    locator: Locator,
    indices: Vec<usize>,
    /// The fields whose tokens are no words to show.
    hidden_fields: Vec<usize>,
    /// Whether the family of the cells takes all counts, and all other finite numbers too.
    takes_counts: bool,
    takes_numbers: bool,
}

impl Lookup {
    pub fn new(tables: Tables, fields: &[Field]) -> Self {
        let classes = tables.classes();
        let finest =
            |(column, coded): (usize, &CodedColumn)| [Side { column, level: coded.finest() }];
        let singles: Vec<[Side; 1]> = tables.columns.iter().enumerate().map(finest).collect();
        let sides = singles
            .iter()
            .map(|sides| &sides[..])
            .chain(tables.crossings.iter().map(|crossing| &crossing.sides[..]));
        let locator = Locator::new(&tables.columns, sides);

        let mut cells = vec![0.0; locator.cells * padded(classes)];
        let terms = tables
            .singles
            .iter()
            .map(|single| &single.terms)
            .chain(tables.crossings.iter().map(|crossing| &crossing.terms));
        let terms = terms.flat_map(|terms| terms.chunks(classes));
        for (cell, terms) in cells.chunks_mut(padded(classes)).zip(terms) {
            cell[..classes].copy_from_slice(terms);
        }
        let family: &dyn AnyTally = &*fields[0].tally;
        let takes = |value: f64| {
            (0..family.width()).all(|column| family.domain().objection(column, value).is_none())
        };
        Self {
            indices: tables.columns.iter().map(|coded| coded.column).collect(),
            hidden_fields: (0..fields.len())
                .filter(|&field| fields[field].spells_out(fields))
                .collect(),
            takes_counts: takes(0.5),
            takes_numbers: takes(-0.5),
            tables,
            cells,
            locator,
        }
    }

    /// Whether some value may be one that the family does not take.
    fn is_suspect(&self, matrix: Matrix, buffer: &mut Vec<f64>) -> Suspect {
        let values = match matrix.sparse() {
            Some(csr) => csr.doubles(buffer),
            None => matrix.dense(buffer),
        };
        if self.takes_numbers {
            any_infinite(values)
        } else {
            !self.takes_counts || any_not_count(values)
        }
    }

    /// Appends the code of each column. `values` gets their values.
    #[inline]
    fn read_codes(&self, matrix: Matrix, row: usize, values: &mut Vec<f64>, codes: &mut Vec<u32>) {
        read_columns(matrix, row, &self.indices, values);
        let code = |(column, &value): (&CodedColumn, &f64)| {
            column.coding.code(value, matrix.precision) as u32
        };
        codes.extend(self.tables.columns.iter().zip(&*values).map(code));
    }

    /// Sets the scores of `ROWS` rows, from the `first`, to the sums of their cells.
    fn add_cells<const ROWS: usize>(
        &self,
        matrix: Matrix,
        first: usize,
        scratch: &mut Scratch,
        scores: &mut [f64],
    ) {
        let Scratch { converted: values, slots, codes, groups, .. } = scratch;
        let Tables { columns, singles, intercepts, .. } = &self.tables;
        codes.clear();
        for row in first..first + ROWS {
            self.read_codes(matrix, row, values, codes);
        }
        let of_column =
            |column: usize| std::array::from_fn(|row| codes[row * columns.len() + column]);
        vectorized!(_ => self.locator.locate::<ROWS>(columns, (0..columns.len()).map(of_column), groups, slots));
        add_terms::<ROWS>(&self.cells, intercepts.len(), slots, scores);
        for (codes, scores) in
            codes.chunks(columns.len()).zip(scores.chunks_mut(self.lanes().stride()))
        {
            let Some(blend) = self.tables.blend(codes) else { continue };
            for (class, &intercept) in
                intercepts.iter().enumerate().filter(|(_, own)| own.is_finite())
            {
                let alone = |(single, &code): (&ColumnTable, &u32)| {
                    single.alone[code as usize * intercepts.len() + class]
                };
                let alone: f64 = singles.iter().zip(codes).map(alone).sum();
                let shift = self.tables.blended_intercept(class, blend) - intercept;
                scores[class] = shift + blend.refined * scores[class] + blend.alone * alone;
            }
        }
    }
}

impl ModelScorer for Lookup {
    fn lanes(&self) -> Lanes {
        Lanes { classes: self.tables.classes(), has_zeros: false }
    }

    fn offsets(&self) -> &[f64] {
        &self.tables.intercepts
    }

    fn cost_of_a_cell(&self) -> usize {
        8 + self.tables.crossings.len() / self.indices.len().max(1)
    }

    fn score(&self, rows: &[Matrix], buffer: &mut ScoreBuffer) -> Suspect {
        let stride = self.lanes().stride();
        buffer.scores.clear();
        buffer.scores.resize(rows[0].rows() * stride, 0.0);
        buffer.scratches.resize_with(1, Scratch::default);
        let scratch = &mut buffer.scratches[0];
        if !self.indices.is_empty() {
            let blocked = rows[0].rows() / BLOCK_ROWS * BLOCK_ROWS;
            let (in_blocks, rest) = buffer.scores.split_at_mut(blocked * stride);
            for (block, scores) in in_blocks.chunks_mut(BLOCK_ROWS * stride).enumerate() {
                self.add_cells::<BLOCK_ROWS>(rows[0], block * BLOCK_ROWS, scratch, scores);
            }
            for (row, scores) in (blocked..).zip(rest.chunks_mut(stride)) {
                self.add_cells::<1>(rows[0], row, scratch, scores);
            }
        }
        for words in &self.tables.words {
            for (row, scores) in buffer.scores.chunks_mut(stride).enumerate() {
                words.add_row(rows, row, &mut scratch.cleaned, scores);
            }
        }
        self.is_suspect(rows[0], &mut scratch.converted)
    }

    fn reasons(&self, rows: &[Matrix], question: Question) -> Shares {
        self.explain(rows, question)
    }

    fn most_telling(&self, classes: Range<usize>, count: usize) -> Vec<Vec<Reason>> {
        self.strongest_values(classes, count)
    }

    fn effects(
        &self,
        name: &dyn Fn(usize) -> String,
        in_words: &dyn Fn(ColumnSpan) -> String,
    ) -> Vec<Effect> {
        self.tables.effects(name, in_words)
    }
}
