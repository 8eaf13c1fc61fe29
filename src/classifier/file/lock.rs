//! Replacing a file in one step, one writer at a time.

use std::{
    fs::File,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

/// The sole right to replace a file. The lock is on a file beside it, since it is itself replaced.
pub struct Lock {
    pub target: PathBuf,
    /// Where the new file is written. Only the holder uses it, so it needs no name of its own.
    pub draft: PathBuf,
    path: PathBuf,
    _held: same_file::Handle,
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

impl Lock {
    /// Waits for other writers, and removes the draft of one that was killed.
    pub fn take(target: &Path) -> io::Result<Self> {
        let [path, draft] = [".lock", ".draft"].map(|ending| {
            let mut name = std::ffi::OsString::from(".");
            name.extend([target.file_name().unwrap_or_default(), ending.as_ref()]);
            target.with_file_name(name)
        });
        let lock = Self { _held: hold(&path)?, target: target.into(), draft, path };
        _ = std::fs::remove_file(&lock.draft);
        Ok(lock)
    }

    /// Puts the finished draft in the file's place, so that it outlasts a loss of power.
    pub fn commit(self, draft: File) -> io::Result<()> {
        draft.sync_all()?;
        drop(draft);
        std::fs::rename(&self.draft, &self.target)?;
        // The file has been replaced, and not every system can sync a folder.
        _ = File::open(folder_of(&self.target)).and_then(|folder| folder.sync_all());
        Ok(())
    }
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

impl Drop for Lock {
    fn drop(&mut self) {
        _ = std::fs::remove_file(&self.draft);
        // A file that is left behind locks nothing.
        _ = std::fs::remove_file(&self.path);
    }
}
