//! Files for a folder that is deleted when its process ends, and so has nothing to fear from a power cut.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use redb::backends::FileBackend;
use redb::{BackendError, Builder, Database, DatabaseError, StorageBackend};

use crate::files::{Files, OWNER_ONLY};

/// The operating system's files, never synced and not locked.
pub struct UnsyncedFiles;

impl Files for UnsyncedFiles {
    fn open(&self, builder: &Builder, path: &Path) -> Result<Database, DatabaseError> {
        let file = File::options().read(true).write(true).open(path)?;
        builder.create_with_backend(Unsynced(FileBackend::new(file)))
    }

    fn create(&self, builder: &Builder, path: &Path) -> Result<Database, DatabaseError> {
        File::options().write(true).create(true).truncate(true).mode(OWNER_ONLY).open(path)?;
        self.open(builder, path)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to)
    }

    fn sync_name(&self, _: &Path) -> io::Result<()> {
        Ok(())
    }

    fn forget_cached(&self, _: &Path) {}
}

#[derive(Debug)]
struct Unsynced(FileBackend);

impl StorageBackend for Unsynced {
    fn len(&self) -> Result<u64, BackendError> {
        self.0.len()
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        self.0.read(offset, out)
    }

    fn set_len(&self, len: u64) -> Result<(), BackendError> {
        self.0.set_len(len)
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        Ok(())
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        self.0.write(offset, data)
    }
}
