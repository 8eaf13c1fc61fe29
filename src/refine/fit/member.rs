//! One member of a fit. Its held-out rows reach no count and no choice of tables, and say when
//! steps have stopped helping.

use super::crossings::Residuals;
use crate::{
    error::Result,
    fields::Field,
    refine::{
        Progress,
        coding::{Coding, Side},
        examples::Example,
        learned::{Learned, TableTerm},
        step::{Learner, Rates, slopes},
    },
};

/// The model after a round is the mean of so many moments in it, which is steadier than the last.
const MOMENTS: usize = 4;
/// A round is idle, and a kind of tables is not kept, unless the held-out loss falls by this share.
const LEAST_GAIN: f64 = 0.002;
const MOST_IDLE: usize = 2;
/// What the rates are multiplied by after a round that helped, and after one that is taken back.
const GROWTH: f32 = 1.3;
const SHRINKAGE: f32 = 0.3;
const FASTEST_PACE: f32 = 8.0;
const ROUNDS_FOR_WEIGHTS: usize = 5;
const ROUNDS_FOR_CORRECTIONS: usize = 20;
/// The units in a round for the weights, which are few. Their rate is shared as that of cells is.
const UNITS_FOR_WEIGHTS: usize = 1 << 13;
const RATE_OF_WEIGHTS: f32 = 0.3;
/// The ridge penalty on the weights, in rows.
const PENALTY: f32 = 5.0;
/// Up to so many rows × tables, the cells of each row are kept and not found again in every round.
const MOST_KEPT_SLOTS: usize = 1 << 24;

pub struct Member<'a> {
    pub fields: &'a [Field],
    pub training: Vec<&'a [Example]>,
    pub held_out: Vec<&'a [Example]>,
}

/// A model, and its log loss on the held-out rows.
struct Judged {
    learned: Learned,
    loss: f64,
}

pub fn log_loss(example: &Example, scores: &[f32], buffer: &mut Vec<f32>) -> f64 {
    buffer.resize(scores.len(), 0.0);
    -example.weight * f64::from(slopes(scores, example.class, 1.0, buffer).max(1e-7).ln())
}

fn set_values(learner: &mut Learner, mut values: &[f32]) {
    for own in learner.moving_values() {
        own.copy_from_slice(values.split_off(..own.len()).unwrap_or_default());
    }
}

/// Makes rounds of steps for as long as the held-out rows gain by it, and returns their loss. A round
/// that does harm is taken back, and the steps get shorter. `steps` takes the next part of a round.
fn descend(
    learner: &mut Learner,
    rounds: usize,
    progress: &Progress,
    mut steps: impl FnMut(&mut Learner),
    loss: impl Fn(&mut Learner) -> f64,
) -> Result<f64> {
    let mut best = learner.moving_values().concat();
    let mut least_loss = loss(learner);

    let mut idle = 0;
    let mut done = 0;
    while done < rounds && idle < MOST_IDLE {
        let mut mean = vec![0.0; best.len()];
        for _ in 0..MOMENTS {
            steps(learner);
            let mut rest = &mut mean[..];
            for values in learner.moving_values() {
                for (mean, value) in
                    rest.split_off_mut(..values.len()).unwrap_or_default().iter_mut().zip(values)
                {
                    *mean += *value / MOMENTS as f32;
                }
            }
            progress.advance(1.0 / (rounds * MOMENTS) as f64)?;
        }
        done += 1;
        set_values(learner, &mean);
        let new_loss = loss(learner);
        idle = if new_loss < least_loss * (1.0 - LEAST_GAIN) { 0 } else { idle + 1 };
        let factor = if new_loss <= least_loss { GROWTH } else { SHRINKAGE };
        if new_loss <= least_loss {
            least_loss = new_loss;
            best = mean;
        } else {
            set_values(learner, &best);
        }
        learner.rates.cells = (learner.rates.cells * factor).min(FASTEST_PACE);
        learner.rates.table_weights *= factor.min(1.0);
    }

    progress.advance((rounds - done) as f64 / rounds as f64)?;
    Ok(least_loss)
}

impl Member<'_> {
    /// Adds the tables of columns, of pairs and of triples, for as long as each kind helps.
    pub fn fit(
        &self,
        blank: &Learned,
        has_crossings: bool,
        progress: &Progress,
    ) -> Result<Learned> {
        let progress = progress.part(1.0 / 3.0);
        let mut best = self.grow(blank, singles(blank), &progress)?;
        for choose in [Residuals::pairs, Residuals::triples] {
            let mut tables = Vec::new();
            if has_crossings {
                let residuals =
                    Residuals::new(blank, &mut self.learner(&best.learned), &self.training);
                tables = choose(&residuals, &best.learned);
            }
            if tables.is_empty() {
                progress.advance(1.0)?;
                continue;
            }
            let grown = self.grow(&best.learned, tables, &progress)?;
            if grown.loss < best.loss * (1.0 - LEAST_GAIN) {
                best = grown;
            }
        }
        Ok(best.learned)
    }

    fn learner(&self, learned: &Learned) -> Learner {
        let mut learner = Learner::new(learned, self.fields);
        for example in self.held_out.iter().copied().flatten() {
            learner.count_fields(example, -1.0);
        }
        learner
    }

    /// The model with more tables: counted, weighed, and then corrected.
    fn grow(
        &self,
        learned: &Learned,
        tables: Vec<Vec<Side>>,
        progress: &Progress,
    ) -> Result<Judged> {
        let new = |sides| TableTerm::new(&learned.columns, sides, learned.classes());
        let only_new = Learned {
            tables: tables.into_iter().map(new).collect(),
            bags: Vec::new(),
            ..learned.clone()
        };
        let mut counter = Learner::new(&only_new, self.fields);
        for example in self.training.iter().copied().flatten() {
            counter.count_cells(example, 1.0);
        }
        let mut grown = learned.clone();
        grown.tables.append(&mut counter.learned().tables);
        // Corrections remember their rows, so beside them the new weights would learn too little.
        for table in &mut grown.tables {
            table.corrections.fill(0.0);
            table.squares.fill(0.0);
        }

        let progress = progress.part(0.5);
        let mut learner = self.learner(&grown);
        self.weigh(&mut learner, grown.tables.len(), &progress)?;
        let loss = self.correct(&mut learner, grown.tables.len(), &progress)?;
        Ok(Judged { learned: Learned { pace: learner.rates.cells, ..learner.learned() }, loss })
    }

    fn weigh(&self, learner: &mut Learner, tables: usize, progress: &Progress) -> Result<f64> {
        let table_weights = RATE_OF_WEIGHTS / (tables as f32).sqrt();
        let decay = PENALTY / self.training.len() as f32;
        learner.rates = Rates { cells: 0.0, words: 0.0, table_weights, decay, ..Rates::USUAL };
        let round = self.training.len().min(UNITS_FOR_WEIGHTS);
        let mut next = self.training.iter().cycle();
        let steps = |learner: &mut Learner| {
            for unit in next.by_ref().take(round.div_ceil(MOMENTS)) {
                learner.revisit(unit);
            }
        };
        let loss = |learner: &mut Learner| {
            let mut buffer = Vec::new();
            let examples = self.held_out.iter().take(round.div_ceil(2)).copied().flatten();
            examples.map(|example| log_loss(example, learner.score(example), &mut buffer)).sum()
        };
        descend(learner, ROUNDS_FOR_WEIGHTS, progress, steps, loss)
    }

    /// The weights rest meanwhile, so what the counts say of each row is worked out once.
    fn correct(&self, learner: &mut Learner, tables: usize, progress: &Progress) -> Result<f64> {
        learner.rates = Rates { table_weights: 0.0, bag_weights: 0.0, words: 0.0, ..Rates::USUAL };
        let rows: usize = self.training.iter().chain(&self.held_out).map(|unit| unit.len()).sum();
        let keeps_slots = rows * tables <= MOST_KEPT_SLOTS;
        let mut training = Vec::new();
        for unit in &self.training {
            learner.count(unit, -1.0);
            training.extend(unit.iter().map(|example| learner.settle(example, keeps_slots)));
            learner.count(unit, 1.0);
        }
        let held_out = self.held_out.iter().copied().flatten();
        let held_out: Vec<_> =
            held_out.map(|example| learner.settle(example, keeps_slots)).collect();

        let mut next = training.iter().cycle();
        let steps = |learner: &mut Learner| {
            for row in next.by_ref().take(training.len().div_ceil(MOMENTS)) {
                learner.score_settled(row);
                learner.step(row.example);
            }
        };
        let loss = |learner: &mut Learner| {
            let mut buffer = Vec::new();
            let mut sum = 0.0;
            for row in &held_out {
                sum += log_loss(row.example, learner.score_settled(row), &mut buffer);
            }
            sum
        };
        descend(learner, ROUNDS_FOR_CORRECTIONS, progress, steps, loss)
    }
}

/// A table for each column at each of its levels. Categories need no groups but for crossing.
fn singles(learned: &Learned) -> Vec<Vec<Side>> {
    let mut tables = Vec::new();
    for (column, coded) in learned.columns.iter().enumerate() {
        let is_number = matches!(coded.coding, Coding::Cuts(_));
        let coarsest = if is_number { 0 } else { coded.finest() };
        tables.extend((coarsest..=coded.finest()).map(|level| vec![Side { column, level }]));
    }
    tables
}
