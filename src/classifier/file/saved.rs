//! The layout of the JSON file, as docs/model-file.md has it.

use std::{borrow::Cow, collections::BTreeMap};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{
    classifier::Provenance,
    input::{Class, Schema},
    model::{Rule, saved::SavedParams},
    refine::Learned,
    words::VectorizerParams,
};

pub const FORMAT: &str = "linfa-tally";
pub const VERSION: u64 = 4;

/// What every version of the file starts with.
#[derive(Deserialize)]
pub struct SavedHead {
    pub format: Option<String>,
    pub version: Option<u64>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedFile<'a, M = SavedModel<'a>> {
    pub format: String,
    pub version: u64,
    pub schema: Cow<'a, Schema>,
    /// One entry, under the name of the family.
    pub model: BTreeMap<String, M>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<Rule<Class>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trained: Option<Provenance>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedModel<'a> {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub table: Option<SavedField<'a>>,
    /// The only field, if that is a text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<SavedText<'a>>,
    /// Texts beside other fields.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub texts: Vec<SavedText<'a>>,
    /// What a refined model has learned beyond the counts of its fields.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub learned: Option<Cow<'a, Learned>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedText<'a> {
    /// In `texts`: the name of its column.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub column: Option<String>,
    pub vectorizer: VectorizerParams,
    pub documents: Cow<'a, [u64]>,
    pub model: SavedField<'a>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedField<'a> {
    pub family: String,
    pub params: SavedParams<Box<RawValue>, Class>,
    pub classes: Vec<Class>,
    pub class_weights: Vec<f64>,
    pub features: usize,
    pub feature_names: Cow<'a, [String]>,
    /// It follows from the documents. It is here for those who read this part as a `NaiveBayes`.
    pub kept: Option<Vec<bool>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tally: Option<Box<RawValue>>,
    /// In place of `tally`: for each class, the columns and counts that are not 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pairs: Option<Vec<Vec<(usize, f64)>>>,
}
