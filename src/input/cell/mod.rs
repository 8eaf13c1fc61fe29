//! What the text of one cell can mean, whatever its column holds.

pub mod date;
pub mod number;
pub mod readings;
pub mod word;
