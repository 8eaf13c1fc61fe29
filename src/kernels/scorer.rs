//! What every kernel of scoring is compiled from, and what it gives.

use super::{
    Lanes, Suspect,
    bits::Bits,
    numbers::PerCell,
    rows::{LabelledRows, Matrix, Precision, Tile},
};
use crate::math::{
    counts::ByClass,
    smoothing::{Smoother, Smoothing, Term},
};

/// What a scorer is compiled from, beside the counts.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    /// The weight of each class, all above 0.
    pub weights: &'a [f64],
    pub width: usize,
    pub smoothing: Smoothing,
    /// The columns that exist for this model, if not all: a vocabulary within a larger one.
    pub kept: Option<&'a [bool]>,
}

impl Source<'_> {
    pub fn classes(&self) -> usize {
        self.weights.len()
    }

    pub fn keeps(&self, column: usize) -> bool {
        self.kept.is_none_or(|kept| kept[column])
    }

    /// A cell for each class and column.
    pub fn table_of<T>(&self, cell: impl Fn(usize, usize) -> T) -> ByClass<T> {
        let row = |class| (0..self.width).map(|column| cell(class, column)).collect();
        (0..self.classes()).map(row).collect()
    }

    pub fn smoother(&self) -> Smoother {
        Smoother::new(self.smoothing.alpha, self.classes() * self.width)
    }

    /// Those of a family with additive smoothing.
    pub fn lanes(&self) -> Lanes {
        Lanes { classes: self.classes(), has_zeros: self.smoothing.alpha == 0.0 }
    }
}

/// Log tables that turn rows into log-likelihoods. Priors are the caller's business.
pub trait Scorer: Send + Sync + std::panic::RefUnwindSafe + std::panic::UnwindSafe {
    fn lanes(&self) -> Lanes;

    /// Overwrites `scores`, [`Lanes::stride`] numbers a row, with the sum of each row's terms.
    /// Valid rows get finite scores.
    fn score(&self, block: Matrix, scratch: &mut Scratch, scores: &mut [f64]) -> Suspect;

    /// What one cell adds to the score of one class: the plain form of [`score`](Self::score).
    fn term(&self, class: usize, column: usize, value: f64, precision: Precision) -> Term;

    /// What the terms of a row's cells are multiplied by, in a family that does not just add them.
    fn scale(&self, _cells: &[(usize, f64)]) -> f64 {
        1.0
    }

    /// The interval of values that share a term with `value`, in a column that is cut into bins.
    fn bin(&self, _column: usize, _value: f64) -> Option<(f64, f64)> {
        None
    }

    /// The values of a column that could speak for a class. None, if the column is left out.
    fn telling_values(&self, class: usize, column: usize) -> Vec<f64>;
}

/// What leave-one-out has to know of the rows before it sees them.
#[derive(Clone, Copy)]
pub struct HeldOutRows<'a> {
    pub weights: Option<&'a [f32]>,
    /// The words that are in just enough messages to count, and so drop out with any of them.
    pub borderline: Option<&'a [bool]>,
}

impl HeldOutRows<'_> {
    pub fn heaviest(&self) -> f64 {
        self.weights.map_or(1.0, |weights| weights.iter().copied().fold(0.0, f32::max).into())
    }
}

/// Scores each row against the tally without that row.
pub trait HeldOutScorer: Sync {
    fn lanes(&self) -> Lanes;

    /// Like [`Scorer::score`]. Lists in `inexact` the rows whose scores must not be used.
    fn score_without(
        &self,
        batch: LabelledRows,
        scratch: &mut Scratch,
        scores: &mut [f64],
        inexact: &mut Vec<usize>,
    );
}

/// Buffers that outlive a call to [`Scorer::score`], so that scoring need not allocate.
#[derive(Clone, Debug, Default)]
pub struct Scratch {
    pub converted: Vec<f64>,
    pub cleaned: Vec<f64>,
    pub zs: Vec<PerCell>,
    pub bits: Bits,
    pub slots: Vec<u32>,
    pub codes: Vec<u32>,
    pub open_cells: Vec<usize>,
    pub words: Vec<(usize, f64)>,
    pub common_words: Vec<(usize, f64)>,
    /// For a scorer made of others: their input, their output and their own buffers.
    pub inner: Option<Box<(Tile, Vec<f64>, Scratch)>>,
}

impl Scratch {
    /// Makes room for one row of any content in the buffers that exist so far.
    pub fn reserve_row(&mut self, width: usize) {
        self.converted.reserve(width);
        self.cleaned.reserve(width);
        self.slots.reserve(width);
        if let Some(inner) = &mut self.inner {
            inner.0.reserve_row(width);
            inner.2.reserve_row(width);
        }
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
