//! Complement naive Bayes: a row belongs to the class whose rivals explain it worst.
//!
//! It is the multinomial model of the words of all other classes, with the sign turned. Each
//! occurrence of a word adds −ln P(word | not c), where
//! P(word | not c) = (count outside c + α) / (all counts outside c + α · words).

use std::borrow::Cow;

use super::{Distribution, Family, Layout, SingleFamily};
use crate::math::{add, counts::ByClass};

/// The family of [`ComplementNb`](crate::ComplementNb).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Complement;

impl SingleFamily for Complement {}
impl Family for Complement {
    fn layout() -> Layout {
        Distribution::Complement.into()
    }
}

/// Whose words a class is judged by.
#[derive(Clone, Copy, PartialEq)]
pub enum Whose {
    Own,
    Others,
}

impl Whose {
    pub fn sign(self) -> f64 {
        if self == Self::Own { 1.0 } else { -1.0 }
    }

    /// The counts that each class is judged by, given its own.
    pub fn counts(self, own: Cow<ByClass<f64>>) -> Cow<ByClass<f64>> {
        if self == Self::Own {
            return own;
        }
        // The classes before plus the classes after: the total minus a large class would cancel.
        let mut before = vec![0.0; own.first().map_or(0, Vec::len)];
        let mut after = before.clone();
        let mut outside = Vec::with_capacity(own.len());
        for own in own.iter() {
            outside.push(before.clone());
            add(&mut before, own);
        }
        for (outside, own) in outside.iter_mut().zip(own.iter()).rev() {
            add(outside, &after);
            add(&mut after, own);
        }
        Cow::Owned(outside)
    }
}
