//! From probabilities to an answer.

use std::fmt::{self, Display};

use super::{Cutoff, Model, expect_two_classes, positive::usual_positive};
use crate::{
    error::{Error, Result, expect_fraction},
    math::posterior::{normalize, winner},
    tally::Label,
};

/// How probabilities become answers. A rule never changes the probabilities.
///
/// ```
/// use linfa::prelude::*;
/// use linfa_tally::{BernoulliNb, Rule, ndarray::array};
///
/// let model = BernoulliNb::params().fit(&Dataset::new(array![[1.0], [0.0]], array!["fraud", "fine"]))?;
/// // This row is fraud with a probability of 1/3, which is enough if a miss costs fifty false alarms.
/// let row = array![[0.0]];
/// assert_eq!(model.predict_with_rule(&row, &Rule::new().cost("fraud", 50.0))?[0], Some("fraud"));
/// assert_eq!(model.predict_with_rule(&row, &Rule::new().min_probability(0.9))?[0], None);
/// # Ok::<(), linfa_tally::NaiveBayesError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
#[must_use]
pub struct Rule<L> {
    pub(crate) costs: Vec<(L, f64)>,
    pub(crate) cutoff: Option<Cutoff<L>>,
    pub(crate) false_positive_rate: Option<f64>,
    pub(crate) positive: Option<L>,
    pub(crate) top: Option<usize>,
    pub(crate) min_probability: Option<f64>,
}

impl<L> Default for Rule<L> {
    fn default() -> Self {
        Self {
            costs: Vec::new(),
            cutoff: None,
            false_positive_rate: None,
            positive: None,
            top: None,
            min_probability: None,
        }
    }
}

impl<L> Rule<L> {
    /// Always answers with the most probable class.
    pub fn new() -> Self {
        Self::default()
    }

    /// What it costs to miss a row of a class. Any other class costs 1. The answer is the class with the
    /// largest probability × cost.
    pub fn cost(mut self, class: L, cost: f64) -> Self {
        self.costs.push((class, cost));
        self
    }

    /// A threshold between two classes, in place of costs.
    pub fn cutoff(self, cutoff: Cutoff<L>) -> Self {
        Self { cutoff: Some(cutoff), ..self }
    }

    /// The [threshold](crate::validate::Evaluation::cutoff) with at most this rate of false positives on
    /// held-out rows. Training a classifier finds it, as does
    /// [`decided_by`](crate::validate::Evaluation::decided_by). It moves with a classifier's priors.
    pub fn false_positive_rate(self, rate: f64) -> Self {
        Self { false_positive_rate: Some(rate), ..self }
    }

    /// Of two classes, the one that a rate of false positives, F1 and average precision are about. By
    /// default it is that of the threshold; or `1`, `true` or `yes` if the labels are such flags; or
    /// `spam`; or else the rarer in training.
    pub fn positive(self, class: L) -> Self {
        Self { positive: Some(class), ..self }
    }

    /// Offers the `count` most probable classes.
    pub fn top(self, count: usize) -> Self {
        Self { top: Some(count), ..self }
    }

    /// Gives no answer where its probability is below this.
    pub fn min_probability(self, probability: f64) -> Self {
        Self { min_probability: Some(probability), ..self }
    }

    /// Whether the answer may be another class than the most probable.
    pub(crate) fn shifts_answers(&self) -> bool {
        !self.costs.is_empty() || self.cutoff.is_some() || self.false_positive_rate.is_some()
    }

    pub(crate) fn is_sure(&self, probability: f64) -> bool {
        self.min_probability.is_none_or(|least| probability >= least)
    }
}

impl<L: Label> Rule<L> {
    /// This rule, with what it leaves open taken from another.
    #[cfg(feature = "io")]
    pub(crate) fn or(self, other: &Self) -> Self {
        let shifting = if self.shifts_answers() { &self } else { other };
        Self {
            positive: self.positive.clone().or(shifting.positive.clone()),
            top: self.top.or(other.top),
            min_probability: self.min_probability.or(other.min_probability),
            ..shifting.clone()
        }
    }

    #[cfg(feature = "io")]
    pub(crate) fn relabelled(mut self, label: impl Fn(&L) -> L) -> Self {
        let of_cutoff = self.cutoff.as_mut().map(|cutoff| &mut cutoff.positive);
        for class in
            self.costs.iter_mut().map(|(class, _)| class).chain(of_cutoff).chain(&mut self.positive)
        {
            *class = label(class);
        }
        self
    }

    /// Without what is about other classes than these.
    #[cfg(feature = "io")]
    pub(crate) fn among(mut self, classes: &[L]) -> Self {
        self.costs.retain(|(class, _)| classes.contains(class));
        self.positive.take_if(|class| !classes.contains(class));
        if self
            .cutoff
            .take_if(|cutoff| classes.len() != 2 || !classes.contains(&cutoff.positive))
            .is_some()
        {
            self.false_positive_rate = None;
        }
        self
    }

    /// Moves a threshold that was found for a rate, so that it takes the same rows after the log-odds of
    /// the second of two `classes` have risen by a `shift`.
    #[cfg(feature = "io")]
    pub(crate) fn follow_priors(&mut self, classes: &[L], shift: f64) {
        if let Some(cutoff) = self.cutoff.as_mut().filter(|_| self.false_positive_rate.is_some()) {
            cutoff.log_odds += if cutoff.positive == classes[1] { shift } else { -shift };
        }
    }

    pub(crate) fn check(&self, classes: &[L]) -> Result<()> {
        if self.cutoff.is_some() || self.false_positive_rate.is_some() {
            expect_two_classes(classes.len())?;
            if !self.costs.is_empty() {
                return Err(Error::parameter("rule", "costs and a threshold", "one of the two"));
            }
        }
        let of_cutoff = self.cutoff.as_ref().map(|cutoff| &cutoff.positive);
        let mut named =
            self.costs.iter().map(|(class, _)| class).chain(of_cutoff).chain(&self.positive);
        if let Some(unknown) = named.find(|class| !classes.contains(class)) {
            return Err(Error::unknown_class(unknown, classes));
        }
        for (place, (class, cost)) in self.costs.iter().enumerate() {
            if !(*cost > 0.0 && cost.is_finite())
                || self.costs[..place].iter().any(|(other, _)| other == class)
            {
                return Err(Error::parameter(
                    "cost",
                    format!("{cost} for {class:?}"),
                    "one finite number above 0 for a class",
                ));
            }
        }
        if self.top == Some(0) {
            return Err(Error::parameter("number of top classes", 0, "at least 1"));
        }
        expect_fraction("false-positive rate", self.false_positive_rate.unwrap_or(0.0))?;
        expect_fraction("least probability", self.min_probability.unwrap_or(0.0))
    }

    /// Refuses a new rule that names a positive class among many, where nothing would heed it.
    #[cfg(feature = "io")]
    pub(crate) fn expect_use_of_positive(&self, classes: usize) -> Result<()> {
        match self.positive.as_ref().filter(|_| classes > 2) {
            Some(class) => Err(Error::parameter(
                "positive class",
                format!("{class:?}"),
                format!("none, since there are {classes} classes and not two"),
            )),
            None => Ok(()),
        }
    }

    /// [`check`](Self::check) for a rule that is applied without held-out rows.
    pub(crate) fn check_settled(&self, classes: &[L]) -> Result<()> {
        if let (Some(rate), None) = (self.false_positive_rate, &self.cutoff) {
            return Err(Error::parameter(
                "false-positive rate",
                rate,
                "a threshold here, since only training or validation can find one",
            ));
        }
        self.check(classes)
    }

    /// The place of the [positive](Self::positive) class, if there are two, given the weight of each.
    pub(crate) fn positive_among(&self, classes: &[L], weights: &[f64]) -> Option<usize> {
        let [first, second] = classes else { return None };
        let named = self.positive.as_ref().or(self.cutoff.as_ref().map(|cutoff| &cutoff.positive));
        Some(match named {
            Some(named) => usize::from(named != first),
            None => usual_positive([first, second], [weights[0], weights[1]]),
        })
    }

    /// With the positive class of a model, which other rows must not change.
    pub(crate) fn with_positive_of(self, model: &Model<L>) -> Self {
        let positive = self.positive_among(model.classes(), model.fields().class_weights());
        Self { positive: positive.map(|class| model.classes()[class].clone()), ..self }
    }

    pub(crate) fn cost_of(&self, class: &L) -> f64 {
        self.costs.iter().find(|(own, _)| own == class).map_or(1.0, |&(_, cost)| cost)
    }

    /// Turns a row's scores into probabilities. Gives the place of its answer, and whether that is sure.
    pub(crate) fn answer(&self, classes: &[L], scores: &mut [f64]) -> (usize, bool) {
        let class = self.decide(classes, scores);
        normalize(scores);
        (class, self.is_sure(scores[class]))
    }

    /// The place of a row's answer, whether or not it is sure. Its scores are the logarithms of its
    /// probabilities, give or take a constant.
    pub(crate) fn decide(&self, classes: &[L], scores: &[f64]) -> usize {
        if let Some(cutoff) = &self.cutoff {
            return cutoff.decide(classes, scores);
        }
        if self.costs.is_empty() {
            return winner(scores);
        }
        let mut stakes = scores.to_vec();
        for (class, cost) in &self.costs {
            if let Ok(place) = classes.binary_search(class) {
                stakes[place] += cost.ln();
            }
        }
        winner(&stakes)
    }
}

/// The places of the classes, most probable first. Of equal ones, the smaller label is first.
pub fn ranked(log_probabilities: &[f64]) -> Vec<usize> {
    let mut classes: Vec<usize> = (0..log_probabilities.len()).collect();
    classes.sort_by(|&a, &b| log_probabilities[b].total_cmp(&log_probabilities[a]));
    classes
}

impl<L: Display> Display for Rule<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts: Vec<String> = self
            .costs
            .iter()
            .map(|(class, cost)| format!("missing {class} costs {cost}"))
            .collect();
        if let Some(cutoff) = &self.cutoff {
            parts.push(format!(
                "{} above a probability of {:.6} (log-odds {:.4})",
                cutoff.positive,
                cutoff.probability(),
                cutoff.log_odds
            ));
        }
        parts.extend(self.false_positive_rate.map(|rate| match self.cutoff {
            Some(_) => format!(
                "which had a false-positive rate of at most {rate} on the rows that it was found on"
            ),
            None => format!("for a false-positive rate of at most {rate}"),
        }));
        if parts.is_empty() {
            parts.push("the most probable class".into());
        }
        parts.extend(self.top.map(|count| format!("the top {count} classes")));
        parts.extend(
            self.min_probability.map(|least| format!("no answer below a probability of {least}")),
        );
        f.write_str(&parts.join(", "))
    }
}
