//! What one pass keeps of each batch.

use std::cell::Cell;

use super::key_map::KeyMap;
use crate::batch::{Header, KeyedRecord, Selection};
use crate::config::LogConfig;
use crate::error::Result;

pub(super) struct Rules {
    pub(super) config: LogConfig,
    pub(super) now_ms: i64,
    pub(super) log_start: i64,
    /// The records from it on have not been cleaned here before.
    pub(super) dirty_offset: i64,
    /// Only tombstones below it may go.
    pub(super) tombstone_limit: i64,
    pub(super) latest_offsets: KeyMap,
    /// The map knows the dirty records below this offset. Those from it on stay as they are.
    pub(super) map_end: i64,
    /// The base offsets, in order, of the batches that live producers may still resend.
    pub(super) resendable: Vec<i64>,
    /// Whether the pass has come upon a record to remove.
    pub(super) has_removed: Cell<bool>,
}

pub(super) enum Verdict {
    Keep,
    Drop,
    Rewrite { selection: Selection, delete_horizon_ms: Option<i64> },
}

impl Rules {
    /// `end_offset` is that of the segment being written. Its last batch stays, if only as a
    /// header, so that segments adjoin and a consumer can reach the log end.
    pub(super) fn judge(&self, header: &Header, body: &[u8], end_offset: i64) -> Result<Verdict> {
        if header.base_offset() >= self.map_end {
            return Ok(Verdict::Keep);
        }
        let old_horizon_ms = header.delete_horizon_ms();
        let is_past_horizon = old_horizon_ms.is_some_and(|horizon_ms| horizon_ms <= self.now_ms);
        let selection = Selection::of(header, body, |record| self.keeps(record, is_past_horizon))?;
        self.has_removed.set(self.has_removed.get() || !selection.is_whole());
        let is_header_needed = || {
            header.last_offset() + 1 == end_offset
                || self.resendable.binary_search(&header.base_offset()).is_ok()
        };
        if selection.is_empty() && !is_header_needed() {
            return Ok(Verdict::Drop);
        }
        // A tombstone's clock starts only once the values before it are gone (KIP-534).
        let may_start_clock =
            header.last_offset() < self.map_end && selection.has_room_for_horizon();
        let new_horizon_ms = self.now_ms.saturating_add(self.config.delete_retention_ms);
        // A horizon that came from a leader says nothing of when they went here.
        let restarts_clock = header.last_offset() >= self.dirty_offset && self.has_removed.get();
        let delete_horizon_ms = may_start_clock
            .then_some(new_horizon_ms)
            .filter(|_| restarts_clock || old_horizon_ms.is_none())
            .or(old_horizon_ms)
            .filter(|_| selection.has_tombstone());
        if selection.is_whole() && delete_horizon_ms == old_horizon_ms {
            return Ok(Verdict::Keep);
        }
        Ok(Verdict::Rewrite { selection, delete_horizon_ms })
    }

    fn keeps(&self, record: &KeyedRecord<'_>, is_past_horizon: bool) -> bool {
        if record.offset >= self.map_end {
            return true;
        }
        // Records from before the topic was compacted may have no key. Kafka drops them too.
        let Some(key) = record.key else { return false };
        let is_expired =
            record.is_tombstone && is_past_horizon && record.offset < self.tombstone_limit;
        let is_deleted = record.offset < self.log_start || is_expired;
        !is_deleted && self.latest_offsets.get(key).is_none_or(|latest| latest <= record.offset)
    }
}
