//! Replacing a file in one step, one writer at a time.

use std::{
    fs::File,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use atomic_write_file::AtomicWriteFile;

use crate::error::{Error, Result};

/// As many links as Linux follows.
const MOST_LINKS: usize = 40;

/// The sole right to replace a file. The lock is on a file beside it, since it is itself replaced.
pub struct Replacement {
    name: String,
    path: PathBuf,
    lock_path: PathBuf,
    _held: same_file::Handle,
}

/// The file behind any links, which need not exist yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        match path.read_link() {
            Ok(target) => path = path.with_file_name("").join(target),
            Err(_) if path.metadata().is_ok_and(|metadata| !metadata.is_file()) => break,
            Err(_) => return Ok(path),
        }
    }
    Err(io::Error::other("a model can only be saved as a regular file"))
}

fn hold(path: &Path) -> io::Result<same_file::Handle> {
    loop {
        let file = match File::options().create_new(true).write(true).open(path) {
            // Another user's lock file is not ours to write, and need not be to wait on it.
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                match File::options().write(true).open(path).or_else(|_| File::open(path)) {
                    Err(error) if error.kind() == ErrorKind::NotFound && !path.is_symlink() => {
                        continue;
                    }
                    opened => opened?,
                }
            }
            created => created.inspect(make_readable)?,
        };
        file.lock()?;
        // The last holder has removed the file that we waited on: start again with a new one.
        let held = same_file::Handle::from_file(file)?;
        if same_file::Handle::from_path(path).is_ok_and(|current| current == held) {
            return Ok(held);
        }
    }
}

/// The file is empty, and other users have to open it whatever our umask.
fn make_readable(_lock: &File) {
    #[cfg(unix)]
    let _ = _lock.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o644));
}

/// atomic-write-file sets the owner and the group in one call, which fails as a whole for anyone but
/// the owner. A member of the group can still hand the file to it.
fn keep_group(_old: &Path, _new: &File) {
    #[cfg(unix)]
    if let Ok(old) = _old.metadata() {
        use std::os::unix::fs::{MetadataExt, fchown};
        _ = fchown(_new, None, Some(old.gid()));
    }
}

fn replace(path: &Path, name: &str, write: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let mut file = AtomicWriteFile::open(path).map_err(Error::io(name))?;
    keep_group(path, file.as_file());
    write(file.as_file_mut())?;
    file.commit().map_err(Error::io(name))
}

/// Has `write` fill a file, so that whatever fails, it is the whole new one or the old one. A device
/// or a pipe is written directly.
///
/// # Errors
///
/// If `write` fails, or the file cannot be replaced.
pub fn write_whole(
    path: impl AsRef<Path>,
    write: impl FnOnce(&mut File) -> Result<()>,
) -> Result<()> {
    let path = path.as_ref();
    let name = path.display().to_string();
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) || path == Path::new("/dev/stdout")
    {
        return write(&mut File::create(path).map_err(Error::io(&name))?);
    }
    replace(&follow_links(path).map_err(Error::io(&name))?, &name, write)
}

impl Replacement {
    /// Waits for other writers.
    pub fn lock(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let path = follow_links(path).map_err(Error::io(&name))?;
        let mut lock_name = std::ffi::OsString::from(".");
        lock_name.extend([path.file_name().unwrap_or_default(), ".lock".as_ref()]);
        let lock_path = path.with_file_name(lock_name);
        Ok(Self { _held: hold(&lock_path).map_err(Error::io(&name))?, name, path, lock_path })
    }

    /// Whether the name given, or that behind it, asks for the packed form.
    pub fn is_for_packed(&self) -> bool {
        [Path::new(&self.name), &self.path]
            .iter()
            .any(|path| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("tally")))
    }

    pub fn write(self, write: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
        replace(&self.path, &self.name, |file| write(file).map_err(Error::io(&self.name)))
    }
}

impl Drop for Replacement {
    fn drop(&mut self) {
        // A file that is left behind locks nothing.
        _ = std::fs::remove_file(&self.lock_path);
    }
}
