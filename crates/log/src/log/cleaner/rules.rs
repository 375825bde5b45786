//! What one pass keeps of each batch.

use std::cell::Cell;

use super::key_map::KeyMap;
use super::transactions::Unended;
use crate::batch::{Header, KeyedRecord, Selection};
use crate::config::LogConfig;
use crate::error::Result;
use crate::segment::Aborted;

pub(super) struct Batch<'a> {
    pub(super) header: &'a Header,
    pub(super) body: &'a [u8],
    /// The aborted transaction that it is part of, or that it ends.
    pub(super) aborted: Option<Aborted>,
}

pub(super) struct Rules {
    pub(super) config: LogConfig,
    pub(super) now_ms: i64,
    pub(super) log_start: i64,
    /// The records from it on have not been cleaned here before.
    pub(super) dirty_offset: i64,
    /// Only tombstones and markers below it may go.
    pub(super) tombstone_limit: i64,
    pub(super) latest_offsets: KeyMap,
    /// The map knows the dirty records below this offset. Those from it on stay as they are.
    pub(super) map_end: i64,
    /// The base offsets, in order, of the live producers' last batches and markers.
    pub(super) stored_offsets: Vec<i64>,
    /// Whether the pass has come upon a record to remove.
    pub(super) has_removed: Cell<bool>,
    /// As `State::is_ahead_of_replicas` said when the pass began.
    pub(super) is_ahead_of_replicas: bool,
    /// Whether that alone has kept a marker.
    pub(super) has_held_marker: Cell<bool>,
}

pub(super) enum Verdict {
    Keep,
    Drop,
    Rewrite { selection: Selection, delete_horizon_ms: Option<i64> },
}

impl Rules {
    /// `end_offset` is that of the segment being written. Its last batch stays, if only as a
    /// header, so that segments adjoin and a consumer can reach the log end.
    pub(super) fn judge(
        &self,
        batch: &Batch<'_>,
        end_offset: i64,
        unended: &mut Unended,
    ) -> Result<Verdict> {
        let header = batch.header;
        if header.base_offset() >= self.map_end {
            return Ok(Verdict::Keep);
        }
        let (selection, needs_horizon) = if header.is_control() {
            self.select_marker(batch, unended.note_marker(header, self.log_start))?
        } else {
            self.select_records(batch)?
        };
        let is_header_needed = || header.last_offset() + 1 == end_offset || self.is_stored(header);
        if selection.is_empty() && !is_header_needed() {
            return Ok(Verdict::Drop);
        }
        if !header.is_control() {
            unended.note_kept(header);
        }
        let delete_horizon_ms = self.horizon_ms(header, &selection).filter(|_| needs_horizon);
        if selection.is_whole() && delete_horizon_ms == header.delete_horizon_ms() {
            return Ok(Verdict::Keep);
        }
        Ok(Verdict::Rewrite { selection, delete_horizon_ms })
    }

    /// The entry of the aborted index that a marker takes into its new segment. Below `map_end`
    /// it needs none: the records that it aborts are durably gone by then, or go in the same swap.
    pub(super) fn index_entry(&self, batch: &Batch<'_>) -> Option<Aborted> {
        batch.aborted.filter(|it| batch.header.is_control() && it.last_offset >= self.map_end)
    }

    /// Also gives whether there is a tombstone among them.
    fn select_records(&self, batch: &Batch<'_>) -> Result<(Selection, bool)> {
        let is_past_horizon = self.is_past_horizon(batch.header);
        let selection = Selection::of(batch.header, batch.body, |record| {
            batch.aborted.is_none() && self.keeps(record, is_past_horizon)
        })?;
        self.has_removed.set(self.has_removed.get() || !selection.is_whole());
        let has_tombstone = selection.has_tombstone();
        Ok((selection, has_tombstone))
    }

    /// Once its transaction's batches are gone, a marker ages as a tombstone does, which the flag
    /// says. A live producer's last one stays whole, for the coordinator's epoch in its record.
    fn select_marker(&self, batch: &Batch<'_>, has_batches: bool) -> Result<(Selection, bool)> {
        let header = batch.header;
        let is_expired =
            self.is_past_horizon(header) && header.last_offset() < self.tombstone_limit;
        let is_needed = has_batches || !is_expired || self.is_stored(header);
        let is_held = !is_needed && self.is_ahead_of_replicas;
        self.has_held_marker.set(self.has_held_marker.get() || is_held);
        let selection = Selection::of(header, batch.body, |_| is_needed || is_held)?;
        let is_ageing = !has_batches && !selection.is_empty();
        Ok((selection, is_ageing))
    }

    /// The clock starts only once the records before the batch are gone (KIP-534).
    fn horizon_ms(&self, header: &Header, selection: &Selection) -> Option<i64> {
        let old_horizon_ms = header.delete_horizon_ms();
        let may_start_clock =
            header.last_offset() < self.map_end && selection.has_room_for_horizon();
        // A horizon that came from a leader says nothing of when they went here.
        let restarts_clock = header.last_offset() >= self.dirty_offset && self.has_removed.get();
        may_start_clock
            .then_some(self.now_ms.saturating_add(self.config.delete_retention_ms))
            .filter(|_| restarts_clock || old_horizon_ms.is_none())
            .or(old_horizon_ms)
    }

    fn is_past_horizon(&self, header: &Header) -> bool {
        header.delete_horizon_ms().is_some_and(|horizon_ms| horizon_ms <= self.now_ms)
    }

    fn is_stored(&self, header: &Header) -> bool {
        self.stored_offsets.binary_search(&header.base_offset()).is_ok()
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
