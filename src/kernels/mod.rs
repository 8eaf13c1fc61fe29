//! The loops that count rows and apply the families' formulas at speed.
//!
//! Nothing here changes a result. The tests hold a plain twin of each.

pub mod bag;
pub mod bins;
pub mod categories;
pub mod cells;
pub mod histograms;
mod linear;
pub mod lookup;
pub mod mean;
pub mod normal;
pub mod presence;
pub mod residuals;
pub mod splits;
pub mod sum;
mod thin;
