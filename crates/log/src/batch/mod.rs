//! Kafka's record batch, version 2.

mod client;
mod decompress;
mod filter;
mod header;
mod key_values;
mod lz4;
mod marker;
mod rebuild;
mod records;
mod replicated;
mod snappy;
mod validate;

use std::ops::ControlFlow;

pub use client::{BatchInfo, ClientRecord, ProducerStamp, decode_batch, encode_batch};
pub(crate) use filter::{KeyedRecord, Selection, for_each_key};
pub(crate) use header::{CRC_START, HEADER_BYTES, Header, MAGIC};
pub use key_values::{KeyValue, Stored};
pub(crate) use key_values::{decode_key_values, encode_key_values};
pub(crate) use marker::Marker;
pub use marker::{EndTransaction, ProducerEpoch};
pub(crate) use replicated::Replicated;
pub(crate) use validate::{Batch, ValidBatch};

use crate::error::Result;

/// What the header of a Produce request's batch claims, before anything in it is validated.
pub fn is_transactional(records: &[u8]) -> bool {
    let header = records.first_chunk().copied().map(Header);
    header.is_some_and(|it| it.magic() == MAGIC && it.is_transactional())
}

/// The offset and timestamp of a stored batch's first record at or after an offset and a time.
pub(crate) fn first_record_since(
    header: &Header,
    body: &[u8],
    from_offset: i64,
    timestamp_ms: i64,
) -> Result<Option<(i64, i64)>> {
    let mut found = None;
    records::for_each(header, body, |_, record| {
        let offset = header.offset_of(record.offset_delta);
        if offset < from_offset || record.timestamp_ms < timestamp_ms {
            return ControlFlow::Continue(());
        }
        found = Some((offset, record.timestamp_ms));
        ControlFlow::Break(())
    })?;
    Ok(found)
}

/// The largest timestamp of a stored batch's records at or after an offset, if it has any.
pub(crate) fn max_timestamp_from(
    header: &Header,
    body: &[u8],
    from_offset: i64,
) -> Result<Option<i64>> {
    if header.base_offset() >= from_offset {
        return Ok((header.record_count() > 0).then(|| header.max_timestamp_ms()));
    }
    let mut max_ms = None;
    records::for_each(header, body, |_, record| {
        if header.offset_of(record.offset_delta) >= from_offset {
            max_ms = max_ms.max(Some(record.timestamp_ms));
        }
        ControlFlow::Continue(())
    })?;
    Ok(max_ms)
}
