//! The serde form of a refined model's terms: the four fields of format version 2, and `learned`
//! after them if they are empty. A format without names can then still read what version 2 wrote.

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, MapAccess, SeqAccess, value::MapAccessDeserializer},
};

use super::RefinedTerms;
use crate::refine::{Frozen, FrozenBag, FrozenColumn, FrozenPair, Learned};

#[derive(Serialize, Deserialize)]
#[serde(rename = "Tables", deny_unknown_fields)]
struct EitherTerms<L> {
    intercepts: Vec<f64>,
    columns: Vec<FrozenColumn>,
    pairs: Vec<FrozenPair>,
    bags: Vec<FrozenBag>,
    learned: Option<L>,
}

impl From<EitherTerms<Learned>> for RefinedTerms {
    fn from(
        EitherTerms { intercepts, columns, pairs, bags, learned }: EitherTerms<Learned>,
    ) -> Self {
        learned.map_or(Self::Frozen(Frozen { intercepts, columns, pairs, bags }), Self::Learned)
    }
}

impl Serialize for RefinedTerms {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Frozen { intercepts, columns, pairs, bags } = Frozen::default();
        match self {
            Self::Frozen(frozen) => frozen.serialize(serializer),
            Self::Learned(learned) => {
                EitherTerms { intercepts, columns, pairs, bags, learned: Some(learned) }
                    .serialize(serializer)
            }
        }
    }
}

impl<'de> Deserialize<'de> for RefinedTerms {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let fields = &["intercepts", "columns", "pairs", "bags", "learned"];
        deserializer.deserialize_struct("Tables", fields, TermsVisitor)
    }
}

struct TermsVisitor;

fn next<'de, T: Deserialize<'de>, A: SeqAccess<'de>>(items: &mut A) -> Result<T, A::Error> {
    items.next_element()?.ok_or_else(|| de::Error::custom("the refined tables are cut short"))
}

impl<'de> de::Visitor<'de> for TermsVisitor {
    type Value = RefinedTerms;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the tables of a refined model")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<RefinedTerms, A::Error> {
        EitherTerms::deserialize(MapAccessDeserializer::new(map)).map(Into::into)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<RefinedTerms, A::Error> {
        let items = &mut items;
        let mut terms = EitherTerms {
            intercepts: next(items)?,
            columns: next(items)?,
            pairs: next(items)?,
            bags: next(items)?,
            learned: None,
        };
        if terms.intercepts.is_empty() {
            terms.learned = next(items)?;
        }
        Ok(terms.into())
    }
}
