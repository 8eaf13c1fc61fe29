//! Columns that name things, and measure nothing: ids and codes.

use super::stats::ColumnStats;
use crate::input::{cell::word::is_one_of, schema::ColumnType};

/// With fewer rows, a column can be all distinct by chance.
const FEWEST_ROWS: usize = 20;

const INDEX_NAMES: [&str; 10] =
    ["index", "idx", "row", "rowid", "rownames", "#", "no", "no.", "nr", "key"];
/// These two may end a longer name.
const ID_WORDS: [&str; 3] = ["id", "uuid", "guid"];
const CODE_WORDS: [&str; 6] = ["id", "code", "zip", "zipcode", "postcode", "phone"];

/// The last word of `user_id`, `User ID` or `userID`.
fn last_word(name: &str) -> &str {
    let word = name.rsplit([' ', '_', '-', '.']).next().unwrap_or_default();
    let is_camel = |pair: &[u8]| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
    &word[word.as_bytes().windows(2).rposition(is_camel).map_or(0, |at| at + 1)..]
}

/// Whether a column only tells rows apart. `is_index` says that it is first, under an empty name.
pub fn is_id(name: &str, is_index: bool, stats: &ColumnStats) -> bool {
    let is_named_so = is_one_of(&ID_WORDS, last_word(name)) || is_one_of(&INDEX_NAMES, name);
    let is_distinct = stats.variety() == 1.0;
    let is_long = stats.filled >= FEWEST_ROWS as u64;
    match guessed_type(name, stats, false) {
        ColumnType::Date => false,
        ColumnType::Number if stats.has_fractions => false,
        // A bootstrap or a concatenation repeats its index.
        _ if is_index || name.starts_with("Unnamed: 0") => {
            is_distinct || stats.distinct() > FEWEST_ROWS
        }
        _ if is_named_so && stats.mean_words() < 2.0 => stats.variety() >= 0.9 && stats.filled > 1,
        ColumnType::Number => is_long && stats.numbers == stats.filled && stats.jumps == 0,
        _ => is_long && is_distinct && stats.mean_words() < 1.5,
    }
}

/// What a column's cells show it to be, unless they are numbers that serve as codes.
pub fn guessed_type(name: &str, stats: &ColumnStats, is_alone: bool) -> ColumnType {
    let could_be_codes = stats.is_beyond_binary
        && !stats.has_fractions
        && (stats.has_one_length() || stats.variety() <= 0.5);
    let is_code = stats.is_padded() || (could_be_codes && is_one_of(&CODE_WORDS, last_word(name)));
    match stats.kind(is_alone) {
        ColumnType::Number if is_code => ColumnType::Category,
        kind => kind,
    }
}
