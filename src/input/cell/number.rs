//! Numbers as people write them: `1e-3`, `1.234,5`, `($1,045.25)`, `12%` and `39 mm`.

use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};

use super::readings::Readings;

const CURRENCY_CODES: [&str; 9] = ["USD", "EUR", "GBP", "CHF", "CAD", "AUD", "JPY", "INR", "kr"];

pub struct Number<'c> {
    pub readings: Readings<f64>,
    /// Its currency, unit or percent sign, which may be empty.
    pub unit: &'c str,
}

/// A finite number as programs write it.
#[inline]
pub fn plain(cell: &str) -> Option<f64> {
    fast_float2::parse(cell).ok().filter(|value: &f64| value.is_finite())
}

/// Digits with a 0 in front, such as `02134`.
pub fn is_padded(cell: &str) -> bool {
    cell.len() > 1 && cell.starts_with('0') && cell.bytes().all(|byte| byte.is_ascii_digit())
}

pub fn is_currency(unit: &str) -> bool {
    let is_sign = |sign: char| sign.general_category() == GeneralCategory::CurrencySymbol;
    CURRENCY_CODES.contains(&unit) || (unit.ends_with(is_sign) && unit.chars().count() <= 3)
}

/// Whether a unit may be left out without changing what its number means.
pub fn is_symbol(unit: &str) -> bool {
    unit.is_empty() || unit == "%" || is_currency(unit)
}

fn is_unit(unit: &str) -> bool {
    let is_part = |character: char| character.is_alphabetic() || "°/²³".contains(character);
    is_symbol(unit) || (unit.len() <= 12 && unit.chars().all(is_part))
}

pub fn read(cell: &str) -> Option<Number<'_>> {
    if let Some(value) = plain(cell) {
        let with_comma = match cell.trim_start_matches(['-', '+']).as_bytes() {
            [b'1'..=b'9', more @ .., b'.', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9']
                if more.len() <= 2 =>
            {
                Some((1000.0 * value).round())
            }
            digits => (!digits.contains(&b'.')).then_some(value),
        };
        return Some(Number { readings: Readings([Some(value), with_comma]), unit: "" });
    }
    let is_digit = |character: char| character.is_ascii_digit();
    let start = cell[..cell.find(is_digit)?].trim_end_matches(['.', ',']).len();
    let (before, rest) = cell.split_at(start);
    let (digits, after) = rest.split_at(rest.rfind(is_digit)? + 1);

    // Accounts put a debt in parentheses.
    let signs = [before, after].concat().replace(|c| !"+-−()".contains(c), "");
    let sign = match &*signs {
        "" | "+" if !after.contains('+') => 1.0,
        "-" | "−" | "()" => -1.0,
        _ => return None,
    };
    let is_sign = |character: char| character.is_whitespace() || "+-−()".contains(character);
    let unit = match [before, after].map(|side| side.trim_matches(is_sign)) {
        ["", unit] if is_unit(unit) && (is_symbol(unit) || !after.contains('-')) => unit,
        [unit, ""] if is_currency(unit) => unit,
        _ => return None,
    };
    let exponent = if unit == "%" { "e-2" } else { "" };
    let reading = |decimal| Some(sign * unsigned(digits, decimal, exponent)?);
    // `2 days` has the unit of `1 day`.
    let unit = unit.strip_suffix('s').filter(|stem| stem.len() > 1).unwrap_or(unit);
    Some(Number { readings: Readings::new(['.', ','].map(reading))?, unit })
}

/// Digits with this decimal mark, whose thousands may be grouped by another.
fn unsigned(digits: &str, decimal: char, exponent: &str) -> Option<f64> {
    let (whole, fraction) = digits.split_once(decimal).unwrap_or((digits, ""));
    let Some(separator) = whole.chars().find(|&c| ".,'’".contains(c) || c.is_whitespace()) else {
        return plain(&(digits.replacen(decimal, ".", 1) + exponent));
    };
    let (first, later) = whole.split_once(separator)?;
    let mut later = later.rsplit(separator);
    // In India, all groups but the last have two digits.
    let is_grouped = (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && later.next()?.len() == 3
        && later.all(|group| group.len() == 3 || (group.len() == 2 && separator == ','));
    is_grouped.then(|| plain(&format!("{}.{fraction}{exponent}", whole.replace(separator, ""))))?
}

pub fn is_number(cell: &str) -> bool {
    read(cell).is_some_and(|number| is_symbol(number.unit))
}
