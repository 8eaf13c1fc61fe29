//! The statistics of a mixed model: those of each family, for its own columns.

use crate::{
    engine::{Engine, Fault, Plan, Statistics, Usual},
    statistics::{CategoryTable, Histograms, MomentTable, Sums},
};

/// The statistics of some columns.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct Part<S> {
    pub(super) columns: Vec<usize>,
    pub(super) stats: S,
}

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct Parts {
    pub(super) gaussian: Part<MomentTable>,
    pub(super) bernoulli: Part<Sums>,
    pub(super) categorical: Part<CategoryTable>,
    pub(super) multinomial: Vec<Part<Sums>>,
    #[cfg_attr(feature = "serde", serde(default = "Part::unbinned"))]
    pub(super) binned: Part<Histograms>,
}

/// Without columns, the part is the same for any classes, so that a saved model may leave it out.
impl Part<Histograms> {
    pub(super) fn binned(classes: usize, columns: Vec<usize>) -> Self {
        if columns.is_empty() {
            Self::unbinned()
        } else {
            Self { stats: Histograms::new(classes, columns.len()), columns }
        }
    }

    fn unbinned() -> Self {
        Self { columns: Vec::new(), stats: Histograms::new(0, 0) }
    }
}

/// Runs `$body` on the matching parts of two [`Parts`], or on each part with its family.
macro_rules! each_part {
    ($ours:expr, $theirs:expr, |$a:ident, $b:ident| $body:expr) => {{
        let Parts { gaussian, bernoulli, categorical, multinomial, binned } = $ours;
        each_part!(@ ($a, $b) $body; (gaussian, &$theirs.gaussian), (bernoulli, &$theirs.bernoulli), (categorical, &$theirs.categorical), (binned, &$theirs.binned));
        for ($a, $b) in multinomial.into_iter().zip(&$theirs.multinomial) {
            $body;
        }
    }};
    ($mixed:expr => $parts:expr, |$family:ident, $part:ident| $body:expr) => {{
        let Parts { gaussian, bernoulli, categorical, multinomial, binned } = $parts;
        each_part!(@ ($family, $part) $body; (Gaussian {}, gaussian), ($mixed.presence, bernoulli), (Categorical {}, categorical), (Binned {}, binned));
        for $part in multinomial {
            let $family = Multinomial {};
            $body;
        }
    }};
    (@ $pattern:tt $body:expr; $($pair:expr),*) => {
        $({ let $pattern = $pair; $body; })*
    };
}
pub(super) use each_part;

impl<S: Statistics> Part<S> {
    pub(super) fn new<F: Engine<Stats = S>>(
        family: F,
        classes: usize,
        columns: Vec<usize>,
    ) -> Self {
        Self { stats: family.empty(classes, columns.len()), columns }
    }

    /// Gives a fault's column the number that it has in the whole table.
    pub(super) fn locate(&self, fault: Fault) -> Fault {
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
    const CELL_COST: usize = 256;

    fn usual(&self, column: usize, weights: &[f64]) -> Usual {
        let mut usual = Usual::default();
        each_part!(
            self,
            self,
            |part, _same| if let Ok(own) = part.columns.binary_search(&column) {
                usual = part.stats.usual(own, weights);
            }
        );
        usual
    }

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
            binned: if self.binned.columns.is_empty() {
                Part::unbinned()
            } else {
                self.binned.rearrange(plan, false)
            },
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
