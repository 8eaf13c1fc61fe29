//! Labels and sample weights.

use std::borrow::Cow;

use linfa::{DatasetBase, dataset::Records};

use crate::error::{Error, Result, expect_length};

/// A type that can label rows: any [`linfa::Label`] that threads can share.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot label rows",
    note = "use usize, bool, String or &str, as in `dataset.map_targets(|&label| label as usize)`"
)]
pub trait Label: linfa::Label + Send + Sync {}
impl<L: linfa::Label + Send + Sync> Label for L {}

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
