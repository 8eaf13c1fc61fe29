//! The reasons of a refined model of text as a reader would give them: words, not runs of characters.

use foldhash::HashMap;

use crate::{
    fields::{Evidence, Field, Reason},
    words::{TEXT_END, TEXT_START, word_around},
};

/// Adds each run of characters to the word that it stands in, and likewise each pair with the start
/// or the end of the text. `texts` are those of the row.
pub fn join_into_phrases(reasons: Vec<Reason>, fields: &[Field], texts: &[&str]) -> Vec<Reason> {
    let normalized = |field: &Field| {
        let words = field.words().filter(|words| words.params.tokens.are_characters())?;
        Some(words.params.normalized(texts.get(words.text)?))
    };
    let normal: Vec<String> =
        fields.iter().map(|field| normalized(field).unwrap_or_default()).collect();
    let mut joined: Vec<Reason> = Vec::new();
    let mut places: HashMap<(usize, &str), usize> = HashMap::default();
    for reason in reasons {
        let Evidence::Word { field, column } = reason.evidence else {
            joined.push(reason);
            continue;
        };
        let Some(words) = fields[field].words() else {
            joined.push(reason);
            continue;
        };
        let token = &words.vocabulary.words[column];
        let phrase = if words.params.tokens.are_characters() {
            word_around(&normal[field], token)
        } else {
            token.strip_prefix(TEXT_START).or(token.strip_suffix(TEXT_END)).unwrap_or(token)
        };
        let place = *places.entry((words.text, phrase)).or_insert(joined.len());
        match joined.get_mut(place) {
            Some(earlier) => earlier.log_odds += reason.log_odds,
            None => joined.push(Reason {
                evidence: Evidence::Phrase { field, column, phrase: phrase.into() },
                ..reason
            }),
        }
    }
    joined
}
