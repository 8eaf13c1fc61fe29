//! Mixed naive Bayes: each column has its own family, and their log-likelihoods add up.

use super::{
    Batch, Bernoulli, Categorical, Domain, Engine, Family, Fault, Gaussian, Multinomial, Plan,
    Scorer, Scratch, Source, Statistics, Suspect, categorical::CategoryTable,
    gaussian::MomentTable, sums::Sums,
};
use crate::{
    error::{Error, Result, expect_index},
    math::term::{Lanes, Term},
    rows::{Matrix, Precision, Tile},
};

/// The family of [`MixedNb`](crate::MixedNb).
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct Mixed {
    // Each list is sorted. A column in none of them is Gaussian.
    pub(crate) bernoulli: Vec<usize>,
    pub(crate) categorical: Vec<usize>,
    pub(crate) multinomial: Vec<Vec<usize>>,
    pub(crate) presence: Bernoulli,
}

/// The statistics of some columns.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct Part<S> {
    columns: Vec<usize>,
    stats: S,
}

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct Parts {
    gaussian: Part<MomentTable>,
    bernoulli: Part<Sums>,
    categorical: Part<CategoryTable>,
    multinomial: Vec<Part<Sums>>,
}

/// Runs `$body` on the matching parts of two [`Parts`], or on each part with its family.
macro_rules! each_part {
    ($ours:expr, $theirs:expr, |$a:ident, $b:ident| $body:expr) => {{
        let Parts { gaussian, bernoulli, categorical, multinomial } = $ours;
        each_part!(@ ($a, $b) $body; (gaussian, &$theirs.gaussian), (bernoulli, &$theirs.bernoulli), (categorical, &$theirs.categorical));
        for ($a, $b) in multinomial.into_iter().zip(&$theirs.multinomial) {
            $body;
        }
    }};
    ($mixed:expr => $parts:expr, |$family:ident, $part:ident| $body:expr) => {{
        let Parts { gaussian, bernoulli, categorical, multinomial } = $parts;
        each_part!(@ ($family, $part) $body; (Gaussian {}, gaussian), ($mixed.presence, bernoulli), (Categorical {}, categorical));
        for $part in multinomial {
            let $family = Multinomial {};
            $body;
        }
    }};
    (@ $pattern:tt $body:expr; $($pair:expr),*) => {
        $({ let $pattern = $pair; $body; })*
    };
}

impl<S: Statistics> Part<S> {
    fn new<F: Engine<Stats = S>>(family: F, classes: usize, columns: Vec<usize>) -> Self {
        Self { stats: family.empty(classes, columns.len()), columns }
    }

    /// Gives a fault's column the number that it has in the whole table.
    fn locate(&self, fault: Fault) -> Fault {
        match fault {
            Fault::Cell { flaw, class, column } => {
                Fault::Cell { flaw, class, column: column.map(|column| self.columns[column]) }
            }
            Fault::Shape => fault,
        }
    }

    /// Follows its columns to their new places, and takes the new columns if `takes_new`.
    fn rearrange(&self, plan: &Plan, takes_new: bool) -> Self {
        let Some(columns) = plan.columns else {
            return Self { columns: self.columns.clone(), stats: self.stats.rearrange(plan) };
        };
        let own = |(new, old): (usize, &Option<usize>)| match old {
            Some(old) => self.columns.binary_search(old).ok().map(|old| (new, Some(old))),
            None => takes_new.then_some((new, None)),
        };
        let (columns, old): (Vec<_>, Vec<_>) = columns.iter().enumerate().filter_map(own).unzip();
        Self { columns, stats: self.stats.rearrange(&Plan { columns: Some(&old), ..*plan }) }
    }
}

impl Statistics for Parts {
    fn merge(&mut self, other: &Self) {
        each_part!(self, other, |ours, theirs| ours.stats.merge(&theirs.stats));
    }

    fn remove(&mut self, other: &Self) -> Result<(), Fault> {
        each_part!(self, other, |ours, theirs| ours
            .stats
            .remove(&theirs.stats)
            .map_err(|fault| theirs.locate(fault))?);
        Ok(())
    }

    fn rearrange(&self, plan: &Plan) -> Self {
        Self {
            gaussian: self.gaussian.rearrange(plan, true),
            bernoulli: self.bernoulli.rearrange(plan, false),
            categorical: self.categorical.rearrange(plan, false),
            multinomial: self.multinomial.iter().map(|part| part.rearrange(plan, false)).collect(),
        }
    }

    fn recode(&mut self, column: usize, code: &dyn Fn(f64) -> f64) {
        if let Ok(column) = self.categorical.columns.binary_search(&column) {
            self.categorical.stats.recode(column, code);
        }
    }

    fn categories(&self, column: usize) -> Vec<f64> {
        let place = self.categorical.columns.binary_search(&column);
        place.map(|column| self.categorical.stats.categories(column)).unwrap_or_default()
    }
}

/// Each family starts and ends its count once a block, which costs about as much as a row for
/// every class. Blocks are long enough to dwarf that, unless the copy would be large.
fn block_rows(matrix: Matrix, classes: usize) -> usize {
    let row_cells = matrix.row_cells().max(1);
    ((1 << 14) / row_cells).max(16 * classes).min((1 << 19) / row_cells).max(1)
}

impl Mixed {
    fn named_groups(&self) -> impl Iterator<Item = &Vec<usize>> {
        [&self.bernoulli, &self.categorical].into_iter().chain(&self.multinomial)
    }

    fn named_columns(&self) -> Vec<usize> {
        let mut named: Vec<usize> = self.named_groups().flatten().copied().collect();
        named.sort_unstable();
        named
    }

    fn gaussian_columns(&self, width: usize) -> impl Iterator<Item = usize> + use<> {
        let named = self.named_columns();
        (0..width).filter(move |column| named.binary_search(column).is_err())
    }
}

impl Family for Mixed {}

impl Domain for Mixed {
    fn objection(&self, column: usize, value: f64) -> Option<&'static str> {
        let is_in = |columns: &Vec<usize>| columns.binary_search(&column).is_ok();
        if is_in(&self.bernoulli) {
            self.presence.objection(column, value)
        } else if self.multinomial.iter().any(is_in) {
            Multinomial {}.objection(column, value)
        } else {
            Gaussian {}.objection(column, value)
        }
    }
}

impl Engine for Mixed {
    const NAME: &'static str = "mixed";
    const HAS_VARIANCE_FLOOR: bool = true;
    type Stats = Parts;

    fn check(&self, width: Option<usize>) -> Result<()> {
        let named = self.named_columns();
        if let Some(pair) = named.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(Error::parameter(
                "columns",
                format!("column {} twice", pair[0]),
                "one family for each column",
            ));
        }
        if let Some(group) = self.named_groups().find(|group| !group.is_sorted()) {
            return Err(Error::parameter("columns", format!("{group:?}"), "ascending order"));
        }
        if let (Some(&last), Some(width)) = (named.last(), width) {
            expect_index("column", last, width)?;
        }
        self.presence.check(None)
    }

    fn threshold_mut(&mut self) -> Option<&mut Option<f64>> {
        self.presence.threshold_mut()
    }

    fn empty(&self, classes: usize, width: usize) -> Parts {
        Parts {
            gaussian: Part::new(Gaussian {}, classes, self.gaussian_columns(width).collect()),
            bernoulli: Part::new(self.presence, classes, self.bernoulli.clone()),
            categorical: Part::new(Categorical {}, classes, self.categorical.clone()),
            multinomial: self
                .multinomial
                .iter()
                .map(|columns| Part::new(Multinomial {}, classes, columns.clone()))
                .collect(),
        }
    }

    fn observe(&self, stats: &mut Parts, batch: Batch) -> Suspect {
        let (mut copy, mut suspect) = (Tile::default(), false);
        for (rows, tile) in
            batch.matrix.blocks(block_rows(batch.matrix, stats.bernoulli.stats.counts.len()))
        {
            each_part!(self => &mut *stats, |family, part| if !part.columns.is_empty() {
                suspect |= family.observe(&mut part.stats, batch.part(rows.clone(), copy.gather_columns(tile, &part.columns)));
            });
        }
        suspect
    }

    fn verify(&self, stats: &Parts, weights: &[f64], width: usize) -> Result<(), Fault> {
        let named = [&stats.bernoulli.columns, &stats.categorical.columns]
            .into_iter()
            .chain(stats.multinomial.iter().map(|part| &part.columns));
        if !named.eq(self.named_groups())
            || !self.gaussian_columns(width).eq(stats.gaussian.columns.iter().copied())
        {
            return Err(Fault::Shape);
        }
        each_part!(self => stats, |family, part| {
            family.verify(&part.stats, weights, part.columns.len()).map_err(|fault| part.locate(fault))?
        });
        Ok(())
    }

    fn compile(&self, source: Source<Parts>) -> Box<dyn Scorer> {
        let (weights, smoothing) = (source.weights, source.smoothing);
        let mut parts = Vec::new();
        each_part!(self => source.stats, |family, part| if !part.columns.is_empty() {
            let source = Source { stats: &part.stats, weights, width: part.columns.len(), smoothing, kept: None };
            parts.push((part.columns.clone(), family.compile(source)));
        });
        let has_zeros = parts.iter().any(|(_, scorer)| scorer.lanes().has_zeros);
        Box::new(SumScorer { lanes: Lanes { classes: weights.len(), has_zeros }, parts })
    }
}

struct SumScorer {
    lanes: Lanes,
    parts: Vec<(Vec<usize>, Box<dyn Scorer>)>,
}

impl SumScorer {
    fn part_with(&self, column: usize) -> Option<(&dyn Scorer, usize)> {
        self.parts
            .iter()
            .find_map(|(columns, scorer)| Some((&**scorer, columns.binary_search(&column).ok()?)))
    }
}

impl Scorer for SumScorer {
    fn lanes(&self) -> Lanes {
        self.lanes
    }

    fn score(&self, block: Matrix, scratch: &mut Scratch, scores: &mut [f64]) -> Suspect {
        let (copy, part_scores, scratch) = &mut **scratch.inner.get_or_insert_default();
        let (stride, mut suspect) = (self.lanes.stride(), false);
        scores.fill(0.0);
        for (rows, tile) in block.tiles() {
            for (columns, scorer) in &self.parts {
                let lanes = scorer.lanes();
                part_scores.resize(rows.len() * lanes.stride(), 0.0);
                suspect |= scorer.score(copy.gather_columns(tile, columns), scratch, part_scores);
                for (sums, part) in scores[rows.start * stride..]
                    .chunks_exact_mut(stride)
                    .zip(part_scores.chunks_exact(lanes.stride()))
                {
                    sums.iter_mut()
                        .zip(&part[..lanes.used()])
                        .for_each(|(sum, score)| *sum += score);
                }
            }
        }
        suspect
    }

    fn term(&self, class: usize, column: usize, value: f64, precision: Precision) -> Term {
        self.part_with(column)
            .map_or(Term::NEUTRAL, |(scorer, column)| scorer.term(class, column, value, precision))
    }

    fn telling_values(&self, class: usize, column: usize) -> Vec<f64> {
        self.part_with(column)
            .map(|(scorer, column)| scorer.telling_values(class, column))
            .unwrap_or_default()
    }
}
