//! Whatever removes records: retention, DeleteRecords, compaction and the deletion of a log.

use std::sync::Arc;

use klamm_engine::{Done, Lane};
use klamm_log::{CompactOptions, Compacted, LogDir};
use napi::Result;
use napi_derive::napi;

use super::NativeEngine;

#[napi(object)]
pub struct LogName {
    pub topic: String,
    pub partition: i32,
    pub topic_id: String,
}

#[napi(object, object_from_js = false)]
pub struct Compaction {
    pub bytes_before: f64,
    pub bytes_after: f64,
}

#[napi]
impl NativeEngine {
    #[napi(catch_unwind)]
    pub fn delete_records(&self, token: u32, log: u32, epoch: i32, offset: f64) -> Result<()> {
        self.submit_to(Lane::Io, token, log, move |log| {
            log.delete_records(epoch, offset as i64).map(Done::Offsets)
        })
    }

    #[napi(catch_unwind)]
    pub fn log_start_of(&self, log: u32) -> Result<i64> {
        self.ask(log, |log| log.offsets().log_start)
    }

    #[napi(catch_unwind)]
    pub fn is_retention_due(&self, log: u32) -> Result<bool> {
        self.ask(log, |log| log.is_retention_due())
    }

    #[napi(catch_unwind)]
    pub fn enforce_retention(&self, token: u32, log: u32) -> Result<()> {
        self.submit_to(Lane::Background, token, log, |log| {
            log.enforce_retention().map(Done::Offsets)
        })
    }

    /// Null when no compaction is due.
    #[napi(catch_unwind)]
    pub fn compaction_priority(&self, log: u32) -> Result<Option<f64>> {
        self.ask(log, |log| log.compaction_priority())
    }

    /// When the job has ended, `lastCompaction` tells what it did.
    #[napi(catch_unwind)]
    pub fn compact(&self, token: u32, log: u32, map_bytes: f64) -> Result<()> {
        let stop = self.with(|engine| Ok(Arc::clone(&engine.stopping)))?;
        let options = CompactOptions { map_bytes: map_bytes as usize };
        self.submit_to(Lane::Cleaner, token, log, move |log| {
            Ok(Done::Value(Box::new(log.compact(options, &stop)?)))
        })
    }

    #[napi(catch_unwind)]
    pub fn last_compaction(&self) -> Result<Compaction> {
        let Compacted { bytes_before, bytes_after, .. } = self.take_value()?;
        Ok(Compaction { bytes_before: bytes_before as f64, bytes_after: bytes_after as f64 })
    }

    /// Any later call with this log's number throws.
    #[napi(catch_unwind)]
    pub fn forget_log(&self, log: u32) -> Result<()> {
        self.tell(|engine| engine.storage.forget_log(log as usize))
    }

    #[napi(catch_unwind)]
    pub fn delete_log(&self, token: u32, name: LogName) -> Result<()> {
        self.tell(|engine| {
            engine.storage.delete_log(token, name.topic, name.partition, name.topic_id)
        })
    }

    /// Looks for folders that no open log has. When the job has ended, `unopenedLogs` gives them.
    #[napi(catch_unwind)]
    pub fn find_unopened_logs(&self, token: u32) -> Result<()> {
        self.with(|engine| {
            let job = |dir: &LogDir| Ok(Done::Value(Box::new(dir.unopened_logs()?)));
            engine.storage.submit(Lane::Io, token, job);
            Ok(())
        })
    }

    #[napi(catch_unwind)]
    pub fn unopened_logs(&self) -> Result<Vec<LogName>> {
        let names = self.take_value::<Vec<(String, i32, String)>>()?.into_iter();
        Ok(names
            .map(|(topic, partition, topic_id)| LogName { topic, partition, topic_id })
            .collect())
    }
}
