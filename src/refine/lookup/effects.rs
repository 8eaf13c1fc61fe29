//! What each column says across its range, and the values that speak most for each class.

use std::ops::Range;

use super::{Lookup, Tables};
use crate::{
    fields::{ColumnSpan, Effect, Evidence, Reason, Span, Strongest},
    math::posterior::log_sum_exp_of_others,
};

/// A word is judged as one of so many in a message.
const USUAL_WORDS: f64 = 16.0;
/// Less than this is rounding.
const LEAST_SHIFT: f64 = 1e-6;

/// Some values of a column.
struct ValueRange {
    span: ColumnSpan,
    /// Of the training rows.
    share: f64,
    /// See [`Tables::shifts`].
    shifts: Vec<f64>,
}

/// A value in a span.
fn value_in(span: Span) -> f64 {
    match span {
        Span::Between(_, top) if top.is_finite() => top,
        Span::Between(below, _) => below.next_up(),
        Span::Category(code) => code,
        Span::Present(is_present) => u8::from(is_present).into(),
        Span::Missing => f64::NAN,
    }
}

impl Tables {
    /// What some terms add to the log-odds of each class against the others, from the intercepts.
    fn shifts(&self, terms: &[f64]) -> Vec<f64> {
        let scores: Vec<f64> =
            terms.iter().zip(&self.intercepts).map(|(term, intercept)| term + intercept).collect();
        let mut before = Vec::new();
        let mut after = Vec::new();
        log_sum_exp_of_others(&self.intercepts, &mut before);
        log_sum_exp_of_others(&scores, &mut after);
        let shift = |class: usize| terms[class] - (after[class] - before[class]);
        // A class without a possible rival has no log-odds to shift.
        (0..terms.len())
            .map(|class| if before[class].is_finite() { shift(class) } else { 0.0 })
            .collect()
    }

    /// The ranges of a column that training rows were in.
    fn ranges(&self, column: usize) -> Vec<ValueRange> {
        let coded = &self.columns[column];
        let table = &self.singles[column];
        let level = coded.shown_level();
        let codes: Vec<usize> = (0..coded.coding.codes()).collect();
        let mut ranges = Vec::new();
        for codes in codes.chunk_by(|&a, &b| coded.group(level, a) == coded.group(level, b)) {
            let share: f64 = codes.iter().map(|&code| table.shares[code]).sum();
            let mean = |class: usize| {
                let part =
                    |&code: &usize| table.shares[code] * table.terms[code * self.classes() + class];
                codes.iter().map(part).sum::<f64>() / share
            };
            if share > 0.0 {
                let means: Vec<f64> = (0..self.classes()).map(mean).collect();
                ranges.push(ValueRange {
                    span: coded.span(level, codes[0]),
                    share,
                    shifts: self.shifts(&means),
                });
            }
        }
        ranges
    }

    pub(super) fn effects(
        &self,
        name: &dyn Fn(usize) -> String,
        in_words: &dyn Fn(ColumnSpan) -> String,
    ) -> Vec<Effect> {
        let mut effects = Vec::new();
        for (index, coded) in self.columns.iter().enumerate() {
            let ranges = self.ranges(index);
            let size = |range: &ValueRange| {
                range.share * range.shifts.iter().map(|shift| shift.abs()).sum::<f64>()
            };
            effects.push(Effect {
                column: coded.column,
                name: name(coded.column),
                importance: ranges.iter().map(size).sum::<f64>() / self.classes() as f64,
                values: ranges.iter().map(|range| in_words(range.span)).collect(),
                shares: ranges.iter().map(|range| range.share).collect(),
                log_odds: ranges.into_iter().map(|range| range.shifts).collect(),
            });
        }
        effects.retain(|effect| effect.importance > LEAST_SHIFT);
        effects.sort_by(|a, b| b.importance.total_cmp(&a.importance));
        effects
    }
}

impl Lookup {
    pub(super) fn strongest_values(&self, classes: Range<usize>, count: usize) -> Vec<Vec<Reason>> {
        let mut best = vec![Strongest::new(count); classes.len()];
        let mut offer = |evidence: Evidence, value: f64, shifts: &[f64]| {
            for (best, &log_odds) in best.iter_mut().zip(&shifts[classes.clone()]) {
                if log_odds > LEAST_SHIFT {
                    best.offer(Reason { evidence: evidence.clone(), value, log_odds });
                }
            }
        };
        for column in 0..self.tables.columns.len() {
            for ValueRange { span, shifts, .. } in self.tables.ranges(column) {
                offer(Evidence::Spans(vec![span]), value_in(span.span), &shifts);
            }
        }
        for tables in self.tables.words.chunk_by(|a, b| a.field == b.field) {
            let field = tables[0].field;
            if self.hidden_fields.contains(&field) {
                continue;
            }
            for column in (0..tables[0].masses.len()).filter(|&word| tables[0].masses[word] > 0.0) {
                let mut scores = vec![0.0; self.tables.classes()];
                for table in tables {
                    let divisor = table.divisor(USUAL_WORDS * f64::from(table.masses[column]));
                    table.add_word(column, 1.0 / divisor, &mut scores);
                }
                offer(Evidence::Word { field, column }, 1.0, &self.tables.shifts(&scores));
            }
        }
        best.into_iter().map(Strongest::finish).collect()
    }
}
