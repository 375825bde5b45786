use std::io;
use std::ops::Range;
use std::os::fd::BorrowedFd;
use std::sync::{Arc, Weak};

use klamm_log::{
    AppendInfo, AppendOptions, FileSlice, Log, LogConfig, LogDir, LogError, ReadOptions, ReadResult,
};
use klamm_net::{FileRange, Frame};
use slab::Slab;

use crate::EngineError;
use crate::appender::{Appender, Workers};
use crate::completions::{Completion, Done};

pub enum TimeQuery {
    FirstAtOrAfter(i64),
    Latest,
}

/// The logs, as the handlers' thread sees them. No call waits for the disk: what would goes to an
/// I/O thread, and its result comes back as the completion of `token`.
pub struct Storage {
    pub dir: Arc<LogDir>,
    workers: Arc<Workers>,
    logs: Slab<Arc<Appender>>,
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
            logs: Slab::new(),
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
        if matches!(completion, Completion::Job { .. }) {
            self.other_jobs -= 1;
        }
        Some(completion)
    }

    pub(crate) fn has_completions(&self) -> bool {
        !self.workers.completions.is_empty()
    }

    pub fn open_log(
        &mut self,
        token: u32,
        name: (String, i32),
        topic_id: String,
        config: LogConfig,
    ) {
        let dir = Arc::clone(&self.dir);
        self.submit(token, move || {
            dir.open_log(&name.0, name.1, &topic_id, config).map(Done::Opened)
        });
    }

    /// Gives an opened log its number.
    pub fn adopt_log(&mut self, log: Arc<Log>) -> usize {
        self.logs.insert(Arc::new(Appender::new(log, Arc::clone(&self.workers))))
    }

    pub fn log(&self, log: usize) -> Result<&Arc<Log>, EngineError> {
        Ok(&self.appender(log)?.log)
    }

    pub fn become_leader(&mut self, token: u32, log: usize, epoch: i32) -> Result<(), EngineError> {
        self.submit_to(token, log, move |log| log.become_leader(epoch).map(Done::Offsets))
    }

    pub fn append(
        &mut self,
        token: u32,
        log: usize,
        (frame, records): (&Arc<Frame>, Range<usize>),
        options: AppendOptions,
    ) -> Result<Option<Result<AppendInfo, LogError>>, EngineError> {
        frame.get(records.clone()).ok_or(EngineError::Unknown("range of records"))?;
        let result = self.appender(log)?.append(token, frame, records, options);
        let is_listed = |listed: &Weak<Frame>| listed.as_ptr() == Arc::as_ptr(frame);
        if result.is_none() && !self.appending.last().is_some_and(is_listed) {
            self.appending.push(Arc::downgrade(frame));
        }
        Ok(result)
    }

    pub fn sync(&mut self, token: u32, log: usize) -> Result<(), EngineError> {
        self.submit_to(token, log, |log| log.sync().map(Done::Offsets))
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
            self.submit_to(token, log, move |log| log.read(options).map(Done::Read))?;
        }
        Ok(result)
    }

    pub fn find_offset(
        &mut self,
        token: u32,
        log: usize,
        query: TimeQuery,
    ) -> Result<(), EngineError> {
        self.submit_to(token, log, move |log| {
            let found = match query {
                TimeQuery::FirstAtOrAfter(timestamp_ms) => log.offset_for_timestamp(timestamp_ms),
                TimeQuery::Latest => log.offset_of_max_timestamp(),
            };
            found.map(Done::Found)
        })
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
        for appender in self.logs.drain() {
            self.workers.io.submit(move || drop(appender.log.close()));
        }
    }

    fn appender(&self, log: usize) -> Result<&Arc<Appender>, EngineError> {
        self.logs.get(log).ok_or(EngineError::Unknown("log"))
    }

    fn submit_to(
        &mut self,
        token: u32,
        log: usize,
        job: impl FnOnce(&Log) -> Result<Done, LogError> + Send + 'static,
    ) -> Result<(), EngineError> {
        let log = Arc::clone(self.log(log)?);
        self.submit(token, move || job(&log));
        Ok(())
    }

    fn submit(
        &mut self,
        token: u32,
        job: impl FnOnce() -> Result<Done, LogError> + Send + 'static,
    ) {
        let completions = Arc::clone(&self.workers.completions);
        self.other_jobs += 1;
        self.workers.io.submit(move || completions.push(Completion::Job { token, result: job() }));
    }
}

struct SegmentRange(FileSlice);

impl FileRange for SegmentRange {
    fn size(&self) -> u64 {
        self.0.len()
    }

    fn descriptor(&self) -> Option<(BorrowedFd<'_>, u64)> {
        Some((self.0.as_fd()?, self.0.position()))
    }

    fn read_at(&self, offset_in_range: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.0.read_at(offset_in_range, buffer)
    }
}
