//! The `tally` binary, run as a user runs it.

mod base64;
mod commands;
mod deciding;
mod defaults;
mod exports;
mod faults;
mod generated;
mod honesty;
mod learning;
mod mail;
mod mailboxes;
mod model_files;
mod reading;
mod refining;
mod sandbox;
mod validating;
mod writing;
