use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use klamm_log::{
    AppendInfo, AppendOptions, EndTransaction, KeyValue, Log, LogError, Produced, ProducerEpoch,
    Verified,
};
use klamm_net::Frame;
use klamm_runtime::Submitter;
use parking_lot::Mutex;

use crate::completions::{Completion, Completions, Done};
use crate::disk_speed::DiskSpeed;

/// Checking and writing this much takes about as long as handing it to another thread and back.
const MAX_INLINE_BATCH_BYTES: usize = 16 << 10;
/// Of one write: several small batches, or a follower's, which walks no records.
const MAX_INLINE_BYTES: usize = 96 << 10;
/// What an I/O thread takes of a partition's queue at once, unless one append alone is more.
const MAX_TURN_BYTES: usize = 1 << 20;

/// Who has sent the records of an append.
#[derive(Clone, Copy)]
pub enum Origin {
    Producer(AppendOptions),
    Leader {
        leader_epoch: i32,
    },
    /// There are none: the log makes the marker.
    Coordinator {
        end: EndTransaction,
        leader_epoch: i32,
    },
}

/// Records in a frame, on their way to a log.
pub struct Append {
    pub token: u32,
    pub frame: Option<Arc<Frame>>,
    pub records: Range<usize>,
    pub origin: Origin,
}

impl Append {
    /// A request with a transactional id brings a verification for each batch. Without one, nothing
    /// may enter a transaction, though the log would take a batch of one that is open.
    pub(crate) fn lacks_transactional_id(&self) -> bool {
        matches!(self.origin, Origin::Producer(AppendOptions { verified: None, .. }))
            && klamm_log::is_transactional(self.bytes())
    }

    fn bytes(&self) -> &[u8] {
        self.frame.as_ref().map_or(&[], |frame| &frame[self.records.clone()])
    }
}

#[derive(Clone, Copy)]
enum Effort {
    Inline { may_decompress: bool },
    Any,
}

/// What the appenders of all partitions share.
pub(crate) struct Workers {
    pub(crate) io: Submitter,
    pub(crate) background: Submitter,
    pub(crate) cleaners: Submitter,
    pub(crate) completions: Arc<Completions>,
    pub(crate) disk_speed: DiskSpeed,
}

/// Appends to one partition in the order of submission, on whichever thread suits each batch.
pub(crate) struct Appender {
    pub(crate) log: Arc<Log>,
    workers: Arc<Workers>,
    /// `Some` while an I/O thread has the partition or is about to.
    queue: Mutex<Option<VecDeque<Append>>>,
}

impl Appender {
    pub(crate) fn new(log: Arc<Log>, workers: Arc<Workers>) -> Self {
        Self { log, workers, queue: Mutex::new(None) }
    }

    /// Gives the results of as many of the first appends as it can make at once.
    pub(crate) fn try_append(
        &self,
        appends: &[Append],
        may_decompress: bool,
    ) -> Vec<Result<AppendInfo, LogError>> {
        let speed = &self.workers.disk_speed;
        // Only this thread fills the queue, so it stays empty while the inline append runs.
        if !is_small(appends) || !speed.is_fast() || self.queue.lock().is_some() {
            return Vec::new();
        }
        speed.time(|| self.write(appends, Effort::Inline { may_decompress }))
    }

    /// Gives the result of appending a coordinator's records, if it can do that at once.
    pub(crate) fn try_append_records(
        &self,
        producer: Option<(ProducerEpoch, Option<Verified>)>,
        records: &[KeyValue],
        leader_epoch: i32,
    ) -> Option<Result<AppendInfo, LogError>> {
        let speed = &self.workers.disk_speed;
        if !are_small(records) || !speed.is_fast() {
            return None;
        }
        let result =
            speed.time(|| self.log.try_append_records_of(producer, records, leader_epoch))?;
        Some(result.inspect(|info| self.maintain_if_due(info)))
    }

    /// On an I/O thread.
    pub(crate) fn append_records(
        &self,
        producer: Option<(ProducerEpoch, Option<Verified>)>,
        records: &[KeyValue],
        leader_epoch: i32,
    ) -> Result<AppendInfo, LogError> {
        let write = || self.log.append_records_of(producer, records, leader_epoch);
        let result = if are_small(records) { self.workers.disk_speed.time(write) } else { write() };
        result.inspect(|info| self.maintain_if_due(info))
    }

    /// Each result comes as its token's completion.
    pub(crate) fn enqueue(self: &Arc<Self>, appends: impl Iterator<Item = Append>) {
        let mut queue = self.queue.lock();
        let was_idle = queue.is_none();
        queue.get_or_insert_default().extend(appends);
        drop(queue);
        if was_idle {
            Arc::clone(self).schedule();
        }
    }

    fn schedule(self: Arc<Self>) {
        self.workers.io.clone().submit(move || self.work());
    }

    fn work(self: Arc<Self>) {
        let (Workers { io, completions, disk_speed, .. }, mut appends) =
            (&*self.workers, Vec::new());
        loop {
            self.take_turn(&mut appends);
            let write = || self.write(&appends, Effort::Any);
            // A large write is slow on any disk.
            let results = if is_small(&appends) { disk_speed.time(write) } else { write() };
            // Their bytes leave the byte limit before they are answered.
            let tokens: Vec<u32> = appends.drain(..).map(|append| append.token).collect();
            completions.push_all(tokens.into_iter().zip(results).map(|(token, result)| {
                Completion::Job { token, result: result.map(Done::Appended), took_room: false }
            }));
            if self.queue.lock().take_if(|queue| queue.is_empty()).is_some() {
                return;
            }
            // A busy partition must not keep its thread from the others.
            if io.has_backlog() {
                return self.schedule();
            }
        }
    }

    fn take_turn(&self, appends: &mut Vec<Append>) {
        let mut queue = self.queue.lock();
        let mut bytes = 0;
        while let Some(append) = queue.as_mut().and_then(VecDeque::pop_front) {
            bytes += append.records.len();
            appends.push(append);
            if bytes >= MAX_TURN_BYTES {
                break;
            }
        }
    }

    /// Inline, it may stop early.
    fn write(&self, mut appends: &[Append], effort: Effort) -> Vec<Result<AppendInfo, LogError>> {
        let (log, mut results) = (&self.log, Vec::new());
        while let Some(first) = appends.first() {
            let produced = |append: &'_ Append| match append.origin {
                Origin::Producer(options) => Some(options),
                _ => None,
            };
            let batches: Vec<_> = appends
                .iter()
                .map_while(|it| Some(Produced { records: it.bytes(), options: produced(it)? }))
                .collect();
            let mut more = match (first.origin, effort) {
                (Origin::Producer(_), Effort::Any) => log.append_all(&batches),
                (Origin::Producer(_), Effort::Inline { may_decompress }) => {
                    log.try_append_all(&batches, may_decompress)
                }
                (Origin::Leader { leader_epoch }, Effort::Any) => {
                    vec![log.append_replicated(first.bytes(), leader_epoch)]
                }
                (Origin::Leader { leader_epoch }, Effort::Inline { .. }) => {
                    log.try_append_replicated(first.bytes(), leader_epoch).into_iter().collect()
                }
                (Origin::Coordinator { end, leader_epoch }, Effort::Any) => {
                    vec![log.append_marker(end, leader_epoch)]
                }
                (Origin::Coordinator { end, leader_epoch }, Effort::Inline { .. }) => {
                    log.try_append_marker(end, leader_epoch).into_iter().collect()
                }
            };
            more.iter().flatten().for_each(|info| self.maintain_if_due(info));
            appends = if more.len() < batches.len().max(1) { &[] } else { &appends[more.len()..] };
            if results.is_empty() { results = more } else { results.append(&mut more) }
        }
        results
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

fn is_small(appends: &[Append]) -> bool {
    let is_large = |it: &Append| {
        matches!(it.origin, Origin::Producer(_)) && it.records.len() > MAX_INLINE_BATCH_BYTES
    };
    appends.iter().map(|it| it.records.len()).sum::<usize>() <= MAX_INLINE_BYTES
        && !appends.iter().any(is_large)
}

fn are_small(records: &[KeyValue]) -> bool {
    let fields = records.iter().flat_map(|record| [&record.key, &record.value]).flatten();
    fields.map(Vec::len).sum::<usize>() <= MAX_INLINE_BATCH_BYTES
}
