//! Records that the broker writes and reads for itself, such as a coordinator's.

use std::sync::Arc;

use super::{AppendInfo, Log};
use crate::batch::{Batch, KeyValue, ProducerEpoch, Stored, decode_key_values, encode_key_values};
use crate::error::Result;
use crate::producers::{Author, Verified};
use crate::segment::{Index, ScanError, Scanner};

impl Log {
    /// Appends the records as one batch, stamped by the broker's clock.
    pub fn append_records(&self, records: &[KeyValue], leader_epoch: i32) -> Result<AppendInfo> {
        self.append_records_of(None, records, leader_epoch)
    }

    /// Like `append_records`. With a producer, they are part of its transaction.
    pub fn append_records_of(
        &self,
        producer: Option<(ProducerEpoch, Option<Verified>)>,
        records: &[KeyValue],
        leader_epoch: i32,
    ) -> Result<AppendInfo> {
        let written = self.write_records(producer, records, leader_epoch, true);
        written.expect("a write that may wait has a result")
    }

    /// Like `append_records_of`, for a thread that must not wait: it returns `None`, having changed
    /// nothing, if it would take more than a write to an open file.
    pub fn try_append_records_of(
        &self,
        producer: Option<(ProducerEpoch, Option<Verified>)>,
        records: &[KeyValue],
        leader_epoch: i32,
    ) -> Option<Result<AppendInfo>> {
        self.write_records(producer, records, leader_epoch, false)
    }

    fn write_records(
        &self,
        producer: Option<(ProducerEpoch, Option<Verified>)>,
        records: &[KeyValue],
        leader_epoch: i32,
        may_wait: bool,
    ) -> Option<Result<AppendInfo>> {
        let (config, now_ms) = (self.state.lock().config, self.disk.clock.wall_ms());
        let (producer, verified) = producer.unzip();
        let bytes = encode_key_values(records, producer, now_ms);
        let batch = match Batch::parse(&bytes, true) {
            Ok(batch) if may_wait => batch.validate(&config, now_ms),
            Ok(batch) => batch.validate_cheaply(&config, now_ms, false)?,
            Err(error) => Err(error),
        };
        let author = Author::Coordinator(verified.flatten());
        let checked = batch.map(|batch| (batch, leader_epoch, author));
        let mut appender =
            if may_wait { self.appender.lock() } else { self.appender.try_lock()? };
        self.write_checked(&mut appender, &mut [checked], now_ms, may_wait).pop()
    }

    /// Decodes the records from an offset on, and returns them with the offset at which to go on.
    /// It stops at a segment's end, or after the batch that reaches `max_bytes`. Below the log end
    /// the offset always advances, though compaction may have left no record to return.
    pub fn read_records(&self, offset: i64, max_bytes: u32) -> Result<(Vec<Stored>, i64)> {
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
) -> Result<(Vec<Stored>, i64), ScanError> {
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
