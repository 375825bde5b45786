//! A leader's append: validate outside every lock, then check, write and publish under one.

use std::io::IoSlice;
use std::sync::Arc;

use super::appender::Appender;
use super::state::{Maintenance, State};
use super::{Log, Offsets};
use crate::batch::{Batch, Header, ValidBatch};
use crate::error::{LogError, Result};
use crate::fs::File;
use crate::segment::Segment;

#[derive(Debug, Clone, Copy)]
pub struct AppendOptions {
    pub leader_epoch: i32,
    /// False for Produce versions before 7.
    pub zstd_allowed: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct AppendInfo {
    pub base_offset: i64,
    pub last_offset: i64,
    /// -1 unless the log stamped the batch. As in Kafka, a duplicate gets the original's largest
    /// timestamp, whoever set it.
    pub log_append_time_ms: i64,
    pub offsets: Offsets,
    /// `flush.messages` is reached: the acknowledgement must wait for `Log::sync`.
    pub sync_due: bool,
    /// `Log::maintain` should run. This is not raised again until it has started.
    pub maintenance_due: bool,
}

/// What the append lock's holder has to do with a valid batch.
enum Step {
    AnswerDuplicate(AppendInfo),
    Write { file: Arc<dyn File>, position: u32 },
    Open { segment: Arc<Segment>, position: u32 },
    Roll,
}

impl Log {
    /// Validates and appends the one batch of a Produce request's records field. After an error
    /// nothing is stored, and a retry of a stored batch gets the original's offsets.
    pub fn append(&self, records: &[u8], options: AppendOptions) -> Result<AppendInfo> {
        let (config, now_ms) = (self.state.lock().config, self.disk.clock.wall_ms());
        let mut batch = Batch::parse(records, options.zstd_allowed)?.validate(&config, now_ms)?;
        let appender = &mut *self.appender.lock();
        let step = self.plan(appender, &mut batch.header, options, now_ms)?;
        self.disk.hold_reserve();
        let (file, position) = match step {
            Step::AnswerDuplicate(info) => return Ok(info),
            Step::Write { file, position } => (file, position),
            Step::Open { segment, position } => (segment.file(&self.disk)?, position),
            Step::Roll => (self.roll(appender, batch.header.base_offset(), now_ms)?, 0),
        };
        self.write(appender, &*file, position, &batch, now_ms)
    }

    /// Like `append`, for a thread that must not wait: it returns `None`, having changed nothing,
    /// if the append would take more than one write to an open file.
    pub fn try_append(&self, records: &[u8], options: AppendOptions) -> Option<Result<AppendInfo>> {
        self.append_inline(records, options).transpose()
    }

    fn append_inline(&self, records: &[u8], options: AppendOptions) -> Result<Option<AppendInfo>> {
        let (config, now_ms) = (self.state.lock().config, self.disk.clock.wall_ms());
        let batch = Batch::parse(records, options.zstd_allowed)?;
        let Some(mut batch) = batch.validate_cheaply(&config, now_ms).transpose()? else {
            return Ok(None);
        };
        let Some(mut appender) = self.appender.try_lock() else { return Ok(None) };
        match self.plan(&appender, &mut batch.header, options, now_ms)? {
            Step::AnswerDuplicate(info) => Ok(Some(info)),
            Step::Write { file, position }
                if self.disk.holds_reserve() && !appender.producers.is_full() =>
            {
                self.write(&mut appender, &*file, position, &batch, now_ms).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// Checks the leader epoch and the producer's sequence, and places the batch at the log end.
    fn plan(
        &self,
        appender: &Appender,
        header: &mut Header,
        options: AppendOptions,
        now_ms: i64,
    ) -> Result<Step> {
        let mut state = self.live_state()?;
        state.check_leader(options.leader_epoch)?;
        let (bytes, limit) = (header.size(), state.config.segment_bytes);
        if u64::from(bytes) > limit {
            return Err(LogError::LargerThanSegment { bytes, limit });
        }
        if let Some(original) = appender.producers.check(header, self.expired_until_ms(now_ms))? {
            let last_offset = original.base_offset + i64::from(original.last_offset_delta);
            let info = answer(&mut state, original.base_offset, last_offset);
            let log_append_time_ms = original.max_timestamp_ms;
            return Ok(Step::AnswerDuplicate(AppendInfo { log_append_time_ms, ..info }));
        }
        header.place(state.offsets.log_end, options.leader_epoch);
        let Some(active) = appender.segment_for(&state, header, now_ms) else {
            return Ok(Step::Roll);
        };
        let position = active.summary.size;
        Ok(match active.segment.file_if_open() {
            Some(file) => Step::Write { file, position },
            None => Step::Open { segment: Arc::clone(&active.segment), position },
        })
    }

    fn write(
        &self,
        appender: &mut Appender,
        file: &dyn File,
        position: u32,
        ValidBatch { header, body }: &ValidBatch<'_>,
        now_ms: i64,
    ) -> Result<AppendInfo> {
        self.write_at_end(file, position, &mut [IoSlice::new(&header.0), IoSlice::new(body)])?;
        let state = &mut *self.publish(appender, || [*header].into_iter(), now_ms);
        let mut info = answer(state, header.base_offset(), header.last_offset());
        if header.has_log_append_time() {
            info.log_append_time_ms = header.max_timestamp_ms();
        }
        Ok(info)
    }
}

pub(super) fn answer(state: &mut State, base_offset: i64, last_offset: i64) -> AppendInfo {
    let offsets = state.offsets;
    let unsynced_records = (offsets.log_end - offsets.synced) as u64;
    let maintenance_due = state.maintenance == Maintenance::Needed;
    if maintenance_due {
        state.maintenance = Maintenance::Requested;
    }
    AppendInfo {
        base_offset,
        last_offset,
        log_append_time_ms: -1,
        offsets,
        sync_due: last_offset >= offsets.synced && unsynced_records >= state.config.flush_messages,
        maintenance_due,
    }
}
