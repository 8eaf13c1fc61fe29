//! Keeping the tables in step with new classes and categories, and under other codes.

use super::{Coding, Column, Tables};
use crate::{
    error::{Result, expect_room},
    kernels::rows::Precision,
    tally::Field,
};

/// New classes may double the numbers of a model, or take them up to so many.
const MOST_NUMBERS: usize = 1 << 24;

/// Rewrites numbers for each of `count` classes in turn. `classes` has the old index of each new one.
fn move_classes<T: Copy + Default>(numbers: &mut Vec<T>, count: usize, classes: &[Option<usize>]) {
    let moved = |own: &[T], old: Option<usize>| old.map(|old| own[old]).unwrap_or_default();
    let cells = numbers.chunks(count);
    *numbers = cells.flat_map(|own| classes.iter().map(move |&old| moved(own, old))).collect();
}

impl Tables {
    /// Refuses a number of classes that would make the tables many times as large as a new fit would.
    pub fn expect_room(&self, old: usize, new: usize) -> Result<()> {
        let cells: usize = self.tables.iter().map(|table| table.rows.len()).sum();
        let most = (MOST_NUMBERS / cells.max(1)).max(2 * old);
        let bytes = if new > old { size_of::<f32>() * cells * new } else { 0 };
        expect_room(
            "number of classes that this model can learn without a new fit",
            new,
            most,
            bytes,
        )
    }

    /// Takes up the categories of `field`. `classes` has the index of each new class among the `count`
    /// old ones.
    pub fn rearrange(&mut self, field: &Field, count: usize, classes: &[Option<usize>]) {
        if !classes.iter().copied().eq((0..count).map(Some)) {
            move_classes(&mut self.fitted, count, classes);
            for table in &mut self.tables {
                move_classes(&mut table.values, count, classes);
            }
            for column in &mut self.columns {
                move_classes(&mut column.counts, count, classes);
                move_classes(&mut column.totals, count, classes);
            }
        }
        for column in &mut self.columns {
            column.add_categories(field.tally.categories(column.index));
        }
    }

    /// `category` takes one of `indices` and a category of that column, and must keep those distinct.
    #[cfg(feature = "io")]
    pub fn recode(&mut self, indices: &[usize], category: &dyn Fn(usize, f64) -> f64) {
        for column in self.columns.iter_mut().filter(|column| indices.contains(&column.index)) {
            if let Coding::Categories(categories) = &mut column.coding {
                categories.iter_mut().for_each(|own| own.0 = category(column.index, own.0));
                categories.sort_by(|a, b| a.0.total_cmp(&b.0));
            }
        }
    }
}

impl Column {
    fn add_categories(&mut self, mut all: Vec<f64>) {
        all.retain(|&category| self.coding.code(category, Precision::Double) == super::GAP);
        let Coding::Categories(categories) = &mut self.coding else { return };
        for category in all {
            categories.push((category, self.rows.len() as u32));
            self.rows.push(0.0);
            self.pools.push((self.counts.len() / self.totals.len()) as u32);
            self.counts.extend(self.totals.iter().map(|_| 0.0));
        }
        categories.sort_by(|a, b| a.0.total_cmp(&b.0));
    }
}
