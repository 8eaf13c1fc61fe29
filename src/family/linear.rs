//! Counting and scoring of bags of words, whose score is linear in the row.

use std::{borrow::Cow, marker::PhantomData};

use super::{Batch, HeldOutScorer, Scorer, Scratch, Source, Suspect, statistics::Grid, sums::Sums};
use crate::{
    math::{
        subtract::{SLACK, precise_remainder},
        sums::{add_counts, add_missing, any_not_finite, any_sign, positive},
        term::{Lanes, Smoother, Term},
        vectorized,
        weights::Weights,
    },
    rows::{Matrix, Precision, Storage},
};

/// Larger counts in a query are cut to this, so that no score overflows.
const LARGEST_COUNT: f64 = 1e280;

/// Whose words a class is judged by.
pub trait Evidence: Sync + 'static {
    /// 1 if fitting those words speaks for the class, −1 if against.
    const SIGN: f64;

    /// The counts that each class is judged by, given the counts of each.
    fn counts(own: &Grid<f64>) -> Cow<'_, Grid<f64>>;

    /// Whether the counts for `class` include the rows of `row_class`.
    fn includes(class: usize, row_class: usize) -> bool;
}

/// Makes a family of a type that implements [`Evidence`].
macro_rules! bag_family {
    ($family:ty, $name:literal, uniform_priors: $uniform:literal) => {
        const _: () = {
            use super::{
                Batch, Domain, Engine, Family, Fault, HeldOutScorer, Scorer, Source, Suspect,
                linear, sums::Sums,
            };

            impl Family for $family {}

            impl Domain for $family {
                fn objection(&self, _column: usize, value: f64) -> Option<&'static str> {
                    linear::is_invalid(value).then_some("a finite count of at least 0")
                }
            }

            impl Engine for $family {
                const NAME: &'static str = $name;
                const UNIFORM_PRIORS: bool = $uniform;
                type Stats = Sums;

                fn empty(&self, classes: usize, width: usize) -> Sums {
                    Sums::new(classes, width)
                }

                fn observe(&self, stats: &mut Sums, batch: Batch) -> Suspect {
                    linear::count(stats, batch)
                }

                fn verify(&self, stats: &Sums, weights: &[f64], width: usize) -> Result<(), Fault> {
                    stats.verify(weights, width, |observed| {
                        if observed > 0.0 { linear::LARGEST_SUM } else { 0.0 }
                    })
                }

                fn compile(&self, source: Source<Sums>) -> Box<dyn Scorer> {
                    Box::new(linear::Bag::<Self>::new(source).compile())
                }

                fn leave_one_out<'a>(
                    &self,
                    source: Source<'a, Sums>,
                    weights: Option<&[f32]>,
                    fragile: Option<&'a [bool]>,
                ) -> Option<Box<dyn HeldOutScorer + 'a>> {
                    linear::Bag::<Self>::held_out(source, weights, fragile)
                }
            }
        };
    };
}
pub(super) use bag_family;

/// The largest count in a tally: sums over its classes and columns stay finite.
pub const LARGEST_SUM: f64 = 1e290;

pub fn is_invalid(value: f64) -> bool {
    value < 0.0 || value.is_infinite()
}

/// The count that a query's value is scored as.
#[inline(always)]
fn clean(value: f64) -> f64 {
    positive(value).min(LARGEST_COUNT)
}

pub fn count(stats: &mut Sums, batch: Batch) -> Suspect {
    let mut suspect = false;
    if batch.matrix.sparse().is_some() {
        batch.for_each_sparse_row(|class, weight, row| {
            let (counts, mut changed) = (&mut stats.counts[class][..], 0);
            batch.matrix.for_each_in_row(row, |column, value| {
                counts[column] += weight * positive(value);
                changed |= positive(value).to_bits() ^ value.to_bits();
            });
            if changed != 0 {
                suspect |= stats.add_missing_of_row(batch.matrix, row, class, weight, is_invalid);
            }
        });
    } else {
        vectorized!(_ => batch.for_each_dense_row(
            #[inline(always)]
            |class, weight, values| {
                if add_counts(&mut stats.counts[class], values, weight) {
                    add_missing(&mut stats.missing_mut()[class], values, weight);
                    suspect |= values.iter().fold(false, |any, &value| any | (value < 0.0));
                }
            }
        ));
    }
    stats.tidy();
    // An infinity shows in the sums, so the loops above need not look for one. The smaller of the
    // sums and the values is searched.
    let search_sums = || stats.counts.iter().any(|counts| vectorized!(_ => any_not_finite(counts)));
    match batch.matrix.sparse().filter(|csr| csr.columns.len() < stats.counts.len() * csr.width) {
        Some(csr) => suspect || any_not_finite(csr.doubles(&mut Vec::new())),
        None => suspect || search_sums(),
    }
}

/// The smoothed word distribution that each class is judged by.
pub struct Bag<'a, E> {
    counts: Cow<'a, Grid<f64>>,
    totals: Vec<f64>,
    /// Whether each column is a word: kept, and not missing in every row.
    is_word: Vec<bool>,
    words: usize,
    alpha: f64,
    smoother: Smoother,
    fragile: Option<&'a [bool]>,
    evidence: PhantomData<E>,
}

fn observed(source: &Source<Sums>, column: usize) -> f64 {
    source
        .weights
        .iter()
        .enumerate()
        .map(|(class, &weight)| source.stats.observed(class, column, weight))
        .sum()
}

impl<'a, E: Evidence> Bag<'a, E> {
    pub fn new(source: Source<'a, Sums>) -> Self {
        let is_complete = source.stats.missing.is_none();
        let is_word =
            |column| source.keeps(column) && (is_complete || observed(&source, column) > 0.0);
        let is_word: Vec<bool> = (0..source.width).map(is_word).collect();
        let counts = E::counts(&source.stats.counts);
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
            fragile: None,
            evidence: PhantomData,
        }
    }

    pub fn compile(self) -> LinearScorer {
        let lanes = self.lanes();
        let totals: Vec<Term> =
            self.totals.iter().map(|&total| self.smoother.total(total, self.words)).collect();
        let mut weights = Weights::new(self.is_word.len(), lanes.used());
        let mut row = vec![0.0; lanes.stride()];
        for column in (0..self.is_word.len()).filter(|&column| self.is_word[column]) {
            for (class, (counts, &total)) in self.counts.iter().zip(&totals).enumerate() {
                lanes.set(&mut row, class, (self.smoother.count(counts[column]) - total) * E::SIGN);
            }
            weights.set_row(column, &row);
        }
        LinearScorer { lanes, weights, is_word: self.is_word }
    }

    pub fn held_out(
        source: Source<'a, Sums>,
        weights: Option<&[f32]>,
        fragile: Option<&'a [bool]>,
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
        Some(Box::new(Self { fragile, ..Self::new(source) }))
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
        let (mut score, mut length) = (Term::NEUTRAL, 0.0);
        for &(column, value) in words {
            score +=
                self.smoother.count(precise_remainder(counts[column], weight * value, self.alpha)?)
                    * value;
            length += value;
        }
        let gone = weight * length + dropped.iter().map(|&column| counts[column]).sum::<f64>();
        let vocabulary = self.words - dropped.len();
        let total = precise_remainder(self.totals[class], gone, self.alpha * vocabulary as f64)?;
        let score = (score - self.smoother.total(total, vocabulary) * length) * E::SIGN;
        (length < LARGEST_COUNT).then_some(score)
    }
}

impl<E: Evidence> HeldOutScorer for Bag<'_, E> {
    fn lanes(&self) -> Lanes {
        Lanes { classes: self.counts.len(), has_zeros: self.smoother.has_zeros() }
    }

    fn score(
        &self,
        batch: Batch,
        _scratch: &mut Scratch,
        scores: &mut [f64],
        inexact: &mut Vec<usize>,
    ) {
        let lanes = self.lanes();
        let (mut words, mut dropped) = (Vec::new(), Vec::new());
        for (row, scores) in scores.chunks_exact_mut(lanes.stride()).enumerate() {
            words.clear();
            dropped.clear();
            batch.matrix.for_each_in_row(row, |column, value| {
                if value > 0.0 && self.is_word[column] {
                    match self.fragile {
                        Some(fragile) if fragile[column] => dropped.push(column),
                        _ => words.push((column, value)),
                    }
                }
            });
            let own = batch.classes[row] as usize;
            let scored = (0..lanes.classes).try_for_each(|class| {
                let weight = if E::includes(class, own) { batch.weight(row) } else { 0.0 };
                self.score_without(class, &words, &dropped, weight)
                    .map(|score| lanes.set(scores, class, score))
            });
            if scored.is_none() {
                inexact.push(row);
            }
        }
    }
}

pub struct LinearScorer {
    lanes: Lanes,
    weights: Weights,
    is_word: Vec<bool>,
}

impl Scorer for LinearScorer {
    fn lanes(&self) -> Lanes {
        self.lanes
    }

    /// Multiplies first and checks afterwards: a NaN or an infinity shows in the scores.
    fn score(&self, block: Matrix, scratch: &mut Scratch, scores: &mut [f64]) -> Suspect {
        if let (Storage::Double(view), true) = (block.storage, block.is_column_major()) {
            scores.fill(0.0);
            if !self.weights.add_columns(view, scores) && !vectorized!(_ => any_not_finite(scores))
            {
                return false;
            }
        }
        let (stride, mut suspect) = (self.lanes.stride(), false);
        for (rows, tile) in block.tiles() {
            let scores = &mut scores[rows.start * stride..rows.end * stride];
            let multiply = |values: &[f64], scores: &mut [f64]| {
                scores.fill(0.0);
                match tile.sparse() {
                    Some(csr) => self.weights.add_sparse(csr.starts, csr.columns, values, scores),
                    None => self.weights.add_dense(values, tile.upcoming(), scores),
                }
            };
            let values = match tile.sparse() {
                Some(csr) => csr.doubles(&mut scratch.converted),
                None => tile.dense(&mut scratch.converted),
            };
            multiply(values, scores);
            if vectorized!(_ => any_sign(values) || any_not_finite(scores)) {
                suspect |= values.iter().any(|&value| is_invalid(value));
                scratch.cleaned.clear();
                scratch.cleaned.extend(values.iter().map(|&value| clean(value)));
                multiply(&scratch.cleaned, scores);
            }
        }
        suspect
    }

    fn term(&self, class: usize, column: usize, value: f64, _precision: Precision) -> Term {
        self.weights.term(self.lanes, column, class) * clean(value)
    }

    fn telling_values(&self, _class: usize, column: usize) -> Vec<f64> {
        if self.is_word[column] { vec![1.0] } else { Vec::new() }
    }
}
