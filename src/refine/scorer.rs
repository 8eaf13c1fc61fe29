//! A refined model's tables as the scorer of a model.

use std::{ops::Range, sync::Arc};

use super::{Tables, expect_valid};
use crate::{
    engine::Suspect,
    fields::{
        ColumnSpan, Effect, Field, ModelScorer, Question, Reason, ScoreBuffer, Shares, Strongest,
    },
    math::lanes::Lanes,
    rows::Matrix,
    tally::AnyTally,
};

pub struct RefinedScorer {
    tables: Arc<Tables>,
    family: Box<dyn AnyTally>,
    zeros: Vec<f64>,
}

impl RefinedScorer {
    pub fn new(tables: Arc<Tables>, main: &Field) -> Self {
        Self {
            zeros: vec![0.0; tables.classes()],
            family: main.tally.emptied(0, main.tally.width()),
            tables,
        }
    }
}

impl ModelScorer for RefinedScorer {
    fn lanes(&self) -> Lanes {
        Lanes { classes: self.tables.classes(), has_zeros: false }
    }

    fn offsets(&self) -> &[f64] {
        &self.zeros
    }

    fn score(&self, rows: &[Matrix], buffer: &mut ScoreBuffer) -> Suspect {
        let Lanes { classes, .. } = self.lanes();
        let stride = self.lanes().stride();
        let scores = self.tables.score(rows, rows[0].rows(), |row| row);
        buffer.scores.resize(rows[0].rows() * stride, 0.0);
        for (padded, scores) in buffer.scores.chunks_mut(stride).zip(scores.chunks(classes)) {
            padded[..classes].copy_from_slice(scores);
        }
        expect_valid(self.family.domain(), rows[0], &Some).is_err()
    }

    fn reasons(&self, rows: &[Matrix], Question { row, class, against, .. }: Question) -> Shares {
        let (prior, reasons) = self.tables.explain(rows, row, [class, against]);
        Shares { prior, reasons }
    }

    fn most_telling(&self, classes: Range<usize>, count: usize) -> Vec<Vec<Reason>> {
        let mut best = vec![Strongest::new(count); classes.len()];
        self.tables.for_each_clue(|evidence, value, shifts| {
            for (best, &log_odds) in best.iter_mut().zip(&shifts[classes.clone()]) {
                if log_odds > 1e-6 {
                    best.offer(Reason { evidence: evidence.clone(), value, log_odds });
                }
            }
        });
        best.into_iter().map(Strongest::finish).collect()
    }

    fn effects(
        &self,
        name: &dyn Fn(usize) -> String,
        in_words: &dyn Fn(ColumnSpan) -> String,
    ) -> Vec<Effect> {
        self.tables.effects(|column, span| match span {
            Some(span) => in_words(ColumnSpan { column, span }),
            None => name(column),
        })
    }
}
