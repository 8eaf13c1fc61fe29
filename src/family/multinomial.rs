//! Multinomial naive Bayes: a row is a bag of words, drawn from its class's distribution.
//!
//! Each occurrence of a word adds ln P(word | c), where
//! P(word | c) = (count + α) / (all counts of c + α · words).

use std::borrow::Cow;

use super::{Distribution, Family, Layout, SingleFamily, complement::Whose};
use crate::{
    kernels::{
        HeldOutRows, HeldOutScorer, Lanes, Scorer, Scratch, Source, Suspect,
        linear::{self, LARGEST_COUNT, LinearScorer},
        pairs::{PairScorer, PairTable, Reading},
        rows::LabelledRows,
    },
    math::{
        counts::{ByClass, CountTable, Sums},
        quadratic::Quadratic,
        smoothing::{Smoother, Term},
        subtract::{SLACK, precise_remainder, remainder},
    },
};

/// The family of [`MultinomialNb`](crate::MultinomialNb).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Multinomial;

impl SingleFamily for Multinomial {}
impl Family for Multinomial {
    fn layout() -> Layout {
        Distribution::Multinomial.into()
    }
}

/// Adds each value, times its row's weight, to the class of that row.
pub fn count(sums: &mut Sums, rows: LabelledRows) -> Suspect {
    linear::count(sums, rows)
}

/// Sums of such counts over all classes and columns stay finite.
pub fn largest_count(observed: f64) -> f64 {
    if observed > 0.0 { 1e290 } else { 0.0 }
}

/// The smoothed distribution of words that each class is judged by.
struct Bags<'a> {
    whose: Whose,
    counts: Cow<'a, ByClass<f64>>,
    totals: Vec<f64>,
    /// Whether each column is a word: kept, and not missing in every row.
    is_word: Vec<bool>,
    words: usize,
    smoother: Smoother,
}

impl<'a> Bags<'a> {
    fn new(whose: Whose, sums: &'a Sums, source: Source) -> Self {
        let is_seen =
            |column| sums.missing.is_none() || sums.observed_in_all(column, source.weights) > 0.0;
        let is_word: Vec<bool> =
            (0..source.width).map(|column| source.keeps(column) && is_seen(column)).collect();
        let counts = whose.counts(sums.counts.full());
        let total = |counts: &Vec<f64>| {
            counts
                .iter()
                .zip(&is_word)
                .map(|(&count, &is_word)| if is_word { count } else { 0.0 })
                .sum()
        };
        Self {
            whose,
            totals: counts.iter().map(total).collect(),
            words: is_word.iter().filter(|&&is_word| is_word).count(),
            smoother: source.smoother(),
            counts,
            is_word,
        }
    }

    fn smoothed_totals(&self) -> Vec<Term> {
        self.totals.iter().map(|&total| self.smoother.total(total, self.words)).collect()
    }

    /// What one occurrence of a word with this count adds, given the smoothed total.
    #[inline(always)]
    fn term(&self, count: f64, total: Term) -> Term {
        (self.smoother.count(count) - total) * self.whose.sign()
    }
}

pub fn compile(whose: Whose, sums: &Sums, source: Source) -> Box<dyn Scorer> {
    if sums.is_sparse() {
        return Box::new(compile_pairs(whose, &sums.counts, source));
    }
    let bags = Bags::new(whose, sums, source);
    let totals = bags.smoothed_totals();
    let term = |class: usize, word: usize| bags.term(bags.counts[class][word], totals[class]);
    Box::new(LinearScorer::new(source.lanes(), &bags.is_word, term))
}

/// The same terms for the counts of a mixed row.
pub fn quadratics(sums: &Sums, source: Source) -> ByClass<Quadratic> {
    let bags = Bags::new(Whose::Own, sums, source);
    let totals = bags.smoothed_totals();
    source.table_of(|class, word| match bags.is_word[word] {
        true => Quadratic::line(0.0, bags.term(bags.counts[class][word], totals[class]).log),
        false => Quadratic::default(),
    })
}

/// The same terms in three parts: the total of a class, the count of a word that the class lacks, and
/// what its own count changes of that.
fn compile_pairs(whose: Whose, table: &CountTable, source: Source) -> PairScorer {
    let smoother = source.smoother();
    let is_word: Vec<bool> = (0..source.width).map(|column| source.keeps(column)).collect();
    let words = is_word.iter().filter(|&&is_word| is_word).count();
    let total = |class| table.pairs(class).filter(|pair| is_word[pair.0]).map(|pair| pair.1).sum();
    let totals: ByClass<f64> = (0..source.classes()).map(|class| vec![total(class)]).collect();
    let of_class = |total: &Vec<f64>| smoother.total(total[0], words) * -whose.sign();

    let counts = table.by_column();
    let in_all: Vec<f64> =
        (0..source.width).map(|word| counts.column(word).iter().map(|pair| pair.1).sum()).collect();
    let of_count = |word: usize, own: f64| {
        let count = if whose == Whose::Own { own } else { remainder(in_all[word], own) };
        smoother.count(count) * whose.sign()
    };
    let occurrence = PairTable::new(
        whose.counts(Cow::Owned(totals)).iter().map(of_class).collect(),
        (0..source.width).map(|word| of_count(word, 0.0)).collect(),
        &counts,
        |word, _, own| of_count(word, own) - of_count(word, 0.0),
    );
    PairScorer::new(source.lanes(), Reading::Occurrences, is_word, occurrence, None)
}

pub fn leave_one_out<'a>(
    whose: Whose,
    sums: &'a Sums,
    source: Source,
    rows: HeldOutRows<'a>,
) -> Option<Box<dyn HeldOutScorer + 'a>> {
    // A column that only one row has a value in would stop being a word without that row.
    let of_one_row = f64::MIN_POSITIVE..=rows.heaviest() * (1.0 + SLACK);
    let hangs_on_one_row =
        |column| of_one_row.contains(&sums.observed_in_all(column, source.weights));
    if sums.missing.is_some() && (0..source.width).any(hangs_on_one_row) {
        return None;
    }
    Some(Box::new(HeldOutBags {
        bags: Bags::new(whose, sums, source),
        alpha: source.smoothing.alpha,
        lanes: source.lanes(),
        borderline: rows.borderline,
    }))
}

struct HeldOutBags<'a> {
    bags: Bags<'a>,
    alpha: f64,
    lanes: Lanes,
    borderline: Option<&'a [bool]>,
}

impl HeldOutBags<'_> {
    /// One class's score for a row, with `weight` times the row taken out of its counts. The `dropped`
    /// words leave the vocabulary with the row.
    fn score(
        &self,
        class: usize,
        words: &[(usize, f64)],
        dropped: &[usize],
        weight: f64,
    ) -> Option<Term> {
        let Self { bags, alpha, .. } = self;
        let counts = &bags.counts[class];
        let length: f64 = words.iter().map(|&(_, value)| value).sum();
        let gone = weight * length + dropped.iter().map(|&column| counts[column]).sum::<f64>();
        let vocabulary = bags.words - dropped.len();
        let total = precise_remainder(bags.totals[class], gone, alpha * vocabulary as f64)?;
        let total = bags.smoother.total(total, vocabulary);
        let mut score = Term::NEUTRAL;
        for &(column, value) in words {
            let count = precise_remainder(counts[column], weight * value, *alpha)?;
            score += bags.term(count, total) * value;
        }
        (length < LARGEST_COUNT).then_some(score)
    }
}

impl HeldOutScorer for HeldOutBags<'_> {
    fn lanes(&self) -> Lanes {
        self.lanes
    }

    fn score_without(
        &self,
        batch: LabelledRows,
        _scratch: &mut Scratch,
        scores: &mut [f64],
        inexact: &mut Vec<usize>,
    ) {
        let mut words = Vec::new();
        let mut dropped = Vec::new();
        for (row, scores) in scores.chunks_exact_mut(self.lanes.stride()).enumerate() {
            words.clear();
            dropped.clear();
            batch.matrix.for_each_in_row(row, |column, value| {
                if value > 0.0 && self.bags.is_word[column] {
                    match self.borderline {
                        Some(borderline) if borderline[column] => dropped.push(column),
                        _ => words.push((column, value)),
                    }
                }
            });
            for class in 0..self.lanes.classes {
                let has_row =
                    (class == batch.classes[row] as usize) == (self.bags.whose == Whose::Own);
                let weight = if has_row { batch.weight(row) } else { 0.0 };
                let Some(score) = self.score(class, &words, &dropped, weight) else {
                    inexact.push(row);
                    break;
                };
                self.lanes.set(scores, class, score);
            }
        }
    }
}
