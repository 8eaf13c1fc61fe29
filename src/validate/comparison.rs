//! Several models on the same folds, and whether their differences are noise.

use std::time::Instant;

use super::{Evaluation, Summary};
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
}

#[derive(Clone, Debug, PartialEq)]
struct Contender<L> {
    name: String,
    seconds: f64,
    evaluation: Evaluation<L>,
}

/// How one contender of a [`Comparison`] did, and how it stands against the best.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Standing<L> {
    /// The contender's name.
    pub model: String,
    /// Its scores.
    pub summary: Summary<L>,
    /// The time that its cross-validation took.
    pub seconds: f64,
    /// The rows that it gives another label than the best does.
    pub differing: usize,
    /// McNemar's exact test against the best: how often chance alone would make two equally good
    /// models differ this much. Like `differing`, it counts the rows of the first repeat, unweighted.
    pub p_value: f64,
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
        Self { contenders: Vec::new() }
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

    /// The contenders, most accurate first. A tie goes to the lower log loss, then to the earlier one.
    pub fn standings(&self) -> Vec<Standing<L>> {
        let mut ranked: Vec<_> = self.contenders.iter().collect();
        ranked.sort_by(|a, b| {
            let a = a.evaluation.scores();
            let b = b.evaluation.scores();
            b.accuracy().total_cmp(&a.accuracy()).then(a.log_loss().total_cmp(&b.log_loss()))
        });
        let standing = |Contender { name, seconds, evaluation: own }: &&Contender<L>| {
            let best = &ranked[0].evaluation;
            let mut differing = 0;
            let mut only_right = [0, 0];
            for (ours, theirs) in own.scored().zip(best.scored()).take(own.rows_in_a_repeat()) {
                if own.classes()[ours.predicted] != best.classes()[theirs.predicted] {
                    differing += 1;
                    only_right[0] += usize::from(ours.predicted == ours.truth);
                    only_right[1] += usize::from(theirs.predicted == theirs.truth);
                }
            }
            Standing {
                model: name.clone(),
                summary: own.summary(),
                seconds: *seconds,
                differing,
                p_value: mcnemar(only_right),
            }
        };
        ranked.iter().map(standing).collect()
    }
}

/// The two-sided chance of a split this uneven, among fair tosses of a coin.
fn mcnemar([first, second]: [usize; 2]) -> f64 {
    let tosses = (first + second) as f64;
    let fewer = first.min(second);
    let log_ways: f64 = (0..fewer).map(|k| ((tosses - k as f64) / (k + 1) as f64).ln()).sum();
    // The tail in units of its largest term, so that nothing underflows before the end.
    let tail = (0..fewer).fold(1.0, |tail, k| 1.0 + tail * (k + 1) as f64 / (tosses - k as f64));
    (2.0 * tail * (log_ways - tosses * std::f64::consts::LN_2).exp()).min(1.0)
}
