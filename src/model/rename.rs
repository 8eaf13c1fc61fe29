//! The same model under other labels, and other codes for its categories.

use super::Model;
use crate::{fields::Priors, tally::Label};

impl<L: Label> Model<L> {
    /// The labels must stay distinct.
    pub fn relabel<M: Label>(self, label: impl Fn(&L) -> M) -> Model<M> {
        let priors = match &self.priors {
            Priors::Frequencies => Priors::Frequencies,
            Priors::Uniform => Priors::Uniform,
            Priors::Given(priors) => {
                Priors::Given(priors.iter().map(|(own, prior)| (label(own), *prior)).collect())
            }
        };
        let mut order: Vec<usize> = (0..self.classes().len()).collect();
        order.sort_by_cached_key(|&old| label(&self.classes()[old]));
        let order: Vec<Option<usize>> = order.into_iter().map(Some).collect();
        let old = self.refined.as_ref().map(|_| self.fields.all.clone()).unwrap_or_default();
        let fields = self.fields.relabel(label);
        let refined = self
            .refined
            .map(|terms| terms.rearranged(&old, &fields.all, &order, &|_, code| code).into());
        Model::unverified(fields, self.smoothing, priors).with_refinement(refined)
    }

    /// `code` takes one of `columns` and the code of a category, and must keep those distinct.
    pub fn recode(&mut self, columns: &[usize], code: &dyn Fn(usize, f64) -> f64) {
        if columns.is_empty() {
            return;
        }
        let old = self.refined.as_ref().map(|_| self.fields.all.clone()).unwrap_or_default();
        if let Some(cells) = self.fields_mut().cells_mut() {
            for &column in columns {
                cells.tally.recode(column, &|old| code(column, old));
            }
        }
        if let Some(terms) = &mut self.refined {
            let classes: Vec<Option<usize>> = (0..self.fields.classes.len()).map(Some).collect();
            let code = |column: usize, old| {
                if columns.contains(&column) { code(column, old) } else { old }
            };
            *terms = terms.rearranged(&old, &self.fields.all, &classes, &code).into();
        }
    }
}
