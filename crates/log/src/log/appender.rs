//! What a leader's appends and a follower's share: rolling, writing and publishing.

use std::hash::{BuildHasher, RandomState};
use std::io::IoSlice;
use std::sync::Arc;

use parking_lot::MutexGuard;

use super::Log;
use super::state::{IndexPlace, SegmentEntry, State};
use super::write_back::WRITE_BACK_STEP_BYTES;
use crate::batch::{Header, Marker};
use crate::config::LogConfig;
use crate::error::{Context, Result};
use crate::fs::{File, OpenMode, write_all};
use crate::producers::{Producers, Share};
use crate::segment::{Segment, Summary};

/// How often the memory of expired producers is freed. They stop counting when they expire.
const PRODUCER_SWEEP_INTERVAL_MS: i64 = 10 * 60 * 1000;

/// What only the holder of the append lock needs.
pub(super) struct Appender {
    pub(super) producers: Producers,
    pub(super) share: Share,
    pub(super) has_folder: bool,
    last_sweep_ms: i64,
    is_sweep_due: bool,
    /// When the active segment was made or opened.
    active_since_ms: i64,
    /// Drawn anew for each segment.
    jitter_seed: u64,
}

impl Appender {
    pub(super) fn new(share: Share, now_ms: i64) -> Self {
        Self {
            producers: Producers::default(),
            share,
            has_folder: false,
            last_sweep_ms: now_ms,
            is_sweep_due: false,
            active_since_ms: now_ms,
            jitter_seed: random(),
        }
    }

    /// Whether it is time for `sweep_producers`. It says so once.
    pub(super) fn starts_sweep(&mut self, now_ms: i64) -> bool {
        let is_due =
            now_ms - self.last_sweep_ms >= PRODUCER_SWEEP_INTERVAL_MS && !self.producers.is_empty();
        if is_due {
            (self.last_sweep_ms, self.is_sweep_due) = (now_ms, true);
        }
        is_due
    }

    pub(super) fn sweep_producers(&mut self, expired_until_ms: i64) {
        if std::mem::take(&mut self.is_sweep_due) {
            self.producers.expire(expired_until_ms);
            self.count_producers();
        }
    }

    /// Notes a batch that is in the log, within the limits on producers.
    pub(super) fn record_producer(&mut self, header: &Header, marker: Option<Marker>, now_ms: i64) {
        if header.producer_id().is_none() {
            return;
        }
        let limit = self.share.limit();
        self.share.note_evicted(self.producers.record(header, marker, now_ms, limit), limit);
        self.count_producers();
    }

    /// Call it after their number may have changed.
    pub(super) fn count_producers(&mut self) {
        self.share.hold(self.producers.len());
    }

    /// The active segment, unless the batch must start a new one.
    pub(super) fn segment_for<'a>(
        &self,
        state: &'a State,
        header: &Header,
        now_ms: i64,
    ) -> Option<&'a SegmentEntry> {
        let (active, config) = (state.segments.last()?, &state.config);
        let is_index_full = active.summary.size > 0
            && matches!(&active.index, IndexPlace::Memory(index)
                if index.is_full(config.segment_index_bytes));
        (!is_index_full && self.fits(&active.summary, config, header, now_ms)).then_some(active)
    }

    /// Whether the active segment's size and age leave room for a batch.
    pub(super) fn fits(
        &self,
        summary: &Summary,
        config: &LogConfig,
        header: &Header,
        now_ms: i64,
    ) -> bool {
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
            || age_ms > config.segment_ms - jitter_ms;
        (!must_roll || summary.size == 0)
            && summary.can_address(header.size(), header.last_offset())
    }
}

fn random() -> u64 {
    RandomState::new().hash_one(())
}

impl Log {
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

    pub(super) fn make_folder(&self, appender: &mut Appender) -> Result<()> {
        if !appender.has_folder {
            // An existing folder is an error: where names ignore case, it is another topic's.
            self.disk.fs.create_dir(&self.dir).context("create", &self.dir)?;
            appender.has_folder = true;
        }
        if self.state.lock().segments.is_empty() {
            self.mark_folder()?;
        }
        Ok(())
    }

    /// Starts a segment. Syncing it, its directory and the one before is left to `sync`.
    pub(super) fn roll(
        &self,
        appender: &mut Appender,
        offset: i64,
        now_ms: i64,
    ) -> Result<Arc<dyn File>> {
        self.make_folder(appender)?;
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

    pub(super) fn write_at_end(
        &self,
        file: &dyn File,
        position: u32,
        parts: &mut [IoSlice<'_>],
    ) -> Result<()> {
        let written = write_all(file, position.into(), parts);
        if written.is_err() {
            // With part of a batch left in the file, only recovery can make the log whole again.
            let cut = file.truncate(position.into()).context("undo a failed append in", &self.dir);
            cut.map_err(|error| self.stop(error))?;
        }
        written.context("append to", &self.dir)
    }

    /// Accounts for the batches that were just written to the active segment.
    pub(super) fn publish<Batches: Iterator<Item = (Header, Option<Marker>)>>(
        &self,
        appender: &mut Appender,
        batches: impl Fn() -> Batches,
        now_ms: i64,
    ) -> MutexGuard<'_, State> {
        batches().for_each(|(header, marker)| appender.record_producer(&header, marker, now_ms));
        let is_sweep_due = appender.starts_sweep(now_ms);

        let mut state = self.state.lock();
        let step_of = |state: &State| {
            state.segments.last().map(|it| u64::from(it.summary.size) / WRITE_BACK_STEP_BYTES)
        };
        let step = step_of(&state);
        if let Some(active) = state.segments.last_mut() {
            active.note_skipped(self.disk.clock.skipped_ms());
        }
        batches().for_each(|(header, marker)| state.extend(&header, marker, now_ms));
        if is_sweep_due || step_of(&state) != step {
            state.need_maintenance();
        }
        state
    }
}
