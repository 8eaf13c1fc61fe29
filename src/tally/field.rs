//! A field: some columns, and one family's tally of them.

use std::sync::Arc;

use super::Tally;
use crate::{
    error::{Error, Result, expect_same},
    family::Layout,
    kernels::{
        Suspect,
        rows::{LabelledRows, SparseRows},
    },
    math::{
        counts::{Fault, Union, find_each},
        subtract::{Flaw, SLACK},
    },
    words::{CutTexts, Tokens, VectorizerParams, Vocabulary, WordRule},
};

/// How one text becomes counts.
#[derive(Clone, Debug, PartialEq)]
pub struct Words {
    /// Which of a row's texts it is.
    pub text: usize,
    pub params: VectorizerParams,
    pub vocabulary: Vocabulary,
}

impl Words {
    /// No words yet.
    pub fn new(text: usize, params: VectorizerParams) -> Self {
        Self { text, params, vocabulary: Vocabulary::default() }
    }

    /// The columns of no messages, which are cut in the same way.
    #[cfg(feature = "io")]
    pub fn without_vocabulary(&self) -> Columns {
        Columns::Words(Self::new(self.text, self.params.clone()))
    }

    /// A row for each message. Unknown words are skipped.
    pub fn transform(&self, texts: &[&str]) -> SparseRows {
        self.vocabulary.transform(&self.params, texts)
    }

    pub fn cut(&self, texts: &[&str]) -> CutTexts {
        CutTexts::new(&self.params, texts)
    }

    /// The words of these messages alone, and the rows over them.
    pub fn count_anew(&self, texts: &CutTexts, weights: Option<&[f32]>) -> (Self, SparseRows) {
        let (vocabulary, rows) = Vocabulary::count(texts, weights);
        (Self { text: self.text, params: self.params.clone(), vocabulary }, rows)
    }
}

/// What the columns of a field stand for.
#[derive(Clone, Debug, PartialEq)]
pub enum Columns {
    /// The cells of a table or matrix, as they are.
    Cells {
        /// One for each column, or none.
        names: Arc<Vec<String>>,
        /// The columns that count, if not all. Only cells that once were words have this.
        kept: Option<Vec<bool>>,
    },
    Words(Words),
}

impl Columns {
    pub fn names(&self) -> &Arc<Vec<String>> {
        match self {
            Self::Cells { names, .. } => names,
            Self::Words(words) => &words.vocabulary.words,
        }
    }

    pub fn named(names: Vec<String>) -> Self {
        Self::Cells { names: names.into(), kept: None }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub columns: Columns,
    pub tally: Tally,
}

impl Field {
    /// A field that only says what the columns are, and how to count them.
    pub fn blank(columns: Columns, layout: &Layout) -> Self {
        Self { columns, tally: Tally::empty(layout, 0, 0) }
    }

    pub fn words(&self) -> Option<&Words> {
        match &self.columns {
            Columns::Words(words) => Some(words),
            Columns::Cells { .. } => None,
        }
    }

    pub fn words_mut(&mut self) -> Option<&mut Words> {
        match &mut self.columns {
            Columns::Words(words) => Some(words),
            Columns::Cells { .. } => None,
        }
    }

    /// Which words count, if the columns are words that were found in the rows.
    pub fn word_rule(&self) -> Option<WordRule> {
        self.words()?.params.word_rule()
    }

    /// The names of the cells, or the words.
    pub fn names(&self) -> &Arc<Vec<String>> {
        self.columns.names()
    }

    /// Names that disagree with ours mean that the columns are not the same.
    pub fn expect_names(&self, names: &[String]) -> Result<()> {
        for (ours, theirs) in self.names().iter().zip(names) {
            expect_same("the name of a feature", ours, theirs)?;
        }
        Ok(())
    }

    /// The columns that count, unless all do.
    pub fn kept(&self) -> Option<Vec<bool>> {
        match &self.columns {
            Columns::Cells { kept, .. } => kept.clone(),
            Columns::Words(words) => words.vocabulary.kept(&words.params),
        }
    }

    /// Takes the words for plain columns from now on.
    pub fn turn_into_cells(&mut self) {
        if self.words().is_some() {
            self.columns = Columns::Cells { names: self.names().clone(), kept: self.kept() };
        }
    }

    /// Whether its tokens are the characters of a text that another of `all` has the words of.
    pub fn spells_out(&self, all: &[Self]) -> bool {
        let Some(own) = self.words().filter(|own| own.params.tokens.are_characters()) else {
            return false;
        };
        all.iter()
            .filter_map(Self::words)
            .any(|other| other.text == own.text && !other.params.tokens.are_characters())
    }

    /// Whether its words are the digests of the messages that have been learned.
    pub fn is_ledger(&self) -> bool {
        self.words().is_some_and(|words| words.params.tokens == Tokens::MailDigest)
    }

    /// Whether the field stores only the counts that occur, once it is large.
    pub fn can_be_sparse(&self) -> bool {
        self.words().is_some() && self.tally.sums().is_some()
    }

    pub fn verify(&self, classes: &[impl std::fmt::Debug]) -> Result<()> {
        self.tally.verify().map_err(|fault| self.describe(fault, classes))
    }

    /// Checks the vocabulary of a field that was loaded, if it has one.
    #[cfg(feature = "serde")]
    pub fn check_words(&self) -> Result<()> {
        let Some(words) = self.words() else { return Ok(()) };
        if self.tally.layout.is_mixed() {
            return Err(Error::model("a mixed model has no vocabulary"));
        }
        crate::error::expect_length("words", self.tally.width, self.names().len())?;
        words.vocabulary.check(&words.params)
    }

    /// The error that names the class and the column of a fault.
    pub(super) fn describe(&self, fault: Fault, classes: &[impl std::fmt::Debug]) -> Error {
        let Fault::Cell { flaw, class, column } = fault else {
            return Error::InvalidModel {
                reason: "a table does not match the classes and columns".into(),
            };
        };
        let class = &classes[class];
        let place = match column.map(|column| (column, self.names().get(column))) {
            None => format!("class {class:?}"),
            Some((_, Some(name))) => format!("column {name:?} in class {class:?}"),
            Some((column, None)) => format!("column {column} in class {class:?}"),
        };
        match flaw {
            Flaw::Negative => Error::NeverLearned { place },
            Flaw::Imprecise => Error::PrecisionLost { place },
            Flaw::Overflow => Error::Overflow { place },
        }
    }

    /// The same columns with no rows counted.
    pub fn emptied(&self, classes: usize, width: usize) -> Self {
        let columns = match &self.columns {
            Columns::Words(Words { text, params, vocabulary }) => {
                let vocabulary = Vocabulary::new(vocabulary.words.clone(), vec![0; width]);
                Columns::Words(Words { text: *text, params: params.clone(), vocabulary })
            }
            cells => cells.clone(),
        };
        Self { columns, tally: Tally::empty(&self.tally.layout, classes, width) }
    }

    /// Counts rows that have this field's classes and columns.
    pub fn observe(&mut self, rows: LabelledRows) -> Suspect {
        if let Some(words) = self.words_mut() {
            words.vocabulary.documents.add_rows(rows.matrix, rows.weights);
        }
        self.tally.observe(rows)
    }

    /// Drops the words that fewer messages hold, unless the vocabulary is fixed.
    pub fn prune(&mut self, fewest: u64) {
        let fewest = if self.is_ledger() { 1 } else { fewest };
        self.retain_words(|_, documents| documents >= fewest);
    }

    /// See [`Vocabulary::retain`].
    pub fn retain_words(&mut self, is_kept: impl Fn(usize, u64) -> bool) {
        if let Columns::Words(words) = &mut self.columns
            && words.params.word_rule().is_some()
            && let Some(left) = words.vocabulary.retain(is_kept)
        {
            self.tally = self.tally.with_columns(&left);
        }
    }

    /// Drops the words that `other` has less of in some class, as it may once it has been pruned.
    /// `classes` has the index there of each of our classes.
    pub fn keep_words_within(&mut self, other: &Self, classes: &[Option<usize>]) {
        let (Some(ours), Some(theirs)) = (self.tally.sums(), other.tally.sums()) else { return };
        let ours = ours.counts.by_column();
        let theirs = theirs.counts.by_column();
        let is_within = |word: usize, place: usize| {
            ours.column(word).iter().all(|&(class, count)| {
                let covers = |&(own, total): &(u32, f64)| {
                    Some(own as usize) == classes[class as usize] && total >= count * (1.0 - SLACK)
                };
                theirs.column(place).iter().any(covers)
            })
        };
        let (Some(words), Some(known)) = (self.words_mut(), other.words()) else { return };
        if words.params.word_rule().is_none() {
            return;
        }
        let places = find_each(&words.vocabulary.words, &known.vocabulary.words);
        for (word, (documents, place)) in
            words.vocabulary.documents.0.iter_mut().zip(places).enumerate()
        {
            let place = place.filter(|&place| is_within(word, place));
            *documents =
                place.map_or(0, |place| known.vocabulary.documents.0[place].min(*documents));
        }
        self.prune(1);
    }

    /// Adds a field of the same kind, in place if its family can. Of two sets of cells, the narrower
    /// had zeros in the columns that it lacks.
    pub(super) fn absorb(&mut self, other: &Self, classes: &Union) {
        let columns = match (&mut self.columns, other.words()) {
            (Columns::Words(ours), Some(theirs)) => ours.vocabulary.absorb(&theirs.vocabulary),
            _ => self.widen_cells(other),
        };
        self.tally.absorb(&other.tally, classes, &columns);
    }

    fn widen_cells(&mut self, other: &Self) -> Union {
        let columns = Union::of_prefixes(self.tally.width, other.tally.width);
        let complete =
            [self.names(), other.names()].into_iter().find(|all| all.len() == columns.len);
        let names = complete.cloned().unwrap_or_default();
        let mut kept = self.kept();
        if let Some(kept) = &mut kept {
            kept.resize(columns.len, true);
        }
        self.columns = Columns::Cells { names, kept };
        columns
    }

    /// Takes the messages of `other` out of the vocabulary, and says which of its columns each of
    /// ours is.
    pub(super) fn release_columns(&mut self, other: &Self) -> Result<Vec<Option<usize>>> {
        let width = self.tally.width;
        if let (Some(ours), Some(theirs)) = (self.words_mut(), other.words()) {
            return ours.vocabulary.remove(&theirs.vocabulary);
        }
        let columns = Union::of_prefixes(width, other.tally.width);
        crate::error::expect_width(width, columns.len)?;
        Ok(columns.their_items())
    }
}
