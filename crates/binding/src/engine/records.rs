//! The coordinators' own records, which alone cross into JavaScript. They are packed into one
//! buffer.

use klamm_engine::{Done, Lane};
use klamm_log::KeyValue;
use napi::Result;
use napi::bindgen_prelude::Buffer;
use napi_derive::napi;

use super::{NativeEngine, js_error};
use crate::packing::{push_key_value, take_key_value};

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
    records.iter().for_each(|record| push_key_value(&mut packed, record));
    packed
}

fn unpack(mut packed: &[u8]) -> Option<Vec<KeyValue>> {
    let mut records = Vec::new();
    while !packed.is_empty() {
        records.push(take_key_value(&mut packed)?);
    }
    Some(records)
}
