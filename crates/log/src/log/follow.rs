//! A follower's append: the leader's batches as they are, in one write for each segment.

use std::io::IoSlice;
use std::sync::Arc;

use super::append::answer;
use super::appender::Appender;
use super::maintain::Maintainer;
use super::state::State;
use super::{AppendInfo, Log};
use crate::batch::{Header, Replicated};
use crate::error::{LogError, Result};
use crate::fs::File;
use crate::segment::{Segment, Summary};

/// How the batches meet the log end.
#[derive(Clone, Copy, PartialEq)]
enum Seam {
    /// There is no batch.
    Nothing,
    Adjoining,
    /// Compaction has left gaps below this offset.
    GapsUntil(i64),
    /// The log is empty, and starts inside the first batch.
    StartsInside,
}

/// Batches that go into the active segment together.
struct Run {
    segment: Arc<Segment>,
    position: u32,
    size: usize,
}

impl State {
    fn seam_of(&self, batches: Replicated<'_>, leader_epoch: i32) -> Result<Seam> {
        self.check_follower(leader_epoch)?;
        let Some(first) = batches.headers().next() else { return Ok(Seam::Nothing) };
        let (log_end, next_offset) = (self.offsets.log_end, first.last_offset() + 1);
        if self.offsets.log_start == log_end
            && (first.base_offset() + 1..next_offset).contains(&log_end)
        {
            return Ok(Seam::StartsInside);
        }
        first.check_follows(log_end, self.offsets.last_epoch)?;
        let first_gap = (first.base_offset() > log_end).then_some(next_offset);
        Ok(batches.gaps_until.or(first_gap).map_or(Seam::Adjoining, Seam::GapsUntil))
    }
}

impl Log {
    /// Appends the records field of a leader's Fetch response. A bad batch refuses all of them.
    /// It may take only the first few, or none, so the next fetch starts at the answer's log end.
    pub fn append_replicated(&self, records: &[u8], leader_epoch: i32) -> Result<AppendInfo> {
        let batches = Replicated::parse(records, leader_epoch)?;
        let mut appender = self.appender.lock();
        let seam = self.live_state()?.seam_of(batches, leader_epoch)?;
        if matches!(seam, Seam::Nothing | Seam::Adjoining) {
            return self.write_runs(&mut appender, batches);
        }
        drop(appender);

        let (maintainer, appender) = (&mut *self.maintainer.lock(), &mut *self.appender.lock());
        let seam = self.live_state()?.seam_of(batches, leader_epoch)?;
        match seam {
            Seam::StartsInside => return self.write_across_start(maintainer, appender, batches),
            Seam::GapsUntil(offset) => self.allow_gaps(maintainer, appender, offset)?,
            Seam::Nothing | Seam::Adjoining => {}
        }
        self.write_runs(appender, batches)
    }

    /// Like `append_replicated`, for a thread that must not wait: it returns `None`, having
    /// changed nothing, if the append would take more than one write to an open file.
    pub fn try_append_replicated(
        &self,
        records: &[u8],
        leader_epoch: i32,
    ) -> Option<Result<AppendInfo>> {
        self.replicate_inline(records, leader_epoch).transpose()
    }

    fn replicate_inline(&self, records: &[u8], leader_epoch: i32) -> Result<Option<AppendInfo>> {
        let batches = Replicated::parse(records, leader_epoch)?;
        let Some(mut appender) = self.appender.try_lock() else { return Ok(None) };
        let state = self.live_state()?;
        let (seam, log_end) = (state.seam_of(batches, leader_epoch)?, state.offsets.log_end);
        drop(state);
        let now_ms = self.disk.clock.wall_ms();
        if seam == Seam::Adjoining
            && self.disk.holds_reserve()
            && !appender.producers.is_full(appender.share.limit())
            && let Some(run) = self.next_run(&appender, batches, now_ms)
            && run.size == batches.bytes.len()
            && let Some(file) = run.segment.file_if_open()
        {
            self.write_run(&mut appender, &*file, run.position, batches, now_ms)?;
        } else if seam != Seam::Nothing {
            return Ok(None);
        }
        Ok(Some(self.answer_from(log_end)))
    }

    /// Recovery takes a gap for damage unless the mark has passed it.
    fn allow_gaps(
        &self,
        maintainer: &mut Maintainer,
        appender: &mut Appender,
        offset: i64,
    ) -> Result<()> {
        self.make_folder(appender)?;
        appender.producers.record_gap();
        maintainer.marks.compacted.raise(&self.disk, &self.dir, offset)
    }

    /// The segment must be named after the batch, which lies partly below the log start.
    fn write_across_start(
        &self,
        maintainer: &mut Maintainer,
        appender: &mut Appender,
        batches: Replicated<'_>,
    ) -> Result<AppendInfo> {
        let first = batches.headers().next().expect("the log starts inside a batch");
        let (log_start, now_ms) = (self.offsets().log_start, self.disk.clock.wall_ms());
        if !self.state.lock().segments.is_empty() {
            self.start_anew(maintainer, appender, log_start)?;
        }
        if let Some(offset) = batches.gaps_until {
            self.allow_gaps(maintainer, appender, offset)?;
        }
        self.roll(appender, first.base_offset(), now_ms)?;
        self.write_runs(appender, batches).inspect_err(|_| {
            // The new segment ends below the log end, so nothing else may be appended to it.
            if let Err(error) = self.start_anew(maintainer, appender, log_start) {
                self.stop(error);
            }
        })
    }

    fn write_runs(&self, appender: &mut Appender, mut rest: Replicated<'_>) -> Result<AppendInfo> {
        self.disk.hold_reserve();
        let (log_end, now_ms) = (self.offsets().log_end, self.disk.clock.wall_ms());
        while let Some(first) = rest.headers().next() {
            match self.write_or_roll(appender, &first, rest, now_ms) {
                Ok(size) => rest = rest.split_at(size).1,
                // The caller must learn of what was stored. Its next append meets the error.
                Err(_) if self.offsets().log_end > log_end => break,
                Err(error) => return Err(error),
            }
        }
        Ok(self.answer_from(log_end))
    }

    /// Returns how many bytes it has written.
    fn write_or_roll(
        &self,
        appender: &mut Appender,
        first: &Header,
        batches: Replicated<'_>,
        now_ms: i64,
    ) -> Result<usize> {
        if let Some(Run { segment, position, size }) = self.next_run(appender, batches, now_ms) {
            let file = segment.file(&self.disk)?;
            self.write_run(appender, &*file, position, batches.split_at(size).0, now_ms)?;
            return Ok(size);
        }
        let log_end = self.offsets().log_end;
        if !Summary::empty(log_end).can_address(first.size(), first.last_offset()) {
            let fault = format!("it lies further from offset {log_end} than a segment reaches");
            return Err(LogError::InvalidBatch(fault));
        }
        // Also before a gap, since each segment starts where the one before it ends.
        self.roll(appender, log_end, now_ms).map(|_| 0)
    }

    fn next_run(&self, appender: &Appender, batches: Replicated<'_>, now_ms: i64) -> Option<Run> {
        let state = self.state.lock();
        let active = appender.segment_for(&state, &batches.headers().next()?, now_ms)?;
        let (segment, config) = (Arc::clone(&active.segment), state.config);
        let (mut summary, position) = (active.summary, active.summary.size);
        drop(state);
        for header in batches.headers() {
            if !appender.fits(&summary, &config, &header, now_ms) {
                break;
            }
            summary.account_for(&header);
        }
        Some(Run { segment, position, size: (summary.size - position) as usize })
    }

    fn write_run(
        &self,
        appender: &mut Appender,
        file: &dyn File,
        position: u32,
        batches: Replicated<'_>,
        now_ms: i64,
    ) -> Result<()> {
        self.write_at_end(file, position, &mut [IoSlice::new(batches.bytes)])?;
        drop(self.publish(appender, || batches.with_markers(), now_ms));
        Ok(())
    }

    fn answer_from(&self, base_offset: i64) -> AppendInfo {
        let state = &mut *self.state.lock();
        answer(state, base_offset, state.offsets.log_end - 1)
    }
}
