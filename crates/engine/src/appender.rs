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
    options: AppendOptions,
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
        options: AppendOptions,
    ) -> Option<Result<AppendInfo, LogError>> {
        // Only this thread fills the queue, so it stays empty while the inline append runs.
        let speed = &self.workers.disk_speed;
        if records.len() <= MAX_INLINE_BYTES
            && speed.is_fast()
            && self.queue.lock().is_none()
            && let Some(result) =
                speed.time(|| self.log.try_append(&frame[records.clone()], options))
        {
            return Some(result.inspect(|info| self.maintain_if_due(info)));
        }
        let mut queue = self.queue.lock();
        let was_idle = queue.is_none();
        let append = QueuedAppend { token, frame: Arc::clone(frame), records, options };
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
        let write = || self.log.append(records, append.options);
        // A large batch is slow on any disk.
        if records.len() <= MAX_INLINE_BYTES {
            self.workers.disk_speed.time(write)
        } else {
            write()
        }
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
