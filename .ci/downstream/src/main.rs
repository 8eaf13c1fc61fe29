//! A user's crate: linfa-tally without its default features, on one dataset with linfa-bayes.

use linfa::prelude::*;
use linfa_tally::{ndarray::array, validate::Folds};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let train = Dataset::new(array![[1., 0.], [1., 0.], [0., 1.], [0., 1.]], array![0, 0, 1, 1]);
    let params = linfa_tally::BernoulliNb::params();
    let theirs = linfa_bayes::BernoulliNb::params().fit(&train)?.predict(&train);
    assert_eq!(theirs, array![0_usize, 0, 1, 1]);
    assert_eq!(params.fit(&train)?.predict(&train), theirs);
    assert_eq!(Folds::new(2).cross_validate(&params, &train)?.scores().correct(), 4);
    Ok(())
}
