//! A model's way to refinement, and what it holds once it is refined.

use super::Model;
#[cfg(feature = "io")]
use crate::refine::words::BagTerm;
use crate::{
    error::{Error, Result},
    refine::{Labelled, Learned, MOST_WORDS, Passes, Refinement},
    tally::{Field, Fields, Label, LabelledSamples, Samples},
};

/// Labelled rows that can be read again and again, over the classes and columns of any fields that
/// have counted them.
pub trait Rereadable<L> {
    fn pass(
        &mut self,
        fields: &Fields<L>,
        visit: &mut dyn FnMut(Labelled) -> Result<()>,
    ) -> Result<()>;

    /// See [`Passes::is_stream`].
    fn is_stream(&self) -> bool {
        false
    }
}

/// Visits rows a part at a time, which bounds the memory that their words take. `classes` are the
/// places of their labels among those of the fields.
pub fn visit_in_parts(
    fields: &[Field],
    samples: &Samples,
    classes: &[u32],
    weights: Option<&[f32]>,
    groups: Option<&[usize]>,
    visit: &mut dyn FnMut(Labelled) -> Result<()>,
) -> Result<()> {
    const ROWS_AT_ONCE: usize = 1 << 11;
    for first in (0..samples.rows()).step_by(ROWS_AT_ONCE) {
        let part = first..samples.rows().min(first + ROWS_AT_ONCE);
        let weights = weights.map(|weights| &weights[part.clone()]);
        let has_weight = |&row: &usize| weights.is_none_or(|weights| weights[row] > 0.0);
        visit(Labelled {
            matrices: &samples.slice(part.clone()).encode(fields).matrices(),
            rows: &(0..part.len()).filter(has_weight).collect::<Vec<_>>(),
            classes: &classes[part.clone()],
            weights,
            groups: groups.map(|groups| &groups[part]),
        })?;
    }
    Ok(())
}

impl<L: Label> Rereadable<L> for LabelledSamples<'_, L> {
    fn pass(
        &mut self,
        fields: &Fields<L>,
        visit: &mut dyn FnMut(Labelled) -> Result<()>,
    ) -> Result<()> {
        let classes: Vec<u32> = self.labels.iter().map(|label| fields.place_of(label)).collect();
        visit_in_parts(&fields.all, &self.samples, &classes, self.weights.as_deref(), None, visit)
    }
}

/// Rows with the fields to read them for.
pub(super) struct RowsFor<'a, L> {
    pub rows: &'a mut dyn Rereadable<L>,
    pub fields: &'a Fields<L>,
}

impl<L> Passes for RowsFor<'_, L> {
    fn pass(&mut self, visit: &mut dyn FnMut(Labelled) -> Result<()>) -> Result<()> {
        self.rows.pass(self.fields, visit)
    }

    fn is_stream(&self) -> bool {
        self.rows.is_stream()
    }
}

impl<L: Label> Model<L> {
    /// Refines a plain model on the rows that it has counted.
    pub fn refine(mut self, refinement: &Refinement, rows: &mut dyn Rereadable<L>) -> Result<Self> {
        let width = self.fields.width();
        for field in &mut self.fields.all {
            let fewest =
                field.words().map(|words| words.vocabulary.documents.fewest_for(MOST_WORDS));
            field.prune(fewest.unwrap_or(1));
        }
        let fields = &self.fields;
        let learned =
            refinement.fit(&fields.all, fields.width() < width, &mut RowsFor { rows, fields })?;
        Ok(self.with_refinement(Some(learned.into())))
    }

    /// What a refined model has learned, or `None` for a plain one. It is an error if that cannot change.
    pub fn learned(&self) -> Result<Option<&Learned>> {
        let learned = self.refined.as_deref();
        if learned.is_some_and(|learned| learned.is_fixed) {
            let remedy = "one that can change; train it again on all its rows";
            return Err(Error::parameter("model", "a refined one with fixed terms", remedy));
        }
        Ok(learned)
    }

    /// The term of a field, if the model is refined and takes that for a bag.
    #[cfg(feature = "io")]
    pub fn bag(&self, field: usize) -> Option<&BagTerm> {
        self.refined.as_ref()?.bags.iter().find(|bag| bag.field == field)
    }

    /// A field and its [`bag`](Self::bag), for changes that are verified afterwards.
    #[cfg(feature = "io")]
    pub fn field_and_bag(&mut self, field: usize) -> (&mut Field, Option<&mut BagTerm>) {
        let (fields, learned) = self.parts_mut();
        let bag = learned.and_then(|own| own.bags.iter_mut().find(|bag| bag.field == field));
        (&mut fields.all[field], bag)
    }

    /// [`learned`](Self::learned), unless the model is a refined one of a table.
    pub fn learned_to_forget(&self) -> Result<Option<&Learned>> {
        let learned = self.learned()?;
        if learned.is_some_and(Learned::has_columns) {
            let remedy = "one that can forget; train it again without those rows, or with --plain if it has to forget";
            return Err(Error::parameter("model", "a refined one of a table", remedy));
        }
        Ok(learned)
    }
}
