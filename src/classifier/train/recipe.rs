//! The family and parameters of a model, before there is a file to say what its columns are.

use std::ops::ControlFlow;

use crate::{
    classifier::ModelKind,
    input::{Class, Features},
    model::Rule,
    refine::{Progress, Refinement},
    tally::Priors,
    validate::Setting,
    words::{Tokens, VectorizerParams},
};

/// What to train: the [refined](Self::refine) model, unless a family or a parameter of a plain one is
/// set. A parameter that is not set has the default of [`Params`](crate::Params); one that the family
/// lacks is an error.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Recipe {
    pub(crate) kind: ModelKind,
    pub(super) alpha: Option<f64>,
    pub(super) var_smoothing: Option<f64>,
    pub(super) shared_variance_floor: bool,
    pub(crate) binarize: Option<f64>,
    /// The threshold that a sweep chose for the flags of a mixed model.
    pub(super) flag_threshold: Option<f64>,
    pub(super) priors: Option<Priors<Class>>,
    pub(super) vectorizer: Option<VectorizerParams>,
    pub(super) tokens: Option<Tokens>,
    /// `None` leaves it to the other options.
    pub(crate) refine: Option<bool>,
    pub(super) no_pairs: bool,
    pub(crate) progress: Progress,
    pub(crate) rule: Rule<Class>,
}

impl Recipe {
    /// The refined model, on every column.
    pub fn new() -> Self {
        Self::default()
    }

    /// The family of a plain model, or of the counts that [`refine`](Self::refine) starts from.
    pub fn kind(self, kind: ModelKind) -> Self {
        Self { kind, ..self }
    }

    /// The count added to every outcome.
    pub fn alpha(self, alpha: f64) -> Self {
        Self { alpha: Some(alpha), ..self }
    }

    /// The variance floor of Gaussian columns.
    pub fn var_smoothing(self, var_smoothing: f64) -> Self {
        Self { var_smoothing: Some(var_smoothing), ..self }
    }

    /// Whether all Gaussian columns get the floor of the one with the largest variance.
    pub fn shared_variance_floor(self, shared_variance_floor: bool) -> Self {
        Self { shared_variance_floor, ..self }
    }

    /// The threshold above which a Bernoulli model takes a value for present.
    pub fn binarize(self, threshold: f64) -> Self {
        Self { binarize: Some(threshold), ..self }
    }

    /// The priors. Classes may be spelled in any way that the file could.
    pub fn priors(self, priors: Priors<Class>) -> Self {
        Self { priors: Some(priors), ..self }
    }

    /// How text is cut into words.
    pub fn vectorizer(self, vectorizer: VectorizerParams) -> Self {
        Self { vectorizer: Some(vectorizer), ..self }
    }

    /// How text is cut. Unless this or the vectorizer says, text that is mostly in a script without
    /// spaces gets [`Tokens::Unicode`].
    pub fn tokens(self, tokens: Tokens) -> Self {
        Self { tokens: Some(tokens), ..self }
    }

    /// Whether to train a [`Refined`](crate::Refined) model, or a plain one, which is exact and can
    /// always forget. A refined model takes no smoothing.
    pub fn refine(self, refine: bool) -> Self {
        Self { refine: Some(refine), ..self }
    }

    /// Refines, with or without tables that ask about several columns.
    pub fn refine_pairs(self, pairs: bool) -> Self {
        Self { no_pairs: !pairs, ..self.refine(true) }
    }

    /// How the classifier is to decide, and how validation counts its answers. Classes may be spelled in
    /// any way that the file could. For a rate of false positives, training holds the rows in memory,
    /// and finds the threshold on ten folds, by the groups or the order that the input names.
    pub fn rule(self, rule: Rule<Class>) -> Self {
        Self { rule, ..self }
    }

    /// See [`Params::on_progress`](crate::Params::on_progress).
    pub fn on_progress(
        self,
        listener: impl Fn(f64) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { progress: Progress::new(listener), ..self }
    }

    /// Whether it gives a refined model.
    pub fn is_refined(&self) -> bool {
        let has_plain_parameter = self.shared_variance_floor
            || [self.alpha, self.var_smoothing, self.binarize].iter().any(Option::is_some);
        self.refine.unwrap_or(self.kind == ModelKind::Auto && !has_plain_parameter)
    }

    pub(crate) fn refinement(&self) -> Option<Refinement> {
        let refinement = || Refinement { pairs: !self.no_pairs, progress: self.progress.clone() };
        self.is_refined().then(refinement)
    }

    /// The tokens, unless the text is to decide.
    pub(crate) fn set_tokens(&self) -> Option<Tokens> {
        let is_set =
            |words: &&VectorizerParams| words.tokens != Tokens::Words || words.custom.is_some();
        self.tokens.or(self.vectorizer.as_ref().filter(is_set).map(|words| words.tokens))
    }

    pub(crate) fn words(&self, tokens: Tokens) -> VectorizerParams {
        let words = self.vectorizer.clone().unwrap_or_default();
        let words = if words.tokens == tokens { words } else { words.tokens(tokens) };
        if tokens == Tokens::Mail { words.presence(true) } else { words }
    }

    /// The plain model, with only what every family takes: the priors, and how text is cut.
    pub(crate) fn without_model(&self) -> Self {
        Self {
            priors: self.priors.clone(),
            vectorizer: self.vectorizer.clone(),
            tokens: self.tokens,
            progress: self.progress.clone(),
            rule: self.rule.clone(),
            ..Self::new().refine(false)
        }
    }

    /// The recipe for the winner of a sweep over a model of this kind.
    pub(crate) fn with_setting(self, kind: ModelKind, setting: &Setting<Class>) -> Self {
        let (binarize, flag_threshold) = if kind == ModelKind::Bernoulli {
            (setting.binarize, None)
        } else {
            (None, setting.binarize)
        };
        let alpha = setting.alpha;
        let var_smoothing = setting.var_smoothing;
        let priors = Some(setting.priors.clone());
        Self { alpha, var_smoothing, binarize, flag_threshold, priors, ..self }
    }

    pub(crate) fn features(&self) -> Features {
        let has_threshold = self.kind == ModelKind::Auto && self.binarize.is_some();
        match self.kind.features() {
            _ if has_threshold => Features::Counts,
            Features::ByType if self.is_refined() => Features::WithCalendar,
            features => features,
        }
    }
}
