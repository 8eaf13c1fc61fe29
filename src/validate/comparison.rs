//! Several models on the same folds, and whether their differences are noise.

use std::time::Instant;

use super::{Criterion, Evaluation, Summary};
use crate::{
    error::{Error, Result},
    tally::Label,
};

/// Named evaluations on the same folds. It prints as a table, and serialises as `models`.
///
/// ```
/// use linfa_tally::{GaussianNb, validate::{Comparison, Folds}};
///
/// let (iris, folds) = (linfa_datasets::iris(), Folds::new(5));
/// let comparison = Comparison::new()
///     .with("naive Bayes", || folds.cross_validate(&GaussianNb::params(), &iris))?
///     .with("tree", || folds.cross_validate_linfa(&linfa_trees::DecisionTree::params(), &iris))?;
/// println!("{comparison}");
/// # Ok::<(), linfa_tally::NaiveBayesError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Comparison<L> {
    contenders: Vec<Contender<L>>,
    pub(crate) criterion: Criterion,
}

#[derive(Clone, Debug, PartialEq)]
struct Contender<L> {
    name: String,
    seconds: f64,
    evaluation: Evaluation<L>,
}

/// How one contender of a [`Comparison`] did, and how it stands against the best.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Standing<L> {
    /// The contender's name.
    pub model: String,
    /// Its scores.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub summary: Summary<L>,
    /// The time that its cross-validation took.
    pub seconds: f64,
    /// The rows that it gives another label than the best does.
    pub differing: usize,
    /// How often chance alone would make two equally good models differ as much as this one and the
    /// best. The test counts what was held out in the first repeat: rows, groups or periods.
    /// NaN without a `criterion_value`.
    pub p_value: f64,
    /// Its score by the criterion of the ranking. NaN if that needs probabilities, and it gave only labels.
    pub criterion_value: f64,
}

impl<L> Standing<L> {
    /// Whether its distance from the best could well be chance: `p_value` is at least 0.05.
    pub fn is_within_noise(&self) -> bool {
        self.p_value >= 0.05
    }
}

impl<L: Label> Comparison<L> {
    /// No contenders yet.
    pub fn new() -> Self {
        Self { contenders: Vec::new(), criterion: Criterion::Accuracy }
    }

    /// Ranks and tests by another criterion than accuracy.
    pub fn ranked_by(self, criterion: Criterion) -> Self {
        Self { criterion, ..self }
    }

    /// Runs and times one contender.
    ///
    /// # Errors
    ///
    /// If `validate` fails, the name is taken, or the rows or folds are not those of the others.
    pub fn with(
        mut self,
        name: impl Into<String>,
        validate: impl FnOnce() -> Result<Evaluation<L>>,
    ) -> Result<Self> {
        let name = name.into();
        let start = Instant::now();
        if self.evaluation(&name).is_some() {
            return Err(Error::parameter("contender", name, "a name that no other has"));
        }
        let evaluation = validate()?;
        let seconds = start.elapsed().as_secs_f64();
        if self.contenders.first().is_some_and(|first| !first.evaluation.has_folds_of(&evaluation))
        {
            return Err(Error::parameter(
                "contender",
                name,
                "one on the same rows and folds as the others",
            ));
        }
        self.contenders.push(Contender { name, seconds, evaluation });
        Ok(self)
    }

    /// The evaluation of one contender.
    pub fn evaluation(&self, name: &str) -> Option<&Evaluation<L>> {
        self.contenders.iter().find(|own| own.name == name).map(|own| &own.evaluation)
    }

    /// The contenders, best first. A tie goes to the lower log loss, then to the earlier one.
    pub fn standings(&self) -> Vec<Standing<L>> {
        let criterion = self.criterion;
        let mut ranked: Vec<_> =
            self.contenders.iter().map(|own| (own, criterion.value_of(&own.evaluation))).collect();
        // A model without probabilities has no loss, and comes last.
        let merit = |value: f64| criterion.merit(value).max(f64::NEG_INFINITY);
        let loss = |own: &Contender<L>| own.evaluation.scores().log_loss();
        ranked.sort_by(|(a, of_a), (b, of_b)| {
            merit(*of_b).total_cmp(&merit(*of_a)).then(loss(a).total_cmp(&loss(b)))
        });
        let mut standings = Vec::new();
        for &(Contender { name, seconds, evaluation: own }, criterion_value) in &ranked {
            let best = &ranked[0].0.evaluation;
            let pairs = own.scored().zip(best.scored()).take(own.rows_in_a_repeat());
            let differing = pairs.filter(|(ours, theirs)| {
                own.classes()[ours.predicted] != best.classes()[theirs.predicted]
            });
            standings.push(Standing {
                model: name.clone(),
                summary: own.summary(),
                seconds: *seconds,
                differing: differing.count(),
                p_value: if criterion_value.is_nan() {
                    f64::NAN
                } else {
                    own.p_value_against(best, criterion)
                },
                criterion_value,
            });
        }
        standings
    }
}
