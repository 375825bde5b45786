//! Batches that the broker writes and reads for itself.

use std::ops::ControlFlow;

use super::rebuild::{Deltas, push_varlong};
use super::records::{self, Capture};
use super::{HEADER_BYTES, Header, Marker, ProducerEpoch};
use crate::error::Result;

/// A record without its offset, timestamp and headers.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct KeyValue {
    pub key: Option<Vec<u8>>,
    pub value: Option<Vec<u8>>,
}

/// What a coordinator finds in its log.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Stored {
    /// It has a producer id only if it is part of a transaction.
    Record {
        record: KeyValue,
        producer_id: Option<i64>,
    },
    Marker {
        producer: ProducerEpoch,
        coordinator_epoch: i32,
        is_commit: bool,
    },
}

/// One uncompressed batch. With a producer, it is part of that one's transaction.
pub(crate) fn encode_key_values(
    records: &[KeyValue],
    producer: Option<ProducerEpoch>,
    timestamp_ms: i64,
) -> Vec<u8> {
    let mut header = Header::new(records.len() as i32, timestamp_ms);
    if let Some(producer) = producer {
        header.set_transaction(producer, false);
    }
    encode_with(header, records)
}

pub(super) fn encode_with(mut header: Header, records: &[KeyValue]) -> Vec<u8> {
    let (mut batch, mut scratch) = (vec![0; HEADER_BYTES], Vec::new());
    for (record, offset) in records.iter().zip(0..) {
        push_record(&mut batch, &mut scratch, Deltas { timestamp_ms: 0, offset }, record, &[]);
    }
    header.seal(&batch[HEADER_BYTES..]);
    batch[..HEADER_BYTES].copy_from_slice(&header.0);
    batch
}

pub(super) fn push_record(
    output: &mut Vec<u8>,
    scratch: &mut Vec<u8>,
    deltas: Deltas,
    content: &KeyValue,
    headers: &[KeyValue],
) {
    let attributes = 0;
    scratch.clear();
    scratch.push(attributes);
    push_varlong(scratch, deltas.timestamp_ms);
    push_varlong(scratch, deltas.offset.into());
    push_key_value(scratch, content);
    push_varlong(scratch, headers.len() as i64);
    headers.iter().for_each(|header| push_key_value(scratch, header));
    push_field(output, Some(scratch));
}

fn push_key_value(output: &mut Vec<u8>, KeyValue { key, value }: &KeyValue) {
    push_field(output, key.as_deref());
    push_field(output, value.as_deref());
}

fn push_field(output: &mut Vec<u8>, field: Option<&[u8]>) {
    push_varlong(output, field.map_or(-1, |bytes| bytes.len() as i64));
    output.extend_from_slice(field.unwrap_or_default());
}

#[derive(Default)]
pub(super) struct Both {
    key: Vec<u8>,
    value: Vec<u8>,
}

impl Both {
    pub(super) fn take(&mut self, has_key: bool, has_value: bool) -> KeyValue {
        let Self { key, value } = std::mem::take(self);
        KeyValue { key: has_key.then_some(key), value: has_value.then_some(value) }
    }
}

impl Capture for Both {
    fn key(&mut self, piece: &[u8]) {
        self.key.extend_from_slice(piece);
    }

    fn value(&mut self, piece: &[u8]) {
        self.value.extend_from_slice(piece);
    }
}

/// Visits each record with its offset.
pub(super) fn for_each_key_value(
    header: &Header,
    body: &[u8],
    mut visit: impl FnMut(i64, KeyValue),
) -> Result<()> {
    records::for_each_with(header, body, &mut Both::default(), |_, record, captured| {
        let content = captured.take(record.has_key, record.has_value);
        visit(header.offset_of(record.offset_delta), content);
        ControlFlow::Continue(())
    })
}

/// Adds a stored batch's records from an offset on, and returns the size of their keys and values.
pub(crate) fn decode_key_values(
    header: &Header,
    body: &[u8],
    from_offset: i64,
    output: &mut Vec<Stored>,
) -> Result<usize> {
    let producer_id = header.producer_id().filter(|_| header.is_transactional());
    if let Some(Marker { is_commit, coordinator_epoch }) = Marker::of(header, body)? {
        let producer = producer_id.map(|id| ProducerEpoch { id, epoch: header.producer_epoch() });
        let marker = |producer| Stored::Marker { producer, coordinator_epoch, is_commit };
        output.extend(producer.map(marker));
        return Ok(0);
    }
    let mut bytes = 0;
    for_each_key_value(header, body, |offset, record| {
        if offset >= from_offset {
            bytes += record.key.iter().chain(&record.value).map(Vec::len).sum::<usize>();
            output.push(Stored::Record { record, producer_id });
        }
    })?;
    Ok(bytes)
}
