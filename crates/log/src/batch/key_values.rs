//! Batches that the broker writes and reads for itself.

use std::ops::ControlFlow;

use super::rebuild::{Deltas, push_varlong};
use super::records::{self, Capture};
use super::{HEADER_BYTES, Header};
use crate::error::Result;

/// A record without its offset, timestamp and headers.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct KeyValue {
    pub key: Option<Vec<u8>>,
    pub value: Option<Vec<u8>>,
}

/// One uncompressed batch, as a producer without an id would send it.
pub(crate) fn encode_key_values(records: &[KeyValue], timestamp_ms: i64) -> Vec<u8> {
    let (mut batch, mut scratch) = (vec![0; HEADER_BYTES], Vec::new());
    for (record, offset) in records.iter().zip(0..) {
        push_record(&mut batch, &mut scratch, Deltas { timestamp_ms: 0, offset }, record, &[]);
    }
    let mut header = Header::new(records.len() as i32, timestamp_ms);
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

/// Adds a stored batch's records from an offset on, and returns the size of their keys and values.
pub(crate) fn decode_key_values(
    header: &Header,
    body: &[u8],
    from_offset: i64,
    output: &mut Vec<KeyValue>,
) -> Result<usize> {
    let mut bytes = 0;
    records::for_each_with(header, body, &mut Both::default(), |_, record, captured| {
        let size = captured.key.len() + captured.value.len();
        let content = captured.take(record.has_key, record.has_value);
        if header.offset_of(record.offset_delta) >= from_offset {
            bytes += size;
            output.push(content);
        }
        ControlFlow::Continue(())
    })?;
    Ok(bytes)
}
