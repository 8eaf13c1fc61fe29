//! What the text of one cell means.

const MISSING: [&str; 6] = ["NA", "N/A", "#N/A", "NaN", "?", "null"];

/// How a file spells its values.
#[derive(Clone, Debug, Default)]
pub struct Spelling {
    pub missing: Option<Vec<String>>,
    pub decimal_comma: bool,
}

impl Spelling {
    pub fn is_missing(&self, cell: &str) -> bool {
        cell.is_empty()
            || match &self.missing {
                Some(markers) => markers.iter().any(|marker| marker.eq_ignore_ascii_case(cell)),
                None => MISSING.iter().any(|marker| marker.eq_ignore_ascii_case(cell)),
            }
    }

    pub fn number(&self, cell: &str) -> Option<f64> {
        number(cell, self.decimal_comma)
    }
}

/// A finite number, with one of the two decimal marks.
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

/// The common case of [`number`]: up to 15 digits and a decimal mark. Both operands of the one
/// division are exact, so it rounds correctly.
#[inline(always)]
pub fn short_number(cell: &[u8], mark: u8) -> Option<f64> {
    const POWERS: [f64; 15] =
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14];
    if let &[digit @ b'0'..=b'9'] = cell {
        return Some(f64::from(digit - b'0'));
    }
    if !(2..=15).contains(&cell.len()) {
        return None;
    }
    let (mut digits, mut decimals) = (0_i64, None);
    for (at, &byte) in cell.iter().enumerate() {
        match byte {
            b'0'..=b'9' => digits = 10 * digits + i64::from(byte - b'0'),
            _ if byte == mark && decimals.is_none() => decimals = Some(cell.len() - 1 - at),
            _ => return None,
        }
    }
    Some(digits as f64 / POWERS[decimals.unwrap_or(0)])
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
