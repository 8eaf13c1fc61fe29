//! The reasons for one row.
//!
//! Each column is in one reason: by itself, or with the one or two others that change its meaning
//! most. A crossing that is no reason of its own is shared equally among its columns.

use std::collections::BTreeMap;

use super::{Blend, Lookup};
use crate::{
    fields::{ColumnSpan, Evidence, Question, Reason, Shares, Span},
    refine::coding::{CodedColumn, Coding, Side, cell_of},
    rows::Matrix,
};

/// A crossing joins its columns in one reason if it says this share of what the strongest of them does.
const LEAST_SHARE: f64 = 0.5;
/// And if it moves the log-odds by this much.
const LEAST_LEAD: f64 = 0.1;

impl CodedColumn {
    /// The values that share a group with a code.
    pub(super) fn span(&self, level: usize, code: usize) -> ColumnSpan {
        let gap = self.coding.gap();
        let is_alike = |&other: &usize| self.group(level, other) == self.group(level, code);
        let span = match &self.coding {
            _ if code == gap => Span::Missing,
            Coding::Cuts(cuts) => {
                let first = (0..gap).find(is_alike).unwrap_or(code);
                let (below, top) = cuts.edges(first, (0..gap).rfind(is_alike).unwrap_or(code));
                Span::Between(below, top)
            }
            Coding::Categories(values) => Span::Category(values[code]),
            Coding::Presence(_) => Span::Present(code == 1),
        };
        ColumnSpan { column: self.column, span }
    }

    /// The level that people are shown: a number in about 16 ranges.
    pub(super) fn shown_level(&self) -> usize {
        if matches!(self.coding, Coding::Cuts(_)) {
            (0..self.finest()).find(|&level| self.groups(level) > 12).unwrap_or(self.finest())
        } else {
            self.finest()
        }
    }
}

/// For each column, the sides of the crossing that it is shown with. The strongest come first.
fn partners<'a>(crossings: &[(&'a [Side], f64)], leads: &[f64]) -> Vec<Option<&'a [Side]>> {
    let mut partners: Vec<Option<&[Side]>> = vec![None; leads.len()];
    for &(sides, lead) in crossings {
        let is_free = |side: &Side| {
            partners[side.column].is_none() && lead.abs() >= LEAST_SHARE * leads[side.column].abs()
        };
        if lead.abs() >= LEAST_LEAD && sides.iter().all(is_free) {
            for side in sides {
                partners[side.column] = Some(sides);
            }
        }
    }
    partners
}

impl Lookup {
    pub(super) fn explain(&self, rows: &[Matrix], question: Question) -> Shares {
        let Question { row, class, against, .. } = question;
        let mut values = Vec::new();
        let mut codes = Vec::new();
        self.read_codes(rows[0], row, &mut values, &mut codes);
        let blend = self.tables.blend(&codes).unwrap_or(Blend { refined: 1.0, alone: 0.0 });
        let mut reasons = self.reasons_of_cells(&values, &codes, blend, question);
        reasons.extend(self.reasons_of_words(rows, question));
        let intercept = |class| self.tables.blended_intercept(class, blend);
        Shares {
            prior: if class == against { 0.0 } else { intercept(class) - intercept(against) },
            reasons,
        }
    }

    fn reasons_of_cells(
        &self,
        values: &[f64],
        codes: &[u32],
        blend: Blend,
        question: Question,
    ) -> Vec<Reason> {
        let columns = &self.tables.columns;
        let classes = self.tables.classes();
        let lead = |terms: &[f64], cell: usize| {
            terms[cell * classes + question.class] - terms[cell * classes + question.against]
        };
        let mut leads = Vec::new();
        for (single, &code) in self.tables.singles.iter().zip(codes) {
            leads.push(
                blend.refined * lead(&single.terms, code as usize)
                    + blend.alone * lead(&single.alone, code as usize),
            );
        }
        let mut crossings: Vec<(&[Side], f64)> = Vec::new();
        for crossing in &self.tables.crossings {
            let cell = cell_of(columns, &crossing.sides, |column| codes[column] as usize);
            crossings.push((&crossing.sides, blend.refined * lead(&crossing.terms, cell)));
        }
        crossings.sort_by(|(_, a), (_, b)| b.abs().total_cmp(&a.abs()));

        let partners = partners(&crossings, &leads);
        for (sides, lead) in crossings {
            for side in sides {
                leads[side.column] += lead / sides.len() as f64;
            }
        }
        let mut reasons = Vec::new();
        for (column, partners) in partners.into_iter().enumerate() {
            let together: Vec<usize> = partners
                .map_or(vec![column], |sides| sides.iter().map(|side| side.column).collect());
            if together[0] == column {
                let span = |&column: &usize| {
                    columns[column].span(columns[column].shown_level(), codes[column] as usize)
                };
                let evidence = Evidence::Spans(together.iter().map(span).collect());
                reasons.push(Reason {
                    evidence,
                    value: values[column],
                    log_odds: together.iter().map(|&column| leads[column]).sum(),
                });
            }
        }
        reasons
    }

    fn reasons_of_words(
        &self,
        rows: &[Matrix],
        Question { row, class, against, .. }: Question,
    ) -> impl Iterator<Item = Reason> {
        let mut reasons = BTreeMap::new();
        let mut scores = vec![0.0; self.tables.classes()];
        for table in &self.tables.words {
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
