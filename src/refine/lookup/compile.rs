//! From counts, weights and corrections to look-up tables.

use std::collections::BTreeMap;

use super::{ColumnTable, Crossing, Tables, WordTable};
use crate::{
    fields::Field,
    math::mdl,
    refine::{
        coding::{CodedColumn, Coding, Side, cell_count, cell_of, groups_of},
        evidence::{
            ALPHAS, LARGEST_COUNT, is_robinson, of_any_word, of_count, per_count, rarity,
            robinson_terms,
        },
        examples::threshold,
        learned::{BagTerm, Learned, TableTerm},
    },
};

/// The sum of all terms of some columns, in the finest groups that any of them has.
struct SummedTerms {
    sides: Vec<Side>,
    terms: Vec<f64>,
    /// The weight of the rows in each cell.
    weights: Vec<f64>,
}

fn add(sums: &mut [f64], times: f64, terms: &[f64]) {
    for (sum, term) in sums.iter_mut().zip(terms) {
        *sum += times * term;
    }
}

/// For each cell of a table with the `fine` sides, the cell that holds it under the `coarse` ones.
fn holding_cells(columns: &[CodedColumn], fine: &[Side], coarse: &[Side]) -> Vec<usize> {
    let members: Vec<Vec<usize>> =
        fine.iter().map(|side| columns[side.column].members(side.level)).collect();
    let holder = |cell: usize| {
        let groups = groups_of(columns, fine, cell);
        cell_of(columns, coarse, |column| {
            let at = fine.partition_point(|side| side.column < column);
            members[at][groups[at]]
        })
    };
    (0..cell_count(columns, fine)).map(holder).collect()
}

impl Learned {
    pub fn compile(&self, fields: &[Field], log_priors: Vec<f64>) -> Tables {
        let class_weights = fields[0].tally.weights();
        let total: f64 = class_weights.iter().sum();
        let per_count: Vec<f64> = class_weights
            .iter()
            .map(|weight| per_count(weight / total, self.classes(), self.row_weight))
            .collect();
        let mut by_columns: BTreeMap<Vec<usize>, Vec<&TableTerm>> = BTreeMap::new();
        for table in &self.tables {
            by_columns
                .entry(table.sides.iter().map(|side| side.column).collect())
                .or_default()
                .push(table);
        }
        let single = |(column, _): (usize, _)| {
            self.single(column, &by_columns.remove(&vec![column]).unwrap_or_default(), &per_count)
        };
        let mut tables = Tables {
            intercepts: log_priors
                .iter()
                .zip(&self.intercepts)
                .map(|(prior, own)| prior + f64::from(own.value))
                .collect(),
            columns: self.columns.clone(),
            singles: self.columns.iter().enumerate().map(single).collect(),
            crossings: Vec::new(),
            words: self
                .bags
                .iter()
                .flat_map(|bag| self.word_tables(bag, &fields[bag.field]))
                .chain(self.fixed_words.iter().cloned())
                .collect(),
            usual_cells: self.usual_cells,
            log_priors,
        };
        for terms in by_columns.into_values() {
            let finest = terms
                .iter()
                .max_by_key(|table| table.squares.len())
                .map(|table| table.sides.clone());
            let mut sides = finest.unwrap_or_default();
            for (side, own) in terms.iter().flat_map(|table| table.sides.iter().enumerate()) {
                sides[side].level = sides[side].level.max(own.level);
            }
            tables.add_crossing(self.sum(sides, &terms, &per_count));
        }
        tables.centre_singles();
        tables
    }

    fn sum(&self, sides: Vec<Side>, tables: &[&TableTerm], per_count: &[f64]) -> SummedTerms {
        let classes = self.classes();
        let cells = cell_count(&self.columns, &sides);
        let mut sum =
            SummedTerms { sides, terms: vec![0.0; cells * classes], weights: vec![0.0; cells] };
        let finest = tables.iter().map(|table| table.squares.len()).max();
        for table in tables {
            let weight = f64::from(table.weight.value);
            let mut terms = evidence(&table.counts, per_count);
            for (term, &correction) in terms.iter_mut().zip(&table.corrections) {
                *term = weight * *term + f64::from(correction);
            }
            for (cell, own) in
                holding_cells(&self.columns, &sum.sides, &table.sides).into_iter().enumerate()
            {
                add(&mut sum.terms[cell * classes..][..classes], 1.0, &terms[own * classes..]);
                if Some(table.squares.len()) == finest {
                    sum.weights[cell] = table.counts[own * classes..][..classes].iter().sum();
                }
            }
        }
        sum
    }

    fn single(&self, column: usize, tables: &[&TableTerm], per_count: &[f64]) -> ColumnTable {
        let coded = &self.columns[column];
        let SummedTerms { terms, weights, .. } =
            self.sum(vec![Side { column, level: coded.finest() }], tables, per_count);
        let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let finest = tables.iter().find(|table| table.sides[0].level == coded.finest());
        let alone = finest.map_or_else(
            || vec![0.0; terms.len()],
            |table| self.alone(&coded.coding, &table.counts),
        );
        ColumnTable { shares: weights.iter().map(|weight| weight / total).collect(), terms, alone }
    }

    /// ln P(code | class) with α = 1, where a number is in the bins that the classes bear out. A gap says nothing.
    fn alone(&self, coding: &Coding, counts: &[f64]) -> Vec<f64> {
        let classes = self.classes();
        let counts: Vec<f64> =
            counts[..coding.gap() * classes].iter().map(|count| count / self.row_weight).collect();
        let mut ends = match coding {
            Coding::Cuts(_) => mdl::cuts(&counts, classes),
            _ => (1..coding.gap()).collect(),
        };
        ends.push(coding.gap());
        let sums = |codes: std::ops::Range<usize>, start: f64| {
            let mut sums = vec![start; classes];
            for cell in counts[codes.start * classes..codes.end * classes].chunks(classes) {
                add(&mut sums, 1.0, cell);
            }
            sums
        };
        let totals = sums(0..coding.gap(), ends.len() as f64);
        let mut alone = Vec::new();
        for end in ends {
            let codes = alone.len() / classes..end;
            let of_bin: Vec<f64> = sums(codes.clone(), 1.0)
                .iter()
                .zip(&totals)
                .map(|(own, total)| (own / total).ln())
                .collect();
            alone.extend(of_bin.repeat(codes.len()));
        }
        alone.resize(coding.codes() * classes, 0.0);
        alone
    }

    /// One table for the weighted counts, and one for the corrections.
    fn word_tables(&self, bag: &BagTerm, field: &Field) -> [WordTable; 2] {
        let mut counts = field.tally.sums().expect("a bag's field has sums").counts.by_column();
        for (_, count) in &mut counts.entries {
            *count = (*count / self.row_weight).min(LARGEST_COUNT);
        }
        let class_rows: Vec<f64> =
            field.tally.weights().iter().map(|weight| weight / self.row_weight).collect();
        let kept = field.kept();
        let is_used = |word: usize| {
            !counts.column(word).is_empty() && kept.as_ref().is_none_or(|kept| kept[word])
        };
        let mut counted = WordTable {
            field: bag.field,
            threshold: threshold(field, 0),
            masses: (0..field.tally.width()).map(|word| u8::from(is_used(word)).into()).collect(),
            terms: counts,
            common: vec![0.0; self.classes()],
            power: 0.5,
        };
        let mut corrected = counted.clone();
        corrected.make_corrections(&bag.corrections, class_rows.iter().sum());
        let weights = bag.weights.map(|weight| f64::from(weight.value));
        if is_robinson(field) {
            counted.make_robinson(weights[0], &class_rows)
        } else {
            counted.make_multinomial(weights)
        }
        [counted, corrected]
    }
}

/// Each of these takes a table whose terms are counts, in rows.
impl WordTable {
    fn terms_of(&mut self, word: usize) -> &mut [(u32, f64)] {
        &mut self.terms.entries[self.terms.starts[word]..self.terms.starts[word + 1]]
    }

    fn make_corrections(&mut self, corrections: &[f32], rows: f64) {
        self.threshold = self.threshold.or(Some(0.0));
        let mut corrections = corrections.iter();
        for word in 0..self.masses.len() {
            let rarity = rarity(self.terms_of(word).iter().map(|&(_, count)| count).sum(), rows);
            self.masses[word] *= rarity * rarity;
            for ((_, term), correction) in self.terms_of(word).iter_mut().zip(&mut corrections) {
                *term = (rarity * correction).into();
            }
        }
    }

    fn make_multinomial(&mut self, weights: [f64; 2]) {
        let weighted =
            |term: &dyn Fn(f64) -> f64| weights[0] * term(ALPHAS[0]) + weights[1] * term(ALPHAS[1]);
        let known_words = self.terms.starts.windows(2).filter(|ends| ends[0] < ends[1]).count();
        for (class, term) in &mut self.terms.entries {
            self.common[*class as usize] += *term;
            *term = weighted(&|alpha| of_count(*term, alpha).into());
        }
        for total in &mut self.common {
            *total = weighted(&|alpha| of_any_word(*total, known_words, alpha));
        }
    }

    fn make_robinson(&mut self, weight: f64, class_rows: &[f64]) {
        self.power = 1.0;
        let mut terms = vec![0.0; class_rows.len()];
        for word in 0..self.masses.len() {
            terms.fill(0.0);
            for &(class, count) in self.terms.column(word) {
                terms[class as usize] = count;
            }
            if !robinson_terms(&mut terms, class_rows) {
                self.masses[word] = 0.0;
            }
            for (class, term) in self.terms_of(word) {
                *term = weight * terms[*class as usize];
            }
        }
    }
}

fn evidence(counts: &[f64], per_count: &[f64]) -> Vec<f64> {
    counts
        .iter()
        .zip(per_count.iter().cycle())
        .map(|(count, factor)| (count * factor).ln_1p())
        .collect()
}

impl Tables {
    /// What a crossing says of one column alone moves to that column. No score changes, and each
    /// table then shows its own part. Only a gap that training never met is taken for an average
    /// value from then on.
    fn add_crossing(&mut self, SummedTerms { sides, mut terms, weights }: SummedTerms) {
        let classes = self.classes();
        let groups: Vec<_> =
            (0..weights.len()).map(|cell| groups_of(&self.columns, &sides, cell)).collect();
        for (at, side) in sides.iter().enumerate() {
            let column = &self.columns[side.column];
            let mut totals = vec![0.0; column.groups(side.level)];
            let mut means = vec![0.0; totals.len() * classes];
            for ((groups, &weight), cell) in groups.iter().zip(&weights).zip(terms.chunks(classes))
            {
                totals[groups[at]] += weight;
                add(&mut means[groups[at] * classes..][..classes], weight, cell);
            }
            for (index, mean) in means.iter_mut().enumerate() {
                *mean /= totals[index / classes].max(f64::MIN_POSITIVE);
            }
            for (groups, cell) in groups.iter().zip(terms.chunks_mut(classes)) {
                add(cell, -1.0, &means[groups[at] * classes..]);
            }
            for (code, cell) in self.singles[side.column].terms.chunks_mut(classes).enumerate() {
                add(cell, 1.0, &means[column.group(side.level, code) * classes..]);
            }
        }
        for (groups, cell) in groups.iter().zip(terms.chunks_mut(classes)) {
            let is_new_gap = |(side, &group): (&Side, &usize)| {
                group + 1 == side.groups(&self.columns)
                    && self.singles[side.column].shares.last() == Some(&0.0)
            };
            if sides.iter().zip(groups).any(is_new_gap) {
                cell.fill(0.0);
            }
        }
        self.crossings.push(Crossing { sides, terms });
    }

    /// What a column says of every row moves to the intercepts.
    fn centre_singles(&mut self) {
        let classes = self.classes();
        for single in &mut self.singles {
            let mut mean = vec![0.0; classes];
            for (cell, &share) in single.terms.chunks(classes).zip(&single.shares) {
                add(&mut mean, share, cell);
            }
            for cell in single.terms.chunks_mut(classes) {
                add(cell, -1.0, &mean);
            }
            if single.shares.last() == Some(&0.0) {
                single.terms[(single.shares.len() - 1) * classes..].fill(0.0);
            }
            add(&mut self.intercepts, 1.0, &mean);
        }
    }
}
