//! Serialisation: the tally and the parameters, never the log tables. Loading checks everything.

use std::borrow::Cow;

use linfa::ParamGuard;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{NaiveBayes, Params, Priors, ValidParams};
use crate::{
    engine::{Family, Smoothing},
    error::{Error, Result, expect_length},
    tally::{Counts, Label, Tally},
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredParams<F, L> {
    counting: F,
    smoothing: Smoothing,
    priors: Priors<L>,
}

impl<'de, F: Family, L: Deserialize<'de>> Deserialize<'de> for Params<F, L> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let StoredParams { counting, smoothing, priors } = StoredParams::deserialize(deserializer)?;
        Ok(Self(ValidParams { family: counting, smoothing, priors }))
    }
}

impl<'de, F: Family, L: Label + Deserialize<'de>> Deserialize<'de> for ValidParams<F, L> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Params::deserialize(deserializer)?.check().map_err(de::Error::custom)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(
    deny_unknown_fields,
    bound(serialize = "L: Serialize", deserialize = "L: Deserialize<'de>")
)]
struct StoredModel<'a, F: Family, L: Label> {
    family: Cow<'a, str>,
    params: Cow<'a, ValidParams<F, L>>,
    classes: Cow<'a, [L]>,
    class_weights: Cow<'a, [f64]>,
    features: usize,
    feature_names: Cow<'a, [String]>,
    kept: Option<Cow<'a, [bool]>>,
    tally: Cow<'a, F::Stats>,
}

impl<F: Family, L: Label> StoredModel<'_, F, L> {
    fn check(self) -> Result<NaiveBayes<F, L>> {
        if self.family != F::NAME {
            return Err(Error::model(format!(
                "it is a {} model, not a {} one",
                self.family,
                F::NAME
            )));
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
        self.kept
            .iter()
            .try_for_each(|kept| expect_length("marks in `kept`", self.features, kept.len()))?;
        self.params.family.check(Some(self.features))?;
        let counts = Counts {
            weights: self.class_weights.into_owned(),
            width: self.features,
            stats: self.tally.into_owned(),
        };
        let tally = Tally { classes: self.classes.into_owned(), counts };
        match NaiveBayes::assemble(self.params.into_owned(), tally, self.feature_names.into_owned())
        {
            Ok(model) => Ok(model.keeping(self.kept.map(Cow::into_owned))),
            Err(Error::NeverLearned { place }) => {
                Err(Error::model(format!("the counts of {place} are impossible")))
            }
            Err(error) => Err(error),
        }
    }
}

impl<F: Family, L: Label + Serialize> Serialize for NaiveBayes<F, L> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let stored = StoredModel {
            family: F::NAME.into(),
            params: Cow::Borrowed(&self.params),
            classes: self.classes().into(),
            class_weights: self.class_weights().into(),
            features: self.n_features(),
            feature_names: self.feature_names().into(),
            kept: self.kept.as_deref().map(Cow::Borrowed),
            tally: Cow::Borrowed(&self.tally.counts.stats),
        };
        stored.serialize(serializer)
    }
}

impl<'de, F: Family, L: Label + Deserialize<'de>> Deserialize<'de> for NaiveBayes<F, L> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        StoredModel::deserialize(deserializer)?.check().map_err(de::Error::custom)
    }
}
