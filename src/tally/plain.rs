//! Naive Bayes proper: the log prior, plus a term for each cell of each field.

use std::ops::Range;

use super::{Evidence, Field, Question, Reason, Shares, Strongest};
use crate::{
    kernels::{
        Lanes, ScoreBuffer, Scorer, Suspect,
        rows::{Matrix, Precision},
    },
    math::{
        posterior::{log_sum_exp_of_others, rounding},
        smoothing::{Smoothing, Term},
    },
};

pub struct PlainScorer {
    /// These three have an item for each field.
    pub scorers: Vec<Box<dyn Scorer>>,
    lanes: Vec<Lanes>,
    widths: Vec<usize>,
    log_priors: Vec<f64>,
    log_weights: Vec<f64>,
}

impl PlainScorer {
    pub fn new(fields: &[Field], smoothing: Smoothing, log_priors: Vec<f64>) -> Self {
        let compile = |field: &Field| field.tally.compile(smoothing, field.kept().as_deref());
        let scorers: Vec<_> = fields.iter().map(compile).collect();
        Self {
            lanes: scorers.iter().map(|scorer| scorer.lanes()).collect(),
            widths: fields.iter().map(|field| field.tally.width).collect(),
            log_weights: fields[0].tally.weights.iter().map(|weight| weight.ln()).collect(),
            scorers,
            log_priors,
        }
    }

    pub fn lanes(&self) -> Lanes {
        Lanes::of_sum(&self.lanes)
    }

    pub fn offsets(&self) -> &[f64] {
        &self.log_priors
    }

    pub fn score(&self, rows: &[Matrix], buffer: &mut ScoreBuffer) -> Suspect {
        buffer.add_up(rows[0].rows(), &self.lanes, |field, scratch, scores| {
            self.scorers[field].score(rows[field], scratch, scores)
        })
    }

    pub fn reasons(&self, rows: &[Matrix], question: Question) -> Shares {
        let Question { class, against, .. } = question;
        let mut reasons = Vec::new();
        let mut leads: Vec<Term> = Vec::new();
        for (field, (scorer, &matrix)) in self.scorers.iter().zip(rows).enumerate() {
            let cells = cells_of(matrix, question);
            let scale = scorer.scale(&cells);
            for (column, value) in cells {
                let term = |class| scorer.term(class, column, value, matrix.precision);
                leads.push((term(class) - term(against)) * scale);
                reasons.push(self.reason(field, column, value, 0.0));
            }
        }
        let prior =
            if class == against { 0.0 } else { self.log_priors[class] - self.log_priors[against] };
        // Only the zero factors on the side that has more of them decide anything.
        let excess: f64 = leads.iter().map(|lead| lead.zeros).sum();
        for (reason, lead) in reasons.iter_mut().zip(leads) {
            let decides =
                prior.is_finite() && excess.abs() > rounding(0.0) && lead.zeros * excess > 0.0;
            reason.log_odds = if decides { lead.limit() } else { lead.log + 0.0 };
        }
        Shares { prior, reasons }
    }

    pub fn most_telling(&self, classes: Range<usize>, count: usize) -> Vec<Vec<Reason>> {
        let mut best = vec![Strongest::new(count); classes.len()];
        if self.log_weights.len() > 1 && count > 0 {
            let mut log_others = Vec::new();
            log_sum_exp_of_others(&self.log_weights, &mut log_others);
            for (field, &width) in self.widths.iter().enumerate() {
                for column in 0..width {
                    self.offer_values(field, column, classes.clone(), &log_others, &mut best);
                }
            }
        }
        best.into_iter().map(Strongest::finish).collect()
    }

    fn reason(&self, field: usize, column: usize, value: f64, log_odds: f64) -> Reason {
        let bin = self.scorers[field].bin(column, value);
        Reason { evidence: Evidence::Cell { field, column, bin }, value, log_odds }
    }

    /// Offers each telling value of a column to the classes that it speaks for. Its strength is its
    /// log-likelihood ratio between the class and the others, mixed by their weights.
    fn offer_values(
        &self,
        field: usize,
        column: usize,
        classes: Range<usize>,
        log_others: &[f64],
        best: &mut [Strongest],
    ) {
        let scorer = &self.scorers[field];
        let tried: Vec<Vec<f64>> =
            classes.clone().map(|class| scorer.telling_values(class, column)).collect();
        let mut rests = Vec::new();
        let mut first = classes.start;
        // Classes mostly try the same values, and then share the sums over all classes.
        for alike in tried.chunk_by(|a, b| a == b) {
            for &value in &alike[0] {
                let term = |class| scorer.term(class, column, value, Precision::Double).limit();
                let terms: Vec<f64> = (0..log_others.len()).map(term).collect();
                let weighted: Vec<f64> = terms
                    .iter()
                    .zip(&self.log_weights)
                    .map(|(term, weight)| term + weight)
                    .collect();
                log_sum_exp_of_others(&weighted, &mut rests);
                for class in first..first + alike.len() {
                    let log_odds = terms[class] - (rests[class] - log_others[class]);
                    if log_odds > rounding(0.0) {
                        best[class - classes.start]
                            .offer(self.reason(field, column, value, log_odds));
                    }
                }
            }
            first += alike.len();
        }
    }
}

/// The columns and values of a row.
fn cells_of(matrix: Matrix, Question { row, lists_zeros, .. }: Question) -> Vec<(usize, f64)> {
    if lists_zeros {
        return matrix
            .slice(row..row + 1)
            .dense(&mut Vec::new())
            .iter()
            .copied()
            .enumerate()
            .collect();
    }
    let mut cells = Vec::new();
    matrix.for_each_in_row(row, |column, value| cells.push((column, value)));
    cells
}
