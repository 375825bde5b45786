use std::io::{self, IoSlice};
use std::ops::Range;
use std::os::fd::BorrowedFd;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use parking_lot::Mutex;

use super::{File, FileSystem, OpenMode};

/// How soon a delay that is under way ends once it is lifted.
const DELAY_CHECK_INTERVAL: Duration = Duration::from_millis(10);

/// How a `FaultyFileSystem` misbehaves. The default is not at all.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct Faults {
    pub write_delay_ms: u64,
    /// Delays bringing a range into the page cache, which only a blocking read does.
    pub read_delay_ms: u64,
    pub sync_delay_ms: u64,
    pub fail_syncs: bool,
    /// How many more bytes can be written. The write that passes it is short, and later ones fail
    /// with ENOSPC.
    pub free_bytes: Option<u64>,
}

/// A slow, full or failing disk over another file system.
pub struct FaultyFileSystem {
    inner: Arc<dyn FileSystem>,
    faults: Arc<Mutex<Faults>>,
}

impl FaultyFileSystem {
    pub fn new(inner: Arc<dyn FileSystem>) -> Self {
        Self { inner, faults: Arc::default() }
    }

    /// Takes effect at once, also on files that are open and on calls that are being delayed.
    pub fn set_faults(&self, faults: Faults) {
        *self.faults.lock() = faults;
    }
}

impl FileSystem for FaultyFileSystem {
    fn open(&self, path: &Path, mode: OpenMode) -> io::Result<Arc<dyn File>> {
        let inner = self.inner.open(path, mode)?;
        Ok(Arc::new(FaultyFile { inner, faults: Arc::clone(&self.faults) }))
    }

    fn size(&self, path: &Path) -> io::Result<u64> {
        self.inner.size(path)
    }

    fn list(&self, path: &Path) -> io::Result<Vec<String>> {
        self.inner.list(path)
    }

    fn create_dir(&self, path: &Path) -> io::Result<()> {
        self.inner.create_dir(path)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.inner.rename(from, to)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        self.inner.remove(path)
    }

    fn remove_tree(&self, path: &Path) -> io::Result<()> {
        self.inner.remove_tree(path)
    }
}

struct FaultyFile {
    inner: Arc<dyn File>,
    faults: Arc<Mutex<Faults>>,
}

impl FaultyFile {
    fn delay(&self, pick_ms: fn(&Faults) -> u64) {
        let started = Instant::now();
        loop {
            let delay = Duration::from_millis(pick_ms(&self.faults.lock()));
            let Some(left) = delay.checked_sub(started.elapsed()) else { return };
            std::thread::sleep(left.min(DELAY_CHECK_INTERVAL));
        }
    }

    /// Takes up to `wanted` bytes of the free space.
    fn take_space(&self, wanted: usize) -> usize {
        let mut faults = self.faults.lock();
        let Some(free_bytes) = &mut faults.free_bytes else { return wanted };
        let taken = (*free_bytes).min(wanted as u64);
        *free_bytes -= taken;
        taken as usize
    }
}

impl File for FaultyFile {
    fn read_at(&self, position: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.inner.read_at(position, buffer)
    }

    fn write_at(&self, position: u64, parts: &[IoSlice<'_>]) -> io::Result<usize> {
        self.delay(|faults| faults.write_delay_ms);
        let wanted = parts.iter().map(|part| part.len()).sum();
        match self.take_space(wanted) {
            taken if taken == wanted => self.inner.write_at(position, parts),
            0 => Err(Errno::ENOSPC.into()),
            taken => {
                let bytes = parts.iter().flat_map(|part| part.iter().copied());
                let start: Vec<u8> = bytes.take(taken).collect();
                self.inner.write_at(position, &[IoSlice::new(&start)])
            }
        }
    }

    fn truncate(&self, size: u64) -> io::Result<()> {
        self.inner.truncate(size)
    }

    fn allocate(&self, size: u64) -> io::Result<()> {
        self.inner.allocate(size)
    }

    fn sync(&self) -> io::Result<()> {
        self.delay(|faults| faults.sync_delay_ms);
        if self.faults.lock().fail_syncs {
            return Err(Errno::EIO.into());
        }
        self.inner.sync()
    }

    fn forget_cached(&self) {
        self.inner.forget_cached();
    }

    fn start_write_back(&self, range: Range<u64>) {
        self.inner.start_write_back(range);
    }

    fn page_in(&self, range: Range<u64>) -> io::Result<()> {
        self.delay(|faults| faults.read_delay_ms);
        self.inner.page_in(range)
    }

    fn try_lock(&self) -> io::Result<bool> {
        self.inner.try_lock()
    }

    fn as_fd(&self) -> Option<BorrowedFd<'_>> {
        self.inner.as_fd()
    }
}
