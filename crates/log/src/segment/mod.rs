//! One `.log` file and its indexes.

mod aborted;
mod index;
mod scan;
mod summary;
mod trust;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use parking_lot::Mutex;

pub use aborted::Aborted;
pub(crate) use index::{INDEX_EXTENSIONS, Index, IndexStamp};
pub(crate) use scan::{Landmark, ScanError, Scanner};
pub(crate) use summary::Summary;
use trust::Trust;

use crate::cache::Slot;
use crate::disk::Disk;
use crate::error::{LogError, Result};
use crate::fs::{File, OpenMode};

/// Kafka's indexes hold positions and relative offsets as int32.
pub(crate) const MAX_RELATIVE: u32 = i32::MAX as u32;

pub(crate) const LOG_EXTENSION: &str = "log";
const NAME_DIGITS: usize = 20;

/// A segment's files. If the log drops it, a reader that has opened it reads on, and any other
/// gets an error, upon which it looks again.
pub(crate) struct Segment {
    pub(crate) path: PathBuf,
    file: Slot<dyn File>,
    /// The index of a rolled segment, thinned, while the cache keeps it.
    pub(crate) cached_index: Slot<Index>,
    /// Held while the index is loaded or rebuilt, so that many readers do it once. It says whether
    /// the gaps in the segment's offsets are known to be those that compaction left.
    pub(crate) loading_index: Mutex<bool>,
    pub(crate) trust: Mutex<Trust>,
    is_retired: AtomicBool,
}

impl Segment {
    /// The inherited bytes were neither written nor scanned in this run.
    pub(crate) fn new(dir: &Path, base_offset: i64, inherited_bytes: u32) -> Arc<Self> {
        Self::at(Self::path_of(dir, base_offset), Trust::from(inherited_bytes))
    }

    fn at(path: PathBuf, trust: Trust) -> Arc<Self> {
        Arc::new(Self {
            path,
            file: Slot::default(),
            cached_index: Slot::default(),
            loading_index: Mutex::new(trust.old_bytes() == 0),
            trust: Mutex::new(trust),
            is_retired: AtomicBool::new(false),
        })
    }

    /// The segment that takes this one's place when its file is cut.
    pub(crate) fn cut_at(&self, size: u32) -> Arc<Self> {
        Self::at(self.path.clone(), self.trust.lock().cut_at(size))
    }

    pub(crate) fn path_of(dir: &Path, base_offset: i64) -> PathBuf {
        dir.join(format!("{base_offset:0NAME_DIGITS$}.{LOG_EXTENSION}"))
    }

    /// The base offset, if this is the name of a segment's file with that extension.
    pub(crate) fn parse_name(name: &str, extension: &str) -> Option<i64> {
        let digits = name.strip_suffix(extension)?.strip_suffix('.')?;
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
        let file = disk.open(&self.path, mode)?;
        // Asked after opening: only then is it certain that the path was not yet another's.
        if self.is_retired() {
            return Err(LogError::Closed);
        }
        Ok(self.adopt(disk, file))
    }

    pub(crate) fn adopt(&self, disk: &Disk, file: Arc<dyn File>) -> Arc<dyn File> {
        self.trust.lock().start(disk.clock.monotonic_ms());
        disk.open_files.fill(&self.file, file, 1)
    }

    /// Must come before the segment's path is removed or given to another file.
    pub(crate) fn retire(&self) {
        self.is_retired.store(true, SeqCst);
    }

    pub(crate) fn is_retired(&self) -> bool {
        self.is_retired.load(SeqCst)
    }

    /// Turns the failure of work on a segment that the log has dropped into `None`.
    pub(crate) fn unless_retired<T>(&self, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Err(_) if self.is_retired() => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    /// Lets go of a retired segment's file, so that its space is freed once no reader holds it.
    pub(crate) fn close(&self) {
        self.file.clear();
        self.cached_index.clear();
    }

    pub(crate) fn remove_files(&self, disk: &Disk) -> Result<()> {
        self.close();
        let mut extensions = INDEX_EXTENSIONS.into_iter().chain([LOG_EXTENSION]);
        extensions.try_for_each(|it| disk.remove(&self.path.with_extension(it)).map(drop))
    }
}
