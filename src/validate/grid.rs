//! The settings that a sweep tries.

use std::fmt::{self, Display};

use super::{Evaluation, Scores, meter::Meter};
use crate::{
    error::{Error, Result, named_variants},
    family::Layout,
    math::smoothing::Smoothing,
    model::Design,
    tally::{Label, Priors},
};

const MOST_SETTINGS: usize = 100_000;
const ALPHAS: [f64; 13] =
    [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0];
const VAR_SMOOTHINGS: [f64; 10] = [1e-9, 1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1, 1.0];

/// What makes a setting the best, taken over all held-out rows together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Criterion {
    /// The highest accuracy.
    #[default]
    Accuracy,
    /// The lowest squared loss.
    Brier,
    /// The lowest log loss.
    LogLoss,
    /// The highest mean recall of the classes.
    BalancedAccuracy,
    /// The highest F1 of the [positive](crate::Rule::positive) one of two classes, or the highest mean F1 of more.
    F1,
    /// The highest [ROC AUC](Evaluation::roc_auc).
    Auc,
    /// The lowest mean cost, by the [costs](crate::Rule::cost) that the rows were
    /// [decided by](Evaluation::decided_by). It ranks a [`Comparison`](super::Comparison), and no sweep.
    Cost,
}

named_variants!(Criterion, "criterion": Accuracy = "accuracy", Brier = "brier", LogLoss = "log-loss", BalancedAccuracy = "balanced-accuracy", F1 = "f1", Auc = "auc", Cost = "cost");

impl Criterion {
    pub(crate) fn needs_rows(self) -> bool {
        matches!(self, Self::BalancedAccuracy | Self::F1 | Self::Auc)
    }

    /// `rows` is called only if the criterion [needs them](Self::needs_rows).
    pub(super) fn value<L: Label>(
        self,
        scores: &Scores,
        rows: impl FnOnce() -> Evaluation<L>,
    ) -> f64 {
        match self {
            Self::Accuracy => scores.accuracy(),
            Self::Brier => scores.brier(),
            Self::LogLoss => scores.log_loss(),
            _ => self.value_of(&rows()),
        }
    }

    pub(super) fn value_of<L: Label>(self, rows: &Evaluation<L>) -> f64 {
        match self {
            Self::BalancedAccuracy => Meter::of(rows).summary().balanced_accuracy,
            Self::F1 => Meter::of(rows).summary().f1(),
            Self::Cost => rows.mean_cost().0,
            Self::Auc if !rows.scores().has_probabilities() => f64::NAN,
            // Rows of one class are ranked no better than by chance.
            Self::Auc => rows.roc_auc().unwrap_or(0.5),
            _ => self.value(rows.scores(), || rows.clone()),
        }
    }

    /// Higher is better.
    pub(super) fn merit(self, value: f64) -> f64 {
        if matches!(self, Self::Brier | Self::LogLoss | Self::Cost) { -value } else { value }
    }
}

/// The values to try. A sweep tries every combination, up to 100,000.
///
/// By default it tries α = 0.001, 0.002, 0.005, … 5, 10, or for the Gaussian family
/// `var_smoothing` = 1e-9, 1e-8, … 1. Whatever else is not listed stays as the parameters have it.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Grid<L> {
    alphas: Option<Vec<f64>>,
    var_smoothings: Option<Vec<f64>>,
    pub(crate) thresholds: Option<Vec<f64>>,
    priors: Option<Vec<Priors<L>>>,
    pub(super) criterion: Criterion,
    /// The class whose F1 counts.
    pub(crate) positive: Option<L>,
}

impl<L> Default for Grid<L> {
    fn default() -> Self {
        Self {
            alphas: None,
            var_smoothings: None,
            thresholds: None,
            priors: None,
            criterion: Criterion::Accuracy,
            positive: None,
        }
    }
}

impl<L> Grid<L> {
    /// The default grid.
    pub fn new() -> Self {
        Self::default()
    }

    /// The values of α to try. Give one to hold it still.
    pub fn alphas(self, values: impl IntoIterator<Item = f64>) -> Self {
        Self { alphas: Some(values.into_iter().collect()), ..self }
    }

    /// The variance floors to try.
    pub fn var_smoothings(self, values: impl IntoIterator<Item = f64>) -> Self {
        Self { var_smoothings: Some(values.into_iter().collect()), ..self }
    }

    /// The values of `binarize` to try. Each costs another pass of counting.
    pub fn thresholds(self, values: impl IntoIterator<Item = f64>) -> Self {
        Self { thresholds: Some(values.into_iter().collect()), ..self }
    }

    /// The priors to try.
    pub fn priors(self, values: impl IntoIterator<Item = Priors<L>>) -> Self {
        Self { priors: Some(values.into_iter().collect()), ..self }
    }

    /// Sets what makes a setting the best.
    pub fn criterion(self, criterion: Criterion) -> Self {
        Self { criterion, ..self }
    }
}

/// The values of one parameter: those listed, or else `default`, or only `None` in a family
/// without that parameter.
fn axis<T: Clone>(
    name: &'static str,
    family: &str,
    listed: Option<&[T]>,
    default: Option<Vec<Option<T>>>,
) -> Result<Vec<Option<T>>> {
    match (listed, default) {
        (Some([]), _) => Err(Error::parameter(name, "an empty list", "at least one value")),
        (Some(_), None) => Err(Error::parameter(
            name,
            "values to try",
            format!("none, since a {family} model has no such parameter"),
        )),
        (Some(values), Some(_)) => Ok(values.iter().cloned().map(Some).collect()),
        (None, default) => Ok(default.unwrap_or_else(|| vec![None])),
    }
}

impl<L: Label> Grid<L> {
    /// Every setting, with those of one threshold next to each other.
    pub(super) fn settings(&self, design: &Design<L>) -> Result<Vec<Setting<L>>> {
        let own = Setting::of(design);
        let name = design.fields[0].tally.layout.name();
        let all = |values: &[f64]| values.iter().copied().map(Some).collect();
        let has_threshold = design.layouts().any(|layout| layout.threshold().is_some());
        let floors =
            if own.alpha.is_some() { vec![own.var_smoothing] } else { all(&VAR_SMOOTHINGS) };
        let thresholds = axis(
            "thresholds",
            name,
            self.thresholds.as_deref(),
            has_threshold.then(|| vec![own.binarize]),
        )?;
        let priors = axis("priors", name, self.priors.as_deref(), Some(vec![Some(own.priors)]))?;
        let floors = axis(
            "var_smoothings",
            name,
            self.var_smoothings.as_deref(),
            own.var_smoothing.map(|_| floors),
        )?;
        let alphas = axis("alphas", name, self.alphas.as_deref(), own.alpha.map(|_| all(&ALPHAS)))?;
        let count = [priors.len(), floors.len(), alphas.len()]
            .into_iter()
            .fold(thresholds.len(), usize::saturating_mul);
        if count > MOST_SETTINGS {
            return Err(Error::parameter(
                "number of settings",
                count,
                format!("at most {MOST_SETTINGS}"),
            ));
        }
        let mut settings = Vec::new();
        for &binarize in &thresholds {
            for priors in priors.iter().flatten() {
                for &var_smoothing in &floors {
                    settings.extend(alphas.iter().map(|&alpha| Setting {
                        alpha,
                        var_smoothing,
                        binarize,
                        priors: priors.clone(),
                    }));
                }
            }
        }
        Ok(settings)
    }
}

/// One point of a [`Grid`]. A parameter that the family lacks is `None`.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Setting<L> {
    /// The additive smoothing.
    pub alpha: Option<f64>,
    /// The variance floor.
    pub var_smoothing: Option<f64>,
    /// The threshold for presence.
    pub binarize: Option<f64>,
    /// The priors.
    pub priors: Priors<L>,
}

impl<L: Label> Setting<L> {
    pub(crate) fn of(design: &Design<L>) -> Self {
        let Smoothing { alpha, var_smoothing, .. } = design.smoothing;
        Self {
            alpha: design.layouts().any(Layout::has_alpha).then_some(alpha),
            var_smoothing: design
                .layouts()
                .any(Layout::has_variance_floor)
                .then_some(var_smoothing),
            binarize: design.layouts().find_map(|layout| layout.threshold().flatten()),
            priors: design.priors.clone(),
        }
    }

    /// The design under this setting, checked.
    pub(super) fn applied_to(&self, design: &Design<L>) -> Result<Design<L>> {
        let mut design = Design {
            smoothing: self.smoothing(design.smoothing),
            priors: self.priors.clone(),
            ..design.clone()
        };
        for field in &mut design.fields {
            self.set_threshold_of(&mut field.tally.layout);
        }
        design.check().map(|()| design)
    }

    /// The smoothing, and priors for the index of each of `classes`, checked.
    pub(super) fn by_index(
        &self,
        base: Smoothing,
        classes: &[L],
    ) -> Result<(Smoothing, Priors<usize>)> {
        let smoothing = self.smoothing(base);
        smoothing.check().and(self.priors.check())?;
        let given = |priors: Vec<f64>| Priors::Given(priors.into_iter().enumerate().collect());
        Ok((smoothing, self.priors.fixed(classes)?.map_or(Priors::Frequencies, given)))
    }

    /// `base` with the values that this setting has.
    pub(crate) fn smoothing(&self, base: Smoothing) -> Smoothing {
        Smoothing {
            alpha: self.alpha.unwrap_or(base.alpha),
            var_smoothing: self.var_smoothing.unwrap_or(base.var_smoothing),
            ..base
        }
    }

    pub(crate) fn set_threshold_of(&self, layout: &mut Layout) {
        if self.binarize.is_some() {
            layout.set_threshold(self.binarize);
        }
    }
}

impl<L: Display> Display for Setting<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.alpha.map_or(Ok(()), |alpha| write!(f, "alpha {alpha}, "))?;
        self.var_smoothing.map_or(Ok(()), |floor| write!(f, "var_smoothing {floor:e}, "))?;
        self.binarize.map_or(Ok(()), |threshold| write!(f, "binarize {threshold}, "))?;
        write!(f, "priors {}", self.priors)
    }
}
