//! The labels and weights that predictions are held against.

use linfa::{
    DatasetBase,
    dataset::{AsSingleTargets, Records},
};

use crate::{
    error::{Error, Result, expect_length},
    kernels::labels::{add_class_weights, encode},
    tally::{Label, sample_weights},
};

/// The class and weight of each row of a dataset.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Truth<L> {
    pub classes: Vec<L>,
    pub ids: Vec<u32>,
    pub weights: Option<Vec<f32>>,
}

impl<L> Truth<L> {
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| f64::from(weights[row]))
    }
}

impl<L: Label> Truth<L> {
    pub fn of<R: Records, T: AsSingleTargets<Elem = L>>(
        dataset: &DatasetBase<R, T>,
    ) -> Result<Self> {
        let labels = dataset.targets.as_single_targets();
        expect_length("labels", dataset.records.nsamples(), labels.len())?;
        let (classes, ids) = encode(labels);
        Ok(Self {
            classes,
            ids,
            weights: sample_weights(dataset)?.map(|weights| weights.into_owned()),
        })
    }

    /// Renumbers the rows for other classes. A row whose class is gone gets the first.
    pub fn set_classes(&mut self, classes: Vec<L>) {
        let new: Vec<u32> = self
            .classes
            .iter()
            .map(|class| classes.binary_search(class).unwrap_or(0) as u32)
            .collect();
        for id in &mut self.ids {
            *id = new[*id as usize];
        }
        self.classes = classes;
    }

    pub fn class_weights(&self) -> Vec<f64> {
        let mut weights = vec![0.0; self.classes.len()];
        add_class_weights(&mut weights, &self.ids, self.weights.as_deref());
        weights
    }

    pub fn has_whole_weights(&self) -> bool {
        self.weights
            .as_ref()
            .is_some_and(|weights| weights.iter().all(|weight| weight.fract() == 0.0))
    }

    /// If there are weights: each row as often as its weight says. The weights then become those of one
    /// copy, which is 1 unless the copies would be too many.
    pub(super) fn copies(&mut self) -> Result<Option<Vec<usize>>> {
        const MOST_COPIES: usize = 1 << 22;
        let Some(weights) = &mut self.weights else { return Ok(None) };
        if let Some(row) = weights.iter().position(|weight| weight.fract() != 0.0) {
            let value = format!("{} in row {row}", weights[row]);
            return Err(Error::parameter("number of cases", value, "a whole one"));
        }
        let total: f64 = weights.iter().copied().map(f64::from).sum();
        let for_a_unit = (MOST_COPIES.max(weights.len()) as f64 / total).min(1.0);
        let mut copies = Vec::new();
        for (row, weight) in weights.iter_mut().enumerate() {
            let count = (f64::from(*weight) * for_a_unit).ceil();
            copies.extend(std::iter::repeat_n(row, count as usize));
            *weight /= count.max(1.0) as f32;
        }
        Ok(Some(copies))
    }

    pub fn drop_weightless_classes(&mut self) {
        let mut has_weight = vec![false; self.classes.len()];
        for row in 0..self.ids.len() {
            has_weight[self.ids[row] as usize] |= self.weight(row) > 0.0;
        }
        let kept = self.classes.iter().zip(has_weight).filter(|(_, has_weight)| *has_weight);
        self.set_classes(kept.map(|(class, _)| class.clone()).collect());
    }
}
