//! Why a row got its class, and what a model looks for.

use super::{
    NaiveBayes,
    evidence::{differences, most_telling, shares},
};
use crate::{
    engine::{Family, find_invalid},
    error::{Error, Result, expect_index, expect_width},
    rows::Rows,
    tally::Label,
};

/// The log-odds of one class against another for one row, split into shares that add up.
///
/// With α = 0, a feature that rules a class out has an infinite share. If both classes are ruled
/// out equally often, the shares are the finite ones of the limit α → 0.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Explanation<L> {
    /// The class that positive shares speak for.
    pub class: L,
    /// The class that negative shares speak for.
    pub against: L,
    /// The share of the priors.
    pub prior: f64,
    /// The share of every feature, in the order of the columns. Absent words have one too.
    pub features: Vec<Contribution>,
    /// ln P(class | row) − ln P(against | row): the sum of all shares.
    pub total: f64,
}

/// What one value of one feature adds to the log-odds: a share of an [`Explanation`], or one of the
/// [`top_features`](NaiveBayes::top_features).
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Contribution {
    /// The index of the feature.
    pub column: usize,
    /// Its name, or `feature 3` if the training data had no names.
    pub name: String,
    /// Its value.
    pub value: f64,
    /// Its share: 0 if it was left out.
    pub log_odds: f64,
}

impl<L> Explanation<L> {
    /// The `count` largest shares of either sign, largest first. Shares of 0 are not listed.
    pub fn strongest(&self, count: usize) -> Vec<&Contribution> {
        let mut shares: Vec<&Contribution> =
            self.features.iter().filter(|share| share.log_odds != 0.0).collect();
        shares.sort_by(|a, b| b.log_odds.abs().total_cmp(&a.log_odds.abs()));
        shares.truncate(count);
        shares
    }
}

impl<F: Family, L: Label> NaiveBayes<F, L> {
    pub(crate) fn contribution(&self, column: usize, value: f64, log_odds: f64) -> Contribution {
        let name = self.names.get(column).cloned().unwrap_or_else(|| format!("feature {column}"));
        Contribution { column, name, value, log_odds }
    }

    /// Splits the log-odds of `class` against another class, for row `row` of `records`.
    ///
    /// # Errors
    ///
    /// If the model lacks either class, or the row is not there or does not fit the model.
    pub fn explain(
        &self,
        records: impl Rows,
        row: usize,
        class: &L,
        against: &L,
    ) -> Result<Explanation<L>> {
        expect_width(self.n_features(), records.nfeatures())?;
        expect_index("row", row, records.nsamples())?;
        let matrix = records.matrix().slice(row..row + 1);
        find_invalid(&self.params.family, matrix, &|_| Some(row))?;
        let cells: Vec<(usize, f64)> =
            matrix.dense(&mut Vec::new()).iter().copied().enumerate().collect();
        let pair = [self.class_index(class)?, self.class_index(against)?];
        let terms = differences(self.scorer(), &cells, matrix.precision, pair);
        let (prior, shares) = shares(&self.log_priors, pair, &terms);
        if prior.is_nan() {
            return Err(Error::parameter(
                "classes",
                format!("{class:?} and {against:?}, both with a prior of 0"),
                "one that is possible",
            ));
        }
        let total = prior + shares.iter().sum::<f64>();
        let features = cells
            .into_iter()
            .zip(shares)
            .map(|((column, value), share)| self.contribution(column, value, share));
        Ok(Explanation {
            class: class.clone(),
            against: against.clone(),
            prior,
            features: features.collect(),
            total,
        })
    }

    /// Up to `count` feature values that speak most for a class, strongest first.
    ///
    /// The strength is the log-likelihood ratio of the value, between the class and the other
    /// classes mixed by their weight. The values tried are presence, one occurrence of a word,
    /// each category, and the class's own mean of a Gaussian feature.
    ///
    /// # Errors
    ///
    /// If the model lacks the class.
    pub fn top_features(&self, class: &L, count: usize) -> Result<Vec<Contribution>> {
        let class = self.class_index(class)?;
        let clues = most_telling(
            self.scorer(),
            self.n_features(),
            self.class_weights(),
            class..class + 1,
            count,
        );
        Ok(clues[0]
            .iter()
            .map(|clue| self.contribution(clue.column, clue.value, clue.log_odds))
            .collect())
    }
}
