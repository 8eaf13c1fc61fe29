//! `learn`: steps that leave the model sound whatever the order of the rows, and corrections that stick.

use super::{Learner, softmax_gradient};
use crate::refine::{examples::Example, push::meet_row};

/// The most that the gradients may add up to in favour of one class. Words take the longer steps.
const BOUND_OF_TABLES: f32 = 3.0;
const BOUND_OF_WORDS: f32 = 1.5;
/// A text that is still wrong raises its own words by this length, up to so many times.
const MEND: f32 = 2.0;
const MOST_MENDS: usize = 8;

impl Learner<'_> {
    /// Learns rows that belong together and have not been counted.
    pub fn learn(&mut self, unit: &[Example]) {
        let mut mistakes = Vec::new();
        for example in unit {
            self.score(example);
            if !self.bags.is_empty() && self.lead(example.class) <= 0.0 {
                mistakes.push(example);
            }
            self.step_within_bound(example);
        }
        self.count_fields(unit, 1.0);
        self.learned.tables.count(unit);
        mistakes.into_iter().for_each(|example| self.mend(example));
    }

    /// How far a class is ahead of all others in the row that was scored last.
    fn lead(&self, class: usize) -> f32 {
        let others = self.scores.iter().enumerate().filter(|&(other, _)| other != class);
        self.scores[class] - others.map(|(_, &score)| score).fold(f32::MIN, f32::max)
    }

    fn step_within_bound(&mut self, example: &Example) {
        let weight = self.relative_weight(example);
        meet_row(&mut self.learned.pushes, example.class, weight, &self.class_weights);
        let (bound, margin) = if self.bags.is_empty() {
            (BOUND_OF_TABLES, 0.0)
        } else {
            (BOUND_OF_WORDS, self.rates.margin)
        };
        self.changed.copy_from_slice(&self.scores);
        self.changed[example.class] -= margin;
        let own = softmax_gradient(&self.changed, example.class, 1.0, &mut self.gradients);
        let of_others = self.class_rows.iter().sum::<f64>() - self.class_rows[example.class];
        let room = self.learned.pushes[example.class].room((1.0 - own) / bound, of_others as f32);
        let rows = weight.min(room);
        if rows == 0.0 {
            return;
        }
        for (push, gradient) in self.learned.pushes.iter_mut().zip(&self.gradients) {
            push.add(-rows * gradient / bound);
        }
        self.step(example, rows / weight);
    }

    /// Makes the answer for a counted text right, as far as the words can that no other class has. No row
    /// of the others moves by that, so it needs no bound.
    fn mend(&mut self, example: &Example) {
        for _ in 0..MOST_MENDS {
            self.score(example);
            if self.lead(example.class) > 0.0 {
                break;
            }
            for (bag, words) in self.bags.iter_mut().zip(&example.bags) {
                bag.raise_own_words(words, example.class, self.learned.trust * MEND);
            }
        }
    }
}
