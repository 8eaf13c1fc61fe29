//! The `tally` binary, run as a user runs it.

mod commands;
mod faults;
mod generated;
mod mail;
mod model_files;
mod reading;
mod refining;
mod release;
mod sandbox;
mod validating;
