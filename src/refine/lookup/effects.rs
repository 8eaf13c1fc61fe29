//! What each column says across its range, and the values that speak most for each class.

use std::ops::Range;

use super::Lookup;
use crate::{
    math::posterior::log_sum_exp_of_others,
    tally::{ColumnSpan, Effect, Evidence, Reason, Span, Strongest},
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
    /// See [`Lookup::shifts`].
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

impl Lookup {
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

    /// The ranges of a column that training rows were in, each beside an average row.
    fn ranges(&self, place: usize) -> Vec<ValueRange> {
        let column = &self.learned.tables.columns[place];
        let classes = self.intercepts.len();
        let credits = self.credit().of_codes(&self.learned.tables, place);
        let rows = |codes: Range<usize>| column.rows[codes].iter().sum::<f64>();
        let mean = |codes: Range<usize>, class: usize| {
            let part = |code: usize| column.rows[code] * credits[code * classes + class];
            codes.clone().map(part).sum::<f64>() / rows(codes)
        };
        let all = 0..column.rows.len();
        let total = rows(all.clone());
        let of_all: Vec<f64> = (0..classes).map(|class| mean(all.clone(), class)).collect();
        let range = |(span, codes): (ColumnSpan, Range<usize>)| {
            let terms: Vec<f64> =
                (0..classes).map(|class| mean(codes.clone(), class) - of_all[class]).collect();
            ValueRange { span, share: rows(codes) / total, shifts: self.shifts(&terms) }
        };
        column
            .spans()
            .into_iter()
            .filter(|(_, codes)| rows(codes.clone()) > 0.0)
            .map(range)
            .collect()
    }

    pub fn effects_of_columns(
        &self,
        name: &dyn Fn(usize) -> String,
        in_words: &dyn Fn(ColumnSpan) -> String,
    ) -> Vec<Effect> {
        let mut effects = Vec::new();
        for (place, &column) in self.scorer.indices.iter().enumerate() {
            let ranges = self.ranges(place);
            let size = |range: &ValueRange| {
                range.share * range.shifts.iter().map(|shift| shift.abs()).sum::<f64>()
            };
            effects.push(Effect {
                column,
                name: name(column),
                importance: ranges.iter().map(size).sum::<f64>() / self.intercepts.len() as f64,
                values: ranges.iter().map(|range| in_words(range.span)).collect(),
                shares: ranges.iter().map(|range| range.share).collect(),
                log_odds: ranges.into_iter().map(|range| range.shifts).collect(),
            });
        }
        effects.retain(|effect| effect.importance > LEAST_SHIFT);
        effects.sort_by(|a, b| b.importance.total_cmp(&a.importance));
        effects
    }

    pub fn strongest_values(&self, classes: Range<usize>, count: usize) -> Vec<Vec<Reason>> {
        let mut best = vec![Strongest::new(count); classes.len()];
        let mut offer = |evidence: Evidence, value: f64, shifts: &[f64]| {
            for (best, &log_odds) in best.iter_mut().zip(&shifts[classes.clone()]) {
                if log_odds > LEAST_SHIFT {
                    best.offer(Reason { evidence: evidence.clone(), value, log_odds });
                }
            }
        };
        for column in 0..self.scorer.indices.len() {
            for ValueRange { span, shifts, .. } in self.ranges(column) {
                offer(Evidence::Span(span), value_in(span.span), &shifts);
            }
        }
        for tables in self.words.chunk_by(|a, b| a.field == b.field) {
            let field = tables[0].field;
            if self.hidden_fields.contains(&field) {
                continue;
            }
            for column in (0..tables[0].masses.len()).filter(|&word| tables[0].masses[word] > 0.0) {
                let mut scores = vec![0.0; self.intercepts.len()];
                for table in tables {
                    let divisor = table.divisor(USUAL_WORDS * f64::from(table.masses[column]));
                    table.add_word(column, 1.0 / divisor, &mut scores);
                }
                offer(Evidence::Word { field, column }, 1.0, &self.shifts(&scores));
            }
        }
        best.into_iter().map(Strongest::finish).collect()
    }
}
