use std::io;
use std::os::fd::BorrowedFd;
use std::sync::{Arc, Weak};

use klamm_log::{
    AppendInfo, AppendOptions, FileSlice, KeyValue, Log, LogDir, LogError, ProducerEpoch,
    ReadOptions, ReadResult, Verified,
};
use klamm_net::{FileRange, Frame};
use slab::Slab;

use crate::EngineError;
use crate::appender::{Append, Appender, Workers};
use crate::completions::{Completion, Done};

/// Of all appends in a call. Up to here a fast codec costs less than a hand-over. More means that
/// the handlers are busy, and the I/O threads should decompress in parallel.
const MAX_INLINE_COMPRESSED_BYTES: usize = 512 << 10;

/// The threads that a job runs on.
#[derive(Clone, Copy, PartialEq)]
pub enum Lane {
    /// For what a request waits for. Only these jobs hold back further requests.
    Io,
    Background,
    Cleaner,
}

/// The logs, as the handlers' thread sees them. No call waits for the disk: what would goes to an
/// I/O thread, and its result comes back as the completion of `token`.
pub struct Storage {
    pub dir: Arc<LogDir>,
    workers: Arc<Workers>,
    /// A number is never given out again, so that a late call cannot reach another log.
    logs: Vec<Option<Arc<Appender>>>,
    ranges: Slab<FileSlice>,
    /// Jobs other than appends.
    other_jobs: usize,
    /// The frames of requests that may still have an append queued.
    appending: Vec<Weak<Frame>>,
}

impl Storage {
    pub(crate) fn new(dir: Arc<LogDir>, workers: Workers) -> Self {
        let workers = Arc::new(workers);
        Self {
            dir,
            workers,
            logs: Vec::new(),
            ranges: Slab::new(),
            other_jobs: 0,
            appending: Vec::new(),
        }
    }

    /// The work with the I/O threads. A request's appends count as one, so that no single request
    /// can take all the room.
    pub fn outstanding_jobs(&mut self) -> usize {
        self.appending.retain(|frame| frame.strong_count() > 0);
        self.appending.len() + self.other_jobs
    }

    /// Ranges that were read and not yet sent or released.
    pub fn held_ranges(&self) -> usize {
        self.ranges.len()
    }

    pub fn next_completion(&mut self) -> Option<Completion> {
        let completion = self.workers.completions.pop()?;
        if matches!(completion, Completion::Job { took_room: true, .. }) {
            self.other_jobs -= 1;
        }
        Some(completion)
    }

    pub(crate) fn has_completions(&self) -> bool {
        !self.workers.completions.is_empty()
    }

    /// Gives an opened log its number.
    pub fn adopt_log(&mut self, log: Arc<Log>) -> usize {
        self.logs.push(Some(Arc::new(Appender::new(log, Arc::clone(&self.workers)))));
        self.logs.len() - 1
    }

    pub fn forget_log(&mut self, log: usize) {
        self.logs.get_mut(log).and_then(Option::take);
    }

    pub fn log(&self, log: usize) -> Result<&Arc<Log>, EngineError> {
        Ok(&self.appender(log)?.log)
    }

    /// Takes appends, each with the number of its log, and tells `stored` the place in the list of
    /// each that is stored at once. Every other result, a failure too, comes as a completion.
    pub fn append(
        &mut self,
        appends: Vec<(usize, Append)>,
        mut stored: impl FnMut(usize, &AppendInfo),
    ) -> Result<(), EngineError> {
        for (log, Append { frame, records, .. }) in &appends {
            self.appender(*log)?;
            if frame.as_ref().is_some_and(|frame| frame.get(records.clone()).is_none()) {
                return Err(EngineError::Unknown("range of records"));
            }
        }
        let bytes: usize = appends.iter().map(|(_, append)| append.records.len()).sum();
        let may_decompress = bytes <= MAX_INLINE_COMPRESSED_BYTES;
        let mut order: Vec<_> = appends.iter().map(|(log, _)| *log).zip(0..).collect();
        order.retain(|&(_, place): &(usize, usize)| {
            let (_, append) = &appends[place];
            let is_refused = append.lacks_transactional_id();
            if is_refused {
                self.refuse(append.token, LogError::NoTransactionalId);
            }
            !is_refused
        });
        order.sort_unstable();
        let mut appends: Vec<_> = appends.into_iter().map(|(_, append)| Some(append)).collect();
        let mut group = Vec::new();
        for places in order.chunk_by(|a, b| a.0 == b.0) {
            let appender = appender_of(&self.logs, places[0].0)?;
            group.extend(places.iter().filter_map(|&(_, place)| appends[place].take()));
            let results = appender.try_append(&group, may_decompress);
            let mut rest = group.drain(..);
            for ((result, &(_, place)), Append { token, .. }) in
                results.into_iter().zip(places).zip(&mut rest)
            {
                match result {
                    Ok(info) => stored(place, &info),
                    Err(error) => self.refuse(token, error),
                }
            }
            let note_frame = |Append { frame, .. }: &Append| {
                if let Some(frame) = frame
                    && !self.appending.iter().any(|listed| listed.as_ptr() == Arc::as_ptr(frame))
                {
                    self.appending.push(Arc::downgrade(frame));
                }
            };
            if rest.len() > 0 {
                appender.enqueue(rest.inspect(note_frame));
            }
        }
        Ok(())
    }

    /// For a coordinator, which keeps one append in flight and so needs no queue. Returns the result
    /// if the records are stored at once. Any other, a failure too, comes as a completion.
    pub fn append_records(
        &mut self,
        token: u32,
        log: usize,
        producer: Option<(ProducerEpoch, Option<Verified>)>,
        records: Vec<KeyValue>,
        leader_epoch: i32,
    ) -> Result<Option<AppendInfo>, EngineError> {
        let appender = Arc::clone(self.appender(log)?);
        match appender.try_append_records(producer, &records, leader_epoch) {
            Some(Ok(info)) => return Ok(Some(info)),
            Some(Err(error)) => self.refuse(token, error),
            None => self.submit(Lane::Io, token, move |_| {
                appender.append_records(producer, &records, leader_epoch).map(Done::Appended)
            }),
        }
        Ok(None)
    }

    /// For a batch that came in no request, and so has no place in the order of a connection.
    pub fn append_batch(
        &mut self,
        token: u32,
        log: usize,
        batch: Vec<u8>,
        leader_epoch: i32,
    ) -> Result<(), EngineError> {
        let appender = Arc::clone(self.appender(log)?);
        self.submit(Lane::Io, token, move |_| {
            let options = AppendOptions { leader_epoch, zstd_allowed: true, verified: None };
            let info = appender.log.append(&batch, options)?;
            appender.maintain_if_due(&info);
            Ok(Done::Appended(info))
        });
        Ok(())
    }

    fn refuse(&self, token: u32, error: LogError) {
        let failure = Completion::Job { token, result: Err(error), took_room: false };
        self.workers.completions.push(failure);
    }

    /// Returns the result if the range is known to be in the page cache.
    pub fn read(
        &mut self,
        token: u32,
        log: usize,
        options: ReadOptions,
    ) -> Result<Option<Result<ReadResult, LogError>>, EngineError> {
        let result = self.log(log)?.try_read(options);
        if result.is_none() {
            self.submit_to(Lane::Io, token, log, move |log| log.read(options).map(Done::Read))?;
        }
        Ok(result)
    }

    /// Keeps a slice, under the number that it returns, until it is sent or released.
    pub fn hold_range(&mut self, slice: FileSlice) -> usize {
        self.ranges.insert(slice)
    }

    pub fn take_range(&mut self, range: usize) -> Result<Box<dyn FileRange>, EngineError> {
        let slice = self.ranges.try_remove(range).ok_or(EngineError::Unknown("file range"))?;
        Ok(Box::new(SegmentRange(slice)))
    }

    /// On all the I/O threads, as each log takes several syncs. Closing the folder afterwards
    /// reports what failed.
    pub(crate) fn close_logs(&mut self) {
        for appender in self.logs.drain(..).flatten() {
            self.workers.io.submit(move || drop(appender.log.close()));
        }
    }

    fn appender(&self, log: usize) -> Result<&Arc<Appender>, EngineError> {
        appender_of(&self.logs, log)
    }

    /// Ends once the folder has lost its name. Its files go in the background.
    pub fn delete_log(&mut self, token: u32, topic: String, partition: i32, topic_id: String) {
        let background = self.workers.background.clone();
        self.submit(Lane::Io, token, move |dir| {
            let remains = dir.delete_log(&topic, partition, &topic_id)?;
            background.submit(move || drop(remains));
            Ok(Done::Value(Box::new(())))
        });
    }

    /// Runs a job on one log.
    pub fn submit_to(
        &mut self,
        lane: Lane,
        token: u32,
        log: usize,
        job: impl FnOnce(&Log) -> Result<Done, LogError> + Send + 'static,
    ) -> Result<(), EngineError> {
        let log = Arc::clone(self.log(log)?);
        self.submit(lane, token, move |_| job(&log));
        Ok(())
    }

    /// Runs a job on the data folder.
    pub fn submit(
        &mut self,
        lane: Lane,
        token: u32,
        job: impl FnOnce(&LogDir) -> Result<Done, LogError> + Send + 'static,
    ) {
        let (dir, completions) = (Arc::clone(&self.dir), Arc::clone(&self.workers.completions));
        let took_room = lane == Lane::Io;
        self.other_jobs += usize::from(took_room);
        let threads = match lane {
            Lane::Io => &self.workers.io,
            Lane::Background => &self.workers.background,
            Lane::Cleaner => &self.workers.cleaners,
        };
        threads.submit(move || {
            completions.push(Completion::Job { token, result: job(&dir), took_room })
        });
    }
}

fn appender_of(logs: &[Option<Arc<Appender>>], log: usize) -> Result<&Arc<Appender>, EngineError> {
    logs.get(log).and_then(Option::as_ref).ok_or(EngineError::Unknown("log"))
}

struct SegmentRange(FileSlice);

impl FileRange for SegmentRange {
    fn size(&self) -> u64 {
        self.0.len()
    }

    fn descriptor(&self) -> Option<(BorrowedFd<'_>, u64)> {
        // No segment reaches that far, so `sendfile` finds nothing and the connection closes.
        let position = if self.0.is_cut() { u32::MAX.into() } else { self.0.position() };
        Some((self.0.as_fd()?, position))
    }

    fn read_at(&self, offset_in_range: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.0.read_at(offset_in_range, buffer)
    }
}
