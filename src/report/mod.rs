//! Figures of results, as SVG text. Each has its own white ground, so it reads on a dark page too.
//!
//! ```
//! # #[cfg(feature = "plot")] {
//! use linfa_tally::{GaussianNb, report, validate::Folds};
//!
//! let evaluation = Folds::new(5).cross_validate(&GaussianNb::params(), &linfa_datasets::iris())?;
//! let svg = report::confusion_figure(&evaluation.summary())?;
//! assert!(svg.starts_with("<svg"));
//! # }
//! # Ok::<(), linfa_tally::NaiveBayesError>(())
//! ```

// Every result prints, with or without the feature `plot`.
#[cfg(feature = "plot")]
mod figures;
pub(crate) mod print;
pub(crate) mod table;

#[cfg(feature = "html")]
pub(crate) use figures::confidence_figure;
#[cfg(feature = "plot")]
pub use figures::{
    Parameter, comparison_figure, confusion_figure, effects_figure, features_figure,
    reliability_figure, roc_figure, sweep_figure,
};
