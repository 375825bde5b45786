//! The coordinators' own records, which cross into JavaScript packed into one buffer.
//!
//! What is read starts with its kind. A transactional record then has its producer id, and a marker
//! has the producer's id and epoch and the coordinator's epoch in place of a key and a value.

use klamm_engine::{Done, Lane};
use klamm_log::{KeyValue, Stored};
use napi::Result;
use napi::bindgen_prelude::Buffer;
use napi_derive::napi;

use super::borrowed::{Float64Array, row_mut};
use super::results::write_append;
use super::transactions::VerifiedProducer;
use super::{NativeEngine, js_error};
use crate::packing::{push_key_value, take_key_value};

enum Kind {
    Record = 0,
    TransactionalRecord = 1,
    Abort = 2,
    Commit = 3,
}

#[napi(object, object_from_js = false)]
pub struct PackedRecords {
    pub packed: Buffer,
    pub next_offset: i64,
}

#[napi]
impl NativeEngine {
    /// Gives true if it has filled `results`, else it ends later.
    #[napi(catch_unwind)]
    pub fn append_records(
        &self,
        token: u32,
        log: u32,
        epoch: i32,
        packed: &[u8],
        results: Float64Array,
        producer: Option<VerifiedProducer>,
    ) -> Result<bool> {
        let results = row_mut(results)?;
        let records = unpack(packed).ok_or_else(|| js_error("the records are badly packed"))?;
        let producer = producer.map(|producer| producer.parts());
        let stored = self.with(|it| {
            it.storage
                .append_records(token, log as usize, producer, records, epoch)
                .map_err(js_error)
        })?;
        Ok(stored.inspect(|info| write_append(results, info)).is_some())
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

fn pack(stored: Vec<Stored>) -> Vec<u8> {
    let mut packed = Vec::new();
    for entry in stored {
        match entry {
            Stored::Record { record, producer_id } => {
                packed.push(producer_id.map_or(Kind::Record, |_| Kind::TransactionalRecord) as u8);
                packed.extend(producer_id.into_iter().flat_map(i64::to_be_bytes));
                push_key_value(&mut packed, &record);
            }
            Stored::Marker { producer, coordinator_epoch, is_commit } => {
                packed.push(if is_commit { Kind::Commit } else { Kind::Abort } as u8);
                packed.extend(producer.id.to_be_bytes());
                packed.extend(producer.epoch.to_be_bytes());
                packed.extend(coordinator_epoch.to_be_bytes());
            }
        }
    }
    packed
}

fn unpack(mut packed: &[u8]) -> Option<Vec<KeyValue>> {
    let mut records = Vec::new();
    while !packed.is_empty() {
        records.push(take_key_value(&mut packed)?);
    }
    Some(records)
}
