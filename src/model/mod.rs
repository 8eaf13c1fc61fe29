//! [`NaiveBayes`]: a tally and its parameters, behind linfa's traits.

mod adapters;
mod cutoff;
pub(crate) mod evidence;
mod explain;
mod fit;
mod learned;
mod params;
mod predict;
mod priors;
mod row_scorer;
#[cfg(feature = "serde")]
mod stored;

use std::{
    fmt,
    sync::{Arc, OnceLock},
};

pub use adapters::{EnsembleParams, LogOdds, Probability};
pub use cutoff::Cutoff;
pub(crate) use cutoff::expect_two_classes;
pub use explain::{Contribution, Explanation};
pub use params::{Params, ValidParams};
pub(crate) use predict::or_panic;
#[cfg(feature = "io")]
pub(crate) use predict::score_blocks;
pub use priors::Priors;
pub(crate) use priors::log_shares;
pub use row_scorer::RowScorer;

use crate::{
    engine::{Family, Scorer},
    error::{Error, Result},
    tally::{Label, Tally, describe},
};

/// A fitted naive Bayes model of family `F` with labels `L`.
///
/// It is usually named by an alias such as [`BernoulliNb`](crate::BernoulliNb). It holds unsmoothed
/// statistics per class, and builds its log tables from them when it first scores a row.
#[derive(Clone)]
pub struct NaiveBayes<F: Family, L> {
    pub(crate) params: ValidParams<F, L>,
    pub(crate) tally: Tally<F, L>,
    /// One a column, or none.
    pub(crate) names: Arc<Vec<String>>,
    /// The columns that count, if not all: a text model tallies words that are still too rare.
    kept: Option<Vec<bool>>,
    log_priors: Vec<f64>,
    scorer: OnceLock<Arc<dyn Scorer>>,
}

impl<F: Family, L: Label> NaiveBayes<F, L> {
    /// The default parameters, to adjust and then `fit`.
    pub fn params() -> Params<F, L> {
        Params::new()
    }

    /// The one place where a model comes to be, so that every model has been checked.
    pub(crate) fn assemble(
        params: ValidParams<F, L>,
        tally: Tally<F, L>,
        names: impl Into<Arc<Vec<String>>>,
    ) -> Result<Self> {
        let names = names.into();
        if tally.classes.is_empty() {
            return Err(Error::NoRows);
        }
        tally
            .counts
            .verify(&params.family)
            .map_err(|fault| describe(fault, &tally.classes, &names))?;
        let log_priors = params.priors.logs(&tally.classes, &tally.counts.weights)?;
        Ok(Self { params, tally, names, kept: None, log_priors, scorer: OnceLock::new() })
    }

    pub(crate) fn keeping(self, kept: Option<Vec<bool>>) -> Self {
        Self { kept, scorer: OnceLock::new(), ..self }
    }

    fn source(&self) -> crate::engine::Source<'_, F::Stats> {
        self.tally.counts.source(self.params.smoothing, self.kept.as_deref())
    }

    fn scorer(&self) -> &dyn Scorer {
        &**self.scorer.get_or_init(|| self.params.family.compile(self.source()).into())
    }

    pub(crate) fn class_index(&self, label: &L) -> Result<usize> {
        self.classes().binary_search(label).map_err(|_| Error::unknown_class(label, self.classes()))
    }
}

impl<F: Family, L: PartialEq> PartialEq for NaiveBayes<F, L> {
    fn eq(&self, other: &Self) -> bool {
        (&self.params, &self.tally, &self.names, &self.kept)
            == (&other.params, &other.tally, &other.names, &other.kept)
    }
}

impl<F: Family, L: fmt::Debug> fmt::Debug for NaiveBayes<F, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NaiveBayes")
            .field("params", &self.params)
            .field("tally", &self.tally)
            .finish_non_exhaustive()
    }
}
