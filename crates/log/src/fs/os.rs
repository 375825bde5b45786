use std::fs::{self, TryLockError};
use std::io::{self, IoSlice};
use std::ops::Range;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{File, FileSystem, OpenMode, platform};

/// The operating system's files.
#[derive(Debug, Clone, Copy)]
pub struct OsFileSystem {
    syncs: bool,
}

impl OsFileSystem {
    pub const DURABLE: Self = Self { syncs: true };
    /// For a folder that is deleted when its process ends, and so has nothing to fear from a power cut.
    pub const UNSYNCED: Self = Self { syncs: false };
}

impl FileSystem for OsFileSystem {
    fn open(&self, path: &Path, mode: OpenMode) -> io::Result<Arc<dyn File>> {
        let file = fs::File::options()
            .read(true)
            .write(mode != OpenMode::Directory)
            .create(mode == OpenMode::Create)
            .open(path)?;
        Ok(Arc::new(OsFile { file, mode, syncs: self.syncs, locked: AtomicBool::new(false) }))
    }

    fn size(&self, path: &Path) -> io::Result<u64> {
        Ok(fs::metadata(path)?.len())
    }

    fn list(&self, path: &Path) -> io::Result<Vec<String>> {
        let names = fs::read_dir(path)?.map(|entry| Ok(entry?.file_name().into_string().ok()));
        names.filter_map(Result::transpose).collect()
    }

    fn create_dir(&self, path: &Path) -> io::Result<()> {
        fs::create_dir(path)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)
    }

    fn remove_tree(&self, path: &Path) -> io::Result<()> {
        fs::remove_dir_all(path)
    }
}

struct OsFile {
    file: fs::File,
    mode: OpenMode,
    syncs: bool,
    locked: AtomicBool,
}

impl File for OsFile {
    fn read_at(&self, position: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.file.read_exact_at(buffer, position)
    }

    fn write_at(&self, position: u64, parts: &[IoSlice<'_>]) -> io::Result<usize> {
        Ok(nix::sys::uio::pwritev(&self.file, parts, position as i64)?)
    }

    fn truncate(&self, size: u64) -> io::Result<()> {
        self.file.set_len(size)
    }

    fn allocate(&self, size: u64) -> io::Result<()> {
        platform::allocate(&self.file, size)
    }

    /// On macOS both calls are F_FULLFSYNC, since a plain fsync there stops at the drive's cache.
    fn sync(&self) -> io::Result<()> {
        if !self.syncs {
            return Ok(());
        }
        if self.mode == OpenMode::Directory { self.file.sync_all() } else { self.file.sync_data() }
    }

    fn forget_cached(&self) {
        platform::forget_cached(&self.file);
    }

    fn start_write_back(&self, range: Range<u64>) {
        platform::start_write_back(&self.file, range);
    }

    fn page_in(&self, range: Range<u64>) -> io::Result<()> {
        platform::page_in(&self.file, range)
    }

    fn try_lock(&self) -> io::Result<bool> {
        match self.file.try_lock() {
            Ok(()) => {
                self.locked.store(true, Relaxed);
                Ok(true)
            }
            Err(TryLockError::WouldBlock) => Ok(false),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    fn as_fd(&self) -> Option<BorrowedFd<'_>> {
        Some(self.file.as_fd())
    }
}

impl Drop for OsFile {
    fn drop(&mut self) {
        // Closing is not enough: a child that the host is spawning shares the lock until it execs.
        if *self.locked.get_mut() {
            let _ = self.file.unlock();
        }
    }
}
