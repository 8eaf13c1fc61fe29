//! Measures that look at how rows are ranked and how sure the model is, not only at its labels.

use super::{Evaluation, evaluation::ScoredRow};
use crate::{
    error::{Error, Result, expect_fraction},
    math::posterior::log_odds,
    model::{Cutoff, expect_two_classes},
    tally::Label,
};

/// A decision threshold, and how it did on the held-out rows.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct OperatingPoint<L> {
    /// The threshold, for [`predict_with_cutoff`](crate::NaiveBayes::predict_with_cutoff).
    pub cutoff: Cutoff<L>,
    /// The share of the other rows that it takes for positive.
    pub false_positive_rate: f64,
    /// The share of the positive rows that it finds.
    pub recall: f64,
}

/// The rows whose predicted probability fell in one interval.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct ReliabilityBin {
    /// Their mean predicted probability.
    pub predicted: f64,
    /// The share of them that had the class.
    pub observed: f64,
    /// Their weight.
    pub weight: f64,
}

/// A threshold on the log-odds, with the rates of the rows above it.
#[derive(Clone, Copy)]
struct Point {
    threshold: f64,
    false_rate: f64,
    recall: f64,
}

/// One row, as it is ranked for one class.
#[derive(Clone, Copy)]
pub(super) struct Rank {
    log_odds: f64,
    is_positive: bool,
    weight: f64,
}

/// The ROC curve from (0, 0) to (1, 1), or `None` if either side has no rows.
fn curve(mut rows: Vec<Rank>) -> Option<Vec<Point>> {
    rows.sort_unstable_by(|a, b| b.log_odds.total_cmp(&a.log_odds));
    // The rates are weights until the totals are known.
    let mut above = Point { threshold: f64::NEG_INFINITY, false_rate: 0.0, recall: 0.0 };
    let mut points = Vec::new();
    for tied in rows.chunk_by(|a, b| a.log_odds == b.log_odds) {
        points.push(Point { threshold: tied[0].log_odds, ..above });
        for row in tied {
            if row.is_positive {
                above.recall += row.weight;
            } else {
                above.false_rate += row.weight;
            }
        }
    }
    points.push(above);
    for point in &mut points {
        point.false_rate /= above.false_rate;
        point.recall /= above.recall;
    }
    (above.false_rate > 0.0 && above.recall > 0.0).then_some(points)
}

fn area(curve: Vec<Point>) -> f64 {
    let strip = |pair: &[Point]| {
        (pair[1].false_rate - pair[0].false_rate) * (pair[0].recall + pair[1].recall) / 2.0
    };
    curve.windows(2).map(strip).sum()
}

/// The mean precision at each positive row, as scikit-learn's `average_precision_score`.
pub(super) fn average_precision(rows: Vec<Rank>) -> Option<f64> {
    let weight = |side: bool| {
        rows.iter().filter(|row| row.is_positive == side).map(|row| row.weight).sum::<f64>()
    };
    let odds_against = weight(false) / weight(true);
    let step = |pair: &[Point]| {
        let Point { false_rate, recall, .. } = pair[1];
        (recall - pair[0].recall) * recall / (recall + false_rate * odds_against)
    };
    Some(curve(rows)?.windows(2).map(step).sum())
}

impl<L: Label> Evaluation<L> {
    /// The place of a class whose probabilities are wanted.
    fn class_index(&self, label: &L) -> Result<usize> {
        self.expect_probabilities()?;
        self.classes().binary_search(label).map_err(|_| Error::unknown_class(label, self.classes()))
    }

    pub(super) fn ranks(&self, class: usize) -> impl Iterator<Item = Rank> {
        self.scored().map(move |row| Rank {
            log_odds: log_odds(row.log_probabilities, class),
            is_positive: row.truth == class,
            weight: row.weight,
        })
    }

    fn curve_of(&self, positive: &L) -> Result<Vec<Point>> {
        let curve = curve(self.ranks(self.class_index(positive)?).collect());
        curve.ok_or_else(|| {
            Error::parameter(
                "class",
                format!("{positive:?}"),
                "one that some rows have and some lack",
            )
        })
    }

    /// Whether the model has probabilities, and of more than one class.
    pub(super) fn can_rank(&self) -> bool {
        let known = (0..self.classes().len()).filter(|&class| self.knows(class));
        self.scores().has_probabilities() && known.count() > 1
    }

    /// The area under the ROC curve, from log-odds, since probabilities round to 0 and 1. With
    /// more than two classes it is the mean of each against the rest, over those that the model has.
    /// `None` if all rows have one label, or no probabilities.
    pub fn roc_auc(&self) -> Option<f64> {
        let classes = self.can_rank().then_some(self.classes().len())?;
        // The curves of two classes mirror each other.
        let ranked = (usize::from(classes == 2)..classes).filter(|&class| self.knows(class));
        let areas: Vec<f64> =
            ranked.filter_map(|class| curve(self.ranks(class).collect())).map(area).collect();
        (!areas.is_empty()).then(|| areas.iter().sum::<f64>() / areas.len() as f64)
    }

    /// The (false positive rate, true positive rate) of every threshold, for one class against the rest.
    ///
    /// # Errors
    ///
    /// If all rows or none have the class, or there are no probabilities.
    pub fn roc_curve(&self, positive: &L) -> Result<Vec<(f64, f64)>> {
        Ok(self
            .curve_of(positive)?
            .into_iter()
            .map(|point| (point.false_rate, point.recall))
            .collect())
    }

    /// The decision threshold that finds most of `positive` while it takes at most
    /// `false_positive_rate` of the other class for it, on the held-out rows. There must be two classes.
    ///
    /// # Errors
    ///
    /// As [`roc_curve`](Self::roc_curve), and if there are not two classes or the rate is not from
    /// 0 to 1.
    pub fn cutoff(&self, positive: &L, false_positive_rate: f64) -> Result<OperatingPoint<L>> {
        expect_two_classes(self.classes().len())?;
        expect_fraction("false-positive rate", false_positive_rate)?;
        let mut curve = self.curve_of(positive)?;
        // Nothing is above −∞ twice: rows that are ruled out stay negative under any threshold.
        curve.dedup_by(|later, earlier| later.threshold == earlier.threshold);
        let at = curve.partition_point(|point| point.false_rate <= false_positive_rate) - 1;
        let Point { threshold: highest_negative, false_rate: false_positive_rate, recall } =
            curve[at];
        // Halfway to the lowest row that passes, so that rounding cannot move a row across.
        let halfway =
            at.checked_sub(1).map(|above| highest_negative.midpoint(curve[above].threshold));
        let log_odds = halfway.filter(|halfway| halfway.is_finite()).unwrap_or(highest_negative);
        Ok(OperatingPoint {
            cutoff: Cutoff { positive: positive.clone(), log_odds },
            false_positive_rate,
            recall,
        })
    }

    /// How often a class turned out right, in `bins` equal intervals of its predicted probability.
    /// Empty intervals are left out.
    ///
    /// # Errors
    ///
    /// If the class is unknown, `bins` is not from 1 to 1,000, or there are no probabilities.
    pub fn reliability(&self, class: &L, bins: usize) -> Result<Vec<ReliabilityBin>> {
        let class = self.class_index(class)?;
        if !(1..=1000).contains(&bins) {
            return Err(Error::parameter("number of bins", bins, "1 to 1000"));
        }
        Ok(self.reliability_of(bins, |_| class))
    }

    /// `class_of` says which class is meant in a row.
    pub(crate) fn reliability_of(
        &self,
        bins: usize,
        class_of: impl Fn(&ScoredRow) -> usize,
    ) -> Vec<ReliabilityBin> {
        let mut sums = vec![ReliabilityBin { predicted: 0.0, observed: 0.0, weight: 0.0 }; bins];
        for row in self.scored() {
            let class = class_of(&row);
            let probability = row.log_probabilities[class].exp();
            let sum = &mut sums[((probability * bins as f64) as usize).min(bins - 1)];
            sum.predicted += row.weight * probability;
            sum.observed += if row.truth == class { row.weight } else { 0.0 };
            sum.weight += row.weight;
        }
        let mean = |sum: ReliabilityBin| ReliabilityBin {
            predicted: sum.predicted / sum.weight,
            observed: sum.observed / sum.weight,
            ..sum
        };
        sums.into_iter().filter(|sum| sum.weight > 0.0).map(mean).collect()
    }
}
