//! Labels and sample weights, as the counting loops want them.

use std::borrow::Cow;

use linfa::{DatasetBase, dataset::Records};
use ndarray::ArrayView1;

use crate::error::{Error, Result, expect_length};

/// The distinct labels in ascending order, and for each row the index of its own.
pub fn encode<L: Ord + Clone>(labels: ArrayView1<L>) -> (Vec<L>, Vec<u32>) {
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
        ids.iter_mut().for_each(|id| *id = ranks[*id as usize]);
    }
    (seen.into_iter().map(|(label, _)| label).collect(), ids)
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
    let is_invalid = |weight: f32| !((weight >= 0.0) & (weight < f32::INFINITY));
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

/// Where each of `all` stands in `part`. Both are sorted, and `all` includes `part`.
pub fn places<T: PartialEq>(all: &[T], part: &[T]) -> Vec<Option<usize>> {
    let mut part = part.iter().enumerate().peekable();
    all.iter().map(|item| part.next_if(|(_, next)| *next == item).map(|(place, _)| place)).collect()
}
