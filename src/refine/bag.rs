//! The terms of a bag of words: its multinomial score at two smoothings, each as it is, over the
//! root of the bag's size, and over its size. Corrections of single words go over the root too.

use rayon::prelude::*;

use super::sample::{Examples, SampleRow};
use crate::{
    engine::Role, fields::FieldRows, math::subtract::remainder, rows::Matrix,
    statistics::CountTable, words::Documents,
};

const ALPHAS: [f64; 2] = [1.0, 0.1];
pub const TERMS: usize = 6;
/// Larger counts are cut to this, so that every score fits an `f32`.
const LARGEST_COUNT: f64 = 1e12;

/// For each row of a sample: each term's score of each class.
pub type BagTerms = Vec<f32>;

/// A class that has a word, its count of that word, and the word's correction for it.
pub type Holder = (u32, f64, f32);

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct Bag {
    pub field: usize,
    /// If set, a value above this counts as 1 and any other as 0.
    pub threshold: Option<f64>,
    /// For each column, the classes that have it. Any other column is left out.
    pub counts: Vec<Vec<Holder>>,
    /// All counts of each class.
    pub totals: Vec<f64>,
    /// The columns that some class has.
    pub words: usize,
    pub weights: [f64; TERMS],
}

/// What the score at one smoothing is divided by, for each of its three terms.
fn divisors(size: f64) -> [f64; 3] {
    [1.0, size.max(1.0).sqrt(), size.max(1.0)]
}

impl Bag {
    /// A bag for each text, each group of counts, and the presence of very many columns.
    pub fn count_all(examples: &Examples, mean_weight: f64) -> Vec<Self> {
        let mut bags = Vec::new();
        for (field, FieldRows { matrix, field: own }) in examples.fields.iter().enumerate() {
            let family = &own.tally;
            let words = own.word_rule();
            let is_all_words = words.is_some() || field > 0;
            let role = |column: usize| match family.role(column) {
                role @ Role::Presence(_)
                    if is_all_words || matrix.width() > super::sample::MOST_COLUMNS =>
                {
                    Some(role)
                }
                role @ Role::Count(_) => Some(role),
                _ => is_all_words.then_some(Role::Count(0)),
            };
            let mut kinds = Vec::new();
            for role in (0..matrix.width()).filter_map(role) {
                kinds.extend(Some(role).filter(|role| !kinds.contains(role)));
            }
            for kind in kinds {
                let mut kept = words.map_or_else(
                    || vec![true; matrix.width()],
                    |rule| {
                        let mut documents = Documents(vec![0; matrix.width()]);
                        examples
                            .rows
                            .iter()
                            .for_each(|&row| documents.add_rows(matrix.slice(row..row + 1), None));
                        documents.kept(rule)
                    },
                );
                kept.iter_mut()
                    .enumerate()
                    .for_each(|(column, kept)| *kept &= role(column) == Some(kind));
                let threshold =
                    if let Role::Presence(threshold) = kind { Some(threshold) } else { None };
                bags.push(Self::count(examples, field, threshold, &kept, mean_weight));
            }
        }
        bags
    }

    fn count(
        examples: &Examples,
        field: usize,
        threshold: Option<f64>,
        kept: &[bool],
        mean_weight: f64,
    ) -> Self {
        let mut bag = Self {
            field,
            threshold,
            counts: Vec::new(),
            totals: Vec::new(),
            words: 0,
            weights: [0.0; TERMS],
        };
        let (matrix, mut rows) = (examples.fields[field].matrix, examples.rows.to_vec());
        let (mut table, mut entries) = (CountTable::new(examples.classes, kept.len()), Vec::new());
        rows.sort_by_key(|&row| examples.row_classes[row]);
        for rows in rows
            .chunk_by(|&a, &b| examples.row_classes[a] == examples.row_classes[b])
            .flat_map(|rows| rows.chunks(1 << 10))
        {
            for &row in rows {
                let weight = f64::from((examples.weight(row) / mean_weight) as f32);
                bag.for_each_amount(matrix, row, |column, amount| {
                    entries.extend(kept[column].then_some((column, weight * amount)))
                });
            }
            table.add_pairs(examples.row_classes[rows[0]] as usize, entries.drain(..));
        }
        let by_column = table.by_column();
        let holders =
            |column| by_column.column(column).iter().map(|&(class, count)| (class, count, 0.0));
        bag.counts = (0..kept.len()).map(|column| holders(column).collect()).collect();
        bag.totals = (0..examples.classes)
            .map(|class| table.pairs(class).map(|(_, count)| count).sum())
            .collect();
        bag.words = bag.counts.iter().filter(|counts| !counts.is_empty()).count();
        bag
    }

    fn for_each_amount(&self, matrix: Matrix, row: usize, mut visit: impl FnMut(usize, f64)) {
        let cut = self.threshold.map(|threshold| matrix.precision.round(threshold));
        matrix.for_each_in_row(row, |column, value| match cut {
            // Under a negative threshold the zeros are present, and it is absence that is rare.
            Some(cut) if (cut >= 0.0 && value > cut) || (cut < 0.0 && value <= cut) => {
                visit(column, 1.0)
            }
            None if value > 0.0 => visit(column, value.min(LARGEST_COUNT)),
            _ => {}
        });
    }

    /// The known words of a row with their amounts, and the sum of those.
    pub fn words_of(&self, matrix: Matrix, row: usize) -> (Vec<(usize, f64)>, f64) {
        let mut words = Vec::new();
        self.for_each_amount(matrix, row, |column, amount| {
            words.extend((!self.counts[column].is_empty()).then_some((column, amount)))
        });
        let size = words.iter().map(|&(_, amount)| amount).sum();
        (words, size)
    }

    /// ln P(word | class) = ln(1 + count / α) + this, which is all there is for a count of 0.
    fn of_unseen(&self, total: f64, alpha: f64) -> f64 {
        -(total / alpha + self.words.max(1) as f64).ln()
    }

    /// The terms of each row, by the counts without that row.
    pub fn terms_without_each(&self, matrix: Matrix, rows: &[SampleRow]) -> BagTerms {
        let classes = self.totals.len();
        let mut all = vec![0.0; rows.len() * TERMS * classes];
        all.par_chunks_mut(TERMS * classes).zip(rows).for_each(|(terms, row)| {
            let ((mut words, whole), weight) =
                (self.words_of(matrix, row.index), f64::from(row.weight));
            let left = |&(class, count, _): &Holder, amount: f64| {
                if class as usize == row.class { remainder(count, weight * amount) } else { count }
            };
            words.retain(|&(word, amount)| {
                self.counts[word].iter().any(|pair| left(pair, amount) > 0.0)
            });
            let size: f64 = words.iter().map(|&(_, amount)| amount).sum();
            for (alpha, terms) in ALPHAS.into_iter().zip(terms.chunks_mut(3 * classes)) {
                let unseen = |(class, &total): (u32, &f64)| {
                    size * self.of_unseen(left(&(class, total, 0.0), whole), alpha)
                };
                let mut scores: Vec<f64> = (0..).zip(&self.totals).map(unseen).collect();
                for &(word, amount) in &words {
                    self.counts[word].iter().for_each(|pair| {
                        scores[pair.0 as usize] += amount * (1.0 + left(pair, amount) / alpha).ln()
                    });
                }
                let mean = scores.iter().sum::<f64>() / classes as f64;
                for (divisor, terms) in divisors(size).into_iter().zip(terms.chunks_mut(classes)) {
                    terms
                        .iter_mut()
                        .zip(&scores)
                        .for_each(|(term, score)| *term = ((score - mean) / divisor) as f32);
                }
            }
        });
        all
    }

    /// What a word's corrections are multiplied by in a bag of this size.
    pub fn share(amount: f64, size: f64) -> f64 {
        amount / divisors(size)[1]
    }

    pub fn is_used(&self) -> bool {
        self.weights.iter().any(|&weight| weight > 0.0)
            || self.counts.iter().flatten().any(|holder| holder.2 != 0.0)
    }

    /// Adds what some words, with their amounts, give each class in a bag of this size.
    pub fn add(&self, words: &[(usize, f64)], size: f64, scores: &mut [f64]) {
        for &(word, amount) in words {
            let share = Self::share(amount, size);
            self.counts[word].iter().for_each(|&(class, _, correction)| {
                scores[class as usize] += share * f64::from(correction)
            });
        }
        let amount: f64 = words.iter().map(|&(_, amount)| amount).sum();
        for (alpha, weights) in ALPHAS.into_iter().zip(self.weights.chunks(3)) {
            let weight: f64 =
                weights.iter().zip(divisors(size)).map(|(weight, divisor)| weight / divisor).sum();
            if weight == 0.0 || words.is_empty() {
                continue;
            }
            for &(word, amount) in words {
                self.counts[word].iter().for_each(|&(class, count, _)| {
                    scores[class as usize] += weight * amount * (1.0 + count / alpha).ln()
                });
            }
            scores.iter_mut().zip(&self.totals).for_each(|(score, &total)| {
                *score += weight * amount * self.of_unseen(total, alpha)
            });
        }
    }
}
