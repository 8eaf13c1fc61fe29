//! Labels and sample weights, as the counting loops want them.

use std::borrow::Cow;

use linfa::{DatasetBase, dataset::Records};
use ndarray::ArrayView1;

use crate::{
    error::{Error, Result, expect_length},
    math::vectorized,
};

/// Up to here, a vectorised pass for each class beats one plain pass for all.
pub const FEW_CLASSES: usize = 6;

/// The distinct labels in ascending order, and for each row the index of its own.
pub fn encode<L: Ord + Clone>(labels: ArrayView1<L>) -> (Vec<L>, Vec<u32>) {
    if let Some(encoded) = labels.as_slice().and_then(encode_few) {
        return encoded;
    }
    // Sorted by label, with the order of arrival.
    let mut seen: Vec<(L, u32)> = Vec::new();
    let mut arrival = |label: &L| match seen.binary_search_by(|(known, _)| known.cmp(label)) {
        Ok(at) => seen[at].1,
        Err(at) => {
            seen.insert(at, (label.clone(), seen.len() as u32));
            seen[at].1
        }
    };
    let mut ids: Vec<u32> = match labels.as_slice() {
        Some(labels) => labels.iter().map(&mut arrival).collect(),
        None => labels.iter().map(&mut arrival).collect(),
    };
    let mut ranks = vec![0; seen.len()];
    for (rank, (_, arrival)) in seen.iter().enumerate() {
        ranks[*arrival as usize] = rank as u32;
    }
    if !ranks.is_sorted() {
        for id in ids.iter_mut() {
            *id = ranks[*id as usize];
        }
    }
    (seen.into_iter().map(|(label, _)| label).collect(), ids)
}

/// With a few classes of a type like `usize`, comparing each row to all of them vectorises.
/// `None` if the first rows do not show every class.
fn encode_few<L: Ord + Clone>(labels: &[L]) -> Option<(Vec<L>, Vec<u32>)> {
    let mut classes =
        (size_of::<L>() <= size_of::<usize>()).then(|| labels[..labels.len().min(128)].to_vec())?;
    classes.sort_unstable();
    classes.dedup();
    if classes.len() > FEW_CLASSES {
        return None;
    }
    let mut ids = vec![0; labels.len()];
    for (labels, ids) in labels.chunks(512).zip(ids.chunks_mut(512)) {
        if vectorized!(_ => mark_classes(&classes, labels, ids)) < labels.len() {
            return None;
        }
    }
    Some((classes, ids))
}

/// Returns the number of rows that have one of the classes.
#[inline(always)]
fn mark_classes<L: PartialEq>(classes: &[L], labels: &[L], ids: &mut [u32]) -> usize {
    crate::math::prefetch::ahead(labels, size_of_val(labels));
    let mut found = 0_u32;
    for (index, class) in (0..).zip(classes) {
        for (id, label) in ids.iter_mut().zip(labels) {
            let is_class = u32::from(label == class);
            *id += is_class * index;
            found += is_class;
        }
    }
    found as usize
}

/// A dataset's weights, checked, or `None` if it has none.
pub fn sample_weights<R: Records, T>(
    dataset: &DatasetBase<R, T>,
) -> Result<Option<Cow<'_, [f32]>>> {
    if dataset.weights.is_empty() {
        return Ok(None);
    }
    expect_length("weights", dataset.nsamples(), dataset.weights.len())?;
    // `DatasetBase::weights` panics if they are not contiguous.
    let weights = dataset
        .weights
        .as_slice()
        .map_or_else(|| Cow::Owned(dataset.weights.to_vec()), Cow::Borrowed);
    let is_invalid = |weight: f32| !(0.0..f32::INFINITY).contains(&weight);
    if weights.iter().fold(false, |any, &weight| any | is_invalid(weight))
        && let Some(row) = weights.iter().position(|&weight| is_invalid(weight))
    {
        return Err(Error::InvalidWeight { row, value: weights[row] });
    }
    Ok(Some(weights))
}

/// The sorted union of two sorted lists.
pub fn union<T: Ord + Clone>(ours: &[T], theirs: &[T]) -> Vec<T> {
    let mut all: Vec<&T> = ours.iter().chain(theirs).collect();
    // The stable sort merges two runs in one pass.
    all.sort();
    all.dedup();
    all.into_iter().cloned().collect()
}
