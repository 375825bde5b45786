//! Sends a segment's pages to the disk at the pace at which they were written. Left alone, the
//! kernel gathers half a minute's worth, and the stall of writing those shows in every request.

use std::collections::VecDeque;
use std::ops::Range;

use crate::segment::Summary;

/// Only whole steps are written, because an append to a page under write-back may have to wait.
pub const WRITE_BACK_STEP_BYTES: u64 = 8 << 20;
/// Writing to the disk takes a third of a busy broker's time, so a burst is let into memory first.
pub const WRITE_BACK_DELAY_MS: u64 = 3000;

#[derive(Default)]
pub(super) struct WriteBack {
    base_offset: i64,
    started_until: u64,
    /// Where each waiting step ends, and since when it waits.
    steps: VecDeque<(u64, u64)>,
}

impl WriteBack {
    /// Call it whenever the active segment has grown by a step. Gives what is to be written now.
    pub(super) fn advance(&mut self, active: &Summary, now_ms: u64) -> Option<Range<u64>> {
        let end = u64::from(active.size) / WRITE_BACK_STEP_BYTES * WRITE_BACK_STEP_BYTES;
        let known_end = self.steps.back().map_or(self.started_until, |step| step.0);
        // A roll syncs the segment before, and a truncation what it leaves.
        if active.base_offset != self.base_offset || end < known_end {
            *self = Self { base_offset: active.base_offset, ..Self::default() };
            return self.advance(active, now_ms);
        }
        if end > known_end {
            self.steps.push_back((end, now_ms));
        }
        let due = self.steps.partition_point(|step| step.1 + WRITE_BACK_DELAY_MS <= now_ms);
        let (until, _) = self.steps.drain(..due).next_back()?;
        Some(std::mem::replace(&mut self.started_until, until)..until)
    }
}
