//! A file for each figure. `canvas` has their common look, and `rows` the chart that three of them are.

mod canvas;
mod comparison;
mod confusion;
mod curves;
mod effects;
mod features;
mod rows;
mod sweep;

pub use comparison::comparison_figure;
pub use confusion::confusion_figure;
#[cfg(feature = "html")]
pub(crate) use curves::confidence_figure;
pub use curves::{reliability_figure, roc_figure};
pub use effects::effects_figure;
pub use features::features_figure;
pub use sweep::{Parameter, sweep_figure};
