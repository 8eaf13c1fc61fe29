//! Makes a family of a formula for bags of words.

use std::{
    borrow::Cow,
    fmt::Debug,
    marker::PhantomData,
    panic::{RefUnwindSafe, UnwindSafe},
};

use super::{
    linear::{self, LARGEST_COUNT, LinearScorer},
    thin::{Reading, ThinScorer, ThinTable},
};
use crate::{
    engine::{
        ByClass, Domain, Engine, Fault, HeldOutRows, HeldOutScorer, LabelledRows, Role, Scorer,
        Scratch, Source, Stored, Suspect,
    },
    math::{
        lanes::Lanes,
        subtract::{SLACK, precise_remainder, remainder},
        sums::add,
        term::{Smoother, Term},
        weights::Weights,
    },
    rows::Precision,
    statistics::Sums,
};

/// The largest count in a tally: sums over its classes and columns stay finite.
const LARGEST_SUM: f64 = 1e290;

/// Whose words a class is judged by.
#[derive(PartialEq)]
pub enum Whose {
    Own,
    /// Priors are then uniform by default.
    Others,
}

/// What one occurrence of a word adds to a score.
pub trait BagFormula:
    Stored + Clone + Debug + Default + PartialEq + Send + Sync + RefUnwindSafe + UnwindSafe + 'static
{
    const FAMILY: &'static str;
    const COUNTS: Whose;

    /// What all words of a class share.
    fn denominator(smoother: &Smoother, total: f64, words: usize) -> Term;

    /// A part for the count plus a part for the denominator.
    fn term(smoother: &Smoother, count: f64, denominator: Term) -> Term;
}

impl<B: BagFormula> Domain for B {
    fn objection(&self, _column: usize, value: f64) -> Option<&'static str> {
        linear::is_invalid(value).then_some("a finite count of at least 0")
    }
}

impl<B: BagFormula> Engine for B {
    const NAME: &'static str = B::FAMILY;
    const UNIFORM_PRIORS: bool = matches!(B::COUNTS, Whose::Others);
    type Stats = Sums;

    fn role(&self, _column: usize) -> Role {
        Role::Count(0)
    }

    fn empty(&self, classes: usize, width: usize) -> Sums {
        Sums::new(classes, width)
    }

    fn observe(&self, stats: &mut Sums, batch: LabelledRows) -> Suspect {
        linear::count(stats, batch)
    }

    fn verify(&self, stats: &Sums, weights: &[f64], width: usize) -> Result<(), Fault> {
        stats.verify(weights, width, |observed| if observed > 0.0 { LARGEST_SUM } else { 0.0 })
    }

    fn compile(&self, source: Source<Sums>) -> Box<dyn Scorer> {
        if source.stats.is_thin() {
            Box::new(compile_thin::<B>(&source))
        } else {
            Box::new(BagFamily::<B>::new(source).compile())
        }
    }

    fn leave_one_out<'a>(
        &self,
        source: Source<'a, Sums>,
        HeldOutRows { weights, borderline }: HeldOutRows<'a>,
    ) -> Option<Box<dyn HeldOutScorer + 'a>> {
        // A column that only one row has a value in would stop being a word without that row.
        let heaviest =
            weights.map_or(1.0, |weights| f64::from(weights.iter().copied().fold(0.0, f32::max)));
        let hangs_on_one_row = |column| {
            (f64::MIN_POSITIVE..=heaviest * (1.0 + SLACK)).contains(&observed(&source, column))
        };
        if source.stats.missing.is_some() && (0..source.width).any(hangs_on_one_row) {
            return None;
        }
        Some(Box::new(BagFamily::<B> { borderline, ..BagFamily::new(source) }))
    }
}

/// The classes before plus the classes after: the total minus a large class would cancel.
fn counts_of_others(own: &ByClass<f64>) -> ByClass<f64> {
    let zeros = vec![0.0; own.first().map_or(0, Vec::len)];
    let mut before = zeros.clone();
    let mut after = zeros;
    let mut outside = Vec::with_capacity(own.len());
    for own in own {
        outside.push(before.clone());
        add(&mut before, own);
    }
    for (outside, own) in outside.iter_mut().zip(own).rev() {
        add(outside, &after);
        add(&mut after, own);
    }
    outside
}

struct Occurrences;

impl Reading for Occurrences {
    fn amounts(&self, value: f64, _precision: Precision) -> [f64; 2] {
        [linear::clean(value), 0.0]
    }

    fn is_invalid(&self, value: f64) -> bool {
        linear::is_invalid(value)
    }

    fn telling_value(&self) -> f64 {
        1.0
    }
}

fn compile_thin<B: BagFormula>(source: &Source<Sums>) -> impl Scorer + use<B> {
    let smoother = Smoother::new(source.smoothing.alpha, source.width);
    let table = &source.stats.counts;
    let is_word: Vec<bool> = (0..source.width).map(|column| source.keeps(column)).collect();
    let total = |class| table.pairs(class).filter(|pair| is_word[pair.0]).map(|pair| pair.1).sum();
    let mut totals: ByClass<f64> = (0..source.classes()).map(|class| vec![total(class)]).collect();
    if B::COUNTS == Whose::Others {
        totals = counts_of_others(&totals);
    }
    let counts = table.by_column();
    let in_all: Vec<f64> =
        (0..source.width).map(|word| counts.column(word).iter().map(|pair| pair.1).sum()).collect();
    let of_count = |word: usize, own: f64| {
        let count = if B::COUNTS == Whose::Own { own } else { remainder(in_all[word], own) };
        B::term(&smoother, count, Term::NEUTRAL)
    };
    let words = is_word.iter().filter(|&&is_word| is_word).count();
    let of_class = |total: &Vec<f64>| {
        let denominator = B::denominator(&smoother, total[0], words);
        B::term(&smoother, 1.0, denominator) - B::term(&smoother, 1.0, Term::NEUTRAL)
    };
    let occurrence = ThinTable::new(
        totals.iter().map(of_class).collect(),
        (0..source.width).map(|word| of_count(word, 0.0)).collect(),
        &counts,
        |word, _, own| of_count(word, own) - of_count(word, 0.0),
    );
    let lanes = Lanes { classes: source.classes(), has_zeros: smoother.has_zeros() };
    ThinScorer::new(lanes, Occurrences, is_word, occurrence, None)
}

/// The smoothed word distribution that each class is judged by.
struct BagFamily<'a, B> {
    counts: Cow<'a, ByClass<f64>>,
    totals: Vec<f64>,
    /// Whether each column is a word: kept, and not missing in every row.
    is_word: Vec<bool>,
    words: usize,
    alpha: f64,
    smoother: Smoother,
    borderline: Option<&'a [bool]>,
    formula: PhantomData<B>,
}

fn observed(source: &Source<Sums>, column: usize) -> f64 {
    source
        .weights
        .iter()
        .enumerate()
        .map(|(class, &weight)| source.stats.observed(class, column, weight))
        .sum()
}

impl<'a, B: BagFormula> BagFamily<'a, B> {
    fn new(source: Source<'a, Sums>) -> Self {
        let is_complete = source.stats.missing.is_none();
        let is_word =
            |column| source.keeps(column) && (is_complete || observed(&source, column) > 0.0);
        let is_word: Vec<bool> = (0..source.width).map(is_word).collect();
        let own = source.stats.counts.full();
        let counts = if B::COUNTS == Whose::Own { own } else { Cow::Owned(counts_of_others(&own)) };
        let total = |counts: &Vec<f64>| {
            counts
                .iter()
                .zip(&is_word)
                .map(|(&count, &is_word)| if is_word { count } else { 0.0 })
                .sum()
        };
        Self {
            totals: counts.iter().map(total).collect(),
            words: is_word.iter().filter(|&&is_word| is_word).count(),
            alpha: source.smoothing.alpha,
            smoother: Smoother::new(source.smoothing.alpha, source.classes() * source.width),
            counts,
            is_word,
            borderline: None,
            formula: PhantomData,
        }
    }

    fn compile(self) -> LinearScorer {
        let lanes = self.lanes();
        let totals: Vec<Term> = self
            .totals
            .iter()
            .map(|&total| B::denominator(&self.smoother, total, self.words))
            .collect();
        let mut weights = Weights::new(self.is_word.len(), lanes.used());
        let mut row = vec![0.0; lanes.stride()];
        for column in (0..self.is_word.len()).filter(|&column| self.is_word[column]) {
            for (class, (counts, &total)) in self.counts.iter().zip(&totals).enumerate() {
                lanes.set(&mut row, class, B::term(&self.smoother, counts[column], total));
            }
            weights.set_row(column, &row);
        }
        LinearScorer { lanes, weights, is_word: self.is_word }
    }

    /// One class's score for a row, with `weight` times the row taken out of its counts.
    fn score_without(
        &self,
        class: usize,
        words: &[(usize, f64)],
        dropped: &[usize],
        weight: f64,
    ) -> Option<Term> {
        let counts = &self.counts[class];
        let length: f64 = words.iter().map(|&(_, value)| value).sum();
        let gone = weight * length + dropped.iter().map(|&column| counts[column]).sum::<f64>();
        let vocabulary = self.words - dropped.len();
        let total = precise_remainder(self.totals[class], gone, self.alpha * vocabulary as f64)?;
        let denominator = B::denominator(&self.smoother, total, vocabulary);
        let mut score = Term::NEUTRAL;
        for &(column, value) in words {
            let count = precise_remainder(counts[column], weight * value, self.alpha)?;
            score += B::term(&self.smoother, count, denominator) * value;
        }
        (length < LARGEST_COUNT).then_some(score)
    }
}

impl<B: BagFormula> HeldOutScorer for BagFamily<'_, B> {
    fn lanes(&self) -> Lanes {
        Lanes { classes: self.counts.len(), has_zeros: self.smoother.has_zeros() }
    }

    fn score(
        &self,
        batch: LabelledRows,
        _scratch: &mut Scratch,
        scores: &mut [f64],
        inexact: &mut Vec<usize>,
    ) {
        let lanes = self.lanes();
        let mut words = Vec::new();
        let mut dropped = Vec::new();
        for (row, scores) in scores.chunks_exact_mut(lanes.stride()).enumerate() {
            words.clear();
            dropped.clear();
            batch.matrix.for_each_in_row(row, |column, value| {
                if value > 0.0 && self.is_word[column] {
                    match self.borderline {
                        Some(borderline) if borderline[column] => dropped.push(column),
                        _ => words.push((column, value)),
                    }
                }
            });
            let own = batch.classes[row] as usize;
            let scored = (0..lanes.classes).try_for_each(|class| {
                let weight = if (class == own) == (B::COUNTS == Whose::Own) {
                    batch.weight(row)
                } else {
                    0.0
                };
                self.score_without(class, &words, &dropped, weight)
                    .map(|score| lanes.set(scores, class, score))
            });
            if scored.is_none() {
                inexact.push(row);
            }
        }
    }
}
