//! A table as a source of rows.
//!
//! | Job | Where |
//! |---|---|
//! | bytes to text | `decode` |
//! | text to cells | `split`, `json`, and the short cut of `plain_row` |
//! | finding the table in a file | `sample`, `dialect`, `margins`, `header`, `layout`, `messages` |
//! | reading it | `rows`, `blocks`, `parse`, `reading`, `file` |

mod blocks;
mod decode;
mod dialect;
pub mod file;
mod header;
mod json;
mod layout;
mod margins;
mod messages;
mod parse;
mod plain_row;
mod reading;
mod rows;
mod sample;
mod split;
