//! What a replica asks of its log beyond what a lone leader does.

use std::path::PathBuf;

use klamm_engine::{Done, Lane};
use napi::Result;
use napi_derive::napi;

use super::NativeEngine;
use super::cleanup::LogName;

#[napi]
impl NativeEngine {
    #[napi(catch_unwind)]
    pub fn become_follower(&self, token: u32, log: u32, leader_epoch: i32) -> Result<()> {
        self.submit_to(Lane::Io, token, log, move |log| {
            log.become_follower(leader_epoch).map(Done::Offsets)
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
