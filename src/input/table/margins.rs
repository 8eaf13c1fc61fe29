//! What stands above and below a table: titles, remarks and empty rows.

use super::{
    sample::{Row, is_quantity, rows},
    split::Dialect,
};
use crate::input::{
    log::{Log, counted, quoted},
    options::Delimiter,
};

/// The most rows above a table, and below.
pub const MOST_REMARKS: usize = 50;

/// `padded` is the usual number of cells in a row.
pub fn count_titles(rows: &[Row], padded: usize, delimiter: Delimiter) -> usize {
    let usual = rows.iter().filter(|row| row.cells.len() == padded);
    let width = usual.map(Row::used).max().unwrap_or(1);
    let is_spaced = delimiter == Delimiter::Spaces;
    let is_title = |index: &usize| {
        let (row, later) = (&rows[*index], &rows[index + 1..]);
        let (used, (column, first)) = (row.used(), row.filled().next().unwrap_or_default());
        let is_prose = row.source.contains(", ") && !later[0].source.contains(", ");
        let is_comment = first.starts_with('#') && (is_prose || is_spaced);
        let is_ragged = row.cells.len() != padded && used != width;
        let is_sparse = (row.filled().count() == 1 && (column == 0 || width > 2))
            || (2 * used <= width && (used <= 3 || is_ragged));
        // R's header is one cell short, and a header may name columns that most rows leave off.
        let is_names = !is_spaced && row.cells.iter().all(|cell| !cell.contains(' '));
        let may_be_header = (used + 1 == width && !is_prose) || (used > width && is_names);
        let is_data =
            row.starts_like(later) || (is_quantity(first) && is_quantity(later[0].cell(column)));
        // A spreadsheet's merged cells name groups of columns above their own names.
        let is_above_header = later[0].filled().any(|(at, _)| at > 0 && row.cell(at).is_empty())
            && !is_ragged
            && !row.has_values()
            && !later[0].has_values()
            && later.get(1).is_some_and(Row::has_values);
        is_comment
            || is_above_header
            || (!is_data && (is_sparse || (is_ragged && !may_be_header && later.len() > 1)))
    };
    let most = if width > 1 { MOST_REMARKS.min(rows.len() - 1) } else { 0 };
    (0..most).take_while(is_title).count()
}

/// The length of the lines up to the last that holds more than delimiters.
pub fn without_blank_end(text: &str, dialect: Dialect) -> usize {
    let is_filled = |byte: u8| !byte.is_ascii_whitespace() && !dialect.is_delimiter(byte);
    let Some(last) = text.bytes().rposition(is_filled) else { return 0 };
    memchr::memchr(b'\n', &text.as_bytes()[last..]).map_or(text.len(), |end| last + end + 1)
}

/// The length of the last rows of a table, without what follows them.
pub fn without_footer(text: &str, dialect: Dialect, reads_labels: bool, log: &mut Log) -> usize {
    let text = &text[..without_blank_end(text, dialect)];
    let all: Vec<Row> = rows(dialect, text).collect();
    let width = all.iter().map(Row::used).max().unwrap_or(0);
    let is_remark = |row: &&Row| {
        (row.cells.len() < width || 2 * row.filled().count() <= width.min(4))
            && !row.starts_like(&all)
    };
    let remarks = all.iter().skip(1).rev().take(MOST_REMARKS).take_while(is_remark).count();
    // Unless it stands apart, a row with a number may be data that was cut short, and a padded one
    // may be data with gaps.
    let starts_footer = |&index: &usize| {
        let (row, filled) = (&all[index], all[index].filled().count());
        let is_short = row.cells.len() < width || (reads_labels && width > 2 && filled == 1);
        all[index - 1].end() < row.start || (is_short && 2 * filled <= width && !row.has_values())
    };
    let is_sound = all.last().is_some_and(|last| last.end() == text.len());
    let first = (all.len() - remarks..all.len()).find(starts_footer).filter(|_| is_sound);
    let Some(first) = first else { return text.len() };
    let (count, start) = (counted(all.len() - first, "row"), quoted(all[first].source.trim()));
    log.note(format!("skipped {count} below the table, from {start}"));
    all[first - 1].end()
}
