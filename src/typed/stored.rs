//! Serialisation: the tally and the parameters, never the log tables. Loading checks everything.

use std::{borrow::Cow, marker::PhantomData};

use linfa::ParamGuard;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{NaiveBayes, Params, Refined, RefinedText, TextModel, ValidParams};
use crate::{
    error::{Error, Result, expect_length, expect_same},
    family::{Family, Layout, Multinomial},
    math::smoothing::Smoothing,
    model::Model,
    refine::Learned,
    tally::{
        Columns, Field, Fields, Label, Priors, Tally, Words,
        saved::{SavedCounts, read_layout},
    },
    words::{VectorizerParams, Vocabulary},
};

/// Starts the name of the family in a refined model.
const REFINED: &str = "refined ";

/// A layout or counts, which are read as those of the family `F`.
pub struct OfFamily<F, T>(T, PhantomData<F>);

impl<'de, F: Family> Deserialize<'de> for OfFamily<F, Layout> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(read_layout(&F::layout(), deserializer)?, PhantomData))
    }
}

impl<'de, F: Family> Deserialize<'de> for OfFamily<F, SavedCounts> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(SavedCounts::read(&F::layout(), deserializer)?, PhantomData))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, bound = "F: Family, L: Deserialize<'de>")]
struct StoredParams<F, L> {
    counting: OfFamily<F, Layout>,
    smoothing: Smoothing,
    priors: Priors<L>,
}

impl<'de, F: Family, L: Deserialize<'de>> Deserialize<'de> for Params<F, L> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let StoredParams { counting: OfFamily(layout, family), smoothing, priors } =
            StoredParams::deserialize(deserializer)?;
        Ok(Self(ValidParams { layout, smoothing, priors, family }))
    }
}

impl<'de, F: Family, L: Label + Deserialize<'de>> Deserialize<'de> for ValidParams<F, L> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Params::deserialize(deserializer)?.check().map_err(de::Error::custom)
    }
}

/// One field of a model. It is written with a borrowed [`Tally`].
#[derive(Serialize, Deserialize)]
#[serde(
    deny_unknown_fields,
    bound(
        serialize = "L: Serialize, T: Serialize",
        deserialize = "L: Deserialize<'de>, T: Deserialize<'de>"
    )
)]
pub struct StoredModel<'a, F: Family, L: Label, T = OfFamily<F, SavedCounts>> {
    family: String,
    params: ValidParams<F, L>,
    classes: Cow<'a, [L]>,
    class_weights: Cow<'a, [f64]>,
    features: usize,
    feature_names: Cow<'a, [String]>,
    kept: Option<Vec<bool>>,
    tally: T,
}

impl<'a, F: Family, L: Label> StoredModel<'a, F, L, &'a Tally> {
    fn of(model: &'a Model<L>, field: &'a Field) -> Self {
        let prefix = if model.refined().is_some() { REFINED } else { "" };
        Self {
            family: format!("{prefix}{}", field.tally.layout.name()),
            params: ValidParams {
                layout: field.tally.layout.clone(),
                family: PhantomData,
                smoothing: model.smoothing(),
                priors: model.priors().clone(),
            },
            classes: model.classes().into(),
            class_weights: field.tally.weights[..].into(),
            features: field.tally.width,
            feature_names: field.names()[..].into(),
            kept: field.kept(),
            tally: &field.tally,
        }
    }
}

impl<F: Family, L: Label> StoredModel<'_, F, L> {
    pub fn is_refined(&self) -> bool {
        self.family.starts_with(REFINED)
    }

    pub fn check(self) -> Result<NaiveBayes<F, L>> {
        let name = self.params.layout.name();
        if self.family.trim_start_matches(REFINED) != name {
            return Err(Error::model(format!("it is a {} model, not a {name} one", self.family)));
        }
        if !self.classes.is_sorted_by(|a, b| a < b) {
            return Err(Error::model("the classes are not distinct and in ascending order"));
        }
        expect_length("class weights", self.classes.len(), self.class_weights.len())?;
        if let Some(weight) = self.class_weights.iter().find(|&&weight| weight <= 0.0) {
            return Err(Error::model(format!("a class has the weight {weight}")));
        }
        if !self.feature_names.is_empty() {
            expect_length("feature names", self.features, self.feature_names.len())?;
        }
        if let Some(kept) = &self.kept {
            expect_length("marks in `kept`", self.features, kept.len())?;
        }
        let weights = self.class_weights.into_owned();
        let tally = self.tally.0.into_tally(self.params.layout.clone(), weights, self.features)?;
        let field = Field {
            columns: Columns::Cells {
                names: self.feature_names.into_owned().into(),
                kept: self.kept,
            },
            tally,
        };
        let fields = Fields { classes: self.classes.into_owned(), all: vec![field] };
        match NaiveBayes::new(self.params, fields) {
            Err(Error::NeverLearned { place }) => {
                Err(Error::model(format!("the counts of {place} are impossible")))
            }
            other => other,
        }
    }
}

impl<F: Family, L: Label + Serialize> Serialize for NaiveBayes<F, L> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        StoredModel::<F, L, _>::of(&self.model, self.model.fields().main()).serialize(serializer)
    }
}

impl<'de, F: Family, L: Label + Deserialize<'de>> Deserialize<'de> for NaiveBayes<F, L> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        StoredModel::deserialize(deserializer)?.check().map_err(de::Error::custom)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoredText<'a, M> {
    vectorizer: Cow<'a, VectorizerParams>,
    documents: Cow<'a, [u64]>,
    pub model: M,
}

impl<'a, F: Family, L: Label> StoredText<'a, StoredModel<'a, F, L, &'a Tally>> {
    /// Each field of a model of messages.
    fn all_of(model: &'a Model<L>) -> Vec<Self> {
        let stored = |field: &'a Field| {
            let words = field.words()?;
            Some(Self {
                vectorizer: Cow::Borrowed(&words.params),
                documents: words.vocabulary.documents.0[..].into(),
                model: StoredModel::of(model, field),
            })
        };
        model.fields().all.iter().filter_map(stored).collect()
    }
}

impl<F: Family, L: Label> StoredText<'_, StoredModel<'_, F, L>> {
    fn check(self) -> Result<TextModel<F, L>> {
        if F::layout().is_mixed() {
            return Err(Error::model("a mixed model has no vocabulary"));
        }
        let mut plain = self.model.check()?;
        for field in &mut plain.model.fields_mut().all {
            expect_length("words", field.tally.width, field.names().len())?;
            let vocabulary = Vocabulary::new(field.names().clone(), self.documents.to_vec());
            vocabulary.check(&self.vectorizer)?;
            let params = self.vectorizer.clone().into_owned();
            field.columns = Columns::Words(Words { text: 0, params, vocabulary });
        }
        Ok(TextModel { plain })
    }
}

impl<F: Family, L: Label + Serialize> Serialize for TextModel<F, L> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        StoredText::<StoredModel<F, L, _>>::all_of(self.inner())[0].serialize(serializer)
    }
}

impl<'de, F: Family, L: Label + Deserialize<'de>> Deserialize<'de> for TextModel<F, L> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        StoredText::<StoredModel<F, L>>::deserialize(deserializer)?
            .check()
            .map_err(de::Error::custom)
    }
}

/// `plain` is a [`StoredModel`], or a [`StoredText`] for each field. `legacy` reads this form.
#[derive(Serialize)]
#[serde(rename = "Refined")]
struct StoredRefined<'a, P> {
    plain: P,
    learned: &'a Learned,
}

fn learned_of<L>(model: &Model<L>) -> &Learned {
    model.refined().expect("the model is refined")
}

impl<F: Family, L: Label + Serialize> Serialize for Refined<F, L> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let plain = StoredModel::<F, L, _>::of(&self.model, self.model.fields().main());
        StoredRefined { plain, learned: learned_of(&self.model) }.serialize(serializer)
    }
}

impl<L: Label + Serialize> Serialize for RefinedText<L> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let plain = StoredText::<StoredModel<Multinomial, L, _>>::all_of(&self.model);
        StoredRefined { plain, learned: learned_of(&self.model) }.serialize(serializer)
    }
}

/// One model of the fields of several.
pub fn joined<L: Label>(parts: Vec<StoredText<StoredModel<Multinomial, L>>>) -> Result<Model<L>> {
    let mut parts = parts.into_iter().map(|part| part.check().map(|text| text.plain.model));
    let mut model = parts.next().ok_or_else(|| Error::model("there are no fields"))??;
    for part in parts {
        let mut part = part?;
        expect_same("the classes", model.classes(), part.classes())?;
        model.fields_mut().all.append(&mut part.fields_mut().all);
    }
    Ok(model)
}
