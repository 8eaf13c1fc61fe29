//! A refined model's tables in words: the reasons for one row, and each column across its range.

use super::{
    coding::Coding,
    tables::{ColumnTable, Tables},
};
use crate::{
    fields::{ColumnSpan, Effect, Evidence, Reason, Span},
    math::posterior::log_sum_exp_of_others,
    rows::Matrix,
};

impl ColumnTable {
    /// The values of a code's group at some level, or of the code alone.
    fn span(&self, code: u16, level: Option<usize>) -> Span {
        let (code, gap) = (usize::from(code), self.coding.codes() - 1);
        let is_alike = |other: &usize| {
            level.map_or(*other == code, |level| {
                self.groups[level][*other] == self.groups[level][code]
            })
        };
        match &self.coding {
            _ if code == gap => Span::Missing,
            _ if is_alike(&gap) => Span::Other,
            Coding::Cuts(cuts) => {
                let (below, top) = cuts.edges(
                    (0..gap).find(is_alike).unwrap_or(code),
                    (0..gap).rfind(is_alike).unwrap_or(code),
                );
                Span::Between(below, top)
            }
            Coding::Categories(values) => Span::Category(values[code]),
            Coding::Presence(_) => Span::Present(code == 1),
        }
    }
}

impl Tables {
    /// The share of the intercepts in the log-odds of one class against another, and all other shares.
    pub fn explain(
        &self,
        fields: &[Matrix],
        row: usize,
        [class, against]: [usize; 2],
    ) -> (f64, Vec<Reason>) {
        let (mut codes, mut values, mut reasons) =
            (Vec::new(), vec![0.0; self.columns.len()], Vec::new());
        self.codes(fields[0], row, &mut codes);
        fields[0].for_each_in_row(row, |column, value| {
            self.columns
                .binary_search_by_key(&column, |table| table.column)
                .into_iter()
                .for_each(|at| values[at] = value);
        });
        let lead = |terms: &[f64], cell: usize| {
            terms[cell * self.classes() + class] - terms[cell * self.classes() + against]
        };
        for ((table, &code), &value) in self.columns.iter().zip(&codes).zip(&values) {
            reasons.push(Reason {
                evidence: Evidence::Spans(vec![ColumnSpan {
                    column: table.column,
                    span: table.span(code, None),
                }]),
                value,
                log_odds: lead(&table.terms, code.into()),
            });
        }
        for pair in &self.pairs {
            let [first, second] = pair
                .columns
                .map(|at| usize::from(self.columns[at].groups[pair.level][usize::from(codes[at])]));
            let sides = pair.columns.map(|at| ColumnSpan {
                column: self.columns[at].column,
                span: self.columns[at].span(codes[at], Some(pair.level)),
            });
            let cell = first * self.columns[pair.columns[1]].size(pair.level) + second;
            reasons.push(Reason {
                evidence: Evidence::Spans(sides.into()),
                value: values[pair.columns[0]],
                log_odds: lead(&pair.terms, cell),
            });
        }
        for bag in &self.bags {
            let (words, size) = bag.words_of(fields[bag.field], row);
            for (column, value) in words {
                let mut scores = vec![0.0; self.classes()];
                bag.add(&[(column, value)], size, &mut scores);
                reasons.push(Reason {
                    evidence: Evidence::Word { field: bag.field, column },
                    value,
                    log_odds: lead(&scores, 0),
                });
            }
        }
        (lead(&self.intercepts, 0), reasons)
    }

    /// What some terms add to the log-odds of each class against the others, from the intercepts.
    fn shifts(&self, terms: &[f64]) -> Vec<f64> {
        let scores: Vec<f64> =
            terms.iter().zip(&self.intercepts).map(|(term, intercept)| term + intercept).collect();
        let (mut before, mut after) = (Vec::new(), Vec::new());
        log_sum_exp_of_others(&self.intercepts, &mut before);
        log_sum_exp_of_others(&scores, &mut after);
        (0..terms.len())
            .map(
                |class| {
                    if terms.len() > 1 {
                        terms[class] - (after[class] - before[class])
                    } else {
                        0.0
                    }
                },
            )
            .collect()
    }

    /// Visits each value of a column, and each word in a bag of middling size, with what it adds to
    /// the log-odds of each class.
    pub fn for_each_clue(&self, mut visit: impl FnMut(Evidence, f64, &[f64])) {
        const MIDDLING_SIZE: f64 = 16.0;
        for table in &self.columns {
            for (span, _, shifts) in self.ranges(table) {
                let value = match span {
                    Span::Between(below, top) => {
                        if top.is_finite() {
                            top
                        } else {
                            below.next_up()
                        }
                    }
                    Span::Category(code) => code,
                    Span::Present(is_present) => u8::from(is_present).into(),
                    Span::Missing | Span::Other => f64::NAN,
                };
                visit(
                    Evidence::Spans(vec![ColumnSpan { column: table.column, span }]),
                    value,
                    &shifts,
                );
            }
        }
        for bag in &self.bags {
            for column in (0..bag.counts.len()).filter(|&column| !bag.counts[column].is_empty()) {
                let mut scores = vec![0.0; self.classes()];
                bag.add(&[(column, 1.0)], MIDDLING_SIZE, &mut scores);
                visit(Evidence::Word { field: bag.field, column }, 1.0, &self.shifts(&scores));
            }
        }
    }

    /// A number in about twelve ranges, or each other value: its span, its share and its shifts.
    fn ranges(&self, table: &ColumnTable) -> Vec<(Span, f64, Vec<f64>)> {
        let level = matches!(table.coding, Coding::Cuts(_)).then_some(1);
        let codes: Vec<u16> = (0..table.coding.codes() as u16).collect();
        let ranges = codes
            .chunk_by(|&a, &b| {
                level.is_some()
                    && table.groups[1][usize::from(a)] == table.groups[1][usize::from(b)]
            })
            .map(|codes| {
                let share: f64 = codes.iter().map(|&code| table.shares[usize::from(code)]).sum();
                let mean = |class| {
                    codes
                        .iter()
                        .map(|&code| {
                            table.shares[usize::from(code)]
                                * table.terms[usize::from(code) * self.classes() + class]
                        })
                        .sum::<f64>()
                        / share
                };
                (
                    table.span(codes[0], level),
                    share,
                    self.shifts(&(0..self.classes()).map(mean).collect::<Vec<_>>()),
                )
            });
        ranges.filter(|&(_, share, _)| share > 0.0).collect()
    }

    /// The columns that move any score, the most important first. `name` takes a column, and a span
    /// of it to put in words.
    pub fn effects(&self, name: impl Fn(usize, Option<Span>) -> String) -> Vec<Effect> {
        let effect = |table: &ColumnTable| {
            let ranges = self.ranges(table);
            let size = |(_, share, shifts): &(Span, f64, Vec<f64>)| {
                share * shifts.iter().map(|shift| shift.abs()).sum::<f64>()
            };
            Effect {
                column: table.column,
                name: name(table.column, None),
                importance: ranges.iter().map(size).sum::<f64>() / self.classes() as f64,
                values: ranges.iter().map(|range| name(table.column, Some(range.0))).collect(),
                shares: ranges.iter().map(|range| range.1).collect(),
                log_odds: ranges.into_iter().map(|range| range.2).collect(),
            }
        };
        let mut effects: Vec<Effect> =
            self.columns.iter().map(effect).filter(|effect| effect.importance > 1e-6).collect();
        effects.sort_by(|a, b| b.importance.total_cmp(&a.importance));
        effects
    }
}
