//! The model file: loading, saving and updating it.

mod access;
mod block;
mod json;
mod lock;
mod open;
mod output;
mod packed;
pub(crate) mod saved;
mod update;

use std::{
    fmt::Display,
    fs::File,
    io::{BufReader, BufWriter, Cursor, Read, Write},
    path::Path,
};

pub use open::ModelFile;
pub use output::OutputFile;
use packed::Packed;

use super::Classifier;
use crate::error::{Error, Result};

fn invalid(name: impl Display, cause: impl Display) -> Error {
    Error::InvalidFile {
        file: name.to_string(),
        line: None,
        column: None,
        cause: cause.to_string(),
    }
}

impl Classifier {
    /// Reads a model file of this or any earlier release, JSON or packed.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, or is no model file, cut short, damaged or from a later release.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let name = path.as_ref().display();
        Self::read(&name, File::open(&path).map_err(Error::io(&name))?)
    }

    /// Reads a model file from any stream. `name` stands for it in messages.
    ///
    /// # Errors
    ///
    /// As [`load`](Self::load).
    pub fn read(name: impl Display, stream: impl Read) -> Result<Self> {
        let mut stream = stream;
        let mut bytes = Vec::new();
        (&mut stream)
            .take(packed::MAGIC.len() as u64)
            .read_to_end(&mut bytes)
            .map_err(Error::io(&name))?;
        if bytes.is_empty() || !packed::MAGIC.starts_with(&bytes) {
            return json::read(&name, BufReader::new(Cursor::new(bytes).chain(stream)));
        }
        stream.read_to_end(&mut bytes).map_err(Error::io(&name))?;
        let (mut file, hollow) = Packed::open(name.to_string(), Cursor::new(bytes))?;
        file.load(&hollow, |_| None)
    }

    /// Writes the model file, as JSON, to any stream.
    ///
    /// # Errors
    ///
    /// If the stream fails.
    pub fn write(&self, stream: impl Write) -> std::io::Result<()> {
        let mut stream = BufWriter::new(stream);
        json::write(self, &mut stream)?;
        stream.flush()
    }

    /// Writes the model file in one step: whatever fails, a file that was there stays whole. A
    /// name that ends in `.tally` gives the packed form, for [`ModelFile`]; any other gives JSON.
    /// A model of text or mail holds its words, so a new file of one is for its owner alone.
    ///
    /// # Errors
    ///
    /// If the file cannot be written, or the model would not load again.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        OutputFile::new(path)?.lock()?.save(self)
    }

    /// Loads a model file, changes the model and saves it. Other updates of the file wait their
    /// turn, in any process, so none is lost.
    ///
    /// # Errors
    ///
    /// If loading, `change` or saving fails. The file is then untouched.
    pub fn update(
        path: impl AsRef<Path>,
        change: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Self> {
        OutputFile::to_update(path.as_ref())?.save(|| {
            let mut classifier = Self::load(&path)?;
            change(&mut classifier).map(|()| classifier)
        })
    }

    /// Merges model files into `output`, which may be one of them: it is locked as in
    /// [`update`](Self::update) before any is read. A new file has no more readers than any of them.
    ///
    /// # Errors
    ///
    /// If loading, [merging](Self::merge) or saving fails. The output is then untouched.
    pub fn merge_files(paths: &[impl AsRef<Path>], output: impl AsRef<Path>) -> Result<Self> {
        let (first, others) = paths
            .split_first()
            .ok_or_else(|| Error::parameter("models to merge", "none", "at least one"))?;
        paths.iter().fold(OutputFile::new(output)?, OutputFile::made_from).save(|| {
            let mut merged = Self::load(first)?;
            for path in others {
                merged.absorb(Self::load(path)?).map_err(|error| {
                    let differ = matches!(error, Error::Incompatible { .. });
                    let remedy =
                        if differ { "; train shards with --like, so that they agree" } else { "" };
                    invalid(path.as_ref().display(), format!("{error}{remedy}"))
                })?;
            }
            Ok(merged)
        })
    }
}
