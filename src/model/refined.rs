//! A model's way to refinement, and what it holds once it is refined.

use super::Model;
#[cfg(feature = "io")]
use crate::refine::words::BagTerm;
use crate::{
    error::{Error, Result},
    kernels::rows::Matrix,
    math::counts::find_each,
    refine::{Labelled, Learned, MOST_WORDS, Passes, Refinement},
    tally::{CutRows, Encoded, Field, Fields, Label},
    words::{CutTexts, as_strs},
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
    cells: Option<Matrix>,
    texts: &[CutTexts],
    classes: &[u32],
    weights: Option<&[f32]>,
    groups: Option<&[usize]>,
    visit: &mut dyn FnMut(Labelled) -> Result<()>,
) -> Result<()> {
    const ROWS_AT_ONCE: usize = 1 << 8;
    let find_words = |(field, texts): (&Field, &CutTexts)| {
        let places = match texts.words().eq(field.names().iter()) {
            true => (0..field.tally.width).map(Some).collect(),
            false => find_each(&texts.words().collect::<Vec<_>>(), &as_strs(field.names().iter())),
        };
        (places, field.tally.width)
    };
    let of_words = fields.iter().filter(|field| field.words().is_some());
    let places: Vec<(Vec<_>, usize)> = of_words.zip(texts).map(find_words).collect();
    for first in (0..classes.len()).step_by(ROWS_AT_ONCE) {
        let part = first..classes.len().min(first + ROWS_AT_ONCE);
        let weights = weights.map(|weights| &weights[part.clone()]);
        let has_weight = |&row: &usize| weights.is_none_or(|weights| weights[row] > 0.0);
        let of_texts = texts.iter().zip(&places);
        let words = of_texts
            .map(|(texts, (places, width))| texts.rows_over(part.clone(), places, *width))
            .collect();
        let cells = cells.map(|cells| cells.slice(part.clone()));
        visit(Labelled {
            matrices: &Encoded { cells, words }.matrices(),
            rows: &(0..part.len()).filter(has_weight).collect::<Vec<_>>(),
            classes: &classes[part.clone()],
            weights,
            groups: groups.map(|groups| &groups[part]),
        })?;
    }
    Ok(())
}

impl<L: Label> Rereadable<L> for CutRows<'_, L> {
    fn pass(
        &mut self,
        fields: &Fields<L>,
        visit: &mut dyn FnMut(Labelled) -> Result<()>,
    ) -> Result<()> {
        let classes: Vec<u32> = self.labels.iter().map(|label| fields.place_of(label)).collect();
        let weights = self.weights.as_deref();
        visit_in_parts(&fields.all, self.cells, &self.texts, &classes, weights, None, visit)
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
