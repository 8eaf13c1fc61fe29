//! What a model keeps of how it was trained.

use serde::{Deserialize, Serialize};

use super::Recipe;
use crate::{classifier::ModelKind, input::ReadOptions};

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

impl Recipe {
    pub(super) fn provenance(&self, reading: &ReadOptions) -> Provenance {
        fn shown(value: Option<impl ToString>) -> Option<String> {
            value.map(|value| value.to_string())
        }
        let flag = |is_set: bool| is_set.then(String::new);
        let words = self.vectorizer.clone().unwrap_or_default();
        let stop_words: Vec<&str> = words.stop_words.iter().map(String::as_str).collect();
        let options = [
            ("model", shown(Some(self.kind).filter(|&kind| kind != ModelKind::Auto))),
            ("refine", flag(self.refine == Some(true))),
            ("plain", flag(self.refine == Some(false))),
            ("no-pairs", flag(self.no_pairs && self.is_refined())),
            ("alpha", shown(self.alpha)),
            ("var-smoothing", shown(self.var_smoothing)),
            ("shared-variance-floor", flag(self.shared_variance_floor)),
            ("binarize", shown(self.binarize)),
            ("priors", shown(self.priors.as_ref())),
            ("tokens", shown(self.set_tokens())),
            ("ngrams", shown(words.given.ngrams.then_some(words.ngrams.1))),
            ("min-length", shown(words.given.min_length.then_some(words.min_length))),
            ("max-words", shown(words.max_words)),
            ("min-documents", shown(Some(words.min_documents).filter(|&fewest| fewest > 1))),
            ("stop-words", (!stop_words.is_empty()).then(|| stop_words.join(","))),
            ("presence", flag(words.presence)),
            (if reading.are_cases { "cases" } else { "weight" }, reading.weight.clone()),
            ("group", reading.group.clone()),
            ("order", reading.order.clone()),
        ];
        let spelled = |(name, value): (&str, Option<String>)| {
            Some(format!("--{name} {}", value?).trim_end().to_string())
        };
        Provenance {
            version: env!("CARGO_PKG_VERSION").into(),
            options: options.into_iter().filter_map(spelled).collect(),
        }
    }
}
