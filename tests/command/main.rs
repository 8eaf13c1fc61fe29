//! The `tally` binary, run as a user runs it.

mod commands;
mod model_files;
mod reading;
mod release;
mod sandbox;
