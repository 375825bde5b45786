use std::any::Any;
use std::collections::VecDeque;
use std::sync::Arc;

use klamm_log::{AppendInfo, Log, LogError, Offsets, ReadResult, TimestampedOffset};
use klamm_runtime::Doorbell;
use parking_lot::Mutex;

/// What a job on an I/O thread yields.
pub enum Done {
    Opened(Arc<Log>),
    Appended(AppendInfo),
    Read(ReadResult),
    Offsets(Offsets),
    Found(Option<TimestampedOffset>),
    /// For jobs off the hot path, whose callers know the type.
    Value(Box<dyn Any + Send>),
}

pub enum Completion {
    /// `token` is the number that the handlers gave the job.
    Job {
        token: u32,
        result: Result<Done, LogError>,
        /// Whether it counted against the room of the I/O threads.
        took_room: bool,
    },
    MaintenanceFailed(LogError),
    Panicked(String),
}

/// The way from other threads back to the handlers. The jobs outstanding bound it.
pub(crate) struct Completions {
    queue: Mutex<VecDeque<Completion>>,
    doorbell: Arc<Doorbell>,
}

impl Completions {
    pub(crate) fn new(doorbell: Arc<Doorbell>) -> Self {
        Self { queue: Mutex::default(), doorbell }
    }

    pub(crate) fn push(&self, completion: Completion) {
        self.push_all([completion]);
    }

    pub(crate) fn push_all(&self, completions: impl IntoIterator<Item = Completion>) {
        self.queue.lock().extend(completions);
        self.doorbell.ring();
    }

    pub(crate) fn pop(&self) -> Option<Completion> {
        self.queue.lock().pop_front()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.queue.lock().is_empty()
    }
}
