//! The layout of the JSON file, as docs/model-file.md has it. Each version only adds fields to
//! the one before, each marked so, and leaves them out where they are empty.

use std::{borrow::Cow, collections::BTreeMap};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{
    classifier::Provenance,
    engine::Smoothing,
    fields::Priors,
    input::{Class, Column, Schema},
    model::Rule,
    refine::{Frozen, Learned},
    words::VectorizerParams,
};

pub const FORMAT: &str = "linfa-tally";
pub const LATEST_VERSION: u64 = 3;

/// What every version of the file starts with.
#[derive(Deserialize)]
pub struct SavedHead {
    pub format: Option<String>,
    pub version: Option<u64>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedFile<'a> {
    pub format: String,
    pub version: u64,
    pub schema: SavedSchema<'a>,
    /// One entry, under the name of the family.
    pub model: BTreeMap<String, SavedModel<'a>>,
    /// Version 3.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<Rule<Class>>,
    /// Version 3.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trained: Option<Provenance>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedSchema<'a> {
    pub label: String,
    pub label_position: usize,
    pub columns: Cow<'a, [Column]>,
    pub file_columns: usize,
    pub has_header: bool,
    pub keep_case: bool,
    pub missing: Option<Vec<String>>,
}

impl<'a> From<&'a Schema> for SavedSchema<'a> {
    fn from(schema: &'a Schema) -> Self {
        Self {
            label: schema.label.clone(),
            label_position: schema.label_position,
            columns: schema.columns[..].into(),
            file_columns: schema.file_columns,
            has_header: schema.has_header,
            keep_case: schema.keep_case,
            missing: schema.missing.clone(),
        }
    }
}

impl From<SavedSchema<'_>> for Schema {
    fn from(saved: SavedSchema) -> Self {
        Self {
            label: saved.label,
            label_position: saved.label_position,
            columns: saved.columns.into_owned(),
            file_columns: saved.file_columns,
            has_header: saved.has_header,
            keep_case: saved.keep_case,
            missing: saved.missing,
            edition: Default::default(),
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedModel<'a> {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub table: Option<SavedCounts<'a>>,
    /// The only field, if that is a text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<SavedText<'a>>,
    /// Version 2: texts beside other fields.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub texts: Vec<SavedText<'a>>,
    /// Version 2: the tables of a refined model, which then scores by them alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refined: Option<Cow<'a, Frozen>>,
    /// Version 3, in place of `refined`: the counts, weights and corrections of a refined model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub learned: Option<Cow<'a, Learned>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedText<'a> {
    /// Version 2, in `texts`: the name of its column.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub column: Option<String>,
    pub vectorizer: VectorizerParams,
    pub documents: Cow<'a, [u64]>,
    pub model: SavedCounts<'a>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedCounts<'a> {
    pub family: String,
    pub params: SavedParams,
    pub classes: Vec<Class>,
    pub class_weights: Vec<f64>,
    pub features: usize,
    pub feature_names: Cow<'a, [String]>,
    /// It follows from the documents, and is not read.
    pub kept: Option<Vec<bool>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tally: Option<Box<RawValue>>,
    /// Version 2, in place of `tally`: for each class, the columns and counts that are not 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pairs: Option<Vec<Vec<(usize, f64)>>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedParams {
    pub counting: Box<RawValue>,
    pub smoothing: Smoothing,
    pub priors: Priors<Class>,
}
