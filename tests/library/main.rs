//! The library, through its public API.

#[macro_use]
mod common;

mod cases;
mod comparing;
mod composition;
mod errors;
mod fields;
mod figures;
mod fronts;
mod laws;
mod layouts;
mod learning;
mod mangled;
mod oracle;
mod orders;
mod reference;
mod refining;
mod refitting;
mod saved_files;
mod significance;
mod splitting;
mod text;
mod threads;
mod tuning;
