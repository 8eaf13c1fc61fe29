//! The `tally` binary, run as a user runs it.

mod base64;
mod commands;
mod deciding;
mod defaults;
mod exports;
mod faults;
mod filtering;
mod generated;
mod honesty;
mod invented_mail;
mod learning;
mod mail;
mod mailboxes;
mod messages;
mod model_files;
mod reading;
mod refining;
mod sandbox;
mod validating;
mod writing;
