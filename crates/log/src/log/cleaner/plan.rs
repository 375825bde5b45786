//! Decides whether a log needs compacting, and which of its segments a pass may touch.

use crate::config::LogConfig;
use crate::log::state::{SegmentEntry, State, size_of_all};
use crate::segment::MAX_RELATIVE;

/// The oldest segments, as far as they are rolled, stable and past `min.compaction.lag.ms`.
pub(super) struct Cleanable<'a> {
    /// No two of their records have the same key.
    pub(super) clean: &'a [SegmentEntry],
    pub(super) dirty: &'a [SegmentEntry],
}

impl State {
    pub(super) fn cleanable(&self, now_ms: i64) -> Cleanable<'_> {
        let segments = self.segments_from(self.offsets.log_start);
        let lag_ms = self.config.min_compaction_lag_ms;
        let is_cleanable = |entry: &&SegmentEntry| {
            let is_recent = lag_ms > 0 && now_ms.saturating_sub(entry.newest_ms()) < lag_ms;
            let is_stable = entry.summary.next_offset <= self.offsets.last_stable;
            self.config.compact && is_stable && !is_recent && !self.is_active(entry)
        };
        let segments = &segments[..segments.iter().take_while(is_cleanable).count()];
        let clean = segments.partition_point(|it| it.summary.next_offset <= self.clean_offset);
        let (clean, dirty) = segments.split_at(clean);
        Cleanable { clean, dirty }
    }

    /// Whether the active segment must roll, to be compacted within `max.compaction.lag.ms`.
    pub(super) fn is_active_overdue(&self, now_ms: i64) -> bool {
        let active = self.segments_from(self.offsets.log_start).last();
        active.is_some_and(|active| self.is_overdue(active, now_ms))
    }

    fn is_overdue(&self, entry: &SegmentEntry, now_ms: i64) -> bool {
        self.config.compact
            && entry.summary.size > 0
            && now_ms.saturating_sub(entry.oldest_ms()) > self.config.max_compaction_lag_ms
    }

    pub(super) fn compaction_priority(&self, now_ms: i64) -> Option<f64> {
        if !self.config.compact {
            return None;
        }
        let Cleanable { clean, dirty } = self.cleanable(now_ms);
        let dirty_bytes = size_of_all(dirty);
        let ratio = dirty_bytes as f64 / (size_of_all(clean) + dirty_bytes).max(1) as f64;
        // The latest horizon, so that an idle log is read once more, not once for each horizon.
        let horizon_ms = clean.iter().filter_map(|entry| self.open_horizon_ms(entry)).max();
        let is_due = ratio > self.config.min_cleanable_dirty_ratio
            || horizon_ms.is_some_and(|horizon_ms| horizon_ms <= now_ms)
            || dirty.iter().any(|entry| self.is_overdue(entry, now_ms))
            || self.is_active_overdue(now_ms);
        is_due.then_some(ratio)
    }
}

/// How many of the segments, from the first, would make one segment even if no record went.
pub(super) fn mergeable(segments: &[SegmentEntry], config: &LogConfig) -> usize {
    let Some(first) = segments.first() else { return 0 };
    let (mut bytes, mut index_bytes) = (0, 0);
    let fits = |entry: &&SegmentEntry| {
        bytes += u64::from(entry.summary.size);
        index_bytes += entry.index_file_bytes();
        // Half of what can be addressed, since batches that are rewritten may grow.
        bytes <= config.segment_bytes.min(u64::from(MAX_RELATIVE / 2) + 1)
            && index_bytes <= config.segment_index_bytes
            // A segment expires with its newest record, so merging must not keep old ones young.
            && (!config.delete || entry.newest_ms().saturating_sub(first.newest_ms()) <= config.segment_ms)
            && entry.summary.next_offset - first.summary.base_offset <= i64::from(MAX_RELATIVE)
    };
    segments.iter().take_while(fits).count().max(1)
}
