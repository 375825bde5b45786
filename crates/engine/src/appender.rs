use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use klamm_log::{AppendInfo, AppendOptions, Log, LogError};
use klamm_net::Frame;
use klamm_runtime::Submitter;
use parking_lot::Mutex;

use crate::completions::{Completion, Completions, Done};
use crate::disk_speed::DiskSpeed;

/// Checking and writing this much takes about as long as handing it to another thread and back.
const MAX_INLINE_BYTES: usize = 16 << 10;
/// A follower only checks a CRC, and walks no records.
const MAX_INLINE_REPLICATED_BYTES: usize = 64 << 10;

/// Who has sent the records of an append.
#[derive(Clone, Copy)]
pub enum Origin {
    Producer(AppendOptions),
    Leader { leader_epoch: i32 },
}

impl Origin {
    fn is_small(self, records: &[u8]) -> bool {
        match self {
            Self::Producer(_) => records.len() <= MAX_INLINE_BYTES,
            Self::Leader { .. } => records.len() <= MAX_INLINE_REPLICATED_BYTES,
        }
    }

    fn try_append(self, log: &Log, records: &[u8]) -> Option<Result<AppendInfo, LogError>> {
        match self {
            Self::Producer(options) => log.try_append(records, options),
            Self::Leader { leader_epoch } => log.try_append_replicated(records, leader_epoch),
        }
    }

    fn append(self, log: &Log, records: &[u8]) -> Result<AppendInfo, LogError> {
        match self {
            Self::Producer(options) => log.append(records, options),
            Self::Leader { leader_epoch } => log.append_replicated(records, leader_epoch),
        }
    }
}

/// What the appenders of all partitions share.
pub(crate) struct Workers {
    pub(crate) io: Submitter,
    pub(crate) background: Submitter,
    pub(crate) cleaners: Submitter,
    pub(crate) completions: Arc<Completions>,
    pub(crate) disk_speed: DiskSpeed,
}

struct QueuedAppend {
    token: u32,
    frame: Arc<Frame>,
    records: Range<usize>,
    origin: Origin,
}

/// Appends to one partition in the order of submission, on whichever thread suits each batch.
pub(crate) struct Appender {
    pub(crate) log: Arc<Log>,
    workers: Arc<Workers>,
    /// `Some` while an I/O thread has the partition or is about to.
    queue: Mutex<Option<VecDeque<QueuedAppend>>>,
}

impl Appender {
    pub(crate) fn new(log: Arc<Log>, workers: Arc<Workers>) -> Self {
        Self { log, workers, queue: Mutex::new(None) }
    }

    /// Returns the result if it could append at once. Otherwise it comes as `token`'s completion.
    pub(crate) fn append(
        self: &Arc<Self>,
        token: u32,
        frame: &Arc<Frame>,
        records: Range<usize>,
        origin: Origin,
    ) -> Option<Result<AppendInfo, LogError>> {
        // Only this thread fills the queue, so it stays empty while the inline append runs.
        let (speed, bytes) = (&self.workers.disk_speed, &frame[records.clone()]);
        if origin.is_small(bytes)
            && speed.is_fast()
            && self.queue.lock().is_none()
            && let Some(result) = speed.time(|| origin.try_append(&self.log, bytes))
        {
            return Some(result.inspect(|info| self.maintain_if_due(info)));
        }
        let mut queue = self.queue.lock();
        let was_idle = queue.is_none();
        let append = QueuedAppend { token, frame: Arc::clone(frame), records, origin };
        queue.get_or_insert_default().push_back(append);
        drop(queue);
        if was_idle {
            Arc::clone(self).schedule();
        }
        None
    }

    fn schedule(self: Arc<Self>) {
        self.workers.io.clone().submit(move || self.work());
    }

    fn work(self: Arc<Self>) {
        while let Some(append) = self.next_queued() {
            let token = append.token;
            let result = self.write(append).inspect(|info| self.maintain_if_due(info));
            let result = result.map(Done::Appended);
            self.workers.completions.push(Completion::Job { token, result, took_room: false });
            // A busy partition must not keep its thread from the others.
            if self.workers.io.has_backlog() {
                return self.schedule();
            }
        }
    }

    fn next_queued(&self) -> Option<QueuedAppend> {
        let mut queue = self.queue.lock();
        let next = queue.as_mut()?.pop_front();
        if next.is_none() {
            *queue = None;
        }
        next
    }

    /// Takes the append by value, so that its bytes leave the byte limit before it is answered.
    fn write(&self, append: QueuedAppend) -> Result<AppendInfo, LogError> {
        let records = &append.frame[append.records];
        let write = || append.origin.append(&self.log, records);
        // A large batch is slow on any disk.
        if append.origin.is_small(records) { self.workers.disk_speed.time(write) } else { write() }
    }

    pub(crate) fn maintain_if_due(&self, info: &AppendInfo) {
        if info.maintenance_due {
            let (log, completions) = (Arc::clone(&self.log), Arc::clone(&self.workers.completions));
            self.workers.background.submit(move || {
                match log.maintain() {
                    // Its topic was deleted meanwhile.
                    Ok(()) | Err(LogError::Closed) => {}
                    Err(error) => completions.push(Completion::MaintenanceFailed(error)),
                }
            });
        }
    }
}
