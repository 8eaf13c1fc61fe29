//! One block of text to one chunk of rows. Blocks share nothing, so threads can take one each.

use std::borrow::Cow;

use super::{
    blocks::Block,
    decode::count_lines,
    layout::Layout,
    plain_row::{self, Use},
    rows::Rows,
};
use crate::input::{
    batch::Chunk,
    cell::word::tidy,
    columns::{binding::Binding, faults::Faults},
    log::quoted,
    options::Delimiter,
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

/// `is_live` says that even a blank line is a row to score.
pub fn parse(
    block: &Block,
    layout: &Layout,
    binding: &Binding,
    is_live: bool,
) -> Result<Chunk, Faults> {
    let mut chunk = Chunk::new(&binding.schema, binding.carried.len());
    let mut faults = Faults::default();
    let mut rows = Rows::new(&block.text, block.line, layout);
    let mut short_cut = ShortCut::new(&block.text, layout, binding);
    let width = binding.names.len();
    // A value takes at least a delimiter, however many blank lines there are.
    let values = count_lines(&block.text) as usize * chunk.categories.len();
    chunk.batch.values.reserve(values.min(block.text.len()));

    while !rows.text.is_empty() {
        let line = rows.line;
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
    if faults.is_empty() { Ok(Chunk { is_last: block.is_last, ..chunk }) } else { Err(faults) }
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
