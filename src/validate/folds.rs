//! Which row is validated in which fold.

use std::hash::Hash;

use linfa::{DatasetBase, dataset::AsSingleTargets};
use ndarray::{Array1, ArrayView1, Axis};

use super::{partition::Partition, truth::Truth};
use crate::{
    error::{Error, Result, expect_length, named_variants},
    kernels::{labels::encode, rows::SelectRows},
    math::random::SplitMix,
    tally::Label,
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
    /// Each fold is trained only on the rows before it, as by scikit-learn's `TimeSeriesSplit`: the
    /// rows are cut into `k + 1` blocks, and the first is never validated.
    Time,
    /// Each row is scored and then learned, in the order of the rows or of their times. Every row is
    /// a fold, whatever `k` is, and the first gets the same probability for each class.
    ///
    /// A refined model of a table chooses its bins and tables in a fit, so it is fitted again each
    /// time that the rows have doubled, and learns in between. A refined model has no opinion until it
    /// has met two classes.
    Online,
}

named_variants!(Split, "split": Stratified = "stratified", Interleaved = "interleaved", Contiguous = "contiguous", Time = "time", Online = "online");

/// A plan for cross-validation. Every row is validated once in each repeat, except the earliest
/// rows of [`Split::Time`].
///
/// A weighted row stays whole in one fold, unless the weights are numbers of [`cases`](Self::cases).
///
/// The same plan gives the same folds for the same labels, on every platform and in every release.
/// `K` holds the group or the time of each row, once [`groups`](Self::groups) or
/// [`times`](Self::times) has given them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Folds<K = [usize; 0]> {
    /// `None` for leave-one-out.
    count: Option<usize>,
    split: Split,
    seed: u64,
    pub(super) repeats: usize,
    cases: bool,
    key: Option<Key>,
    keys: K,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Key {
    Group,
    Time,
}

impl Default for Folds {
    fn default() -> Self {
        Self::new(10)
    }
}

/// A training set and its validation set.
type Pair<R, L> = (DatasetBase<R, Array1<L>>, DatasetBase<R, Array1<L>>);

/// A copy of some rows, with their weights and the names of the features.
pub(super) fn select<R: SelectRows, L: Label, T: AsSingleTargets<Elem = L>>(
    dataset: &DatasetBase<R, T>,
    truth: &Truth<L>,
    rows: &[usize],
) -> DatasetBase<R::Owned, Array1<L>> {
    let labels = dataset.targets.as_single_targets().select(Axis(0), rows);
    let mut part = DatasetBase::new(dataset.records.select_rows(rows), labels);
    if !dataset.weights.is_empty() {
        part.weights = rows.iter().map(|&row| truth.weight(row) as f32).collect();
    }
    part.with_feature_names(dataset.feature_names().to_vec())
        .with_target_names(dataset.target_names().to_vec())
}

impl Folds {
    /// `k` stratified folds, shuffled from seed 0. `k` must be from 2 to the number of rows.
    pub fn new(k: usize) -> Self {
        Self {
            count: Some(k),
            split: Split::Stratified,
            seed: 0,
            repeats: 1,
            cases: false,
            key: None,
            keys: [],
        }
    }

    /// A fold for each row, or for each group.
    pub fn leave_one_out() -> Self {
        Self { count: None, ..Self::default() }
    }

    /// Keeps the rows of a group in one fold, given the group of each row. The split then deals
    /// whole groups. Use it where rows come in families, such as the visits of one patient.
    pub fn groups(self, groups: impl IntoIterator<Item: Hash + Eq>) -> Folds<Vec<usize>> {
        let mut codes = foldhash::HashMap::default();
        let code = |group| {
            let next = codes.len();
            *codes.entry(group).or_insert(next)
        };
        Folds { key: Some(Key::Group), ..self.with_keys(groups.into_iter().map(code).collect()) }
    }

    /// [`Split::Time`], or [`Split::Online`] if that is set, given the time of each row.
    /// In the former, rows of one time stay in one fold.
    ///
    /// # Errors
    ///
    /// If a time has no order, as NaN has none.
    pub fn times<T: PartialOrd>(
        self,
        times: impl IntoIterator<Item = T>,
    ) -> Result<Folds<Vec<usize>>> {
        let times: Vec<T> = times.into_iter().collect();
        if let Some(row) = times.iter().position(|time| time.partial_cmp(time).is_none()) {
            return Err(Error::parameter(
                "time",
                format!("that of row {row}"),
                "one that has an order",
            ));
        }
        let mut sorted: Vec<&T> = times.iter().collect();
        sorted.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
        let ranks =
            times.iter().map(|time| sorted.partition_point(|&other| other < time)).collect();
        let split = if self.is_online() { Split::Online } else { Split::Time };
        Ok(Folds { key: Some(Key::Time), split, ..self.with_keys(ranks) })
    }
}

impl<K: AsRef<[usize]>> Folds<K> {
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

    /// Whether a row of weight n stands for n separate cases, as in a contingency table. They may then
    /// fall in different folds, and the weights must be whole.
    pub fn cases(self, cases: bool) -> Self {
        Self { cases, ..self }
    }

    /// The rows that each fold validates, in ascending order, one repeat after another.
    ///
    /// # Errors
    ///
    /// If the folds do not fit the rows.
    pub fn indices<L: Label>(&self, labels: ArrayView1<L>) -> Result<Vec<Vec<usize>>> {
        let partitions = self.borrowed().partitions(&encode(labels).1)?;
        Ok(partitions.iter().flat_map(Partition::folds).map(<[usize]>::to_vec).collect())
    }

    /// The training and validation set of each fold, as linfa datasets for any model. They keep
    /// their feature names and their weights, or have a row for each of the [`cases`](Self::cases). They are
    /// copied one pair at a time.
    ///
    /// # Errors
    ///
    /// If the folds, labels or weights do not fit the rows.
    pub fn datasets<'a, R: SelectRows, L: Label, T: AsSingleTargets<Elem = L>>(
        &self,
        dataset: &'a DatasetBase<R, T>,
    ) -> Result<impl ExactSizeIterator<Item = Pair<R::Owned, L>> + use<'a, K, R, L, T>> {
        let mut truth = Truth::of(dataset)?;
        let partitions = self.borrowed().deal(&mut truth)?;
        let folds: Vec<(usize, usize)> = (0..partitions.len())
            .flat_map(|repeat| (0..partitions[repeat].len()).map(move |fold| (repeat, fold)))
            .collect();
        Ok(folds.into_iter().map(move |(repeat, fold)| {
            let partition = &partitions[repeat];
            (
                select(dataset, &truth, &partition.training(fold)),
                select(dataset, &truth, partition.rows_of(fold..fold + 1)),
            )
        }))
    }

    /// These folds, or at most ten in place of leave-one-out: nested, that would be a sweep for every row.
    #[cfg(feature = "io")]
    pub(crate) fn for_nesting(self, rows: usize) -> Self {
        let split = if self.is_online() { Split::Time } else { self.split };
        let folds = Self { split, ..self };
        let most = folds.borrowed().units(rows).0;
        Self { count: folds.count.or(Some(most.min(10))), ..folds }
    }

    #[cfg(feature = "io")]
    pub(crate) fn is_leave_one_out(&self) -> bool {
        self.count.is_none() && !self.is_online()
    }

    pub(crate) fn is_online(&self) -> bool {
        self.split == Split::Online
    }

    /// The group of each row, if rows have groups.
    pub(super) fn group_keys(&self) -> Option<&[usize]> {
        (self.key == Some(Key::Group)).then_some(self.keys.as_ref())
    }

    pub(crate) fn with_keys<N>(&self, keys: N) -> Folds<N> {
        let &Self { count, split, seed, repeats, cases, key, .. } = self;
        Folds { count, split, seed, repeats, cases, key, keys }
    }

    pub(super) fn borrowed(&self) -> Folds<&[usize]> {
        self.with_keys(self.keys.as_ref())
    }
}

impl Folds<&[usize]> {
    /// The folds within the training rows of one of these folds, given the class of every row.
    pub(super) fn inner(&self, training: &[usize], classes: &[u32]) -> Result<Partition> {
        let keys: Vec<usize> =
            training.iter().filter_map(|&row| self.keys.get(row).copied()).collect();
        let inner = Folds { repeats: 1, ..self.with_keys(&keys[..]) };
        let most = inner.units(training.len()).0;
        let inner = Folds { count: self.count.map(|count| count.min(most).max(2)), ..inner };
        let mut partition = inner
            .partitions(&training.iter().map(|&row| classes[row]).collect::<Vec<_>>())?
            .remove(0);
        partition.renumber(training);
        Ok(partition)
    }

    /// A partition for each repeat. A row of several cases is dealt as often as its weight says, and
    /// `truth` then gets the weight of one copy.
    pub(super) fn deal<L: Label>(&self, truth: &mut Truth<L>) -> Result<Vec<Partition>> {
        self.expect_a_key_for_each(truth.ids.len())?;
        let mut partitions = match if self.cases { truth.copies()? } else { None } {
            None => self.partitions(&truth.ids)?,
            Some(copies) => {
                let keys: Vec<usize> =
                    copies.iter().filter_map(|&row| self.keys.get(row).copied()).collect();
                let classes: Vec<u32> = copies.iter().map(|&row| truth.ids[row]).collect();
                let mut partitions = self.with_keys(&keys[..]).partitions(&classes)?;
                for partition in &mut partitions {
                    partition.renumber(&copies);
                }
                partitions
            }
        };
        for partition in &mut partitions {
            partition.groups = self.group_keys().map(<[usize]>::to_vec);
        }
        Ok(partitions)
    }

    fn expect_a_key_for_each(&self, rows: usize) -> Result<()> {
        match self.key {
            Some(Key::Group) => expect_length("groups", rows, self.keys.len()),
            Some(Key::Time) => expect_length("times", rows, self.keys.len()),
            None => Ok(()),
        }
    }

    /// The rows of each group, in the order of their first rows.
    fn members(&self) -> Vec<Vec<usize>> {
        let mut groups = vec![Vec::new(); self.keys.iter().max().map_or(0, |last| last + 1)];
        for (row, &group) in self.keys.iter().enumerate() {
            groups[group].push(row);
        }
        groups.retain(|group| !group.is_empty());
        groups
    }

    /// The most folds that there can be, and what they are dealt.
    fn units(&self, rows: usize) -> (usize, &'static str) {
        match (self.key, self.split) {
            (Some(Key::Group), _) => (self.members().len(), "groups"),
            (_, Split::Time) => (rows.saturating_sub(1), "rows after the first"),
            _ => (rows, "rows"),
        }
    }

    /// The number of folds, if the plan fits so many rows.
    fn checked_count(&self, rows: usize) -> Result<usize> {
        let is_in_time = matches!(self.split, Split::Time | Split::Online);
        if rows == 0 {
            return Err(Error::NoRows);
        }
        self.expect_a_key_for_each(rows)?;
        if let Some(key) = self.key
            && is_in_time != (key == Key::Time)
        {
            return Err(Error::parameter(
                "split",
                self.split,
                if is_in_time {
                    "another, since groups cannot be split by time"
                } else {
                    "time, since the rows are ordered"
                },
            ));
        }
        let (most, units) = self.units(rows);
        let count = self.count.filter(|_| !self.is_online()).unwrap_or(most);
        if count < 2 || count > most {
            return Err(Error::parameter(
                "number of folds",
                count,
                format!("at least 2 and at most the {most} {units}"),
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
        Ok(count)
    }

    /// A partition for each repeat, given the class of each row.
    pub(super) fn partitions(&self, classes: &[u32]) -> Result<Vec<Partition>> {
        let rows = classes.len();
        let count = self.checked_count(rows)?;
        if self.is_online() {
            return Ok(vec![Partition::online(rows, self.keys)]);
        }
        let is_in_time = self.split == Split::Time;
        let mut random = SplitMix(self.seed);
        let groups = self.members();
        let partition = |_| match (self.key, self.count) {
            (Some(Key::Time), _) => Partition::in_time(self.keys, count),
            (Some(Key::Group), _) => {
                Partition::of_groups(&groups, classes, count, self.split, &mut random)
            }
            _ if is_in_time => Partition::in_time(&(0..rows).collect::<Vec<_>>(), count),
            (_, None) => Partition::new((0..rows).collect(), None),
            _ => Partition::of_rows(classes, count, self.split, &mut random),
        };
        let partitions: Vec<Partition> = (0..self.repeats).map(partition).collect();
        if partitions[0].rows.is_empty() {
            return Err(Error::parameter(
                "times",
                "nearly all the same",
                "some that are later than others",
            ));
        }
        Ok(partitions)
    }
}

impl<K> std::fmt::Display for Folds<K> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { count, split, seed, repeats, .. } = self;
        match count {
            _ if *split == Split::Online => f.write_str("online"),
            Some(count) => write!(f, "{count}, split {split}, seed {seed}, repeats {repeats}"),
            None => f.write_str("leave-one-out"),
        }
    }
}
