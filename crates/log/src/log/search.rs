//! Finds records by time. A search covers the log from its start to its end, so its caller must
//! hide a result at or above the offset that the client may read.

use std::cmp::Reverse;
use std::sync::Arc;

use super::Log;
use crate::batch::{first_record_since, max_timestamp_from};
use crate::error::Result;
use crate::segment::{Index, ScanError, Scanner};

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
        let mut from_offset = 0;
        loop {
            let state = self.live_state()?;
            from_offset = from_offset.max(state.offsets.log_start);
            let mut segments = state.segments_from(from_offset).iter();
            let Some(entry) = segments.find(|it| it.summary.max_timestamp_ms >= timestamp_ms)
            else {
                return Ok(None);
            };
            let (segment, summary) = (Arc::clone(&entry.segment), entry.summary);
            drop(state);

            let start = |index: &Index| {
                let by_offset = index.before_offset(summary.base_offset, from_offset);
                index.before_time(summary.base_offset, timestamp_ms).or_later(by_offset)
            };
            let find = |scanner: Scanner<'_>| search(scanner, from_offset, timestamp_ms);
            match self.scan(&segment, &summary, start, find)? {
                Some(Some(found)) => return Ok(Some(found)),
                // The record that had the segment's timestamp is deleted.
                Some(None) => from_offset = summary.next_offset,
                None => {}
            }
        }
    }

    /// The first record with the largest timestamp (KIP-734).
    pub fn offset_of_max_timestamp(&self) -> Result<Option<TimestampedOffset>> {
        let state = self.live_state()?;
        let segments = state.segments_from(state.offsets.log_start).iter();
        let max_ms = segments.map(|entry| entry.summary.max_timestamp_ms).max();
        drop(state);
        let find = |max_ms: Option<_>| max_ms.map_or(Ok(None), |ms| self.offset_for_timestamp(ms));
        match find(max_ms)? {
            None => find(self.scan_for_max_timestamp()?),
            found => Ok(found),
        }
    }

    /// The largest timestamp of the records that are left, which segments' summaries only bound.
    fn scan_for_max_timestamp(&self) -> Result<Option<i64>> {
        'anew: loop {
            let state = self.live_state()?;
            let log_start = state.offsets.log_start;
            let segments = state.segments_from(log_start).iter();
            let mut segments: Vec<_> =
                segments.map(|it| (it.segment.clone(), it.summary)).collect();
            drop(state);

            segments.sort_unstable_by_key(|(_, summary)| Reverse(summary.max_timestamp_ms));
            let mut max_ms = None;
            for (segment, summary) in segments {
                if max_ms >= Some(summary.max_timestamp_ms) {
                    break;
                }
                let start = |index: &Index| index.before_offset(summary.base_offset, log_start);
                match self.scan(&segment, &summary, start, |it| max_timestamp(it, log_start))? {
                    Some(found_ms) => max_ms = max_ms.max(found_ms),
                    None => continue 'anew,
                }
            }
            return Ok(max_ms);
        }
    }
}

fn search(
    mut scanner: Scanner<'_>,
    from_offset: i64,
    since_ms: i64,
) -> Result<Option<TimestampedOffset>, ScanError> {
    // Every batch passed is checked, since a damaged timestamp could hide the record.
    while let Some((position, header)) = scanner.next_checked()? {
        if header.max_timestamp_ms() < since_ms || header.last_offset() < from_offset {
            continue;
        }
        let body = scanner.body(position, &header)?;
        let found = first_record_since(&header, body, from_offset, since_ms)
            .map_err(|_| ScanError::malformed(position))?;
        if let Some((offset, timestamp_ms)) = found {
            let leader_epoch = header.leader_epoch();
            return Ok(Some(TimestampedOffset { offset, timestamp_ms, leader_epoch }));
        }
    }
    Ok(None)
}

fn max_timestamp(mut scanner: Scanner<'_>, from_offset: i64) -> Result<Option<i64>, ScanError> {
    let mut max_ms = None;
    while let Some((position, header)) = scanner.next_checked()? {
        let found_ms = max_timestamp_from(&header, scanner.body(position, &header)?, from_offset);
        max_ms = max_ms.max(found_ms.map_err(|_| ScanError::malformed(position))?);
    }
    Ok(max_ms)
}
