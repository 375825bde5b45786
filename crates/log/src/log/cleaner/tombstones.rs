//! Which tombstones and markers may go. A replica that still has an older value, or a part of the
//! transaction, needs them however long it has been away, so a horizon that has passed is not enough.

use crate::log::Log;
use crate::log::state::{SegmentEntry, State};

pub(in crate::log) struct Tombstones {
    /// Every replica has cleaned the offsets below it.
    limit: i64,
    swept: Option<Sweep>,
}

/// The last whole pass took those below an offset whose horizon had come by its time.
#[derive(Clone, Copy)]
pub(super) struct Sweep {
    pub(super) offset: i64,
    pub(super) at_ms: i64,
    /// It left a marker because another replica had cleaned less.
    pub(super) has_held_marker: bool,
}

impl Default for Tombstones {
    fn default() -> Self {
        Self { limit: i64::MAX, swept: None }
    }
}

impl Tombstones {
    pub(super) fn note_sweep(&mut self, sweep: Sweep) {
        self.swept = Some(sweep);
    }

    pub(in crate::log) fn forget_sweep(&mut self) {
        self.swept = None;
    }
}

impl State {
    pub(super) fn cleaned_offset(&self) -> i64 {
        self.clean_offset.max(self.offsets.log_start)
    }

    /// A follower may get a tombstone with the leader's horizon before it has cleaned that far.
    pub(super) fn tombstone_limit(&self) -> i64 {
        self.tombstones.limit.min(self.cleaned_offset())
    }

    /// A replica that has cleaned past a marker, but less far than this one, may still have committed
    /// records that later ones have replaced here. A new replica that copies them from it, and
    /// goes on from this log, needs their marker: without it the transaction stays open for ever.
    pub(super) fn is_ahead_of_replicas(&self) -> bool {
        self.tombstones.limit < self.cleaned_offset()
    }

    /// The segment's latest horizon, unless a pass could take no more from it than the last did.
    pub(super) fn open_horizon_ms(
        &self,
        SegmentEntry { summary, .. }: &SegmentEntry,
    ) -> Option<i64> {
        let reach = self.tombstone_limit().min(summary.next_offset);
        summary.delete_horizon_ms.filter(|horizon_ms| {
            let covers = |Sweep { offset, at_ms, has_held_marker }| {
                let is_marker_freed = has_held_marker && !self.is_ahead_of_replicas();
                offset >= reach && at_ms >= *horizon_ms && !is_marker_freed
            };
            reach > summary.base_offset && !self.tombstones.swept.is_some_and(covers)
        })
    }
}

impl Log {
    /// No record below it is superseded by another below it. Does not block.
    pub fn cleaned_offset(&self) -> i64 {
        self.state.lock().cleaned_offset()
    }

    /// From the next pass on, only tombstones and markers below the offset may go. Does not block.
    pub fn set_tombstone_limit(&self, offset: i64) {
        self.state.lock().tombstones.limit = offset;
    }
}
