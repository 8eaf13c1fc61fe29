//! The one way to write a file: all of it or nothing, and for no more readers than its sources have.

use std::{
    fs::{File, Metadata},
    io::{self, Write},
    path::{Path, PathBuf},
};

use same_file::Handle;

use super::{
    access,
    lock::{Lock, folder_of},
    packed,
};
use crate::{
    classifier::Classifier,
    error::{Error, Result},
};

/// As many links as Linux follows.
const MOST_LINKS: usize = 40;

/// A file that is about to be written. Whatever fails, it is then the whole new one or the old one.
///
/// An old file keeps its owner, group, mode and ACL. A device, a pipe or an open descriptor such as
/// `/dev/stdout` is not replaced, but written to.
///
/// ```no_run
/// use linfa_tally::classifier::{Classifier, OutputFile};
///
/// OutputFile::new("small.tally")?.made_from("mail.tally").save(|| {
///     let mut model = Classifier::load("mail.tally")?;
///     model.prune(2).map(|()| model)
/// })?;
/// # Ok::<(), linfa_tally::NaiveBayesError>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct OutputFile {
    given: PathBuf,
    /// The file behind any links, and what a new file beside it is like. `None` for a stream.
    regular: Option<(PathBuf, Metadata)>,
    /// That of a new file.
    mode: u32,
}

/// The file behind any links, which need not exist yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let Ok(target) = path.read_link() else { return Ok(path) };
        path = path.with_file_name("").join(target);
    }
    Err(io::Error::other("its links go in a circle"))
}

/// Standard output or error, if that goes to this file. It is written to at its own position.
fn standard_stream(path: &Path) -> Option<Handle> {
    // To open a named pipe for comparing would block.
    let own = path.is_file().then(|| Handle::from_path(path).ok())??;
    [Handle::stdout(), Handle::stderr()].into_iter().flatten().find(|stream| *stream == own)
}

fn find_regular(path: &Path) -> io::Result<Option<(PathBuf, Metadata)>> {
    if path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator) {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    let is_descriptor = path.starts_with("/dev/fd") || path.starts_with("/proc/self/fd");
    if is_descriptor || (path.exists() && !path.is_file()) || standard_stream(path).is_some() {
        return Ok(None);
    }
    let path = follow_links(path)?;
    // tempfile's own message names a file that the user never asked for.
    let trial = tempfile::tempfile_in(folder_of(&path)).map_err(|error| match error.kind() {
        kind @ io::ErrorKind::NotFound => io::Error::new(kind, "there is no such folder"),
        kind => kind.into(),
    })?;
    Ok(Some((path, trial.metadata()?)))
}

impl OutputFile {
    /// Makes sure that the file can be written, so call it before the work. Nothing changes yet.
    ///
    /// # Errors
    ///
    /// If the path is a folder, or its folder is missing or takes no new file.
    pub fn new(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let regular = find_regular(path).map_err(Error::io(path.display()))?;
        Ok(Self { given: path.into(), regular, mode: access::ANYONE })
    }

    /// If the file is new, no one can read it who cannot read this source.
    pub fn made_from(self, source: impl AsRef<Path>) -> Self {
        let Some((_, new)) = &self.regular else { return self };
        Self { mode: self.mode & access::reach_of(source.as_ref(), new), ..self }
    }

    /// Whether a new file is for its owner alone.
    pub fn private(self, is_private: bool) -> Self {
        Self { mode: if is_private { access::OWNER } else { self.mode }, ..self }
    }

    /// The path as it was given.
    pub fn path(&self) -> &Path {
        &self.given
    }

    /// Another file in the same folder, for the same readers.
    #[cfg(feature = "plot")]
    pub(crate) fn beside(&self, name: &str) -> Result<Self> {
        Ok(Self { mode: self.mode, ..Self::new(self.given.with_file_name(name))? })
    }

    /// Has `fill` write the file.
    ///
    /// # Errors
    ///
    /// If `fill` fails, or the file cannot be replaced.
    pub fn write(&self, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
        self.lock()?.replace(self.mode, fill)
    }

    /// [`write`](Self::write) for a text.
    ///
    /// # Errors
    ///
    /// If the file cannot be replaced.
    pub fn write_text(&self, text: &str) -> Result<()> {
        self.write(|file| file.write_all(text.as_bytes()).map_err(self.failed()))
    }

    /// Saves the model that `make` gives, which may load this very file. Other writers of the file wait
    /// meanwhile, in any process, so no update is lost; `make` must not write it itself.
    ///
    /// A name that ends in `.tally` gives the packed form, and any other JSON. A new model of text or
    /// mail holds its words, and so is [private](Self::private).
    ///
    /// # Errors
    ///
    /// If `make` fails, its model would not load again, or the file cannot be replaced.
    pub fn save(&self, make: impl FnOnce() -> Result<Classifier>) -> Result<Classifier> {
        let turn = self.lock()?;
        let model = make()?;
        turn.save(&model).map(|()| model)
    }

    /// Waits for other writers.
    pub(super) fn lock(&self) -> Result<Turn<'_>> {
        let lock = self.regular.as_ref().map(|(path, _)| Lock::take(path)).transpose();
        Ok(Turn { output: self, lock: lock.map_err(self.failed())? })
    }

    /// For a file that is loaded and then replaced.
    pub(super) fn to_update(path: &Path) -> Result<Self> {
        let output = Self::new(path)?;
        let refusal = || super::invalid(path.display(), "only a regular file can be updated");
        output.regular.is_some().then_some(output).ok_or_else(refusal)
    }

    fn failed(&self) -> impl FnOnce(io::Error) -> Error {
        Error::io(self.given.display())
    }
}

/// The right to write a file, once.
pub struct Turn<'a> {
    output: &'a OutputFile,
    /// A stream has none.
    lock: Option<Lock>,
}

impl Turn<'_> {
    /// Whether the name given, or that behind it, asks for the packed form.
    pub fn is_for_packed(&self) -> bool {
        let OutputFile { given, regular, .. } = self.output;
        let mut names = regular.iter().map(|(path, _)| path).chain([given]);
        names.any(|path| path.extension().is_some_and(|own| own.eq_ignore_ascii_case("tally")))
    }

    pub fn save(self, model: &Classifier) -> Result<()> {
        let is_packed = self.is_for_packed();
        self.save_with(model, |file| match is_packed {
            true => packed::write(model, file),
            false => model.write(file),
        })
    }

    /// Checks a model, and has `fill` write it.
    pub fn save_with(
        self,
        model: &Classifier,
        fill: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> Result<()> {
        model.check()?;
        let failed = self.output.failed();
        let mode = if model.holds_words() { access::OWNER } else { self.output.mode };
        self.replace(mode, |file| fill(file).map_err(failed))
    }

    fn replace(self, mode: u32, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
        let Self { output, lock } = self;
        let Some(lock) = lock else {
            let stream = match standard_stream(&output.given) {
                Some(stream) => stream.as_file().try_clone(),
                None => File::options().append(true).open(&output.given),
            };
            return fill(&mut stream.map_err(output.failed())?);
        };
        let mut draft = access::create(&lock.draft, &lock.target, mode).map_err(output.failed())?;
        fill(&mut draft)?;
        lock.commit(draft).map_err(output.failed())
    }
}
