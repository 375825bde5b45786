//! Calls on the logs. One that takes a `token` and gives nothing or false ends later, in
//! `nextCompletion`.

#![expect(clippy::too_many_arguments, reason = "numbers cross the boundary faster than objects")]

use klamm_engine::{Completion, Done, Lane};
use klamm_log::{Isolation, ReadOptions};
use napi::Result;
use napi_derive::napi;

use super::borrowed::{Float64Array, row_mut};
use super::options::LogOptions;
use super::{NativeEngine, js_error};

const NO_COMPLETION: i32 = -1;
const MAINTENANCE_FAILED: i32 = -2;

#[napi(object, object_from_js = false)]
pub struct LogFailure {
    pub message: String,
    pub is_damage: bool,
    pub record_errors: Vec<RecordError>,
}

#[napi(object, object_from_js = false)]
pub struct RecordError {
    pub batch_index: i32,
    pub batch_index_error_message: String,
}

#[napi]
impl NativeEngine {
    /// Fills `results` and gives the job's token: -1 when no job has ended, and -2 for a failure
    /// in the background. Throws if a thread has panicked.
    #[napi(catch_unwind)]
    pub fn next_completion(&self, results: Float64Array) -> Result<i32> {
        let results = row_mut(results)?;
        self.with(|engine| {
            let (token, result) = match engine.storage.next_completion() {
                None => return Ok(NO_COMPLETION),
                Some(Completion::Job { token, result, .. }) => (token as i32, result),
                Some(Completion::MaintenanceFailed(error)) => (MAINTENANCE_FAILED, Err(error)),
                Some(Completion::Panicked(message)) => return Err(js_error(message)),
            };
            self.write_result(result, &mut engine.storage, results);
            Ok(token)
        })
    }

    /// The details behind the last error code in a results array.
    #[napi(catch_unwind)]
    pub fn last_failure(&self) -> Result<LogFailure> {
        let error = self.last_error.borrow();
        let error = error.as_ref().ok_or_else(|| js_error("no job has failed"))?;
        let record_errors = error.record_errors().iter().map(|(index, message)| RecordError {
            batch_index: *index,
            batch_index_error_message: message.clone(),
        });
        Ok(LogFailure {
            message: error.to_string(),
            is_damage: error.is_damage(),
            record_errors: record_errors.collect(),
        })
    }

    #[napi(catch_unwind)]
    pub fn open_log(
        &self,
        token: u32,
        topic: String,
        partition: i32,
        topic_id: String,
        options: LogOptions,
    ) -> Result<()> {
        let config = options.try_into()?;
        self.with(|engine| {
            engine.storage.submit(Lane::Io, token, move |dir| {
                dir.open_log(&topic, partition, &topic_id, config).map(Done::Opened)
            });
            Ok(())
        })
    }

    #[napi(catch_unwind)]
    pub fn configure_log(&self, log: u32, options: LogOptions) -> Result<()> {
        let config = options.try_into()?;
        self.ask(log, |log| log.set_config(config))
    }

    #[napi(catch_unwind)]
    pub fn become_leader(&self, token: u32, log: u32, leader_epoch: i32) -> Result<()> {
        self.submit_to(Lane::Io, token, log, move |log| {
            log.become_leader(leader_epoch).map(Done::Offsets)
        })
    }

    /// Gives the high watermark that the log has then, which may be lower.
    #[napi(catch_unwind)]
    pub fn set_high_watermark(&self, log: u32, leader_epoch: i32, offset: i64) -> Result<i64> {
        self.ask(log, |log| log.set_high_watermark(leader_epoch, offset))
    }

    #[napi(catch_unwind)]
    pub fn sync(&self, token: u32, log: u32) -> Result<()> {
        self.submit_to(Lane::Io, token, log, |log| log.sync().map(Done::Offsets))
    }

    /// `isolation` is 0 to read up to the high watermark, 1 up to the last stable offset, and 2 up
    /// to the log end.
    #[napi(catch_unwind)]
    pub fn read(
        &self,
        token: u32,
        log: u32,
        leader_epoch: i32,
        offset: f64,
        max_bytes: u32,
        min_one_batch: bool,
        isolation: u32,
        results: Float64Array,
    ) -> Result<bool> {
        let results = row_mut(results)?;
        let isolation = match isolation {
            0 => Isolation::HighWatermark,
            1 => Isolation::LastStable,
            _ => Isolation::LogEnd,
        };
        let offset = offset as i64;
        let options = ReadOptions { leader_epoch, offset, max_bytes, min_one_batch, isolation };
        self.with(|engine| {
            let result = engine.storage.read(token, log as usize, options);
            let Some(result) = result.map_err(js_error)? else { return Ok(false) };
            self.write_result(result.map(Done::Read), &mut engine.storage, results);
            Ok(true)
        })
    }

    /// Lets go of a range that was read and will not be sent.
    #[napi(catch_unwind)]
    pub fn release_range(&self, range: u32) -> Result<()> {
        self.with(|engine| engine.storage.take_range(range as usize).map(drop).map_err(js_error))
    }
}
