//! What a file could get wrong in the tables.

use super::{Coding, Column, GAP, Question, Table, Tables, table::cell_count};
use crate::{
    error::{Result, expect_length, require},
    family::Role,
    tally::Field,
};

const MOST_QUESTIONS: usize = 32;
const LARGEST_VALUE: f32 = 1e9;

fn are_counts(counts: &[f64], length: usize) -> bool {
    counts.len() == length && counts.iter().all(|count| (0.0..1e100).contains(count))
}

impl Tables {
    /// Checks that they fit the first field of their model.
    pub fn check(&self, field: &Field) -> Result<()> {
        let classes = field.tally.weights.len();
        let has_settings = (1e-50..1e100).contains(&self.row_weight)
            && (1.0..=2.0).contains(&self.fading)
            && self.members > 0
            && self.usual_cells <= self.columns.len();
        require(has_settings, "a setting of the tables is impossible")?;
        let fitted = if self.columns.is_empty() { 0 } else { classes };
        require(
            are_counts(&self.fitted, fitted),
            "the fitted weights are not those of the classes",
        )?;
        require(
            self.columns.is_sorted_by(|a, b| a.index < b.index),
            "the refined columns are out of order",
        )?;
        self.columns.iter().try_for_each(|column| column.check(field, classes))?;
        self.tables.iter().try_for_each(|table| table.check(self.columns.len(), classes))
    }
}

impl Column {
    fn check(&self, field: &Field, classes: usize) -> Result<()> {
        require(
            field.words().is_none() && self.index < field.tally.width,
            "a refined column is none of the model's",
        )?;
        require(
            self.has_coding_of(field),
            "the coding of a refined column does not fit its family",
        )?;
        require(
            are_counts(&self.rows, self.coding.codes()),
            "the rows of a refined column are impossible",
        )?;
        let has_pools = self.pools.len() == self.rows.len()
            && self.pools.iter().take(2).copied().eq((GAP..2).take(self.rows.len()))
            && self
                .pools
                .windows(2)
                .all(|pair| matches!(pair[1].checked_sub(pair[0]), Some(0 | 1)));
        require(has_pools, "the pools of a refined column do not follow its codes")?;
        let pools = self.pools.last().map_or(0, |&last| last as usize + 1);
        let has_counts =
            are_counts(&self.counts, pools * classes) && are_counts(&self.totals, classes);
        require(has_counts, "the counts of a refined column are impossible")?;
        require(self.weight.abs() < LARGEST_VALUE, "the weight of a refined column is impossible")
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
    fn check(&self, columns: usize, classes: usize) -> Result<()> {
        let is_question = |question: &Question| {
            question.column < columns
                && question.answers > 0
                && question.runs.first().is_some_and(|run| run.0 == GAP)
                && question.runs.is_sorted_by(|a, b| a.0 < b.0)
                && question.runs.iter().all(|run| run.1 < Some(question.answers))
        };
        let has_questions = columns > 0
            && self.questions.len() <= MOST_QUESTIONS
            && self.questions.iter().all(is_question);
        require(has_questions, "a question of a table is impossible")?;
        expect_length("cells of a table", cell_count(&self.questions), self.rows.len())?;
        expect_length("values of a table", self.rows.len() * classes, self.values.len())?;
        require(
            self.rows.iter().all(|rows| (0.0..=1e30).contains(rows)),
            "the rows of a table are impossible",
        )?;
        require(
            self.values.iter().all(|value| value.abs() < LARGEST_VALUE),
            "a value of a table is impossible",
        )
    }
}
