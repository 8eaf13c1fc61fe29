//! Figures of results, as SVG text. Each has its own white ground, so it reads on a dark page too.
//!
//! ```
//! use linfa_tally::{GaussianNb, report, validate::Folds};
//!
//! let evaluation = Folds::new(5).cross_validate(&GaussianNb::params(), &linfa_datasets::iris())?;
//! let svg = report::confusion_figure(&evaluation.summary())?;
//! assert!(svg.starts_with("<svg"));
//! # Ok::<(), linfa_tally::NaiveBayesError>(())
//! ```

mod canvas;
mod comparison;
mod confusion;
mod curves;
mod effects;
mod features;
mod sweep;

pub use comparison::comparison_figure;
pub use confusion::confusion_figure;
#[cfg(feature = "html")]
pub(crate) use curves::confidence_figure;
pub use curves::{reliability_figure, roc_figure};
pub use effects::effects_figure;
pub use features::features_figure;
pub use sweep::{Parameter, sweep_figure};
