//! The scores of a batch, and the answer for each of its rows.

use std::ops::Range;

use ndarray::Array2;

use super::{PredictOptions, PredictedRow};
use crate::{
    classifier::{Classifier, batches::samples, naming::Number},
    error::Result,
    input::{Batch, Log, locate},
    kernels::rows::Matrix,
    math::posterior::{log_normalize, log_odds},
    model::{Contribution, ranked},
    tally::{Encoded, Question},
};

/// Rows scored at a time hold at most this many probabilities.
const MOST_PROBABILITIES: usize = 1 << 19;

/// Some rows of a batch, scored.
pub struct ScoredSlice<'a> {
    pub rows: Range<usize>,
    /// The rows as each field takes them.
    pub encoded: Encoded<'a>,
    /// Logarithms with the priors in them, a column for each class.
    pub scores: Array2<f64>,
}

/// What one row gets. One row after another reuses its buffers.
#[derive(Default)]
struct Answer {
    class: usize,
    is_sure: bool,
    probabilities: Vec<f64>,
    /// Only if an option needs them.
    logs: Vec<f64>,
    log_odds: Vec<f64>,
    top: Vec<usize>,
}

impl Classifier {
    fn score_rows<'a>(
        &self,
        batch: &'a Batch,
        rows: Range<usize>,
        log: &Log,
    ) -> Result<ScoredSlice<'a>> {
        let encoded = samples(batch).slice(rows.clone()).encode(&self.fields().all);
        let scores = self.model.per_class(&encoded.matrices(), |_| {});
        let scores =
            scores.map_err(|error| locate(log, &self.schema, &batch.lines[rows.start..], error))?;
        Ok(ScoredSlice { rows, scores, encoded })
    }

    /// Scores a batch slice by slice.
    pub(super) fn score_batch<'a>(
        &self,
        batch: &'a Batch,
        log: &Log,
    ) -> impl Iterator<Item = Result<ScoredSlice<'a>>> {
        let step = (MOST_PROBABILITIES / self.classes().len()).max(1);
        (0..batch.rows())
            .step_by(step)
            .map(move |start| self.score_rows(batch, start..batch.rows().min(start + step), log))
    }

    pub(super) fn predict_batch(
        &self,
        batch: &Batch,
        options: &PredictOptions,
        log: &Log,
        mut visit: impl FnMut(PredictedRow) -> Result<()>,
    ) -> Result<()> {
        let mut answer = Answer::default();
        let mut ids = Vec::new();
        for scored in self.score_batch(batch, log) {
            let ScoredSlice { rows, encoded, scores } = scored?;
            let matrices = encoded.matrices();
            for (at, (row, scores)) in rows.zip(scores.rows()).enumerate() {
                answer.probabilities.clear();
                answer.probabilities.extend(scores);
                self.decide(&mut answer, options);
                ids.clear();
                ids.extend(batch.carried.iter().map(|cells| cells[row].as_str()));
                let mut reasons = Vec::new();
                if options.reasons > 0 {
                    let texts: Vec<&str> = batch.texts.iter().map(|texts| &*texts[row]).collect();
                    reasons = self.reasons(&matrices, &texts, at, &answer, options.reasons);
                }
                visit(PredictedRow {
                    line: batch.lines[row],
                    ids: &ids,
                    class: &self.classes()[answer.class],
                    classes: self.classes(),
                    probabilities: &answer.probabilities,
                    log_odds: &answer.log_odds,
                    top: &answer.top,
                    is_sure: answer.is_sure,
                    reasons,
                })?;
            }
        }
        Ok(())
    }

    /// Completes an answer whose `probabilities` are still scores.
    fn decide(&self, answer: &mut Answer, options: &PredictOptions) {
        let rule = &options.rule;
        if options.log_odds || options.reasons > 0 {
            answer.logs.clone_from(&answer.probabilities);
            log_normalize(&mut answer.logs);
        }
        if let Some(count) = rule.top {
            answer.top = ranked(&answer.probabilities);
            answer.top.truncate(count);
        }
        (answer.class, answer.is_sure) = rule.answer(self.classes(), &mut answer.probabilities);
        if options.log_odds {
            answer.log_odds.clear();
            answer
                .log_odds
                .extend((0..answer.logs.len()).map(|class| log_odds(&answer.logs, class)));
        }
    }

    /// Up to `count` cells of a row that speak most for its class against the closest rival.
    fn reasons(
        &self,
        rows: &[Matrix],
        texts: &[&str],
        row: usize,
        answer: &Answer,
        count: usize,
    ) -> Vec<Contribution> {
        // The rival is ranked by logarithms: its probability has often rounded to 0.
        let Answer { class, ref logs, .. } = *answer;
        let others = (0..logs.len()).filter(|&other| other != class);
        let rival =
            others.reduce(|best, other| if logs[other] > logs[best] { other } else { best });
        let question = Question { row, class, against: rival.unwrap_or(class), lists_zeros: false };
        let mut reasons = self.model.reasons(rows, texts, question).reasons;
        reasons
            .retain(|reason| reason.log_odds > 0.0 || (self.is_refined() && reason.log_odds < 0.0));
        reasons.sort_by(|a, b| b.log_odds.abs().total_cmp(&a.log_odds.abs()));
        if let Some(first_for) = reasons.iter().position(|reason| reason.log_odds > 0.0) {
            reasons[..=first_for].rotate_right(1);
        }
        reasons.truncate(count);
        self.named(&reasons, Number::OfARow)
    }
}
