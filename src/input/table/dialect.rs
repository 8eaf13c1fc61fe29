//! Guessing the delimiter, the meaning of quotes, and a last column of unquoted text.

use super::{
    sample::{Row, rows, usual_width},
    split::Dialect,
};
use crate::input::{
    cell::{number::is_number, word::mean_words},
    options::Delimiter,
};

/// Rows that the delimiter is judged on.
const TRIAL_ROWS: usize = 200;

pub fn guess_delimiter(sample: &str) -> Delimiter {
    let trial = |delimiter| rows(Dialect::new(delimiter, None), sample).take(TRIAL_ROWS).collect();
    // The share of rows that a delimiter splits, and the share that it splits into the usual number.
    let fit = |rows: &Vec<Row>| {
        let split = rows.iter().filter(|row| row.cells.len() > 1).count();
        [split, usual_width(rows).1].map(|count| count as f64 / rows.len().max(1) as f64)
    };
    // In order of precedence: commas can also be decimal marks, and any of these can be in text.
    let (mut best, mut split, mut regular) = (Delimiter::None, 0.0, 0.0);
    for delimiter in [b'\t', b';', b',', b'|'].map(Delimiter::Byte) {
        let [its_split, its_regular] = fit(&trial(delimiter));
        if 2.0 * its_split + its_regular > 2.0 * split + regular {
            (best, split, regular) = (delimiter, its_split, its_regular);
        }
    }
    let spaced = trial(Delimiter::Spaces);
    let [spaced_split, spaced_regular] = fit(&spaced);
    let is_of_numbers =
        |row: &&Row| row.cells.len() > 2 && row.cells[1..].iter().all(|cell| is_number(cell));
    let is_better = split <= 0.5 || 2 * spaced.iter().filter(is_of_numbers).count() > spaced.len();
    if is_better && spaced_regular > regular && spaced_split > 0.5 {
        Delimiter::Spaces
    } else {
        best
    }
}

/// Whether some cell is soundly quoted over several lines.
pub fn has_long_cells(dialect: Dialect, sample: &str) -> bool {
    // Only a line with an odd number of quotes can open one.
    sample.lines().any(|line| line.matches('"').count() % 2 == 1)
        && rows(dialect, sample).any(|row| row.source.lines().nth(1).is_some())
}

/// The column of messages, if unquoted delimiters in them make some rows too long.
pub fn overflowing_text(delimiter: Delimiter, rows: &[Row]) -> Option<usize> {
    let (width, _) = usual_width(rows);
    let rows: Vec<&Row> = rows.iter().filter(|row| row.used() > 1).collect();
    let share = |test: &dyn Fn(&Row) -> bool| {
        rows.iter().filter(|row| test(row)).count() as f64 / rows.len() as f64
    };
    let regular = share(&|row| row.cells.len() == width);
    if delimiter == Delimiter::Spaces {
        let numbers = |row: &Row| row.cells.iter().filter(|cell| is_number(cell)).count();
        let wordy = share(&|row| 2 * numbers(row) < row.cells.len());
        return (regular <= 0.5 && wordy > 0.5).then_some(1);
    }
    let words = |first: usize, count: usize| {
        let cells = rows.iter().flat_map(|row| row.cells.iter().skip(first).take(count));
        mean_words(cells.map(String::as_str))
    };
    // A message's first clause can be short. Then all that follows the shortest row is judged.
    let last = rows.iter().map(|row| row.used()).min()? - 1;
    let wordy = (1..=last.min(64)).find(|&column| words(column, 1) >= 2.0);
    let column = wordy.or_else(|| (words(last, usize::MAX) >= 1.5).then_some(last))?;

    // What follows is real columns if rows of one length often fill them, or a header names them.
    let first = rows[0];
    let overflowing = share(&|row| row.used() > column + 1);
    let first_is_longer = first.used() > column + 1;
    let first_is_names = first.cells.iter().all(|cell| !cell.contains(' '));
    let are_filled =
        regular >= 0.9 && first.cells.len() == width && (overflowing >= 0.2 || first_is_longer);
    // A short first row above rows of one length is a title, unless it is bare names.
    let is_below_title = regular >= 0.75 && overflowing > 0.5 && !first_is_names;
    let are_columns = are_filled || is_below_title || (first_is_longer && first_is_names);
    (overflowing > 0.0 && !are_columns).then_some(column)
}
