//! Which bytes of a segment may be served without a look at them.

use std::ops::Range;

/// How long bytes that were written or checked are taken to be as they were. By then they may have
/// left the page cache, and come back from a disk that has changed them.
const TRUSTED_MS: u64 = 10 * 60 * 1000;

pub(crate) struct Trust {
    /// The bytes before this position were neither written nor scanned since `since_ms`.
    old_bytes: u32,
    /// The stretch of old bytes that readers have last checked.
    checked: Range<u32>,
    /// Unknown until the file is first opened.
    since_ms: Option<u64>,
}

impl Trust {
    pub(super) fn from(old_bytes: u32) -> Self {
        Self { old_bytes, checked: 0..0, since_ms: None }
    }

    pub(super) fn old_bytes(&self) -> u32 {
        self.old_bytes
    }

    pub(super) fn cut_at(&self, size: u32) -> Self {
        Self { since_ms: self.since_ms, ..Self::from(self.old_bytes.min(size)) }
    }

    pub(super) fn start(&mut self, now_ms: u64) {
        self.since_ms.get_or_insert(now_ms);
    }

    /// The position up to which the batches of a range must be checked before they are served.
    pub(crate) fn unchecked_end(
        &mut self,
        range: &Range<u32>,
        size: u32,
        now_ms: u64,
    ) -> Option<u32> {
        if self.since_ms.is_some_and(|since_ms| now_ms >= since_ms + TRUSTED_MS) {
            *self = Self { since_ms: Some(now_ms), ..Self::from(size) };
        }
        let end = range.end.min(self.old_bytes);
        let is_checked = self.checked.start <= range.start && end <= self.checked.end;
        (range.start < end && !is_checked).then_some(end)
    }

    pub(crate) fn note_checked(&mut self, range: Range<u32>) {
        let checked = &self.checked;
        self.checked = match range.start <= checked.end && checked.start <= range.end {
            true => checked.start.min(range.start)..checked.end.max(range.end),
            false => range,
        };
    }
}
