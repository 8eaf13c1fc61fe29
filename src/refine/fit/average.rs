//! The mean of several models of the same columns and words, which is steadier than any one.

use crate::refine::learned::{Adaptive, Learned};

/// A table that only some of the models have counts as 0 in the others.
#[derive(Default)]
pub struct Mean {
    sum: Option<Learned>,
    models: usize,
}

fn add(sums: &mut [f32], more: &[f32]) {
    for (sum, more) in sums.iter_mut().zip(more) {
        *sum += more;
    }
}

fn add_adaptive(sums: &mut [Adaptive], more: &[Adaptive]) {
    for (sum, more) in sums.iter_mut().zip(more) {
        sum.value += more.value;
        sum.squares += more.squares;
    }
}

impl Mean {
    /// A table keeps the counts of the first model that has it.
    pub fn add(&mut self, learned: Learned) {
        self.models += 1;
        let Some(sum) = &mut self.sum else {
            self.sum = Some(learned);
            return;
        };
        sum.pace += learned.pace;
        add_adaptive(&mut sum.intercepts, &learned.intercepts);
        for (index, table) in learned.tables.into_iter().enumerate() {
            let same_place = sum
                .tables
                .get(index)
                .is_some_and(|ours| ours.sides == table.sides)
                .then_some(index);
            match same_place
                .or_else(|| sum.tables.iter().position(|ours| ours.sides == table.sides))
            {
                None => sum.tables.push(table),
                Some(place) => {
                    let ours = &mut sum.tables[place];
                    add_adaptive(std::slice::from_mut(&mut ours.weight), &[table.weight]);
                    add(&mut ours.corrections, &table.corrections);
                    add(&mut ours.squares, &table.squares);
                }
            }
        }
        for (ours, bag) in sum.bags.iter_mut().zip(&learned.bags) {
            add_adaptive(&mut ours.weights, &bag.weights);
            add(&mut ours.corrections, &bag.corrections);
            add(&mut ours.squares, &bag.squares);
        }
    }

    pub fn finish(self) -> Learned {
        let mut mean = self.sum.expect("a model has been added");
        let models = self.models as f32;
        mean.pace /= models;
        mean.map_numbers(|value| value / models, |squares| squares / models);
        mean
    }
}

impl Learned {
    /// Without the digits that are far below the noise, which keeps a saved model short.
    pub(in crate::refine) fn rounded(mut self) -> Self {
        let two_digits = |squares: f32| {
            let unit = 10_f64.powi(f64::from(squares.max(1e-4)).log10().floor() as i32 - 1);
            ((f64::from(squares) / unit).round() * unit) as f32
        };
        self.map_numbers(|value| (value * 1e4).round() / 1e4 + 0.0, two_digits);
        self
    }
    /// Changes every intercept, weight and correction by `value`, and their sums of squares by `squares`.
    pub(in crate::refine) fn map_numbers(
        &mut self,
        value: impl Fn(f32) -> f32,
        squares: impl Fn(f32) -> f32,
    ) {
        let map = |weights: &mut [Adaptive], corrections: &mut [f32], sums: &mut [f32]| {
            for weight in weights {
                *weight = Adaptive { value: value(weight.value), squares: squares(weight.squares) };
            }
            for correction in corrections {
                *correction = value(*correction);
            }
            for sum in sums {
                *sum = squares(*sum);
            }
        };
        map(&mut self.intercepts, &mut [], &mut []);
        for table in &mut self.tables {
            map(
                std::slice::from_mut(&mut table.weight),
                &mut table.corrections,
                &mut table.squares,
            );
        }
        for bag in &mut self.bags {
            map(&mut bag.weights, &mut bag.corrections, &mut bag.squares);
        }
    }
}
