//! Words of any script, however they are typed.

use std::ops::Range;

use caseless::Caseless;
use unicode_normalization::UnicodeNormalization;
use unicode_properties::{GeneralCategory, UnicodeEmoji, UnicodeGeneralCategory};
use unicode_script::{Script, UnicodeScript};

use super::letters::is_mark;

fn is_invisible(character: char) -> bool {
    let is_selector_or_filler = matches!(character, '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{3164}' | '\u{ffa0}' | '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}');
    !character.is_ascii()
        && (is_selector_or_filler || character.general_category() == GeneralCategory::Format)
}

/// Whether a character is a letter of a script that puts no spaces between words.
pub fn is_unspaced(character: char) -> bool {
    use Script::*;
    character >= '\u{e00}'
        && (character == 'ー'
            || character.is_alphabetic()
                && matches!(
                    character.script(),
                    Han | Hiragana | Katakana | Thai | Lao | Khmer | Myanmar | Tibetan
                ))
}

/// Writes a text with one spelling for all that look or mean alike.
pub fn normalize(text: &str, folds_case: bool, normal: &mut String) {
    let visible = text.chars().filter(|&character| !is_invisible(character)).nfkc();
    let apostrophes = |character| if matches!(character, '’' | 'ʼ') { '\'' } else { character };
    normal.clear();
    if !folds_case {
        return normal.extend(visible.map(apostrophes));
    }
    for character in visible.default_case_fold().nfc() {
        // Turkish İ folds to i with a second dot, and I stands for both i and ı.
        if !(character == '\u{307}' && normal.ends_with('i')) {
            normal.push(if character == 'ı' { 'i' } else { apostrophes(character) });
        }
    }
}

/// Appends the tokens of a normalised text.
pub fn cut(text: &str, min_length: usize, words: &mut Vec<Range<usize>>) {
    let is_letter = |character: char| {
        (character.is_alphanumeric() || character == '_') && !is_unspaced(character)
    };
    let mut characters = text.char_indices().peekable();
    let mut last_unspaced = None;
    while let Some((start, first)) = characters.next() {
        let before = last_unspaced.take();
        let mut length = 1;
        let continues = |&(at, next): &(usize, char)| {
            is_mark(next)
                || is_letter(first)
                    && (is_letter(next) || next == '\'' && text[at + 1..].starts_with(is_letter))
        };
        while characters.next_if(continues).is_some() {
            length += 1;
        }
        let end = characters.peek().map_or(text.len(), |&(at, _)| at);
        if is_unspaced(first) {
            words.extend([Some(start), before].into_iter().flatten().map(|start| start..end));
            last_unspaced = Some(start);
        } else if (is_letter(first) && length >= min_length)
            || (!is_letter(first) && !first.is_ascii() && first.is_emoji_char())
        {
            words.push(start..end);
        }
    }
}
