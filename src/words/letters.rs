//! Words as runs of letters and digits.

use std::ops::Range;

use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

/// Whether a character is an accent or the like that is no letter by itself. The marks that choose
/// the look of an emoji, or frame a digit, are not.
pub fn is_mark(character: char) -> bool {
    character >= '\u{300}'
        && !character.is_alphanumeric()
        && character.general_category_group() == GeneralCategoryGroup::Mark
        && character.general_category() != GeneralCategory::EnclosingMark
        && !('\u{fe00}'..='\u{fe0f}').contains(&character)
}

/// Appends the words of at least `min_length` characters. `keeps_marks` lets a mark continue one.
pub fn cut(text: &str, min_length: usize, keeps_marks: bool, words: &mut Vec<Range<usize>>) {
    if text.is_ascii() {
        return ascii_words(text.as_bytes(), min_length, words);
    }
    let mut start = 0;
    let mut length = 0;
    for (at, character) in text.char_indices().chain([(text.len(), ' ')]) {
        if character.is_alphanumeric()
            || character == '_'
            || (keeps_marks && length > 0 && is_mark(character))
        {
            length += 1;
            continue;
        }
        if length >= min_length {
            words.push(start..at);
        }
        start = at + character.len_utf8();
        length = 0;
    }
}

/// Finds the edges of words 64 bytes at a time: a branch on each byte would be mispredicted.
fn ascii_words(text: &[u8], min_length: usize, words: &mut Vec<Range<usize>>) {
    let mut start = None;
    let mut edge_at = |at: usize, start: &mut Option<usize>| match start.take() {
        None => *start = Some(at),
        Some(start) if at - start >= min_length => words.push(start..at),
        Some(_) => {}
    };
    for (index, bytes) in text.chunks(64).enumerate() {
        let is_word = |byte: u8| u64::from(byte.is_ascii_alphanumeric() | (byte == b'_'));
        let inside =
            bytes.iter().enumerate().fold(0, |bits, (at, &byte)| bits | is_word(byte) << at);
        let mut edges = inside ^ (inside << 1 | u64::from(start.is_some()));
        while edges != 0 {
            edge_at(64 * index + edges.trailing_zeros() as usize, &mut start);
            edges &= edges - 1;
        }
    }
    if start.is_some() {
        edge_at(text.len(), &mut start);
    }
}
