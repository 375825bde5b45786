//! The calls that only Linux has, and plain stand-ins for other systems.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;

#[cfg(target_os = "linux")]
pub(super) use linux::{allocate, forget_cached, page_in, start_write_back};
#[cfg(not(target_os = "linux"))]
pub(super) use portable::{allocate, forget_cached, page_in, start_write_back};

/// Pages a range in by copying it out, which works everywhere.
fn read_through(file: &File, range: Range<u64>) -> io::Result<()> {
    let mut buffer = [0; 64 * 1024];
    for position in range.clone().step_by(buffer.len()) {
        let length = buffer.len().min((range.end - position) as usize);
        file.read_exact_at(&mut buffer[..length], position)?;
    }
    Ok(())
}

#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "nix wraps neither sync_file_range nor mincore")]
mod linux {
    use std::os::fd::AsRawFd;
    use std::sync::LazyLock;

    use nix::fcntl::{PosixFadviseAdvice, posix_fadvise};
    use nix::libc;
    use nix::sys::sendfile::sendfile;

    use super::{File, Range, io, read_through};

    pub(crate) fn allocate(file: &File, size: u64) -> io::Result<()> {
        Ok(nix::fcntl::posix_fallocate(file, 0, size as i64)?)
    }

    pub(crate) fn forget_cached(file: &File) {
        let _a_hint = posix_fadvise(file, 0, 0, PosixFadviseAdvice::POSIX_FADV_DONTNEED);
    }

    pub(crate) fn start_write_back(file: &File, range: Range<u64>) {
        let (start, length) = (range.start as i64, (range.end - range.start) as i64);
        // No flag that waits: those consume a write error, which the next fsync would then miss.
        let flags = libc::SYNC_FILE_RANGE_WRITE;
        // SAFETY: the call takes no pointers, and `file` keeps the descriptor open.
        unsafe { libc::sync_file_range(file.as_raw_fd(), start, length, flags) };
    }

    /// Sending to /dev/null waits for each page and copies none, but still takes five times as
    /// long as asking whether the pages are there.
    pub(crate) fn page_in(file: &File, range: Range<u64>) -> io::Result<()> {
        static NULL: LazyLock<Option<File>> =
            LazyLock::new(|| File::options().write(true).open("/dev/null").ok());
        if is_cached(file, &range) {
            return Ok(());
        }
        let mut position = range.start as i64;
        while let Some(null) = &*NULL
            && let left @ 1.. = (range.end - position as u64) as usize
            && let Ok(1..) = sendfile(null, file, Some(&mut position), left)
        {}
        // A plain read either does what is left or reports why that cannot be read.
        read_through(file, position as u64..range.end)
    }

    /// Unlike cachestat, mincore does not count a page that read-ahead is still waiting for.
    fn is_cached(file: &File, range: &Range<u64>) -> bool {
        // SAFETY: the call takes no pointers.
        let page_bytes = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64;
        let start = range.start / page_bytes * page_bytes;
        let length = (range.end - start) as usize;
        let mut pages = vec![0_u8; length.div_ceil(page_bytes as usize)];
        let (anywhere, fd) = (std::ptr::null_mut(), file.as_raw_fd());
        // SAFETY: the mapping is new, is never accessed, and is removed before anything else can
        // see it. `pages` has the one byte for each of its pages that mincore writes.
        let is_answered = unsafe {
            let map =
                libc::mmap(anywhere, length, libc::PROT_READ, libc::MAP_SHARED, fd, start as i64);
            if map == libc::MAP_FAILED {
                return false;
            }
            let status = libc::mincore(map, length, pages.as_mut_ptr());
            libc::munmap(map, length);
            status == 0
        };
        is_answered && pages.iter().all(|page| page & 1 == 1)
    }
}

#[cfg(not(target_os = "linux"))]
mod portable {
    use super::{File, FileExt, Range, io, read_through};

    pub(crate) fn allocate(file: &File, size: u64) -> io::Result<()> {
        file.write_all_at(&vec![0; size as usize], 0)
    }

    /// There is no portable call for it.
    pub(crate) fn forget_cached(_: &File) {}

    /// Only Linux can start write-back without waiting; elsewhere the kernel sets the pace.
    pub(crate) fn start_write_back(_: &File, _: Range<u64>) {}

    pub(crate) fn page_in(file: &File, range: Range<u64>) -> io::Result<()> {
        read_through(file, range)
    }
}
