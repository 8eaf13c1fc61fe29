//! The files of a Maildir or of any other folder.

use std::{
    io,
    path::{Path, PathBuf},
};

pub struct Folder {
    /// In the order of their names.
    pub files: Vec<PathBuf>,
    /// The folders within, which are not read.
    pub left_out: usize,
    pub is_maildir: bool,
}

fn name(path: &Path) -> &[u8] {
    path.file_name().unwrap_or_default().as_encoded_bytes()
}

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    folder.read_dir()?.map(|entry| Ok(entry?.path())).collect()
}

impl Folder {
    pub fn list(path: &Path) -> io::Result<Self> {
        let (folders, mut files): (Vec<_>, Vec<_>) =
            entries(path)?.into_iter().partition(|path| path.is_dir());
        let is_of_messages = |folder: &&PathBuf| matches!(name(folder), b"cur" | b"new");
        let is_maildir = folders.iter().any(|folder| is_of_messages(&folder));
        if is_maildir {
            files.clear();
            for folder in folders.iter().filter(is_of_messages) {
                files.extend(entries(folder)?.into_iter().filter(|path| !path.is_dir()));
            }
        }
        files.retain(|path| !name(path).starts_with(b"."));
        files.sort_by(|a, b| a.file_name().cmp(&b.file_name()));
        let is_left_out = |folder: &&PathBuf| match name(folder) {
            b"cur" | b"new" | b"tmp" => !is_maildir,
            own => is_maildir || !own.starts_with(b"."),
        };
        Ok(Self { files, left_out: folders.iter().filter(is_left_out).count(), is_maildir })
    }
}

/// Whether a Maildir's name for a file has the flag of a deleted message.
pub fn is_trashed(path: &Path) -> bool {
    let name = String::from_utf8_lossy(name(path));
    let flags = [":2,", ";2,", "!2,"].iter().find_map(|mark| name.rsplit_once(mark));
    flags.is_some_and(|(_, flags)| flags.contains('T'))
}
