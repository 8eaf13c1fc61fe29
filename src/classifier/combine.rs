//! Adding and subtracting classifiers whose columns, classes and categories match by name.

use super::{
    Classifier,
    body::{Body, Draft, Member, each_body},
};
use crate::{
    engine::Statistics,
    error::{Error, Result, expect_same},
    input::{Class, Schema, listed, quoted},
};

#[derive(Clone, Copy)]
pub enum Operation {
    Add,
    Subtract,
}

/// For each of our columns, which of theirs it is.
fn match_columns(ours: &Schema, theirs: &Schema) -> Result<Vec<Option<usize>>> {
    expect_same("whether they read text", &ours.is_text(), &theirs.is_text())?;
    expect_same("whether they keep case", &ours.keep_case, &theirs.keep_case)?;
    if ours.is_text() {
        return Ok(Vec::new());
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
    pub(super) fn combined(&self, other: &Self, operation: Operation) -> Result<Self> {
        each_body!(&self.body, body => self.combine_bodies(body, other, operation))
    }

    fn combine_bodies<F: Member>(
        &self,
        ours: &Body<F>,
        other: &Self,
        operation: Operation,
    ) -> Result<Self> {
        let theirs = F::unwrap(&other.body).ok_or_else(|| Error::Incompatible {
            what: "their family",
            ours: self.kind().to_string(),
            theirs: other.kind().to_string(),
        })?;
        let columns = match_columns(&self.schema, &other.schema)?;
        expect_same("how they read text", &ours.vectorizer(), &theirs.vectorizer())?;
        let params = &ours.model().params;
        // The columns of a mixed model are compared above, by name.
        expect_same(
            "their threshold",
            &params.family.threshold(),
            &theirs.model().params.family.threshold(),
        )?;

        let (classes, mut added) = (self.class_names(), theirs.counted());
        added.tally = added.tally.relabel(|class: &Class| classes.class(class.as_str()));
        let mut categories: Vec<_> =
            (0..columns.len()).map(|column| self.schema.categories(column)).collect();
        if !columns.is_empty() {
            added.tally = added.tally.with_columns(&columns);
        }
        for (column, (names, &place)) in
            categories.iter_mut().zip(columns.iter().flatten()).enumerate()
        {
            let codes: Vec<usize> =
                other.schema.columns[place].categories.iter().map(|name| names.add(name)).collect();
            added.tally.counts.stats.recode(column, &|code| codes[code as usize] as f64);
        }
        let counted = match (operation, ours) {
            (Operation::Add, _) => ours.counted().merged(added),
            (Operation::Subtract, Body::Text(_)) => {
                ours.counted().without(&params.family, added)?
            }
            (Operation::Subtract, Body::Table(model)) => super::body::without_words(
                model.tally.without(&params.family, &added.tally, &model.names)?,
            ),
        };
        Draft { schema: self.schema.clone(), categories, counted }
            .finish(params.clone(), ours.vectorizer())
    }
}
