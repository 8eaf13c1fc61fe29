//! The typed model inside a [`Classifier`], and how one is counted from a stream of batches.

use linfa::ParamGuard;
use ndarray::ArrayView1;
use serde::{Deserialize, Serialize};

use super::{Classifier, ModelKind, check_size};
use crate::{
    engine::{Family, Statistics},
    error::{Error, Result},
    family::{Bernoulli, Categorical, Complement, Gaussian, Mixed, Multinomial},
    input::{Batch, Class, Names, Reader, Schema},
    model::{NaiveBayes, Params, ValidParams},
    rows::sealed::Rows as _,
    tally::Tally,
    text::{TextModel, VectorizerParams, WordTally, as_strs},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", bound = "")]
pub enum Body<F: Family> {
    Table(NaiveBayes<F, Class>),
    Text(TextModel<F, Class>),
}

macro_rules! any_body {
    ($($family:ident),*) => {
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(rename_all = "lowercase")]
        #[allow(clippy::large_enum_variant, reason = "a classifier has just one")]
        pub enum AnyBody {
            $($family(Body<$family>)),*
        }

        impl AnyBody {
            pub fn kind(&self) -> ModelKind {
                match self {
                    $(Self::$family(_) => ModelKind::$family),*
                }
            }
        }

        $(impl Member for $family {
            fn wrap(body: Body<Self>) -> AnyBody {
                AnyBody::$family(body)
            }

            fn unwrap(any: &AnyBody) -> Option<&Body<Self>> {
                if let AnyBody::$family(body) = any { Some(body) } else { None }
            }
        })*
    };
}
any_body!(Bernoulli, Gaussian, Multinomial, Complement, Categorical, Mixed);

/// A family that [`AnyBody`] can hold.
pub trait Member: Family {
    fn wrap(body: Body<Self>) -> AnyBody;
    fn unwrap(any: &AnyBody) -> Option<&Body<Self>>;
}

/// Runs `$code` on the body, whatever its family.
macro_rules! each_body {
    ($any:expr, $body:ident => $code:expr) => {
        each_body!(@ $any, $body, $code; Bernoulli, Gaussian, Multinomial, Complement, Categorical, Mixed)
    };
    (@ $any:expr, $body:ident, $code:expr; $($family:ident),*) => {
        match $any {
            $(crate::classifier::AnyBody::$family($body) => $code),*
        }
    };
}
pub(super) use each_body;

/// A tally on its way to becoming a classifier. That of a table has no words.
pub struct Draft<F: Family> {
    pub schema: Schema,
    /// The names of the codes in the tally.
    pub categories: Vec<Names>,
    pub counted: WordTally<F, Class>,
}

pub fn without_words<F: Family, L>(tally: Tally<F, L>) -> WordTally<F, L> {
    WordTally { words: Vec::new(), documents: Vec::new(), tally }
}

pub fn count_batch<F: Family>(
    family: &F,
    vectorizer: Option<&VectorizerParams>,
    batch: &Batch,
) -> Result<WordTally<F, usize>> {
    let labels = ArrayView1::from(&batch.labels);
    match vectorizer {
        Some(vectorizer) => {
            WordTally::count(family, vectorizer, &as_strs(&batch.texts), labels, None)
        }
        None => Tally::count(family, batch.records().matrix(), labels, None).map(without_words),
    }
}

impl<F: Member> Body<F> {
    pub fn model(&self) -> &NaiveBayes<F, Class> {
        match self {
            Self::Table(model) => model,
            Self::Text(text) => text.model(),
        }
    }

    pub fn vectorizer(&self) -> Option<&VectorizerParams> {
        match self {
            Self::Table(_) => None,
            Self::Text(text) => Some(&text.vectorizer),
        }
    }

    pub fn counted(&self) -> WordTally<F, Class> {
        match self {
            Self::Table(model) => without_words(model.tally.clone()),
            Self::Text(text) => text.word_tally(),
        }
    }

    pub fn count(
        reader: &mut Reader,
        params: Params<F, Class>,
        vectorizer: Option<&VectorizerParams>,
    ) -> Result<Classifier> {
        let (params, mut total) = (params.check()?, None::<WordTally<F, usize>>);
        while let Some(batch) = reader.next_batch()? {
            let part = count_batch(&params.family, vectorizer, &batch)
                .map_err(|error| reader.locate(&batch.lines, error))?;
            check_size(
                reader.labels.names().len(),
                part.words.len() + total.as_ref().map_or(0, |total| total.words.len()),
                &[],
            )?;
            total = Some(match total {
                Some(total) => total.merged(part),
                None => part,
            });
        }
        let total = total.ok_or_else(|| reader.locate(&[], Error::NoRows))?;
        let draft = Draft::new(
            reader.schema.clone(),
            reader.categories.clone(),
            total,
            reader.labels.names(),
        );
        if let [only] = &draft.counted.tally.classes[..] {
            reader.log.note(format!("every row has the label {only:?}"));
        }
        draft.finish(params, vectorizer)
    }
}

impl<F: Member> Draft<F> {
    /// The labels of `counted` index `classes`.
    pub fn new(
        schema: Schema,
        categories: Vec<Names>,
        counted: WordTally<F, usize>,
        classes: &[String],
    ) -> Self {
        let WordTally { words, documents, tally } = counted;
        Self {
            schema,
            categories,
            counted: WordTally {
                words,
                documents,
                tally: tally.relabel(|&code| Class::new(&classes[code])),
            },
        }
    }

    /// Numbers the categories in use in the order of their names, so that the same rows give the
    /// same classifier in whatever batches they came.
    pub fn finish(
        self,
        params: ValidParams<F, Class>,
        vectorizer: Option<&VectorizerParams>,
    ) -> Result<Classifier> {
        let Self { mut schema, categories, mut counted } = self;
        let stats = &mut counted.tally.counts.stats;
        for (column, names) in
            categories.iter().enumerate().filter(|(_, names)| !names.names().is_empty())
        {
            let (sorted, places) =
                names.sorted(stats.categories(column).into_iter().map(|code| code as usize));
            stats.recode(column, &|code| places[code as usize] as f64);
            schema.columns[column].categories = sorted;
        }
        check_size(counted.tally.classes.len(), counted.tally.counts.width, &schema.columns)?;
        let body = match vectorizer {
            Some(vectorizer) => Body::Text(counted.into_model(params, vectorizer.clone())?),
            None => {
                Body::Table(NaiveBayes::assemble(params, counted.tally, schema.feature_names())?)
            }
        };
        Ok(Classifier { schema, body: F::wrap(body) })
    }
}
