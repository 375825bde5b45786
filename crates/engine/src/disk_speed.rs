use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// A small write to the page cache takes microseconds. One that takes this long was throttled, or
/// its thread lost the processor.
const SLOW_WRITE: Duration = Duration::from_millis(2);
const FAST_WRITES_TO_RECOVER: u32 = 8;

/// Whether recent writes were fast enough for the handlers' thread to make the next one itself.
#[derive(Default)]
pub(crate) struct DiskSpeed {
    fast_writes_owed: AtomicU32,
}

impl DiskSpeed {
    pub(crate) fn is_fast(&self) -> bool {
        self.fast_writes_owed.load(Relaxed) == 0
    }

    pub(crate) fn time<T>(&self, write: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let result = write();
        self.record(started.elapsed());
        result
    }

    fn record(&self, took: Duration) {
        if took >= SLOW_WRITE {
            self.fast_writes_owed.store(FAST_WRITES_TO_RECOVER, Relaxed);
        } else {
            let _ =
                self.fast_writes_owed.fetch_update(Relaxed, Relaxed, |owed| owed.checked_sub(1));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_slow_write_counts_until_a_run_of_fast_ones() {
        let speed = DiskSpeed::default();
        speed.record(Duration::ZERO);
        assert!(speed.is_fast());
        speed.record(SLOW_WRITE);
        for _ in 0..FAST_WRITES_TO_RECOVER {
            assert!(!speed.is_fast());
            speed.record(Duration::ZERO);
        }
        assert!(speed.is_fast());
    }
}
