//! What the logs of one data folder share, and the file operations that must be done in order.

use std::io::{self, IoSlice};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Once, OnceLock};

use klamm_runtime::Clock;
use parking_lot::Mutex;

use crate::LogDirOptions;
use crate::cache::Cache;
use crate::error::{Context, LogError, Result, if_found};
use crate::fs::{File, FileSystem, OpenMode, write_all};
use crate::producers::Budget;
use crate::segment::Index;

/// The memory for indexes of rolled segments: a hundred of the largest, or thousands of usual ones.
const INDEX_CACHE_BYTES: usize = 32 << 20;

const RESERVE_FILE: &str = "klamm.reserve";
/// Room for what a start writes to the metadata store, or for what a deletion writes first.
const RESERVE_BYTES: u64 = 4 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Attempt {
    First,
    /// The disk is full, and the reserve has been released.
    Last,
}

pub(crate) struct Disk {
    pub(crate) fs: Arc<dyn FileSystem>,
    pub(crate) clock: Arc<Clock>,
    pub(crate) root: PathBuf,
    pub(crate) producer_id_expiration_ms: i64,
    pub(crate) max_producers: usize,
    pub(crate) producer_budget: Arc<Budget>,
    pub(crate) open_files: Cache<dyn File>,
    pub(crate) indexes: Cache<Index>,
    /// Held while a shelf in `stray/` is made and filled, or found empty and removed.
    pub(crate) shelving: Mutex<()>,
    /// By all recoveries so far.
    pub(crate) scanned_bytes: AtomicU64,
    failed_sync: OnceLock<LogError>,
    reserve: Once,
}

impl Disk {
    pub(crate) fn new(
        fs: Arc<dyn FileSystem>,
        clock: Arc<Clock>,
        root: &Path,
        options: LogDirOptions,
    ) -> Self {
        Self {
            fs,
            clock,
            root: root.to_owned(),
            producer_id_expiration_ms: options.producer_id_expiration_ms,
            max_producers: options.max_producers,
            producer_budget: Arc::new(Budget::new(&options)),
            open_files: Cache::new(options.max_open_files),
            indexes: Cache::new(INDEX_CACHE_BYTES),
            shelving: Mutex::new(()),
            scanned_bytes: AtomicU64::new(0),
            failed_sync: OnceLock::new(),
            reserve: Once::new(),
        }
    }

    pub(crate) fn check_online(&self) -> Result<()> {
        self.failed_sync.get().map_or(Ok(()), |error| Err(error.clone()))
    }

    /// A failure is final for the whole folder: the kernel may have dropped the dirty pages, and
    /// would report success the next time.
    pub(crate) fn sync(&self, file: &dyn File, path: &Path) -> Result<()> {
        self.check_online()?;
        if let Err(cause) = file.sync() {
            let offline = LogError::Offline { path: path.to_owned(), cause: Arc::new(cause) };
            self.failed_sync.get_or_init(|| offline);
        }
        self.check_online()
    }

    pub(crate) fn sync_dir(&self, path: &Path) -> Result<()> {
        self.sync(&*self.open(path, OpenMode::Directory)?, path)
    }

    pub(crate) fn open(&self, path: &Path, mode: OpenMode) -> Result<Arc<dyn File>> {
        self.fs.open(path, mode).context("open", path)
    }

    pub(crate) fn size(&self, path: &Path) -> Result<Option<u64>> {
        if_found(self.fs.size(path).context("find the size of", path))
    }

    pub(crate) fn list(&self, path: &Path) -> Result<Option<Vec<String>>> {
        if_found(self.fs.list(path).context("list", path))
    }

    /// Returns whether the file existed.
    pub(crate) fn remove(&self, path: &Path) -> Result<bool> {
        Ok(if_found(self.fs.remove(path).context("remove", path))?.is_some())
    }

    /// Reads a file up to `max_bytes`.
    pub(crate) fn read(&self, path: &Path, max_bytes: u64) -> Result<Option<Vec<u8>>> {
        let Some(size) = self.size(path)? else { return Ok(None) };
        let mut bytes = vec![0; size.min(max_bytes) as usize];
        self.open(path, OpenMode::Existing)?.read_at(0, &mut bytes).context("read", path)?;
        Ok(Some(bytes))
    }

    /// Writes over a file in place, so that a prefix that does not change is never lost.
    pub(crate) fn overwrite(&self, path: &Path, bytes: &[u8]) -> Result<Arc<dyn File>> {
        let file = self.open(path, OpenMode::Create)?;
        write_all(&*file, 0, &mut [IoSlice::new(bytes)]).context("write", path)?;
        file.truncate(bytes.len() as u64).context("truncate", path)?;
        Ok(file)
    }

    /// Replaces a file so that a crash leaves either the old content or the new. After an error
    /// it has the old content, unless the data folder is offline.
    pub(crate) fn replace(&self, dir: &Path, name: &str, bytes: &[u8]) -> Result<()> {
        let draft = dir.join(format!("{name}.tmp"));
        self.sync(&*self.overwrite(&draft, bytes)?, &draft)?;
        self.change_entries(dir, || {
            self.fs.rename(&draft, &dir.join(name)).context("rename", &draft)
        })
    }

    /// Changes a directory durably. Once the change is made, the only error is one that takes the
    /// data folder offline, so nobody goes on with a change that a power cut could undo.
    pub(crate) fn change_entries(
        &self,
        dir: &Path,
        change: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let entries = self.open(dir, OpenMode::Directory)?;
        change()?;
        self.sync(&*entries, dir)
    }

    /// Makes a directory and its missing parents, durably. Returns false if it was there.
    pub(crate) fn create_dirs(&self, path: &Path) -> Result<bool> {
        let parent = path.parent().filter(|parent| *parent != Path::new(""));
        let mut created = self.fs.create_dir(path);
        if let (Err(error), Some(parent)) = (&created, parent)
            && error.kind() == io::ErrorKind::NotFound
        {
            self.create_dirs(parent)?;
            created = self.fs.create_dir(path);
        }
        match created {
            Ok(()) => self.sync_dir(parent.unwrap_or(Path::new("."))).map(|()| true),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
            Err(error) => Err(error).context("create", path),
        }
    }

    /// Makes the data folder's own name durable, whoever made it. The folder above is not Klamm's,
    /// and may be unreadable or on a file system that has nothing to sync.
    pub(crate) fn sync_own_entry(&self) -> Result<()> {
        use io::ErrorKind::{InvalidInput, PermissionDenied, ReadOnlyFilesystem, Unsupported};
        let Some(parent) = self.root.parent() else { return Ok(()) };
        let parent = if parent == Path::new("") { Path::new(".") } else { parent };
        let synced = self.fs.open(parent, OpenMode::Directory).and_then(|entries| entries.sync());
        match synced.as_ref().map_err(io::Error::kind) {
            Err(InvalidInput | PermissionDenied | ReadOnlyFilesystem | Unsupported) => Ok(()),
            _ => synced.context("sync", parent),
        }
    }

    /// Hands the reserve back, so that a broker can start on a disk that its logs have filled.
    pub(crate) fn release_reserve(&self) -> Result<()> {
        self.remove(&self.root.join(RESERVE_FILE)).map(drop)
    }

    /// Takes the reserve before the first append of this run can use the space. On a disk that is
    /// too full for it, that append fails by itself.
    pub(crate) fn hold_reserve(&self) {
        self.reserve.call_once(|| self.take_reserve());
    }

    fn take_reserve(&self) {
        let file = self.fs.open(&self.root.join(RESERVE_FILE), OpenMode::Create);
        let _ = file.and_then(|file| file.allocate(RESERVE_BYTES));
    }

    /// Runs work that frees space. If it finds the disk full, it runs again in the reserve's room.
    pub(crate) fn with_reserve(&self, mut work: impl FnMut(Attempt) -> Result<()>) -> Result<()> {
        match work(Attempt::First) {
            Err(error) if error.is_disk_full() => {
                self.release_reserve()?;
                let outcome = work(Attempt::Last);
                self.take_reserve();
                outcome
            }
            outcome => outcome,
        }
    }

    pub(crate) fn holds_reserve(&self) -> bool {
        self.reserve.is_completed()
    }
}
