//! Kafka's record batch, version 2.

mod decompress;
mod header;
mod key_values;
mod lz4;
mod rebuild;
mod records;
mod snappy;
mod validate;

use std::ops::ControlFlow;

pub(crate) use header::{CRC_START, HEADER_BYTES, Header, MAGIC};
pub use key_values::KeyValue;
pub(crate) use key_values::{decode_key_values, encode_key_values};
pub(crate) use validate::{Batch, ValidBatch};

use crate::error::Result;

/// The offset and timestamp of the first record of a stored batch at or after a time.
pub(crate) fn first_record_since(
    header: &Header,
    body: &[u8],
    timestamp_ms: i64,
) -> Result<Option<(i64, i64)>> {
    let mut found = None;
    records::for_each(header, body, |_, record| {
        if record.timestamp_ms < timestamp_ms {
            return ControlFlow::Continue(());
        }
        found = Some((header.offset_of(record.offset_delta), record.timestamp_ms));
        ControlFlow::Break(())
    })?;
    Ok(found)
}
