//! The one step, for fitting and learning, for tables and words.
//!
//! A row must never meet its own counts. So a new row is **scored, stepped on, and then counted**.
//! A row that has been counted is first taken out again.

mod bag;
mod rates;
#[cfg(test)]
mod tests;

use bag::BagLearner;
use rates::CELL_DAMPING;
pub use rates::Rates;

use super::{
    evidence::per_count,
    examples::Example,
    learned::{Adaptive, Learned, TableTerm},
    locator::Locator,
};
use crate::{
    fields::Field,
    kernels::cells::{Cells, padded},
    math::subtract::remainder,
    rows::Precision,
};

/// A class this improbable moves nothing, and a row this sure of its class has nothing to teach.
const NEGLIGIBLE: f32 = 1e-3;

/// A model laid out for steps.
pub struct Learner {
    /// Its tables have only their sides, and it has no bags.
    frame: Learned,
    locator: Locator,
    cells: Cells,
    weights: Vec<f32>,
    weight_squares: Vec<f32>,
    bags: Vec<BagLearner>,
    class_weights: Vec<f64>,
    pub rates: Rates,
    row: RowBuffers,
}

/// What has been worked out for the latest row.
#[derive(Default)]
struct RowBuffers {
    /// The key of the row that `slots` are those of.
    key: Option<u64>,
    groups: Vec<u32>,
    slots: Vec<u32>,
    class_rows: Vec<f64>,
    per_count: Vec<f64>,
    evidence: Vec<f32>,
    scores: Vec<f32>,
    slopes: Vec<f32>,
    weight_slopes: Vec<f32>,
}

/// What stays the same for a row while the counts and the weights rest.
pub struct Settled<'a> {
    pub example: &'a Example,
    by_counts: Vec<f32>,
    slots: Option<Vec<u32>>,
}

/// Writes the slope of a row's log loss along each score: the probability of that class, less 1 for
/// the row's own, by the row's weight. Returns the probability of its own class.
pub fn slopes(scores: &[f32], class: usize, weight: f32, slopes: &mut [f32]) -> f32 {
    let best = scores.iter().copied().fold(f32::MIN, f32::max);
    let mut total = 0.0;
    for (odds, score) in slopes.iter_mut().zip(scores) {
        *odds = if score - best < -20.0 { 0.0 } else { (score - best).exp() };
        total += *odds;
    }
    let own = slopes[class] / total;
    for odds in slopes.iter_mut() {
        *odds *= weight / total;
    }
    slopes[class] -= weight;
    own
}

impl Learner {
    /// The counts of classes and words are those of `fields`.
    pub fn new(learned: &Learned, fields: &[Field]) -> Self {
        let classes = learned.classes();
        let stride = padded(classes);
        let locator =
            Locator::new(&learned.columns, learned.tables.iter().map(|table| &table.sides[..]));
        let mut cells = Cells {
            stride,
            counts: vec![0.0; locator.cells * stride],
            corrections: vec![0.0; locator.cells * stride],
            squares: Vec::new(),
        };
        let mut frame = Learned {
            tables: Vec::new(),
            bags: Vec::new(),
            fixed_words: Vec::new(),
            columns: learned.columns.clone(),
            intercepts: learned.intercepts.clone(),
            ..*learned
        };
        for table in &learned.tables {
            for (cell, (counts, corrections)) in (cells.squares.len()..)
                .zip(table.counts.chunks(classes).zip(table.corrections.chunks(classes)))
            {
                cells.counts[cell * stride..][..classes].copy_from_slice(counts);
                cells.corrections[cell * stride..][..classes].copy_from_slice(corrections);
            }
            cells.squares.extend(&table.squares);
            frame.tables.push(TableTerm::new(&learned.columns, table.sides.clone(), 0));
        }
        let row = RowBuffers {
            class_rows: vec![0.0; classes],
            per_count: vec![0.0; stride],
            scores: vec![0.0; stride],
            slopes: vec![0.0; stride],
            weight_slopes: vec![0.0; learned.tables.len()],
            ..RowBuffers::default()
        };
        Self {
            frame,
            locator,
            cells,
            weights: learned.tables.iter().map(|table| table.weight.value).collect(),
            weight_squares: learned.tables.iter().map(|table| table.weight.squares).collect(),
            bags: learned
                .bags
                .iter()
                .map(|bag| BagLearner::new(bag, &fields[bag.field], learned.row_weight))
                .collect(),
            class_weights: fields[0].tally.weights().to_vec(),
            rates: Rates::of(learned, fields),
            row,
        }
    }

    /// The model as it stands.
    pub fn learned(&self) -> Learned {
        let mut learned = self.frame.clone();
        let classes = learned.classes();
        let Cells { stride, counts, corrections, squares } = &self.cells;
        let mut first = 0;
        for (index, table) in learned.tables.iter_mut().enumerate() {
            table.weight =
                Adaptive { value: self.weights[index], squares: self.weight_squares[index] };
            let cells = first..first + table.squares.len();
            table.squares.copy_from_slice(&squares[cells.clone()]);
            first = cells.end;
            for cell in cells {
                table.counts.extend(&counts[cell * stride..][..classes]);
                table.corrections.extend(&corrections[cell * stride..][..classes]);
            }
        }
        learned.bags = self.bags.iter().map(BagLearner::term).collect();
        learned
    }

    pub fn class_weights(&self) -> &[f64] {
        &self.class_weights
    }

    /// The weight of a row in usual rows.
    pub fn relative_weight(&self, example: &Example) -> f32 {
        (example.weight / self.frame.row_weight).min(1e6) as f32
    }

    fn locate(&mut self, example: &Example) {
        let Self { frame, locator, row, .. } = self;
        if row.key.replace(example.key) != Some(example.key) {
            let codes = frame
                .columns
                .iter()
                .zip(&example.cells)
                .map(|(column, &value)| [column.coding.code(value, Precision::Double) as u32]);
            locator.locate(&frame.columns, codes, &mut row.groups, &mut row.slots);
        }
    }

    /// Counts a row in the tables. `times` is 1, or −1 to take it out.
    pub fn count_cells(&mut self, example: &Example, times: f64) {
        self.locate(example);
        self.cells.count(&self.row.slots, example.class, times * example.weight);
    }

    /// Counts a row in what the fields count too: its class and its words.
    pub fn count_fields(&mut self, example: &Example, times: f64) {
        let weight = times as f32 * self.relative_weight(example);
        for (bag, words) in self.bags.iter_mut().zip(&example.bags) {
            bag.count(words, example.class, weight);
        }
        let own = &mut self.class_weights[example.class];
        *own = if times < 0.0 { remainder(*own, example.weight) } else { *own + example.weight };
    }

    /// Counts rows, or takes them out.
    pub fn count(&mut self, examples: &[Example], times: f64) {
        for example in examples {
            self.count_cells(example, times);
            self.count_fields(example, times);
        }
    }

    /// The score of each class.
    pub fn score(&mut self, example: &Example) -> &[f32] {
        self.score_by_counts(example);
        self.cells.add_corrections(&self.row.slots, &mut self.row.scores);
        &self.row.scores[..self.frame.classes()]
    }

    /// Works out a row once, for many calls of [`score_settled`](Self::score_settled).
    pub fn settle<'a>(&mut self, example: &'a Example, keeps_slots: bool) -> Settled<'a> {
        let by_counts = self.score_by_counts(example).to_vec();
        Settled { example, by_counts, slots: keeps_slots.then(|| self.row.slots.clone()) }
    }

    /// As [`score`](Self::score), while only the corrections of the cells move.
    pub fn score_settled(&mut self, settled: &Settled) -> &[f32] {
        let Settled { example, by_counts, slots } = settled;
        if let Some(slots) = slots {
            self.row.key = Some(example.key);
            self.row.slots.clone_from(slots);
        } else {
            self.locate(example);
        }
        self.row.scores[..by_counts.len()].copy_from_slice(by_counts);
        self.cells.add_corrections(&self.row.slots, &mut self.row.scores);
        &self.row.scores[..by_counts.len()]
    }

    /// The score of each class without the corrections of the cells.
    fn score_by_counts(&mut self, example: &Example) -> &[f32] {
        self.locate(example);
        let Self { frame, row, class_weights, .. } = self;
        let classes = frame.classes();
        // A class without rows needs a share to grow from.
        let least = frame.row_weight / 2.0;
        let total: f64 = class_weights.iter().map(|weight| weight.max(least)).sum();
        row.scores.fill(0.0);
        for (class, weight) in class_weights.iter().enumerate() {
            let share = weight.max(least) / total;
            row.class_rows[class] = weight / frame.row_weight;
            row.per_count[class] = per_count(share, classes, frame.row_weight);
            row.scores[class] = (share as f32).ln() + frame.intercepts[class].value;
        }
        self.cells.add_evidence(
            &row.slots,
            &row.per_count,
            &self.weights,
            &mut row.evidence,
            &mut row.scores,
        );
        for (bag, words) in self.bags.iter_mut().zip(&example.bags) {
            bag.score(words, &row.class_rows, &mut row.scores);
        }
        &row.scores[..classes]
    }

    /// The part of the last score that the corrections of words gave each class.
    pub fn of_word_corrections(&self) -> Vec<f32> {
        (0..self.frame.classes())
            .map(|class| self.bags.iter().map(|bag| bag.corrected[class]).sum())
            .collect()
    }

    pub fn score_without_priors(&mut self, example: &Example) -> Vec<f64> {
        let scores = self.score(example).to_vec();
        let least = self.frame.row_weight / 2.0;
        scores
            .iter()
            .zip(&self.class_weights)
            .map(|(&score, weight)| f64::from(score) - weight.max(least).ln())
            .collect()
    }

    /// Moves each part that has a rate down the slope of the loss of the row that was scored last.
    pub fn step(&mut self, example: &Example) {
        let weight = self.relative_weight(example);
        let Self { frame, row, .. } = self;
        let classes = frame.classes();
        let own = slopes(&row.scores[..classes], example.class, weight, &mut row.slopes[..classes]);
        if own < 1.0 - NEGLIGIBLE {
            if self.rates.bag_weights > 0.0 {
                self.step_weights();
            }
            if self.rates.cells > 0.0 {
                let rate = self.rates.cells / (self.weights.len() as f32).sqrt();
                self.cells.correct(&self.row.slots, &self.row.slopes, rate, CELL_DAMPING);
            }
        }
        if self.rates.words > 0.0 && !self.bags.is_empty() {
            self.correct_words(example, weight);
        }
    }

    fn step_weights(&mut self) {
        let Self { frame, row, rates, weights, weight_squares, .. } = self;
        for (intercept, &slope) in frame.intercepts.iter_mut().zip(&row.slopes) {
            intercept.step(slope, rates.intercepts);
        }
        self.cells.weight_slopes(&row.evidence, &row.slopes, &mut row.weight_slopes);
        for ((value, squares), &slope) in
            weights.iter_mut().zip(weight_squares).zip(&row.weight_slopes)
        {
            let mut weight = Adaptive { value: *value, squares: *squares };
            weight.step_weight(slope + rates.decay * *value, rates.table_weights);
            *value = weight.value;
            *squares = weight.squares;
        }
        for bag in &mut self.bags {
            let slopes = bag.weight_slopes(&row.slopes);
            for (weight, slope) in bag.weights.iter_mut().zip(slopes) {
                weight.step_weight(slope, rates.bag_weights);
            }
        }
    }

    /// The numbers that the rates move, but for the corrections of words.
    pub fn moving_values(&mut self) -> Vec<&mut [f32]> {
        let mut values = Vec::new();
        if self.rates.bag_weights > 0.0 {
            let of_bags = self.bags.iter_mut().flat_map(|bag| &mut bag.weights);
            let single = self.frame.intercepts.iter_mut().chain(of_bags);
            values.extend(single.map(|own| std::slice::from_mut(&mut own.value)));
            values.push(&mut self.weights);
        }
        if self.rates.cells > 0.0 {
            values.push(&mut self.cells.corrections);
        }
        values
    }

    fn correct_words(&mut self, example: &Example, weight: f32) {
        let Self { frame, row, rates, .. } = self;
        let classes = frame.classes();
        row.scores[example.class] -= rates.margin;
        if slopes(&row.scores[..classes], example.class, weight, &mut row.slopes[..classes])
            > 1.0 - NEGLIGIBLE
        {
            return;
        }
        for slope in &mut row.slopes {
            if slope.abs() < NEGLIGIBLE * weight {
                *slope = 0.0;
            }
        }
        for (bag, words) in self.bags.iter_mut().zip(&example.bags) {
            bag.correct(words, example.class, &row.slopes, rates.words, rates.word_damping);
        }
    }

    /// Learns rows that belong together and have not been counted.
    pub fn learn(&mut self, unit: &[Example]) {
        for example in unit {
            self.score(example);
            self.step(example);
        }
        self.count(unit, 1.0);
    }

    /// Learns once more from rows that belong together and have been counted.
    pub fn revisit(&mut self, unit: &[Example]) {
        self.count(unit, -1.0);
        self.learn(unit);
    }
}
