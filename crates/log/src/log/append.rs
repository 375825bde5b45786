//! A leader's append: validate outside every lock, then check, write and publish under one.

use std::hash::{BuildHasher, RandomState};
use std::io::IoSlice;
use std::sync::Arc;

use super::maintain::WRITE_BACK_STEP_BYTES;
use super::state::{IndexPlace, Maintenance, SegmentEntry, State};
use super::{Log, Offsets};
use crate::batch::{Batch, Header, ValidBatch};
use crate::error::{Context, LogError, Result};
use crate::fs::{File, OpenMode, write_all};
use crate::producers::Producers;
use crate::segment::Segment;

/// How often the memory of expired producers is freed. They stop counting when they expire.
const PRODUCER_SWEEP_INTERVAL_MS: i64 = 10 * 60 * 1000;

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

/// What only the holder of the append lock needs.
pub(super) struct Appender {
    pub(super) producers: Producers,
    pub(super) has_folder: bool,
    last_sweep_ms: i64,
    is_sweep_due: bool,
    /// When the active segment was made or opened.
    active_since_ms: i64,
    /// Drawn anew for each segment.
    jitter_seed: u64,
}

impl Appender {
    pub(super) fn new(now_ms: i64) -> Self {
        Self {
            producers: Producers::default(),
            has_folder: false,
            last_sweep_ms: now_ms,
            is_sweep_due: false,
            active_since_ms: now_ms,
            jitter_seed: random(),
        }
    }

    pub(super) fn sweep_producers(&mut self, expired_until_ms: i64) {
        if std::mem::take(&mut self.is_sweep_due) {
            self.producers.expire(expired_until_ms);
        }
    }

    /// The active segment, unless the batch must start a new one.
    fn segment_for<'a>(
        &self,
        state: &'a State,
        header: &Header,
        now_ms: i64,
    ) -> Option<&'a SegmentEntry> {
        let (active, config) = (state.segments.last()?, &state.config);
        let summary = &active.summary;
        // Kafka ages a segment by its records' own timestamps, where they have any.
        let age_ms = match summary.first_timestamp_ms {
            first_ms @ 0.. => header.max_timestamp_ms().saturating_sub(first_ms),
            _ => now_ms - self.active_since_ms,
        };
        let jitter_ms = match config.segment_jitter_ms.min(config.segment_ms) {
            max_ms @ 1.. => (self.jitter_seed % max_ms as u64) as i64,
            _ => 0,
        };
        let must_roll = u64::from(summary.size) + u64::from(header.size()) > config.segment_bytes
            || age_ms > config.segment_ms - jitter_ms
            || !summary.can_address(header.size(), header.last_offset())
            || matches!(&active.index, IndexPlace::Memory(index)
                if index.is_full(config.segment_index_bytes));
        (!must_roll || summary.size == 0).then_some(active)
    }
}

fn random() -> u64 {
    RandomState::new().hash_one(())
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

    pub(super) fn expired_until_ms(&self, now_ms: i64) -> i64 {
        now_ms.saturating_sub(self.disk.producer_id_expiration_ms)
    }

    /// Starts a segment without an append, if the active one has records and `is_due` says so.
    pub(super) fn roll_if(&self, now_ms: i64, is_due: impl Fn(&State) -> bool) -> Result<()> {
        let appender = &mut *self.appender.lock();
        let state = self.live_state()?;
        let log_end = state.offsets.log_end;
        if state.segments.last().is_some_and(|active| active.summary.size > 0) && is_due(&state) {
            drop(state);
            self.roll(appender, log_end, now_ms)?;
        }
        Ok(())
    }

    /// Starts a segment. Syncing it, its directory and the one before is left to `sync`.
    fn roll(&self, appender: &mut Appender, offset: i64, now_ms: i64) -> Result<Arc<dyn File>> {
        if !appender.has_folder {
            // An existing folder is an error: where names ignore case, it is another topic's.
            self.disk.fs.create_dir(&self.dir).context("create", &self.dir)?;
            appender.has_folder = true;
        }
        if self.state.lock().segments.is_empty() {
            self.mark_folder()?;
        }
        let segment = Segment::new(&self.dir, offset, 0);
        let file = segment.open(&self.disk, OpenMode::Create)?;
        (appender.active_since_ms, appender.jitter_seed) = (now_ms, random());
        let mut state = self.state.lock();
        if !state.segments.is_empty() {
            state.need_maintenance();
        }
        state.segments.push(SegmentEntry::empty(segment, offset));
        state.tail.clear();
        Ok(file)
    }

    fn write(
        &self,
        appender: &mut Appender,
        file: &dyn File,
        position: u32,
        ValidBatch { header, body }: &ValidBatch<'_>,
        now_ms: i64,
    ) -> Result<AppendInfo> {
        let (start, end) = (u64::from(position), u64::from(position) + u64::from(header.size()));
        let written = write_all(file, start, &mut [IoSlice::new(&header.0), IoSlice::new(body)]);
        if written.is_err() {
            // With part of a batch left in the file, only recovery can make the log whole again.
            let cut = file.truncate(start).context("undo a failed append in", &self.dir);
            cut.map_err(|error| self.stop(error))?;
        }
        written.context("append to", &self.dir)?;

        appender.producers.record(header, now_ms);
        let is_sweep_due = now_ms - appender.last_sweep_ms >= PRODUCER_SWEEP_INTERVAL_MS
            && !appender.producers.is_empty();
        if is_sweep_due {
            (appender.last_sweep_ms, appender.is_sweep_due) = (now_ms, true);
        }

        let state = &mut *self.state.lock();
        let active = state.segments.last_mut().expect("the batch went to the active segment");
        active.extend(header, state.config.index_interval_bytes, now_ms);
        state.tail.push(header.base_offset(), position, now_ms);
        state.offsets.log_end = header.last_offset() + 1;
        if is_sweep_due || start / WRITE_BACK_STEP_BYTES != end / WRITE_BACK_STEP_BYTES {
            state.need_maintenance();
        }
        let mut info = answer(state, header.base_offset(), header.last_offset());
        if header.has_log_append_time() {
            info.log_append_time_ms = header.max_timestamp_ms();
        }
        Ok(info)
    }
}

fn answer(state: &mut State, base_offset: i64, last_offset: i64) -> AppendInfo {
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
