//! A refined model of raw messages.

use linfa::{
    DatasetBase, ParamGuard,
    dataset::AsSingleTargets,
    traits::{Fit, PredictInplace},
};
use ndarray::{Array1, Array2, ArrayBase, Data, Ix1};

use super::{
    FieldRows, RefinedParams, Refinement, Tables,
    model::{explanation, fit_tables, labels, per_class},
};
use crate::{
    engine::Family,
    error::{Error, Result},
    family::Multinomial,
    math::posterior::normalize,
    model::{Explanation, NaiveBayes},
    rows::{Matrix, SparseRows, sealed::Rows as _},
    tally::{AnyTally, Label, Tally, labels::sample_weights},
    text::{TextModel, TextParams, VectorizerParams, Vocabulary, as_strs},
};

/// One way to cut the messages, its words, and the rows over them.
type Counted = (VectorizerParams, Vocabulary, SparseRows);

impl<F: Family, L> TextParams<F, L> {
    /// These parameters for a [`RefinedText`] model.
    pub fn refined(self) -> RefinedParams<Self> {
        RefinedParams { plain: self, refinement: Refinement::default() }
    }

    pub(crate) fn count_for_refinement(&self, texts: &[&str]) -> Result<Vec<Counted>> {
        self.vectorizer.check()?;
        let count = |params: VectorizerParams| {
            let (vocabulary, rows) = Vocabulary::count(&params, texts, None);
            (params, vocabulary, rows)
        };
        Ok([Some(self.vectorizer.clone()), self.vectorizer.characters()]
            .into_iter()
            .flatten()
            .map(count)
            .collect())
    }

    pub(crate) fn fields_for_refinement<'a>(&self, counted: &'a [Counted]) -> Vec<FieldRows<'a>> {
        let family = <dyn AnyTally>::of_family(self.model.0.family.clone());
        counted
            .iter()
            .map(|(params, _, rows)| FieldRows {
                matrix: rows.matrix(),
                family: family.clone(),
                words: params.word_rule(),
            })
            .collect()
    }
}

/// A [`Refined`](super::Refined) model of raw messages. It weighs the evidence of their words and,
/// unless the vocabulary is fixed, of their runs of 1 to 4 characters.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(
        try_from = "Stored<L>",
        bound(
            serialize = "L: Label + serde::Serialize",
            deserialize = "L: Label + serde::Deserialize<'de>"
        )
    )
)]
pub struct RefinedText<L> {
    /// One for each way to cut a message. They give the classes and words, and score nothing.
    pub(crate) fields: Vec<TextModel<Multinomial, L>>,
    pub(crate) tables: Tables,
}

impl<F: Family, L: Label, D: Data<Elem: AsRef<str>>, T: AsSingleTargets<Elem = L>>
    Fit<ArrayBase<D, Ix1>, T, Error> for RefinedParams<TextParams<F, L>>
{
    type Object = RefinedText<L>;

    fn fit(&self, dataset: &DatasetBase<ArrayBase<D, Ix1>, T>) -> Result<RefinedText<L>> {
        let priors = &self.plain.model.check_ref()?.priors;
        let counted = self.plain.count_for_refinement(&as_strs(&dataset.records))?;
        let (labels, weights) = (dataset.targets.as_single_targets(), sample_weights(dataset)?);
        let params = NaiveBayes::<Multinomial, L>::params().priors(priors.clone()).check()?;
        let field = |(vectorizer, vocabulary, rows): &Counted| {
            let tally = Tally::count(&params.family, rows.matrix(), labels, weights.as_deref())?;
            TextModel::assemble(params.clone(), vectorizer.clone(), vocabulary.clone(), tally)
        };
        let (fields, rows) = (
            counted.iter().map(field).collect::<Result<_>>()?,
            self.plain.fields_for_refinement(&counted),
        );
        Ok(RefinedText { fields, tables: fit_tables(self.refinement, &rows, priors, dataset)? })
    }
}

impl<L: Label> RefinedText<L> {
    /// The labels in ascending order, which is the order of everything given per class.
    pub fn classes(&self) -> &[L] {
        self.fields[0].model().classes()
    }

    fn with_rows<T>(&self, texts: &[&str], run: impl FnOnce(&[Matrix]) -> T) -> T {
        let rows: Vec<SparseRows> =
            self.fields.iter().map(|field| field.transform(texts)).collect();
        run(&rows.iter().map(|rows| rows.matrix()).collect::<Vec<_>>())
    }

    fn scores(&self, texts: &[&str]) -> Vec<f64> {
        self.with_rows(texts, |fields| self.tables.score(fields, texts.len(), |row| row))
    }

    /// The most probable class of each message.
    ///
    /// # Errors
    ///
    /// None today. It has the form of [`TextModel::try_predict`], so that either model will do.
    pub fn try_predict<'a, S: AsRef<str> + ?Sized + 'a>(
        &self,
        texts: impl IntoIterator<Item = &'a S>,
    ) -> Result<Array1<L>> {
        Ok(labels(&self.scores(&as_strs(texts)), self.classes()))
    }

    /// The probability of each class, a row per message and a column per [class](Self::classes).
    ///
    /// # Errors
    ///
    /// As [`try_predict`](Self::try_predict).
    pub fn predict_proba<'a, S: AsRef<str> + ?Sized + 'a>(
        &self,
        texts: impl IntoIterator<Item = &'a S>,
    ) -> Result<Array2<f64>> {
        Ok(per_class(self.scores(&as_strs(texts)), self.classes().len(), normalize))
    }

    /// Splits the log-odds of `class` against another class among the words of a message and its
    /// runs of characters, which are named like `‹fre›`.
    ///
    /// # Errors
    ///
    /// If there is no such class.
    pub fn explain(&self, text: &str, class: &L, against: &L) -> Result<Explanation<L>> {
        let word = |field: usize, column: usize| {
            self.fields[field].vectorizer.shown(&self.fields[field].vocabulary.words[column])
        };
        self.with_rows(&[text], |fields| {
            explanation(&self.tables, self.classes(), fields, 0, [class, against], |evidence| {
                evidence.in_words(|column, span| span.in_words(&word(0, column), |_| None), word)
            })
        })
    }
}

impl<L: Label, D: Data<Elem: AsRef<str>>> PredictInplace<ArrayBase<D, Ix1>, Array1<L>>
    for RefinedText<L>
{
    fn predict_inplace(&self, texts: &ArrayBase<D, Ix1>, targets: &mut Array1<L>) {
        *targets = labels(&self.scores(&as_strs(texts)), self.classes());
    }

    fn default_target(&self, texts: &ArrayBase<D, Ix1>) -> Array1<L> {
        Array1::default(texts.len())
    }
}

#[cfg(feature = "serde")]
#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields, bound = "L: Label + serde::Deserialize<'de>")]
struct Stored<L> {
    fields: Vec<TextModel<Multinomial, L>>,
    tables: Tables,
}

#[cfg(feature = "serde")]
impl<L: Label> TryFrom<Stored<L>> for RefinedText<L> {
    type Error = Error;

    fn try_from(Stored { fields, tables }: Stored<L>) -> Result<Self> {
        let models = || fields.iter().map(TextModel::model);
        let classes = models().next().map_or(&[][..], NaiveBayes::classes);
        models().try_for_each(|model| {
            crate::error::expect_same("the classes", &classes, &model.classes())
        })?;
        tables.check(classes, &models().map(NaiveBayes::n_features).collect::<Vec<_>>())?;
        Ok(Self { fields, tables })
    }
}
