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
    math::posterior::normalize,
    model::Explanation,
    rows::{Matrix, SparseRows, sealed::Rows as _},
    tally::{AnyTally, Label},
    text::{TextParams, VectorizerParams, Vocabulary, as_strs},
};

/// One way to cut the messages, its words, and the rows over them.
type Counted = (VectorizerParams, Vocabulary, SparseRows);

impl<F: Family, L> TextParams<F, L> {
    /// These parameters for a [`RefinedText`] model.
    pub fn refined(self) -> RefinedParams<Self> {
        RefinedParams { plain: self, refinement: Refinement::default() }
    }

    pub(crate) fn count_for_refinement(
        &self,
        texts: &[&str],
        weights: Option<&[f32]>,
    ) -> Result<Vec<Counted>> {
        self.vectorizer.check()?;
        let count = |params: VectorizerParams| {
            let (vocabulary, rows) = Vocabulary::count(&params, texts, weights);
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
        into = "Stored<L>",
        bound(
            serialize = "L: Clone + serde::Serialize",
            deserialize = "L: Label + serde::Deserialize<'de>"
        )
    )
)]
pub struct RefinedText<L> {
    classes: Vec<L>,
    fields: Vec<(VectorizerParams, Vocabulary)>,
    tables: Tables,
}

impl<F: Family, L: Label, D: Data<Elem: AsRef<str>>, T: AsSingleTargets<Elem = L>>
    Fit<ArrayBase<D, Ix1>, T, Error> for RefinedParams<TextParams<F, L>>
{
    type Object = RefinedText<L>;

    fn fit(&self, dataset: &DatasetBase<ArrayBase<D, Ix1>, T>) -> Result<RefinedText<L>> {
        let (params, counted) = (
            self.plain.model.check_ref()?,
            self.plain.count_for_refinement(&as_strs(&dataset.records), None)?,
        );
        let (classes, tables) = fit_tables(
            self.refinement,
            &self.plain.fields_for_refinement(&counted),
            &params.priors,
            dataset,
        )?;
        Ok(RefinedText {
            classes,
            fields: counted
                .into_iter()
                .map(|(params, vocabulary, _)| (params, vocabulary))
                .collect(),
            tables,
        })
    }
}

impl<L: Label> RefinedText<L> {
    /// The labels in ascending order, which is the order of everything given per class.
    pub fn classes(&self) -> &[L] {
        &self.classes
    }

    fn with_rows<T>(&self, texts: &[&str], run: impl FnOnce(&[Matrix]) -> T) -> T {
        let rows: Vec<SparseRows> = self
            .fields
            .iter()
            .map(|(params, vocabulary)| vocabulary.transform(params, texts))
            .collect();
        run(&rows.iter().map(|rows| rows.matrix()).collect::<Vec<_>>())
    }

    fn scores(&self, texts: &[&str]) -> Vec<f64> {
        self.with_rows(texts, |fields| self.tables.score(fields, texts.len(), |row| row))
    }

    /// The probability of each class, a row per message and a column per [class](Self::classes).
    pub fn predict_proba<'a, S: AsRef<str> + ?Sized + 'a>(
        &self,
        texts: impl IntoIterator<Item = &'a S>,
    ) -> Array2<f64> {
        per_class(self.scores(&as_strs(texts)), self.classes.len(), normalize)
    }

    /// Splits the log-odds of `class` against another class among the words of a message and its
    /// runs of characters, which are named like `‹fre›`.
    ///
    /// # Errors
    ///
    /// If there is no such class.
    pub fn explain(&self, text: &str, class: &L, against: &L) -> Result<Explanation<L>> {
        let word = |field: usize, column: usize| {
            self.fields[field].0.shown(&self.fields[field].1.words[column])
        };
        self.with_rows(&[text], |fields| {
            explanation(&self.tables, &self.classes, fields, 0, [class, against], |evidence| {
                evidence.in_words(|column, span| span.in_words(&word(0, column), |_| None), word)
            })
        })
    }
}

impl<L: Label, D: Data<Elem: AsRef<str>>> PredictInplace<ArrayBase<D, Ix1>, Array1<L>>
    for RefinedText<L>
{
    fn predict_inplace(&self, texts: &ArrayBase<D, Ix1>, targets: &mut Array1<L>) {
        *targets = labels(&self.scores(&as_strs(texts)), &self.classes);
    }

    fn default_target(&self, texts: &ArrayBase<D, Ix1>) -> Array1<L> {
        Array1::default(texts.len())
    }
}

#[cfg(feature = "serde")]
#[derive(serde::Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored<L> {
    classes: Vec<L>,
    /// Each with its words, and the number of messages that hold each.
    fields: Vec<(VectorizerParams, Vec<String>, Vec<u64>)>,
    tables: Tables,
}

#[cfg(feature = "serde")]
impl<L> From<RefinedText<L>> for Stored<L> {
    fn from(RefinedText { classes, fields, tables }: RefinedText<L>) -> Self {
        let fields = fields.into_iter().map(|(params, vocabulary)| {
            (params, vocabulary.words.to_vec(), vocabulary.documents.0)
        });
        Self { classes, fields: fields.collect(), tables }
    }
}

#[cfg(feature = "serde")]
impl<L: Label> TryFrom<Stored<L>> for RefinedText<L> {
    type Error = Error;

    fn try_from(Stored { classes, fields, tables }: Stored<L>) -> Result<Self> {
        let fields: Vec<_> = fields
            .into_iter()
            .map(|(params, words, documents)| (params, Vocabulary::new(words, documents)))
            .collect();
        fields.iter().try_for_each(|(params, vocabulary)| vocabulary.check(params))?;
        tables.check(
            &classes,
            &fields.iter().map(|(_, vocabulary)| vocabulary.words.len()).collect::<Vec<_>>(),
        )?;
        Ok(Self { classes, fields, tables })
    }
}
