//! One `.log` file and its indexes.

mod index;
mod scan;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

pub(crate) use index::{INDEX_EXTENSIONS, Index, IndexStamp};
pub(crate) use scan::{Landmark, ScanError, Scanner};

use crate::batch::Header;
use crate::cache::Slot;
use crate::disk::Disk;
use crate::error::Result;
use crate::fs::{File, OpenMode};

/// Kafka's indexes hold positions and relative offsets as int32.
pub(crate) const MAX_RELATIVE: u32 = i32::MAX as u32;

const NAME_DIGITS: usize = 20;

/// A segment's files. A reader that holds one does not mind if the log drops it meanwhile.
pub(crate) struct Segment {
    pub(crate) path: PathBuf,
    file: Slot<dyn File>,
    /// The index of a rolled segment, thinned, while the cache keeps it.
    pub(crate) cached_index: Slot<Index>,
    /// Held while the index is loaded or rebuilt, so that many readers do it once.
    pub(crate) loading_index: Mutex<()>,
    /// The bytes before this position were neither written nor scanned in this run.
    inherited_bytes: u32,
    /// The stretch of inherited bytes that readers have last checked.
    checked: Mutex<Range<u32>>,
}

impl Segment {
    pub(crate) fn new(dir: &Path, base_offset: i64, inherited_bytes: u32) -> Arc<Self> {
        Arc::new(Self {
            path: dir.join(format!("{base_offset:0NAME_DIGITS$}.log")),
            file: Slot::default(),
            cached_index: Slot::default(),
            loading_index: Mutex::new(()),
            inherited_bytes,
            checked: Mutex::new(0..0),
        })
    }

    /// The base offset, if this is the name of a segment's `.log` file.
    pub(crate) fn parse_name(name: &str) -> Option<i64> {
        let digits = name.strip_suffix(".log")?;
        let is_padded = digits.len() == NAME_DIGITS && digits.starts_with('0');
        digits.parse().ok().filter(|_| is_padded)
    }

    pub(crate) fn file_if_open(&self) -> Option<Arc<dyn File>> {
        self.file.get()
    }

    pub(crate) fn file(&self, disk: &Disk) -> Result<Arc<dyn File>> {
        self.file_if_open().map_or_else(|| self.open(disk, OpenMode::Existing), Ok)
    }

    pub(crate) fn open(&self, disk: &Disk, mode: OpenMode) -> Result<Arc<dyn File>> {
        Ok(disk.open_files.fill(&self.file, disk.open(&self.path, mode)?, 1))
    }

    /// The position up to which the batches of a range must be checked before they are served.
    pub(crate) fn unchecked_end(&self, range: &Range<u32>) -> Option<u32> {
        let end = range.end.min(self.inherited_bytes);
        let is_checked = |checked: &Range<u32>| checked.start <= range.start && end <= checked.end;
        (range.start < end && !is_checked(&self.checked.lock())).then_some(end)
    }

    pub(crate) fn note_checked(&self, range: Range<u32>) {
        let mut checked = self.checked.lock();
        let touches = range.start <= checked.end && checked.start <= range.end;
        *checked = match touches {
            true => checked.start.min(range.start)..checked.end.max(range.end),
            false => range,
        };
    }
}

/// What the log knows of a segment without opening it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Summary {
    pub(crate) base_offset: i64,
    pub(crate) next_offset: i64,
    pub(crate) size: u32,
    /// The largest timestamp of the first batch, from which the segment's age is counted.
    pub(crate) first_timestamp_ms: i64,
    pub(crate) max_timestamp_ms: i64,
    /// The last offset of the first batch that holds the largest timestamp.
    max_timestamp_offset: i64,
}

impl Summary {
    pub(crate) fn empty(base_offset: i64) -> Self {
        Self {
            base_offset,
            next_offset: base_offset,
            size: 0,
            first_timestamp_ms: -1,
            max_timestamp_ms: -1,
            max_timestamp_offset: base_offset,
        }
    }

    /// Whether the indexes can address a batch of this size that ends at this offset.
    pub(crate) fn can_address(&self, size: u32, last_offset: i64) -> bool {
        self.size.saturating_add(size) <= MAX_RELATIVE
            && last_offset - self.base_offset <= i64::from(MAX_RELATIVE)
    }

    /// Accounts for a batch at the end of the segment, and indexes it if an entry is due.
    pub(crate) fn extend(&mut self, header: &Header, index: &mut Arc<Index>, interval_bytes: u32) {
        let (last_offset, timestamp_ms) = (header.last_offset(), header.max_timestamp_ms());
        if self.size == 0 {
            self.first_timestamp_ms = timestamp_ms;
        }
        if timestamp_ms > self.max_timestamp_ms {
            (self.max_timestamp_ms, self.max_timestamp_offset) = (timestamp_ms, last_offset);
        }
        if self.size - index.last_position() > interval_bytes {
            let relative = |offset| (offset - self.base_offset) as u32;
            let index = Arc::make_mut(index);
            index.add_offset(relative(last_offset), self.size);
            index.add_time(self.max_timestamp_ms, relative(self.max_timestamp_offset));
        }
        self.size += header.size();
        self.next_offset = last_offset + 1;
    }
}
