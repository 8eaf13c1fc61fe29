//! Whether the first row names the columns.

use foldhash::HashSet;

use super::sample::{Row, is_quantity, usual_width};
use crate::input::{
    cell::word::{flag, is_missing, is_one_of, mean_words},
    columns::label::is_label_name,
    log::Log,
    options::ReadOptions,
    schema::Known,
};

#[derive(Clone, Copy, PartialEq)]
enum FirstRow {
    Header,
    ProbablyHeader,
    ProbablyData,
    Data,
}

/// The cells of the first row, if they name the columns.
pub fn header_in(
    rows: &[Row],
    options: &ReadOptions,
    known: Option<Known>,
    log: &mut Log,
) -> Option<Vec<String>> {
    let (first, body) = rows.split_first()?;
    let mut names = first.cells.clone();
    // R writes no name above its row names.
    let row_names: HashSet<&str> = body.iter().map(|row| row.cell(0)).collect();
    let is_longer = usual_width(body).0 > names.len()
        && body.iter().map(Row::used).max() == Some(names.len() + 1);
    if is_longer && row_names.len() == body.len() {
        names.insert(0, String::new());
    }
    let is_asked_for = options.named().any(|name| !is_quantity(name) && is_one_of(&names, name));
    let verdict = match options.header.or(is_asked_for.then_some(true)) {
        Some(true) => FirstRow::Header,
        Some(false) => FirstRow::Data,
        None => known
            .and_then(|known| by_model(&names, known))
            .unwrap_or_else(|| by_columns(&names, body, options)),
    };
    if verdict == FirstRow::ProbablyData {
        log.note("the first row is read as data (--header takes it for column names)");
    } else if verdict == FirstRow::ProbablyHeader {
        log.note("the first row is taken for column names (--no-header reads it as data)");
    }
    matches!(verdict, FirstRow::Header | FirstRow::ProbablyHeader).then_some(names)
}

fn is_value(cell: &str) -> bool {
    is_quantity(cell) || flag(cell).is_some()
}

/// The names of a model's columns mark a header, and its classes and categories a row of data.
fn by_model(first: &[String], Known { schema, classes }: Known) -> Option<FirstRow> {
    let names = schema.sources().map(|column| &column.name).chain([&schema.label]);
    let names: HashSet<String> = names.map(|name| name.to_lowercase()).collect();
    let named =
        || first.iter().filter(|cell| schema.has_header && names.contains(&cell.to_lowercase()));
    if named().any(|cell| !is_value(cell)) && 2 * named().count() >= first.len().min(names.len()) {
        return Some(FirstRow::Header);
    }
    let words =
        schema.sources().flat_map(|column| column.categories.iter().chain(&column.format.words));
    let values = classes.iter().map(|class| class.as_str()).chain(words.map(String::as_str));
    let is_known = |cell: &String| {
        !is_quantity(cell) && values.clone().any(|value| value.eq_ignore_ascii_case(cell))
    };
    first.iter().take(64).any(is_known).then_some(FirstRow::Data)
}

/// How a cell of the first row stands to the column below it.
#[derive(Clone, Copy, PartialEq)]
enum Sign {
    /// These two speak for a header.
    WordOverValues,
    NewAmongFew,
    /// These two speak against.
    Recurring,
    Value,
}

fn sign(cell: &str, below: &[&str]) -> Option<Sign> {
    let is_short_over_text = !cell.contains(' ') && mean_words(below.iter().copied()) >= 3.0;
    let distinct = below.iter().collect::<HashSet<_>>().len();
    if below.iter().any(|other| other.eq_ignore_ascii_case(cell)) {
        Some(Sign::Recurring)
    } else if is_quantity(cell) || cell.starts_with(|first: char| first.is_ascii_digit()) {
        Some(Sign::Value)
    } else if 2 * below.iter().filter(|cell| is_value(cell)).count() > below.len() {
        // A lone `yes` may stand above `no`, but a `y` names a column of labels.
        Some(if is_value(cell) && !is_label_name(cell) {
            Sign::Value
        } else {
            Sign::WordOverValues
        })
    } else {
        let is_few = below.len() > 1 && 2 * distinct <= below.len() + 1;
        (is_short_over_text || is_few).then_some(Sign::NewAmongFew)
    }
}

/// Whether the cells count up from 0 or 1, after at most one that is no number.
fn counts_up(cells: &[String]) -> bool {
    let numbers: Vec<usize> = cells.iter().filter_map(|cell| cell.parse().ok()).collect();
    numbers.len() >= 3
        && numbers.len() + 1 >= cells.iter().filter(|cell| !cell.is_empty()).count()
        && numbers[0] <= 1
        && numbers.windows(2).all(|pair| pair[0] + 1 == pair[1])
}

fn by_columns(first: &[String], body: &[Row], options: &ReadOptions) -> FirstRow {
    let is_filled = |cell: &&str| !is_missing(cell, options.missing.as_deref());
    // Files that were joined repeat their header.
    let may_repeat = !first.iter().any(|cell| is_quantity(cell));
    let is_other = |row: &&Row| !(may_repeat && row.cells == first);
    let sign_of = |(column, cell): (usize, &String)| {
        let below = body.iter().filter(is_other).map(|row| row.cell(column)).filter(is_filled);
        sign(Some(&**cell).filter(is_filled)?, &below.collect::<Vec<_>>())
    };
    let signs: Vec<Sign> = first.iter().enumerate().filter_map(sign_of).collect();
    let [words, new, recurring, values] =
        [Sign::WordOverValues, Sign::NewAmongFew, Sign::Recurring, Sign::Value]
            .map(|wanted| signs.iter().filter(|&&sign| sign == wanted).count());
    let names_label = first.iter().any(|cell| is_label_name(cell) && !is_value(cell))
        || (new > 0 && is_label_name(&first[0]));
    let is_distinct = first.iter().collect::<HashSet<_>>().len() == first.len();
    if words > 0 && 2 * words >= recurring {
        if recurring <= words / 2 { FirstRow::Header } else { FirstRow::ProbablyHeader }
    } else if counts_up(first) && !body.is_empty() {
        FirstRow::ProbablyHeader
    } else if words > 0 || (new > 0 && (recurring > 0 || !is_distinct)) {
        FirstRow::ProbablyData
    } else if (new > 1 && values == 0) || (names_label && recurring == 0) {
        FirstRow::Header
    } else if new > 0 {
        FirstRow::ProbablyHeader
    } else if recurring + values > 0 {
        FirstRow::Data
    } else {
        FirstRow::ProbablyData
    }
}
