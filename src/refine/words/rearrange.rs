//! Keeping a bag in step with a field that gains or loses classes and words.

use super::BagTerm;
use crate::{
    math::counts::{ByColumn, find_each},
    tally::Field,
};

fn counts_of(field: &Field) -> ByColumn {
    field.tally.sums().expect("a bag's field has sums").counts.by_column()
}

/// The old column of each new one.
fn old_words(old: &Field, new: &Field) -> Vec<Option<usize>> {
    if old.word_rule().is_some() {
        return find_each(new.names(), old.names());
    }
    (0..new.tally.width).map(|column| (column < old.tally.width).then_some(column)).collect()
}

/// Visits each pair of word and class that both fields have counted, with its place among all such
/// pairs of the old field and of the new one.
fn for_each_match(
    old: &Field,
    new: &Field,
    words: &[Option<usize>],
    classes: &[Option<usize>],
    mut visit: impl FnMut(usize, usize),
) {
    let before = counts_of(old);
    let after = counts_of(new);
    for (word, old_word) in words.iter().enumerate() {
        let Some(old_word) = *old_word else { continue };
        for (to, &(class, _)) in (after.starts[word]..).zip(after.column(word)) {
            let counts = before.column(old_word);
            let place = classes[class as usize].and_then(|old| {
                counts.binary_search_by_key(&old, |&(class, _)| class as usize).ok()
            });
            if let Some(place) = place {
                visit(before.starts[old_word] + place, to);
            }
        }
    }
}

impl BagTerm {
    /// `classes` has the old index of each new class.
    pub fn rearranged(&self, old: &Field, new: &Field, classes: &[Option<usize>]) -> Self {
        let mut bag = Self::new(self.field, new).expect("a bag's field has sums");
        bag.weights = self.weights;
        bag.recency.now = self.recency.now;
        let words = old_words(old, new);
        for (word, old_word) in words.iter().enumerate() {
            bag.recency.set(word, old_word.map_or(0, |old_word| self.recency.of(old_word)));
        }
        for_each_match(old, new, &words, classes, |from, to| {
            bag.corrections[to] = self.corrections[from];
            bag.squared_gradients[to] = self.squared_gradients[from];
        });
        bag
    }

    /// Takes the mean with a bag that has moved from `theirs` to the `sum` of both fields, as this one
    /// has. Its weights get a `share`, and its corrections that of their counts.
    pub fn blend(
        &mut self,
        other: &Self,
        share: f64,
        theirs: &Field,
        sum: &Field,
        classes: &[Option<usize>],
    ) {
        for (ours, theirs) in self.weights.iter_mut().zip(other.weights) {
            ours.blend(theirs, share);
        }
        let [parts, totals] = [theirs, sum].map(counts_of);
        for_each_match(theirs, sum, &old_words(theirs, sum), classes, |from, to| {
            let share = (parts.entries[from].1 / totals.entries[to].1) as f32;
            self.corrections[to] += share * (other.corrections[to] - self.corrections[to]);
            self.squared_gradients[to] += other.squared_gradients[to];
        });
    }
}
