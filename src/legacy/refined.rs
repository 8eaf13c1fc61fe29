//! The serde forms of the typed refined models: the plain part, and then the terms.
//!
//! Today's terms are named `learned`, and older ones `tables`. A format without names, such as bincode,
//! shows only in the plain part which of them follow: today's says that it is refined.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{self, MapAccess, SeqAccess, Visitor, value::MapAccessDeserializer},
};

use super::{version_2, version_3};
use crate::{
    error::{Error, Result, expect_same},
    family::{Family, Multinomial},
    model::{
        Model, Refined, RefinedText,
        saved::{ReadField, SavedText},
    },
    refine::Learned,
    tally::Label,
};

impl<'de, F: Family, L: Label + Deserialize<'de>> Deserialize<'de> for Refined<F, L> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Parts { plain, learned, tables } =
            Parts::read(deserializer, ReadField::<F, L>::is_refined)?;
        let mut model = plain.into_model().map_err(de::Error::custom)?;
        model.model = refined(model.model, learned, tables).map_err(de::Error::custom)?;
        Ok(model)
    }
}

type ReadTexts<'a, L> = Vec<SavedText<'a, ReadField<'a, Multinomial, L>>>;

impl<'de, L: Label + Deserialize<'de>> Deserialize<'de> for RefinedText<L> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let is_current =
            |fields: &ReadTexts<L>| fields.iter().any(|field| field.model.is_refined());
        let Parts { plain, learned, tables } = Parts::read(deserializer, is_current)?;
        let mut text = joined(plain).map_err(de::Error::custom)?;
        text.of_words.model =
            refined(text.of_words.model, learned, tables).map_err(de::Error::custom)?;
        Ok(text)
    }
}

/// One model of the fields of several.
fn joined<L: Label>(parts: ReadTexts<L>) -> Result<RefinedText<L>> {
    let mut parts = parts.into_iter().map(SavedText::into_model);
    let mut whole = parts.next().ok_or_else(|| Error::model("there are no fields"))??;
    for part in parts {
        let mut part = part?;
        expect_same("the classes", whole.classes(), part.classes())?;
        whole.of_words.model.fields_mut().all.append(&mut part.of_words.model.fields_mut().all);
    }
    Ok(whole)
}

fn refined<L: Label>(
    plain: Model<L>,
    learned: Option<Learned>,
    tables: Option<OldTerms>,
) -> Result<Model<L>> {
    let learned = match (learned, tables) {
        (Some(learned), None) => learned,
        (None, Some(OldTerms::Version3(terms))) => {
            terms.upgraded(plain.fields().class_weights())?
        }
        (None, Some(OldTerms::Version2(terms))) => {
            terms.upgraded(plain.fields().class_weights(), &plain.log_priors())?
        }
        _ => return Err(Error::model("a refined model has no terms, or two sets of them")),
    };
    learned.check(&plain.fields().all)?;
    Ok(plain.with_refinement(Some(learned.into())))
}

fn next<'de, T: Deserialize<'de>, A: SeqAccess<'de>>(items: &mut A) -> Result<T, A::Error> {
    items.next_element()?.ok_or_else(|| de::Error::custom("the refined model is cut short"))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Parts<P> {
    #[serde(alias = "fields")]
    plain: P,
    learned: Option<Learned>,
    tables: Option<OldTerms>,
}

impl<'de, P: Deserialize<'de>> Parts<P> {
    fn read<D: Deserializer<'de>>(from: D, is_current: fn(&P) -> bool) -> Result<Self, D::Error> {
        from.deserialize_struct("Refined", &["plain", "learned"], PartsVisitor { is_current })
    }
}

struct PartsVisitor<P> {
    is_current: fn(&P) -> bool,
}

impl<'de, P: Deserialize<'de>> Visitor<'de> for PartsVisitor<P> {
    type Value = Parts<P>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a refined model")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Parts<P>, A::Error> {
        Parts::deserialize(MapAccessDeserializer::new(map))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Parts<P>, A::Error> {
        let plain = next(&mut items)?;
        Ok(if (self.is_current)(&plain) {
            Parts { plain, learned: Some(next(&mut items)?), tables: None }
        } else {
            Parts { plain, learned: None, tables: Some(next(&mut items)?) }
        })
    }
}

/// Version 3 left the four fields of version 2 empty, and put `learned` after them.
enum OldTerms {
    Version2(version_2::Terms),
    Version3(version_3::Terms),
}

impl<'de> Deserialize<'de> for OldTerms {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let fields = &["intercepts", "columns", "pairs", "bags", "learned"];
        deserializer.deserialize_struct("Tables", fields, OldTermsVisitor)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OldFields {
    intercepts: Vec<f64>,
    columns: Vec<version_2::Column>,
    pairs: Vec<version_2::Pair>,
    bags: Vec<version_2::Bag>,
    learned: Option<version_3::Terms>,
}

impl From<OldFields> for OldTerms {
    fn from(OldFields { intercepts, columns, pairs, bags, learned }: OldFields) -> Self {
        match learned {
            Some(terms) => Self::Version3(terms),
            None => Self::Version2(version_2::Terms { intercepts, columns, pairs, bags }),
        }
    }
}

struct OldTermsVisitor;

impl<'de> Visitor<'de> for OldTermsVisitor {
    type Value = OldTerms;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the tables of a refined model")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<OldTerms, A::Error> {
        OldFields::deserialize(MapAccessDeserializer::new(map)).map(Into::into)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<OldTerms, A::Error> {
        let items = &mut items;
        let mut fields = OldFields {
            intercepts: next(items)?,
            columns: next(items)?,
            pairs: next(items)?,
            bags: next(items)?,
            learned: None,
        };
        if fields.intercepts.is_empty() {
            fields.learned = next(items)?;
        }
        Ok(fields.into())
    }
}
