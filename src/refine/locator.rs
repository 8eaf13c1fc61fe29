//! Finding a row's cell in each of many tables, which lie one after another.

use super::coding::{CodedColumn, MOST_SIDES, Side, cell_count};
use crate::rows::Matrix;

/// The quick form of [`cell_of`](super::coding::cell_of).
pub struct Locator {
    /// For each column: where its levels start among a row's groups.
    firsts: Vec<u32>,
    group_count: usize,
    tables: Vec<TableAddress>,
    pub cells: usize,
}

struct TableAddress {
    start: u32,
    /// Places among a row's groups. A side that the table lacks has a stride of 0.
    places: [u32; MOST_SIDES],
    strides: [u32; MOST_SIDES],
}

impl Locator {
    pub fn new<'a>(columns: &[CodedColumn], tables: impl Iterator<Item = &'a [Side]>) -> Self {
        let mut locator = Self { firsts: Vec::new(), group_count: 0, tables: Vec::new(), cells: 0 };
        for column in columns {
            locator.firsts.push(locator.group_count as u32);
            locator.group_count += column.finest() + 1;
        }
        for sides in tables {
            let mut table = TableAddress {
                start: locator.cells as u32,
                places: [0; MOST_SIDES],
                strides: [0; MOST_SIDES],
            };
            for (at, side) in sides.iter().enumerate() {
                table.places[at] = locator.firsts[side.column] + side.level as u32;
                table.strides[at] = cell_count(columns, &sides[at + 1..]) as u32;
            }
            locator.cells += cell_count(columns, sides);
            locator.tables.push(table);
        }
        locator
    }

    /// Overwrites `slots` with the cell of `ROWS` rows in each table, table after table. `codes` has
    /// theirs in each column, and `groups` is a buffer.
    #[inline(always)]
    pub fn locate<const ROWS: usize>(
        &self,
        columns: &[CodedColumn],
        codes: impl Iterator<Item = [u32; ROWS]>,
        groups: &mut Vec<u32>,
        slots: &mut Vec<u32>,
    ) {
        groups.resize(self.group_count.next_power_of_two() * ROWS, 0);
        slots.resize(self.tables.len() * ROWS, 0);
        let groups = groups.as_chunks_mut::<ROWS>().0;
        for ((column, codes), &first) in columns.iter().zip(codes).zip(&self.firsts) {
            let own = &mut groups[first as usize..][..=column.finest()];
            for (groups, level) in own.iter_mut().zip(&column.levels) {
                for row in 0..ROWS {
                    groups[row] = level[codes[row] as usize];
                }
            }
            own[column.finest()] = codes;
        }
        // The length is a power of two, so the mask changes nothing and spares a check.
        let mask = groups.len() - 1;
        for (slots, table) in slots.as_chunks_mut::<ROWS>().0.iter_mut().zip(&self.tables) {
            let mut cells = [table.start; ROWS];
            for side in 0..MOST_SIDES {
                let groups = groups[table.places[side] as usize & mask];
                for row in 0..ROWS {
                    cells[row] += groups[row] * table.strides[side];
                }
            }
            *slots = cells;
        }
    }
}

/// Overwrites `values` with those that a row has in some columns, which are in ascending order.
#[inline]
pub fn read_columns(matrix: Matrix, row: usize, columns: &[usize], values: &mut Vec<f64>) {
    values.clear();
    values.resize(columns.len(), 0.0);
    if columns.len() == matrix.width() && columns.last() == Some(&(matrix.width() - 1)) {
        matrix.for_each_in_row(row, |column, value| values[column] = value);
    } else if !columns.is_empty() {
        matrix.for_each_in_row(row, |column, value| {
            if let Ok(place) = columns.binary_search(&column) {
                values[place] = value;
            }
        });
    }
}
