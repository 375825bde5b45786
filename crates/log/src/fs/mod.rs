//! The seam between the log and the disk. Every file access passes through these two traits, so
//! that a test can delay, fail or lose any of them.

mod faulty;
mod os;
mod platform;

use std::io::{self, IoSlice};
use std::ops::Range;
use std::os::fd::BorrowedFd;
use std::path::Path;
use std::sync::Arc;

pub use faulty::{Faults, FaultyFileSystem};
pub use os::OsFileSystem;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OpenMode {
    /// Read and write a file that exists.
    Existing,
    /// Read and write a file, which is made if it is missing and never truncated.
    Create,
    /// Open a directory, in order to sync its entries.
    Directory,
}

pub trait FileSystem: Send + Sync {
    fn open(&self, path: &Path, mode: OpenMode) -> io::Result<Arc<dyn File>>;
    fn size(&self, path: &Path) -> io::Result<u64>;
    /// The names in a directory, in any order. Those that are not UTF-8 are left out.
    fn list(&self, path: &Path) -> io::Result<Vec<String>>;
    fn create_dir(&self, path: &Path) -> io::Result<()>;
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;
    fn remove(&self, path: &Path) -> io::Result<()>;
    /// Removes a directory with all that is in it, following no link.
    fn remove_tree(&self, path: &Path) -> io::Result<()>;
}

pub trait File: Send + Sync {
    /// Fills the whole buffer, or fails.
    fn read_at(&self, position: u64, buffer: &mut [u8]) -> io::Result<()>;
    /// Writes once, and returns how many bytes were taken.
    fn write_at(&self, position: u64, parts: &[IoSlice<'_>]) -> io::Result<usize>;
    fn truncate(&self, size: u64) -> io::Result<()>;
    /// Takes disk space for the first `size` bytes.
    fn allocate(&self, size: u64) -> io::Result<()>;
    /// Makes a file's content and size durable, or a directory's entries.
    fn sync(&self) -> io::Result<()>;
    /// A hint to drop the file's cached pages, so that later reads show what the disk has.
    fn forget_cached(&self);
    /// A hint to start writing dirty pages. A failure shows at the next `sync`.
    fn start_write_back(&self, range: Range<u64>);
    /// Returns once the range is in the page cache.
    fn page_in(&self, range: Range<u64>) -> io::Result<()>;
    /// Takes an exclusive lock, which every other handle respects, also in this process, and which
    /// lasts until this handle is dropped. Returns false if another handle has it.
    fn try_lock(&self) -> io::Result<bool>;
    fn as_fd(&self) -> Option<BorrowedFd<'_>>;
}

pub(crate) fn write_all(
    file: &dyn File,
    mut position: u64,
    mut parts: &mut [IoSlice<'_>],
) -> io::Result<()> {
    IoSlice::advance_slices(&mut parts, 0);
    while !parts.is_empty() {
        match file.write_at(position, parts) {
            Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
            Ok(written) => {
                position += written as u64;
                IoSlice::advance_slices(&mut parts, written);
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
