//! Where rows come from: a table, mail, or records in memory.

use super::{
    batch::Chunk,
    log::Log,
    options::ReadOptions,
    schema::{Purpose, Schema},
};
use crate::error::Result;

/// How rows are to be read, and for what.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub options: &'a ReadOptions,
    pub purpose: Purpose<'a>,
}

pub trait Source {
    /// Starts at the first row. Only in training is that done more than once.
    fn open<'s>(&'s mut self, request: Request<'s>, log: &mut Log) -> Result<(Head, Chunks<'s>)>;

    /// Has the next opening judge the columns by all rows. `false` if the last one did.
    fn survey_all(&mut self, _request: Request, _log: &mut Log) -> Result<bool> {
        Ok(false)
    }
}

/// What a source knows before its first row.
pub struct Head {
    /// Only that of a trained model has categories.
    pub schema: Schema,
    /// The names of the columns whose type the user set.
    pub typed: Vec<String>,
    /// The names of the batches' carried columns: the ids, then the group or order.
    pub carried: Vec<String>,
}

/// Gives the next rows, and `None` at the end.
pub type Chunks<'s> = Box<dyn FnMut(&mut Log) -> Result<Option<Chunk>> + 's>;
