use std::array;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;

/// Eight buckets to each doubling, so a percentile is at most an eighth too high.
const SUB_BITS: u32 = 3;
const SUB_BUCKETS: u64 = 1 << SUB_BITS;
/// Enough for 2^34 microseconds, nearly five hours. Longer times count in the last bucket.
const BUCKETS: usize = 256;

/// Durations that any thread records without a lock.
pub struct Histogram {
    buckets: [AtomicU64; BUCKETS],
    total_ns: AtomicU64,
    /// The counts at the latest calls of `mark`, oldest first.
    marks: Mutex<VecDeque<Counts>>,
}

#[derive(Clone)]
pub struct Counts([u64; BUCKETS]);

/// A histogram at one moment.
#[derive(Clone)]
pub struct Snapshot {
    pub all: Counts,
    /// Since the oldest mark that is kept.
    pub recent: Counts,
    pub total: Duration,
}

impl Default for Histogram {
    fn default() -> Self {
        Self {
            buckets: [const { AtomicU64::new(0) }; BUCKETS],
            total_ns: AtomicU64::new(0),
            marks: Mutex::new(VecDeque::from([Counts([0; BUCKETS])])),
        }
    }
}

impl Histogram {
    pub fn record(&self, duration: Duration) {
        let nanos = duration.as_nanos() as u64;
        self.buckets[bucket_of(nanos / 1000)].fetch_add(1, Relaxed);
        self.total_ns.fetch_add(nanos, Relaxed);
    }

    /// Ends an interval. A duration is recent until `kept` intervals have ended after it.
    pub fn mark(&self, kept: usize) {
        let mut marks = self.marks.lock();
        marks.push_back(self.counts());
        while marks.len() > kept.max(1) {
            marks.pop_front();
        }
    }

    pub fn snapshot(&self) -> Snapshot {
        let marks = self.marks.lock();
        let all = self.counts();
        let recent = Counts(array::from_fn(|bucket| all.0[bucket] - marks[0].0[bucket]));
        Snapshot { all, recent, total: Duration::from_nanos(self.total_ns.load(Relaxed)) }
    }

    fn counts(&self) -> Counts {
        Counts(self.buckets.each_ref().map(|bucket| bucket.load(Relaxed)))
    }
}

impl Counts {
    pub fn count(&self) -> u64 {
        self.0.iter().sum()
    }

    /// Zero if nothing is counted.
    pub fn quantile(&self, per_mille: u32) -> Duration {
        let rank = (self.count() * u64::from(per_mille)).div_ceil(1000);
        let mut seen = 0;
        let bucket = self.0.iter().position(|&here| {
            seen += here;
            here > 0 && seen >= rank
        });
        Duration::from_micros(bucket.map_or(0, upper_bound_us))
    }
}

impl Snapshot {
    pub fn add(&mut self, other: &Self) {
        for bucket in 0..BUCKETS {
            self.all.0[bucket] += other.all.0[bucket];
            self.recent.0[bucket] += other.recent.0[bucket];
        }
        self.total += other.total;
    }

    /// Adds durations of zero, until it counts as many as `other`.
    pub fn pad_to(&mut self, other: &Self) {
        self.all.0[0] += other.all.count().saturating_sub(self.all.count());
        self.recent.0[0] += other.recent.count().saturating_sub(self.recent.count());
    }
}

fn bucket_of(micros: u64) -> usize {
    let shift = (micros | SUB_BUCKETS).ilog2() - SUB_BITS;
    let bucket = u64::from(shift) * SUB_BUCKETS + (micros >> shift);
    (bucket as usize).min(BUCKETS - 1)
}

fn upper_bound_us(bucket: usize) -> u64 {
    let shift = (bucket as u64 / SUB_BUCKETS).saturating_sub(1);
    (bucket as u64 - shift * SUB_BUCKETS + 1) << shift
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bucket_ends_at_most_an_eighth_above_its_values() {
        for micros in (0..100_000).chain((17..34).map(|bits| 1 << bits)) {
            let bound = upper_bound_us(bucket_of(micros));
            assert!(micros < bound && bound <= micros + micros / 8 + 1, "{micros}: {bound}");
        }
    }

    #[test]
    fn summarises_what_it_recorded() {
        let micros = Duration::from_micros;
        let histogram = Histogram::default();
        assert_eq!(histogram.snapshot().all.quantile(1000), Duration::ZERO);
        for _ in 0..99 {
            histogram.record(micros(5));
        }
        histogram.record(micros(1000));
        let Snapshot { all, total, .. } = histogram.snapshot();
        assert_eq!((all.count(), total), (100, micros(1495)));
        assert_eq!([500, 990, 999].map(|at| all.quantile(at)), [6, 6, 1024].map(micros));
    }

    #[test]
    fn a_duration_is_recent_for_as_many_intervals_as_are_kept() {
        let histogram = Histogram::default();
        histogram.record(Duration::from_secs(1));
        let recent_after_mark = [(); 4].map(|()| {
            histogram.mark(3);
            histogram.snapshot().recent.count()
        });
        assert_eq!(recent_after_mark, [1, 1, 0, 0]);
        assert_eq!(histogram.snapshot().all.count(), 1);
    }
}
