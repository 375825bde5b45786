use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// Eight buckets to each doubling, so a percentile is at most an eighth too high.
const SUB_BITS: u32 = 3;
const SUB_BUCKETS: u64 = 1 << SUB_BITS;
/// Enough for 2^34 microseconds, nearly five hours. Longer times count in the last bucket.
const BUCKETS: usize = 256;

/// Durations that any thread records without a lock.
pub struct Histogram {
    buckets: [AtomicU64; BUCKETS],
    total_ns: AtomicU64,
}

#[derive(Debug, PartialEq)]
pub struct Summary {
    pub count: u64,
    pub total: Duration,
    pub p50: Duration,
    pub p99: Duration,
    pub max: Duration,
}

impl Default for Histogram {
    fn default() -> Self {
        Self { buckets: [const { AtomicU64::new(0) }; BUCKETS], total_ns: AtomicU64::new(0) }
    }
}

impl Histogram {
    pub fn record(&self, duration: Duration) {
        let nanos = duration.as_nanos() as u64;
        self.buckets[bucket_of(nanos / 1000)].fetch_add(1, Relaxed);
        self.total_ns.fetch_add(nanos, Relaxed);
    }

    pub fn summary(&self) -> Summary {
        let counts = self.buckets.each_ref().map(|bucket| bucket.load(Relaxed));
        let count: u64 = counts.iter().sum();
        let percentile = |percent: u64| {
            let rank = (count * percent).div_ceil(100);
            let mut seen = 0;
            let bucket = counts.iter().position(|&here| {
                seen += here;
                here > 0 && seen >= rank
            });
            Duration::from_micros(bucket.map_or(0, upper_bound_us))
        };
        Summary {
            count,
            total: Duration::from_nanos(self.total_ns.load(Relaxed)),
            p50: percentile(50),
            p99: percentile(99),
            max: percentile(100),
        }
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
        let histogram = Histogram::default();
        assert_eq!(histogram.summary().max, Duration::ZERO);
        for _ in 0..99 {
            histogram.record(Duration::from_micros(5));
        }
        histogram.record(Duration::from_micros(1000));
        let micros = Duration::from_micros;
        assert_eq!(
            histogram.summary(),
            Summary {
                count: 100,
                total: micros(1495),
                p50: micros(6),
                p99: micros(6),
                max: micros(1024)
            }
        );
    }
}
