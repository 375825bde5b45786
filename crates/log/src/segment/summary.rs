use std::sync::Arc;

use crc_fast::crc32_iscsi;
use serde::{Deserialize, Serialize};

use super::{Index, MAX_RELATIVE, ScanError};
use crate::batch::Header;

/// What the log knows of a segment without opening it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Summary {
    pub(crate) base_offset: i64,
    pub(crate) next_offset: i64,
    pub(crate) size: u32,
    /// The largest timestamp of the first batch, from which the segment's age is counted.
    pub(crate) first_timestamp_ms: i64,
    pub(crate) max_timestamp_ms: i64,
    /// The last offset of the first batch that holds the largest timestamp.
    max_timestamp_offset: i64,
    /// The latest time at which tombstones in it may go.
    pub(crate) delete_horizon_ms: Option<i64>,
    /// A CRC of every gap that compaction has left in its offsets. No batch's CRC covers its base
    /// offset, so where offsets may jump, only this shows a damaged one.
    gaps_crc: Option<u32>,
}

impl Summary {
    pub(crate) fn empty(base_offset: i64) -> Self {
        Self {
            base_offset,
            next_offset: base_offset,
            size: 0,
            first_timestamp_ms: -1,
            max_timestamp_ms: -1,
            max_timestamp_offset: base_offset,
            delete_horizon_ms: None,
            gaps_crc: None,
        }
    }

    /// Whether the indexes can address a batch of this size that ends at this offset.
    pub(crate) fn can_address(&self, size: u32, last_offset: i64) -> bool {
        self.size.saturating_add(size) <= MAX_RELATIVE
            && last_offset - self.base_offset <= i64::from(MAX_RELATIVE)
    }

    pub(crate) fn has_gaps(&self) -> bool {
        self.gaps_crc.is_some()
    }

    /// Accounts for a batch at the end of the segment, and indexes it if an entry is due.
    pub(crate) fn extend(&mut self, header: &Header, index: &mut Arc<Index>, interval_bytes: u32) {
        let position = self.size;
        self.account_for(header);
        if position - index.last_position() > interval_bytes {
            let relative = |offset| (offset - self.base_offset) as u32;
            let index = Arc::make_mut(index);
            index.add_offset(relative(header.last_offset()), position);
            index.add_time(self.max_timestamp_ms, relative(self.max_timestamp_offset));
        }
    }

    pub(crate) fn account_for(&mut self, header: &Header) {
        let (last_offset, timestamp_ms) = (header.last_offset(), header.max_timestamp_ms());
        if self.size == 0 {
            self.first_timestamp_ms = timestamp_ms;
        }
        if timestamp_ms > self.max_timestamp_ms {
            (self.max_timestamp_ms, self.max_timestamp_offset) = (timestamp_ms, last_offset);
        }
        self.delete_horizon_ms = self.delete_horizon_ms.max(header.delete_horizon_ms());
        if header.base_offset() != self.next_offset {
            let so_far = self.gaps_crc.unwrap_or(0).into();
            let gap = [so_far, self.next_offset, header.base_offset()].map(i64::to_be_bytes);
            self.gaps_crc = Some(crc32_iscsi(gap.as_flattened()));
        }
        self.end_with(header);
    }

    /// The summary and the index as they were at the last indexed batch below an offset, but for
    /// that batch's extent, which `end_with` adds. Gaps and horizons cannot be taken out again, so
    /// a segment that has any goes back to its start.
    pub(crate) fn rewound(&self, index: &Index, offset: i64) -> (Self, Index) {
        let is_plain = !self.has_gaps() && self.delete_horizon_ms.is_none();
        let relative_offset = if is_plain { (offset - self.base_offset) as u32 } else { 0 };
        let index = index.rewound(relative_offset).with_aborted_of(index, offset);
        let mut summary = Self { size: index.last_position(), ..Self::empty(self.base_offset) };
        if summary.size > 0 {
            summary.first_timestamp_ms = self.first_timestamp_ms;
        }
        if let Some((timestamp_ms, relative_offset)) = index.last_time() {
            summary.max_timestamp_ms = timestamp_ms;
            summary.max_timestamp_offset += i64::from(relative_offset);
        }
        (summary, index)
    }

    pub(crate) fn end_with(&mut self, header: &Header) {
        self.size += header.size();
        self.next_offset = header.last_offset() + 1;
    }

    /// Checks what a scan of a whole segment has found.
    pub(crate) fn check_against(&self, known: &Self) -> Result<(), ScanError> {
        if self != known {
            let fault = "starts a segment that does not match the checkpoint";
            return Err(ScanError::BadBatch { position: 0, fault });
        }
        Ok(())
    }
}
