//! One spelling for words that look alike, and spaces where the cutting of mail needs them.

use std::sync::LazyLock;

use unicode_script::{Script, UnicodeScript};
use unicode_security::confusable_detection::skeleton;

use crate::words::{is_mark, is_unspaced, normalize_unicode};

/// The ASCII letter that a letter looks like by Unicode's skeleton, or else that its lower case does.
fn latin_twin(letter: char) -> Option<char> {
    if letter.is_ascii() {
        return Some(letter);
    }
    let twin = |letter: char| {
        let alike: String = skeleton(letter.encode_utf8(&mut [0; 4])).collect();
        alike.parse().ok().filter(char::is_ascii_alphabetic)
    };
    match twin(letter) {
        // The skeleton of a capital I is l.
        Some('l') if letter.is_uppercase() => Some('I'),
        own => own.or_else(|| letter.to_lowercase().find_map(twin)),
    }
}

/// The letter of a script that looks like an ASCII one.
fn foreign_twin(letter: char, script: Script) -> Option<char> {
    static TWINS: LazyLock<Vec<(char, char)>> = LazyLock::new(|| {
        let alphabets = ('α'..='ω').chain('Α'..='Ω').chain('а'..='я').chain('А'..='Я');
        alphabets.filter_map(|own| Some((latin_twin(own)?, own))).collect()
    });
    let twin =
        |letter: char| TWINS.iter().find(|(latin, own)| *latin == letter && own.script() == script);
    let cases = [letter, letter.to_ascii_lowercase(), letter.to_ascii_uppercase()];
    cases.into_iter().find_map(twin).map(|&(_, own)| own)
}

/// A word of mixed scripts in one of them. In a Latin text, so is a word that only looks Latin.
fn in_one_script(word: &str, is_latin_text: bool) -> Option<String> {
    let has_latin = word.contains(|letter: char| letter.is_ascii_alphabetic());
    if !has_latin && !is_latin_text {
        return None;
    }
    let is_foreign = |letter: char| {
        !matches!(letter.script(), Script::Latin | Script::Common | Script::Inherited)
    };
    match word.chars().find(|&letter| is_foreign(letter) && latin_twin(letter).is_none()) {
        None => Some(word.chars().map(|letter| latin_twin(letter).unwrap_or(letter)).collect()),
        Some(own) if has_latin && matches!(own.script(), Script::Cyrillic | Script::Greek) => word
            .chars()
            .map(|letter| {
                if letter.is_ascii_alphabetic() {
                    foreign_twin(letter, own.script())
                } else {
                    Some(letter)
                }
            })
            .collect(),
        Some(_) => None,
    }
}

/// Each letter of a script without spaces becomes a word, so that pairs of words are pairs of those.
fn push_spaced(word: &str, plain: &mut String) {
    let mut after_unspaced = false;
    for letter in word.chars() {
        if !is_mark(letter) {
            if after_unspaced || is_unspaced(letter) {
                plain.push(' ');
            }
            after_unspaced = is_unspaced(letter);
        }
        plain.push(letter);
    }
}

pub fn undisguised(text: String) -> String {
    if text.is_ascii() {
        return text;
    }
    let mut normal = String::new();
    normalize_unicode(&text, false, &mut normal);
    let is_letter = |letter: char| letter.is_alphabetic() || is_mark(letter);
    // Real Russian or Greek soon has a letter that looks like no Latin one.
    let is_latin_text = !normal.chars().any(|letter| {
        letter > 'ɏ'
            && matches!(letter.script(), Script::Cyrillic | Script::Greek)
            && latin_twin(letter).is_none()
    });
    let mut plain = String::with_capacity(normal.len());
    for piece in normal.split_inclusive(|letter| !is_letter(letter)) {
        let word = piece.trim_end_matches(|letter| !is_letter(letter));
        if word.is_ascii() {
            plain.push_str(piece);
        } else {
            push_spaced(in_one_script(word, is_latin_text).as_deref().unwrap_or(word), &mut plain);
            plain.push_str(&piece[word.len()..]);
        }
    }
    plain
}
