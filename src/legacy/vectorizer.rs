//! The parameters of a vectorizer, whose last three are absent from some old forms.

use std::collections::BTreeSet;

use serde::{Deserialize, Deserializer};

use crate::words::{Custom, Given, Tokens, VectorizerParams};

#[derive(Deserialize)]
#[serde(remote = "VectorizerParams", rename = "VectorizerParams", deny_unknown_fields)]
struct AnyVersion {
    lowercase: bool,
    min_length: usize,
    stop_words: BTreeSet<String>,
    ngrams: (usize, usize),
    min_documents: usize,
    presence: bool,
    vocabulary: Option<Vec<String>>,
    #[serde(default = "tokens_of_version_1")]
    tokens: Tokens,
    max_words: Option<usize>,
    custom: Option<Custom>,
    #[serde(skip)]
    given: Given,
}

fn tokens_of_version_1() -> Tokens {
    Tokens::Alphanumeric
}

impl<'de> Deserialize<'de> for VectorizerParams {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        AnyVersion::deserialize(deserializer)
    }
}
