//! From counts of presence to scorers.

use std::{borrow::Cow, marker::PhantomData};

use super::{
    read::{cut_at, is_invalid, present_value},
    score::{PresenceScorer, PresenceTerms},
};
use crate::{
    engine::{ByClass, Scorer, Source},
    kernels::thin::{Reading, ThinScorer, ThinTable},
    math::{
        lanes::Lanes,
        subtract::remainder,
        term::{Smoother, Term},
    },
    rows::Precision,
    statistics::Sums,
};

/// The terms of a feature that is present or absent.
pub trait PresenceFormula: Sync + 'static {
    /// What the terms of all columns with this much observed weight share.
    fn denominator(smoother: &Smoother, observed: f64) -> Term;

    fn terms(smoother: &Smoother, present: f64, absent: f64, denominator: Term) -> PresenceTerms;
}

/// The formula applied to a tally, with the denominators of complete columns kept.
pub(super) struct CellTerms<'a, P> {
    pub source: Source<'a, Sums>,
    pub smoother: Smoother,
    counts: Cow<'a, ByClass<f64>>,
    /// The weight that is taken out of every class.
    less: f64,
    complete: Vec<Term>,
    formula: PhantomData<P>,
}

impl<'a, P: PresenceFormula> CellTerms<'a, P> {
    pub fn new(source: &Source<'a, Sums>, less: f64) -> Self {
        let smoother = Smoother::new(source.smoothing.alpha, source.classes() * source.width);
        let complete = |weight: &f64| P::denominator(&smoother, (weight - less).max(0.0));
        Self {
            source: Source { ..*source },
            counts: source.stats.counts.full(),
            complete: source.weights.iter().map(complete).collect(),
            smoother,
            less,
            formula: PhantomData,
        }
    }

    /// The weight of the rows of a class in which a feature was present, and absent.
    #[inline(always)]
    pub fn counts(&self, class: usize, column: usize) -> (f64, f64) {
        let observed = self.source.stats.observed(class, column, self.source.weights[class]);
        (self.counts[class][column], remainder(observed, self.counts[class][column]))
    }

    #[inline(always)]
    pub fn get(&self, class: usize, column: usize) -> PresenceTerms {
        let Self { source, smoother, less, .. } = self;
        if !source.keeps(column) {
            return PresenceTerms::LEFT_OUT;
        }
        let (present, absent) = self.counts(class, column);
        let observed = source.stats.observed(class, column, source.weights[class]);
        let denominator = if observed == source.weights[class] {
            self.complete[class]
        } else {
            P::denominator(smoother, (observed - less).max(0.0))
        };
        P::terms(smoother, (present - less).max(0.0), (absent - less).max(0.0), denominator)
    }
}

pub fn compile<P: PresenceFormula>(
    threshold: Option<f64>,
    source: &Source<Sums>,
) -> Box<dyn Scorer> {
    if source.stats.is_thin() && cut_at(threshold, Precision::Double) >= 0.0 {
        return Box::new(compile_thin::<P>(threshold, source));
    }
    let terms = CellTerms::<P>::new(source, 0.0);
    let classes = source.classes();
    let has_zeros = terms.smoother.has_zeros();
    let get = |class, column| terms.get(class, column);
    Box::new(PresenceScorer::new(threshold, classes, source.width, has_zeros, get))
}

/// Few classes leave most of a vector empty, and the smoothings share each lookup.
pub fn compile_together<P: PresenceFormula>(
    threshold: Option<f64>,
    sources: &[Source<Sums>],
) -> Option<Box<dyn Scorer>> {
    let (classes, width) = sources.first().map(|source| (source.classes(), source.width))?;
    if classes > 4 || sources.iter().any(|source| source.smoothing.alpha == 0.0) {
        return None;
    }
    let all: Vec<_> = sources.iter().map(|source| CellTerms::<P>::new(source, 0.0)).collect();
    let lanes: Vec<_> =
        all.iter().flat_map(|terms| (0..classes).map(move |class| (terms, class))).collect();
    let get = |lane: usize, column| lanes[lane].0.get(lanes[lane].1, column);
    Some(Box::new(PresenceScorer::new(threshold, lanes.len(), width, false, get)))
}

struct Presence(Option<f64>);

impl Reading for Presence {
    fn amounts(&self, value: f64, precision: Precision) -> [f64; 2] {
        [value > cut_at(self.0, precision), value.is_nan()].map(|holds| f64::from(u8::from(holds)))
    }

    fn is_invalid(&self, value: f64) -> bool {
        is_invalid(self.0, value)
    }

    fn telling_value(&self) -> f64 {
        present_value(self.0)
    }
}

fn compile_thin<P: PresenceFormula>(
    threshold: Option<f64>,
    source: &Source<Sums>,
) -> impl Scorer + use<P> {
    let smoother = Smoother::new(source.smoothing.alpha, source.width);
    let weights = source.weights;
    let denominators: Vec<Term> =
        weights.iter().map(|&weight| P::denominator(&smoother, weight)).collect();
    let counts = source.stats.counts.by_column();
    let table = |side: fn(PresenceTerms) -> Term| {
        let term = |class: usize, count| {
            side(P::terms(&smoother, count, remainder(weights[class], count), denominators[class]))
        };
        let unseen: Vec<Term> = (0..weights.len()).map(|class| term(class, 0.0)).collect();
        let excess = |_, class: usize, count| term(class, count) - unseen[class];
        ThinTable::new(unseen.clone(), Vec::new(), &counts, excess)
    };
    ThinScorer::new(
        Lanes { classes: weights.len(), has_zeros: smoother.has_zeros() },
        Presence(threshold),
        (0..source.width).map(|column| source.keeps(column)).collect(),
        table(|terms| terms.present - terms.absent),
        Some(table(|terms| terms.absent)),
    )
}
