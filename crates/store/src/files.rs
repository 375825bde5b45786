//! The seam between the embedded store and the disk, at which a test can fail or lose any write.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;

use redb::{Builder, Database, DatabaseError};

/// The file holds SCRAM credentials.
pub(crate) const OWNER_ONLY: u32 = 0o600;

pub trait Files: Send + Sync {
    /// Opens the database in a file that exists.
    fn open(&self, builder: &Builder, path: &Path) -> Result<Database, DatabaseError>;
    /// Makes an empty database, in place of any file with that name.
    fn create(&self, builder: &Builder, path: &Path) -> Result<Database, DatabaseError>;
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;
    /// Makes the entries of a file's folder durable.
    fn sync_name(&self, path: &Path) -> io::Result<()>;
    /// A hint to drop the cached pages that count as written, so that reads show what the disk has.
    fn forget_cached(&self, path: &Path);
}

pub(crate) struct OsFiles;

impl Files for OsFiles {
    fn open(&self, builder: &Builder, path: &Path) -> Result<Database, DatabaseError> {
        let database = builder.open(path)?;
        // A copy, as from a backup, may have another mode. Only its owner can change that.
        let _ = fs::set_permissions(path, Permissions::from_mode(OWNER_ONLY));
        Ok(database)
    }

    fn create(&self, builder: &Builder, path: &Path) -> Result<Database, DatabaseError> {
        File::options().write(true).create(true).truncate(true).mode(OWNER_ONLY).open(path)?;
        let _ = fs::set_permissions(path, Permissions::from_mode(OWNER_ONLY));
        builder.create(path)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to)
    }

    fn sync_name(&self, path: &Path) -> io::Result<()> {
        File::open(path.with_file_name("."))?.sync_all()
    }

    #[cfg(target_os = "linux")]
    fn forget_cached(&self, path: &Path) {
        use nix::fcntl::{PosixFadviseAdvice::POSIX_FADV_DONTNEED, posix_fadvise};
        if let Ok(file) = File::open(path) {
            let _a_hint = posix_fadvise(&file, 0, 0, POSIX_FADV_DONTNEED);
        }
    }

    /// There is no portable call for it.
    #[cfg(not(target_os = "linux"))]
    fn forget_cached(&self, _: &Path) {}
}
