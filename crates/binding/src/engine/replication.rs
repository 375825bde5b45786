//! What a replica asks of its log beyond what a lone leader does.

#![expect(clippy::too_many_arguments, reason = "numbers cross the boundary faster than objects")]

use std::path::PathBuf;

use klamm_engine::{Done, Lane, Origin};
use napi::Result;
use napi_derive::napi;

use super::borrowed::Float64Array;
use super::cleanup::LogName;
use super::{NativeEngine, js_error};

#[napi]
impl NativeEngine {
    #[napi(catch_unwind)]
    pub fn become_follower(&self, token: u32, log: u32, leader_epoch: i32) -> Result<()> {
        self.submit_to(Lane::Io, token, log, move |log| {
            log.become_follower(leader_epoch).map(Done::Offsets)
        })
    }

    /// Appends `length` bytes at `position` of a response's frame. Gives false if it ends later.
    #[napi(catch_unwind)]
    pub fn append_replicated(
        &self,
        token: u32,
        log: u32,
        frame: u32,
        position: u32,
        length: u32,
        leader_epoch: i32,
        results: Float64Array,
    ) -> Result<bool> {
        self.with(|engine| {
            let frame = engine.peers.frame(frame as usize).map_err(js_error)?;
            let records = position as usize..position as usize + length as usize;
            let (storage, origin) = (&mut engine.storage, Origin::Leader { leader_epoch });
            let result = storage.append(token, log as usize, (frame, records), origin);
            let Some(result) = result.map_err(js_error)? else { return Ok(false) };
            self.write_result(result.map(Done::Appended), storage, results);
            Ok(true)
        })
    }

    #[napi(catch_unwind)]
    pub fn truncate(&self, token: u32, log: u32, leader_epoch: i32, offset: i64) -> Result<()> {
        self.submit_to(Lane::Io, token, log, move |log| {
            log.truncate(leader_epoch, offset).map(Done::Offsets)
        })
    }

    #[napi(catch_unwind)]
    pub fn restart_at(&self, token: u32, log: u32, leader_epoch: i32, offset: i64) -> Result<()> {
        self.submit_to(Lane::Io, token, log, move |log| {
            log.restart_at(leader_epoch, offset).map(Done::Offsets)
        })
    }

    #[napi(catch_unwind)]
    pub fn cleaned_offset_of(&self, log: u32) -> Result<i64> {
        self.ask(log, |log| log.cleaned_offset())
    }

    #[napi(catch_unwind)]
    pub fn set_tombstone_limit(&self, log: u32, offset: f64) -> Result<()> {
        self.ask(log, |log| log.set_tombstone_limit(offset as i64))
    }

    #[napi(catch_unwind)]
    pub fn is_damaged(&self, log: u32) -> Result<bool> {
        self.ask(log, |log| log.is_damaged())
    }

    /// When the job has ended, `setAsidePath` tells where the folder has gone.
    #[napi(catch_unwind)]
    pub fn set_aside_log(&self, token: u32, name: LogName) -> Result<()> {
        self.with(|engine| {
            engine.storage.submit(Lane::Io, token, move |dir| {
                let path = dir.set_aside_log(&name.topic, name.partition, &name.topic_id)?;
                Ok(Done::Value(Box::new(path)))
            });
            Ok(())
        })
    }

    #[napi(catch_unwind)]
    pub fn set_aside_path(&self) -> Result<Option<String>> {
        Ok(self.take_value::<Option<PathBuf>>()?.map(|path| path.display().to_string()))
    }
}
