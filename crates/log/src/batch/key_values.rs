//! Batches that the broker writes and reads for itself.

use std::ops::ControlFlow;

use super::rebuild::push_varlong;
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
    let (mut batch, mut fields) = (vec![0; HEADER_BYTES], Vec::new());
    for (record, offset_delta) in records.iter().zip(0..) {
        let (attributes, timestamp_delta, header_count) = (0, 0, 0);
        fields.clear();
        fields.extend([attributes, timestamp_delta]);
        push_varlong(&mut fields, offset_delta);
        push_field(&mut fields, record.key.as_deref());
        push_field(&mut fields, record.value.as_deref());
        fields.push(header_count);
        push_field(&mut batch, Some(&fields));
    }
    let mut header = Header::new(records.len() as i32, timestamp_ms);
    header.seal(&batch[HEADER_BYTES..]);
    batch[..HEADER_BYTES].copy_from_slice(&header.0);
    batch
}

fn push_field(output: &mut Vec<u8>, field: Option<&[u8]>) {
    push_varlong(output, field.map_or(-1, |bytes| bytes.len() as i64));
    output.extend_from_slice(field.unwrap_or_default());
}

#[derive(Default)]
struct Both {
    key: Vec<u8>,
    value: Vec<u8>,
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
        let Both { key, value } = std::mem::take(captured);
        if header.offset_of(record.offset_delta) >= from_offset {
            bytes += key.len() + value.len();
            let (key, value) = (record.has_key.then_some(key), record.has_value.then_some(value));
            output.push(KeyValue { key, value });
        }
        ControlFlow::Continue(())
    })?;
    Ok(bytes)
}
