//! Serialisation: the tally and the parameters, never the log tables. Loading checks everything.

use std::{borrow::Cow, marker::PhantomData};

use linfa::ParamGuard;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{Model, NaiveBayes, Params, Refined, RefinedText, TextModel, ValidParams};
use crate::{
    error::{Error, Result, expect_length},
    family::{Family, Layout},
    math::smoothing::Smoothing,
    refine::Learned,
    tally::{
        Columns, Field, Fields, Label, Priors, Words,
        saved::{SavedCounts, read_layout},
    },
    words::{VectorizerParams, Vocabulary},
};

/// Starts the name of the family in a refined model.
const REFINED_MARK: &str = "refined ";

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

/// `C` stands for the layout.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedParams<C, L> {
    pub counting: C,
    pub smoothing: Smoothing,
    pub priors: Priors<L>,
}

impl<F: Family, L> SavedParams<OfFamily<F, Layout>, L> {
    fn into_params<const REFINED: bool>(self) -> Params<F, L, REFINED> {
        let Self { counting: OfFamily(layout, _), smoothing, priors } = self;
        Params(ValidParams::new(layout, smoothing, priors))
    }
}

impl<F, L: Clone + Serialize> Serialize for ValidParams<F, L> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let priors = self.priors.clone();
        SavedParams { counting: &self.layout, smoothing: self.smoothing, priors }
            .serialize(serializer)
    }
}

impl<F, L: Clone + Serialize> Serialize for Params<F, L> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de, F: Family, L: Deserialize<'de>> Deserialize<'de> for Params<F, L> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(SavedParams::deserialize(deserializer)?.into_params())
    }
}

impl<'de, F: Family, L: Label + Deserialize<'de>> Deserialize<'de> for ValidParams<F, L> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Params::deserialize(deserializer)?.check().map_err(de::Error::custom)
    }
}

/// One field of a model. `C` stands for its layout, and `T` for its counts.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedField<'a, C, T, L: Clone> {
    family: String,
    params: SavedParams<C, L>,
    classes: Cow<'a, [L]>,
    class_weights: Cow<'a, [f64]>,
    features: usize,
    feature_names: Cow<'a, [String]>,
    kept: Option<Vec<bool>>,
    tally: T,
}

/// A field as it is read.
pub type ReadField<'a, F, L> = SavedField<'a, OfFamily<F, Layout>, OfFamily<F, SavedCounts>, L>;

/// A field of words. `M` is its [`SavedField`].
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedText<'a, M> {
    vectorizer: Cow<'a, VectorizerParams>,
    documents: Cow<'a, [u64]>,
    pub model: M,
}

/// `plain` is a [`SavedField`], or a [`SavedText`] for each field. `legacy` reads this form.
#[derive(Serialize)]
#[serde(rename = "Refined")]
struct SavedRefined<'a, P> {
    plain: P,
    learned: &'a Learned,
}

impl<L: Label + Serialize> Model<L> {
    fn saved_field<'a>(&'a self, field: &'a Field) -> impl Serialize {
        let tally = &field.tally;
        let mark = if self.refined.is_some() { REFINED_MARK } else { "" };
        SavedField {
            family: format!("{mark}{}", tally.layout.name()),
            params: SavedParams {
                counting: &tally.layout,
                smoothing: self.smoothing,
                priors: self.priors.clone(),
            },
            classes: self.classes().into(),
            class_weights: tally.weights[..].into(),
            features: tally.width,
            feature_names: field.names()[..].into(),
            kept: field.kept(),
            tally,
        }
    }

    fn saved_texts(&self) -> Vec<impl Serialize> {
        let saved = |(field, words): (_, &Words)| SavedText {
            vectorizer: Cow::Owned(words.params.clone()),
            documents: words.vocabulary.documents.0.clone().into(),
            model: self.saved_field(field),
        };
        self.fields
            .all
            .iter()
            .filter_map(|field| Some((field, field.words()?)))
            .map(saved)
            .collect()
    }

    fn saved_with_terms(&self, plain: impl Serialize) -> impl Serialize {
        SavedRefined { plain, learned: self.refined.as_deref().expect("the model is refined") }
    }
}

impl<F: Family, L: Label + Serialize> Serialize for NaiveBayes<F, L> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.model.saved_field(self.model.fields.main()).serialize(serializer)
    }
}

impl<F: Family, L: Label + Serialize> Serialize for TextModel<F, L> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.of_words.model.saved_texts()[0].serialize(serializer)
    }
}

impl<F: Family, L: Label + Serialize> Serialize for Refined<F, L> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let model = &self.model;
        model.saved_with_terms(model.saved_field(model.fields.main())).serialize(serializer)
    }
}

impl<L: Label + Serialize> Serialize for RefinedText<L> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let model = &self.of_words.model;
        model.saved_with_terms(model.saved_texts()).serialize(serializer)
    }
}

impl<F: Family, L: Label> ReadField<'_, F, L> {
    pub fn is_refined(&self) -> bool {
        self.family.starts_with(REFINED_MARK)
    }

    /// A refined model still lacks its terms.
    pub fn into_model<const REFINED: bool>(self) -> Result<NaiveBayes<F, L, REFINED>> {
        let params = self.params.into_params().check()?;
        let name = params.layout.name();
        if self.family.trim_start_matches(REFINED_MARK) != name {
            return Err(Error::model(format!("it is a {} model, not a {name} one", self.family)));
        }
        if !self.feature_names.is_empty() {
            expect_length("feature names", self.features, self.feature_names.len())?;
        }
        if let Some(kept) = &self.kept {
            expect_length("marks in `kept`", self.features, kept.len())?;
        }
        let weights = self.class_weights.into_owned();
        let field = Field {
            columns: Columns::Cells {
                names: self.feature_names.into_owned().into(),
                kept: self.kept,
            },
            tally: self.tally.0.into_tally(params.layout.clone(), weights, self.features)?,
        };
        let fields = Fields { classes: self.classes.into_owned(), all: vec![field] };
        let model = Model::unverified(fields, params.smoothing, params.priors.clone());
        model.check()?;
        Ok(NaiveBayes { params, model })
    }
}

impl<F: Family, L: Label> SavedText<'_, ReadField<'_, F, L>> {
    /// A refined model still lacks its terms and its other fields.
    pub fn into_model<const REFINED: bool>(self) -> Result<TextModel<F, L, REFINED>> {
        let mut of_words = self.model.into_model()?;
        let field = &mut of_words.model.fields_mut().all[0];
        let vocabulary = Vocabulary::new(field.names().clone(), self.documents.into_owned());
        field.columns =
            Columns::Words(Words { text: 0, params: self.vectorizer.into_owned(), vocabulary });
        field.check_words()?;
        Ok(TextModel { of_words })
    }
}

impl<'de, F: Family, L: Label + Deserialize<'de>> Deserialize<'de> for NaiveBayes<F, L> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        ReadField::deserialize(deserializer)?.into_model().map_err(de::Error::custom)
    }
}

impl<'de, F: Family, L: Label + Deserialize<'de>> Deserialize<'de> for TextModel<F, L> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        SavedText::<ReadField<F, L>>::deserialize(deserializer)?
            .into_model()
            .map_err(de::Error::custom)
    }
}
