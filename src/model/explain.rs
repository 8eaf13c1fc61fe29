//! Why a row got its class, and what a model looks for.

use super::{
    Model,
    phrases::{join_into_phrases, join_into_texts},
};
use crate::{
    error::{Error, Result, expect_index},
    kernels::rows::Matrix,
    tally::{ColumnSpan, Effect, Evidence, Label, Question, Reason, Shares},
};

/// The log-odds of one class against another for one row, split into shares that add up.
///
/// With α = 0, a feature that rules a class out has an infinite share. If both classes are ruled
/// out equally often, the shares are the finite ones of the limit α → 0.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Explanation<L> {
    /// The class that positive shares speak for.
    pub class: L,
    /// The class that negative shares speak for.
    pub against: L,
    /// The share of the priors.
    pub prior: f64,
    /// The share of every feature, in the order of the columns. In a plain model, absent words have
    /// one too. In a refined one, a text beside other columns has one for all its words.
    pub features: Vec<Contribution>,
    /// ln P(class | row) − ln P(against | row): the sum of all shares.
    pub total: f64,
}

/// What one value of one feature adds to the log-odds: a share of an [`Explanation`], or one of the
/// [`top_features`](crate::NaiveBayes::top_features).
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Contribution {
    /// The index of the feature.
    pub column: usize,
    /// Its name, or `feature 3` if the training data had no names.
    pub name: String,
    /// Its value.
    pub value: f64,
    /// Its share: 0 if it was left out.
    pub log_odds: f64,
}

impl<L> Explanation<L> {
    /// The `count` largest shares of either sign, largest first. Shares of 0 are not listed.
    pub fn strongest(&self, count: usize) -> Vec<&Contribution> {
        let mut shares: Vec<&Contribution> =
            self.features.iter().filter(|share| share.log_odds != 0.0).collect();
        shares.sort_by(|a, b| b.log_odds.abs().total_cmp(&a.log_odds.abs()));
        shares.truncate(count);
        shares
    }
}

impl Contribution {
    pub(crate) fn new(reason: &Reason, name: String) -> Self {
        Self {
            column: reason.evidence.column(),
            name,
            value: reason.value,
            log_odds: reason.log_odds,
        }
    }
}

impl<L: Label> Model<L> {
    /// `texts` are the messages of the row that is asked about.
    pub fn reasons(&self, rows: &[Matrix], texts: &[&str], question: Question) -> Shares {
        let Shares { prior, reasons } = self.scorer().reasons(rows, question);
        let mut reasons = join_into_phrases(reasons, &self.fields.all, texts);
        if self.fields.cells().is_some() {
            reasons = join_into_texts(reasons, &self.fields.all);
        }
        Shares { prior, reasons }
    }

    /// Splits the log-odds of `class` against another class, for one of `rows`.
    pub fn explain(
        &self,
        rows: &[Matrix],
        texts: &[&str],
        row: usize,
        class: &L,
        against: &L,
    ) -> Result<Explanation<L>> {
        for (field, matrix) in self.fields.all.iter().zip(rows) {
            expect_index("row", row, matrix.rows())?;
            field.tally.layout.find_invalid(matrix.slice(row..row + 1), &|_| Some(row))?;
        }
        let question = Question {
            row,
            class: self.class_index(class)?,
            against: self.class_index(against)?,
            lists_zeros: true,
        };
        let Shares { prior, reasons } = self.reasons(rows, texts, question);
        if prior.is_nan() {
            let classes = format!("{class:?} and {against:?}, both with a prior of 0");
            return Err(Error::parameter("classes", classes, "one that is possible"));
        }
        Ok(Explanation {
            class: class.clone(),
            against: against.clone(),
            prior,
            features: self.contributions(&reasons),
            total: prior + reasons.iter().map(|reason| reason.log_odds).sum::<f64>(),
        })
    }

    pub fn top_features(&self, class: &L, count: usize) -> Result<Vec<Contribution>> {
        let class = self.class_index(class)?;
        Ok(self.contributions(&self.scorer().most_telling(class..class + 1, count)[0]))
    }

    pub fn effects(&self) -> Vec<Effect> {
        self.scorer().effects(&|column| self.name(0, column), &|span| self.span_in_words(span))
    }

    fn name(&self, field: usize, column: usize) -> String {
        let name = self.fields.all[field].names().get(column);
        name.cloned().unwrap_or_else(|| format!("feature {column}"))
    }

    fn span_in_words(&self, ColumnSpan { column, span }: ColumnSpan) -> String {
        span.in_words(&self.name(0, column), |_| None)
    }

    fn contributions(&self, reasons: &[Reason]) -> Vec<Contribution> {
        let name = |evidence: &Evidence| match *evidence {
            Evidence::Cell { field, column, .. } => self.name(field, column),
            Evidence::Word { field, column } => match self.fields.all[field].words() {
                Some(words) => words.params.shown(&words.vocabulary.words[column]),
                None => self.name(field, column),
            },
            Evidence::Phrase { ref phrase, .. } => phrase.clone(),
            Evidence::Span(span) => self.span_in_words(span),
        };
        reasons.iter().map(|reason| Contribution::new(reason, name(&reason.evidence))).collect()
    }
}
