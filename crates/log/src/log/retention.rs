//! Moves the log start, and deletes the segments that it has passed.
//!
//! The start is durable before any file goes, so recovery knows which segments may be missing.

use super::maintain::Maintainer;
use super::state::{SegmentEntry, State, size_of_all};
use super::{Log, Offsets};
use crate::disk::Attempt;
use crate::error::{LogError, Result, unless_disk_full};
use crate::segment::Summary;

impl State {
    /// The oldest segments, as far as they lie below the log start or beyond a retention limit.
    /// The active one may be among them.
    fn deletable(&self, now_ms: i64) -> &[SegmentEntry] {
        let (config, offsets) = (&self.config, &self.offsets);
        let mut excess_bytes = match u64::try_from(config.retention_bytes) {
            Ok(limit) if config.delete => size_of_all(&self.segments).saturating_sub(limit),
            _ => 0,
        };
        let is_deletable = |entry: &&SegmentEntry| {
            let (size, end) = (u64::from(entry.summary.size), entry.summary.next_offset);
            let is_passed = end <= offsets.log_start && !self.is_active(entry);
            let is_excess = size <= excess_bytes;
            let is_expired = config.delete
                && (0..now_ms.saturating_sub(entry.newest_ms())).contains(&config.retention_ms);
            excess_bytes = excess_bytes.saturating_sub(size);
            size > 0 && end <= offsets.high_watermark && (is_passed || is_excess || is_expired)
        };
        &self.segments[..self.segments.iter().take_while(is_deletable).count()]
    }

    /// Whether the clock has skipped `segment.ms` since the active segment began. No client's
    /// timestamp will show that, so no append would roll it.
    fn has_skipped_roll(&self, skipped_ms: i64) -> bool {
        self.segments.last().is_some_and(|active| {
            active.summary.size > 0 && skipped_ms - active.skipped.first_ms > self.config.segment_ms
        })
    }
}

impl Log {
    /// Raises the log start, durably. An offset below the present start changes nothing. The
    /// segments that it passes are left to `enforce_retention`.
    pub fn delete_records(&self, leader_epoch: i32, offset: i64) -> Result<Offsets> {
        let mut maintainer = self.maintainer.lock();
        let state = self.live_state()?;
        state.check_epoch(leader_epoch)?;
        let Offsets { log_start, high_watermark, .. } = state.offsets;
        drop(state);
        if !(0..=high_watermark).contains(&offset) {
            return Err(LogError::OffsetOutOfRange { offset, log_start, log_end: high_watermark });
        }
        if offset > log_start {
            self.disk.with_reserve(|attempt| self.raise_start(&mut maintainer, offset, attempt))?;
        }
        Ok(self.offsets())
    }

    /// After an unclean stop, makes durable a log start that a killed process may just have raised.
    pub(crate) fn settle_start(&mut self) -> Result<()> {
        if self.maintainer.get_mut().marks.log_start.offset() > 0 {
            self.disk.sync_dir(&self.dir)?;
        }
        Ok(())
    }

    /// Whether `enforce_retention` has a segment to delete or to roll. Does not block.
    pub fn is_retention_due(&self) -> bool {
        let (now_ms, skipped_ms) = (self.disk.clock.wall_ms(), self.disk.clock.skipped_ms());
        self.live_state().is_ok_and(|state| {
            !state.deletable(now_ms).is_empty() || state.has_skipped_roll(skipped_ms)
        })
    }

    /// Deletes the segments that are too old, too many or below the log start, as far as the high
    /// watermark. It works on a full disk, and what readers hold stays readable.
    pub fn enforce_retention(&self) -> Result<Offsets> {
        let mut maintainer = self.maintainer.lock();
        self.disk.with_reserve(|attempt| self.delete_segments(&mut maintainer, attempt))?;
        Ok(self.offsets())
    }

    fn delete_segments(&self, maintainer: &mut Maintainer, attempt: Attempt) -> Result<()> {
        let (now_ms, skipped_ms) = (self.disk.clock.wall_ms(), self.disk.clock.skipped_ms());
        self.roll_if(now_ms, |state| {
            state.deletable(now_ms).len() == state.segments.len()
                || state.has_skipped_roll(skipped_ms)
        })?;
        let state = self.live_state()?;
        let last = state.deletable(now_ms).iter().rfind(|entry| !state.is_active(entry));
        let Some(end) = last.map(|entry| entry.summary.next_offset) else { return Ok(()) };
        drop(state);

        self.raise_start(maintainer, end, attempt)?;
        let mut state = self.state.lock();
        let count = state.segments.partition_point(|entry| entry.summary.base_offset < end);
        let deleted = state.replace_segments(0..count, None);
        // The epoch of the last record stays, as it fences older leaders after a restart.
        state.epochs.forget_below(end - 1);
        drop(state);
        deleted.iter().try_for_each(|entry| entry.segment.remove_files(&self.disk))?;
        unless_disk_full(self.checkpoint_from(maintainer, end))
    }

    fn raise_start(
        &self,
        maintainer: &mut Maintainer,
        offset: i64,
        attempt: Attempt,
    ) -> Result<()> {
        let saved = self.checkpoint_from(maintainer, offset);
        // Making room matters more than what a crash would then cost: the producers' state.
        if attempt == Attempt::Last { unless_disk_full(saved) } else { saved }?;
        // After a power cut, the log must not end below its start.
        self.sync_to_end(&mut self.syncer.lock())?;
        maintainer.marks.log_start.raise(&self.disk, &self.dir, offset)?;
        let mut state = self.state.lock();
        state.offsets.log_start = state.offsets.log_start.max(offset);
        state.renew_last_stable();
        Ok(())
    }

    /// Sees to it that recovery needs no segment that ends at or below an offset.
    fn checkpoint_from(&self, maintainer: &mut Maintainer, offset: i64) -> Result<()> {
        let state = self.state.lock();
        let holds_offset = state.segments.iter().rfind(|it| it.summary.base_offset <= offset);
        let first_needed = holds_offset.map_or(0, |entry| entry.summary.base_offset);
        drop(state);
        let is_past =
            |active: Summary| active.base_offset >= first_needed && active.next_offset >= offset;
        if !maintainer.checkpointed.is_some_and(is_past) {
            self.checkpoint(maintainer)?;
        }
        Ok(())
    }
}
