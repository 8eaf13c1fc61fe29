//! The family and parameters of a model, before there is a file to say what its columns are.

use linfa::ParamGuard;

use crate::{
    engine::Family,
    error::{Error, Result, named_variants},
    input::{Class, ColumnType, Reader, Wish, counted},
    model::{Params, Priors},
    text::VectorizerParams,
    validate::Setting,
};

/// A family, chosen at run time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ModelKind {
    /// Multinomial for text; Bernoulli for a table that is mostly zeros and never negative, or if
    /// a threshold is set; otherwise mixed. A trained model is never `Auto`.
    #[default]
    Auto,
    /// [`BernoulliNb`](crate::BernoulliNb)
    Bernoulli,
    /// [`GaussianNb`](crate::GaussianNb)
    Gaussian,
    /// [`MultinomialNb`](crate::MultinomialNb)
    Multinomial,
    /// [`ComplementNb`](crate::ComplementNb)
    Complement,
    /// [`CategoricalNb`](crate::CategoricalNb), with every column as categories.
    Categorical,
    /// [`MixedNb`](crate::MixedNb), with each column by its [`ColumnType`].
    Mixed,
}
named_variants!(ModelKind, "model": Auto = "auto", Bernoulli = "bernoulli", Gaussian = "gaussian", Multinomial = "multinomial", Complement = "complement", Categorical = "categorical", Mixed = "mixed");

/// What to train. A parameter that is not set has the default of [`Params`]; one that the family
/// lacks is an error.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Recipe {
    pub(super) kind: ModelKind,
    alpha: Option<f64>,
    var_smoothing: Option<f64>,
    shared_variance_floor: bool,
    binarize: Option<f64>,
    priors: Option<Priors<Class>>,
    /// Once the recipe is settled, this is set exactly for text.
    pub(super) vectorizer: Option<VectorizerParams>,
}

/// Runs `$body` with the recipe's parameters in the type of its family.
macro_rules! with_params {
    ($recipe:expr, $columns:expr, $params:ident => $body:expr) => {
        with_params!(@ $recipe, $params, $body;
            Bernoulli = crate::BernoulliNb::params(), Gaussian = crate::GaussianNb::params(),
            Multinomial = crate::MultinomialNb::params(), Complement = crate::ComplementNb::params(),
            Categorical = crate::CategoricalNb::params(), Mixed | Auto = crate::input::mixed_params($columns))
    };
    (@ $recipe:expr, $params:ident, $body:expr; $($($kind:ident)|+ = $defaults:expr),*) => {
        match $recipe.kind {
            $($(crate::classifier::ModelKind::$kind)|+ => {
                let $params = $recipe.apply($defaults)?;
                $body
            })*
        }
    };
}
pub(super) use with_params;

impl Recipe {
    /// Leaves everything open.
    pub fn new() -> Self {
        Self::default()
    }

    /// The family.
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

    pub(super) fn with_setting(self, setting: &Setting<Class>) -> Self {
        let binarize = setting.binarize.filter(|_| self.kind == ModelKind::Bernoulli);
        Self {
            alpha: setting.alpha,
            var_smoothing: setting.var_smoothing,
            binarize,
            priors: Some(setting.priors.clone()),
            ..self
        }
    }

    pub(super) fn wish(&self) -> Wish {
        match self.kind {
            ModelKind::Auto if self.binarize.is_none() => Wish::Any,
            ModelKind::Mixed => Wish::Mixed,
            ModelKind::Categorical => Wish::Categories,
            _ => Wish::Numbers,
        }
    }

    /// The recipe with nothing left open that the file decides.
    pub(super) fn settle(&self, reader: &mut Reader) -> Result<Self> {
        let (mut settled, schema) = (self.clone(), &reader.schema);
        if self.kind == ModelKind::Auto {
            let count = |(kind, noun)| {
                Some(schema.columns.iter().filter(|column| column.kind == kind).count())
                    .filter(|&count| count > 0)
                    .map(|count| counted(count, noun))
            };
            let kinds = [
                (ColumnType::Number, "Gaussian column"),
                (ColumnType::Flag, "Bernoulli column"),
                (ColumnType::Category, "categorical column"),
                (ColumnType::Count, "count column"),
            ];
            let (kind, reason) = match (self.binarize, schema.is_text(), reader.is_sparse) {
                (Some(_), ..) => (ModelKind::Bernoulli, "since a threshold is set".into()),
                (_, true, _) => (ModelKind::Multinomial, "since the feature is text".into()),
                (_, _, true) => (
                    ModelKind::Bernoulli,
                    "since the table is mostly zeros and never negative".into(),
                ),
                _ => (
                    ModelKind::Mixed,
                    format!(
                        "with {}",
                        kinds.into_iter().filter_map(count).collect::<Vec<_>>().join(", ")
                    ),
                ),
            };
            settled.kind = kind;
            reader.log.note(format!("chose the {kind} model, {reason} (--model sets another)"));
        }
        match (&self.vectorizer, schema.is_text()) {
            (Some(_), false) => {
                return Err(reader.log.error(
                    None,
                    None,
                    "options for text are set, but no column is read as text; name one with --text",
                ));
            }
            (None, true) => settled.vectorizer = Some(VectorizerParams::default()),
            _ => {}
        }
        settled.vectorizer.as_ref().map_or(Ok(()), VectorizerParams::check)?;
        let flag = schema.columns.iter().find(|column| column.kind == ColumnType::Flag);
        if let (Some(flag), Some(threshold)) =
            (flag, self.binarize.filter(|threshold| !(0.0..1.0).contains(threshold)))
        {
            return Err(reader.log.error(
                None,
                Some(&flag.name),
                format!("--binarize {threshold} cannot tell yes (1) from no (0)"),
            ));
        }
        if let Some(Priors::Given(priors)) = &mut settled.priors {
            priors.iter_mut().for_each(|(class, _)| *class = reader.labels.class(class.as_str()));
        }
        Ok(settled)
    }

    pub(super) fn apply<F: Family>(
        &self,
        mut params: Params<F, Class>,
    ) -> Result<Params<F, Class>> {
        for (name, value, is_used) in [
            ("alpha", self.alpha.map(|value| value.to_string()), F::HAS_ALPHA),
            (
                "var_smoothing",
                self.var_smoothing.map(|value| value.to_string()),
                F::HAS_VARIANCE_FLOOR,
            ),
            (
                "shared_variance_floor",
                self.shared_variance_floor.then(|| "true".into()),
                F::HAS_VARIANCE_FLOOR,
            ),
            (
                "binarize",
                self.binarize.map(|value| value.to_string()),
                self.kind == ModelKind::Bernoulli,
            ),
        ] {
            if let (Some(value), false) = (value, is_used) {
                return Err(Error::parameter(
                    name,
                    value,
                    format!("none, since the {} model does not use it", self.kind),
                ));
            }
        }
        let priors = self.priors.clone().unwrap_or_else(|| params.0.priors.clone());
        Setting {
            alpha: self.alpha,
            var_smoothing: self.var_smoothing,
            binarize: self.binarize,
            priors,
        }
        .apply(&mut params);
        params.0.smoothing.shared_variance_floor = self.shared_variance_floor;
        params.check_ref()?;
        Ok(params)
    }
}
