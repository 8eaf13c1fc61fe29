//! A number for each class and column, stored in full or for the pairs that occur.

use std::borrow::Cow;

use super::{ByClass, Fault, Plan, Union, by_class, zip_cells};
use crate::math::{add, subtract::subtract};

/// With no more classes or cells than this, a full table is small beside its vocabulary.
const FEW_CLASSES: usize = 32;
const FEW_CELLS: usize = 1 << 19;
/// A larger table is sparse if it has this many cells for each that is not 0.
const CELLS_FOR_A_PAIR: usize = 8;

#[derive(Clone, Debug)]
pub enum CountTable {
    Full(ByClass<f64>),
    /// For each class, its columns in ascending order with their counts, none of them 0.
    Pairs {
        width: usize,
        rows: ByClass<(u32, f64)>,
    },
}

/// The counts that are not 0, column after column, each with its class.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct ByColumn<T = f64> {
    pub starts: Vec<usize>,
    pub entries: Vec<(u32, T)>,
}

impl<T> ByColumn<T> {
    #[inline]
    pub fn column(&self, column: usize) -> &[(u32, T)] {
        &self.entries[self.starts[column]..self.starts[column + 1]]
    }
}

fn would_be_sparse(classes: usize, width: usize, pairs: impl FnOnce() -> usize) -> bool {
    let cells = classes.saturating_mul(width);
    classes > FEW_CLASSES && cells > FEW_CELLS && pairs().saturating_mul(CELLS_FOR_A_PAIR) < cells
}

impl CountTable {
    pub fn new(classes: usize, width: usize) -> Self {
        Self::with_room(classes, width, 0)
    }

    /// Zeros, in the form that suits a table that will have so many other cells.
    pub fn with_room(classes: usize, width: usize, pairs: usize) -> Self {
        if would_be_sparse(classes, width, || pairs) {
            Self::Pairs { width, rows: vec![Vec::new(); classes] }
        } else {
            Self::Full(by_class(classes, width))
        }
    }

    /// A table with these columns and counts for each class.
    #[cfg(feature = "io")]
    pub fn from_pairs(width: usize, pairs: ByClass<(usize, f64)>) -> Self {
        let mut table = Self::with_room(pairs.len(), width, pairs.iter().map(Vec::len).sum());
        for (class, pairs) in pairs.into_iter().enumerate() {
            table.add_pairs(class, pairs.into_iter());
        }
        table
    }

    /// The number of classes and of columns.
    pub fn shape(&self) -> (usize, usize) {
        match self {
            Self::Full(rows) => (rows.len(), rows.first().map_or(0, Vec::len)),
            Self::Pairs { width, rows } => (rows.len(), *width),
        }
    }

    /// The cells that are not 0.
    pub fn pair_count(&self) -> usize {
        match self {
            Self::Full(rows) => rows.iter().flatten().filter(|&&count| count != 0.0).count(),
            Self::Pairs { rows, .. } => rows.iter().map(Vec::len).sum(),
        }
    }

    /// Whether the table is large and mostly zeros, however it is stored.
    pub fn is_sparse(&self) -> bool {
        let (classes, width) = self.shape();
        would_be_sparse(classes, width, || self.pair_count())
    }

    /// Whether the table is stored as pairs, and would be with `more` of them.
    pub fn stays_sparse(&self, more: usize) -> bool {
        let (classes, width) = self.shape();
        matches!(self, Self::Pairs { .. })
            && would_be_sparse(classes, width, || self.pair_count() + more)
    }

    /// The columns and counts of a class that are not 0, in ascending order.
    pub fn pairs(&self, class: usize) -> impl Iterator<Item = (usize, f64)> {
        let (full, pairs): (&[f64], &[(u32, f64)]) = match self {
            Self::Full(rows) => (&rows[class], &[]),
            Self::Pairs { rows, .. } => (&[], &rows[class]),
        };
        let full = full.iter().copied().enumerate().filter(|&(_, count)| count != 0.0);
        full.chain(pairs.iter().map(|&(column, count)| (column as usize, count)))
    }

    pub fn by_column(&self) -> ByColumn {
        let (classes, width) = self.shape();
        let mut starts = vec![0; width + 1];
        for class in 0..classes {
            self.pairs(class).for_each(|(column, _)| starts[column + 1] += 1);
        }
        for column in 0..width {
            starts[column + 1] += starts[column];
        }
        let mut next = starts.clone();
        let mut entries = vec![(0, 0.0); starts[width]];
        for class in 0..classes {
            self.pairs(class).for_each(|(column, count)| {
                entries[next[column]] = (class as u32, count);
                next[column] += 1;
            });
        }
        ByColumn { starts, entries }
    }

    pub fn row(&self, class: usize) -> Cow<'_, [f64]> {
        if let Self::Full(rows) = self {
            return Cow::Borrowed(&rows[class]);
        }
        let mut row = vec![0.0; self.shape().1];
        self.pairs(class).for_each(|(column, count)| row[column] = count);
        Cow::Owned(row)
    }

    pub fn full(&self) -> Cow<'_, ByClass<f64>> {
        match self {
            Self::Full(rows) => Cow::Borrowed(rows),
            Self::Pairs { rows, .. } => {
                Cow::Owned((0..rows.len()).map(|class| self.row(class).into_owned()).collect())
            }
        }
    }

    pub fn full_mut(&mut self) -> &mut ByClass<f64> {
        match self {
            Self::Full(rows) => rows,
            Self::Pairs { .. } => {
                *self = Self::Full(self.full().into_owned());
                self.full_mut()
            }
        }
    }

    /// Adds to cells of one class, which may come in any order and more than once.
    pub fn add_pairs(&mut self, class: usize, pairs: impl Iterator<Item = (usize, f64)>) {
        match self {
            Self::Full(rows) => pairs.for_each(|(column, count)| rows[class][column] += count),
            Self::Pairs { rows, .. } => {
                let row = &mut rows[class];
                let pairs = pairs.filter(|&(_, count)| count != 0.0);
                row.extend(pairs.map(|(column, count)| (column as u32, count)));
                // The stable sort merges sorted runs, and keeps the order of the additions.
                row.sort_by_key(|&(column, _)| column);
                row.dedup_by(|later, first| {
                    let is_same = later.0 == first.0;
                    first.1 += if is_same { later.1 } else { 0.0 };
                    is_same
                });
            }
        }
    }

    pub fn merge(&mut self, other: &Self) {
        if matches!(self, Self::Pairs { .. }) && !self.stays_sparse(other.pair_count()) {
            self.full_mut();
        }
        if let (Self::Full(ours), Self::Full(theirs)) = (&mut *self, other) {
            return ours.iter_mut().zip(theirs).for_each(|(ours, theirs)| add(ours, theirs));
        }
        for class in 0..other.shape().0 {
            self.add_pairs(class, other.pairs(class));
        }
    }

    pub fn remove(&mut self, other: &Self) -> Result<(), Fault> {
        let Self::Pairs { rows, .. } = self else {
            return zip_cells(self.full_mut(), &other.full(), |ours, &part| subtract(ours, part));
        };
        for (class, row) in rows.iter_mut().enumerate() {
            for (column, part) in other.pairs(class) {
                let place = row.binary_search_by_key(&column, |&(known, _)| known as usize);
                subtract(place.map_or(&mut 0.0, |place| &mut row[place].1), part)
                    .map_err(Fault::at(class, column))?;
            }
            row.retain(|&(_, count)| count != 0.0);
        }
        Ok(())
    }

    pub fn rearranged(&self, plan: &Plan) -> Self {
        let old_width = self.shape().1;
        let classes = plan.classes.len();
        let width = plan.columns.map_or(old_width, <[_]>::len);
        if let Self::Full(rows) = self
            && !would_be_sparse(classes, width, || self.pair_count())
        {
            return Self::Full(plan.apply(rows, |_| 0.0));
        }
        let mut moves = vec![None; plan.columns.map_or(0, |_| old_width)];
        for (new, old) in plan.columns.unwrap_or_default().iter().enumerate() {
            if let Some(old) = *old {
                moves[old] = Some(new);
            }
        }
        let moved = |(old, count)| Some((plan.columns.map_or(Some(old), |_| moves[old])?, count));
        let mut table = Self::with_room(classes, width, self.pair_count());
        for (new, old) in plan.classes.iter().enumerate() {
            if let Some(old) = *old {
                table.add_pairs(new, self.pairs(old).filter_map(moved));
            }
        }
        table
    }

    /// Merges a table of other classes and columns, without a copy of this one.
    pub fn absorb(&mut self, other: &Self, classes: &Union, columns: &Union) {
        if let (Self::Full(rows), (_, width)) = (&*self, self.shape())
            && would_be_sparse(classes.len, columns.len, || self.pair_count() + other.pair_count())
        {
            let pairs = |class| self.pairs(class).map(|(column, count)| (column as u32, count));
            let rows = (0..rows.len()).map(|class| pairs(class).collect()).collect();
            *self = Self::Pairs { width, rows };
        }
        match self {
            Self::Full(rows) => {
                for row in rows.iter_mut() {
                    columns.make_room(row);
                }
                classes.make_room(rows);
                for &class in &classes.added {
                    rows[class] = vec![0.0; columns.len];
                }
            }
            Self::Pairs { width, rows } => {
                let moved = columns.mover();
                rows.iter_mut().flatten().for_each(|(column, _)| *column = moved(*column));
                classes.make_room(rows);
                *width = columns.len;
            }
        }
        for (theirs, &class) in classes.theirs.iter().enumerate() {
            let pairs = other.pairs(theirs).map(|(column, count)| (columns.theirs[column], count));
            self.add_pairs(class, pairs);
        }
    }
}

impl PartialEq for CountTable {
    fn eq(&self, other: &Self) -> bool {
        self.shape() == other.shape()
            && (0..self.shape().0).all(|class| self.pairs(class).eq(other.pairs(class)))
    }
}

/// Always in full, a row at a time.
#[cfg(feature = "serde")]
impl serde::Serialize for CountTable {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq((0..self.shape().0).map(|class| self.row(class)))
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for CountTable {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        ByClass::deserialize(deserializer).map(Self::Full)
    }
}
