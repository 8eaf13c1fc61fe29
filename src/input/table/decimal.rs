//! Guessing the decimal mark.

use super::{
    Delimiter, Log,
    cell::{could_be_thousands, is_number, number},
    quoted,
    shape::Shape,
};
use crate::error::Result;

/// Whether the file writes `1,5`, judged by the given columns. It is an error if every comma could
/// also be grouping thousands, unless the file has semicolons as those with decimal commas do.
pub fn guess_decimal_comma(
    shape: &Shape,
    names: &[String],
    columns: impl Iterator<Item = usize>,
    log: &mut Log,
) -> Result<bool> {
    // A stray "1,000" among messages or categories says nothing about the numbers.
    let holds_numbers = |&column: &usize| {
        let (numbers, all) = shape
            .cells(column)
            .filter(|cell| cell.len() > 2)
            .take(200)
            .fold((0, 0), |(numbers, all), cell| (numbers + usize::from(is_number(cell)), all + 1));
        all > 0 && 10 * numbers >= all
    };
    let columns: Vec<usize> = columns.filter(holds_numbers).collect();
    let mut could_group = None;
    let mut is_fraction = false;
    let mut commas = 0;
    let mut points = 0;
    let mut doubtful = None;
    let mut is_sure = false;
    for (row, &column) in
        shape.rows.iter().flat_map(|row| columns.iter().map(move |column| (row, column)))
    {
        let cell = row.cell(column);
        if cell.contains(',') && number(cell, true).is_some() {
            commas += 1;
            is_sure |= !could_be_thousands(cell);
            doubtful = doubtful.or(Some((shape.line_of(row), column, cell)));
        } else if cell.contains('.') && number(cell, false).is_some() {
            points += usize::from(!(is_sure && could_be_thousands(cell)));
            is_fraction |= !could_be_thousands(cell);
            could_group = could_group.or(Some(cell));
        }
    }
    let is_semicolons = shape.dialect.delimiter == Delimiter::Byte(b';');
    if let Some(cell) = could_group.filter(|_| is_semicolons && !is_fraction && commas <= points) {
        log.note(format!(
            "{} and its like are read as fractions (--decimal , takes the point for thousands)",
            quoted(cell)
        ));
    }
    let Some((line, column, cell)) = doubtful.filter(|_| commas > points) else { return Ok(false) };
    if !is_sure && !is_semicolons {
        let cause = format!(
            "{} could be a fraction or thousands; use --decimal , for a fraction, or save the numbers without separators",
            quoted(cell)
        );
        return Err(log.error(Some(line), Some(&names[column]), cause));
    }
    if !is_sure {
        log.note(format!(
            "{} and its like are read with a decimal comma (--decimal . refuses them)",
            quoted(cell)
        ));
    }
    Ok(true)
}
