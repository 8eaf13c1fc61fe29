//! Adding up the fields of a classifier, and taking the sum apart again.

use std::ops::Range;

use ndarray::Array2;

use super::{
    Classifier,
    field::{Encoded, Field},
};
use crate::{
    engine::Scorer,
    error::Result,
    input::{Batch, Column, ColumnType},
    math::{lanes::Lanes, posterior::weigh},
    model::{
        Contribution,
        evidence::{Clue, differences, keep_strongest, shares},
        score_blocks,
    },
    numbers::{interval, short},
    refine::{Evidence, Span, expect_valid},
    rows::Matrix,
};

/// Rows scored at a time hold at most this many probabilities.
const MOST_PROBABILITIES: usize = 1 << 19;

/// Some rows of a batch, scored.
pub struct ScoredSlice<'a> {
    pub rows: Range<usize>,
    /// The rows as each field takes them.
    pub encoded: Vec<Encoded<'a>>,
    /// Logarithms with the priors in them, a column for each class.
    pub scores: Array2<f64>,
}

impl Classifier {
    pub(super) fn scorers(&self) -> &[Box<dyn Scorer>] {
        let compile = |field: &Field| field.tally.compile(self.smoothing, field.kept().as_deref());
        self.scorers.get_or_init(|| self.counted.fields.iter().map(compile).collect())
    }

    pub(super) fn log_priors(&self) -> Result<Vec<f64>> {
        self.priors.logs(self.classes(), self.counted.class_weights())
    }

    /// The scores of rows, given as each field takes them.
    pub(super) fn score(&self, fields: &[Matrix]) -> Result<Array2<f64>> {
        let shaped = |scores| {
            Ok(Array2::from_shape_vec((fields[0].rows(), self.classes().len()), scores)
                .map_err(linfa::Error::from)?)
        };
        if let Some(tables) = &self.refined {
            expect_valid(self.counted.fields[0].tally.domain(), fields[0], &Some)?;
            return shaped(tables.score(fields, fields[0].rows(), |row| row));
        }
        let lanes =
            Lanes::of_sum(&self.scorers().iter().map(|scorer| scorer.lanes()).collect::<Vec<_>>());
        let mut sums = vec![0.0; fields[0].rows() * lanes.stride()];
        for ((scorer, field), &matrix) in
            self.scorers().iter().zip(&self.counted.fields).zip(fields)
        {
            let add =
                |scores: &mut [f64], sums: &mut [f64]| lanes.add_rows(sums, scorer.lanes(), scores);
            score_blocks(
                &**scorer,
                field.tally.domain(),
                matrix,
                (&mut sums, lanes.stride()),
                &add,
            )?;
        }
        let (log_priors, mut scores) = (self.log_priors()?, Vec::with_capacity(sums.len()));
        sums.chunks_mut(lanes.stride())
            .for_each(|row| scores.extend_from_slice(weigh(lanes, row, &log_priors)));
        shaped(scores)
    }

    /// Scores a batch slice by slice. An error comes with the lines of its slice.
    pub(super) fn score_batch<'a>(
        &self,
        batch: &'a Batch,
    ) -> impl Iterator<Item = Result<ScoredSlice<'a>, (&'a [u64], crate::error::Error)>> {
        let step = (MOST_PROBABILITIES / self.classes().len()).max(1);
        (0..batch.rows()).step_by(step).map(move |start| {
            let rows = start..batch.rows().min(start + step);
            let encoded: Vec<_> =
                self.counted.fields.iter().map(|field| field.encode(batch, rows.clone())).collect();
            let scores = self.score(&encoded.iter().map(Encoded::matrix).collect::<Vec<_>>());
            Ok(ScoredSlice {
                scores: scores.map_err(|error| (&batch.lines[rows.clone()], error))?,
                rows,
                encoded,
            })
        })
    }

    /// Up to `count` cells of a row that speak most for the first class of `pair` against the second.
    pub(super) fn reasons(
        &self,
        encoded: &[Encoded],
        row: usize,
        pair: [usize; 2],
        count: usize,
        log_priors: &[f64],
    ) -> Vec<Contribution> {
        if let Some(tables) = &self.refined {
            let mut reasons = tables
                .explain(&encoded.iter().map(Encoded::matrix).collect::<Vec<_>>(), row, pair)
                .1;
            reasons.retain(|reason| reason.log_odds > 0.0);
            keep_strongest(&mut reasons, count, |reason| reason.log_odds);
            return reasons
                .iter()
                .map(|reason| self.named_evidence(reason.evidence, reason.value, reason.log_odds))
                .collect();
        }
        let (mut places, mut terms) = (Vec::new(), Vec::new());
        for (field, (scorer, rows)) in self.scorers().iter().zip(encoded).enumerate() {
            let (matrix, mut cells) = (rows.matrix(), Vec::new());
            matrix.for_each_in_row(row, |column, value| cells.push((column, value)));
            terms.extend(differences(&**scorer, &cells, matrix.precision, pair));
            places.extend(cells.into_iter().map(|cell| (field, cell)));
        }
        let clue = |((field, (column, value)), log_odds)| (field, Clue { column, value, log_odds });
        let mut clues: Vec<_> =
            places.into_iter().zip(shares(log_priors, pair, &terms).1).map(clue).collect();
        clues.retain(|(_, clue)| clue.log_odds > 0.0);
        keep_strongest(&mut clues, count, |(_, clue)| clue.log_odds);
        clues.into_iter().map(|(field, clue)| self.named(field, clue, Some("="))).collect()
    }

    /// A column of a refined model, or some of its values in words.
    pub(super) fn named_span(&self, column: usize, span: Option<Span>) -> String {
        let Column { name, kind, categories, .. } = &self.schema.columns[column];
        let span = span.map(|span| match span {
            Span::Between(_, top) if *kind == ColumnType::Flag => Span::Present(top >= 1.0),
            span => span,
        });
        span.map_or_else(
            || name.clone(),
            |span| span.in_words(name, |code| categories.get(code as usize).cloned()),
        )
    }

    pub(super) fn named_evidence(
        &self,
        evidence: Evidence,
        value: f64,
        log_odds: f64,
    ) -> Contribution {
        let word = |field: usize, column: usize| match self.counted.fields[field].words {
            Some(_) => self.named(field, Clue { column, value, log_odds }, None).name,
            None => format!("count of {}", self.named_span(column, None)),
        };
        let (column, name) =
            evidence.in_words(|column, span| self.named_span(column, Some(span)), word);
        Contribution { column, name, value, log_odds }
    }

    /// A clue with its name and value in words. `relation` stands before a number; `None` leaves
    /// numbers out. A word names its text, unless the model has nothing else.
    pub(super) fn named(
        &self,
        field: usize,
        Clue { column, value, log_odds }: Clue,
        relation: Option<&str>,
    ) -> Contribution {
        let name = match &self.counted.fields[field].words {
            Some(words) if self.schema.only_text().is_some() => {
                words.params.shown(&words.vocabulary.words[column])
            }
            Some(words) => format!(
                "{}: {}",
                self.schema.texts()[words.text].name,
                words.params.shown(&words.vocabulary.words[column])
            ),
            None => {
                let (name, own) = (&self.schema.columns[column].name, &self.schema.columns[column]);
                match (own.kind, self.scorers()[field].bin(column, value), relation) {
                    (_, Some(edges), _) => interval(name, edges),
                    (ColumnType::Category, ..) => format!(
                        "{name} = {}",
                        own.categories.get(value as usize).map_or("?", String::as_str)
                    ),
                    (ColumnType::Flag, ..) => {
                        format!("{name} = {}", if value > 0.0 { "yes" } else { "no" })
                    }
                    (.., None) => name.clone(),
                    (.., Some(relation)) => format!("{name} {relation} {}", short(value)),
                }
            }
        };
        Contribution { column, name, value, log_odds }
    }
}
