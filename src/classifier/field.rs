//! A field: some columns, how they become numbers, and one family's tally of those.

use std::ops::Range;

use ndarray::{ArrayView2, s};

use crate::{
    engine::Union,
    error::Result,
    input::{Batch, Names, Schema},
    refine::FieldRows,
    rows::{Matrix, SparseRows, sealed::Rows as _},
    tally::{AnyTally, Label, describe},
    text::{Tokens, VectorizerParams, Vocabulary, as_strs, is_mark},
};

/// How one column of text becomes counts.
#[derive(Clone, Debug, PartialEq)]
pub struct Words {
    /// Which of the schema's texts it is.
    pub text: usize,
    pub params: VectorizerParams,
    pub vocabulary: Vocabulary,
}

impl Words {
    /// Takes the rule of format version 1 if that cuts the training text alike, so that the model
    /// can still be saved in that version.
    pub fn prefer_released_tokens(&mut self) {
        let has_mark =
            self.vocabulary.words.iter().any(|word| !word.is_ascii() && word.contains(is_mark));
        let released = self.params.clone().tokens(Tokens::Alphanumeric);
        if self.params.tokens == Tokens::Words
            && !has_mark
            && released.unmatchable() == self.params.unmatchable()
        {
            self.params = released;
        }
    }

    /// Whether these words were cut as `other`'s were, or would have been the same if they had.
    pub fn could_be_cut_as(&self, other: &Self) -> bool {
        let is_released =
            (self.params.tokens, other.params.tokens) == (Tokens::Alphanumeric, Tokens::Words);
        self.params == other.params
            || (is_released
                && self.params.clone().tokens(Tokens::Words) == other.params
                && self.vocabulary.words.iter().all(|word| word.is_ascii()))
    }
}

#[derive(Clone, Debug)]
pub struct Field {
    /// `None` takes all columns that are not text, as they are.
    pub words: Option<Words>,
    pub tally: Box<dyn AnyTally>,
}

impl PartialEq for Field {
    fn eq(&self, other: &Self) -> bool {
        self.words == other.words && *self.tally == *other.tally
    }
}

/// Some rows, as one field takes them.
pub enum Encoded<'a> {
    Cells(ArrayView2<'a, f64>),
    Words(SparseRows),
}

impl Encoded<'_> {
    pub fn matrix(&self) -> Matrix<'_> {
        match self {
            Self::Cells(cells) => cells.matrix(),
            Self::Words(words) => words.matrix(),
        }
    }
}

impl Field {
    /// Rows over the field's own columns.
    pub fn encode<'a>(&self, batch: &'a Batch, rows: Range<usize>) -> Encoded<'a> {
        match &self.words {
            None => Encoded::Cells(batch.records().slice_move(s![rows, ..])),
            Some(Words { text, params, vocabulary }) => {
                Encoded::Words(vocabulary.transform(params, &as_strs(&batch.texts[*text][rows])))
            }
        }
    }

    /// All rows over the words that they hold themselves, and those words.
    pub fn encode_anew<'a>(&self, batch: &'a Batch) -> (Option<Words>, Encoded<'a>) {
        let Some(Words { text, params, .. }) = &self.words else {
            return (None, Encoded::Cells(batch.records()));
        };
        let (vocabulary, rows) =
            Vocabulary::count(params, &as_strs(&batch.texts[*text]), batch.weights());
        (Some(Words { text: *text, params: params.clone(), vocabulary }), Encoded::Words(rows))
    }

    /// The rows as validation and refinement take them, for a field of no rows.
    pub fn rows<'a>(&self, encoded: &'a Encoded) -> FieldRows<'a> {
        let words = self.words.as_ref().and_then(|words| words.params.word_rule());
        FieldRows { matrix: encoded.matrix(), family: self.tally.clone(), words }
    }

    /// The words that count, unless all columns do.
    pub fn kept(&self) -> Option<Vec<bool>> {
        self.words.as_ref().and_then(|words| words.vocabulary.kept(&words.params))
    }

    /// Drops the words that fewer messages hold, unless the vocabulary is fixed.
    pub fn prune(&mut self, fewest: u64) {
        let words = self.words.as_mut().filter(|words| words.params.word_rule().is_some());
        if let Some(left) = words.and_then(|words| words.vocabulary.prune(fewest)) {
            let classes: Vec<_> = (0..self.tally.weights().len()).map(Some).collect();
            self.tally = self.tally.rearranged(&classes, Some(&left));
        }
    }

    /// Adds a field of the same kind, in place if its family can.
    pub fn absorb(&mut self, other: &Self, classes: &Union) {
        let columns = match (&mut self.words, &other.words) {
            (Some(ours), Some(theirs)) => {
                if ours.could_be_cut_as(theirs) {
                    ours.params.clone_from(&theirs.params);
                }
                ours.vocabulary.absorb(&theirs.vocabulary)
            }
            _ => Union::same(self.tally.width()),
        };
        self.tally.absorb(&*other.tally, classes, &columns);
    }

    /// Numbers the categories in use in the order of their names, and lists them in the schema, so
    /// that the same rows give the same classifier in whatever batches they came.
    pub fn sort_categories(&mut self, schema: &mut Schema, categories: &[Names]) {
        for (column, names) in
            categories.iter().enumerate().filter(|(_, names)| !names.names().is_empty())
        {
            let (sorted, places) =
                names.sorted(self.tally.categories(column).into_iter().map(|code| code as usize));
            self.tally.recode(column, &|code| places[code as usize] as f64);
            schema.columns[column].categories = sorted;
        }
    }

    /// Whether the field stores only the counts that occur, once it is large.
    pub fn can_be_thin(&self) -> bool {
        self.words.is_some() && self.tally.sums().is_some()
    }

    /// Checks the tally. `cell_names` are for the message.
    pub fn verify<L: Label>(&self, classes: &[L], cell_names: &[String]) -> Result<()> {
        self.tally.verify().map_err(|fault| describe(fault, classes, self.names(cell_names)))
    }

    pub fn names<'a>(&'a self, cell_names: &'a [String]) -> &'a [String] {
        self.words.as_ref().map_or(cell_names, |words| &words.vocabulary.words)
    }
}

/// Fields that have counted the same rows. Those of no rows say how to count others.
#[derive(Clone, Debug, PartialEq)]
pub struct Fields<L> {
    /// In ascending order, each with a weight above 0.
    pub classes: Vec<L>,
    /// That of the cells is first, if there is one.
    pub fields: Vec<Field>,
}

impl<L: Label> Fields<L> {
    pub fn class_weights(&self) -> &[f64] {
        self.fields[0].tally.weights()
    }

    /// Counts a batch as these fields count.
    pub fn count_alike(&self, batch: &Batch) -> Result<Fields<usize>> {
        let mut counted = Fields { classes: Vec::new(), fields: Vec::new() };
        let classes = batch.labels.iter().max().map_or(0, |last| last + 1);
        for field in &self.fields {
            let (words, rows) = field.encode_anew(batch);
            if !field.can_be_thin() {
                expect_size(classes, rows.matrix().width())?;
            }
            let (classes, tally) =
                field.tally.count(rows.matrix(), &batch.labels, batch.weights())?;
            let mut field = Field { words, tally };
            field.prune(1);
            counted.classes = classes;
            counted.fields.push(field);
        }
        Ok(counted)
    }

    /// Checks that the sum with other fields is within the limit, before it is made.
    pub fn expect_room_for(&self, other: &Self) -> Result<()> {
        let classes = Union::of(&self.classes, &other.classes).len;
        for (ours, theirs) in
            self.fields.iter().zip(&other.fields).filter(|(ours, _)| !ours.can_be_thin())
        {
            let words = ours.words.as_ref().zip(theirs.words.as_ref());
            let width = words.map_or(ours.tally.width(), |(ours, theirs)| {
                ours.vocabulary.union(&theirs.vocabulary).len
            });
            expect_size(classes, width)?;
        }
        Ok(())
    }

    pub fn absorb(&mut self, other: Self) {
        if self.classes.is_empty() {
            return *self = other;
        }
        let classes = Union::of(&self.classes, &other.classes);
        classes.extend(&mut self.classes, &other.classes);
        self.fields
            .iter_mut()
            .zip(&other.fields)
            .for_each(|(ours, theirs)| ours.absorb(theirs, &classes));
    }

    /// The same counts under other labels, which must stay distinct.
    pub fn relabel<M: Label>(mut self, label: impl Fn(&L) -> M) -> Fields<M> {
        let mut classes: Vec<(M, Option<usize>)> =
            self.classes.iter().map(label).zip((0..).map(Some)).collect();
        classes.sort();
        let (classes, old): (Vec<M>, Vec<_>) = classes.into_iter().unzip();
        if !old.is_sorted() {
            self.fields
                .iter_mut()
                .for_each(|field| field.tally = field.tally.rearranged(&old, None));
        }
        Fields { classes, fields: self.fields }
    }
}

/// The most classes × (features + categories) that are stored in full: 2 GB of log tables.
const MOST_CELLS: usize = 250_000_000;

pub fn expect_size(classes: usize, features: usize) -> Result<()> {
    if classes.saturating_mul(features) <= MOST_CELLS {
        return Ok(());
    }
    let size = format!("{classes} classes × {features} features and categories");
    Err(crate::error::Error::parameter("model size", size, format!("at most {MOST_CELLS}")))
}
