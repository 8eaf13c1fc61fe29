//! The `tally` binary, run as a user runs it.

mod commands;
mod faults;
mod mail;
mod model_files;
mod reading;
mod release;
mod sandbox;
mod validating;
