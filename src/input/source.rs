//! Where rows come from: a table, mail, or records in memory.

use super::{Log, Purpose, ReadOptions, Schema, batch::Chunk};
use crate::error::Result;

/// Something that can be opened as a [`ChunkSource`].
pub trait Origin {
    fn open<'s>(
        &'s mut self,
        options: &'s ReadOptions,
        purpose: Purpose<'s>,
        log: &mut Log,
    ) -> Result<(Head, Box<dyn ChunkSource + 's>)>;

    /// Goes back to the start, if it can.
    fn rewind(&mut self) -> bool {
        true
    }
}

/// What a source knows before its first row.
pub struct Head {
    /// Only that of a trained model has categories.
    pub schema: Schema,
    /// The names of the columns whose type the user set.
    pub typed: Vec<String>,
    /// The names of [`Batch::carried`](super::Batch::carried): the ids, then the group or order.
    pub carried: Vec<String>,
}

pub trait ChunkSource {
    fn next(&mut self, log: &mut Log) -> Result<Option<Chunk>>;

    /// Once reading has ended or `failed`: the option to set, if the rows as a whole contradict a
    /// guess. The origin then opens with the better one.
    fn contradiction(&mut self, _failed: bool, _log: &Log) -> Option<String> {
        None
    }
}
