//! The latest batches of the active segment. They were written so recently that they are in the
//! page cache, and their positions are known without reading, so they can be served at once.

use std::collections::VecDeque;
use std::ops::Range;

const MAX_BATCHES: usize = 256;
const MAX_BYTES: u32 = 32 << 20;
/// A third of the time for which Linux leaves a page dirty, and so cannot drop it.
const MAX_AGE_MS: u32 = 10_000;

#[derive(Default)]
pub(super) struct Tail(VecDeque<Written>);

struct Written {
    base_offset: i64,
    position: u32,
    /// The low bits of the wall clock.
    at_ms: u32,
}

impl Written {
    fn is_recent(&self, segment_size: u32, now_ms: i64) -> bool {
        // A batch may be stamped by another thread just after `now_ms` was read.
        let age_ms = ((now_ms as u32).wrapping_sub(self.at_ms) as i32).unsigned_abs();
        age_ms <= MAX_AGE_MS && segment_size - self.position <= MAX_BYTES
    }
}

impl Tail {
    pub(super) fn push(&mut self, base_offset: i64, position: u32, now_ms: i64) {
        while self.0.len() >= MAX_BATCHES
            || self.0.front().is_some_and(|oldest| !oldest.is_recent(position, now_ms))
        {
            self.0.pop_front();
        }
        self.0.push_back(Written { base_offset, position, at_ms: now_ms as u32 });
    }

    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    /// The bytes of the batch that holds an offset below the log end, if that batch is recent.
    pub(super) fn find(&self, offset: i64, segment_size: u32, now_ms: i64) -> Option<Range<u32>> {
        let next = self.0.partition_point(|batch| batch.base_offset <= offset);
        let batch = self.0.get(next.checked_sub(1)?)?;
        let end = self.0.get(next).map_or(segment_size, |next| next.position);
        batch.is_recent(segment_size, now_ms).then_some(batch.position..end)
    }
}
