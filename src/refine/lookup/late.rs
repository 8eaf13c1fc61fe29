//! Classes that came after the fit. The tables know nothing of them, so the plain counts speak.
//!
//! The plain model says by how much a late class leads the best of the fitted ones. It then leads the
//! tables' best by as much. Among the fitted classes, nothing changes.

use crate::{
    kernels::{ScoreBuffer, rows::Matrix},
    math::smoothing::Smoothing,
    tally::{Field, PlainScorer, Question, Shares},
};

/// A class with few rows, or with one value in a column, would be far too sure under a lower floor.
const VARIANCE_FLOOR: f64 = 0.1;
/// A huge value can score as impossible, which no difference would survive.
const LEAST_SCORE: f64 = -1e30;

pub struct LateClasses {
    is_late: Vec<bool>,
    plain: PlainScorer,
}

/// The best fitted class of a row, by the tables and by the plain counts.
#[derive(Clone, Copy)]
pub struct Leaders {
    pub of_tables: usize,
    of_counts: usize,
}

impl LateClasses {
    /// `None` if no class is late. `cells` is the field of the tables.
    pub fn new(is_late: Vec<bool>, cells: &Field, log_priors: &[f64]) -> Option<Self> {
        let cells = std::slice::from_ref(cells);
        let smoothing = Smoothing { var_smoothing: VARIANCE_FLOOR, ..Smoothing::default() };
        let plain = || PlainScorer::new(cells, smoothing, log_priors.to_vec());
        is_late.contains(&true).then(|| Self { plain: plain(), is_late })
    }

    pub fn includes(&self, class: usize) -> bool {
        self.is_late[class]
    }

    /// The plain scores of each row.
    fn plain_scores(&self, cells: Matrix) -> Vec<f64> {
        let mut buffer = ScoreBuffer::default();
        self.plain.score(&[cells], &mut buffer);
        buffer.scores.iter_mut().for_each(|score| *score = score.max(LEAST_SCORE));
        buffer.scores
    }

    /// If no fitted class is possible, the late ones stand against any class, which comes to the same.
    fn leaders(&self, of_tables: &[f64], plain: &[f64]) -> Leaders {
        let log_priors = self.plain.offsets();
        let best = |scores: &[f64]| {
            let is_rival = |&class: &usize| !self.is_late[class] && log_priors[class].is_finite();
            let total = |class: usize| scores[class] + log_priors[class];
            let rivals = (0..log_priors.len()).filter(is_rival);
            rivals.max_by(|&a, &b| total(a).total_cmp(&total(b))).unwrap_or(0)
        };
        Leaders { of_tables: best(of_tables), of_counts: best(plain) }
    }

    /// How far the prior of the tables' leader is above that of the counts' leader.
    fn prior_lead(&self, Leaders { of_tables, of_counts }: Leaders) -> f64 {
        let log_priors = self.plain.offsets();
        if of_tables == of_counts { 0.0 } else { log_priors[of_tables] - log_priors[of_counts] }
    }

    /// Overwrites what the tables say of the late classes. `scores` has `stride` numbers for each row.
    pub fn score(&self, cells: Matrix, scores: &mut [f64], stride: usize) {
        let plain = self.plain_scores(cells);
        let rows = scores.chunks_mut(stride).zip(plain.chunks(self.plain.lanes().stride()));
        for (scores, plain) in rows {
            let leaders = self.leaders(scores, plain);
            let level = scores[leaders.of_tables] + self.prior_lead(leaders);
            for class in (0..self.is_late.len()).filter(|&class| self.is_late[class]) {
                scores[class] = level + (plain[class] - plain[leaders.of_counts]);
            }
        }
    }

    /// The leaders of one row, and by what a late `class` differs from that of the tables.
    pub fn explain(&self, cells: Matrix, of_tables: &[f64], class: usize) -> (Leaders, Shares) {
        let leaders = self.leaders(of_tables, &self.plain_scores(cells));
        let question = Question { row: 0, class, against: leaders.of_counts, lists_zeros: true };
        let reasons = self.plain.reasons(&[cells], question).reasons;
        (leaders, Shares { prior: self.prior_lead(leaders), reasons })
    }
}
