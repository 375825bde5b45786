//! Finds records by time. A search covers the whole log, so its caller must hide a result at or
//! above the offset that the client may read.

use std::sync::Arc;

use super::Log;
use crate::batch::first_record_since;
use crate::error::Result;
use crate::segment::{ScanError, Scanner};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TimestampedOffset {
    pub offset: i64,
    pub timestamp_ms: i64,
    /// The epoch in which the record was written.
    pub leader_epoch: i32,
}

impl Log {
    /// The first record whose timestamp is at or after the given one.
    pub fn offset_for_timestamp(&self, timestamp_ms: i64) -> Result<Option<TimestampedOffset>> {
        let state = self.live_state()?;
        let mut segments = state.segments.iter();
        let Some(entry) = segments.find(|entry| entry.summary.max_timestamp_ms >= timestamp_ms)
        else {
            return Ok(None);
        };
        let (segment, summary) = (Arc::clone(&entry.segment), entry.summary);
        drop(state);

        let start = self.look_up(&segment, &summary, |index| {
            index.before_time(summary.base_offset, timestamp_ms)
        })?;
        let file = segment.file(&self.disk)?;
        search(Scanner::new(&*file, start, summary.size), timestamp_ms)
            .map_err(|error| self.stop_at(&segment, error))
    }

    /// The first record with the largest timestamp (KIP-734).
    pub fn offset_of_max_timestamp(&self) -> Result<Option<TimestampedOffset>> {
        let state = self.live_state()?;
        let max_ms = state.segments.iter().map(|entry| entry.summary.max_timestamp_ms).max();
        drop(state);
        max_ms.map_or(Ok(None), |max_ms| self.offset_for_timestamp(max_ms))
    }
}

fn search(mut scanner: Scanner<'_>, since_ms: i64) -> Result<Option<TimestampedOffset>, ScanError> {
    // Every batch passed is checked, since a damaged timestamp could hide the record.
    while let Some((position, header)) = scanner.next_checked()? {
        if header.max_timestamp_ms() < since_ms {
            continue;
        }
        let found = first_record_since(&header, scanner.body(position, &header)?, since_ms)
            .map_err(|_| ScanError::malformed(position))?;
        if let Some((offset, timestamp_ms)) = found {
            let leader_epoch = header.leader_epoch();
            return Ok(Some(TimestampedOffset { offset, timestamp_ms, leader_epoch }));
        }
    }
    Ok(None)
}
