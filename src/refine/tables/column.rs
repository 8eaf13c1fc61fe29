//! A column as a refined model sees it: a code for each cell, and naive Bayes' counts of the codes.

use std::ops::Range;

use crate::{
    kernels::rows::Precision,
    math::{cuts::Cuts, mdl},
    tally::{ColumnSpan, Span},
};

/// The code of a missing cell, and of a category that the model has not seen.
pub const GAP: u32 = 0;
/// People are shown a number in about so many ranges.
const SHOWN_RANGES: usize = 16;

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "lowercase")
)]
pub enum Coding {
    /// The bins have the codes from 1 on.
    Cuts(Cuts),
    /// Each category with its code, in ascending order of the categories. The commonest have the
    /// lowest codes and a new one gets the next, so no table changes for it.
    Categories(Vec<(f64, u32)>),
    /// Absent is 1, and present above this threshold is 2.
    Presence(f64),
}

impl Coding {
    /// The number of codes, that of a gap included.
    pub fn codes(&self) -> usize {
        1 + match self {
            Self::Cuts(cuts) => cuts.bins(),
            Self::Categories(categories) => categories.len(),
            Self::Presence(_) => 2,
        }
    }

    #[inline(always)]
    pub fn code(&self, value: f64, precision: Precision) -> u32 {
        match self {
            _ if value.is_nan() => GAP,
            Self::Cuts(cuts) => 1 + cuts.find(value) as u32,
            // Most categories are numbered from 0 on, and need no search.
            Self::Categories(categories) => match categories.get(value as u32 as usize) {
                Some(&(known, code)) if known == value => code,
                _ => categories
                    .binary_search_by(|(known, _)| known.total_cmp(&(value + 0.0)))
                    .map_or(GAP, |place| categories[place].1),
            },
            Self::Presence(threshold) => 1 + u32::from(value > precision.round(*threshold)),
        }
    }
}

/// All counts are in usual rows.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct Column {
    /// Its place among the columns of a row.
    pub index: usize,
    pub coding: Coding,
    /// For each code.
    pub rows: Vec<f64>,
    /// For each code, the pool that counts it by class. Bins that the classes do not tell apart share
    /// one. The gap's is 0, and counts nothing.
    pub pools: Vec<u32>,
    /// For each pool and then each class.
    pub counts: Vec<f64>,
    /// All counts of each class.
    pub totals: Vec<f64>,
    /// The share of its evidence that is in the score.
    pub weight: f32,
}

impl Column {
    /// `counts` are for each code and then each class. All its evidence counts.
    pub fn new(index: usize, coding: Coding, counts: &[f64]) -> Self {
        // The plain binned model finds no cut where the classes are many and their rows few.
        let classes = counts.len() / coding.codes();
        Self::with_pools((classes / 4).min(8), index, coding, counts)
    }

    /// A number has the pools of the plain binned model, or even ones if those are under `fewest`.
    pub fn with_pools(fewest: usize, index: usize, coding: Coding, counts: &[f64]) -> Self {
        let codes = coding.codes();
        let classes = counts.len() / codes;
        let pools: Vec<u32> = if let Coding::Cuts(_) = coding {
            let mut starts = mdl::cuts(&counts[classes..], classes);
            let fewest = fewest.min(codes - 1);
            if starts.len() + 1 < fewest {
                starts = (1..fewest).map(|pool| pool * (codes - 1) / fewest).collect();
            }
            let pool = |bin: usize| 1 + starts.partition_point(|&start| start <= bin) as u32;
            std::iter::once(GAP).chain((0..codes - 1).map(pool)).collect()
        } else {
            (0..codes as u32).collect()
        };
        let mut column = Self {
            index,
            coding,
            rows: vec![0.0; codes],
            counts: vec![0.0; (pools[codes - 1] as usize + 1) * classes],
            pools,
            totals: vec![0.0; classes],
            weight: 1.0,
        };
        for (code, counts) in (0..).zip(counts.chunks(classes)) {
            for (class, &count) in counts.iter().enumerate() {
                column.count(code, class, count);
            }
        }
        column
    }

    pub fn count(&mut self, code: u32, class: usize, weight: f64) {
        self.rows[code as usize] += weight;
        if code != GAP {
            self.counts[self.pools[code as usize] as usize * self.totals.len() + class] += weight;
            self.totals[class] += weight;
        }
    }

    pub fn counts_of(&self, code: u32) -> &[f64] {
        let classes = self.totals.len();
        &self.counts[self.pools[code as usize] as usize * classes..][..classes]
    }

    /// ln P(code | class) for each class, with α = 1, as in the plain binned model. A gap says
    /// nothing, and nor does a category without rows.
    pub fn evidence(&self, code: u32) -> impl Iterator<Item = f64> {
        let is_category = matches!(self.coding, Coding::Categories(_));
        let is_silent = code == GAP || (is_category && self.rows[code as usize] == 0.0);
        let pools = (self.counts.len() / self.totals.len() - 1) as f64;
        let of_class = move |(count, total): (&f64, &f64)| {
            if is_silent { 0.0 } else { ((count + 1.0) / (total + pools)).ln() }
        };
        self.counts_of(code).iter().zip(&self.totals).map(of_class)
    }

    /// The part of some evidence that is in the score.
    pub fn weighted(&self, evidence: f64) -> f32 {
        self.weight * evidence as f32
    }

    /// The weighted evidence of each pool, one after another.
    pub fn evidence_of_pools(&self) -> Vec<f32> {
        let mut all = Vec::with_capacity(self.counts.len());
        for (code, &pool) in (0..).zip(&self.pools) {
            if pool as usize * self.totals.len() == all.len() {
                all.extend(self.evidence(code).map(|evidence| self.weighted(evidence)));
            }
        }
        all
    }

    /// All values as people are shown them, in ascending order and then the gaps, with their codes.
    pub fn spans(&self) -> Vec<(ColumnSpan, Range<usize>)> {
        let alone = |span: Span, code: u32| (span, code as usize..code as usize + 1);
        let spans = match &self.coding {
            Coding::Cuts(cuts) => self.ranges(cuts),
            Coding::Categories(categories) => {
                categories.iter().map(|&(value, code)| alone(Span::Category(value), code)).collect()
            }
            Coding::Presence(_) => {
                vec![alone(Span::Present(false), 1), alone(Span::Present(true), 2)]
            }
        };
        let spans = spans.into_iter().chain([alone(Span::Missing, GAP)]);
        spans.map(|(span, codes)| (ColumnSpan { column: self.index, span }, codes)).collect()
    }

    /// The one of the [`spans`](Self::spans) that holds a value, which has this code.
    pub fn span(&self, code: u32, value: f64) -> ColumnSpan {
        let span = match &self.coding {
            _ if code == GAP => Span::Missing,
            Coding::Cuts(cuts) => {
                let ranges = self.ranges(cuts);
                ranges[ranges.partition_point(|(_, codes)| codes.end <= code as usize)].0
            }
            Coding::Categories(_) => Span::Category(value),
            Coding::Presence(_) => Span::Present(code == 2),
        };
        ColumnSpan { column: self.index, span }
    }

    /// Runs of bins with about equal rows.
    fn ranges(&self, cuts: &Cuts) -> Vec<(Span, Range<usize>)> {
        let few = cuts.bins() <= SHOWN_RANGES;
        let full = if few { 0.0 } else { self.rows[1..].iter().sum::<f64>() / SHOWN_RANGES as f64 };
        let mut ranges = Vec::new();
        let (mut first, mut rows) = (1, 0.0);
        for code in 1..self.rows.len() {
            rows += self.rows[code];
            if self.rows.get(code + 1).is_none_or(|next| rows + next / 2.0 >= full) {
                let (below, top) = cuts.edges(first - 1, code - 1);
                ranges.push((Span::Between(below, top), first..code + 1));
                (first, rows) = (code + 1, 0.0);
            }
        }
        ranges
    }
}
