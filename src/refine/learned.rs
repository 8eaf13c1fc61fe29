//! What a refined model has learned. Each term keeps three things apart:
//!
//! | Part | Is | Changes by |
//! |---|---|---|
//! | counts | a tally of all rows | adding and subtracting |
//! | weight | how far the counts are trusted, at least 0 | a gradient step |
//! | corrections | what the counts get wrong, for each cell or word and class | a gradient step |

use super::{
    coding::{CodedColumn, Side, cell_count},
    evidence::is_robinson,
    lookup::WordTable,
};
#[cfg(feature = "serde")]
use crate::error::{Error, Result};
use crate::fields::Field;

/// A number that gradient steps move, with the sum of its squared slopes. That sum slows AdaGrad
/// down, so learning goes on where it stopped.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct Adaptive {
    pub value: f32,
    pub squares: f32,
}

/// The term of up to three columns.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct TableTerm {
    pub sides: Vec<Side>,
    pub weight: Adaptive,
    /// These two have a number for each cell and then each class.
    pub counts: Vec<f64>,
    pub corrections: Vec<f32>,
    /// For each cell, the squared slopes of its corrections.
    pub squares: Vec<f32>,
}

impl TableTerm {
    pub fn new(columns: &[CodedColumn], sides: Vec<Side>, classes: usize) -> Self {
        let cells = cell_count(columns, &sides);
        Self {
            sides,
            weight: Adaptive::default(),
            counts: vec![0.0; cells * classes],
            corrections: vec![0.0; cells * classes],
            squares: vec![0.0; cells],
        }
    }
}

/// The term of a bag of words, whose counts are those of its field.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct BagTerm {
    pub field: usize,
    /// One for each smoothing of the counts.
    pub weights: [Adaptive; 2],
    /// These two have a number for each word and then each class that has counted it.
    pub corrections: Vec<f32>,
    pub squares: Vec<f32>,
}

impl BagTerm {
    /// `None` unless the field counts as a bag does.
    pub fn new(index: usize, field: &Field) -> Option<Self> {
        // Robinson's score is modest, so it is trusted from the first message on.
        let first_weight = if is_robinson(field) { 0.5 } else { 0.0 };
        let zeros = vec![0.0; field.tally.sums()?.counts.pair_count()];
        Some(Self {
            field: index,
            weights: [Adaptive { value: first_weight, squares: 0.0 }, Adaptive::default()],
            corrections: zeros.clone(),
            squares: zeros,
        })
    }
}

/// The score of a class is the logarithm of its share of the rows, its intercept, and the terms.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct Learned {
    /// The weight of a usual row in the fit. Counts are smoothed in this unit, so that a table says
    /// no more for holding every row twice.
    pub row_weight: f64,
    /// The rate of the corrections of cells, as held-out rows have borne it out.
    pub pace: f32,
    /// The cells that nearly all rows of the fit had at least.
    pub usual_cells: usize,
    /// Whether rare words have been dropped, so that a learned message may hold unknown ones.
    pub is_pruned: bool,
    pub intercepts: Vec<Adaptive>,
    /// In ascending order of their columns.
    pub columns: Vec<CodedColumn>,
    pub tables: Vec<TableTerm>,
    pub bags: Vec<BagTerm>,
    /// Whether the terms are finished sums that follow from no counts, so that they cannot change.
    pub is_fixed: bool,
    /// Such a model has these in place of bags.
    pub fixed_words: Vec<WordTable>,
}

impl Learned {
    pub fn classes(&self) -> usize {
        self.intercepts.len()
    }

    pub fn column_indices(&self) -> Vec<usize> {
        self.columns.iter().map(|coded| coded.column).collect()
    }

    /// Checks that parts which were loaded fit each other and the fields.
    #[cfg(feature = "serde")]
    pub fn check(&self, fields: &[Field]) -> Result<()> {
        if !self.is_sound(fields) {
            return Err(Error::model("the refined tables do not fit the classes and columns"));
        }
        Ok(())
    }

    #[cfg(feature = "serde")]
    fn is_sound(&self, fields: &[Field]) -> bool {
        const LARGEST: f32 = 1e9;
        let classes = fields[0].tally.weights().len();
        let are_values = |values: &[f32], length: usize| {
            values.len() == length && values.iter().all(|value| value.abs() < LARGEST)
        };
        let are_squares = |squares: &[f32], length: usize| {
            squares.len() == length && squares.iter().all(|sum| (0.0..f32::MAX).contains(sum))
        };
        let is_adaptive =
            |own: &Adaptive| are_values(&[own.value], 1) && are_squares(&[own.squares], 1);
        let is_side = |side: &Side| {
            self.columns.get(side.column).is_some_and(|column| side.level <= column.finest())
        };
        let is_table = |table: &TableTerm| {
            (1..=super::coding::MOST_SIDES).contains(&table.sides.len())
                && table.sides.iter().all(is_side)
                && table.sides.is_sorted_by(|a, b| a.column < b.column)
                && is_adaptive(&table.weight)
                && are_squares(&table.squares, cell_count(&self.columns, &table.sides))
                && are_values(&table.corrections, table.squares.len() * classes)
                && table.counts.len() == table.corrections.len()
                && table.counts.iter().all(|count| (0.0..1e100).contains(count))
        };
        let is_bag = |bag: &BagTerm| {
            let sums = fields.get(bag.field).and_then(|field| field.tally.sums());
            sums.is_some_and(|sums| are_values(&bag.corrections, sums.counts.pair_count()))
                && are_squares(&bag.squares, bag.corrections.len())
                && bag.weights.iter().all(is_adaptive)
        };
        let cells = if fields[0].words().is_none() { fields[0].tally.width() } else { 0 };
        (1e-50..1e100).contains(&self.row_weight)
            && (0.0..=100.0).contains(&self.pace)
            && self.usual_cells <= self.columns.len()
            && self.intercepts.len() == classes
            && self.intercepts.iter().all(is_adaptive)
            && self.columns.is_sorted_by(|a, b| a.column < b.column)
            && self.columns.iter().all(|column| column.is_sound(cells))
            && self.tables.iter().all(is_table)
            && self.bags.iter().all(is_bag)
            && (self.is_fixed || self.fixed_words.is_empty())
            && self.fixed_words.iter().all(|table| table.is_sound(fields))
    }
}
