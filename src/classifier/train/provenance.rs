//! What a model keeps of how it was trained.

use serde::{Deserialize, Serialize};

/// How a model was trained. It holds no time and no path, so the same input gives the same bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Provenance {
    /// The version of linfa-tally.
    pub version: String,
    /// The options that shape the model, as the command spells them. Those for the layout of a file are not kept.
    pub options: Vec<String>,
}

impl Provenance {
    pub(super) fn new<const N: usize>(options: [(&str, Option<String>); N]) -> Self {
        let spelled = |(name, value): (&str, Option<String>)| {
            Some(format!("--{name} {}", value?).trim_end().to_string())
        };
        Self {
            version: env!("CARGO_PKG_VERSION").into(),
            options: options.into_iter().filter_map(spelled).collect(),
        }
    }
}
