//! Sorted runs of examples in a temporary file, which the system removes however the process ends.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    ops::Range,
};

use super::{Example, sort_and_merge};
use crate::error::{Error, Result};

/// A run is cut by the first bits of its units, so that any range of those can be read from all runs.
const BUCKET_BITS: u32 = 12;
const BUCKETS: usize = 1 << BUCKET_BITS;

pub struct Spill {
    file: File,
    /// For each run, where each bucket starts in the file, and where the last ends.
    runs: Vec<Vec<u64>>,
    /// The memory that each bucket takes.
    bytes: Vec<usize>,
    most_bytes: usize,
}

impl Spill {
    /// Writes sorted examples as one more run.
    pub fn add(spill: &mut Option<Self>, run: Vec<Example>, most_bytes: usize) -> Result<&Self> {
        let own = match spill.take() {
            Some(own) => own,
            None => Self {
                file: tempfile::tempfile().map_err(Error::temporary)?,
                runs: Vec::new(),
                bytes: vec![0; BUCKETS],
                most_bytes,
            },
        };
        let own = spill.insert(own);
        own.write(&run).map_err(Error::temporary)?;
        Ok(own)
    }

    fn write(&mut self, mut run: &[Example]) -> io::Result<()> {
        let mut starts = vec![self.file.seek(SeekFrom::End(0))?];
        let mut output = io::BufWriter::with_capacity(1 << 20, &self.file);
        for bucket in 0..BUCKETS {
            let length = run
                .partition_point(|example| (example.unit >> (64 - BUCKET_BITS)) as usize <= bucket);
            let examples = run.split_off(..length).unwrap_or_default();
            let encoded = postcard::to_stdvec(examples).map_err(io::Error::other)?;
            output.write_all(&encoded)?;
            starts.push(starts[bucket] + encoded.len() as u64);
            self.bytes[bucket] += examples.iter().map(Example::bytes).sum::<usize>();
        }
        self.runs.push(starts);
        output.flush()
    }

    /// Ranges of buckets that each fit memory, unless one bucket is too large by itself.
    pub fn parts(&self) -> Vec<Range<usize>> {
        let mut parts = Vec::new();
        let mut start = 0;
        let mut bytes = 0;
        for (bucket, &own) in self.bytes.iter().enumerate() {
            if bytes > 0 && own > 0 && bytes + own > self.most_bytes {
                parts.push(start..bucket);
                start = bucket;
                bytes = 0;
            }
            bytes += own;
        }
        parts.push(start..BUCKETS);
        parts
    }

    pub fn read(&self, buckets: Range<usize>) -> Result<Vec<Example>> {
        let mut examples = Vec::new();
        for starts in &self.runs {
            self.read_run(starts[buckets.start]..starts[buckets.end], &mut examples)
                .map_err(Error::temporary)?;
        }
        sort_and_merge(&mut examples);
        Ok(examples)
    }

    fn read_run(&self, bytes: Range<u64>, examples: &mut Vec<Example>) -> io::Result<()> {
        let mut encoded = vec![0; (bytes.end - bytes.start) as usize];
        (&self.file).seek(SeekFrom::Start(bytes.start))?;
        (&self.file).read_exact(&mut encoded)?;
        let mut rest = &encoded[..];
        while !rest.is_empty() {
            let (bucket, after): (Vec<Example>, _) =
                postcard::take_from_bytes(rest).map_err(io::Error::other)?;
            examples.extend(bucket);
            rest = after;
        }
        Ok(())
    }
}
