use std::io;
use std::ops::Range;
use std::os::fd::BorrowedFd;
use std::sync::Arc;

use crate::fs::File;

/// A range of a segment file. It keeps the file open, whatever becomes of the segment or the log.
#[derive(Clone)]
pub struct FileSlice {
    pub(super) file: Arc<dyn File>,
    pub(super) range: Range<u32>,
}

impl FileSlice {
    #[expect(clippy::len_without_is_empty, reason = "an empty read has no slice")]
    pub fn len(&self) -> u64 {
        self.range.len() as u64
    }

    /// Where the slice starts in its file.
    pub fn position(&self) -> u64 {
        self.range.start.into()
    }

    /// The descriptor to give to `sendfile`, if the file system has one.
    pub fn as_fd(&self) -> Option<BorrowedFd<'_>> {
        self.file.as_fd()
    }

    /// Fills the whole buffer from within the slice.
    pub fn read_at(&self, offset_in_slice: u64, buffer: &mut [u8]) -> io::Result<()> {
        if offset_in_slice.saturating_add(buffer.len() as u64) > self.len() {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "read past the slice's end"));
        }
        self.file.read_at(self.position() + offset_in_slice, buffer)
    }
}

impl std::fmt::Debug for FileSlice {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("FileSlice").field("range", &self.range).finish_non_exhaustive()
    }
}
