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
    let is_known =
        options.header.or(is_asked_for.then_some(true)).or_else(|| by_model(&names, known?));
    is_known.unwrap_or_else(|| by_columns(&names, body, options, log)).then_some(names)
}

fn is_value(cell: &str) -> bool {
    is_quantity(cell) || flag(cell).is_some()
}

/// The names of a model's columns mark a header, and its classes and categories a row of data.
fn by_model(first: &[String], Known { schema, classes }: Known) -> Option<bool> {
    let names = schema.sources().map(|column| &column.name).chain([&schema.label]);
    let names: HashSet<String> = names.map(|name| name.to_lowercase()).collect();
    let named =
        || first.iter().filter(|cell| schema.has_header && names.contains(&cell.to_lowercase()));
    if named().any(|cell| !is_value(cell)) && 2 * named().count() >= first.len().min(names.len()) {
        return Some(true);
    }
    let words =
        schema.sources().flat_map(|column| column.categories.iter().chain(&column.format.words));
    let values = classes.iter().map(|class| class.as_str()).chain(words.map(String::as_str));
    let is_known = |cell: &String| {
        !is_quantity(cell) && values.clone().any(|value| value.eq_ignore_ascii_case(cell))
    };
    first.iter().take(64).any(is_known).then_some(false)
}

/// How much a cell of the first row speaks for a header, given the column below it.
fn vote(cell: &str, below: &[&str]) -> i32 {
    let mostly = |count: usize| 2 * count > below.len();
    let has_few = below.len() > 1 && !mostly(below.iter().collect::<HashSet<_>>().len() - 1);
    let is_name_of_text = !cell.contains(' ') && mean_words(below.iter().copied()) >= 3.0;
    match cell {
        _ if is_one_of(below, cell) => -1,
        _ if is_label_name(cell) && flag(cell).is_none() => 2,
        _ if is_quantity(cell) || cell.starts_with(|first: char| first.is_ascii_digit()) => 0,
        _ if mostly(below.iter().filter(|cell| is_value(cell)).count()) => {
            // A lone `yes` may stand above `no`.
            if is_value(cell) && !is_label_name(cell) { 0 } else { 2 }
        }
        _ if has_few || is_name_of_text => 1 + i32::from(is_label_name(cell)),
        _ => 0,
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

fn by_columns(first: &[String], body: &[Row], options: &ReadOptions, log: &mut Log) -> bool {
    let is_filled = |cell: &&str| !is_missing(cell, options.missing.as_deref());
    let has_values = first.iter().any(|cell| is_quantity(cell));
    let vote_of = |(column, cell): (usize, &String)| {
        // Files that were joined repeat their header.
        let others = body.iter().filter(|row| has_values || row.cells != first);
        let below: Vec<&str> = others.map(|row| row.cell(column)).filter(is_filled).collect();
        is_filled(&&**cell).then(|| vote(cell, &below))
    };
    let votes: Vec<i32> = first.iter().enumerate().filter_map(vote_of).collect();
    let lead: i32 = if counts_up(first) && !body.is_empty() { 1 } else { votes.iter().sum() };
    let is_plainly_data = votes.iter().all(|&vote| vote <= 0) && (has_values || lead < 0);
    if lead == 1 {
        log.note("the first row is taken for column names (--no-header reads it as data)");
    } else if lead <= 0 && !is_plainly_data {
        log.note("the first row is read as data (--header takes it for column names)");
    }
    lead > 0
}
