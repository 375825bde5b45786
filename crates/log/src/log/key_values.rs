//! Records that the broker writes and reads for itself, such as a coordinator's.

use std::sync::Arc;

use super::{AppendInfo, AppendOptions, Log};
use crate::batch::{KeyValue, decode_key_values, encode_key_values};
use crate::error::Result;
use crate::segment::{Index, ScanError, Scanner};

impl Log {
    /// Appends the records as one batch, stamped by the broker's clock.
    pub fn append_records(&self, records: &[KeyValue], leader_epoch: i32) -> Result<AppendInfo> {
        let batch = encode_key_values(records, self.disk.clock.wall_ms());
        self.append(&batch, AppendOptions { leader_epoch, zstd_allowed: true })
    }

    /// Decodes the records from an offset on, and returns them with the offset at which to go on.
    /// It stops at a segment's end, or after the batch that reaches `max_bytes`. Below the log end
    /// the offset always advances, though compaction may have left no record to return.
    pub fn read_records(&self, offset: i64, max_bytes: u32) -> Result<(Vec<KeyValue>, i64)> {
        loop {
            let state = self.live_state()?;
            state.check_in_range(offset)?;
            let Some(entry) = state.segments_from(offset).first() else {
                return Ok((Vec::new(), offset));
            };
            let (segment, summary) = (Arc::clone(&entry.segment), entry.summary);
            drop(state);

            let start = |index: &Index| index.before_offset(summary.base_offset, offset);
            let read = self.scan(&segment, &summary, start, |it| decode(it, offset, max_bytes))?;
            if let Some(read) = read {
                return Ok(read);
            }
        }
    }
}

fn decode(
    mut scanner: Scanner<'_>,
    offset: i64,
    max_bytes: u32,
) -> Result<(Vec<KeyValue>, i64), ScanError> {
    let (mut records, mut next_offset, mut bytes) = (Vec::new(), offset, 0);
    while let Some((position, header)) = scanner.next_checked()? {
        if header.last_offset() < offset {
            continue;
        }
        let body = scanner.body(position, &header)?;
        let decoded_bytes = decode_key_values(&header, body, offset, &mut records)
            .map_err(|_| ScanError::malformed(position))?;
        next_offset = header.last_offset() + 1;
        bytes += decoded_bytes.max(header.size() as usize);
        if bytes >= max_bytes as usize {
            break;
        }
    }
    Ok((records, next_offset))
}
