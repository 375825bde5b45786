//! The coordinators' own records, which alone cross into JavaScript. They are packed into one
//! buffer: each key and value is an int32 length, -1 for null, and that many bytes.

use klamm_engine::{Done, Lane};
use klamm_log::KeyValue;
use napi::Result;
use napi::bindgen_prelude::Buffer;
use napi_derive::napi;

use super::{NativeEngine, js_error};

#[napi(object, object_from_js = false)]
pub struct PackedRecords {
    pub packed: Buffer,
    pub next_offset: i64,
}

#[napi]
impl NativeEngine {
    #[napi(catch_unwind)]
    pub fn append_records(&self, token: u32, log: u32, epoch: i32, packed: &[u8]) -> Result<()> {
        let records = unpack(packed).ok_or_else(|| js_error("the records are badly packed"))?;
        self.with(|engine| {
            engine.storage.append_records(token, log as usize, records, epoch).map_err(js_error)
        })
    }

    /// When the job has ended, `recordsRead` gives them.
    #[napi(catch_unwind)]
    pub fn read_records(&self, token: u32, log: u32, offset: i64, max_bytes: u32) -> Result<()> {
        self.submit_to(Lane::Io, token, log, move |log| {
            let (records, next_offset) = log.read_records(offset, max_bytes)?;
            Ok(Done::Value(Box::new((pack(records), next_offset))))
        })
    }

    #[napi(catch_unwind)]
    pub fn records_read(&self) -> Result<PackedRecords> {
        let (packed, next_offset) = self.take_value::<(Vec<u8>, i64)>()?;
        Ok(PackedRecords { packed: packed.into(), next_offset })
    }
}

fn pack(records: Vec<KeyValue>) -> Vec<u8> {
    let mut packed = Vec::new();
    for field in records.into_iter().flat_map(|KeyValue { key, value }| [key, value]) {
        packed.extend(field.as_ref().map_or(-1, |bytes| bytes.len() as i32).to_be_bytes());
        packed.extend(field.unwrap_or_default());
    }
    packed
}

fn unpack(mut packed: &[u8]) -> Option<Vec<KeyValue>> {
    fn field(packed: &mut &[u8]) -> Option<Option<Vec<u8>>> {
        let length = i32::from_be_bytes(packed.split_off(..4)?.try_into().ok()?);
        let Ok(length) = usize::try_from(length) else { return Some(None) };
        Some(Some(packed.split_off(..length)?.to_vec()))
    }
    let mut records = Vec::new();
    while !packed.is_empty() {
        records.push(KeyValue { key: field(&mut packed)?, value: field(&mut packed)? });
    }
    Some(records)
}
