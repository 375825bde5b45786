use std::fs::{self, TryLockError};
use std::io::{self, IoSlice};
use std::ops::Range;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{File, FileSystem, OpenMode};

/// The operating system's files.
#[derive(Debug, Default, Clone, Copy)]
pub struct OsFileSystem;

impl FileSystem for OsFileSystem {
    fn open(&self, path: &Path, mode: OpenMode) -> io::Result<Arc<dyn File>> {
        let file = fs::File::options()
            .read(true)
            .write(mode != OpenMode::Directory)
            .create(mode == OpenMode::Create)
            .open(path)?;
        Ok(Arc::new(OsFile { file, mode, locked: AtomicBool::new(false) }))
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
}

struct OsFile {
    file: fs::File,
    mode: OpenMode,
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

    fn sync(&self) -> io::Result<()> {
        if self.mode == OpenMode::Directory { self.file.sync_all() } else { self.file.sync_data() }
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

/// Pages a range in by copying it out, which works everywhere.
fn read_through(file: &fs::File, range: Range<u64>) -> io::Result<()> {
    let mut buffer = [0; 64 * 1024];
    for position in range.clone().step_by(buffer.len()) {
        let length = buffer.len().min((range.end - position) as usize);
        file.read_exact_at(&mut buffer[..length], position)?;
    }
    Ok(())
}

#[cfg(target_os = "linux")]
mod platform {
    use std::os::fd::AsRawFd;
    use std::sync::LazyLock;

    use nix::libc;
    use nix::sys::sendfile::sendfile;

    use super::{Range, fs, io, read_through};

    pub(super) fn allocate(file: &fs::File, size: u64) -> io::Result<()> {
        Ok(nix::fcntl::posix_fallocate(file, 0, size as i64)?)
    }

    #[expect(unsafe_code, reason = "nix does not wrap sync_file_range")]
    pub(super) fn start_write_back(file: &fs::File, range: Range<u64>) {
        let (start, length) = (range.start as i64, (range.end - range.start) as i64);
        // No flag that waits: those consume a write error, which the next fsync would then miss.
        let flags = libc::SYNC_FILE_RANGE_WRITE;
        // SAFETY: the call takes no pointers, and `file` keeps the descriptor open.
        unsafe { libc::sync_file_range(file.as_raw_fd(), start, length, flags) };
    }

    /// Sending to /dev/null waits for each page, and copies none.
    pub(super) fn page_in(file: &fs::File, range: Range<u64>) -> io::Result<()> {
        static NULL: LazyLock<Option<fs::File>> =
            LazyLock::new(|| fs::File::options().write(true).open("/dev/null").ok());
        let mut position = range.start as i64;
        while let Some(null) = &*NULL
            && let left @ 1.. = (range.end - position as u64) as usize
            && let Ok(1..) = sendfile(null, file, Some(&mut position), left)
        {}
        if position as u64 == range.end {
            return Ok(());
        }
        // A plain read either does the rest or reports why it cannot be read.
        read_through(file, position as u64..range.end)
    }
}

#[cfg(not(target_os = "linux"))]
mod platform {
    use super::{FileExt, Range, fs, io, read_through};

    pub(super) fn allocate(file: &fs::File, size: u64) -> io::Result<()> {
        file.write_all_at(&vec![0; size as usize], 0)
    }

    /// Only Linux can start write-back without waiting; elsewhere the kernel sets the pace.
    pub(super) fn start_write_back(_: &fs::File, _: Range<u64>) {}

    pub(super) fn page_in(file: &fs::File, range: Range<u64>) -> io::Result<()> {
        read_through(file, range)
    }
}
