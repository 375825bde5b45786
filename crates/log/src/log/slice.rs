use std::io;
use std::ops::Range;
use std::os::fd::BorrowedFd;
use std::sync::{Arc, OnceLock};

use crate::fs::File;

/// A range of a segment file. It keeps the file open, whatever becomes of the segment or the log.
#[derive(Clone)]
pub struct FileSlice {
    pub(super) file: Arc<dyn File>,
    pub(super) range: Range<u32>,
    /// Of its segment.
    pub(super) base_offset: i64,
    pub(super) cuts: Cuts,
}

/// The truncations of a log from one moment on.
#[derive(Clone, Default)]
pub(super) struct Cuts(Arc<OnceLock<((i64, u32), Cuts)>>);

impl Cuts {
    /// Tells every clone, and moves on to the time after the cut.
    pub(super) fn record(&mut self, base_offset: i64, position: u32) {
        *self = self.0.get_or_init(|| ((base_offset, position), Self::default())).1.clone();
    }
}

impl FileSlice {
    #[expect(clippy::len_without_is_empty, reason = "an empty read has no slice")]
    pub fn len(&self) -> u64 {
        self.range.len() as u64
    }

    /// Whether a truncation has taken some of its bytes. Others may be in their place by now.
    pub fn is_cut(&self) -> bool {
        std::iter::successors(self.cuts.0.get(), |(_, later)| later.0.get())
            .any(|(cut, _)| *cut < (self.base_offset, self.range.end))
    }

    /// Where the slice starts in its file.
    pub fn position(&self) -> u64 {
        self.range.start.into()
    }

    /// The descriptor to give to `sendfile`, if the file system has one.
    pub fn as_fd(&self) -> Option<BorrowedFd<'_>> {
        self.file.as_fd()
    }

    /// Fills the whole buffer from within the slice, unless that is cut.
    pub fn read_at(&self, offset_in_slice: u64, buffer: &mut [u8]) -> io::Result<()> {
        if offset_in_slice.saturating_add(buffer.len() as u64) > self.len() {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "read past the slice's end"));
        }
        let read = self.file.read_at(self.position() + offset_in_slice, buffer);
        // Asked after reading: only then is it certain that the bytes were still the slice's.
        if self.is_cut() {
            let cause = "the log was truncated while it was being sent";
            return Err(io::Error::new(io::ErrorKind::UnexpectedEof, cause));
        }
        read
    }
}

impl std::fmt::Debug for FileSlice {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("FileSlice").field("range", &self.range).finish_non_exhaustive()
    }
}
