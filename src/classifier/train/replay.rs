//! The rows of a file for a refined model, which needs them again once they have been counted.

use std::io::{self, Read, Seek, Write};

use tempfile::SpooledTempFile;

use crate::{
    classifier::batches::samples,
    error::{Error, Result},
    input::{Batch, Class, Names, ReadOptions},
    kernels::rows::sealed::Rows as _,
    math::random::Digest,
    model::{Rereadable, visit_in_parts},
    refine::Labelled,
    tally::{Fields, Samples},
};

/// Past so many bytes, the batches wait in a temporary file.
const MOST_BYTES: usize = 16 << 20;

/// Batches, one after another. A pipe cannot be read twice, and a file could change meanwhile.
pub struct Spool {
    file: SpooledTempFile,
    lengths: Vec<usize>,
}

impl Spool {
    pub fn new() -> Self {
        Self { file: SpooledTempFile::new(MOST_BYTES), lengths: Vec::new() }
    }

    pub fn push(&mut self, batch: &Batch) -> Result<()> {
        let bytes =
            postcard::to_stdvec(batch).map_err(io::Error::other).map_err(Error::temporary)?;
        self.lengths.push(bytes.len());
        self.file.write_all(&bytes).map_err(Error::temporary)
    }

    fn for_each(&mut self, mut visit: impl FnMut(&Batch) -> Result<()>) -> Result<()> {
        self.file.rewind().map_err(Error::temporary)?;
        let mut bytes = Vec::new();
        for &length in &self.lengths {
            bytes.resize(length, 0);
            self.file.read_exact(&mut bytes).map_err(Error::temporary)?;
            visit(
                &postcard::from_bytes(&bytes)
                    .map_err(io::Error::other)
                    .map_err(Error::temporary)?,
            )?;
        }
        Ok(())
    }
}

pub enum Batches<'a> {
    Held(&'a Batch),
    Spooled(Spool),
}

/// What the numbers in some batches stand for.
pub struct Legend {
    pub classes: Vec<Class>,
    /// For each column that is not text, the model's code of each category.
    pub codes: Vec<Vec<f64>>,
    pub grouping: Option<Grouping>,
}

impl Legend {
    /// `categories` has the names of the batches' codes, and `known` those of the model's.
    pub fn new(
        classes: &[String],
        categories: &[Names],
        known: &[Names],
        options: &ReadOptions,
    ) -> Self {
        let codes = |(own, known): (&Names, &Names)| {
            own.names()
                .iter()
                .map(|name| known.get(name).map_or(f64::NAN, |code| code as f64))
                .collect()
        };
        Self {
            classes: classes.iter().map(|name| Class::new(name)).collect(),
            codes: categories.iter().zip(known).map(codes).collect(),
            grouping: Grouping::of(options),
        }
    }
}

/// Where the groups are among the carried columns.
pub struct Grouping {
    column: usize,
    names: Names,
}

impl Grouping {
    pub fn of(options: &ReadOptions) -> Option<Self> {
        options
            .group
            .as_ref()
            .map(|_| Self { column: options.ids.len(), names: Names::literal(options.keep_case) })
    }

    /// A digest of each row's group. A row without one is a group of its own.
    pub fn digests(&self, batch: &Batch) -> Vec<usize> {
        let digest = |(cell, &line): (&String, &u64)| match cell.trim() {
            "" => Digest::default().with(line).0 as usize,
            name => Digest::of_bytes(self.names.key(name).as_bytes()) as usize,
        };
        batch.carried[self.column].iter().zip(&batch.lines).map(digest).collect()
    }
}

pub struct Replay<'a> {
    pub batches: Batches<'a>,
    pub legend: Legend,
}

fn replay(
    batch: &Batch,
    legend: &Legend,
    fields: &Fields<Class>,
    visit: &mut dyn FnMut(Labelled) -> Result<()>,
) -> Result<()> {
    let places: Vec<u32> = legend.classes.iter().map(|class| fields.place_of(class)).collect();
    let classes: Vec<u32> = batch.labels.iter().map(|&label| places[label]).collect();
    let groups = legend.grouping.as_ref().map(|grouping| grouping.digests(batch));
    let mut cells = batch.records().to_owned();
    for (mut column, codes) in cells.columns_mut().into_iter().zip(&legend.codes) {
        for value in column.iter_mut().filter(|value| !value.is_nan()) {
            *value = codes.get(*value as usize).map_or(*value, |&code| code);
        }
    }
    let samples = Samples { cells: Some(cells.matrix()), texts: samples(batch).texts };
    visit_in_parts(&fields.all, &samples, &classes, batch.weights(), groups.as_deref(), visit)
}

impl Rereadable<Class> for Replay<'_> {
    fn pass(
        &mut self,
        fields: &Fields<Class>,
        visit: &mut dyn FnMut(Labelled) -> Result<()>,
    ) -> Result<()> {
        match &mut self.batches {
            Batches::Held(batch) => replay(batch, &self.legend, fields, visit),
            Batches::Spooled(spool) => {
                spool.for_each(|batch| replay(batch, &self.legend, fields, visit))
            }
        }
    }

    fn is_stream(&self) -> bool {
        matches!(self.batches, Batches::Spooled(_))
    }
}
