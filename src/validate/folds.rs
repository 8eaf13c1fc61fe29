//! Which row is validated in which fold.

use linfa::{DatasetBase, dataset::AsSingleTargets};
use ndarray::{Array1, ArrayView1, Axis};

use crate::{
    error::{Error, Result, expect_length, named_variants},
    math::random::SplitMix,
    rows::SelectRows,
    tally::{
        Label,
        labels::{encode, sample_weights},
    },
};

/// How rows are dealt to folds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Split {
    /// Shuffled from the seed, with each class spread evenly over the folds.
    #[default]
    Stratified,
    /// Row `i` is in fold `i % k`.
    Interleaved,
    /// Blocks of consecutive rows, the first ones a row longer if need be.
    Contiguous,
}

named_variants!(Split, "split": Stratified = "stratified", Interleaved = "interleaved", Contiguous = "contiguous");

/// A plan for cross-validation. Every row is validated once in each repeat.
///
/// The same plan gives the same folds for the same labels, on every platform and in every release.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Folds {
    /// `None` for leave-one-out.
    count: Option<usize>,
    split: Split,
    seed: u64,
    pub(super) repeats: usize,
}

impl Default for Folds {
    fn default() -> Self {
        Self::new(10)
    }
}

/// A training set and its validation set.
type Pair<R, L> = (DatasetBase<R, Array1<L>>, DatasetBase<R, Array1<L>>);

impl Folds {
    /// `k` stratified folds, shuffled from seed 0. `k` must be from 2 to the number of rows.
    pub fn new(k: usize) -> Self {
        Self { count: Some(k), split: Split::Stratified, seed: 0, repeats: 1 }
    }

    /// A fold for each row.
    pub fn leave_one_out() -> Self {
        Self { count: None, ..Self::default() }
    }

    /// Sets how rows are dealt to folds.
    pub fn split(self, split: Split) -> Self {
        Self { split, ..self }
    }

    /// Sets the seed of the stratified split.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Repeats the stratified split, with a new shuffle each time.
    pub fn repeats(self, repeats: usize) -> Self {
        Self { repeats, ..self }
    }

    /// The rows that each fold validates, in ascending order, one repeat after another.
    pub fn indices<L: Label>(&self, labels: ArrayView1<L>) -> Result<Vec<Vec<usize>>> {
        let partitions = self.partitions(&encode(labels).1)?;
        Ok(partitions.iter().flat_map(Partition::folds).map(<[usize]>::to_vec).collect())
    }

    /// The training and validation set of each fold, as linfa datasets for any model. They keep
    /// their weights and feature names, and are copied one pair at a time.
    pub fn datasets<'a, R: SelectRows, L: Label, T: AsSingleTargets<Elem = L>>(
        &self,
        dataset: &'a DatasetBase<R, T>,
    ) -> Result<impl ExactSizeIterator<Item = Pair<R::Owned, L>> + use<'a, R, L, T>> {
        let rows = dataset.records.nsamples();
        expect_length("labels", rows, dataset.targets.as_single_targets().len())?;
        let weights = sample_weights(dataset)?;
        let select = move |rows: &[usize]| {
            let labels = dataset.targets.as_single_targets().select(Axis(0), rows);
            let mut part = DatasetBase::new(dataset.records.select_rows(rows), labels);
            part.weights =
                weights.iter().flat_map(|weights| rows.iter().map(|&row| weights[row])).collect();
            part.with_feature_names(dataset.feature_names().to_vec())
                .with_target_names(dataset.target_names().to_vec())
        };
        Ok(self.indices(dataset.targets.as_single_targets())?.into_iter().map(move |held_out| {
            let training: Vec<usize> =
                (0..rows).filter(|row| held_out.binary_search(row).is_err()).collect();
            (select(&training), select(&held_out))
        }))
    }

    /// These folds, or ten in place of leave-one-out: nested, that would be a sweep for every row.
    #[cfg(feature = "io")]
    pub(crate) fn for_nesting(self, rows: usize) -> Self {
        Self { count: self.count.or(Some(rows.min(10))), ..self }
    }

    /// The folds within the training rows of one of these folds, given the class of every row.
    pub(super) fn inner(&self, training: &[usize], classes: &[u32]) -> Result<Partition> {
        let inner = Self {
            count: self.count.map(|count| count.min(training.len()).max(2)),
            repeats: 1,
            ..*self
        };
        let mut partition = inner
            .partitions(&training.iter().map(|&row| classes[row]).collect::<Vec<_>>())?
            .remove(0);
        partition.rows.iter_mut().for_each(|row| *row = training[*row]);
        Ok(partition)
    }

    /// A partition for each repeat, given the class of each row.
    pub(super) fn partitions(&self, classes: &[u32]) -> Result<Vec<Partition>> {
        let rows = classes.len();
        let count = self.count.unwrap_or(rows);
        if rows == 0 {
            return Err(Error::NoRows);
        }
        if count < 2 || count > rows {
            return Err(Error::parameter(
                "number of folds",
                count,
                format!("at least 2 and at most the {rows} rows"),
            ));
        }
        if self.repeats == 0
            || (self.repeats > 1 && (self.split != Split::Stratified || self.count.is_none()))
        {
            return Err(Error::parameter(
                "repeats",
                self.repeats,
                "1, or more with stratified folds",
            ));
        }
        if self.count.is_none() {
            return Ok(vec![Partition { rows: (0..rows).collect(), starts: None }]);
        }
        let mut random = SplitMix(self.seed);
        let partition = |_| {
            let mut order: Vec<usize> = (0..rows).collect();
            if self.split == Split::Stratified {
                random.shuffle(&mut order);
                order.sort_by_key(|&row| classes[row]);
            }
            let starts: Vec<usize> =
                (0..=count).map(|fold| fold * (rows / count) + fold.min(rows % count)).collect();
            if self.split != Split::Contiguous {
                order = (0..count)
                    .flat_map(|fold| order[fold..].iter().copied().step_by(count))
                    .collect();
                starts.windows(2).for_each(|ends| order[ends[0]..ends[1]].sort_unstable());
            }
            Partition { rows: order, starts: Some(starts) }
        };
        Ok((0..self.repeats).map(partition).collect())
    }
}

/// Rows grouped by fold.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Partition {
    pub rows: Vec<usize>,
    /// Where each fold starts in `rows`, and where the last ends. `None` if each row is a fold.
    pub starts: Option<Vec<usize>>,
}

impl Partition {
    pub fn len(&self) -> usize {
        self.starts.as_ref().map_or(self.rows.len(), |starts| starts.len() - 1)
    }

    pub fn rows_of(&self, folds: std::ops::Range<usize>) -> &[usize] {
        &self.rows[self
            .starts
            .as_ref()
            .map_or(folds.clone(), |starts| starts[folds.start]..starts[folds.end])]
    }

    pub fn folds(&self) -> impl Iterator<Item = &[usize]> {
        (0..self.len()).map(|fold| self.rows_of(fold..fold + 1))
    }

    /// The training rows of each fold, in ascending order, and its own.
    pub fn splits(&self) -> impl Iterator<Item = (Vec<usize>, &[usize])> {
        (0..self.len()).map(|fold| {
            let mut training = [self.rows_of(0..fold), self.rows_of(fold + 1..self.len())].concat();
            training.sort();
            (training, self.rows_of(fold..fold + 1))
        })
    }

    /// Drops the rows for which `keep` fails, and the folds that this leaves empty.
    pub fn retain(&mut self, keep: impl Fn(usize) -> bool) {
        if let Some(starts) = &mut self.starts {
            let mut kept = vec![0];
            for ends in starts.windows(2) {
                kept.push(
                    kept[kept.len() - 1]
                        + self.rows[ends[0]..ends[1]].iter().filter(|&&row| keep(row)).count(),
                );
            }
            kept.dedup();
            *starts = kept;
        }
        self.rows.retain(|&row| keep(row));
    }
}
