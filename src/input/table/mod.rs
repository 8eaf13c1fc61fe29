//! A table as a source of rows: bytes to text, text to cells, and cells to chunks on all threads.

mod bind;
mod chunks;
mod decimal;
mod decode;
mod dialect;
mod formats;
mod header;
mod infer;
mod json;
mod layout;
mod live;
mod parse;
mod plain_row;
mod profile;
mod shape;
mod split;
mod spread;

pub use chunks::TableStream;
pub use live::LiveStream;

use super::{
    Class, Column, ColumnType, Delimiter, Features, Known, LONGEST_ROW, Log, MOST_COLUMNS, Names,
    Purpose, Quotes, ReadOptions, Schema, batch, cell, counted, listed, quoted, source,
};
