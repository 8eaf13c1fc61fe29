//! Examples in the order of their digests, with copies merged.
//!
//! That order is as good as random, and the same however the rows were sorted. Rows from a stream
//! that outgrow memory wait in a temporary file.

mod lookalikes;
#[cfg(feature = "io")]
mod spill;

pub use lookalikes::Lookalikes;

use super::examples::{Example, ExampleReader, Passes};
use crate::error::Result;

/// The memory for the examples of a stream that are held at once.
const MOST_BYTES: usize = 64 << 20;

pub struct Shuffled {
    /// The first examples: all, unless some are spilled.
    first: Vec<Example>,
    #[cfg(feature = "io")]
    spill: Option<spill::Spill>,
    lookalikes: Option<Lookalikes>,
}

fn sort_and_merge(examples: &mut Vec<Example>) {
    let identity = |example: &Example| (example.unit, example.key, example.class);
    examples.sort_unstable_by_key(|example| (identity(example), example.weight.to_bits()));
    examples.dedup_by(|copy, first| {
        let is_copy = identity(copy) == identity(first);
        if is_copy {
            first.weight += copy.weight;
        }
        is_copy
    });
}

impl Shuffled {
    pub fn new(reader: &ExampleReader, rows: &mut dyn Passes) -> Result<Self> {
        let most_bytes = if rows.is_stream() { MOST_BYTES } else { usize::MAX };
        Self::within(most_bytes, reader, rows)
    }

    pub fn within(
        most_bytes: usize,
        reader: &ExampleReader,
        rows: &mut dyn Passes,
    ) -> Result<Self> {
        let mut shuffled = Self {
            first: Vec::new(),
            #[cfg(feature = "io")]
            spill: None,
            lookalikes: None,
        };
        let mut bytes = 0;
        rows.pass(&mut |labelled| {
            for &row in labelled.rows {
                let example = reader.read(labelled, row);
                bytes += example.bytes();
                shuffled.first.push(example);
                if bytes > most_bytes {
                    sort_and_merge(&mut shuffled.first);
                    bytes = shuffled.first.iter().map(Example::bytes).sum();
                    #[cfg(feature = "io")]
                    if bytes > most_bytes / 2 {
                        spill::Spill::add(
                            &mut shuffled.spill,
                            std::mem::take(&mut shuffled.first),
                            most_bytes,
                        )?;
                        bytes = 0;
                    }
                }
            }
            Ok(())
        })?;
        sort_and_merge(&mut shuffled.first);
        #[cfg(feature = "io")]
        if shuffled.spill.is_some() {
            let spill = spill::Spill::add(
                &mut shuffled.spill,
                std::mem::take(&mut shuffled.first),
                most_bytes,
            )?;
            shuffled.first = spill.read(spill.parts()[0].clone())?;
        }
        Ok(shuffled)
    }

    /// A random sample that fits memory.
    pub fn first(&self) -> &[Example] {
        &self.first
    }

    /// Whether there is nothing beyond [`first`](Self::first).
    pub fn is_in_memory(&self) -> bool {
        #[cfg(feature = "io")]
        return self.spill.is_none();
        #[cfg(not(feature = "io"))]
        true
    }

    /// Parts the copies that are separate cases, here and in every later pass. `total` is the weight
    /// of all rows.
    pub fn part_lookalikes(&mut self, total: f64) {
        let lookalikes = Lookalikes::new(&self.first, total);
        lookalikes.part(&mut self.first);
        self.lookalikes = Some(lookalikes);
    }

    /// Visits all examples, a part at a time. No unit lies across two parts.
    pub fn pass(&self, mut visit: impl FnMut(&[Example]) -> Result<()>) -> Result<()> {
        visit(&self.first)?;
        #[cfg(feature = "io")]
        if let Some(spill) = &self.spill {
            for part in spill.parts().into_iter().skip(1) {
                let mut examples = spill.read(part)?;
                if let Some(lookalikes) = &self.lookalikes {
                    lookalikes.part(&mut examples);
                }
                visit(&examples)?;
            }
        }
        Ok(())
    }
}
