//! Lining up the classes and columns of two tables.

use super::ByClass;

/// For each new class and column, the old one that it was.
pub struct Plan<'a> {
    pub classes: &'a [Option<usize>],
    /// `None` keeps the columns. A new column was 0 in every row counted so far.
    pub columns: Option<&'a [Option<usize>]>,
    /// The weight of each new class.
    pub weights: &'a [f64],
}

impl Plan<'_> {
    /// Rearranges one table. `zeros(weight)` is the cell that has seen only zeros.
    pub fn apply<T: Clone + Default>(
        &self,
        table: &ByClass<T>,
        zeros: impl Fn(f64) -> T,
    ) -> ByClass<T> {
        let width = self.columns.map_or_else(|| table.first().map_or(0, Vec::len), <[_]>::len);
        let row = |(class, &weight): (&Option<usize>, &f64)| match (*class, self.columns) {
            (None, _) => vec![T::default(); width],
            (Some(class), None) => table[class].clone(),
            (Some(class), Some(columns)) => {
                let cell = |column: &Option<usize>| {
                    column.map_or_else(|| zeros(weight), |old| table[class][old].clone())
                };
                columns.iter().map(cell).collect()
            }
        };
        self.classes.iter().zip(self.weights).map(row).collect()
    }
}

/// Two sorted lists, ours and theirs, as one. Its size follows theirs, however long ours is.
#[derive(Debug)]
pub struct Union {
    pub len: usize,
    /// The place of each of their items.
    pub theirs: Vec<usize>,
    /// The places of the items that only they have, in ascending order.
    pub added: Vec<usize>,
}

impl Union {
    pub fn of<T: Ord>(ours: &[T], theirs: &[T]) -> Self {
        let mut places = Vec::new();
        let mut added = Vec::new();
        let mut passed = 0;
        for item in theirs {
            passed += gallop(&ours[passed..], |known| known < item);
            places.push(passed + added.len());
            if ours.get(passed) != Some(item) {
                added.push(passed + added.len());
            }
        }
        Self { len: ours.len() + added.len(), theirs: places, added }
    }

    /// Two lists of the same `len` items.
    pub fn same(len: usize) -> Self {
        Self::of_prefixes(len, len)
    }

    /// Two lists of these lengths, of which the longer starts with the shorter.
    pub fn of_prefixes(ours: usize, theirs: usize) -> Self {
        Self {
            len: ours.max(theirs),
            theirs: (0..theirs).collect(),
            added: (ours..theirs).collect(),
        }
    }

    /// Whether both lists have every item.
    pub fn is_of_equals(&self) -> bool {
        self.added.is_empty() && self.theirs.len() == self.len
    }

    /// For each place, which of our items it holds.
    pub fn our_items(&self) -> Vec<Option<usize>> {
        let mut items: Vec<_> = (0..self.len - self.added.len()).map(Some).collect();
        self.make_room(&mut items);
        items
    }

    /// For each place, which of their items it holds.
    pub fn their_items(&self) -> Vec<Option<usize>> {
        let mut items = vec![None; self.len];
        for (item, &place) in self.theirs.iter().enumerate() {
            items[place] = Some(item);
        }
        items
    }

    /// A function from the index of one of our items to its place.
    pub fn mover(&self) -> impl Fn(u32) -> u32 + use<> {
        // The item of ours that each new one goes in front of.
        let before: Vec<usize> =
            self.added.iter().enumerate().map(|(rank, place)| place - rank).collect();
        move |item| item + before.partition_point(|&ours| ours <= item as usize) as u32
    }

    /// Moves our items to their places, and leaves defaults in the others.
    pub fn make_room<T: Default>(&self, items: &mut Vec<T>) {
        let mut end = items.len();
        items.resize_with(self.len, T::default);
        for (before, &place) in self.added.iter().enumerate().rev() {
            for item in (place - before..end).rev() {
                items.swap(item, item + before + 1);
            }
            end = place - before;
        }
    }

    /// Makes our list the union.
    pub fn extend<T: Default + Clone>(&self, ours: &mut Vec<T>, theirs: &[T]) {
        self.make_room(ours);
        let mut added = self.added.iter().peekable();
        for (item, place) in theirs.iter().zip(&self.theirs) {
            if added.next_if_eq(&place).is_some() {
                ours[*place] = item.clone();
            }
        }
    }
}

/// For each item of one sorted list, where it stands in another.
pub fn find_each<T: Ord>(items: &[T], others: &[T]) -> Vec<Option<usize>> {
    let mut passed = 0;
    let find = |item: &T| {
        passed += gallop(&others[passed..], |known| known < item);
        (others.get(passed) == Some(item)).then_some(passed)
    };
    items.iter().map(find).collect()
}

/// [`partition_point`](slice::partition_point) by doubling the reach, which is quick whether that point
/// is near the start or far from it.
pub fn gallop<T>(sorted: &[T], is_before: impl Fn(&T) -> bool) -> usize {
    let mut reach = 1;
    while reach < sorted.len() && is_before(&sorted[reach - 1]) {
        reach *= 2;
    }
    reach / 2 + sorted[reach / 2..reach.min(sorted.len())].partition_point(is_before)
}
