//! From rows of cells to values, whatever the rows were read from.
//!
//! | Job | Where |
//! |---|---|
//! | counting what the cells of each column are | `stats`, `survey` |
//! | choosing the columns to train on | `codes`, `label`, `decide` |
//! | finding a trained model's columns | `find` |
//! | one of the two, as a request needs | `bind` |
//! | reading a row by the result | `binding`, `faults` |

pub mod bind;
pub mod binding;
pub mod codes;
mod decide;
pub mod faults;
mod find;
pub mod label;
pub mod stats;
pub mod survey;
