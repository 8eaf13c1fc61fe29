//! Who may read a file that we write. Only Unix has modes to narrow.

pub use system::{create, reach_of};

/// The modes of a new file, before the umask.
pub const ANYONE: u32 = 0o666;
pub const OWNER: u32 = 0o600;

#[cfg(unix)]
mod system {
    use std::{
        fs::{File, Metadata, Permissions},
        io,
        os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown},
        path::Path,
    };

    use xattr::FileExt;

    use super::{ANYONE, OWNER};

    const GROUP: u32 = 0o060;
    const ACL: &str = "system.posix_acl_access";

    /// With one, the group's part of a mode is a mask, and says nothing of the group.
    fn acl_of(path: &Path) -> Option<Vec<u8>> {
        xattr::get_deref(path, ACL).ok().flatten()
    }

    /// The widest mode under which no one can read a file like `new` who cannot read `source`.
    pub fn reach_of(source: &Path, new: &Metadata) -> u32 {
        let Some(own) = source.metadata().ok().filter(Metadata::is_file) else { return ANYONE };
        match own.mode() & 0o044 {
            0o044 => ANYONE,
            0o040 if own.gid() == new.gid() && acl_of(source).is_none() => OWNER | GROUP,
            _ => OWNER,
        }
    }

    /// Makes the file that will be `target`: with the access of the one that is there, or else `mode`.
    pub fn create(path: &Path, target: &Path, mode: u32) -> io::Result<File> {
        let create = |mode| File::options().write(true).create_new(true).mode(mode).open(path);
        let Ok(old) = target.metadata() else { return create(mode) };
        let file = create(OWNER)?;
        // Only root can give a file away, but any member can hand it to a group.
        _ = fchown(&file, Some(old.uid()), None);
        let has_group = fchown(&file, None, Some(old.gid())).is_ok();
        match acl_of(target) {
            Some(acl) => file.set_xattr(ACL, &acl)?,
            // The folder may have given it one.
            None => _ = file.remove_xattr(ACL),
        }
        // Another group gets what anyone had.
        let as_anyone = old.mode() & !0o070 | (old.mode() & 0o007) << 3;
        let mode = if has_group { old.mode() } else { as_anyone };
        // Some file systems have no modes to set.
        if file.metadata()?.mode() != mode {
            file.set_permissions(Permissions::from_mode(mode))?;
        }
        Ok(file)
    }
}

#[cfg(not(unix))]
mod system {
    use std::{
        fs::{File, Metadata},
        io,
        path::Path,
    };

    pub fn reach_of(_source: &Path, _new: &Metadata) -> u32 {
        super::ANYONE
    }

    pub fn create(path: &Path, _target: &Path, _mode: u32) -> io::Result<File> {
        File::create_new(path)
    }
}
