//! The reasons of a refined model of text as a reader would give them: words, not runs of characters.
//! Beside other columns, a text has one reason as they do.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::{
    tally::{Evidence, Field, Reason},
    words::{TEXT_END, TEXT_START, word_around},
};

/// The reason of a whole text is named by at most so many of its phrases.
const NAMED_PHRASES: usize = 3;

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

/// Adds up the phrases of each text. The sum is named by those that speak most for it.
pub fn join_into_texts(reasons: Vec<Reason>, fields: &[Field]) -> Vec<Reason> {
    let mut joined = Vec::new();
    let mut texts: BTreeMap<_, Vec<(usize, String, f64)>> = BTreeMap::new();
    for reason in reasons {
        if let Evidence::Phrase { field, phrase, .. } = reason.evidence {
            let text = fields[field].words().map(|words| words.text);
            texts.entry(text).or_default().push((field, phrase, reason.log_odds));
        } else {
            joined.push(reason);
        }
    }
    for mut phrases in texts.into_values() {
        let log_odds: f64 = phrases.iter().map(|&(_, _, share)| share).sum();
        phrases.sort_by(|a, b| (b.2 * log_odds).total_cmp(&(a.2 * log_odds)));
        let named = phrases.iter().take(NAMED_PHRASES).filter(|own| own.2 * log_odds >= 0.0);
        let phrase = named.map(|own| &*own.1).collect::<Vec<_>>().join(", ");
        let evidence = Evidence::Phrase { field: phrases[0].0, column: 0, phrase };
        joined.push(Reason { evidence, value: 1.0, log_odds });
    }
    joined
}
