//! The rows of a file for a refined model, which needs them again once they have been counted.

use std::io::{self, Read, Seek, Write};

use ndarray::CowArray;
use tempfile::SpooledTempFile;

use crate::{
    error::{Error, Result},
    input::{Batch, Class, Names, ReadOptions, Reader},
    kernels::rows::sealed::Rows as _,
    math::random::Digest,
    model::{Rereadable, visit_in_parts},
    refine::Labelled,
    tally::Fields,
    words::CutTexts,
};

/// Past so many bytes, the batches wait in a temporary file.
const MOST_BYTES: usize = 16 << 20;

/// Batches, one after another. A pipe cannot be read twice, and a file could change meanwhile.
pub struct Spool {
    file: SpooledTempFile,
    lengths: Vec<usize>,
    /// The last stays as it is, so a file of one batch is never encoded.
    last: Option<(Batch, Vec<CutTexts>)>,
}

impl Spool {
    pub fn new() -> Self {
        Self { file: SpooledTempFile::new(MOST_BYTES), lengths: Vec::new(), last: None }
    }

    /// `texts` take the place of the batch's own.
    pub fn push(&mut self, batch: Batch, texts: Vec<CutTexts>) -> Result<()> {
        let batch = Batch { texts: Vec::new(), ..batch };
        let Some(earlier) = self.last.replace((batch, texts)) else { return Ok(()) };
        let bytes =
            postcard::to_stdvec(&earlier).map_err(io::Error::other).map_err(Error::temporary)?;
        self.lengths.push(bytes.len());
        self.file.write_all(&bytes).map_err(Error::temporary)
    }

    fn for_each(&mut self, mut visit: impl FnMut(&Batch, &[CutTexts]) -> Result<()>) -> Result<()> {
        self.file.rewind().map_err(Error::temporary)?;
        let mut bytes = Vec::new();
        for &length in &self.lengths {
            bytes.resize(length, 0);
            self.file.read_exact(&mut bytes).map_err(Error::temporary)?;
            let (batch, texts): (Batch, Vec<CutTexts>) =
                postcard::from_bytes(&bytes).map_err(io::Error::other).map_err(Error::temporary)?;
            visit(&batch, &texts)?;
        }
        self.last.as_ref().map_or(Ok(()), |(batch, texts)| visit(batch, texts))
    }
}

pub enum Batches<'a> {
    Held(&'a Batch, Vec<CutTexts>),
    Spooled(Box<Spool>),
}

/// Batches, with the names that their codes stand for.
pub struct KeptRows<'a> {
    pub batches: Batches<'a>,
    pub classes: Vec<String>,
    /// For each column that is not text.
    pub categories: Vec<Names>,
}

impl<'a> KeptRows<'a> {
    pub fn spooled(spool: Spool, reader: &Reader) -> Self {
        let classes = reader.labels.names().to_vec();
        Self {
            batches: Batches::Spooled(spool.into()),
            classes,
            categories: reader.categories.clone(),
        }
    }

    /// Counts of these rows under the names of their classes.
    pub fn named(&self, counted: Fields<usize>) -> Fields<Class> {
        counted.relabel(|&code| Class::new(&self.classes[code]))
    }

    /// The rows for a model whose codes of categories have the `known` names.
    pub fn replay(self, known: &[Names], options: &ReadOptions) -> Replay<'a> {
        let codes = |(own, known): (&Names, &Names)| {
            own.names()
                .iter()
                .map(|name| known.get(name).map_or(f64::NAN, |code| code as f64))
                .collect()
        };
        Replay {
            classes: self.classes.iter().map(|name| Class::new(name)).collect(),
            codes: self.categories.iter().zip(known).map(codes).collect(),
            grouping: Grouping::of(options),
            batches: self.batches,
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
    batches: Batches<'a>,
    classes: Vec<Class>,
    /// For each column that is not text, the model's code of each category.
    codes: Vec<Vec<f64>>,
    grouping: Option<Grouping>,
}

impl Rereadable<Class> for Replay<'_> {
    fn pass(
        &mut self,
        fields: &Fields<Class>,
        visit: &mut dyn FnMut(Labelled) -> Result<()>,
    ) -> Result<()> {
        let places: Vec<u32> = self.classes.iter().map(|class| fields.place_of(class)).collect();
        let mut replay = |batch: &Batch, texts: &[CutTexts]| {
            let classes: Vec<u32> = batch.labels.iter().map(|&label| places[label]).collect();
            let groups = self.grouping.as_ref().map(|grouping| grouping.digests(batch));
            let mut cells = CowArray::from(batch.records());
            let is_changed = |(_, codes): &(usize, &Vec<f64>)| {
                (0..).zip(*codes).any(|(own, &code)| f64::from(own) != code)
            };
            for (column, codes) in self.codes.iter().enumerate().filter(is_changed) {
                cells
                    .column_mut(column)
                    .mapv_inplace(|own| if own.is_nan() { own } else { codes[own as usize] });
            }
            let cells = fields.cells().map(|_| cells.matrix());
            visit_in_parts(
                &fields.all,
                cells,
                texts,
                &classes,
                batch.weights(),
                groups.as_deref(),
                visit,
            )
        };
        match &mut self.batches {
            Batches::Held(batch, texts) => replay(batch, texts),
            Batches::Spooled(spool) => spool.for_each(replay),
        }
    }

    fn is_stream(&self) -> bool {
        matches!(self.batches, Batches::Spooled(_))
    }
}
