//! The same tables under other numbers for the classes and categories.

use super::{Tables, coding::Coding};

/// Moves runs of `width` items so that the run at `order[i]` comes `i`th, in each stretch of runs.
fn reorder<T: Copy>(items: &mut [T], order: &[usize], width: usize) {
    for items in items.chunks_exact_mut((order.len() * width).max(1)) {
        let moved: Vec<T> =
            order.iter().flat_map(|old| &items[old * width..][..width]).copied().collect();
        items.copy_from_slice(&moved);
    }
}

impl Tables {
    /// `classes` has the old index of each class. `code` takes a column and a category's old code.
    pub fn renumbered(&self, classes: &[usize], code: impl Fn(usize, f64) -> f64) -> Self {
        let mut new = Self::new(
            self.intercepts.clone(),
            self.columns.clone(),
            self.pairs.clone(),
            self.bags.clone(),
        );
        reorder(&mut new.intercepts, classes, 1);
        new.pairs.iter_mut().for_each(|pair| reorder(&mut pair.terms, classes, 1));
        for table in &mut new.columns {
            reorder(&mut table.terms, classes, 1);
            let Coding::Categories(codes) = &mut table.coding else { continue };
            codes.iter_mut().for_each(|old| *old = code(table.column, *old));
            let mut order: Vec<usize> = (0..codes.len()).collect();
            order.sort_by(|&a, &b| codes[a].total_cmp(&codes[b]));
            reorder(codes, &order, 1);
            // The code of a gap stays last.
            order.push(codes.len());
            reorder(&mut table.terms, &order, classes.len());
            reorder(&mut table.shares, &order, 1);
            table.groups.iter_mut().for_each(|groups| reorder(groups, &order, 1));
        }
        let mut places = vec![0; classes.len()];
        (0..).zip(classes).for_each(|(place, &old)| places[old] = place);
        for bag in &mut new.bags {
            reorder(&mut bag.totals, classes, 1);
            bag.counts
                .iter_mut()
                .flatten()
                .for_each(|(class, ..)| *class = places[*class as usize]);
        }
        new
    }
}
