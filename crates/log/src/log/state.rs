use std::ops::Range;
use std::sync::Arc;

use super::cleaner::Tombstones;
use super::role::Role;
use super::slice::Cuts;
use super::tail::Tail;
use super::{NO_EPOCH, Offsets};
use crate::batch::{Header, Marker};
use crate::config::LogConfig;
use crate::epochs::LeaderEpochs;
use crate::error::{LogError, Result};
use crate::segment::{Aborted, Index, IndexStamp, Segment, Summary};
use crate::transactions::Transactions;

/// What readers see of a log. It changes only after the write that it describes has succeeded.
pub(super) struct State {
    pub(super) config: LogConfig,
    pub(super) offsets: Offsets,
    pub(super) role: Role,
    /// The epoch in which this broker has that role.
    pub(super) leader_epoch: Option<i32>,
    pub(super) epochs: LeaderEpochs,
    /// Its open transactions change only under the append lock.
    pub(super) transactions: Transactions,
    /// In offset order; the last is the active one. There is none before the first append.
    /// Each starts at the offset at which the one before it ends.
    pub(super) segments: Vec<SegmentEntry>,
    /// Below it, compaction has left no two records with the same key.
    pub(super) clean_offset: i64,
    pub(super) tombstones: Tombstones,
    pub(super) cuts: Cuts,
    pub(super) tail: Tail,
    pub(super) maintenance: Maintenance,
    pub(super) stopped_by: Option<LogError>,
}

#[derive(Clone)]
pub(super) struct SegmentEntry {
    pub(super) segment: Arc<Segment>,
    pub(super) summary: Summary,
    pub(super) index: IndexPlace,
    /// The broker's time at the last append, which stands in where records have no timestamps.
    pub(super) written_ms: i64,
    pub(super) skipped: Skipped,
}

/// `Clock::skipped_ms` at a segment's first and last append. A client's clock skips nothing, so its
/// timestamps are behind by this much. Outside tests both are 0.
#[derive(Clone, Copy, Default)]
pub(super) struct Skipped {
    pub(super) first_ms: i64,
    pub(super) last_ms: i64,
}

#[derive(Clone)]
pub(super) enum IndexPlace {
    /// The active segment's index, and a rolled one's until it has been saved.
    Memory(Arc<Index>),
    Disk(IndexStamp),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Maintenance {
    Done,
    Needed,
    /// An append has told its caller, and `maintain` has not started yet.
    Requested,
}

impl SegmentEntry {
    pub(super) fn empty(segment: Arc<Segment>, base_offset: i64) -> Self {
        let index = IndexPlace::Memory(Arc::default());
        let (summary, skipped) = (Summary::empty(base_offset), Skipped::default());
        Self { segment, summary, index, written_ms: 0, skipped }
    }

    /// Call it before `extend`.
    pub(super) fn note_skipped(&mut self, skipped_ms: i64) {
        self.skipped.last_ms = skipped_ms;
        if self.summary.size == 0 {
            self.skipped.first_ms = skipped_ms;
        }
    }

    /// Accounts for a batch at the end of the active segment.
    pub(super) fn extend(
        &mut self,
        header: &Header,
        aborted: Option<Aborted>,
        interval_bytes: u32,
        now_ms: i64,
    ) {
        let IndexPlace::Memory(index) = &mut self.index else {
            unreachable!("the active segment's index is in memory")
        };
        self.summary.extend(header, index, interval_bytes);
        if let Some(aborted) = aborted {
            Arc::make_mut(index).add_aborted(aborted);
        }
        self.written_ms = now_ms;
    }

    /// Where the earliest transaction begins that a marker in this segment aborts.
    pub(super) fn first_aborted_offset(&self) -> Option<i64> {
        match &self.index {
            IndexPlace::Memory(index) => index.first_aborted_offset(),
            IndexPlace::Disk(stamp) => stamp.first_aborted_offset,
        }
    }

    pub(super) fn oldest_ms(&self) -> i64 {
        self.on_own_clock(self.summary.first_timestamp_ms, self.skipped.first_ms)
    }

    pub(super) fn newest_ms(&self) -> i64 {
        self.on_own_clock(self.summary.max_timestamp_ms, self.skipped.last_ms)
    }

    /// What the broker has stamped is not behind, so nothing is moved beyond the last append.
    fn on_own_clock(&self, timestamp_ms: i64, skipped_ms: i64) -> i64 {
        match timestamp_ms {
            0.. => timestamp_ms.saturating_add(skipped_ms).min(self.written_ms).max(timestamp_ms),
            _ => self.written_ms,
        }
    }

    pub(super) fn index_file_bytes(&self) -> u64 {
        match &self.index {
            IndexPlace::Memory(index) => index.stamp().file_bytes(),
            IndexPlace::Disk(stamp) => stamp.file_bytes(),
        }
    }
}

pub(super) fn size_of_all(segments: &[SegmentEntry]) -> u64 {
    segments.iter().map(|entry| u64::from(entry.summary.size)).sum()
}

impl State {
    pub(super) fn new(config: LogConfig) -> Self {
        Self {
            config,
            offsets: Offsets::between(0, 0),
            role: Role::Follower,
            leader_epoch: None,
            epochs: LeaderEpochs::default(),
            transactions: Transactions::default(),
            segments: Vec::new(),
            clean_offset: 0,
            tombstones: Tombstones::default(),
            cuts: Cuts::default(),
            tail: Tail::default(),
            maintenance: Maintenance::Done,
            stopped_by: None,
        }
    }

    /// Accounts for a batch that has been written at the end of the active segment.
    pub(super) fn extend(&mut self, header: &Header, marker: Option<Marker>, now_ms: i64) {
        let active = self.segments.last_mut().expect("the batch went to the active segment");
        let Summary { size: position, next_offset, .. } = active.summary;
        let aborted = self.transactions.record(header, marker, now_ms);
        active.extend(header, aborted, self.config.index_interval_bytes, now_ms);
        // What compaction has thinned out takes a scan to serve.
        if header.base_offset() != next_offset || header.is_sparse() {
            self.tail.clear();
        } else {
            self.tail.push(header.base_offset(), position, now_ms);
        }
        // From the start of a gap: a replica that has other records there must not keep them.
        self.epochs.assign(header.leader_epoch(), next_offset);
        self.offsets.log_end = header.last_offset() + 1;
        self.offsets.last_epoch = header.leader_epoch();
        if header.is_transactional() {
            self.renew_last_stable();
        }
    }

    pub(super) fn raise_high_watermark(&mut self, offset: i64) {
        let offsets = &mut self.offsets;
        offsets.high_watermark = offsets.high_watermark.max(offset.min(offsets.log_end));
        self.renew_last_stable();
    }

    /// After the transactions, the high watermark or the log start have changed.
    pub(super) fn renew_last_stable(&mut self) {
        let offsets = &mut self.offsets;
        offsets.first_unstable = self.transactions.settle(offsets.high_watermark);
        // A transaction stays open when its first records are deleted.
        let first_unstable =
            offsets.first_unstable.map_or(i64::MAX, |it| it.max(offsets.log_start));
        offsets.last_stable = offsets.high_watermark.min(first_unstable);
    }

    /// Forgets all that it knows of the offsets from one on, once their batches are gone. The
    /// transactions must have been taken back.
    pub(super) fn end_at(&mut self, offset: i64) {
        self.epochs.forget_from(offset);
        let Offsets { log_start, high_watermark, synced, .. } = self.offsets;
        self.offsets = Offsets {
            log_start: log_start.min(offset),
            log_end: offset,
            high_watermark: high_watermark.min(offset),
            synced: synced.min(offset),
            last_epoch: self.epochs.latest().unwrap_or(NO_EPOCH),
            ..self.offsets
        };
        self.renew_last_stable();
        self.clean_offset = self.clean_offset.min(offset);
        self.tombstones.forget_sweep();
        self.tail.clear();
    }

    /// For a log without segments.
    pub(super) fn start_at(&mut self, offset: i64) {
        self.transactions = Transactions::default();
        self.end_at(0);
        self.offsets = Offsets::between(offset, offset);
    }

    pub(super) fn check_in_range(&self, offset: i64) -> Result<()> {
        let Offsets { log_start, log_end, .. } = self.offsets;
        if !(log_start..=log_end).contains(&offset) {
            return Err(LogError::OffsetOutOfRange { offset, log_start, log_end });
        }
        Ok(())
    }

    /// The segments that hold this offset or later ones.
    pub(super) fn segments_from(&self, offset: i64) -> &[SegmentEntry] {
        let passed = self.segments.partition_point(|entry| entry.summary.next_offset <= offset);
        &self.segments[passed..]
    }

    pub(super) fn is_active(&self, entry: &SegmentEntry) -> bool {
        self.segments.last().is_some_and(|active| Arc::ptr_eq(&active.segment, &entry.segment))
    }

    /// Retires segments. The caller drops them outside the lock, since closing a file may block.
    #[must_use]
    pub(super) fn replace_segments(
        &mut self,
        place: Range<usize>,
        replacement: Option<SegmentEntry>,
    ) -> Vec<SegmentEntry> {
        self.segments.splice(place, replacement).inspect(|entry| entry.segment.retire()).collect()
    }

    /// A segment's entry, if the log still has it.
    pub(super) fn entry_of(
        &mut self,
        segment: &Arc<Segment>,
        base_offset: i64,
    ) -> Option<&mut SegmentEntry> {
        let at = self.segments.partition_point(|entry| entry.summary.base_offset < base_offset);
        self.segments.get_mut(at).filter(|entry| Arc::ptr_eq(&entry.segment, segment))
    }

    pub(super) fn need_maintenance(&mut self) {
        if self.maintenance == Maintenance::Done {
            self.maintenance = Maintenance::Needed;
        }
    }
}
