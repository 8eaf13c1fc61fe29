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

/// Appends the words as [`cut`] does, and between them each character that is no space.
pub fn cut_with_punctuation(text: &str, min_length: usize, tokens: &mut Vec<Range<usize>>) {
    let mut words = Vec::new();
    cut(text, 1, true, &mut words);
    words.push(text.len()..text.len());
    let mut end = 0;
    for word in words {
        for (at, mark) in text[end..word.start].char_indices() {
            if !mark.is_whitespace() {
                tokens.push(end + at..end + at + mark.len_utf8());
            }
        }
        end = word.end;
        if text[word.clone()].chars().take(min_length).count() == min_length {
            tokens.push(word);
        }
    }
}

/// The word or mark that the start of a run of characters stands in, where it first occurs.
pub fn word_around<'t>(text: &'t str, run: &'t str) -> &'t str {
    /// A longer run of letters is a sentence in a script without spaces.
    const LONGEST_WORD: usize = 30;
    let is_letter =
        |character: char| character.is_alphanumeric() || character == '_' || is_mark(character);
    let (Some(start), Some(letter)) = (text.find(run), run.find(is_letter)) else {
        return run.trim();
    };
    let (before, rest) = text.split_at(start + letter);
    let end = before.len() + rest.find(|character| !is_letter(character)).unwrap_or(rest.len());
    let word = &text[before.trim_end_matches(is_letter).len()..end];
    if word.chars().count() > LONGEST_WORD { run.trim() } else { word }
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
