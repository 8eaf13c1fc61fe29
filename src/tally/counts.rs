//! Statistics per class, for classes known only by their index.

use crate::{
    engine::{
        Engine, Fault, Join, LabelledRows, Plan, Smoothing, Source, Statistics, Suspect, Union,
    },
    math::subtract::{check_count, subtract},
};

#[derive(Clone, Debug, PartialEq)]
pub struct Counts<F: Engine> {
    /// The weight of the rows of each class.
    pub weights: Vec<f64>,
    pub width: usize,
    pub stats: F::Stats,
}

impl<F: Engine> Counts<F> {
    pub fn empty(family: &F, classes: usize, width: usize) -> Self {
        Self { weights: vec![0.0; classes], width, stats: family.empty(classes, width) }
    }

    pub fn observe(&mut self, family: &F, batch: LabelledRows) -> Suspect {
        add_class_weights(&mut self.weights, batch.classes, batch.weights);
        family.observe(&mut self.stats, batch)
    }

    /// Merges counts of other classes and columns, in place if the statistics can.
    pub fn absorb(&mut self, other: &Self, classes: &Union, columns: &Union) {
        let is_aligned = |union: &Union| union.added.is_empty() && union.theirs.len() == union.len;
        if is_aligned(classes) && is_aligned(columns) {
            crate::math::sums::add(&mut self.weights, &other.weights);
            self.stats.merge(&other.stats);
            return;
        }
        classes.make_room(&mut self.weights);
        let mut theirs = vec![0.0; classes.len];
        for (&class, &weight) in classes.theirs.iter().zip(&other.weights) {
            theirs[class] = weight;
        }
        self.stats
            .absorb(&other.stats, &Join { classes, columns, weights: [&self.weights, &theirs] });
        crate::math::sums::add(&mut self.weights, &theirs);
        self.width = columns.len;
    }

    /// After an error `self` is to be thrown away.
    pub fn remove(&mut self, other: &Self) -> Result<(), Fault> {
        for (class, (ours, &theirs)) in self.weights.iter_mut().zip(&other.weights).enumerate() {
            subtract(ours, theirs).map_err(|flaw| Fault::Cell { flaw, class, column: None })?;
        }
        self.stats.remove(&other.stats)
    }

    pub fn verify(&self, family: &F) -> Result<(), Fault> {
        let mut total = 0.0;
        for (class, &weight) in self.weights.iter().enumerate() {
            total += weight;
            check_count(weight, f64::MAX)
                .and(check_count(total, f64::MAX))
                .map_err(|flaw| Fault::Cell { flaw, class, column: None })?;
        }
        family.verify(&self.stats, &self.weights, self.width)
    }

    /// See [`Plan`].
    pub fn rearrange(&self, classes: &[Option<usize>], columns: Option<&[Option<usize>]>) -> Self {
        let weights: Vec<f64> =
            classes.iter().map(|class| class.map_or(0.0, |class| self.weights[class])).collect();
        let stats = self.stats.rearrange(&Plan { classes, columns, weights: &weights });
        Self { weights, width: columns.map_or(self.width, <[_]>::len), stats }
    }

    /// The classes that have rows, and the counts of those alone if there are others.
    pub fn populated(&self) -> (Vec<usize>, Option<Self>) {
        let classes: Vec<usize> =
            (0..self.weights.len()).filter(|&class| self.weights[class] > 0.0).collect();
        let only_those =
            || self.rearrange(&classes.iter().copied().map(Some).collect::<Vec<_>>(), None);
        let counts = (classes.len() < self.weights.len()).then(only_those);
        (classes, counts)
    }

    pub fn source<'a>(
        &'a self,
        smoothing: Smoothing,
        kept: Option<&'a [bool]>,
    ) -> Source<'a, F::Stats> {
        Source { stats: &self.stats, weights: &self.weights, width: self.width, smoothing, kept }
    }
}

/// Four interleaved sums a class, so that a run of one class does not wait on a single one.
fn add_class_weights(totals: &mut [f64], classes: &[u32], weights: Option<&[f32]>) {
    if weights.is_none() && totals.len() <= super::labels::FEW_CLASSES {
        for (total, own) in totals.iter_mut().zip(0..) {
            *total += crate::math::sums::count_equal(classes, own);
        }
        return;
    }
    let mut sums = vec![[0.0; 4]; totals.len()];
    match weights {
        None => classes
            .iter()
            .enumerate()
            .for_each(|(row, &class)| sums[class as usize][row % 4] += 1.0),
        Some(weights) => {
            for (row, (&class, &weight)) in classes.iter().zip(weights).enumerate() {
                sums[class as usize][row % 4] += f64::from(weight);
            }
        }
    }
    for (total, sums) in totals.iter_mut().zip(sums) {
        *total += sums.iter().sum::<f64>();
    }
}
