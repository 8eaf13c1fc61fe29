//! How far a step goes: AdaGrad, whose steps shrink with the root of the summed squares of the slopes.

use crate::{
    fields::Field,
    refine::{
        evidence::is_robinson,
        learned::{Adaptive, Learned},
    },
};

/// What the sums of squares start from, so that a first small slope makes no full step.
const WEIGHT_DAMPING: f32 = 1.0;
pub const CELL_DAMPING: f32 = 2.0;

/// A part with a rate of 0 stays as it is. The intercepts and all weights rest with those of the bags.
#[derive(Clone, Copy)]
pub struct Rates {
    pub intercepts: f32,
    pub table_weights: f32,
    /// The pull of those weights toward 0, for each row.
    pub decay: f32,
    /// It is shared among the tables: over the root of their number.
    pub cells: f32,
    pub bag_weights: f32,
    pub words: f32,
    pub word_damping: f32,
    /// For the corrections of words, a row's class has to lead by this much more.
    pub margin: f32,
}

impl Rates {
    pub const USUAL: Self = Self {
        intercepts: 0.1,
        table_weights: 0.02,
        decay: 0.0,
        cells: 0.9,
        bag_weights: 0.05,
        words: 0.2,
        word_damping: 0.001,
        margin: 1.0,
    };
    /// Mail changes, and a filter has to follow one correction.
    const OF_MAIL: Self = Self { words: 0.5, word_damping: 0.01, margin: 2.0, ..Self::USUAL };

    /// Those with which a model goes on learning.
    pub fn of(learned: &Learned, fields: &[Field]) -> Self {
        let is_mail = learned.bags.iter().any(|bag| is_robinson(&fields[bag.field]));
        Self { cells: learned.pace, ..if is_mail { Self::OF_MAIL } else { Self::USUAL } }
    }
}

impl Adaptive {
    #[inline(always)]
    pub(super) fn step(&mut self, slope: f32, rate: f32) {
        self.squares += slope * slope;
        self.value -= rate * slope / (self.squares + WEIGHT_DAMPING).sqrt();
    }

    /// A negative weight would let counts that leave a row out give that row's label away.
    #[inline(always)]
    pub(super) fn step_weight(&mut self, slope: f32, rate: f32) {
        self.step(slope, rate);
        self.value = self.value.max(0.0);
    }
}
