//! Cells as words: their padding, gaps, and yes and no.

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::words::is_unspaced;

const MISSING: [&str; 5] = ["NA", "N/A", "NaN", "?", "null"];
const SPREADSHEET_ERRORS: [&str; 7] =
    ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"];

#[inline(always)]
pub fn is_one_of(words: &[impl AsRef<str>], cell: &str) -> bool {
    words.iter().any(|word| word.as_ref().eq_ignore_ascii_case(cell))
}

/// `markers` replace the usual ones.
#[inline]
pub fn is_missing(cell: &str, markers: Option<&[String]>) -> bool {
    match markers {
        _ if cell.is_empty() => true,
        Some(markers) => is_one_of(markers, cell),
        None if cell.starts_with('#') => is_one_of(&SPREADSHEET_ERRORS, cell),
        None => is_one_of(&MISSING, cell),
    }
}

/// Whether a cell is what people put among numbers or dates in place of one. Among names it is a name.
pub fn is_placeholder(cell: &str) -> bool {
    cell.chars().all(|character| "-–—−.?".contains(character))
        || is_one_of(&["unknown", "missing"], cell)
}

/// 1 for a word that means present, 0 for one that means absent.
#[inline]
pub fn flag(cell: &str) -> Option<f64> {
    if is_one_of(&["y", "yes", "true"], cell) {
        Some(1.0)
    } else {
        is_one_of(&["n", "no", "false"], cell).then_some(0.0)
    }
}

/// A cell without the space around it, and with each accent joined to its letter.
#[inline(always)]
pub fn tidy(cell: &str) -> Cow<'_, str> {
    if cell.bytes().all(|byte| byte.is_ascii_graphic()) { cell.into() } else { tidy_any(cell) }
}

fn tidy_any(cell: &str) -> Cow<'_, str> {
    let is_padding = |c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}');
    let cell = cell.trim_matches(is_padding);
    if cell.is_ascii() || is_nfc(cell) { cell.into() } else { cell.nfc().collect() }
}

/// The number of words that hold a letter.
pub fn count_words(cell: &str) -> usize {
    // Where no space parts words, they are about two characters long.
    let unspaced = cell.chars().filter(|&character| is_unspaced(character)).count() / 2;
    let spaced = cell.split_whitespace().filter(|word| word.chars().any(char::is_alphabetic));
    spaced.count().max(unspaced)
}

/// The mean number of words in the cells that are not empty.
pub fn mean_words<'a>(cells: impl Iterator<Item = &'a str>) -> f64 {
    let counts: Vec<usize> = cells.filter(|cell| !cell.is_empty()).map(count_words).collect();
    counts.iter().sum::<usize>() as f64 / counts.len().max(1) as f64
}
