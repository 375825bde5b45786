//! Takes a follower's log back to where it agrees with the leader's, or empties it.
//!
//! A crash leaves the log somewhere between as it was and as it should be. Nothing is appended
//! until the cut is durable, so what was cut cannot come back behind newer records.

use std::sync::atomic::Ordering::Relaxed;

use parking_lot::MutexGuard;

use super::appender::Appender;
use super::cut::Cut;
use super::maintain::Maintainer;
use super::state::SegmentEntry;
use super::{Log, Offsets};
use crate::dir::Remains;
use crate::error::{Context, LogError, Result};
use crate::fs::OpenMode;
use crate::producers::Producers;

/// It exists while a cut may not be durable, which a start after a kill could not tell otherwise.
pub(super) const TRUNCATING_FILE: &str = "truncating";

impl Log {
    /// Removes the batches that end at or after an offset, durably. If that reaches below the log
    /// start, the log starts anew: at the offset, or at its old start if that is lower.
    pub fn truncate(&self, leader_epoch: i32, offset: i64) -> Result<Offsets> {
        let offsets = self.offsets_to_cut(leader_epoch, offset)?;
        if offset >= offsets.log_end {
            return Ok(offsets);
        }
        let _cleaner = self.interrupt_cleaner();
        let (maintainer, appender) = (&mut *self.maintainer.lock(), &mut *self.appender.lock());
        let Offsets { log_start, log_end, .. } = self.offsets_to_cut(leader_epoch, offset)?;
        if offset < log_start {
            self.start_anew(maintainer, appender, offset)?;
        } else if offset < log_end {
            match self.find_cut(offset)? {
                cut if cut.offset() < log_start => self.start_anew(maintainer, appender, log_start),
                cut => self.cut_back(maintainer, appender, cut),
            }?;
        }
        Ok(self.offsets())
    }

    /// Empties the log, which then starts and ends at an offset, durably.
    pub fn restart_at(&self, leader_epoch: i32, offset: i64) -> Result<Offsets> {
        let _cleaner = self.interrupt_cleaner();
        let (maintainer, appender) = (&mut *self.maintainer.lock(), &mut *self.appender.lock());
        self.offsets_to_cut(leader_epoch, offset)?;
        self.start_anew(maintainer, appender, offset)?;
        Ok(self.offsets())
    }

    fn offsets_to_cut(&self, leader_epoch: i32, offset: i64) -> Result<Offsets> {
        let state = self.live_state()?;
        state.check_follower(leader_epoch)?;
        let Offsets { log_start, log_end, .. } = state.offsets;
        if offset < 0 {
            return Err(LogError::OffsetOutOfRange { offset, log_start, log_end });
        }
        Ok(state.offsets)
    }

    /// Ends a compaction pass at its next batch, and keeps another from starting.
    fn interrupt_cleaner(&self) -> MutexGuard<'_, ()> {
        self.waiting_truncations.fetch_add(1, Relaxed);
        let cleaner = self.cleaner.lock();
        self.waiting_truncations.fetch_sub(1, Relaxed);
        cleaner
    }

    fn cut_back(
        &self,
        maintainer: &mut Maintainer,
        appender: &mut Appender,
        cut: Cut,
    ) -> Result<()> {
        let (offset, kept) = (cut.offset(), cut.kept);
        let mut undone = self.find_undone(&appender.producers, offset)?;
        let flag = self.dir.join(TRUNCATING_FILE);
        self.disk.with_reserve(|_| self.disk.open(&flag, OpenMode::Create).map(drop))?;

        let mut transactions = self.state.lock().transactions.clone();
        transactions.undo(offset, undone.take_transactions());
        appender.producers.undo(undone, &transactions);
        appender.count_producers();
        let mut syncer = self.syncer.lock();
        syncer.linked_segment = syncer.linked_segment.min(Some(kept.summary.base_offset));
        let mut state = self.state.lock();
        let place = cut.place..state.segments.len();
        let replaced = state.replace_segments(place, Some(kept.clone()));
        state.cuts.record(kept.summary.base_offset, kept.summary.size);
        state.transactions = transactions;
        state.end_at(offset);
        drop((state, syncer));

        // Only recovery can bring the files in line with the state again.
        self.cut_files(maintainer, appender, &kept, &replaced).map_err(|error| self.stop(error))?;
        let _else_the_next_start_does_it = self.disk.remove(&flag);
        Ok(())
    }

    fn cut_files(
        &self,
        maintainer: &mut Maintainer,
        appender: &Appender,
        SegmentEntry { segment, summary, .. }: &SegmentEntry,
        replaced: &[SegmentEntry],
    ) -> Result<()> {
        // What a checkpoint vouches for must not go before the checkpoint does.
        if maintainer.recovery_point > summary.next_offset {
            self.disk.with_reserve(|_| {
                self.save_checkpoint(maintainer, self.snapshot(appender), |_| ())
            })?;
        }
        replaced[0].segment.close();
        if let later @ [_, ..] = &replaced[1..] {
            later.iter().rev().try_for_each(|entry| entry.segment.remove_files(&self.disk))?;
            self.disk.sync_dir(&self.dir)?;
        }
        let file = segment.file(&self.disk)?;
        file.truncate(summary.size.into()).context("truncate", &segment.path)?;
        self.sync_segment(segment)
    }

    /// At a start, makes durable as much of a truncation as a killed process had done.
    pub(super) fn settle_truncation(&self, names: &[String]) -> Result<()> {
        if !names.iter().any(|name| name == TRUNCATING_FILE) {
            return Ok(());
        }
        let active = self.state.lock().segments.last().map(|entry| entry.segment.clone());
        if let Some(segment) = active {
            self.sync_segment(&segment)?;
        }
        self.disk.sync_dir(&self.dir)?;
        self.disk.remove(&self.dir.join(TRUNCATING_FILE)).map(drop)
    }

    /// Deletes the whole folder, which is one step. A crash or an error after that step may leave
    /// the log empty at offset 0.
    pub(super) fn start_anew(
        &self,
        maintainer: &mut Maintainer,
        appender: &mut Appender,
        offset: i64,
    ) -> Result<()> {
        let mut syncer = self.syncer.lock();
        let mut state = self.state.lock();
        // Before the rename, or a reader would take its segment for missing.
        let count = state.segments.len();
        let replaced = state.replace_segments(0..count, None);
        state.cuts.record(i64::MIN, 0);
        state.start_at(0);
        drop(state);
        drop(replaced);
        (*maintainer, *syncer) = Default::default();
        appender.producers = Producers::default();
        appender.count_producers();
        if appender.has_folder {
            let remains = Remains::of_log(&self.disk, &self.dir, &self.topic_id);
            drop(remains.map_err(|error| self.stop(error))?);
            appender.has_folder = false;
        }
        if offset > 0 {
            self.make_folder(appender)?;
            let mark = &mut maintainer.marks.log_start;
            match mark.raise(&self.disk, &self.dir, offset) {
                // The mark is there, and would hide what is appended below it.
                Err(error) if mark.offset() > 0 => return Err(self.stop(error)),
                raised => raised?,
            }
            appender.producers = Producers::forgotten();
            self.state.lock().start_at(offset);
            self.disk.sync_dir(&self.disk.root).map_err(|error| self.stop(error))?;
        }
        Ok(())
    }
}
