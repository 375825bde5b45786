//! Takes records out of a stored batch. Those that stay keep their offsets and timestamps.

use std::ops::ControlFlow;

use super::Header;
use super::decompress::MAX_DECOMPRESSED_BYTES;
use super::rebuild::{Deltas, rebuild};
use super::records::{self, Capture, Record};
use crate::config::{Compression, LogConfig, TimestampType};
use crate::error::Result;

/// How much a record can grow with its timestamp delta, its length included.
const MAX_RECORD_GROWTH_BYTES: u64 = 10;
const MAX_LENGTH_BYTES: u64 = 5;

/// What compaction needs to know of a record.
pub(crate) struct KeyedRecord<'a> {
    pub(crate) offset: i64,
    pub(crate) key: Option<&'a [u8]>,
    pub(crate) is_tombstone: bool,
    record: Record,
}

#[derive(Default)]
struct Key(Vec<u8>);

impl Capture for Key {
    fn key(&mut self, piece: &[u8]) {
        self.0.extend_from_slice(piece);
    }
}

pub(crate) fn for_each_key(
    header: &Header,
    body: &[u8],
    mut visit: impl FnMut(&KeyedRecord<'_>) -> ControlFlow<()>,
) -> Result<()> {
    records::for_each_with(header, body, &mut Key::default(), |_, record, Key(key)| {
        let flow = visit(&KeyedRecord {
            offset: header.offset_of(record.offset_delta),
            key: record.has_key.then_some(key),
            is_tombstone: !record.has_value,
            record,
        });
        key.clear();
        flow
    })
}

/// The records of a batch that are to stay.
pub(crate) struct Selection {
    is_kept: Vec<bool>,
    count: i32,
    max_timestamp_ms: i64,
    has_tombstone: bool,
    /// The most that they can take, uncompressed, with any base timestamp.
    max_bytes: u64,
}

impl Selection {
    pub(crate) fn of(
        header: &Header,
        body: &[u8],
        mut keep: impl FnMut(&KeyedRecord<'_>) -> bool,
    ) -> Result<Self> {
        let mut selection = Self {
            is_kept: Vec::new(),
            count: 0,
            max_timestamp_ms: -1,
            has_tombstone: false,
            max_bytes: 0,
        };
        for_each_key(header, body, |record| {
            selection.add(record, keep(record));
            ControlFlow::Continue(())
        })?;
        Ok(selection)
    }

    fn add(&mut self, KeyedRecord { record, is_tombstone, .. }: &KeyedRecord<'_>, is_kept: bool) {
        self.is_kept.push(is_kept);
        if is_kept {
            self.count += 1;
            self.max_timestamp_ms = self.max_timestamp_ms.max(record.timestamp_ms);
            self.has_tombstone |= is_tombstone;
            self.max_bytes += record.length as u64 + MAX_LENGTH_BYTES + MAX_RECORD_GROWTH_BYTES;
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.count as usize == self.is_kept.len()
    }

    pub(crate) fn has_tombstone(&self) -> bool {
        self.has_tombstone
    }

    /// A delete horizon lengthens every record, and the batch must stay readable.
    pub(crate) fn has_room_for_horizon(&self) -> bool {
        self.max_bytes <= MAX_DECOMPRESSED_BYTES
    }

    /// The batch with only these records, in its own codec. Its offset range and its producer's
    /// sequence numbers stay as they are.
    pub(crate) fn apply(
        &self,
        old: &Header,
        body: &[u8],
        delete_horizon_ms: Option<i64>,
        config: &LogConfig,
    ) -> Result<(Header, Vec<u8>)> {
        let mut header = *old;
        header.set_record_count(self.count);
        header.set_delete_horizon(delete_horizon_ms);
        let body = if self.is_empty() {
            header.set_compression(Compression::None);
            Vec::new()
        } else {
            if !header.has_log_append_time() {
                header.set_max_timestamp(TimestampType::CreateTime, self.max_timestamp_ms);
            }
            let shift_ms = old.base_timestamp_ms().wrapping_sub(header.base_timestamp_ms());
            // A batch that the log has accepted is not refused for compressing less well now.
            let config = LogConfig { max_message_bytes: i32::MAX as u32, ..*config };
            rebuild(old, body, old.compression()?, &config, |index, deltas| {
                let timestamp_ms = deltas.timestamp_ms.wrapping_add(shift_ms);
                self.is_kept[index as usize].then_some(Deltas { timestamp_ms, ..deltas })
            })?
        };
        header.seal(&body);
        Ok((header, body))
    }
}
