//! Counting a file while it is read.

use super::Spool;
use crate::{
    classifier::{batches::count_like, check::expect_room_for_sum},
    error::Result,
    input::{Batch, Reader, locate},
    tally::{Field, Fields},
};

/// The batches of a table that are counted while the next ones are read.
const GROUP: usize = 8;

/// Counts the `first` batches and all that the reader has left, as `like` counts. `visit` may take
/// rows out of each first. A `spool` keeps them.
pub fn count_all(
    reader: &mut Reader,
    first: Vec<Batch>,
    like: &[Field],
    mut spool: Option<&mut Spool>,
    mut visit: impl FnMut(&mut Batch) -> Result<()> + Send,
) -> Result<Option<Fields<usize>>> {
    let mut total: Option<Fields<usize>> = None;
    let mut group = if first.is_empty() {
        Group::next(reader)
    } else {
        Group { batches: first, has_more: Ok(true) }
    };
    let log = reader.log.clone();
    let schema = reader.schema.clone();
    let mut count = |batches: &mut [Batch]| {
        for batch in batches {
            visit(batch)?;
            if batch.rows() == 0 {
                continue;
            }
            let (part, texts) = count_like(like, batch)
                .map_err(|error| locate(&log, &schema, &batch.lines, error))?;
            if let Some(spool) = &mut spool {
                spool.push(std::mem::take(batch), texts)?;
            }
            match total.as_mut().filter(|total| !total.classes.is_empty()) {
                Some(total) => {
                    expect_room_for_sum(total, &part, 0)?;
                    total.absorb(&part);
                }
                None => total = Some(part),
            }
        }
        Ok(())
    };
    loop {
        let mut counted: Result<()> = Ok(());
        let mut next = None;
        if matches!(group.has_more, Ok(true)) && group.batches.len() > 1 {
            // Both steps have a serial part, which this hides behind the other.
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| counted = count(&mut group.batches));
                next = Some(Group::next(reader));
            });
        } else {
            counted = count(&mut group.batches);
        }
        counted?;
        if !group.has_more? {
            break;
        }
        group = next.unwrap_or_else(|| Group::next(reader));
    }
    Ok(total.filter(|total| !total.classes.is_empty()))
}

/// Some batches that are counted together.
struct Group {
    batches: Vec<Batch>,
    /// Whether more may follow, or the error that came after them.
    has_more: Result<bool>,
}

impl Group {
    fn next(reader: &mut Reader) -> Self {
        let size = if reader.schema.texts().is_empty() { GROUP } else { 1 };
        let mut batches = Vec::new();
        while batches.len() < size {
            match reader.next_batch() {
                Ok(Some(batch)) => batches.push(batch),
                end => return Self { batches, has_more: end.map(|_| false) },
            }
        }
        Self { batches, has_more: Ok(true) }
    }
}
