//! The same model under other labels, other codes for its categories, or in another order of columns.

use super::Model;
use crate::tally::{Field, Label};

impl<L: Label> Model<L> {
    /// The labels must stay distinct.
    pub fn relabel<M: Label>(self, label: impl Fn(&L) -> M) -> Model<M> {
        let priors = self.priors.relabelled(&label);
        let mut order: Vec<usize> = (0..self.classes().len()).collect();
        order.sort_by_cached_key(|&old| label(&self.classes()[old]));
        let order: Vec<Option<usize>> = order.into_iter().map(Some).collect();
        let old = self.refined.as_ref().map(|_| self.fields.all.clone()).unwrap_or_default();
        let fields = self.fields.relabel(label);
        let mut model =
            Model::unverified(fields, self.smoothing, priors).with_refinement(self.refined);
        if let (fields, Some(learned)) = model.parts_mut() {
            learned.rearrange(&old, &fields.all, &order);
        }
        model
    }

    /// `code` takes one of `columns` and the code of a category, and must keep those distinct.
    pub fn recode(&mut self, columns: &[usize], code: &dyn Fn(usize, f64) -> f64) {
        if columns.is_empty() {
            return;
        }
        let (fields, learned) = self.parts_mut();
        if let Some(cells) = fields.cells_mut() {
            for &column in columns {
                cells.tally.recode(column, &|old| code(column, old));
            }
        }
        if let Some(learned) = learned {
            learned.tables.recode(columns, code);
        }
    }

    /// Puts the cells in the order of `like`. `places` has the old index of each. Only a merge may
    /// follow.
    pub fn reorder_cells(&mut self, like: &Field, places: &[Option<usize>]) {
        let (fields, learned) = self.parts_mut();
        if let Some(cells) = fields.cells_mut() {
            cells.tally = cells.tally.with_columns(places);
            cells.columns = like.columns.clone();
        }
        for column in learned.into_iter().flat_map(|learned| &mut learned.tables.columns) {
            column.index = places.iter().position(|&old| old == Some(column.index)).unwrap_or(0);
        }
    }
}
