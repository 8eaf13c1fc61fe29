//! Gradient boosting: each round adds a table of what the model so far gets wrong.

use std::ops::Range;

use rayon::prelude::*;

use super::{
    draw::Drawn,
    sample::{CHUNK_ROWS, Sample},
    search::Search,
    settings::{MOST_VALUES, Settings},
    table::{Question, Table, cell_count},
};
use crate::{
    error::Result,
    kernels::{
        residuals::{CellSums, Predicted, padded, update},
        vectors::add_times,
    },
    math::random::SplitMix,
    refine::Progress,
};

const MOST_ROUNDS: usize = 500;
/// The held-out rows are asked after so many rounds, and the fit ends when they have not gained for
/// so many.
const ROUNDS_AT_ONCE: usize = 4;
const PATIENCE: usize = 20;
/// A smaller fall in the log loss of a row is no gain.
const LEAST_GAIN: f64 = 1e-4;
/// The most that one table moves a score. Where the model is sure and wrong, a Newton step is too long.
const LARGEST_VALUE: f32 = 1.0;

/// One of the fits that are averaged.
struct Booster<'a> {
    sample: &'a Sample,
    settings: &'a Settings,
    held_out: Range<usize>,
    /// For each row, with 0 for those that are held out.
    weights: Vec<f32>,
    /// For each row and then each class, padded.
    probabilities: Vec<f32>,
    /// The factor on the chances of the rows that lets about the right number be drawn.
    eagerness: f32,
    random: SplitMix,
    tables: Vec<Table>,
}

impl<'a> Booster<'a> {
    fn new(sample: &'a Sample, settings: &'a Settings, fold: usize, start: &[f32]) -> Self {
        let held_out = sample.folds[fold].clone();
        let mut weights = sample.weights.clone();
        weights[held_out.clone()].fill(0.0);
        Self {
            sample,
            settings,
            held_out,
            weights,
            probabilities: start.to_vec(),
            eagerness: 2.0 * settings.drawn_rows as f32 / sample.rows() as f32,
            random: SplitMix(fold as u64),
            tables: Vec::new(),
        }
    }

    fn predicted(&self) -> Predicted<'_> {
        Predicted {
            stride: padded(self.sample.classes),
            probabilities: &self.probabilities,
            labels: &self.sample.labels,
            weights: &self.weights,
        }
    }

    fn held_out_loss(&self) -> f64 {
        let predicted = self.predicted();
        let loss =
            |row: usize| -self.sample.weights[row] * predicted.probability(row).max(1e-7).ln();
        self.held_out.clone().map(|row| f64::from(loss(row))).sum()
    }

    /// `N` numbers stand for a row in the search, however many the classes are.
    fn search<const N: usize>(&mut self) -> Vec<Question> {
        let mut random = SplitMix(self.random.next());
        let drawn =
            Drawn::<N>::new(self.predicted(), self.sample.classes, self.eagerness, &mut random);
        let shortfall = self.settings.drawn_rows as f32 / (drawn.rows.len() + 1) as f32;
        self.eagerness = (self.eagerness * shortfall.clamp(0.5, 2.0)).min(1e3);
        Search::new(self.sample, &drawn, self.settings, &mut random).questions()
    }

    /// The cell of each row, and the sums over all rows in each cell.
    fn tally(&self, questions: &[Question]) -> (Vec<u32>, CellSums) {
        let mut cells = vec![0; self.sample.rows()];
        let of_chunk = |(chunk, cells): (usize, &mut [u32])| {
            let rows = chunk * CHUNK_ROWS..chunk * CHUNK_ROWS + cells.len();
            for question in questions {
                question.ask(&self.sample.binned[question.column].bins[rows.clone()], cells);
            }
            self.predicted().part(rows).sum_by_cell(cells, cell_count(questions))
        };
        let mut parts: Vec<_> =
            cells.par_chunks_mut(CHUNK_ROWS).enumerate().map(of_chunk).collect();
        let mut sums = parts.swap_remove(0);
        for part in parts {
            add_times(&mut sums.weights, 1.0, &part.weights);
            add_times(&mut sums.derivatives, 1.0, &part.derivatives);
        }
        (cells, sums)
    }

    fn add_table(&mut self) {
        let Settings { lambda, learning_rate, .. } = *self.settings;
        let classes = self.sample.classes;
        let stride = padded(classes);
        let questions = if classes == 2 { self.search::<2>() } else { self.search::<4>() };
        let (cells, sums) = self.tally(&questions);

        let mut values = vec![0.0; sums.weights.len() * classes];
        let mut factors = vec![0.0; sums.weights.len() * stride];
        for (cell, derivatives) in sums.derivatives.chunks(2 * stride).enumerate() {
            let (gradients, hessians) = derivatives.split_at(stride);
            for class in 0..classes {
                let newton_step = gradients[class] / (hessians[class] + lambda);
                let value = (learning_rate * newton_step).clamp(-LARGEST_VALUE, LARGEST_VALUE);
                values[cell * classes + class] = value;
                factors[cell * stride + class] = value.exp();
            }
        }
        let chunks = self.probabilities.par_chunks_mut(CHUNK_ROWS * stride);
        chunks.zip(cells.par_chunks(CHUNK_ROWS)).for_each(|(probabilities, cells)| {
            update(stride, probabilities, &factors, cells);
        });
        self.tables.push(Table { questions, rows: sums.weights, values });
    }
}

/// The tables of the mean of the members, which hold out the last folds and stop together. `start` has
/// the probabilities of the rows before any table, padded.
pub fn fit(
    sample: &Sample,
    start: &[f32],
    settings: &Settings,
    progress: &Progress,
) -> Result<Vec<Table>> {
    if sample.classes < 2 || sample.folds.len() < 2 || sample.varying.is_empty() {
        return progress.advance(1.0).map(|()| Vec::new());
    }
    let folds = (0..sample.folds.len()).rev().take(settings.members);
    let mut members: Vec<Booster> =
        folds.map(|fold| Booster::new(sample, settings, fold, start)).collect();
    let loss = |members: &[Booster]| members.iter().map(Booster::held_out_loss).sum::<f64>();
    let has_room = |members: &[Booster]| {
        let tables = members.iter().flat_map(|member| &member.tables);
        tables.map(|table| table.values.len()).sum::<usize>() < MOST_VALUES
    };
    let mut least_loss = loss(&members);
    let least_gain =
        LEAST_GAIN * members.iter().map(|member| member.held_out.len()).sum::<usize>() as f64;
    let mut best = 0;
    let mut rounds = 0;
    while rounds < MOST_ROUNDS.min(best + PATIENCE) && has_room(&members) {
        members
            .par_iter_mut()
            .for_each(|member| (0..ROUNDS_AT_ONCE).for_each(|_| member.add_table()));
        rounds += ROUNDS_AT_ONCE;
        let new_loss = loss(&members);
        if new_loss < least_loss - least_gain {
            (least_loss, best) = (new_loss, rounds);
        }
        progress.advance(ROUNDS_AT_ONCE as f64 / MOST_ROUNDS as f64)?;
    }
    progress.advance((MOST_ROUNDS - rounds) as f64 / MOST_ROUNDS as f64)?;

    // A mean of members goes on gaining after each of them has begun to learn noise.
    let kept = if members.len() > 1 { 2 * best } else { best };
    let count = members.len() as f32;
    let mut tables: Vec<Table> =
        members.into_iter().flat_map(|member| member.tables.into_iter().take(kept)).collect();
    tables.iter_mut().flat_map(|table| &mut table.values).for_each(|value| *value /= count);
    Ok(tables)
}
