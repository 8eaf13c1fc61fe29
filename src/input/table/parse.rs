//! One block of text to one chunk of rows. Blocks share nothing, so threads can take one each.

use std::borrow::Cow;

use super::{
    blocks::Block,
    decode::count_lines,
    layout::Layout,
    plain_row::{self, Use},
    rows::Rows,
    sample::{self, Row},
    split::Dialect,
};
use crate::input::{
    batch::Chunk,
    cell::word::tidy,
    columns::{binding::Binding, faults::Faults},
    log::quoted,
    options::{Delimiter, Quotes},
    schema::ColumnType,
};

/// Reads rows by [`plain_row`], and leaves their cells that are no numbers to the binding.
struct ShortCut<'t> {
    delimiter: u8,
    /// In the header.
    first_name: &'t str,
    uses: Vec<Use>,
    values: Vec<f64>,
    /// The label and then those cells, and their features.
    names: Vec<&'t str>,
    named: Vec<usize>,
}

impl<'t> ShortCut<'t> {
    /// `None` unless the rows of a block can take it.
    fn new(text: &str, layout: &'t Layout, binding: &Binding) -> Option<Self> {
        let Delimiter::Byte(delimiter) = layout.dialect.delimiter else { return None };
        let (mut uses, mut named) = (vec![Use::Skip; binding.names.len()], Vec::new());
        let mut takes_points = true;
        for (feature, column) in binding.schema.columns.iter().enumerate() {
            let place = binding.places[feature]
                .filter(|_| column.part_of.is_none() && !column.kind.is_text())?;
            let format = &binding.formats[place];
            if matches!(column.kind, ColumnType::Category | ColumnType::Flag | ColumnType::Date)
                || !format.unit.is_empty()
            {
                named.push(feature);
                uses[place] = Use::Name(named.len() as u32);
            } else {
                takes_points &= format.decimal_comma == Some(false);
                uses[place] = Use::Number(feature as u32);
            }
        }
        if let Some(label) = binding.label {
            uses[label] = Use::Name(0);
        }
        let is_plain = (takes_points || !text.contains(['.', ',']))
            && binding.schema.missing.is_none()
            && binding.carried.is_empty()
            && binding.weight.is_none()
            && !(delimiter.is_ascii_alphanumeric() || b"+-.".contains(&delimiter));
        let (values, names) = (vec![f64::NAN; binding.places.len()], vec![""; 1 + named.len()]);
        let first_name = layout.header.as_ref().map_or("", |header| &header[0]);
        is_plain.then_some(Self { delimiter, first_name, uses, values, names, named })
    }

    /// `false` leaves the row to the general path.
    #[inline]
    fn read(
        &mut self,
        rows: &mut Rows<'t>,
        binding: &Binding,
        chunk: &mut Chunk,
        faults: &mut Faults,
    ) -> bool {
        let Self { delimiter, first_name, uses, values, names, named } = self;
        // Only a row whose first cell is empty or the header's can be blank, or that header again.
        let rest = rows.text.strip_prefix(*first_name).unwrap_or(rows.text);
        if rest.starts_with([char::from(*delimiter), ' ', '\t', '\n', '\u{feff}']) {
            return false;
        }
        let Some(length) = plain_row::read(rows.text, *delimiter, uses, values, names) else {
            return false;
        };
        if binding.start_row(rows.line, names[0], chunk) {
            for (&feature, cell) in named.iter().zip(&names[1..]) {
                values[feature] = binding.value_in(chunk, feature, cell, faults);
            }
            chunk.batch.values.extend_from_slice(values);
        }
        (rows.text, rows.line) = (&rows.text[length..], rows.line + 1);
        true
    }
}

/// `is_live` says that even a blank line is a row to score. Unless the user has said what `quotes`
/// mean, cells that seem to hold rows are refused.
pub fn parse(
    block: &Block,
    layout: &Layout,
    binding: &Binding,
    is_live: bool,
    quotes: Option<Quotes>,
) -> Result<Chunk, Faults> {
    let mut chunk = Chunk::new(&binding.schema, binding.carried.len());
    let mut faults = Faults::default();
    let mut rows = Rows::new(&block.text, block.line, layout);
    let mut short_cut = ShortCut::new(&block.text, layout, binding);
    let (width, mut long_rows) = (binding.names.len(), Vec::new());
    // A value takes at least a delimiter, however many blank lines there are.
    let values = count_lines(&block.text) as usize * chunk.categories.len();
    chunk.batch.values.reserve(values.min(block.text.len()));

    while !rows.text.is_empty() {
        let (line, start) = (rows.line, rows.text);
        if short_cut
            .as_mut()
            .is_some_and(|cut| cut.read(&mut rows, binding, &mut chunk, &mut faults))
        {
            continue;
        }
        if let Err(cause) = next_cells(&mut rows, binding) {
            faults.add(line, None, || cause);
            break;
        }
        if rows.splitter.has_spanned_lines && quotes.is_none() {
            long_rows.push((line, &start[..start.len() - rows.text.len()]));
        }
        if rows.is_blank() {
            // To be scored, a record keeps its place, or all later ones would shift.
            if binding.label.is_some() || (rows.cells.len() < width && !is_live) {
                continue;
            }
            rows.cells.resize(width, "".into());
        }
        if rows.is_header() {
            chunk.repeated_headers.add(1, line);
        } else if let Some(cause) = wrong_width(&rows.cells, width) {
            faults.add(line, None, || cause);
            break;
        } else {
            chunk.overflowing.add(u64::from(rows.splitter.has_overflowed), line);
            binding.add_row(line, &rows.cells, &mut chunk, &mut faults);
        }
    }
    // Two stray quotes swallow the rows between them. A single line may look like a row by chance.
    for (line, source) in long_rows {
        match binding.label.map_or(0, |label| rows_within(source, label, layout, &chunk)) {
            0 => {}
            1 => chunk.quoted_rows.add(1, line),
            _ => faults.add(line, None, || {
                "a quoted cell goes on over lines that look like rows; say which they are with --quotes standard or --quotes line".into()
            }),
        }
    }
    if faults.is_empty() { Ok(Chunk { is_last: block.is_last, ..chunk }) } else { Err(faults) }
}

/// The number of a row's later lines, if each of them has a label where a row would.
fn rows_within(source: &str, label: usize, layout: &Layout, chunk: &Chunk) -> usize {
    let on_lines = Dialect { quotes: Some(Quotes::Line), ..layout.dialect };
    let later = source.lines().skip(1).filter(|line| !line.trim().is_empty());
    let is_row = |line: Row| chunk.labels.contains(line.cell(label));
    // Most texts show themselves by a line without a delimiter, which is quick to see.
    let are_split = later.clone().all(|line| line.bytes().any(|byte| on_lines.is_delimiter(byte)));
    if are_split && sample::rows(on_lines, source).skip(1).all(is_row) { later.count() } else { 0 }
}

fn next_cells(rows: &mut Rows, binding: &Binding) -> Result<(), String> {
    rows.cells.clear();
    rows.advance(true).map_err(|no_row| no_row.cause)?;
    if let Some(entries) = &rows.object {
        rows.cells = binding.arrange(entries)?;
    }
    Ok(())
}

fn wrong_width(cells: &[Cow<str>], width: usize) -> Option<String> {
    let extra = cells.iter().skip(width).map(|cell| tidy(cell)).find(|cell| !cell.is_empty());
    let cause = match extra.as_deref().map(quoted) {
        Some(cell) => format!("{cell} is beyond the last column; quote cells that hold the delimiter, or set --delimiter"),
        None if cells.len() >= width => return None,
        None => "a missing value needs an empty cell; if the cells are split wrongly, set --delimiter or --quotes".into(),
    };
    Some(format!("expected {width} cells, found {}: {cause}", cells.len()))
}
