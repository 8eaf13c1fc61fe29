//! What scores and explains rows by a refined model.

mod effects;
mod explain;

use std::{
    ops::Range,
    sync::{Arc, OnceLock},
};

use super::{
    Learned,
    examples::read_columns,
    tables::{BlockScorer, Credit, Located},
    words::WordTable,
};
use crate::{
    engine::{Scratch, Suspect},
    fields::{ColumnSpan, Effect, Field, ModelScorer, Question, Reason, ScoreBuffer, Shares},
    math::{
        lanes::Lanes,
        sums::{any_infinite, any_not_count},
    },
    rows::Matrix,
    tally::AnyTally,
};

/// Fewer rows are quicker one at a time.
const FEWEST_IN_A_BLOCK: usize = 8;

pub struct Lookup {
    learned: Arc<Learned>,
    /// With the priors in them.
    intercepts: Vec<f64>,
    words: Vec<WordTable>,
    indices: Vec<usize>,
    /// These two take a pass over the whole model, which a single row need not wait for.
    blocks: OnceLock<BlockScorer>,
    credit: OnceLock<Credit>,
    /// The fields whose tokens are no words to show.
    hidden_fields: Vec<usize>,
    /// Whether the family of the cells takes all counts, and all other finite numbers too.
    takes_counts: bool,
    takes_numbers: bool,
}

impl Lookup {
    pub fn new(learned: Arc<Learned>, fields: &[Field], log_priors: &[f64]) -> Self {
        let family: &dyn AnyTally = &*fields[0].tally;
        let takes = |value: f64| {
            (0..family.width()).all(|column| family.domain().objection(column, value).is_none())
        };
        let of_classes = log_priors.iter().zip(&learned.intercepts);
        let of_bags = learned.bags.iter();
        let of_bags =
            of_bags.flat_map(|bag| bag.word_tables(&fields[bag.field], learned.row_weight));
        Self {
            intercepts: of_classes.map(|(prior, own)| prior + f64::from(own.value)).collect(),
            words: of_bags.chain(learned.fixed_words.iter().cloned()).collect(),
            indices: learned.tables.indices(),
            learned,
            blocks: OnceLock::new(),
            credit: OnceLock::new(),
            hidden_fields: (0..fields.len())
                .filter(|&field| fields[field].spells_out(fields))
                .collect(),
            takes_counts: takes(0.5),
            takes_numbers: takes(-0.5),
        }
    }

    fn credit(&self) -> &Credit {
        self.credit.get_or_init(|| Credit::new(&self.learned.tables))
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

    /// `values` gets those of the row's columns.
    fn locate(&self, matrix: Matrix, row: usize, values: &mut Vec<f64>) -> Located {
        let mut located = Located::default();
        read_columns(matrix, row, &self.indices, values);
        self.learned.tables.locate(values, matrix.precision, &mut located);
        located
    }

    fn score_cells(&self, matrix: Matrix, scratch: &mut Scratch, scores: &mut [f64]) {
        let tables = &self.learned.tables;
        let stride = self.lanes().stride();
        if matrix.rows() >= FEWEST_IN_A_BLOCK {
            let blocks = self.blocks.get_or_init(|| BlockScorer::new(tables));
            return blocks.score(tables, matrix, scratch, scores, stride);
        }
        for (row, scores) in scores.chunks_mut(stride).enumerate() {
            let located = self.locate(matrix, row, &mut scratch.converted);
            tables.score(&located, &mut scores[..self.intercepts.len()]);
        }
    }
}

impl ModelScorer for Lookup {
    fn lanes(&self) -> Lanes {
        Lanes { classes: self.intercepts.len(), has_zeros: false }
    }

    fn offsets(&self) -> &[f64] {
        &self.intercepts
    }

    fn cost_of_a_cell(&self) -> usize {
        8 + 2 * self.learned.tables.tables.len() / self.indices.len().max(1)
    }

    fn score(&self, rows: &[Matrix], buffer: &mut ScoreBuffer) -> Suspect {
        let stride = self.lanes().stride();
        buffer.scores.clear();
        buffer.scores.resize(rows[0].rows() * stride, 0.0);
        buffer.scratches.resize_with(1, Scratch::default);
        let scratch = &mut buffer.scratches[0];
        if self.learned.has_columns() {
            self.score_cells(rows[0], scratch, &mut buffer.scores);
        }
        for words in &self.words {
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
        self.effects_of_columns(name, in_words)
    }
}
