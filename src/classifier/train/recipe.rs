//! The family and parameters of a model, before there is a file to say what its columns are.

use std::ops::ControlFlow;

use super::Provenance;
use crate::{
    classifier::ModelKind,
    error::{Error, Result},
    family::Layout,
    input::{Class, Column, ColumnType, Features, Log, Names, ReadOptions, Schema},
    math::smoothing::Smoothing,
    model::Rule,
    refine::{Progress, Refinement},
    tally::{Columns, Field, Priors, Words},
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
    alpha: Option<f64>,
    var_smoothing: Option<f64>,
    shared_variance_floor: bool,
    pub(crate) binarize: Option<f64>,
    /// The threshold that a sweep chose for the flags of a mixed model.
    flag_threshold: Option<f64>,
    priors: Option<Priors<Class>>,
    vectorizer: Option<VectorizerParams>,
    tokens: Option<Tokens>,
    /// `None` leaves it to the other options.
    pub(crate) refine: Option<bool>,
    no_pairs: bool,
    pub(crate) progress: Progress,
    pub(crate) rule: Rule<Class>,
}

/// What a recipe leaves for the rows to decide.
#[derive(Clone, PartialEq)]
pub(crate) struct Choice {
    pub kind: ModelKind,
    /// The schema's columns, with their final types.
    pub columns: Vec<Column>,
    /// For each text.
    pub tokens: Vec<Tokens>,
}

/// A recipe with nothing left open.
#[derive(Clone)]
pub(crate) struct Blueprint {
    pub kind: ModelKind,
    /// Fields of no rows.
    pub blank: Vec<Field>,
    pub smoothing: Smoothing,
    pub priors: Priors<Class>,
}

impl Blueprint {
    /// Gives the classes of the priors the names that they have in a file.
    pub fn spell_priors(&mut self, labels: &Names) {
        if let Priors::Given(priors) = &mut self.priors {
            for (class, _) in priors.iter_mut() {
                *class = labels.class(class.as_str());
            }
        }
    }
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
        let words = if words.tokens == tokens { words } else { words.with_chosen(tokens) };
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

    pub(crate) fn provenance(&self, reading: &ReadOptions) -> Provenance {
        let number = |value: Option<f64>| value.map(|value| value.to_string());
        let flag = |is_set: bool| is_set.then(String::new);
        Provenance::new([
            ("model", (self.kind != ModelKind::Auto).then(|| self.kind.to_string())),
            ("refine", flag(self.refine == Some(true))),
            ("plain", flag(self.refine == Some(false))),
            ("no-pairs", flag(self.no_pairs && self.is_refined())),
            ("alpha", number(self.alpha)),
            ("var-smoothing", number(self.var_smoothing)),
            ("binarize", number(self.binarize)),
            (if reading.are_cases { "cases" } else { "weight" }, reading.weight.clone()),
            ("group", reading.group.clone()),
            ("order", reading.order.clone()),
        ])
    }

    pub(crate) fn features(&self) -> Features {
        let has_threshold = self.kind == ModelKind::Auto && self.binarize.is_some();
        match self.kind.features() {
            _ if has_threshold => Features::Counts,
            Features::ByType if self.is_refined() => Features::WithCalendar,
            features => features,
        }
    }

    /// The schema has the columns of the choice.
    pub(crate) fn blueprint(
        &self,
        &Choice { kind, ref tokens, .. }: &Choice,
        schema: &Schema,
        log: &Log,
    ) -> Result<Blueprint> {
        let has_words =
            self.vectorizer.as_ref().is_some_and(|words| *words != VectorizerParams::default());
        if (has_words || self.tokens.is_some()) && schema.texts().is_empty() {
            return Err(log.error(
                None,
                None,
                "options for text are set, but no column is read as text; name one with --text",
            ));
        }
        let mut fields = self.blank_fields(kind, tokens, schema)?;
        let families: Vec<Layout> = fields.iter().map(|field| field.tally.layout.clone()).collect();
        self.expect_all_used(kind, &families)?;
        if let Some(threshold) = self.binarize {
            expect_to_split_flags(threshold, schema, log)?;
        }
        for field in &mut fields {
            if let Some(threshold) = self.binarize.or(self.flag_threshold) {
                field.tally.layout.set_threshold(Some(threshold));
            }
            field.tally.layout.check(Some(schema.columns.len()))?;
        }
        let last = &families[families.len() - 1];
        let defaults = last.default_smoothing();
        let smoothing = Smoothing {
            alpha: self.alpha.unwrap_or(defaults.alpha),
            var_smoothing: self.var_smoothing.unwrap_or(defaults.var_smoothing),
            shared_variance_floor: self.shared_variance_floor,
        };
        let priors = self.priors.clone().unwrap_or(
            if last.has_uniform_priors() && !(schema.is_mail() && self.is_refined()) {
                Priors::Uniform
            } else {
                Priors::Frequencies
            },
        );
        smoothing.check().and(priors.check())?;
        Ok(Blueprint { kind, blank: fields, smoothing, priors })
    }

    /// `tokens` are those of each text.
    fn blank_fields(
        &self,
        kind: ModelKind,
        tokens: &[Tokens],
        schema: &Schema,
    ) -> Result<Vec<Field>> {
        let mut fields = Vec::new();
        if !schema.cells().is_empty() {
            let layout = kind.of_cells(schema).layout(schema.cells());
            fields.push(Field::blank(Columns::named(schema.cell_names()), &layout));
        }
        let is_refined_mail = self.is_refined() && schema.is_mail();
        let family = if self.is_refined() && kind != ModelKind::Bernoulli && !is_refined_mail {
            ModelKind::Multinomial
        } else {
            kind.of_texts(schema)
        };
        for (text, &tokens) in tokens.iter().enumerate() {
            let words = self.words(tokens);
            words.check()?;
            let cuts = match self.is_refined() {
                true if is_refined_mail => words.for_refined_mail(),
                true => words.for_refinement(),
                false => vec![words],
            };
            for params in cuts {
                let columns = Columns::Words(Words::new(text, params));
                fields.push(Field::blank(columns, &family.layout(&[])));
            }
        }
        Ok(fields)
    }

    fn expect_all_used(&self, kind: ModelKind, families: &[Layout]) -> Result<()> {
        let has_alpha = !self.is_refined() && families.iter().any(Layout::has_alpha);
        let has_floor = !self.is_refined() && families.iter().any(Layout::has_variance_floor);
        let name_of_model =
            if self.is_refined() { format!("refined {kind}") } else { kind.to_string() };
        let text = |value: Option<f64>| value.map(|value| value.to_string());
        for (name, value, is_used) in [
            ("alpha", text(self.alpha), has_alpha),
            ("var_smoothing", text(self.var_smoothing), has_floor),
            ("shared_variance_floor", self.shared_variance_floor.then(|| "true".into()), has_floor),
            ("binarize", text(self.binarize), kind == ModelKind::Bernoulli),
        ] {
            if let (Some(value), false) = (value, is_used) {
                return Err(Error::parameter(
                    name,
                    value,
                    format!("none, since the {name_of_model} model does not use it"),
                ));
            }
        }
        Ok(())
    }
}

pub(crate) fn expect_to_split_flags(threshold: f64, schema: &Schema, log: &Log) -> Result<()> {
    match schema.columns.iter().find(|column| column.kind == ColumnType::Flag) {
        Some(flag) if !(0.0..1.0).contains(&threshold) => Err(log.error(
            None,
            Some(&flag.name),
            format!("--binarize {threshold} cannot tell yes (1) from no (0)"),
        )),
        _ => Ok(()),
    }
}
