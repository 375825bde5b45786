//! How many producers the logs of one data folder may remember together.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use crate::LogDirOptions;

/// With fewer, a partition would forget producers that still have batches in flight.
const MIN_SHARE: usize = 100;

pub(crate) struct Budget {
    max_per_log: usize,
    max_total: usize,
    total: AtomicUsize,
    logs: AtomicUsize,
    evicted_for_log: AtomicU64,
    evicted_for_total: AtomicU64,
}

/// How many producers each limit has made the logs forget before they expired.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct EvictedProducers {
    pub by_max_producers: u64,
    pub by_max_total_producers: u64,
}

impl Budget {
    pub(crate) fn new(options: &LogDirOptions) -> Self {
        Self {
            max_per_log: options.max_producers,
            max_total: options.max_total_producers,
            total: AtomicUsize::new(0),
            logs: AtomicUsize::new(0),
            evicted_for_log: AtomicU64::new(0),
            evicted_for_total: AtomicU64::new(0),
        }
    }

    pub(crate) fn evicted(&self) -> EvictedProducers {
        EvictedProducers {
            by_max_producers: self.evicted_for_log.load(Relaxed),
            by_max_total_producers: self.evicted_for_total.load(Relaxed),
        }
    }
}

/// One log's part of the budget, which it gives back when it is dropped.
pub(crate) struct Share {
    budget: Arc<Budget>,
    held: usize,
}

impl Share {
    pub(crate) fn of(budget: &Arc<Budget>) -> Self {
        budget.logs.fetch_add(1, Relaxed);
        Self { budget: Arc::clone(budget), held: 0 }
    }

    /// Once the budget is used up, a log grows only to an equal part of it. So a log with few
    /// producers loses none to a crowded one, and no log needs another's lock.
    pub(crate) fn limit(&self) -> usize {
        let Budget { max_per_log, max_total, total, logs, .. } = &*self.budget;
        if total.load(Relaxed) < *max_total {
            return *max_per_log;
        }
        (max_total / logs.load(Relaxed)).max(MIN_SHARE).max(self.held).min(*max_per_log)
    }

    pub(crate) fn hold(&mut self, producers: usize) {
        if producers != self.held {
            self.budget.total.fetch_add(producers.wrapping_sub(self.held), Relaxed);
            self.held = producers;
        }
    }

    pub(crate) fn note_evicted(&self, producers: usize, limit: usize) {
        if producers > 0 {
            let Budget { max_per_log, evicted_for_log, evicted_for_total, .. } = &*self.budget;
            let count = if limit < *max_per_log { evicted_for_total } else { evicted_for_log };
            count.fetch_add(producers as u64, Relaxed);
        }
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.hold(0);
        self.budget.logs.fetch_sub(1, Relaxed);
    }
}
