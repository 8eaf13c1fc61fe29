//! What each class is worth before any feature is seen.

use std::fmt::{self, Debug, Display};

use super::Fields;
use crate::{
    error::{Error, Result},
    math::counts::Union,
};

/// The probability of each class before any feature is seen.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "lowercase")
)]
#[non_exhaustive]
pub enum Priors<L> {
    /// Each class's share of the training weight, unsmoothed.
    Frequencies,
    /// The same for every class.
    Uniform,
    /// A probability for each label, summing to 1. A label that training has not shown yet may be
    /// listed; the others are scaled up in its absence.
    Given(Vec<(L, f64)>),
}

impl<L> Priors<L> {
    #[cfg(feature = "io")]
    pub(crate) fn relabelled<M>(&self, label: impl Fn(&L) -> M) -> Priors<M> {
        match self {
            Self::Frequencies => Priors::Frequencies,
            Self::Uniform => Priors::Uniform,
            Self::Given(priors) => {
                Priors::Given(priors.iter().map(|(own, prior)| (label(own), *prior)).collect())
            }
        }
    }
}

impl<L: Ord + Debug> Priors<L> {
    pub(crate) fn check(&self) -> Result<()> {
        let Self::Given(priors) = self else { return Ok(()) };
        let invalid = |found: String, expected| Err(Error::parameter("priors", found, expected));
        if let Some((label, prior)) = priors.iter().find(|(_, prior)| !(0.0..=1.0).contains(prior))
        {
            return invalid(format!("{prior} for class {label:?}"), "a number from 0 to 1");
        }
        let mut labels: Vec<&L> = priors.iter().map(|(label, _)| label).collect();
        labels.sort();
        if let Some(pair) = labels.windows(2).find(|pair| pair[0] == pair[1]) {
            return invalid(format!("class {:?} twice", pair[0]), "each class once");
        }
        let sum: f64 = priors.iter().map(|(_, prior)| prior).sum();
        // Loose enough for priors that were computed in `f32`.
        if (sum - 1.0).abs() > 1e-6 {
            invalid(format!("a sum of {sum}"), "a sum of 1")
        } else {
            Ok(())
        }
    }

    /// Checks that the classes of two tallies together will have priors.
    pub(crate) fn check_union(&self, ours: &Fields<L>, theirs: &Fields<L>) -> Result<()>
    where
        L: Clone + Default,
    {
        let union = Union::of(&ours.classes, &theirs.classes);
        let mut classes = ours.classes.clone();
        let mut weights = ours.class_weights().to_vec();
        union.extend(&mut classes, &theirs.classes);
        union.make_room(&mut weights);
        for (&class, weight) in union.theirs.iter().zip(theirs.class_weights()) {
            weights[class] += weight;
        }
        if !weights.iter().sum::<f64>().is_finite() {
            return Err(Error::Overflow { place: "the weights of the classes".into() });
        }
        self.logs(&classes, &weights).map(drop)
    }

    /// The logarithm of the prior of each class, given their weights.
    pub(crate) fn logs(&self, classes: &[L], weights: &[f64]) -> Result<Vec<f64>> {
        log_shares(self.fixed(classes)?.as_deref().unwrap_or(weights))
    }

    /// The unscaled prior of each class, or `None` if it follows the counts.
    pub(crate) fn fixed(&self, classes: &[L]) -> Result<Option<Vec<f64>>> {
        match self {
            Self::Frequencies => Ok(None),
            Self::Uniform => Ok(Some(vec![1.0; classes.len()])),
            Self::Given(priors) => {
                let given: std::collections::BTreeMap<&L, f64> =
                    priors.iter().map(|(label, prior)| (label, *prior)).collect();
                let prior = |class: &L| {
                    given.get(class).copied().ok_or_else(|| {
                        Error::parameter(
                            "priors",
                            format!("none for class {class:?}"),
                            "one for every class",
                        )
                    })
                };
                classes.iter().map(prior).collect::<Result<_>>().map(Some)
            }
        }
    }
}

/// The logarithm of each share of the total.
fn log_shares(shares: &[f64]) -> Result<Vec<f64>> {
    let total: f64 = shares.iter().sum();
    if total == 0.0 {
        return Err(Error::parameter(
            "priors",
            "0 for every class that has rows",
            "at least one above 0",
        ));
    }
    Ok(shares.iter().map(|share| share.ln() - total.ln()).collect())
}

impl<L: Display> Display for Priors<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Frequencies => f.write_str("frequencies"),
            Self::Uniform => f.write_str("uniform"),
            Self::Given(priors) => {
                let pairs: Vec<String> =
                    priors.iter().map(|(label, prior)| format!("{label}={prior}")).collect();
                f.write_str(&pairs.join(","))
            }
        }
    }
}
