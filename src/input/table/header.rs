//! Whether the first row names the columns.

use foldhash::HashSet;

use super::{
    ReadOptions,
    cell::{Spelling, flag, is_number, mean_words},
    dialect::Row,
};

/// What is known before looking.
pub struct Hints<'a> {
    pub options: &'a ReadOptions,
    pub spelling: &'a Spelling,
    /// Names that mark a header: a trained model's columns.
    pub names: &'a [&'a str],
    /// Values that mark a row of data: a trained model's classes and categories.
    pub values: &'a [&'a str],
    /// Whether the sample is the whole file.
    pub is_whole: bool,
}

pub enum FirstRow {
    Header,
    ProbablyHeader,
    ProbablyData,
    Data,
}

/// Whether the cells count up from 0 or 1, after at most one that is no number.
fn counts_up(cells: &[String]) -> bool {
    let numbers: Vec<usize> = cells.iter().filter_map(|cell| cell.parse().ok()).collect();
    numbers.len() >= 3
        && numbers.len() + 1 >= cells.iter().filter(|cell| !cell.is_empty()).count()
        && numbers[0] <= 1
        && numbers.windows(2).all(|pair| pair[0] + 1 == pair[1])
}

pub fn judge_header(first: &[String], body: &[Row], hints: &Hints) -> FirstRow {
    judge_by_hints(first, hints)
        .unwrap_or_else(|| Signs::count(first, body, hints).judge(first, body))
}

fn is_value(cell: &str) -> bool {
    is_number(cell) || flag(cell).is_some()
}

/// What the options and a trained model say of the row, if they decide.
fn judge_by_hints(first: &[String], hints: &Hints) -> Option<FirstRow> {
    let known: HashSet<String> = hints.names.iter().map(|name| name.to_lowercase()).collect();
    let named: Vec<&String> =
        first.iter().filter(|cell| known.contains(&cell.to_lowercase())).collect();

    if named.iter().any(|cell| !is_value(cell)) && 2 * named.len() >= first.len().min(known.len()) {
        return Some(FirstRow::Header);
    }
    let ReadOptions { label, ignored, types, weight, .. } = hints.options;
    let asked_for = label
        .iter()
        .chain(ignored)
        .chain(types.iter().map(|(column, _)| column))
        .chain(weight)
        .chain(hints.options.carried());
    if asked_for
        .filter(|name| !is_number(name))
        .any(|name| first.iter().any(|cell| cell.eq_ignore_ascii_case(name)))
    {
        return Some(FirstRow::Header);
    }
    let is_known_value = |cell: &String| {
        !is_number(cell) && hints.values.iter().any(|value| value.eq_ignore_ascii_case(cell))
    };
    first.iter().take(64).any(is_known_value).then_some(FirstRow::Data)
}

/// The cells of the first row, by how each stands to the column below it.
#[derive(Default)]
struct Signs {
    /// For a header: a word above numbers or flags, and a new value above a few that repeat.
    words_over_values: usize,
    new_among_few: usize,
    /// Against: a cell that recurs below, and a number or flag.
    recurring: usize,
    values: usize,
}

impl Signs {
    fn count(first: &[String], body: &[Row], hints: &Hints) -> Self {
        let mut signs = Self::default();
        for (column, cell) in
            first.iter().enumerate().filter(|(_, cell)| !hints.spelling.is_missing(cell))
        {
            let below: Vec<&str> = body
                .iter()
                .take(2000)
                .map(|row| row.cell(column))
                .filter(|cell| !hints.spelling.is_missing(cell))
                .collect();
            let recurs = below.iter().filter(|other| other.eq_ignore_ascii_case(cell)).count();
            let mostly = |test: &dyn Fn(&str) -> bool| {
                2 * below.iter().filter(|cell| test(cell)).count() > below.len()
            };
            let looks_numeric =
                cell.trim_start_matches(['-', '+', '.']).starts_with(|c: char| c.is_ascii_digit());
            let is_short_over_text = mean_words(below.iter().copied()) >= 3.0
                && !cell.contains(' ')
                && cell.chars().all(|c| c.is_alphanumeric() || c == '_');
            if (mostly(&is_number) && !looks_numeric)
                || (mostly(&|cell| flag(cell).is_some()) && !is_value(cell) && recurs == 0)
            {
                signs.words_over_values += 1;
            } else if recurs > 0 {
                signs.recurring += 1;
                signs.values += usize::from(is_value(cell));
            } else if is_value(cell) || looks_numeric {
                signs.values += 1;
                // A label of 7 above nothing but 0 and 1 is more likely a name.
                signs.new_among_few += usize::from(
                    column == 0
                        && below.len() >= 20
                        && below.iter().collect::<HashSet<_>>().len() <= 2,
                );
            } else if is_short_over_text
                || (below.len() > 1
                    && 2 * below.iter().collect::<HashSet<_>>().len() <= below.len() + 1)
            {
                signs.new_among_few += 1;
            }
        }
        signs
    }

    fn judge(self, first: &[String], body: &[Row]) -> FirstRow {
        let Self { words_over_values, new_among_few, recurring, values } = self;
        let is_distinct = first.iter().collect::<HashSet<_>>().len() == first.len();
        if words_over_values > 0 && 2 * words_over_values >= recurring.min(values) {
            if recurring == 0 { FirstRow::Header } else { FirstRow::ProbablyHeader }
        } else if counts_up(first) && !body.is_empty() {
            FirstRow::ProbablyHeader
        } else if words_over_values > 0 || (new_among_few > 0 && (recurring > 0 || !is_distinct)) {
            FirstRow::ProbablyData
        } else if new_among_few > 1 && values == 0 {
            FirstRow::Header
        } else if new_among_few > 0 {
            FirstRow::ProbablyHeader
        } else if recurring + values > 0 {
            FirstRow::Data
        } else {
            FirstRow::ProbablyData
        }
    }
}
