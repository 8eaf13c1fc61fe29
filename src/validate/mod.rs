//! Cross-validation, tuning and comparison.
//!
//! Each fold is counted once, and the model of a training set is the sum of the other folds. The
//! results equal those of refitting: no word, category or variance of a held-out fold reaches
//! its model. A sweep counts the rows once too, and scores them once for each setting. Refined models
//! and those of other crates are fitted again for each fold.
//!
//! ```
//! use linfa_tally::{BernoulliNb, validate::{Folds, Grid}};
//!
//! let wine = linfa_datasets::winequality().map_targets(|&quality| quality > 5);
//! let params = BernoulliNb::params().binarize(Some(10.0));
//! let evaluation = Folds::new(10).cross_validate(&params, &wine)?;
//! println!("{evaluation}");
//!
//! let sweep = Folds::new(10).sweep(&params, &Grid::new(), &wine)?;
//! assert!(sweep.best().scores.accuracy() >= evaluation.scores().accuracy());
//! # Ok::<(), linfa_tally::NaiveBayesError>(())
//! ```

mod answers;
mod comparison;
mod decide;
mod difference;
mod estimator;
mod evaluate;
mod evaluation;
mod folds;
mod grid;
mod meter;
mod outcome;
mod partition;
mod ranking;
mod run;
mod scores;
#[cfg(feature = "serde")]
mod serialize;
mod summary;
mod sweep;
mod truth;

pub use answers::Answers;
pub use comparison::{Comparison, Standing};
pub use estimator::Estimator;
pub use evaluation::{AbsentClass, Evaluation, Prediction};
pub use folds::{Folds, Split};
pub use grid::{Criterion, Grid, Setting};
pub use ranking::{OperatingPoint, ReliabilityBin};
pub use scores::{FoldScore, Scores};
pub use summary::{ClassScores, Summary};
pub use sweep::{Nested, Sweep, Trial};
#[cfg(feature = "io")]
pub(crate) use {
    meter::Meter,
    run::{Splits, expect_room_to_score},
    truth::Truth,
};
