//! Fields that have counted the same rows: the only place where counts are added and subtracted.

use super::{Field, Label, union};
use crate::{
    error::{Error, Result},
    kernels::rows::Matrix,
    math::counts::{Union, find_each},
};

/// Fields of no rows say how to count others.
#[derive(Clone, Debug, PartialEq)]
pub struct Fields<L> {
    /// In ascending order.
    pub classes: Vec<L>,
    /// At least one. That of the cells is first, if there is one, and then come the texts.
    pub all: Vec<Field>,
}

impl<L> Fields<L> {
    /// The field of the columns that are not text.
    pub fn cells(&self) -> Option<&Field> {
        self.all.first().filter(|field| field.words().is_none())
    }

    pub fn cells_mut(&mut self) -> Option<&mut Field> {
        self.all.first_mut().filter(|field| field.words().is_none())
    }

    /// The field of a model that has just one, or else that which the others accompany.
    pub fn main(&self) -> &Field {
        &self.all[0]
    }

    pub fn class_weights(&self) -> &[f64] {
        &self.main().tally.weights
    }

    /// See [`Layout::find_invalid`](crate::family::Layout::find_invalid). There is a matrix for each field.
    pub fn find_invalid(
        &self,
        rows: &[Matrix],
        row_number: &dyn Fn(usize) -> Option<usize>,
    ) -> Result<()> {
        let mut fields = self.all.iter().zip(rows);
        fields.try_for_each(|(field, &matrix)| field.tally.layout.find_invalid(matrix, row_number))
    }

    /// The columns and words of all fields.
    pub fn width(&self) -> usize {
        self.all.iter().map(|field| field.tally.width).sum()
    }
}

impl<L: Label> Fields<L> {
    /// The index of a label's class. Only a row without weight can lack one, and then any will do.
    pub fn place_of(&self, label: &L) -> u32 {
        self.classes.binary_search(label).unwrap_or(0) as u32
    }

    pub fn verify(&self) -> Result<()> {
        if self.classes.is_empty() {
            return Err(Error::NoRows);
        }
        for field in &self.all {
            field.verify(&self.classes)?;
        }
        Ok(())
    }

    /// Adds fields of the same kinds. The sum has not been verified.
    pub fn absorb(&mut self, other: &Self) {
        let classes = Union::of(&self.classes, &other.classes);
        classes.extend(&mut self.classes, &other.classes);
        for (ours, theirs) in self.all.iter_mut().zip(&other.all) {
            ours.absorb(theirs, &classes);
        }
    }

    /// [`absorb`](Self::absorb), unless the sum is unsound. Nothing has changed then.
    pub fn add(&mut self, other: &Self) -> Result<()> {
        // Counts of words are too small to overflow, so they need no copy to fall back on.
        if self.all.iter().all(Field::can_be_sparse) {
            self.absorb(other);
            return Ok(());
        }
        let mut sum = self.clone();
        sum.absorb(other);
        sum.verify()?;
        *self = sum;
        Ok(())
    }

    /// The fields without the rows of `other`, and without the classes and words that only those had.
    pub fn without(&self, other: &Self) -> Result<Self> {
        let classes = union(&self.classes, &other.classes);
        let mut rest = self.clone();
        for (ours, theirs) in rest.all.iter_mut().zip(&other.all) {
            let columns = ours.release_columns(theirs)?;
            let part =
                theirs.tally.rearranged(&find_each(&classes, &other.classes), Some(&columns));
            ours.tally = ours.tally.rearranged(&find_each(&classes, &self.classes), None);
            let removed = ours.tally.remove(&part).and_then(|()| ours.tally.verify());
            removed.map_err(|fault| ours.describe(fault, &classes))?;
        }
        if rest.class_weights().iter().all(|&weight| weight == 0.0) {
            return Err(Error::NoRows);
        }
        rest.classes = classes;
        Ok(rest.compacted())
    }

    /// The fields without the classes that no row has, if there are such.
    pub fn without_empty_classes(&self) -> Option<Self> {
        let left = self.main().tally.classes_with_rows()?;
        let field = |field: &Field| Field {
            columns: field.columns.clone(),
            tally: field.tally.rearranged(&left, None),
        };
        Some(Self {
            classes: left.iter().flatten().map(|&class| self.classes[class].clone()).collect(),
            all: self.all.iter().map(field).collect(),
        })
    }

    /// The fields without the classes and words that no row has.
    pub fn compacted(self) -> Self {
        let mut fields = self.without_empty_classes().unwrap_or(self);
        for field in &mut fields.all {
            field.prune(1);
        }
        fields
    }

    /// The same counts under other labels, which must stay distinct.
    #[cfg(feature = "io")]
    pub fn relabel<M: Label>(mut self, label: impl Fn(&L) -> M) -> Fields<M> {
        let labels: Vec<M> = self.classes.iter().map(label).collect();
        let mut order: Vec<usize> = (0..labels.len()).collect();
        order.sort_by_key(|&old| &labels[old]);
        if !order.is_sorted() {
            let order: Vec<_> = order.iter().copied().map(Some).collect();
            for field in &mut self.all {
                field.tally = field.tally.rearranged(&order, None);
            }
        }
        Fields { classes: order.iter().map(|&old| labels[old].clone()).collect(), all: self.all }
    }
}
