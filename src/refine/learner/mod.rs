//! The step on one row, for the fit of words and, within [bounds](bounded), for `learn`.
//!
//! A row must never meet its own counts. So a new row is **scored, stepped on, and then counted**.
//! A row that has been counted is first taken out again.

mod bounded;

use super::{
    examples::Example,
    learned::Learned,
    words::{BagLearner, LearningRates, ScoredRow},
};
use crate::{kernels::rows::Precision, math::subtract::remainder, tally::Field};

/// A class this improbable moves no word, and a row this sure of its class has nothing to teach them.
const NEGLIGIBLE: f32 = 1e-3;

/// A model while it learns. Its tables change in place, and its bags at the [`finish`](Self::finish).
pub struct Learner<'a> {
    learned: &'a mut Learned,
    bags: Vec<BagLearner>,
    class_weights: Vec<f64>,
    is_late: Vec<bool>,
    pub rates: LearningRates,
    /// Whether steps move the weights of the bags, and the intercepts with them.
    pub trains_weights: bool,
    /// The weight with which the bags still count the row that is left out.
    still_counted: f32,
    /// These are of the row that was scored last.
    codes: Vec<u32>,
    cells: Vec<Option<usize>>,
    of_tables: Vec<f64>,
    class_rows: Vec<f64>,
    scores: Vec<f32>,
    gradients: Vec<f32>,
    /// Room for a changed copy of the scores.
    changed: Vec<f32>,
}

/// Writes the gradient of a row's log loss along each score: the probability of that class, less 1 for
/// the row's own, by the row's weight. Returns the probability of its own class.
pub fn softmax_gradient(scores: &[f32], class: usize, weight: f32, gradients: &mut [f32]) -> f32 {
    let best = scores.iter().copied().fold(f32::MIN, f32::max);
    let mut total = 0.0;
    for (odds, score) in gradients.iter_mut().zip(scores) {
        *odds = if score - best < -20.0 { 0.0 } else { (score - best).exp() };
        total += *odds;
    }
    let own = gradients[class] / total;
    for odds in gradients.iter_mut() {
        *odds *= weight / total;
    }
    gradients[class] -= weight;
    own
}

impl<'a> Learner<'a> {
    /// The counts of classes and words are those of `fields`.
    pub fn new(learned: &'a mut Learned, fields: &[Field]) -> Self {
        let classes = learned.intercepts.len();
        let bag = |bag| BagLearner::new(bag, fields, learned);
        let bags: Vec<BagLearner> = learned.bags.iter().map(bag).collect();
        Self {
            is_late: learned.tables.late_classes(&fields[0].tally.weights),
            learned,
            rates: if bags.iter().any(|bag| bag.is_robinson) {
                LearningRates::OF_MAIL
            } else {
                LearningRates::USUAL
            },
            trains_weights: true,
            bags,
            class_weights: fields[0].tally.weights.to_vec(),
            still_counted: 0.0,
            codes: Vec::new(),
            cells: Vec::new(),
            of_tables: vec![0.0; classes],
            class_rows: vec![0.0; classes],
            scores: vec![0.0; classes],
            gradients: vec![0.0; classes],
            changed: vec![0.0; classes],
        }
    }

    pub fn finish(self) {
        self.bags.iter().zip(&mut self.learned.bags).for_each(|(bag, term)| bag.store(term));
    }

    pub fn balance(&mut self) {
        self.bags.iter_mut().for_each(BagLearner::balance);
    }

    pub fn class_weights(&self) -> &[f64] {
        &self.class_weights
    }

    /// The weight of a row in usual units.
    pub fn relative_weight(&self, example: &Example) -> f32 {
        (example.weight / self.learned.row_weight).min(1e6) as f32
    }

    /// Counts rows in what the fields count too: their classes and words. `times` is 1, or −1 to take
    /// them out.
    pub fn count_fields(&mut self, examples: &[Example], times: f64) {
        for example in examples {
            let weight = times as f32 * self.relative_weight(example);
            for (bag, words) in self.bags.iter_mut().zip(&example.bags) {
                bag.count(words, example.class, weight);
            }
            self.count_class(example, times);
        }
    }

    fn count_class(&mut self, example: &Example, times: f64) {
        let own = &mut self.class_weights[example.class];
        *own = if times < 0.0 { remainder(*own, example.weight) } else { *own + example.weight };
    }

    /// Has `work` score rows that belong together, as if the fields had not counted them.
    pub fn leaving_out(&mut self, unit: &[Example], work: impl FnOnce(&mut Self)) {
        // A bag can pass over the counts of a single row, which is quicker than to change them twice.
        if let [example] = unit {
            self.still_counted = self.relative_weight(example);
            self.count_class(example, -1.0);
            work(self);
            self.count_class(example, 1.0);
            self.still_counted = 0.0;
        } else {
            self.count_fields(unit, -1.0);
            work(self);
            self.count_fields(unit, 1.0);
        }
    }

    /// The score of each class.
    pub fn score(&mut self, example: &Example) -> &[f32] {
        let Learned { tables, row_weight, intercepts, .. } = &*self.learned;
        tables.code(&example.cells, Precision::Double, &mut self.codes);
        self.cells.splice(.., tables.cells(&self.codes));
        tables.score(&self.codes, self.cells.iter().copied(), &mut Vec::new(), &mut self.of_tables);
        // A class without rows needs a share to grow from.
        let least = row_weight / 2.0;
        let total: f64 = self.class_weights.iter().map(|weight| weight.max(least)).sum();
        for (class, weight) in self.class_weights.iter().enumerate() {
            let log_prior = ((weight.max(least) / total) as f32).ln();
            self.class_rows[class] = weight / row_weight;
            self.scores[class] = log_prior + intercepts[class].value + self.of_tables[class] as f32;
        }
        for (bag, words) in self.bags.iter_mut().zip(&example.bags) {
            let row = ScoredRow { words, class: example.class, counted: self.still_counted };
            bag.score(row, &self.class_rows, &mut self.scores);
        }
        &self.scores
    }

    /// The part of the last score that the corrections of words gave each class.
    pub fn of_word_corrections(&self) -> Vec<f32> {
        let of_class = |class: usize| self.bags.iter().map(|bag| bag.corrected[class]).sum();
        (0..self.scores.len()).map(of_class).collect()
    }

    pub fn score_without_priors(&mut self, example: &Example) -> Vec<f64> {
        self.score(example);
        let least = self.learned.row_weight / 2.0;
        let of_classes = self.scores.iter().zip(&self.class_weights);
        of_classes.map(|(&score, weight)| f64::from(score) - weight.max(least).ln()).collect()
    }

    /// Moves the model down the gradient of the loss of the row that was scored last, as if that had a
    /// `share` of its weight. Says whether the words had something to learn from it.
    pub fn step(&mut self, example: &Example, share: f32) -> bool {
        if self.learned.has_columns() && !self.is_late[example.class] {
            self.step_tables(example, f64::from(share) * example.weight);
        }
        if self.bags.is_empty() {
            return false;
        }
        let weight = share * self.relative_weight(example);
        if self.trains_weights {
            self.step_weights(example, weight);
        }
        self.correct_words(example, weight)
    }

    /// The tables only tell the fitted classes apart.
    fn step_tables(&mut self, example: &Example, weight: f64) {
        for (class, score) in self.changed.iter_mut().enumerate() {
            *score = if self.is_late[class] { f32::MIN } else { self.scores[class] };
        }
        softmax_gradient(&self.changed, example.class, 1.0, &mut self.gradients);
        self.learned.tables.step(&self.cells, weight, &self.gradients);
    }

    fn step_weights(&mut self, example: &Example, weight: f32) {
        let own = softmax_gradient(&self.scores, example.class, weight, &mut self.gradients);
        if own >= 1.0 - NEGLIGIBLE {
            return;
        }
        for (intercept, &gradient) in self.learned.intercepts.iter_mut().zip(&self.gradients) {
            intercept.step(gradient, self.rates.intercepts);
        }
        for bag in &mut self.bags {
            let gradients = bag.weight_gradients(&self.gradients);
            for (weight, gradient) in bag.weights.iter_mut().zip(gradients) {
                weight.step_weight(gradient, self.rates.bag_weights);
            }
        }
    }

    fn correct_words(&mut self, example: &Example, weight: f32) -> bool {
        let LearningRates { margin, word_damping, .. } = self.rates;
        let rate = self.learned.trust * self.rates.words;
        self.scores[example.class] -= margin;
        if softmax_gradient(&self.scores, example.class, weight, &mut self.gradients)
            > 1.0 - NEGLIGIBLE
        {
            return false;
        }
        for gradient in &mut self.gradients {
            if gradient.abs() < NEGLIGIBLE * weight {
                *gradient = 0.0;
            }
        }
        for (bag, words) in self.bags.iter_mut().zip(&example.bags) {
            bag.correct(words, example.class, &self.gradients, rate, word_damping);
        }
        true
    }

    /// The fit's step on rows that belong together, and that the fields have counted but the tables have
    /// not. `visit` gets each while they are left out, before any step. Says what [`step`](Self::step) does.
    pub fn revisit(
        &mut self,
        unit: &[Example],
        mut visit: impl FnMut(&mut Self, &Example),
    ) -> bool {
        let mut has_taught = false;
        self.leaving_out(unit, |learner| {
            unit.iter().for_each(|example| visit(learner, example));
            for example in unit {
                learner.score(example);
                has_taught |= learner.step(example, 1.0);
            }
        });
        self.learned.tables.count(unit);
        has_taught
    }
}
