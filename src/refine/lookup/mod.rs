//! What scores and explains rows by a refined model.

mod effects;
mod explain;
mod late;

use std::sync::{Arc, OnceLock};

use late::LateClasses;

use super::{
    Learned,
    tables::{Credit, Scorer},
    words::{WordScorer, WordTable},
};
use crate::{
    kernels::{
        Lanes, ScoreBuffer, Scratch, Suspect,
        rows::Matrix,
        vectors::{any_infinite, any_not_count},
    },
    tally::{Field, Tally},
};

pub struct Lookup {
    learned: Arc<Learned>,
    /// With the priors in them.
    intercepts: Vec<f64>,
    words: Vec<WordScorer>,
    scorer: Scorer,
    late: Option<LateClasses>,
    /// It takes a pass over the whole model, which a prediction need not wait for.
    credit: OnceLock<Credit>,
    /// The fields whose tokens are no words to show.
    hidden_fields: Vec<usize>,
    /// Whether the family of the cells takes all counts, and all other finite numbers too.
    takes_counts: bool,
    takes_numbers: bool,
}

impl Lookup {
    pub fn new(learned: Arc<Learned>, fields: &[Field], log_priors: &[f64]) -> Self {
        let Tally { layout, weights, width, .. } = &fields[0].tally;
        let takes = |value: f64| {
            (0..*width).all(|column| layout.distribution(column).objection(value).is_none())
        };
        let of_classes = log_priors.iter().zip(&learned.intercepts);
        let of_bags =
            learned.bags.iter().flat_map(|bag| bag.word_tables(&fields[bag.field], &learned));
        let is_late = learned.tables.late_classes(weights);
        Self {
            intercepts: of_classes.map(|(prior, own)| prior + f64::from(own.value)).collect(),
            words: of_bags
                .chain(learned.fixed_words.iter().cloned())
                .map(WordTable::into_scorer)
                .collect(),
            scorer: Scorer::new(&learned.tables),
            late: LateClasses::new(is_late, &fields[0], log_priors),
            learned,
            credit: OnceLock::new(),
            hidden_fields: (0..fields.len())
                .filter(|&field| fields[field].spells_out(fields))
                .collect(),
            takes_counts: takes(0.5),
            takes_numbers: takes(-0.5),
        }
    }

    fn credit(&self) -> &Credit {
        self.credit.get_or_init(|| Credit::new(&self.learned.tables))
    }

    /// Whether some value may be one that the family does not take.
    fn is_suspect(&self, matrix: Matrix, buffer: &mut Vec<f64>) -> Suspect {
        let values = match matrix.sparse() {
            Some(csr) => csr.doubles(buffer),
            None => matrix.dense(buffer),
        };
        if self.takes_numbers {
            any_infinite(values)
        } else {
            !self.takes_counts || any_not_count(values)
        }
    }

    pub fn lanes(&self) -> Lanes {
        Lanes { classes: self.intercepts.len(), has_zeros: false }
    }

    pub fn offsets(&self) -> &[f64] {
        &self.intercepts
    }

    pub fn cost_of_a_cell(&self) -> usize {
        8 + 2 * self.learned.tables.tables.len() / self.scorer.indices.len().max(1)
    }

    pub fn score(&self, rows: &[Matrix], buffer: &mut ScoreBuffer) -> Suspect {
        let stride = self.lanes().stride();
        buffer.scores.clear();
        buffer.scores.resize(rows[0].rows() * stride, 0.0);
        buffer.scratches.resize_with(1, Scratch::default);
        let scratch = &mut buffer.scratches[0];
        if self.learned.has_columns() {
            self.scorer.score(&self.learned.tables, rows[0], scratch, &mut buffer.scores, stride);
        }
        if let Some(late) = &self.late {
            late.score(rows[0], &mut buffer.scores, stride);
        }
        for words in &self.words {
            for (row, scores) in buffer.scores.chunks_mut(stride).enumerate() {
                words.add_row(rows, row, scratch, scores);
            }
        }
        self.is_suspect(rows[0], &mut scratch.converted)
    }
}
