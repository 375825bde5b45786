//! One partition's log.

mod aborted;
mod append;
mod appender;
mod cleaner;
mod cut;
mod folder;
mod follow;
mod key_values;
mod leftovers;
mod lookup;
mod maintain;
mod marks;
mod read;
mod recovery;
mod retention;
mod role;
mod search;
mod slice;
mod state;
mod sync;
mod tail;
mod transactions;
mod truncate;
mod write_back;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use parking_lot::{Mutex, MutexGuard};

pub use append::{AppendInfo, AppendOptions, Produced};
pub(crate) use cleaner::Swap;
pub use cleaner::{CompactOptions, Compacted};
pub(crate) use folder::{STRAY_FOLDER, set_aside, topic_id_among};
pub use read::{Isolation, ReadOptions, ReadResult};
pub use recovery::Recovery;
pub use search::TimestampedOffset;
pub use slice::FileSlice;
pub use transactions::BatchTransaction;
pub use write_back::{WRITE_BACK_DELAY_MS, WRITE_BACK_STEP_BYTES};

use crate::config::LogConfig;
use crate::disk::Disk;
use crate::error::{LogError, Result};
use crate::producers::{ProducerState, Share};
use appender::Appender;
use maintain::Maintainer;
use state::{State, size_of_all};
use sync::Syncer;

/// A log's offsets at one moment: `log_start <= last_stable <= high_watermark <= log_end`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Offsets {
    pub log_start: i64,
    pub log_end: i64,
    pub high_watermark: i64,
    pub last_stable: i64,
    /// Where the first transaction begins that is open, or whose marker is not yet committed.
    pub first_unstable: Option<i64>,
    /// Everything below this offset survives a power cut.
    pub synced: i64,
    /// The leader epoch of the last batch, even if retention has deleted that. Else -1.
    pub last_epoch: i32,
}

const NO_EPOCH: i32 = -1;

impl Offsets {
    /// Of a log that is all synced, and of which nothing is known to be committed.
    fn between(log_start: i64, log_end: i64) -> Self {
        Self {
            log_start,
            log_end,
            high_watermark: log_start,
            last_stable: log_start,
            first_unstable: None,
            synced: log_end,
            last_epoch: NO_EPOCH,
        }
    }
}

/// One partition's records. Its locks are taken in the order in which they are declared.
pub struct Log {
    disk: Arc<Disk>,
    dir: PathBuf,
    topic_id: String,
    recovery: Recovery,
    /// Whether the state has a `stopped_by`, for a loop that asks often.
    is_stopped: AtomicBool,
    /// A compaction gives way to them.
    waiting_truncations: AtomicU32,
    /// Held throughout a compaction or a truncation.
    cleaner: Mutex<()>,
    /// Held while indexes or the checkpoint are written, and while segments are taken out.
    maintainer: Mutex<Maintainer>,
    /// Held across a write. Across a sync only where a follower's log changes its shape.
    appender: Mutex<Appender>,
    /// Held across a sync, so that those who wait for it can share the next one.
    syncer: Mutex<Syncer>,
    /// Never held across I/O, so that a thread that must not block can take it.
    state: Mutex<State>,
}

impl std::fmt::Debug for Log {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Log").field("dir", &self.dir).finish_non_exhaustive()
    }
}

impl Log {
    /// An empty log. It touches the disk only at its first append.
    pub(crate) fn new(disk: Arc<Disk>, dir: PathBuf, topic_id: &str, config: LogConfig) -> Self {
        Self {
            appender: Mutex::new(Appender::new(
                Share::of(&disk.producer_budget),
                disk.clock.wall_ms(),
            )),
            disk,
            dir,
            topic_id: topic_id.to_owned(),
            recovery: Recovery::default(),
            is_stopped: AtomicBool::new(false),
            waiting_truncations: AtomicU32::new(0),
            cleaner: Mutex::default(),
            maintainer: Mutex::default(),
            syncer: Mutex::default(),
            state: Mutex::new(State::new(config)),
        }
    }

    pub(crate) fn topic_id(&self) -> &str {
        &self.topic_id
    }

    pub(crate) fn has_folder(&self) -> bool {
        self.appender.lock().has_folder
    }

    /// Whether a fault in its files has stopped it for good. Does not block.
    pub fn is_damaged(&self) -> bool {
        !matches!(self.state.lock().stopped_by, None | Some(LogError::Closed))
    }

    /// What opening this log had to do.
    pub fn recovery(&self) -> &Recovery {
        &self.recovery
    }

    /// Does not block.
    pub fn offsets(&self) -> Offsets {
        self.state.lock().offsets
    }

    /// The size of the `.log` files. Does not block.
    pub fn size_bytes(&self) -> u64 {
        size_of_all(&self.state.lock().segments)
    }

    /// The idempotent producers that have not expired, by id. Waits for an append in progress.
    pub fn producers(&self) -> Vec<ProducerState> {
        let expired_until_ms = self.expired_until_ms(self.disk.clock.wall_ms());
        let appender = self.appender.lock();
        let mut producers = appender.producers.describe(expired_until_ms);
        let transactions = &self.state.lock().transactions;
        for producer in &mut producers {
            producer.transaction_offset = transactions.first_offset_of(producer.producer_id);
        }
        producers
    }

    /// Applies to the appends that start afterwards. Does not block.
    pub fn set_config(&self, config: LogConfig) {
        self.state.lock().config = config;
    }

    /// Takes up the high watermark that the log had at a clean stop.
    pub(crate) fn restore_high_watermark(&mut self, offset: i64) {
        self.state.get_mut().raise_high_watermark(offset);
    }

    /// Raises the high watermark, at most to the log end, and with `flush.messages=1` at most to
    /// the synced offset. A call for another epoch is ignored. Returns the result. Does not block.
    pub fn set_high_watermark(&self, leader_epoch: i32, offset: i64) -> i64 {
        let mut state = self.state.lock();
        if state.leader_epoch == Some(leader_epoch) {
            let is_durable = state.config.flush_messages <= 1;
            let offset = if is_durable { offset.min(state.offsets.synced) } else { offset };
            state.raise_high_watermark(offset);
        }
        state.offsets.high_watermark
    }

    /// The epoch in which an offset was written, or will be, unless it is deleted. Does not block.
    pub fn epoch_of_offset(&self, offset: i64) -> Option<i32> {
        let state = self.state.lock();
        state.epochs.epoch_of(offset).filter(|_| offset >= state.offsets.log_start)
    }

    /// The largest epoch at or below the given one, and the offset at which it ends. An epoch
    /// older than the log ends where the log starts. Does not block.
    pub fn end_offset_for_epoch(&self, epoch: i32) -> Option<(i32, i64)> {
        let state = self.state.lock();
        state.epochs.end_of(epoch, state.offsets.log_start, state.offsets.log_end)
    }

    /// Locks the state of a log that can still serve.
    fn live_state(&self) -> Result<MutexGuard<'_, State>> {
        self.disk.check_online()?;
        let state = self.state.lock();
        match &state.stopped_by {
            Some(error) => Err(error.clone()),
            None => Ok(state),
        }
    }

    /// Makes every later call fail with this error, unless an earlier one has done so.
    fn stop(&self, error: LogError) -> LogError {
        self.is_stopped.store(true, Relaxed);
        self.state.lock().stopped_by.get_or_insert(error).clone()
    }

    /// Stops the log, and returns once no other thread can change its files.
    pub(crate) fn abandon(&self) {
        self.stop(LogError::Closed);
        drop(self.cleaner.lock());
        drop((self.maintainer.lock(), self.appender.lock(), self.syncer.lock()));
    }

    /// Abandons a log whose folder is about to go, and lets go of its files.
    pub(crate) fn discard(&self) {
        self.abandon();
        let (mut maintainer, mut syncer) = (self.maintainer.lock(), self.syncer.lock());
        // A later `close` then finds nothing to sync or to save.
        (*maintainer, *syncer) = Default::default();
        let mut state = self.state.lock();
        let count = state.segments.len();
        let _closed_outside_the_lock = state.replace_segments(0..count, None);
        drop(state);
    }
}
