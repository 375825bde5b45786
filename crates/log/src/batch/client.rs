//! Batches as a client writes and reads them, with all that their records hold.

use std::ops::ControlFlow;

use crc_fast::crc32_iscsi;

use super::header::MAGIC_AT;
use super::key_values::{Both, push_record};
use super::rebuild::{Deltas, encode};
use super::records::{self, Capture};
use super::validate::first_batch;
use super::{CRC_START, HEADER_BYTES, Header, KeyValue, MAGIC};
use crate::config::{Compression, LogConfig, TimestampType};
use crate::error::{LogError, Result};

/// An empty header takes two bytes in a batch and about a hundred in memory.
const MAX_RECORD_HEADERS: usize = 100_000;

#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct ClientRecord {
    pub timestamp_ms: i64,
    pub content: KeyValue,
    /// Each has a key.
    pub headers: Vec<KeyValue>,
}

/// What makes a batch idempotent.
#[derive(Debug, Clone, Copy)]
pub struct ProducerStamp {
    pub id: i64,
    pub epoch: i16,
    pub base_sequence: i32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BatchInfo {
    pub size_bytes: usize,
    /// After compaction it may lie well past the last record.
    pub next_offset: i64,
    pub leader_epoch: i32,
    pub producer_id: Option<i64>,
    pub is_transactional: bool,
    pub is_control: bool,
    pub has_log_append_time: bool,
}

pub fn encode_batch(
    records: &[ClientRecord],
    codec: Compression,
    producer: ProducerStamp,
) -> Result<Vec<u8>> {
    let Some(&ClientRecord { timestamp_ms: base_ms, .. }) = records.first() else {
        return Err(LogError::InvalidBatch("it has no records".into()));
    };
    let (mut body, mut scratch, mut max_ms) = (Vec::new(), Vec::new(), base_ms);
    for (record, offset) in records.iter().zip(0..) {
        let deltas = Deltas { timestamp_ms: record.timestamp_ms.wrapping_sub(base_ms), offset };
        push_record(&mut body, &mut scratch, deltas, &record.content, &record.headers);
        max_ms = max_ms.max(record.timestamp_ms);
    }
    let mut batch = vec![0; HEADER_BYTES];
    encode(codec, &LogConfig::default(), &mut batch, |encoder| encoder.write_all(&body))
        .map_err(|cause| LogError::InvalidBatch(format!("it cannot be compressed: {cause}")))?;
    let mut header = Header::new(records.len() as i32, base_ms);
    header.place(0, -1);
    header.set_compression(codec);
    header.set_max_timestamp(TimestampType::CreateTime, max_ms);
    header.set_producer(producer.id, producer.epoch, producer.base_sequence);
    header.seal(&batch[HEADER_BYTES..]);
    batch[..HEADER_BYTES].copy_from_slice(&header.0);
    Ok(batch)
}

/// Visits each record, with its offset, of the batch with which the bytes start. Gives `None` if
/// that batch is cut short, as the last one of a Fetch response may be. What was visited before an
/// error is not to be used.
pub fn decode_batch(
    bytes: &[u8],
    mut visit: impl FnMut(i64, ClientRecord) -> ControlFlow<()>,
) -> Result<Option<BatchInfo>> {
    let Some(batch) = first_batch(bytes)? else { return Ok(None) };
    if batch[MAGIC_AT] != MAGIC {
        let reason = format!("it has format version {}, not 2", batch[MAGIC_AT]);
        return Err(LogError::InvalidBatch(reason));
    }
    let Some(header) = batch.first_chunk().copied().map(Header).filter(Header::is_well_formed)
    else {
        return Err(LogError::CorruptBatch("its header is malformed".into()));
    };
    if crc32_iscsi(&batch[CRC_START..]) != header.crc() {
        return Err(LogError::CorruptBatch("its CRC does not match its content".into()));
    }
    // A batch that compaction has emptied may still name its codec.
    if header.record_count() != 0 {
        let (body, mut capture) = (&batch[HEADER_BYTES..], Everything::default());
        records::for_each_with(&header, body, &mut capture, |_, record, captured| {
            let whole = ClientRecord {
                timestamp_ms: record.timestamp_ms,
                content: captured.content.take(record.has_key, record.has_value),
                headers: std::mem::take(&mut captured.headers),
            };
            visit(header.offset_of(record.offset_delta), whole)
        })?;
    }
    Ok(Some(BatchInfo {
        size_bytes: batch.len(),
        next_offset: header.last_offset().wrapping_add(1),
        leader_epoch: header.leader_epoch(),
        producer_id: header.producer_id(),
        is_transactional: header.is_transactional(),
        is_control: header.is_control(),
        has_log_append_time: header.has_log_append_time(),
    }))
}

#[derive(Default)]
struct Everything {
    content: Both,
    header: Both,
    headers: Vec<KeyValue>,
}

impl Capture for Everything {
    fn key(&mut self, piece: &[u8]) {
        self.content.key(piece);
    }

    fn value(&mut self, piece: &[u8]) {
        self.content.value(piece);
    }

    fn header_key(&mut self, piece: &[u8]) {
        self.header.key(piece);
    }

    fn header_value(&mut self, piece: &[u8]) {
        self.header.value(piece);
    }

    fn end_header(&mut self, has_value: bool) -> Result<()> {
        if self.headers.len() == MAX_RECORD_HEADERS {
            let reason = format!("a record has over {MAX_RECORD_HEADERS} headers");
            return Err(LogError::InvalidBatch(reason));
        }
        self.headers.push(self.header.take(true, has_value));
        Ok(())
    }
}
