//! The log tables of a model, plain or refined. Rows come as a matrix for each field.

use std::ops::Range;

use crate::{
    kernels::{Lanes, ScoreBuffer, Suspect, rows::Matrix},
    refine::Lookup,
    tally::{ColumnSpan, Effect, PlainScorer, Question, Reason, Shares},
};

#[expect(clippy::large_enum_variant, reason = "a model has one, behind a pointer")]
pub enum ModelScorer {
    Plain(PlainScorer),
    Refined(Lookup),
}

impl ModelScorer {
    pub fn lanes(&self) -> Lanes {
        match self {
            Self::Plain(plain) => plain.lanes(),
            Self::Refined(refined) => refined.lanes(),
        }
    }

    /// What is added to the scores of every row.
    pub fn offsets(&self) -> &[f64] {
        match self {
            Self::Plain(plain) => plain.offsets(),
            Self::Refined(refined) => refined.offsets(),
        }
    }

    /// The look-ups that one cell of a row takes, which says when threads pay.
    pub fn cost_of_a_cell(&self) -> usize {
        match self {
            Self::Plain(_) => 1,
            Self::Refined(refined) => refined.cost_of_a_cell(),
        }
    }

    /// Overwrites the scores of `buffer`, [`Lanes::stride`] numbers a row.
    pub fn score(&self, rows: &[Matrix], buffer: &mut ScoreBuffer) -> Suspect {
        match self {
            Self::Plain(plain) => plain.score(rows, buffer),
            Self::Refined(refined) => refined.score(rows, buffer),
        }
    }

    pub fn reasons(&self, rows: &[Matrix], question: Question) -> Shares {
        match self {
            Self::Plain(plain) => plain.reasons(rows, question),
            Self::Refined(refined) => refined.explain(rows, question),
        }
    }

    /// For each of `classes`, the `count` values that speak most for it against all others.
    pub fn most_telling(&self, classes: Range<usize>, count: usize) -> Vec<Vec<Reason>> {
        match self {
            Self::Plain(plain) => plain.most_telling(classes, count),
            Self::Refined(refined) => refined.strongest_values(classes, count),
        }
    }

    /// The columns that have a table, the most important first.
    pub fn effects(
        &self,
        name: &dyn Fn(usize) -> String,
        in_words: &dyn Fn(ColumnSpan) -> String,
    ) -> Vec<Effect> {
        match self {
            Self::Plain(_) => Vec::new(),
            Self::Refined(refined) => refined.effects_of_columns(name, in_words),
        }
    }
}
