//! The files of a Maildir, or of any other folder and those within it.

use std::{
    collections::{BTreeMap, HashSet},
    fs::File,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use crate::error::{Error, Result};

/// How the names of the indexes and settings that mail programs keep beside their mail end.
const INDEXES: [&str; 9] = [
    ".msf",
    ".cmeta",
    ".plist",
    "msgFilterRules.dat",
    "popstate.dat",
    "filterlog.html",
    "junklog.html",
    "dovecot-uidlist",
    "desktop.ini",
];

#[derive(Clone)]
pub struct MailFile {
    pub path: PathBuf,
    pub is_in_maildir: bool,
}

pub struct Folder {
    root: PathBuf,
    /// The canonical paths of the places that are read on their own.
    apart: HashSet<PathBuf>,
    /// Each under its lasting name, which a mail program does not change when it sets a flag.
    pub files: BTreeMap<PathBuf, MailFile>,
    /// The folders within Maildirs, which hold other mail and are not read.
    pub left_out: usize,
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let listed = folder.read_dir().and_then(|all| all.map(|entry| Ok(entry?.path())).collect());
    listed.map_err(Error::io(folder.display()))
}

/// A Maildir's name for a file: its lasting part, and its flags.
fn split_flags(name: &str) -> Option<(&str, &str)> {
    let split = [":2,", ";2,", "!2,"].iter().find_map(|mark| name.rsplit_once(mark));
    split.filter(|(_, flags)| flags.chars().all(|flag| flag.is_ascii_alphabetic()))
}

/// Whether a Maildir's name for a file has the flag of a deleted message.
pub fn is_trashed(path: &Path) -> bool {
    split_flags(&name(path)).is_some_and(|(_, flags)| flags.contains('T'))
}

impl Folder {
    pub fn list(root: &Path, apart: &HashSet<PathBuf>) -> Result<Self> {
        let mut folder =
            Self { root: root.into(), apart: apart.clone(), files: BTreeMap::new(), left_out: 0 };
        folder.add_folder(root, &mut apart.clone())?;
        Ok(folder)
    }

    /// `taken` has the places not to read, and gains each folder that is, so that no link leads in a circle.
    fn add_folder(&mut self, folder: &Path, taken: &mut HashSet<PathBuf>) -> Result<()> {
        let has = |part: &str| folder.join(part).is_dir();
        if has("cur") || (has("new") && has("tmp")) {
            return self.add_maildir(folder);
        }
        let real = folder.canonicalize().map_err(Error::io(folder.display()))?;
        let mut entries = entries(folder)?;
        entries.sort();
        for path in entries.into_iter().filter(|path| !name(path).starts_with('.')) {
            let own = name(&path);
            if path.is_dir() {
                if path.canonicalize().is_ok_and(|real| taken.insert(real)) {
                    self.add_folder(&path, taken)?;
                }
            } else if !INDEXES.iter().any(|end| own.ends_with(end))
                && !taken.contains(&real.join(own))
            {
                self.add_file(folder, MailFile { path, is_in_maildir: false });
            }
        }
        Ok(())
    }

    fn add_maildir(&mut self, maildir: &Path) -> Result<()> {
        // A message moves from the first to the second, so in this order none is missed.
        for part in ["new", "cur"].map(|part| maildir.join(part)) {
            for path in if part.is_dir() { entries(&part)? } else { Vec::new() } {
                if !path.is_dir() && !name(&path).starts_with('.') {
                    self.add_file(maildir, MailFile { path, is_in_maildir: true });
                }
            }
        }
        let is_left_out = |path: &&PathBuf| {
            path.is_dir()
                && !["new", "cur", "tmp"].contains(&&*name(path))
                && !path.canonicalize().is_ok_and(|real| self.apart.contains(&real))
        };
        self.left_out += entries(maildir)?.iter().filter(is_left_out).count();
        Ok(())
    }

    fn add_file(&mut self, folder: &Path, file: MailFile) {
        let lasting = match split_flags(&name(&file.path)) {
            Some((lasting, _)) => folder.join(lasting),
            None => folder.join(file.path.file_name().unwrap_or_default()),
        };
        self.files.insert(lasting, file);
    }

    /// Opens a file under the name that it has by now. `None` if it has left the folder.
    pub fn open(&mut self, lasting: &Path) -> Result<Option<(MailFile, File)>> {
        while let Some(file) = self.files.get(lasting) {
            let is_gone =
                |error: &io::Error| error.kind() == ErrorKind::NotFound && !file.path.is_symlink();
            match File::open(&file.path) {
                Err(error) if is_gone(&error) => *self = Self::list(&self.root, &self.apart)?,
                Err(error) => return Err(Error::io(file.path.display())(error)),
                Ok(opened) => return Ok(Some((file.clone(), opened))),
            }
        }
        Ok(None)
    }
}
