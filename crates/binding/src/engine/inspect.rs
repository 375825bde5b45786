//! Questions about a log.

use klamm_engine::{Done, Lane};
use klamm_log::ProducerState;
use napi::Result;
use napi::bindgen_prelude::BigInt;
use napi_derive::napi;

use super::NativeEngine;

#[napi(object, object_from_js = false)]
pub struct EpochEnd {
    pub leader_epoch: i32,
    pub end_offset: i64,
}

/// What opening a log had to do.
#[napi(object, object_from_js = false)]
pub struct LogRecovery {
    pub scanned_bytes: f64,
    pub cut_bytes: f64,
    pub set_aside: Option<String>,
}

#[napi(object, object_from_js = false)]
pub struct ActiveProducer {
    pub producer_id: BigInt,
    pub producer_epoch: i16,
    pub last_sequence: i32,
    pub last_timestamp: i64,
    pub coordinator_epoch: i32,
    pub current_txn_start_offset: i64,
}

/// How many producers each limit has made the logs forget so far.
#[napi(object, object_from_js = false)]
pub struct EvictedProducers {
    pub by_partition_limit: f64,
    pub by_broker_limit: f64,
}

#[napi]
impl NativeEngine {
    #[napi(catch_unwind)]
    pub fn recovery_of(&self, log: u32) -> Result<LogRecovery> {
        self.ask(log, |log| {
            let recovery = log.recovery();
            LogRecovery {
                scanned_bytes: recovery.scanned_bytes as f64,
                cut_bytes: recovery.cut_bytes as f64,
                set_aside: recovery.set_aside.as_ref().map(|path| path.display().to_string()),
            }
        })
    }

    /// What all recoveries have scanned, those that are still running included.
    #[napi(catch_unwind)]
    pub fn scanned_bytes(&self) -> Result<f64> {
        self.with(|engine| Ok(engine.storage.dir.scanned_bytes() as f64))
    }

    #[napi(catch_unwind)]
    pub fn evicted_producers(&self) -> Result<EvictedProducers> {
        let evicted = self.with(|engine| Ok(engine.storage.dir.evicted_producers()))?;
        Ok(EvictedProducers {
            by_partition_limit: evicted.by_max_producers as f64,
            by_broker_limit: evicted.by_max_total_producers as f64,
        })
    }

    #[napi(catch_unwind)]
    pub fn size_of(&self, log: u32) -> Result<f64> {
        self.ask(log, |log| log.size_bytes() as f64)
    }

    /// Finds the first record at or after a time or, given none, the one with the latest time.
    #[napi(catch_unwind)]
    pub fn find_offset(&self, token: u32, log: u32, timestamp_ms: Option<f64>) -> Result<()> {
        self.submit_to(Lane::Io, token, log, move |log| {
            let found = match timestamp_ms {
                Some(timestamp_ms) => log.offset_for_timestamp(timestamp_ms as i64),
                None => log.offset_of_max_timestamp(),
            };
            found.map(Done::Found)
        })
    }

    #[napi(catch_unwind)]
    pub fn epoch_of_offset(&self, log: u32, offset: i64) -> Result<Option<i32>> {
        self.ask(log, |log| log.epoch_of_offset(offset))
    }

    #[napi(catch_unwind)]
    pub fn end_of_epoch(&self, log: u32, leader_epoch: i32) -> Result<Option<EpochEnd>> {
        let end = self.ask(log, |log| log.end_offset_for_epoch(leader_epoch))?;
        Ok(end.map(|(leader_epoch, end_offset)| EpochEnd { leader_epoch, end_offset }))
    }

    /// When the job has ended, `listedProducers` gives them.
    #[napi(catch_unwind)]
    pub fn list_producers(&self, token: u32, log: u32) -> Result<()> {
        self.submit_to(Lane::Io, token, log, |log| Ok(Done::Value(Box::new(log.producers()))))
    }

    #[napi(catch_unwind)]
    pub fn listed_producers(&self) -> Result<Vec<ActiveProducer>> {
        let producers = self.take_value::<Vec<ProducerState>>()?.into_iter();
        let convert = |state: ProducerState| ActiveProducer {
            producer_id: state.producer_id.into(),
            producer_epoch: state.epoch,
            last_sequence: state.last_sequence,
            last_timestamp: state.last_timestamp_ms,
            coordinator_epoch: state.coordinator_epoch,
            current_txn_start_offset: state.transaction_offset.unwrap_or(-1),
        };
        Ok(producers.map(convert).collect())
    }
}
