//! Record batches for the client. A packed record is an int64 timestamp, its key and value, an
//! int32 count of headers, and each header's key and value. A decoded one starts with its offset.

use std::ops::ControlFlow;

use klamm_log::{ClientRecord, Compression, ProducerStamp};
use napi::Result;
use napi::bindgen_prelude::{BigInt, Buffer};
use napi_derive::napi;

use crate::engine::js_error;
use crate::packing::{push_key_value, take, take_key_value};

/// Packed, the smallest records take four times their size in a batch.
const MAX_PACKED_BYTES: usize = 256 << 20;

#[napi(object, object_to_js = false)]
pub struct BatchOptions {
    #[napi(ts_type = "'none' | 'gzip' | 'snappy' | 'lz4' | 'zstd'")]
    pub compression: String,
    pub producer_id: BigInt,
    pub producer_epoch: i16,
    pub base_sequence: i32,
}

#[napi(object, object_from_js = false)]
pub struct DecodedBatch {
    pub size_bytes: u32,
    pub next_offset: i64,
    pub leader_epoch: i32,
    pub producer_id: BigInt,
    pub is_transactional: bool,
    pub is_control: bool,
    pub has_log_append_time: bool,
    pub packed: Buffer,
}

#[napi(catch_unwind)]
pub fn encode_batch(packed: &[u8], options: BatchOptions) -> Result<Buffer> {
    let records = unpack(packed).ok_or_else(|| js_error("the records are badly packed"))?;
    let codec = match options.compression.as_str() {
        "none" => Compression::None,
        "gzip" => Compression::Gzip,
        "snappy" => Compression::Snappy,
        "lz4" => Compression::Lz4,
        "zstd" => Compression::Zstd,
        other => return Err(js_error(format!("{other:?} is no codec"))),
    };
    let producer = ProducerStamp {
        id: options.producer_id.get_i64().0,
        epoch: options.producer_epoch,
        base_sequence: options.base_sequence,
    };
    klamm_log::encode_batch(&records, codec, producer).map(Buffer::from).map_err(js_error)
}

/// The batch with which the bytes start, or null if it is cut short.
#[napi(catch_unwind)]
pub fn decode_batch(bytes: &[u8]) -> Result<Option<DecodedBatch>> {
    let mut packed = Vec::new();
    let info = klamm_log::decode_batch(bytes, |offset, record| {
        packed.extend(offset.to_be_bytes());
        packed.extend(record.timestamp_ms.to_be_bytes());
        push_key_value(&mut packed, &record.content);
        packed.extend((record.headers.len() as i32).to_be_bytes());
        record.headers.iter().for_each(|header| push_key_value(&mut packed, header));
        if packed.len() > MAX_PACKED_BYTES {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    })
    .map_err(js_error)?;
    if packed.len() > MAX_PACKED_BYTES {
        let limit = MAX_PACKED_BYTES;
        return Err(js_error(format!("The record batch decodes to over {limit} bytes")));
    }
    Ok(info.map(|info| DecodedBatch {
        size_bytes: info.size_bytes as u32,
        next_offset: info.next_offset,
        leader_epoch: info.leader_epoch,
        producer_id: info.producer_id.unwrap_or(-1).into(),
        is_transactional: info.is_transactional,
        is_control: info.is_control,
        has_log_append_time: info.has_log_append_time,
        packed: packed.into(),
    }))
}

fn unpack(mut packed: &[u8]) -> Option<Vec<ClientRecord>> {
    let mut records = Vec::new();
    while !packed.is_empty() {
        let timestamp_ms = i64::from_be_bytes(take(&mut packed)?);
        let content = take_key_value(&mut packed)?;
        let count = i32::from_be_bytes(take(&mut packed)?);
        let headers = (0..count).map(|_| take_key_value(&mut packed)).collect::<Option<_>>()?;
        records.push(ClientRecord { timestamp_ms, content, headers });
    }
    Some(records)
}
