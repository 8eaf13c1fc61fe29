//! What the text of one cell means.

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::ColumnType;

const MISSING: [&str; 6] = ["NA", "N/A", "#N/A", "NaN", "?", "null"];

/// How a file spells its values.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spelling {
    pub missing: Option<Vec<String>>,
    pub decimal_comma: bool,
    /// Whether points group thousands, as they may if the user has set the decimal comma.
    pub points_group: bool,
}

impl Spelling {
    #[inline]
    pub fn is_missing(&self, cell: &str) -> bool {
        cell.is_empty()
            || match &self.missing {
                Some(markers) => markers.iter().any(|marker| marker.eq_ignore_ascii_case(cell)),
                None => MISSING.iter().any(|marker| marker.eq_ignore_ascii_case(cell)),
            }
    }

    /// The value of a cell that is no category, if it is one of its type. A missing one is NaN.
    #[inline]
    pub fn value(&self, cell: &str, kind: ColumnType) -> Option<f64> {
        match kind {
            _ if self.is_missing(cell) => Some(f64::NAN),
            ColumnType::Flag => flag(cell)
                .or_else(|| self.number(cell).filter(|&value| value == 0.0 || value == 1.0)),
            ColumnType::Date => date(cell),
            _ => self.number(cell),
        }
    }

    #[inline]
    pub fn number(&self, cell: &str) -> Option<f64> {
        let is_grouped = || {
            let (first, groups) = cell.split(',').next()?.split_once('.')?;
            Some(!first.is_empty() && groups.split('.').all(|group| group.len() == 3))
        };
        if self.points_group && is_grouped() == Some(true) {
            return number(&cell.replace('.', ""), true);
        }
        number(cell, self.decimal_comma)
    }
}

/// A finite number, with one of the two decimal marks.
#[inline]
pub fn number(cell: &str, decimal_comma: bool) -> Option<f64> {
    if decimal_comma && cell.contains('.') {
        return None;
    }
    let value = if (decimal_comma && cell.contains(',')) || cell.starts_with('−') {
        fast_float2::parse(
            cell.replace('−', "-").replace(',', if decimal_comma { "." } else { "," }),
        )
    } else {
        fast_float2::parse(cell)
    };
    value.ok().filter(|value: &f64| value.is_finite())
}

/// A cell without the space around it, and with each accent joined to its letter.
#[inline]
pub fn tidy(cell: Cow<'_, str>) -> Cow<'_, str> {
    let is_padding = |c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}');
    let cell: Cow<str> = match cell {
        Cow::Borrowed(cell) => cell.trim_matches(is_padding).into(),
        Cow::Owned(cell) => cell.trim_matches(is_padding).to_owned().into(),
    };
    if cell.is_ascii() || is_nfc(&cell) { cell } else { cell.nfc().collect() }
}

/// [`tidy`], and quick for a cell that is one ASCII word.
#[inline(always)]
pub fn tidy_word(cell: &str) -> Cow<'_, str> {
    if cell.bytes().all(|byte| byte.is_ascii_graphic()) { cell.into() } else { tidy(cell.into()) }
}

/// The days since 1970, in UTC, of a date such as `2024-01-31`, with or without a time of day and
/// its offset. A time without an offset is taken as UTC.
pub fn date(cell: &str) -> Option<f64> {
    if !cell.contains('-') {
        return None;
    }
    match cell.parse::<jiff::Timestamp>() {
        Ok(moment) => Some(moment.as_duration().as_secs_f64() / 86_400.0),
        // The name of a zone would need a database of zones.
        Err(_) => local_date(cell).filter(|_| !cell.contains('[')),
    }
}

/// [`date`] for one without an offset.
fn local_date(cell: &str) -> Option<f64> {
    use jiff::civil::DateTime;
    let moment: DateTime = cell.trim_end_matches('Z').parse().ok()?;
    Some(moment.duration_since(DateTime::constant(1970, 1, 1, 0, 0, 0, 0)).as_secs_f64() / 86_400.0)
}

/// The same for a date that is written as the standard of mail says.
pub fn mail_date(cell: &str) -> Option<f64> {
    let parser = jiff::fmt::rfc2822::DateTimeParser::new().relaxed_weekday(true);
    let moment =
        parser.parse_timestamp(cell).or_else(|_| parser.parse_timestamp(format!("{cell} +0000")));
    Some(moment.ok()?.as_second() as f64 / 86_400.0)
}

/// Undoes [`date`], to the minute.
pub fn written_date(days: f64) -> String {
    match jiff::Timestamp::from_second((days * 86_400.0).round() as i64) {
        Ok(moment) if days.fract() == 0.0 => moment.strftime("%Y-%m-%d").to_string(),
        Ok(moment) if !days.is_nan() => moment.strftime("%Y-%m-%d %H:%M").to_string(),
        _ => crate::numbers::short(days),
    }
}

/// Whether a cell starts with three runs of digits, as dates in any order do.
pub fn is_like_a_date(cell: &str) -> bool {
    let parts: Vec<&str> =
        cell.split([' ', 'T']).next().unwrap_or_default().split(['-', '/', '.']).collect();
    parts.len() == 3
        && parts.iter().all(|part| {
            (1..=4).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_digit())
        })
}

/// Digits with a 0 in front, such as `02134`: a code, since no one writes a quantity so.
pub fn is_padded_code(cell: &str) -> bool {
    cell.len() > 1 && cell.starts_with('0') && cell.bytes().all(|byte| byte.is_ascii_digit())
}

/// The mean number of words that hold a letter, in the cells that are not empty.
pub fn mean_words<'a>(cells: impl Iterator<Item = &'a str>) -> f64 {
    let words = |cell: &str| {
        // Where no space parts words, they are about two characters long.
        let unspaced =
            cell.chars().filter(|&character| crate::words::is_unspaced(character)).count() / 2;
        cell.split_whitespace()
            .filter(|word| word.chars().any(char::is_alphabetic))
            .count()
            .max(unspaced)
    };
    let (count, total) = cells
        .filter(|cell| !cell.is_empty())
        .take(2000)
        .fold((0, 0), |(count, total), cell| (count + 1, total + words(cell)));
    total as f64 / f64::from(count.max(1))
}

pub fn is_number(cell: &str) -> bool {
    number(cell, false).or_else(|| number(cell, true)).is_some()
}

/// 1 for a word that means present, 0 for one that means absent.
pub fn flag(cell: &str) -> Option<f64> {
    let is_one_of = |words: [&str; 3]| words.iter().any(|word| word.eq_ignore_ascii_case(cell));
    if is_one_of(["y", "yes", "true"]) {
        Some(1.0)
    } else {
        is_one_of(["n", "no", "false"]).then_some(0.0)
    }
}

/// A number dressed up with a currency, a percent sign, parentheses or grouped thousands.
pub fn is_dressed_number(cell: &str) -> bool {
    let is_dress = |c: char| c.is_whitespace() || "$€£¥₹%()+-−'’=\"".contains(c);
    let core = cell.trim_matches(is_dress);
    let groups: Vec<&str> =
        core.split(|c: char| c.is_whitespace() || ",.'’_".contains(c)).collect();
    let is_digits =
        |group: &&str| !group.is_empty() && group.bytes().all(|byte| byte.is_ascii_digit());
    // The first group may be short, and the last may be the decimals.
    let middle = groups.get(1..groups.len() - 1).unwrap_or_default();
    groups.iter().all(is_digits) && middle.iter().all(|group| group.len() == 3)
}

/// `1,234` could be a thousand or a little over one.
pub fn could_be_thousands(cell: &str) -> bool {
    let digits = cell.trim_start_matches(['-', '+']);
    digits.split_once([',', '.']).is_some_and(|(whole, rest)| {
        (1..=3).contains(&whole.len()) && !whole.starts_with('0') && rest.len() == 3
    })
}

/// `39.1 mm` without its `mm`.
pub fn without_unit(cell: &str) -> &str {
    cell.trim_end_matches(|c: char| c.is_alphabetic() || matches!(c, '°' | '/' | '²' | '³'))
}
