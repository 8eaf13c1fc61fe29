//! Keeping what was learned in step with fields that gain or lose classes, categories and words.

use super::{
    coding::{Coding, cell_count, cell_of, groups_of},
    learned::{Adaptive, BagTerm, Learned, TableTerm},
};
use crate::{
    engine::find_each,
    fields::{Field, Fields},
    statistics::ByColumn,
};

fn counts_of(field: &Field) -> ByColumn {
    field.tally.sums().expect("a bag's field has sums").counts.by_column()
}

impl Learned {
    /// The same for other fields of the same kinds. What is new in them starts from nothing.
    pub fn following<L: Ord>(&self, old: &Fields<L>, new: &Fields<L>) -> Self {
        self.rearranged(&old.all, &new.all, &find_each(&new.classes, &old.classes), &|_, code| code)
    }

    /// `classes` has the old index of each new class, and `recode` gives a category of a column its
    /// new code.
    pub fn rearranged(
        &self,
        old: &[Field],
        new: &[Field],
        classes: &[Option<usize>],
        recode: &dyn Fn(usize, f64) -> f64,
    ) -> Self {
        let mut moved = Self {
            intercepts: classes
                .iter()
                .map(|old| old.map(|old| self.intercepts[old]).unwrap_or_default())
                .collect(),
            columns: self.columns.clone(),
            tables: Vec::new(),
            bags: self
                .bags
                .iter()
                .map(|bag| bag.rearranged(&old[bag.field], &new[bag.field], classes))
                .collect(),
            fixed_words: self.fixed_words.iter().map(|table| table.reordered(classes)).collect(),
            ..*self
        };
        // For each column, the new place of each old code.
        let mut codes: Vec<Vec<usize>> = Vec::new();
        for column in &mut moved.columns {
            let Coding::Categories(values) = &column.coding else {
                codes.push((0..column.coding.codes()).collect());
                continue;
            };
            let coding = Coding::Categories(new[0].tally.categories(column.column));
            let code = |&value: &f64| {
                coding.code(recode(column.column, value), crate::rows::Precision::Double)
            };
            let places: Vec<usize> = values.iter().map(code).chain([coding.gap()]).collect();
            for level in &mut column.levels {
                // A new category joins the rare ones, whose group is the last but that of the gaps.
                let mut groups = vec![level[values.len()].saturating_sub(1); coding.codes()];
                for (&place, &group) in places.iter().zip(&*level) {
                    groups[place] = group;
                }
                *level = groups;
            }
            column.coding = coding;
            codes.push(places);
        }
        moved.tables = self
            .tables
            .iter()
            .map(|table| self.moved_table(table, &moved, classes, &codes))
            .collect();
        moved
    }

    fn moved_table(
        &self,
        table: &TableTerm,
        moved: &Self,
        classes: &[Option<usize>],
        codes: &[Vec<usize>],
    ) -> TableTerm {
        let sides = &table.sides;
        let mut new = TableTerm {
            weight: table.weight,
            ..TableTerm::new(&moved.columns, sides.clone(), classes.len())
        };
        let has_codes = sides.iter().any(|side| {
            let column = &self.columns[side.column];
            side.level == column.finest() && matches!(column.coding, Coding::Categories(_))
        });
        let members: Vec<Vec<usize>> =
            sides.iter().map(|side| self.columns[side.column].members(side.level)).collect();
        for from in 0..cell_count(&self.columns, sides) {
            let mut to = from;
            if has_codes {
                let groups = groups_of(&self.columns, sides, from);
                to = cell_of(&moved.columns, sides, |column| {
                    let at = sides.partition_point(|side| side.column < column);
                    codes[column][members[at][groups[at]]]
                });
            }
            new.squares[to] = table.squares[from];
            for (class, old) in classes.iter().enumerate() {
                if let Some(old) = old {
                    new.counts[to * classes.len() + class] =
                        table.counts[from * self.classes() + old];
                    new.corrections[to * classes.len() + class] =
                        table.corrections[from * self.classes() + old];
                }
            }
        }
        new
    }

    /// The mean of two models of bags, by their counts, for the `sum` of their fields.
    pub fn merged<L: Ord>(parts: [(&Self, &Fields<L>); 2], sum: &Fields<L>) -> Self {
        let [mut mean, other] = parts.map(|(learned, fields)| learned.following(fields, sum));
        let (_, theirs) = parts[1];
        let blend = |ours: f32, theirs: f32, share: f64| ours + share as f32 * (theirs - ours);
        let blend_adaptive = |ours: &mut Adaptive, theirs: &Adaptive, share: f64| {
            ours.value = blend(ours.value, theirs.value, share);
            ours.squares = blend(ours.squares, theirs.squares, share);
        };
        let classes = find_each(&sum.classes, &theirs.classes);
        for (class, their_class) in classes.iter().enumerate() {
            let weight = their_class.map_or(0.0, |class| theirs.class_weights()[class]);
            blend_adaptive(
                &mut mean.intercepts[class],
                &other.intercepts[class],
                weight / sum.class_weights()[class],
            );
        }
        let share =
            theirs.class_weights().iter().sum::<f64>() / sum.class_weights().iter().sum::<f64>();
        for (bag, other) in mean.bags.iter_mut().zip(&other.bags) {
            for (ours, theirs) in bag.weights.iter_mut().zip(&other.weights) {
                blend_adaptive(ours, theirs, share);
            }
            let totals = counts_of(&sum.all[bag.field]);
            let parts = counts_of(&theirs.all[bag.field]);
            for_each_match(&theirs.all[bag.field], &sum.all[bag.field], &classes, |from, to| {
                let share = parts.entries[from].1 / totals.entries[to].1;
                bag.corrections[to] = blend(bag.corrections[to], other.corrections[to], share);
                bag.squares[to] += other.squares[to];
            });
        }
        mean.is_pruned |= other.is_pruned;
        mean
    }
}

/// Visits each pair of word and class that both fields have counted, with its place among all such
/// pairs of the old field and of the new one.
fn for_each_match(
    old: &Field,
    new: &Field,
    classes: &[Option<usize>],
    mut visit: impl FnMut(usize, usize),
) {
    let before = counts_of(old);
    let after = counts_of(new);
    let words = if old.word_rule().is_some() {
        find_each(new.names(), old.names())
    } else {
        (0..new.tally.width())
            .map(|column| (column < old.tally.width()).then_some(column))
            .collect()
    };
    for (word, old_word) in words.into_iter().enumerate() {
        let Some(old_word) = old_word else { continue };
        for (to, &(class, _)) in (after.starts[word]..).zip(after.column(word)) {
            let holders = before.column(old_word);
            let place = classes[class as usize].and_then(|old| {
                holders.binary_search_by_key(&old, |&(class, _)| class as usize).ok()
            });
            if let Some(place) = place {
                visit(before.starts[old_word] + place, to);
            }
        }
    }
}

impl BagTerm {
    fn rearranged(&self, old: &Field, new: &Field, classes: &[Option<usize>]) -> Self {
        let mut bag = Self::new(self.field, new).expect("a bag's field has sums");
        bag.weights = self.weights;
        for_each_match(old, new, classes, |from, to| {
            bag.corrections[to] = self.corrections[from];
            bag.squares[to] = self.squares[from];
        });
        bag
    }
}
