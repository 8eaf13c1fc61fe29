//! The reasons for one row: one for each column, and one for each word.

use std::collections::BTreeMap;

use super::Lookup;
use crate::{
    kernels::rows::Matrix,
    refine::examples::read_columns,
    tally::{Evidence, Question, Reason, Shares},
};

impl Lookup {
    pub fn explain(&self, rows: &[Matrix], question: Question) -> Shares {
        let Question { row, class, against, .. } = question;
        let tables = &self.learned.tables;
        let (mut values, mut codes) = Default::default();
        read_columns(rows[0], row, &self.scorer.indices, &mut values);
        tables.code(&values, rows[0].precision, &mut codes);
        let (common, shares) =
            self.of_columns(rows[0].slice(row..row + 1), &codes, [class, against]);
        let of_cell = |(place, log_odds): (usize, f64)| {
            let span = tables.columns[place].span(codes[place], values[place]);
            Reason { evidence: Evidence::Span(span), value: values[place], log_odds }
        };
        let of_cells = shares.into_iter().enumerate().map(of_cell);
        let lead = self.intercepts[class] - self.intercepts[against] + common;
        Shares {
            prior: if class == against { 0.0 } else { lead },
            reasons: of_cells.chain(self.reasons_of_words(rows, question)).collect(),
        }
    }

    /// The lead of one class over another in a row of cells: what no column is credited with, and the
    /// share of each.
    fn of_columns(&self, cells: Matrix, codes: &[u32], mut pair: [usize; 2]) -> (f64, Vec<f64>) {
        let tables = &self.learned.tables;
        let mut common = 0.0;
        let mut shares = vec![0.0; codes.len()];
        for (class, sign) in pair.iter_mut().zip([1.0, -1.0]) {
            let Some(late) = self.late.as_ref().filter(|late| late.includes(*class)) else {
                continue;
            };
            let mut scores = vec![0.0; self.intercepts.len()];
            tables.score(codes, tables.cells(codes), &mut Vec::new(), &mut scores);
            let (leaders, plain) = late.explain(cells, &scores, *class);
            *class = leaders.of_tables;
            common += sign * plain.prior;
            for reason in plain.reasons {
                let place = self.scorer.indices.binary_search(&reason.evidence.column());
                *place.map_or(&mut common, |place| &mut shares[place]) += sign * reason.log_odds;
            }
        }
        let (of_none, credits) = self.credit().of_row(tables, codes, pair);
        (common + of_none, shares.iter().zip(credits).map(|(a, b)| a + b).collect())
    }

    fn reasons_of_words(
        &self,
        rows: &[Matrix],
        Question { row, class, against, .. }: Question,
    ) -> impl Iterator<Item = Reason> {
        let mut reasons = BTreeMap::new();
        let mut scores = vec![0.0; self.intercepts.len()];
        for table in &self.words {
            let mut mass = 0.0;
            table.for_each_word(rows, row, |word, amount| {
                mass += amount * f64::from(table.masses[word])
            });
            let divisor = table.divisor(mass);
            table.for_each_word(rows, row, |column, value| {
                scores.fill(0.0);
                table.add_word(column, value / divisor, &mut scores);
                let evidence = Evidence::Word { field: table.field, column };
                let reason = reasons.entry((table.field, column)).or_insert(Reason {
                    evidence,
                    value,
                    log_odds: 0.0,
                });
                reason.log_odds += scores[class] - scores[against];
            });
        }
        reasons.into_values()
    }
}
