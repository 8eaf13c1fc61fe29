//! The ways to deal rows to folds.

use std::{cmp::Reverse, ops::Range};

use super::Split;
use crate::math::random::SplitMix;

/// Rows grouped by fold.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Partition {
    pub rows: Vec<usize>,
    /// Where each fold starts in `rows`, and where the last ends. `None` if each row is a fold.
    pub starts: Option<Vec<usize>>,
    /// In a split by time, the rows before the first fold. No fold then trains on a later one.
    pub earliest: Option<Vec<usize>>,
    /// The group of each row of the dataset, if groups were dealt.
    pub groups: Option<Vec<usize>>,
}

/// Where each of `count` nearly equal blocks starts, and where the last ends.
fn even_starts(items: usize, count: usize) -> Vec<usize> {
    (0..=count).map(|fold| fold * (items / count) + fold.min(items % count)).collect()
}

impl Partition {
    pub fn new(rows: Vec<usize>, starts: Option<Vec<usize>>) -> Self {
        Self { rows, starts, earliest: None, groups: None }
    }

    fn of_folds(mut folds: Vec<Vec<usize>>) -> Self {
        folds.retain(|fold| !fold.is_empty());
        let mut starts = vec![0];
        for fold in &mut folds {
            fold.sort_unstable();
            starts.push(starts[starts.len() - 1] + fold.len());
        }
        Self::new(folds.concat(), Some(starts))
    }

    pub fn of_rows(classes: &[u32], count: usize, split: Split, random: &mut SplitMix) -> Self {
        let mut order: Vec<usize> = (0..classes.len()).collect();
        match split {
            Split::Contiguous => return Self::new(order, Some(even_starts(classes.len(), count))),
            Split::Stratified => {
                random.shuffle(&mut order);
                order.sort_by_key(|&row| classes[row]);
            }
            _ => {}
        }
        Self::of_folds(
            (0..count).map(|fold| order[fold..].iter().copied().step_by(count).collect()).collect(),
        )
    }

    /// `groups` holds the rows of each group, in the order of their first rows.
    pub fn of_groups(
        groups: &[Vec<usize>],
        classes: &[u32],
        count: usize,
        split: Split,
        random: &mut SplitMix,
    ) -> Self {
        let mut folds = vec![Vec::new(); count];
        if split != Split::Stratified || count == groups.len() {
            let starts = even_starts(groups.len(), count);
            for (at, group) in groups.iter().enumerate() {
                let fold = if split == Split::Interleaved {
                    at % count
                } else {
                    starts.partition_point(|&start| start <= at) - 1
                };
                folds[fold].extend(group);
            }
            return Self::of_folds(folds);
        }
        let mut order: Vec<usize> = (0..groups.len()).collect();
        random.shuffle(&mut order);
        order.sort_by_key(|&group| Reverse(groups[group].len()));
        // Each group goes to the fold that has least of its classes; the largest go first.
        let mut held = std::collections::BTreeMap::<u32, Vec<usize>>::new();
        for group in order.into_iter().map(|group| &groups[group]) {
            let mut crowding = vec![0; count];
            for counts in group.iter().filter_map(|&row| held.get(&classes[row])) {
                for (sum, count) in crowding.iter_mut().zip(counts) {
                    *sum += count;
                }
            }
            let fold =
                (0..count).min_by_key(|&fold| (crowding[fold], folds[fold].len())).unwrap_or(0);
            for &row in group.iter() {
                held.entry(classes[row]).or_insert_with(|| vec![0; count])[fold] += 1;
            }
            folds[fold].extend(group);
        }
        Self::of_folds(folds)
    }

    /// `count` equal blocks at the end. A block that would start among equal times starts before them.
    pub fn in_time(times: &[usize], count: usize) -> Self {
        let mut order: Vec<usize> = (0..times.len()).collect();
        order.sort_by_key(|&row| times[row]);
        let size = times.len() / (count + 1);
        let start = |fold: usize| {
            let time = times[order[times.len() - (count - fold) * size]];
            order.partition_point(|&row| times[row] < time)
        };
        let starts: Vec<usize> =
            (0..count).map(start).filter(|&start| start > 0).chain([times.len()]).collect();
        let folds = starts.windows(2).map(|ends| order[ends[0]..ends[1]].to_vec()).collect();
        Self { earliest: Some(order[..starts[0]].to_vec()), ..Self::of_folds(folds) }
    }

    /// A fold for each row, in the order of the `times`, if there are any.
    pub fn online(rows: usize, times: &[usize]) -> Self {
        let mut order: Vec<usize> = (0..rows).collect();
        order.sort_by_key(|&row| times.get(row));
        Self { earliest: Some(Vec::new()), ..Self::new(order, None) }
    }

    /// Takes each row for an index into `rows`.
    pub fn renumber(&mut self, rows: &[usize]) {
        for row in self.rows.iter_mut().chain(self.earliest.iter_mut().flatten()) {
            *row = rows[*row];
        }
    }

    pub fn is_online(&self) -> bool {
        self.starts.is_none() && self.earliest.is_some()
    }

    pub fn len(&self) -> usize {
        self.starts.as_ref().map_or(self.rows.len(), |starts| starts.len() - 1)
    }

    pub fn rows_of(&self, folds: Range<usize>) -> &[usize] {
        &self.rows[self
            .starts
            .as_ref()
            .map_or(folds.clone(), |starts| starts[folds.start]..starts[folds.end])]
    }

    /// For each of `rows`, what it was held out with: its group, its period, or nothing else.
    pub fn units(&self) -> Vec<usize> {
        if let Some(groups) = &self.groups {
            return self.rows.iter().map(|&row| groups[row]).collect();
        }
        if self.earliest.is_none() {
            return (0..self.rows.len()).collect();
        }
        self.folds()
            .enumerate()
            .flat_map(|(fold, rows)| std::iter::repeat_n(fold, rows.len()))
            .collect()
    }

    pub fn folds(&self) -> impl Iterator<Item = &[usize]> {
        (0..self.len()).map(|fold| self.rows_of(fold..fold + 1))
    }

    /// The training rows of a fold, in ascending order.
    pub fn training(&self, fold: usize) -> Vec<usize> {
        let others = self.earliest.as_deref().unwrap_or(self.rows_of(fold + 1..self.len()));
        let mut training = [self.rows_of(0..fold), others].concat();
        training.sort();
        training
    }

    /// The training rows of each fold, and its own.
    pub fn splits(&self) -> impl Iterator<Item = (Vec<usize>, &[usize])> {
        self.folds().enumerate().map(|(fold, rows)| (self.training(fold), rows))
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
        for rows in self.earliest.iter_mut().chain([&mut self.rows]) {
            rows.retain(|&row| keep(row));
        }
    }
}
