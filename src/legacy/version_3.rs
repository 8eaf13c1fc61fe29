//! A refined model as version 3 holds it. Its bags do not know the age of words. A table has counts by class, a
//! weight and corrections, and each of its sides is a column at one of several levels of detail.

use serde::Deserialize;

use super::sums;
use crate::{
    error::{Result, require},
    math::cuts::Cuts,
    refine::{
        Learned,
        tables::{self, GAP, Question, Tables},
        words::{Adaptive, BagTerm, Recency},
    },
};

/// The most columns that a table spans.
const MOST_SIDES: usize = 3;

#[derive(Deserialize)]
#[serde(rename = "Learned", deny_unknown_fields)]
pub struct Terms {
    pub row_weight: f64,
    #[serde(rename = "pace")]
    pub _pace: f32,
    pub usual_cells: usize,
    pub is_pruned: bool,
    pub intercepts: Vec<Adaptive>,
    pub columns: Vec<Column>,
    pub tables: Vec<Table>,
    pub bags: Vec<Bag>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bag {
    field: usize,
    weights: [Adaptive; 2],
    corrections: Vec<f32>,
    squares: Vec<f32>,
}

/// The codes start at 0, and the last is for a gap.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Coding {
    Cuts(Cuts),
    Categories(Vec<f64>),
    Presence(f64),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Column {
    pub column: usize,
    pub coding: Coding,
    /// For each level, the group of each code. The gap's group is the last. One level more, the
    /// finest, has the codes themselves.
    pub levels: Vec<Vec<u32>>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Side {
    pub column: usize,
    pub level: usize,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Table {
    pub sides: Vec<Side>,
    pub weight: Adaptive,
    /// These two have a number for each cell and then each class. The last side changes fastest.
    pub counts: Vec<f64>,
    pub corrections: Vec<f32>,
    #[serde(rename = "squares")]
    pub _squares: Vec<f32>,
}

impl Column {
    pub fn gap(&self) -> usize {
        match &self.coding {
            Coding::Cuts(cuts) => cuts.bins(),
            Coding::Categories(values) => values.len(),
            Coding::Presence(_) => 2,
        }
    }

    pub fn group(&self, level: usize, code: usize) -> usize {
        self.levels.get(level).map_or(code, |groups| groups[code] as usize)
    }

    pub fn groups(&self, level: usize) -> usize {
        self.group(level, self.gap()) + 1
    }

    fn is_sound(&self) -> bool {
        let is_level = |groups: &Vec<u32>| {
            groups.len() == self.gap() + 1
                && groups[self.gap()] as usize <= groups.len()
                && groups.iter().all(|&group| group <= groups[self.gap()])
        };
        self.levels.iter().all(is_level)
    }

    /// A category that is learned later is asked about as a gap is.
    pub fn question(&self, side: Side) -> Question {
        let answer = |code: usize| Some(self.group(side.level, code) as u32);
        let is_category = matches!(self.coding, Coding::Categories(_));
        let codes =
            (0..self.gap() + usize::from(is_category)).map(|old| (old as u32 + 1, answer(old)));
        let runs = [(GAP, answer(self.gap()))].into_iter().chain(codes);
        Question::new(side.column, self.groups(side.level) as u32, runs)
    }
}

impl Terms {
    /// `Learned::check` checks the result, and this what it takes to get there.
    pub fn upgraded(mut self, class_weights: &[f64]) -> Result<Learned> {
        require(
            self.is_sound(class_weights.len()),
            "the refined tables do not fit the classes and columns",
        )?;
        let mut tables = Tables::default();
        if !self.columns.is_empty() {
            let columns: Vec<_> = (0..self.columns.len()).map(|place| self.column(place)).collect();
            tables = Tables {
                row_weight: self.row_weight,
                members: 1,
                fitted: class_weights.to_vec(),
                pairs: self.tables.iter().any(|table| table.sides.len() > 1),
                usual_cells: self.usual_cells,
                fading: 2.0,
                tables: sums::tables(&self, &columns, class_weights),
                columns,
            };
            // They are in a table now, with which they fade for a row of many gaps.
            self.intercepts.iter_mut().for_each(|intercept| intercept.value = 0.0);
        }
        let Self { row_weight, is_pruned, intercepts, bags, .. } = self;
        let bag = |Bag { field, weights, corrections, squares }| BagTerm {
            field,
            weights,
            corrections,
            squared_gradients: squares,
            recency: Recency::default(),
        };
        let learned =
            Learned::new(class_weights.len(), row_weight, bags.into_iter().map(bag).collect());
        Ok(Learned { tables, is_pruned, intercepts, is_balanced: false, ..learned })
    }

    fn is_sound(&self, classes: usize) -> bool {
        let is_side = |side: &Side| {
            self.columns.get(side.column).is_some_and(|column| side.level <= column.levels.len())
        };
        let is_table = |table: &Table| {
            let groups =
                table.sides.iter().map(|side| self.columns[side.column].groups(side.level));
            (1..=MOST_SIDES).contains(&table.sides.len())
                && table.sides.iter().all(is_side)
                && table.sides.is_sorted_by(|a, b| a.column < b.column)
                && table.counts.len() == groups.fold(classes, usize::saturating_mul)
                && table.corrections.len() == table.counts.len()
                && table.counts.iter().all(|count| (0.0..1e100).contains(count))
        };
        classes > 0
            && self.intercepts.len() == classes
            && self.columns.iter().all(Column::is_sound)
            && self.tables.iter().all(is_table)
    }

    /// Its counts are those of its finest table.
    fn column(&self, place: usize) -> tables::Column {
        let own = &self.columns[place];
        let classes = self.intercepts.len();
        let finest = [Side { column: place, level: own.levels.len() }];
        let mut counts = vec![0.0; (own.gap() + 1) * classes];
        if let Some(table) = self.tables.iter().find(|table| table.sides == finest) {
            counts = table.counts.iter().map(|count| count / self.row_weight).collect();
            counts.rotate_right(classes);
        }
        // Only its counts can speak for a category that is learned later, so they get a weight.
        let (coding, weight) = match own.coding.clone() {
            Coding::Cuts(cuts) => (tables::Coding::Cuts(cuts), 0.0),
            Coding::Categories(all) => {
                (tables::Coding::Categories(all.into_iter().zip(1..).collect()), 0.5)
            }
            Coding::Presence(threshold) => (tables::Coding::Presence(threshold), 0.0),
        };
        tables::Column { weight, ..tables::Column::with_pools(1, own.column, coding, &counts) }
    }
}
