//! The loops that count rows and apply the families' formulas at speed.
//!
//! Nothing here changes a result. `math/tests.rs` holds the plain twins.

pub mod bag;
pub mod bins;
pub mod categories;
mod linear;
pub mod lookup;
pub mod mean;
pub mod normal;
pub mod presence;
pub mod sum;
mod thin;
