//! The library, through its public API.

#[macro_use]
mod common;

mod cases;
mod composition;
mod errors;
mod figures;
mod laws;
mod mangled;
mod oracle;
mod reference;
mod refitting;
mod splitting;
mod text;
mod threads;
mod tuning;
