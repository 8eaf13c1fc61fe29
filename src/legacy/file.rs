//! Model files of versions 1 to 3. A packed one has all but its words in the JSON of its head.

use std::borrow::Cow;

use serde::{Deserialize, de::Error as _};
use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};

use super::{version_2, version_3};
use crate::{
    classifier::file::saved::{SavedField, SavedFile, SavedModel, SavedText, VERSION},
    error::{Error, Result},
    words::Tokens,
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OldModel<'a> {
    table: Option<SavedField<'a>>,
    text: Option<SavedText<'a>>,
    #[serde(default)]
    texts: Vec<SavedText<'a>>,
    refined: Option<version_2::Terms>,
    learned: Option<version_3::Terms>,
}

impl SavedFile<'_> {
    pub fn from_older(json: &[u8]) -> serde_json::Result<Self> {
        let SavedFile::<OldModel> { format, schema, model, rule, trained, .. } =
            serde_json::from_slice(json)?;
        let upgraded = model.into_iter().map(|(family, old)| Ok((family, old.upgraded()?)));
        let model = upgraded.collect::<Result<_>>().map_err(serde_json::Error::custom)?;
        Ok(Self { format, version: VERSION, schema, model, rule, trained })
    }
}

impl<'a> OldModel<'a> {
    fn upgraded(self) -> Result<SavedModel<'a>> {
        let Self { table, mut text, mut texts, refined, learned } = self;
        for text in text.iter_mut().chain(&mut texts) {
            mend_tokens(text);
        }
        let mut fields = table.iter().chain(text.iter().chain(&texts).map(|text| &text.model));
        let SavedField { classes, class_weights, params, .. } =
            fields.next().ok_or_else(|| Error::model("there are no fields"))?;
        let learned = match refined {
            Some(terms) => {
                Some(terms.upgraded(class_weights, &params.priors.logs(classes, class_weights)?)?)
            }
            None => learned.map(|terms| terms.upgraded(class_weights)).transpose()?,
        };
        Ok(SavedModel { table, text, texts, learned: learned.map(Cow::Owned) })
    }
}

/// Version 1 cut words at combining marks. Its models now cut as new ones do, and so merge with them.
/// Only one of a script that is written with marks goes on as before: it knows just the pieces.
fn mend_tokens(text: &mut SavedText) {
    let is_mark = |letter: char| letter.general_category_group() == GeneralCategoryGroup::Mark;
    if text.vectorizer.tokens == Tokens::Alphanumeric
        && !text.model.feature_names.iter().any(|word| word.contains(is_mark))
    {
        text.vectorizer.tokens = Tokens::Words;
    }
}
