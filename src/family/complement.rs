//! Complement naive Bayes: a row belongs to the class whose rivals explain it worst.
//!
//! ```text
//! P(word | not c) = (count outside c + α) / (all counts outside c + α · words)
//! score(row, c)   = −Σ value · ln P(word | not c)
//! ```

use super::{
    linear::{Evidence, bag_family},
    statistics::Grid,
};
use crate::math::sums::add;
use std::borrow::Cow;

/// The family of [`ComplementNb`](crate::ComplementNb).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Complement {}

impl Evidence for Complement {
    const SIGN: f64 = -1.0;

    /// The classes before plus the classes after: the total minus a large class would cancel.
    fn counts(own: &Grid<f64>) -> Cow<'_, Grid<f64>> {
        let zeros = vec![0.0; own.first().map_or(0, Vec::len)];
        let (mut before, mut after) = (zeros.clone(), zeros);
        let mut outside = Vec::with_capacity(own.len());
        for own in own {
            outside.push(before.clone());
            add(&mut before, own);
        }
        for (outside, own) in outside.iter_mut().zip(own).rev() {
            add(outside, &after);
            add(&mut after, own);
        }
        Cow::Owned(outside)
    }

    fn includes(class: usize, row_class: usize) -> bool {
        class != row_class
    }
}

bag_family!(Complement, "complement", uniform_priors: true);
