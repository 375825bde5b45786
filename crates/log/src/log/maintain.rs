//! The work that follows appends but must not delay them.

use std::sync::Arc;

use super::appender::Appender;
use super::marks::Marks;
use super::state::{IndexPlace, Maintenance, SegmentEntry};
use super::write_back::WriteBack;
use super::{Log, Swap};
use crate::checkpoint::{Checkpoint, SavedSegment};
use crate::error::{LogError, Result, unless_disk_full};
use crate::sealed::Sealed;
use crate::segment::Summary;

#[derive(Default)]
pub(super) struct Maintainer {
    /// The active segment as the stored checkpoint has it, unless that is missing or out of date.
    pub(super) checkpointed: Option<Summary>,
    /// Where the stored checkpoint ends, out of date or not.
    pub(super) recovery_point: i64,
    pub(super) marks: Marks,
    /// The last one that a checkpoint has committed.
    pub(super) last_swap: Option<Swap>,
    pub(super) write_back: WriteBack,
}

/// A checkpoint that has no segments yet, and those that it is to list.
pub(super) struct Snapshot(Checkpoint, Vec<SegmentEntry>);

impl Log {
    /// Frees expired producers and paces write-back. After a roll it also syncs the log, saves its
    /// indexes and advances the recovery point. What fails is tried again at the next call.
    pub fn maintain(&self) -> Result<()> {
        let mut maintainer = self.maintainer.lock();
        let mut state = self.live_state()?;
        state.maintenance = Maintenance::Done;
        let has_rolled = matches!(&state.segments[..], [.., rolled, _]
            if matches!(rolled.index, IndexPlace::Memory(_)));
        drop(state);

        let expired_until_ms = self.expired_until_ms(self.disk.clock.wall_ms());
        self.appender.lock().sweep_producers(expired_until_ms);
        self.pace_write_back(&mut maintainer)?;
        if has_rolled {
            self.checkpoint(&mut maintainer)?;
        }
        Ok(())
    }

    fn pace_write_back(&self, maintainer: &mut Maintainer) -> Result<()> {
        let state = self.state.lock();
        let Some(active) = state.segments.last() else { return Ok(()) };
        let (segment, summary) = (Arc::clone(&active.segment), active.summary);
        drop(state);

        if let Some(range) = maintainer.write_back.advance(&summary, self.disk.clock.monotonic_ms())
        {
            segment.file(&self.disk)?.start_write_back(range);
        }
        Ok(())
    }

    /// Moves the recovery point to the log end, unless it is there already.
    pub(super) fn checkpoint(&self, maintainer: &mut Maintainer) -> Result<()> {
        let active = self.state.lock().segments.last().map(|entry| entry.summary);
        if active == maintainer.checkpointed {
            return Ok(());
        }
        self.checkpoint_with(maintainer, |_| ())
    }

    /// Saves a checkpoint at the log end, as `edit` leaves it.
    pub(super) fn checkpoint_with(
        &self,
        maintainer: &mut Maintainer,
        edit: impl FnOnce(&mut Checkpoint),
    ) -> Result<()> {
        let snapshot = self.snapshot(&self.appender.lock());
        self.save_checkpoint(maintainer, snapshot, edit)
    }

    pub(super) fn snapshot(&self, appender: &Appender) -> Snapshot {
        let producers = appender.producers.clone();
        let state = self.state.lock();
        let (epochs, clean_offset) = (state.epochs.clone(), state.clean_offset);
        let (segments, transactions) = (Vec::new(), state.transactions.clone());
        let checkpoint =
            Checkpoint { segments, epochs, producers, transactions, clean_offset, last_swap: None };
        Snapshot(checkpoint, state.segments.clone())
    }

    pub(super) fn save_checkpoint(
        &self,
        maintainer: &mut Maintainer,
        Snapshot(mut checkpoint, entries): Snapshot,
        edit: impl FnOnce(&mut Checkpoint),
    ) -> Result<()> {
        self.sync_to_end(&mut self.syncer.lock())?;
        let mut segments = Vec::with_capacity(entries.len());
        for entry in &entries {
            let stamp = match &entry.index {
                IndexPlace::Disk(stamp) => *stamp,
                IndexPlace::Memory(index) => {
                    index.save(&self.disk, &entry.segment.path)?;
                    index.stamp()
                }
            };
            segments.push(SavedSegment {
                summary: entry.summary,
                stamp,
                written_ms: entry.written_ms,
            });
        }
        (checkpoint.segments, checkpoint.last_swap) = (segments.clone(), maintainer.last_swap);
        edit(&mut checkpoint);
        checkpoint.save(&self.disk, &self.dir)?;
        maintainer.checkpointed = entries.last().map(|entry| entry.summary);
        maintainer.recovery_point = maintainer.checkpointed.map_or(0, |it| it.next_offset);

        let rolled = entries.iter().zip(segments).rev().skip(1);
        for (saved, SavedSegment { summary, stamp, .. }) in rolled {
            if let IndexPlace::Memory(_) = saved.index
                && let Some(entry) = self.state.lock().entry_of(&saved.segment, summary.base_offset)
            {
                entry.index = IndexPlace::Disk(stamp);
            }
        }
        Ok(())
    }

    /// Stops the log and makes all of it durable. On a full disk the next start scans more.
    /// `LogDir::close` does this for one log after another; calling it first on several threads
    /// lets their fsyncs overlap.
    pub fn close(&self) -> Result<()> {
        self.abandon();
        let mut maintainer = self.maintainer.lock();
        self.sync_to_end(&mut self.syncer.lock())?;
        match self.stop(LogError::Closed) {
            LogError::Closed => unless_disk_full(self.checkpoint(&mut maintainer)),
            // No checkpoint: it would vouch for damaged records, and be in the way of the cure.
            failure => Err(failure),
        }
    }
}
