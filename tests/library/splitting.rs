//! The splitter.

use linfa::prelude::*;
use linfa_tally::validate::{Folds, Split};
use ndarray::{Array1, array};
use proptest::prelude::*;

use crate::common::*;

#[test]
fn interleaved_and_contiguous_folds() {
    let indices =
        |split| Folds::new(3).split(split).indices(Array1::from_elem(8, true).view()).unwrap();
    assert_eq!(indices(Split::Interleaved), [vec![0, 3, 6], vec![1, 4, 7], vec![2, 5]]);
    assert_eq!(indices(Split::Contiguous), [vec![0, 1, 2], vec![3, 4, 5], vec![6, 7]]);
    assert_eq!(
        Folds::leave_one_out().indices(array![true, true, false].view()).unwrap(),
        [[0], [1], [2]]
    );
}

/// SplitMix64 from 0 starts e220…, 6e78…, 06c4…, which of 4, 3 and 2 places pick 3, 1 and 0.
/// That shuffles 0 1 2 3 into 2 0 1 3.
#[test]
fn a_seed_always_gives_the_same_folds() {
    assert_eq!(
        Folds::new(4).indices(Array1::from_elem(4, true).view()).unwrap(),
        [[2], [0], [1], [3]]
    );
    let labels = Array1::from_elem(40, true);
    let repeated = Folds::new(2).repeats(2).indices(labels.view()).unwrap();
    assert_ne!(repeated[0], repeated[2]);
    assert_ne!(repeated[0], Folds::new(2).seed(1).indices(labels.view()).unwrap()[0]);
}

#[test]
fn stratified_folds_cover_each_row_once_and_spread_each_class() {
    check(
        100,
        (prop::collection::vec(0..4_usize, 7..60), 2..8_usize, any::<u64>()),
        |(labels, k, seed)| {
            let folds =
                Folds::new(k).seed(seed).indices(Array1::from(labels.clone()).view()).unwrap();
            let mut all = folds.concat();
            all.sort_unstable();
            assert_eq!(all, (0..labels.len()).collect::<Vec<_>>());
            for class in [None, Some(0), Some(1), Some(2), Some(3)] {
                let sizes: Vec<usize> = folds
                    .iter()
                    .map(|rows| {
                        rows.iter()
                            .filter(|&&row| class.is_none_or(|class| labels[row] == class))
                            .count()
                    })
                    .collect();
                assert!(sizes.iter().max().unwrap() - sizes.iter().min().unwrap() <= 1);
            }
        },
    );
}

#[test]
fn datasets_keep_weights_and_names() {
    let labels = array!["a", "b", "c"].map(|label| label.to_string());
    let data = Dataset::new(array![[1.0], [0.0], [3.0]], labels)
        .with_weights(array![0.5, 0.0, 2.0])
        .with_feature_names(vec!["x"]);
    let folds = Folds::new(2).split(Split::Interleaved);
    let (train, valid) = folds.datasets(&data).unwrap().nth(1).unwrap();
    assert_eq!(
        (&train.records, &train.weights, train.feature_names()),
        (&array![[1.0], [3.0]], &array![0.5, 2.0], &["x".to_string()][..])
    );
    assert_eq!((&valid.targets, &valid.weights), (&array!["b".to_string()], &array![0.0]));
    assert_eq!(
        folds.datasets(&as_sparse(&data)).unwrap().nth(1).unwrap().0.records,
        sparse(&train.records)
    );
}
