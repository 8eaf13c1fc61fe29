//! A family and its counts behind a trait object, for code that holds fields of several families.

use std::{
    any::Any,
    fmt::Debug,
    panic::{RefUnwindSafe, UnwindSafe},
};

use ndarray::ArrayView1;

use super::{Counts, Tally};
use crate::{
    engine::{
        Domain, Engine, Fault, HeldOutRows, HeldOutScorer, LabelledRows, Role, Scorer, Smoothing,
        Statistics, Suspect, Union,
    },
    error::Result,
    rows::Matrix,
    statistics::Sums,
};

/// The constants of an [`Engine`], and its threshold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Traits {
    pub name: &'static str,
    /// The default, in a family that has the parameter.
    pub alpha: Option<f64>,
    pub has_variance_floor: bool,
    pub has_threshold: bool,
    pub threshold: Option<f64>,
    pub uniform_priors: bool,
}

/// [`Engine`] and [`Counts`] in one. The other side of an operation is of the same family.
pub trait AnyTally: Any + Debug + Send + Sync + RefUnwindSafe + UnwindSafe {
    fn traits(&self) -> Traits;
    fn domain(&self) -> &dyn Domain;
    fn role(&self, column: usize) -> Role;
    fn check(&self, width: usize) -> Result<()>;
    /// Does nothing in a family without one.
    fn set_threshold(&mut self, threshold: f64);

    fn weights(&self) -> &[f64];
    fn width(&self) -> usize;
    fn statistics(&self) -> &dyn Any;
    fn categories(&self, column: usize) -> Vec<f64>;
    #[cfg(feature = "io")]
    fn usual(&self, column: usize) -> crate::engine::Usual;
    #[cfg(feature = "io")]
    fn is_binned(&self, column: usize) -> bool;
    fn verify(&self) -> Result<(), Fault>;
    fn equals(&self, other: &dyn AnyTally) -> bool;

    fn copied(&self) -> Box<dyn AnyTally>;
    /// A tally of the same family and no rows.
    fn emptied(&self, classes: usize, width: usize) -> Box<dyn AnyTally>;
    /// A new tally of the same family, and the labels of its classes.
    fn count(
        &self,
        matrix: Matrix,
        labels: &[usize],
        weights: Option<&[f32]>,
    ) -> Result<(Vec<usize>, Box<dyn AnyTally>)>;
    fn rearranged(
        &self,
        classes: &[Option<usize>],
        columns: Option<&[Option<usize>]>,
    ) -> Box<dyn AnyTally>;

    fn observe(&mut self, batch: LabelledRows) -> Suspect;

    fn absorb(&mut self, other: &dyn AnyTally, classes: &Union, columns: &Union);
    fn remove(&mut self, other: &dyn AnyTally) -> Result<(), Fault>;
    fn recode(&mut self, column: usize, code: &dyn Fn(f64) -> f64);

    fn compile(&self, smoothing: Smoothing, kept: Option<&[bool]>) -> Box<dyn Scorer>;
    fn compile_together(
        &self,
        smoothings: &[Smoothing],
        kept: Option<&[bool]>,
    ) -> Option<Box<dyn Scorer>>;
    fn leave_one_out<'a>(
        &'a self,
        smoothing: Smoothing,
        kept: Option<&'a [bool]>,
        rows: HeldOutRows<'a>,
    ) -> Option<Box<dyn HeldOutScorer + 'a>>;

    /// The counting parameters, as JSON.
    #[cfg(feature = "io")]
    fn counting_json(&self) -> serde_json::Result<String>;
    #[cfg(feature = "io")]
    fn statistics_json(&self) -> serde_json::Result<String>;
    /// A tally of this family from its saved parts. It has not been verified.
    #[cfg(feature = "io")]
    fn loaded(
        &self,
        counting: &str,
        statistics: SavedStatistics,
        weights: Vec<f64>,
        width: usize,
    ) -> serde_json::Result<Box<dyn AnyTally>>;
}

#[cfg(feature = "io")]
pub enum SavedStatistics<'a> {
    Json(&'a str),
    Sums(Sums),
}

#[derive(Clone, Debug, PartialEq)]
struct FamilyTally<F: Engine> {
    family: F,
    counts: Counts<F>,
}

impl dyn AnyTally {
    pub fn new<F: Engine>(family: F, counts: Counts<F>) -> Box<Self> {
        Box::new(FamilyTally { family, counts })
    }

    /// The same tally with other columns: see [`Plan`](crate::engine::Plan).
    pub fn with_columns(&self, columns: &[Option<usize>]) -> Box<Self> {
        let classes: Vec<_> = (0..self.weights().len()).map(Some).collect();
        self.rearranged(&classes, Some(columns))
    }

    /// A tally of nothing, which stands for its family.
    pub fn of_family<F: Engine>(family: F) -> Box<Self> {
        let counts = Counts::empty(&family, 0, 0);
        Self::new(family, counts)
    }

    /// The statistics, in a family that counts words.
    pub fn sums(&self) -> Option<&Sums> {
        self.statistics().downcast_ref()
    }

    /// The classes that have rows, and the tally of those alone if there are others.
    pub fn populated(&self) -> (Vec<usize>, Option<Box<Self>>) {
        let weights = self.weights();
        let classes: Vec<usize> =
            (0..weights.len()).filter(|&class| weights[class] > 0.0).collect();
        let only_those =
            || self.rearranged(&classes.iter().copied().map(Some).collect::<Vec<_>>(), None);
        let tally = (classes.len() < weights.len()).then(only_those);
        (classes, tally)
    }
}

impl Clone for Box<dyn AnyTally> {
    fn clone(&self) -> Self {
        self.copied()
    }
}

impl PartialEq for dyn AnyTally {
    fn eq(&self, other: &Self) -> bool {
        self.equals(other)
    }
}

impl<F: Engine> FamilyTally<F> {
    fn counts_of(other: &dyn AnyTally) -> &Counts<F> {
        let other: &Self = (other as &dyn Any).downcast_ref().expect("the families were compared");
        &other.counts
    }

    fn with(&self, counts: Counts<F>) -> Box<dyn AnyTally> {
        <dyn AnyTally>::new(self.family.clone(), counts)
    }
}

impl<F: Engine> AnyTally for FamilyTally<F> {
    fn traits(&self) -> Traits {
        Traits {
            name: F::NAME,
            alpha: F::HAS_ALPHA.then_some(F::DEFAULT_ALPHA),
            has_variance_floor: F::HAS_VARIANCE_FLOOR,
            has_threshold: self.family.clone().threshold_mut().is_some(),
            threshold: self.family.threshold(),
            uniform_priors: F::UNIFORM_PRIORS,
        }
    }

    fn domain(&self) -> &dyn Domain {
        &self.family
    }

    fn role(&self, column: usize) -> Role {
        self.family.role(column)
    }

    fn check(&self, width: usize) -> Result<()> {
        self.family.check(Some(width))
    }

    fn set_threshold(&mut self, threshold: f64) {
        if let Some(own) = self.family.threshold_mut() {
            *own = Some(threshold);
        }
    }

    fn weights(&self) -> &[f64] {
        &self.counts.weights
    }

    fn width(&self) -> usize {
        self.counts.width
    }

    fn statistics(&self) -> &dyn Any {
        &self.counts.stats
    }

    fn categories(&self, column: usize) -> Vec<f64> {
        self.counts.stats.categories(column)
    }

    #[cfg(feature = "io")]
    fn usual(&self, column: usize) -> crate::engine::Usual {
        self.counts.stats.usual(column, &self.counts.weights)
    }

    #[cfg(feature = "io")]
    fn is_binned(&self, column: usize) -> bool {
        self.family.is_binned(column)
    }

    fn verify(&self) -> Result<(), Fault> {
        self.counts.verify(&self.family)
    }

    fn equals(&self, other: &dyn AnyTally) -> bool {
        (other as &dyn Any).downcast_ref() == Some(self)
    }

    fn copied(&self) -> Box<dyn AnyTally> {
        Box::new(self.clone())
    }

    fn emptied(&self, classes: usize, width: usize) -> Box<dyn AnyTally> {
        self.with(Counts::empty(&self.family, classes, width))
    }

    fn count(
        &self,
        matrix: Matrix,
        labels: &[usize],
        weights: Option<&[f32]>,
    ) -> Result<(Vec<usize>, Box<dyn AnyTally>)> {
        let Tally { classes, counts } =
            Tally::count(&self.family, matrix, ArrayView1::from(labels), weights)?;
        Ok((classes, self.with(counts)))
    }

    fn rearranged(
        &self,
        classes: &[Option<usize>],
        columns: Option<&[Option<usize>]>,
    ) -> Box<dyn AnyTally> {
        self.with(self.counts.rearrange(classes, columns))
    }

    fn observe(&mut self, batch: LabelledRows) -> Suspect {
        self.counts.observe(&self.family, batch)
    }

    fn absorb(&mut self, other: &dyn AnyTally, classes: &Union, columns: &Union) {
        self.counts.absorb(Self::counts_of(other), classes, columns);
    }

    fn remove(&mut self, other: &dyn AnyTally) -> Result<(), Fault> {
        self.counts.remove(Self::counts_of(other))
    }

    fn recode(&mut self, column: usize, code: &dyn Fn(f64) -> f64) {
        self.counts.stats.recode(column, code);
    }

    fn compile(&self, smoothing: Smoothing, kept: Option<&[bool]>) -> Box<dyn Scorer> {
        self.family.compile(self.counts.source(smoothing, kept))
    }

    fn compile_together(
        &self,
        smoothings: &[Smoothing],
        kept: Option<&[bool]>,
    ) -> Option<Box<dyn Scorer>> {
        let sources: Vec<_> =
            smoothings.iter().map(|&smoothing| self.counts.source(smoothing, kept)).collect();
        self.family.compile_together(&sources)
    }

    fn leave_one_out<'a>(
        &'a self,
        smoothing: Smoothing,
        kept: Option<&'a [bool]>,
        rows: HeldOutRows<'a>,
    ) -> Option<Box<dyn HeldOutScorer + 'a>> {
        self.family.leave_one_out(self.counts.source(smoothing, kept), rows)
    }

    #[cfg(feature = "io")]
    fn counting_json(&self) -> serde_json::Result<String> {
        serde_json::to_string(&self.family)
    }

    #[cfg(feature = "io")]
    fn statistics_json(&self) -> serde_json::Result<String> {
        serde_json::to_string(&self.counts.stats)
    }

    #[cfg(feature = "io")]
    fn loaded(
        &self,
        counting: &str,
        statistics: SavedStatistics,
        weights: Vec<f64>,
        width: usize,
    ) -> serde_json::Result<Box<dyn AnyTally>> {
        let stats = match statistics {
            SavedStatistics::Json(json) => serde_json::from_str(json)?,
            SavedStatistics::Sums(sums) => {
                *(Box::new(sums) as Box<dyn Any>).downcast().map_err(|_| {
                    <serde_json::Error as serde::de::Error>::custom("this family counts no words")
                })?
            }
        };
        Ok(<dyn AnyTally>::new(
            serde_json::from_str::<F>(counting)?,
            Counts { weights, width, stats },
        ))
    }
}
