//! Numbering labels, and adding up the weight of each class.

use ndarray::ArrayView1;

use super::prefetch;

/// Up to here, a vectorised pass for each class beats one plain pass for all.
const FEW_CLASSES: usize = 6;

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
    prefetch::ahead(labels, size_of_val(labels));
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

/// Four interleaved sums a class, so that a run of one class does not wait on a single one.
pub fn add_class_weights(totals: &mut [f64], classes: &[u32], weights: Option<&[f32]>) {
    if weights.is_none() && totals.len() <= FEW_CLASSES {
        for (total, own) in totals.iter_mut().zip(0..) {
            *total += count_equal(classes, own);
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

fn count_equal(values: &[u32], wanted: u32) -> f64 {
    let count = |values: &[u32]| vectorized!(_ => values.iter().map(|&value| u32::from(value == wanted)).sum::<u32>());
    values.chunks(1 << 30).map(|values| f64::from(count(values))).sum()
}
