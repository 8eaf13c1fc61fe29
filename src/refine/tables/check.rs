//! What a file could get wrong in the tables.

use super::{Coding, Column, GAP, Question, Table, Tables, table::cell_count};
use crate::{family::Role, tally::Field};

const MOST_QUESTIONS: usize = 32;
const LARGEST_VALUE: f32 = 1e9;

fn are_counts(counts: &[f64], length: usize) -> bool {
    counts.len() == length && counts.iter().all(|count| (0.0..1e100).contains(count))
}

impl Tables {
    /// Whether they fit the first field of their model.
    pub fn is_sound(&self, field: &Field) -> bool {
        let classes = field.tally.weights.len();
        (1e-50..1e100).contains(&self.row_weight)
            && (1.0..=2.0).contains(&self.fading)
            && are_counts(&self.fitted, if self.columns.is_empty() { 0 } else { classes })
            && self.members > 0
            && self.usual_cells <= self.columns.len()
            && self.columns.is_sorted_by(|a, b| a.index < b.index)
            && self.columns.iter().all(|column| column.is_sound(field, classes))
            && self.tables.iter().all(|table| table.is_sound(self.columns.len(), classes))
    }
}

impl Column {
    fn is_sound(&self, field: &Field, classes: usize) -> bool {
        let pools = self.pools.last().map_or(0, |&last| last as usize + 1);
        field.words().is_none()
            && self.index < field.tally.width
            && self.has_coding_of(field)
            && are_counts(&self.rows, self.coding.codes())
            && self.pools.len() == self.rows.len()
            && self.pools.iter().take(2).copied().eq((GAP..2).take(self.rows.len()))
            && self.pools.windows(2).all(|pair| matches!(pair[1].checked_sub(pair[0]), Some(0 | 1)))
            && are_counts(&self.counts, pools * classes)
            && are_counts(&self.totals, classes)
            && self.weight.abs() < LARGEST_VALUE
    }

    fn has_coding_of(&self, field: &Field) -> bool {
        match (&self.coding, field.tally.layout.role(self.index)) {
            (Coding::Categories(categories), Role::Category) => {
                let known = field.tally.categories(self.index);
                let is_known =
                    |value: f64| known.binary_search_by(|own| own.total_cmp(&value)).is_ok();
                let mut codes: Vec<u32> = categories.iter().map(|&(_, code)| code).collect();
                codes.sort_unstable();
                categories.is_sorted_by(|a, b| a.0 < b.0)
                    && categories.iter().all(|&(value, _)| is_known(value))
                    && codes.into_iter().eq(1..=categories.len() as u32)
            }
            (Coding::Presence(_), Role::Presence(_)) => true,
            (Coding::Cuts(_), Role::Number | Role::Count(_)) => true,
            _ => false,
        }
    }
}

impl Table {
    fn is_sound(&self, columns: usize, classes: usize) -> bool {
        let is_question = |question: &Question| {
            question.column < columns
                && question.answers > 0
                && question.runs.first().is_some_and(|run| run.0 == GAP)
                && question.runs.is_sorted_by(|a, b| a.0 < b.0)
                && question.runs.iter().all(|run| run.1 < Some(question.answers))
        };
        columns > 0
            && self.questions.len() <= MOST_QUESTIONS
            && self.questions.iter().all(is_question)
            && self.rows.len() == cell_count(&self.questions)
            && self.rows.iter().all(|rows| (0.0..=1e30).contains(rows))
            && self.values.len() == self.rows.len() * classes
            && self.values.iter().all(|value| value.abs() < LARGEST_VALUE)
    }
}
