use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Instant, SystemTime, UNIX_EPOCH};

/// The broker's time. Whatever ages, expires or is stamped reads it here, so that a test can move
/// it forward. Durations that are only measured, such as a request's queue time, use `Instant`.
#[derive(Debug)]
pub struct Clock {
    started: Instant,
    advanced_ms: AtomicU64,
    skipped_ms: AtomicU64,
}

impl Default for Clock {
    fn default() -> Self {
        Self { started: Instant::now(), advanced_ms: 0.into(), skipped_ms: 0.into() }
    }
}

impl Clock {
    /// Milliseconds since the Unix epoch. It can step back.
    pub fn wall_ms(&self) -> i64 {
        let system = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        (system.as_millis() as u64 + self.advanced_ms.load(Relaxed)) as i64 + self.skipped_ms()
    }

    /// Milliseconds since the clock was made. It never steps back.
    pub fn monotonic_ms(&self) -> u64 {
        self.started.elapsed().as_millis() as u64 + self.advanced_ms.load(Relaxed)
    }

    pub fn advance(&self, ms: u64) {
        self.advanced_ms.fetch_add(ms, Relaxed);
    }

    /// Moves the wall clock alone: records age, and no connection times out.
    pub fn skip(&self, ms: u64) {
        self.skipped_ms.fetch_add(ms, Relaxed);
    }

    /// How far the wall clock is ahead of the clients' clocks.
    pub fn skipped_ms(&self) -> i64 {
        self.skipped_ms.load(Relaxed) as i64
    }
}
