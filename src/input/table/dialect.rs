//! Guessing the delimiter and the meaning of quotes.

use std::{borrow::Cow, hash::Hash};

use foldhash::{HashMap, HashSet};

use super::{
    Delimiter, Quotes,
    cell::is_number,
    decode::count_lines,
    split::{BadQuote, Dialect, Splitter},
};

/// Rows that the delimiter is judged on.
const TRIAL_ROWS: usize = 200;

/// A row of the sample that is not blank.
pub struct Row<'t> {
    pub cells: Vec<Cow<'t, str>>,
    /// The row as it stands in the file.
    pub source: &'t str,
    /// The number of lines before it, and of bytes from its start to the end of the sample.
    pub lines_before: u64,
    pub bytes_left: usize,
}

impl Row<'_> {
    /// The number of cells up to the last that is not empty.
    pub fn used(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell)
    }
}

/// Up to `most` rows, and the bad quote that ended them early.
pub fn rows(dialect: Dialect, mut text: &str, most: usize) -> (Vec<Row<'_>>, Option<BadQuote>) {
    let mut rows = Vec::new();
    let mut fields = Vec::new();
    let mut lines_before = 0;
    let mut splitter = Splitter::new(dialect);
    while !text.is_empty() && rows.len() < most {
        let rest = match splitter.split(text, &mut fields) {
            Ok(rest) => rest,
            Err(bad) => return (rows, Some(bad)),
        };
        let source = &text[..text.len() - rest.len()];
        let row = Row {
            cells: fields.iter().map(|field| field.cell()).collect(),
            source,
            lines_before,
            bytes_left: text.len(),
        };
        rows.extend(Some(row).filter(|row| row.used() > 0));
        lines_before += count_lines(source);
        text = rest;
    }
    (rows, None)
}

/// The commonest value, the largest of equally common ones, and how often it occurs.
pub fn mode<T: Hash + Ord + Copy>(values: impl Iterator<Item = T>) -> Option<(T, usize)> {
    let mut counts: HashMap<T, usize> = HashMap::default();
    for value in values {
        *counts.entry(value).or_default() += 1;
    }
    counts.into_iter().max_by_key(|&(value, count)| (count, value))
}

/// The share of rows that a delimiter splits, and the share that it splits into the usual number.
fn fit(delimiter: Delimiter, sample: &str) -> (f64, f64) {
    let shares = [Quotes::Standard, Quotes::Line].map(|quotes| {
        let (rows, bad) = rows(Dialect { delimiter, quotes, last_text: None }, sample, TRIAL_ROWS);
        let widths = || rows.iter().map(|row| row.cells.len()).filter(|&width| width > 1);
        let share = |count: usize| {
            if bad.is_some() { 0.0 } else { count as f64 / rows.len().max(1) as f64 }
        };
        (share(widths().count()), share(mode(widths()).map_or(0, |(_, count)| count)))
    });
    if shares[0] > shares[1] { shares[0] } else { shares[1] }
}

pub fn guess_delimiter(sample: &str) -> Delimiter {
    // In order of precedence: commas can also be decimal marks, and any of these can be in text.
    let fits = [b'\t', b';', b',', b'|']
        .map(|byte| (Delimiter::Byte(byte), fit(Delimiter::Byte(byte), sample)));
    let merit = |(split, regular): (f64, f64)| split + regular / 2.0;
    let (best, (split, regular)) = fits
        .into_iter()
        .reduce(|best, next| if merit(next.1) > merit(best.1) { next } else { best })
        .unwrap_or(fits[0]);
    let spaced = fit(Delimiter::Spaces, sample);
    let is_spaced_numbers = || {
        let (rows, _) = rows(
            Dialect { delimiter: Delimiter::Spaces, quotes: Quotes::Line, last_text: None },
            sample,
            TRIAL_ROWS,
        );
        let is_plain = |cell: &Cow<str>| is_number(cell) && !cell.ends_with(',');
        2 * rows
            .iter()
            .filter(|row| row.cells.len() > 2 && row.cells[1..].iter().all(is_plain))
            .count()
            > rows.len()
    };
    if split > 0.5 && !(spaced.1 > regular && is_spaced_numbers())
        || (split > 0.0 && spaced.1 <= regular)
    {
        best
    } else if spaced.0 > 0.5 {
        Delimiter::Spaces
    } else {
        Delimiter::None
    }
}

/// Quotes are standard unless that would be an error or, in a file that seldom quotes, would
/// swallow lines that look like rows.
/// `is_whole` says that the sample is the whole file.
pub fn guess_quotes(delimiter: Delimiter, sample: &str, is_whole: bool) -> Quotes {
    // Files of tabs or bare lines seldom quote: a quote further down is then likelier to be text.
    let seldom_quotes = matches!(delimiter, Delimiter::Byte(b'\t') | Delimiter::None);
    if !sample.contains('"') {
        return if seldom_quotes { Quotes::Line } else { Quotes::Standard };
    }
    let standard = Dialect { delimiter, quotes: Quotes::Standard, last_text: None };
    let (rows, bad) = self::rows(standard, sample, usize::MAX);
    let swallowed: Vec<&str> = rows.iter().flat_map(|row| row.source.lines().skip(1)).collect();
    let starts: HashSet<&str> = rows.iter().map(|row| row.cell(0)).collect();
    let is_row = |line: &&str| {
        let is_delimiter = |c: char| {
            delimiter == Delimiter::Byte(c as u8) || (delimiter == Delimiter::Spaces && c == ' ')
        };
        line.trim().is_empty()
            || line
                .split_once(|c: char| c.is_ascii() && is_delimiter(c))
                .is_some_and(|(first, _)| starts.contains(first.trim().trim_matches('"')))
    };
    let spans_lines = match delimiter {
        // Bare lines give no sign of where a row starts, unless the writer quoted most of them.
        Delimiter::None => {
            !swallowed.is_empty()
                && 4 * rows.iter().filter(|row| row.source.starts_with('"')).count() > rows.len()
        }
        _ => !swallowed.iter().all(is_row),
    };
    match bad {
        Some(BadQuote::TextAfterClosing) => Quotes::Line,
        Some(BadQuote::NeverCloses) if is_whole && !spans_lines => Quotes::Line,
        _ if spans_lines || !seldom_quotes => Quotes::Standard,
        _ => Quotes::Line,
    }
}
