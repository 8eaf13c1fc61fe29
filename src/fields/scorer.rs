//! What every kind of model gives: scores, and the reasons for them.

use std::{
    ops::Range,
    panic::{RefUnwindSafe, UnwindSafe},
};

use super::{ColumnSpan, Effect, PlainScorer, Reason};
use crate::{
    engine::{Scratch, Suspect},
    math::lanes::Lanes,
    rows::Matrix,
};

/// Which log-odds to take apart.
#[derive(Clone, Copy)]
pub struct Question {
    pub row: usize,
    pub class: usize,
    pub against: usize,
    /// Whether a plain model also lists the zeros of a sparse row.
    pub lists_zeros: bool,
}

/// Some log-odds in parts that add up.
pub struct Shares {
    pub prior: f64,
    pub reasons: Vec<Reason>,
}

/// Rows come as a matrix for each field.
pub trait ModelScorer: Send + Sync + RefUnwindSafe + UnwindSafe {
    fn lanes(&self) -> Lanes;

    /// What is added to the scores of every row.
    fn offsets(&self) -> &[f64];

    /// The look-ups that one cell of a row takes, which says when threads pay.
    fn cost_of_a_cell(&self) -> usize {
        1
    }

    /// Overwrites the scores of `buffer`, [`Lanes::stride`] numbers a row.
    fn score(&self, rows: &[Matrix], buffer: &mut ScoreBuffer) -> Suspect;

    fn reasons(&self, rows: &[Matrix], question: Question) -> Shares;

    /// For each of `classes`, the `count` values that speak most for it against all others.
    fn most_telling(&self, classes: Range<usize>, count: usize) -> Vec<Vec<Reason>>;

    /// The columns that have a table, the most important first.
    fn effects(
        &self,
        _name: &dyn Fn(usize) -> String,
        _in_words: &dyn Fn(ColumnSpan) -> String,
    ) -> Vec<Effect> {
        Vec::new()
    }

    fn as_plain(&self) -> Option<&PlainScorer> {
        None
    }
}

/// The scores of a block of rows, and the room to work them out. Used again, it need not allocate.
#[derive(Clone, Debug, Default)]
pub struct ScoreBuffer {
    pub scores: Vec<f64>,
    /// One for each field.
    pub scratches: Vec<Scratch>,
    part: Vec<f64>,
}

impl ScoreBuffer {
    /// Has `score` write each field's scores of `rows` rows, and adds them up. A single field writes
    /// them where they are wanted.
    pub fn add_up(
        &mut self,
        rows: usize,
        fields: &[Lanes],
        mut score: impl FnMut(usize, &mut Scratch, &mut [f64]) -> Suspect,
    ) -> Suspect {
        let lanes = Lanes::of_sum(fields);
        self.scratches.resize_with(fields.len(), Scratch::default);
        self.scores.resize(rows * lanes.stride(), 0.0);
        if let [scratch] = &mut self.scratches[..] {
            return score(0, scratch, &mut self.scores);
        }
        self.scores.fill(0.0);
        let mut suspect = false;
        for (field, (&own, scratch)) in fields.iter().zip(&mut self.scratches).enumerate() {
            self.part.resize(rows * own.stride(), 0.0);
            suspect |= score(field, scratch, &mut self.part);
            lanes.add_rows(&mut self.scores, own, &self.part);
        }
        suspect
    }
}
