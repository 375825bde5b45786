//! Markers, and questions about a log's transactions.

use klamm_engine::{Append, Origin};
use klamm_log::{Aborted, EndTransaction, ProducerEpoch, Verified};
use napi::Result;
use napi::bindgen_prelude::BigInt;
use napi_derive::napi;

use super::borrowed::{Float64Array, row_mut};
use super::results::write_append;
use super::{NativeEngine, js_error};

/// From this transaction version on, every marker bumps its producer's epoch (KIP-890).
const BUMPS_EPOCH_FROM: i32 = 2;

#[napi(object, object_to_js = false)]
pub struct Marker {
    pub producer_id: BigInt,
    pub producer_epoch: i16,
    pub coordinator_epoch: i32,
    pub is_commit: bool,
    pub transaction_version: i32,
}

#[napi(object, object_to_js = false)]
pub struct VerifiedProducer {
    pub producer_id: BigInt,
    pub producer_epoch: i16,
    pub verified_from_offset: i64,
    pub coordinator_epoch: i32,
    pub transaction_version: i32,
}

#[napi(object, object_from_js = false)]
pub struct BatchTransaction {
    pub producer_id: BigInt,
    pub producer_epoch: i16,
    pub base_sequence: i32,
    pub is_transactional: bool,
    /// The producer has an open transaction of that epoch in the log.
    pub is_open: bool,
}

#[napi(object, object_from_js = false)]
pub struct AbortedTransaction {
    pub producer_id: BigInt,
    pub first_offset: i64,
}

fn producer(id: &BigInt, epoch: i16) -> ProducerEpoch {
    ProducerEpoch { id: id.get_i64().0, epoch }
}

/// A negative offset says that nothing was verified.
pub(super) fn verified(
    from_offset: i64,
    coordinator_epoch: i32,
    transaction_version: i32,
) -> Option<Verified> {
    let bumps_epoch = transaction_version >= BUMPS_EPOCH_FROM;
    (from_offset >= 0).then_some(Verified { from_offset, coordinator_epoch, bumps_epoch })
}

impl VerifiedProducer {
    pub(super) fn parts(&self) -> (ProducerEpoch, Option<Verified>) {
        let verified =
            verified(self.verified_from_offset, self.coordinator_epoch, self.transaction_version);
        (producer(&self.producer_id, self.producer_epoch), verified)
    }
}

#[napi]
impl NativeEngine {
    /// Behind the log's other appends. Gives true if it has filled `results`, else it ends later.
    #[napi(catch_unwind)]
    pub fn append_marker(
        &self,
        token: u32,
        log: u32,
        leader_epoch: i32,
        marker: Marker,
        results: Float64Array,
    ) -> Result<bool> {
        let results = row_mut(results)?;
        let end = EndTransaction {
            producer: producer(&marker.producer_id, marker.producer_epoch),
            coordinator_epoch: marker.coordinator_epoch,
            is_commit: marker.is_commit,
            bumps_epoch: marker.transaction_version >= BUMPS_EPOCH_FROM,
        };
        let origin = Origin::Coordinator { end, leader_epoch };
        let append = Append { token, frame: None, records: 0..0, origin };
        let mut is_stored = false;
        let stored = |_, info: &_| {
            write_append(results, info);
            is_stored = true;
        };
        self.with(|it| it.storage.append(vec![(log as usize, append)], stored).map_err(js_error))?;
        Ok(is_stored)
    }

    /// For records in a request's frame.
    #[napi(catch_unwind)]
    pub fn is_transactional(&self, frame: u32, position: u32, length: u32) -> Result<bool> {
        self.with(|engine| {
            let frame = engine.requests.frame(frame as usize).map_err(js_error)?;
            let records = frame.get(position as usize..position as usize + length as usize);
            Ok(records.is_some_and(klamm_log::is_transactional))
        })
    }

    /// For records in a request's frame.
    #[napi(catch_unwind)]
    pub fn transaction_of(
        &self,
        log: u32,
        frame: u32,
        position: u32,
        length: u32,
    ) -> Result<Option<BatchTransaction>> {
        self.with(|engine| {
            let frame = engine.requests.frame(frame as usize).map_err(js_error)?;
            let records = frame.get(position as usize..position as usize + length as usize);
            let log = engine.storage.log(log as usize).map_err(js_error)?;
            Ok(records.and_then(|it| log.transaction_of(it)).map(|found| BatchTransaction {
                producer_id: found.producer.id.into(),
                producer_epoch: found.producer.epoch,
                base_sequence: found.base_sequence,
                is_transactional: found.is_transactional,
                is_open: found.is_open,
            }))
        })
    }

    /// Gives -1 if no transaction holds the last stable offset back.
    #[napi(catch_unwind)]
    pub fn first_unstable_offset_of(&self, log: u32) -> Result<i64> {
        self.ask(log, |log| log.offsets().first_unstable.unwrap_or(-1))
    }

    #[napi(catch_unwind)]
    pub fn oldest_transaction_ms(&self, log: u32) -> Result<Option<i64>> {
        self.ask(log, |log| log.oldest_transaction_ms())
    }

    /// Of the last read that had any.
    #[napi(catch_unwind)]
    pub fn aborted_transactions(&self) -> Result<Vec<AbortedTransaction>> {
        let convert = |Aborted { producer_id, first_offset, .. }| AbortedTransaction {
            producer_id: producer_id.into(),
            first_offset,
        };
        Ok(self.take_value::<Vec<Aborted>>()?.into_iter().map(convert).collect())
    }
}
