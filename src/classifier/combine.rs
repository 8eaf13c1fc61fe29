//! Adding and subtracting classifiers whose columns, classes and categories match by name.

use std::sync::OnceLock;

use super::{
    Classifier,
    check::{expect_classes, verify_field},
    field::{Field, Fields},
};
use crate::{
    engine::Union,
    error::{Error, Result, expect_same},
    input::{Class, Input, Names, Record, Schema, listed, quoted},
    model::Priors,
    tally::{
        describe,
        labels::{places, union},
    },
};

/// For each of our columns, which of theirs it is.
fn match_columns(ours: &Schema, theirs: &Schema) -> Result<Vec<Option<usize>>> {
    expect_same("whether they read text", &!ours.texts().is_empty(), &!theirs.texts().is_empty())?;
    expect_same("whether they keep case", &ours.keep_case, &theirs.keep_case)?;
    if ours.only_text().is_some() && theirs.only_text().is_some() {
        return Ok(vec![Some(0)]);
    }
    let [our_places, their_places] = [ours, theirs].map(|schema| {
        schema
            .columns
            .iter()
            .map(|column| &*column.name)
            .zip(0..)
            .collect::<std::collections::BTreeMap<&str, usize>>()
    });
    if !our_places.keys().eq(their_places.keys()) {
        let [ours, theirs] =
            [(&our_places, &their_places), (&their_places, &our_places)].map(|(these, those)| {
                let only = listed(these.keys().copied().filter(|name| !those.contains_key(name)));
                if only.is_empty() { "none".into() } else { only }
            });
        return Err(Error::Incompatible {
            what: "their columns",
            ours: format!("only the first has {ours},"),
            theirs: format!("only the second has {theirs}"),
        });
    }
    let place = |column: &crate::input::Column| {
        let (place, name) = (their_places[&*column.name], quoted(&column.name));
        match theirs.columns[place].kind {
            kind if kind == column.kind => Ok(Some(place)),
            kind => Err(Error::Incompatible {
                what: "the type of a column",
                ours: format!("{name} is a {}", column.kind),
                theirs: format!("a {kind}"),
            }),
        }
    };
    ours.columns.iter().map(place).collect()
}

impl Classifier {
    /// Adds the rows of a file. The input's notes name each new class.
    ///
    /// # Errors
    ///
    /// If the input cannot be read or lacks a column, or the model would outgrow a limit. The
    /// model is then unchanged.
    pub fn learn(&mut self, input: &mut Input) -> Result<()> {
        self.absorb(self.shard(input, Priors::Frequencies)?)
    }

    /// [`learn`](Self::learn) for one row in memory. The counts of words are not copied.
    ///
    /// # Errors
    ///
    /// If the record names a column that the model lacks, or a value does not fit its column.
    pub fn learn_one(
        &mut self,
        record: impl Into<Record>,
        class: impl std::fmt::Display,
    ) -> Result<()> {
        self.learn(&mut Input::from_records([record.into().labelled(class)]))
    }

    /// Takes the rows of a file out again, as [`NaiveBayes::forget`](crate::NaiveBayes::forget) does.
    ///
    /// # Errors
    ///
    /// If the rows cannot have been learned, or are all that the model has. It is then unchanged.
    pub fn forget(&mut self, input: &mut Input) -> Result<()> {
        self.subtract(self.shard(input, Priors::Frequencies)?)
    }

    /// Adds another model, matching columns, classes, categories and words by name. The smoothing
    /// and priors of `self` stay.
    ///
    /// # Errors
    ///
    /// If the two differ in family, columns or how they count. The model is then unchanged.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.absorb(other.clone())
    }

    /// Drops the words that fewer than `min_documents` messages hold, for good. Messages that held
    /// them can then no longer be forgotten.
    ///
    /// # Errors
    ///
    /// If the model is refined, or has no text.
    pub fn prune(&mut self, min_documents: u64) -> Result<()> {
        self.expect_plain()?;
        if self.schema.texts().is_empty() {
            return Err(Error::parameter("model", "one without words", "one of text, to prune"));
        }
        self.counted.fields.iter_mut().for_each(|field| field.prune(min_documents));
        self.scorers = OnceLock::new();
        Ok(())
    }

    pub(super) fn absorb(&mut self, other: Self) -> Result<()> {
        let (added, categories) = self.align(other)?;
        let (union, _) = self.priors.logs_of_union(
            (self.classes(), self.counted.class_weights()),
            (&added.classes, added.class_weights()),
        )?;
        expect_classes(union.len).and_then(|()| self.counted.expect_room_for(&added))?;
        let (mut schema, mut classes) = (self.schema.clone(), self.classes().to_vec());
        union.extend(&mut classes, &added.classes);
        // Counts of words cannot go wrong, and are added in place once the other fields are safe.
        let mut sums = Vec::new();
        for (ours, theirs) in self.counted.fields.iter().zip(&added.fields) {
            sums.push(
                (!ours.can_be_thin())
                    .then(|| sum_of(ours, theirs, &union, &mut schema, &categories)),
            );
            sums.last()
                .into_iter()
                .flatten()
                .try_for_each(|sum| verify_field(sum, &schema, &classes))?;
        }
        for ((ours, theirs), sum) in self.counted.fields.iter_mut().zip(&added.fields).zip(sums) {
            match sum {
                Some(sum) => *ours = sum,
                None => ours.absorb(theirs, &union),
            }
        }
        (self.schema, self.counted.classes, self.scorers) = (schema, classes, OnceLock::new());
        Ok(())
    }

    pub(super) fn subtract(&mut self, other: Self) -> Result<()> {
        let (taken, categories) = self.align(other)?;
        let (classes, names) = (union(self.classes(), &taken.classes), self.schema.feature_names());
        let mut rest = Self { scorers: OnceLock::new(), ..self.clone() };
        for (ours, theirs) in rest.counted.fields.iter_mut().zip(&taken.fields) {
            let words = ours.words.as_mut().zip(theirs.words.as_ref());
            let columns = words
                .map(|(ours, theirs)| ours.vocabulary.remove(&theirs.vocabulary))
                .transpose()?;
            let mut tally = ours.tally.rearranged(&places(&classes, self.classes()), None);
            let part =
                theirs.tally.rearranged(&places(&classes, &taken.classes), columns.as_deref());
            tally
                .remove(&*part)
                .and_then(|()| tally.verify())
                .map_err(|fault| describe(fault, &classes, ours.names(&names)))?;
            let (left, only_those) = tally.populated();
            rest.counted.classes = left.into_iter().map(|class| classes[class].clone()).collect();
            expect_classes(rest.counted.classes.len())?;
            ours.tally = only_those.unwrap_or(tally);
            ours.prune(1);
        }
        rest.counted.fields[0].sort_categories(&mut rest.schema, &categories);
        rest.verify().map(|()| *self = rest)
    }

    /// Another model's counts under our classes, columns and codes, and the names of those codes.
    fn align(&self, other: Self) -> Result<(Fields<Class>, Vec<Names>)> {
        let differ = |ours: &dyn ToString, theirs: &dyn ToString| Error::Incompatible {
            what: "their family",
            ours: ours.to_string(),
            theirs: theirs.to_string(),
        };
        self.expect_plain().and(other.expect_plain())?;
        if self.kind != other.kind {
            return Err(differ(&self.kind, &other.kind));
        }
        let (columns, cells) =
            (match_columns(&self.schema, &other.schema)?, self.schema.cells().len());
        let mut names = self.class_names();
        other.classes().iter().for_each(|class| _ = names.add(class.as_str(), 0));
        let Self { schema, counted, .. } = other;
        let mut added = counted.relabel(|class| names.class(class.as_str()));
        if let Some(pair) = added.classes.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(Error::Incompatible {
                what: "their classes",
                ours: format!("one class {:?}", pair[0]),
                theirs: "several spellings of it, kept apart".into(),
            });
        }
        added.fields.sort_by_key(|field| {
            field
                .words
                .as_ref()
                .map(|words| columns.iter().position(|&place| place == Some(cells + words.text)))
        });
        expect_same("their number of fields", &self.counted.fields.len(), &added.fields.len())?;
        for (ours, theirs) in self.counted.fields.iter().zip(&added.fields) {
            let [our_family, their_family] = [ours, theirs].map(|field| field.tally.traits());
            if our_family.name != their_family.name {
                return Err(differ(&our_family.name, &their_family.name));
            }
            if let (Some(ours), Some(theirs)) = (&ours.words, &theirs.words)
                && !(ours.could_be_cut_as(theirs) || theirs.could_be_cut_as(ours))
            {
                expect_same("their tokens", &ours.params.tokens, &theirs.params.tokens)?;
                expect_same("how they read text", &ours.params, &theirs.params)?;
            }
            expect_same("their threshold", &our_family.threshold, &their_family.threshold)?;
        }
        let mut categories: Vec<Names> =
            (0..cells).map(|column| self.schema.categories(column)).collect();
        let tally = &mut added.fields[0].tally;
        for (column, &place) in columns[..cells].iter().flatten().enumerate() {
            expect_same(
                "the family of a column",
                &self.counted.fields[0].tally.role(column),
                &tally.role(place),
            )?;
            let codes: Vec<usize> = schema.columns[place]
                .categories
                .iter()
                .map(|name| categories[column].add(name, 0))
                .collect();
            tally.recode(place, &|code| codes[code as usize] as f64);
        }
        if cells > 0 {
            *tally = tally.rearranged(
                &(0..added.classes.len()).map(Some).collect::<Vec<_>>(),
                Some(&columns[..cells]),
            );
        }
        Ok((added, categories))
    }
}

fn sum_of(
    ours: &Field,
    theirs: &Field,
    classes: &Union,
    schema: &mut Schema,
    categories: &[Names],
) -> Field {
    let mut sum = ours.clone();
    sum.absorb(theirs, classes);
    if sum.words.is_none() {
        sum.sort_categories(schema, categories);
    }
    sum
}
