//! One pass: maps the keys of the dirty segments, then rewrites the log from its start.
//!
//! Going in offset order is what makes a crash harmless: a tombstone or a marker is touched only
//! when the records before it are durably gone.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::draft::Draft;
use super::key_map::KeyMap;
use super::plan::mergeable;
use super::rules::{Batch, Rules, Verdict};
use super::swap::Swap;
use super::transactions::{Aborts, Unended};
use crate::batch::for_each_key;
use crate::epochs::LeaderEpochs;
use crate::error::LogError;
use crate::log::Log;
use crate::log::state::SegmentEntry;
use crate::segment::{Landmark, ScanError, Scanner, Summary};

/// Why a pass ends early. What it has swapped so far stays.
pub(super) enum Halt {
    /// It was told to stop, a truncation waits, or its segments were deleted meanwhile.
    GaveWay,
    Failed(LogError),
    /// The records of the batch being visited cannot be decoded.
    Malformed,
}

impl From<LogError> for Halt {
    fn from(error: LogError) -> Self {
        Self::Failed(error)
    }
}

pub(super) struct Pass<'a> {
    pub(super) log: &'a Log,
    pub(super) stop: &'a AtomicBool,
    pub(super) epochs: LeaderEpochs,
}

impl Pass<'_> {
    /// Maps the committed records from an offset on. Returns the first offset that it had no room for.
    pub(super) fn map_keys(
        &self,
        dirty: &[SegmentEntry],
        from_offset: i64,
        map: &mut KeyMap,
    ) -> Result<Option<i64>, Halt> {
        let flow = self.for_each_batch(dirty, |&Batch { header, body, aborted }| {
            let mut flow = Continue(());
            if header.last_offset() >= from_offset && !header.is_control() && aborted.is_none() {
                let walked = for_each_key(header, body, |record| {
                    let key = record.key.filter(|_| record.offset >= from_offset);
                    if key.is_some_and(|key| !map.put(key, record.offset)) {
                        flow = Break(record.offset);
                    }
                    flow.map_break(drop)
                });
                walked.map_err(|_| Halt::Malformed)?;
            }
            Ok(flow)
        })?;
        Ok(flow.break_value())
    }

    /// Rewrites the segments, merging neighbours that fit in one.
    pub(super) fn clean(&self, mut segments: &[SegmentEntry], rules: &Rules) -> Result<(), Halt> {
        let mut unended = Unended::default();
        while let (group @ [first, ..], rest) =
            segments.split_at(mergeable(segments, &rules.config))
        {
            let end_offset = group[group.len() - 1].summary.next_offset;
            let judge = |batch: &Batch<'_>, unended: &mut Unended| {
                rules.judge(batch, end_offset, unended).map_err(|_| Halt::Malformed)
            };
            let at_start = unended.clone();
            let find_change = |batch: &Batch<'_>| {
                let is_entry_kept = batch.aborted == rules.index_entry(batch);
                match judge(batch, &mut unended)? {
                    Verdict::Keep if is_entry_kept || !batch.header.is_control() => {
                        Ok(Continue(()))
                    }
                    _ => Ok(Break(())),
                }
            };
            if group.len() > 1 || self.for_each_batch(group, find_change)?.is_break() {
                unended = at_start;
                self.rewrite(group, first.summary.base_offset, rules, |it| {
                    judge(it, &mut unended)
                })?;
            }
            segments = rest;
        }
        Ok(())
    }

    fn rewrite(
        &self,
        group: &[SegmentEntry],
        base_offset: i64,
        rules: &Rules,
        mut judge: impl FnMut(&Batch<'_>) -> Result<Verdict, Halt>,
    ) -> Result<(), Halt> {
        let (log, config) = (self.log, &rules.config);
        let swap = Swap::after(log.maintainer.lock().last_swap, base_offset);
        let mut draft = Draft::create(&log.disk, &swap.draft_path(&log.dir), base_offset)?;
        let _never_breaks =
            self.for_each_batch::<()>(group, |batch @ &Batch { header, body, .. }| {
                match judge(batch)? {
                    Verdict::Drop => {}
                    Verdict::Keep => draft.push(header, body, config.index_interval_bytes)?,
                    Verdict::Rewrite { selection, delete_horizon_ms } => {
                        let (header, body) =
                            selection.apply(header, body, delete_horizon_ms, config)?;
                        draft.push(&header, &body, config.index_interval_bytes)?;
                    }
                }
                if let Some(aborted) = rules.index_entry(batch) {
                    draft.add_aborted(aborted);
                }
                Ok(Continue(()))
            })?;
        self.check_wanted()?;
        if log.swap(swap, draft, group)? { Ok(()) } else { Err(Halt::GaveWay) }
    }

    fn check_wanted(&self) -> Result<(), Halt> {
        if self.log.is_stopped.load(Relaxed) {
            drop(self.log.live_state()?);
        }
        let must_yield = self.stop.load(Relaxed) || self.log.waiting_truncations.load(Relaxed) > 0;
        if must_yield { Err(Halt::GaveWay) } else { Ok(()) }
    }

    fn for_each_batch<B>(
        &self,
        segments: &[SegmentEntry],
        mut visit: impl FnMut(&Batch<'_>) -> Result<ControlFlow<B>, Halt>,
    ) -> Result<ControlFlow<B>, Halt> {
        for entry in segments {
            match self.walk(entry, &mut visit) {
                Ok(Continue(())) => {}
                Err(_) if entry.segment.is_retired() => return Err(Halt::GaveWay),
                ended => return ended,
            }
        }
        Ok(Continue(()))
    }

    /// Checks all that a reader would, since a new checkpoint will vouch for what is copied.
    fn walk<B>(
        &self,
        SegmentEntry { segment, summary, .. }: &SegmentEntry,
        visit: &mut impl FnMut(&Batch<'_>) -> Result<ControlFlow<B>, Halt>,
    ) -> Result<ControlFlow<B>, Halt> {
        let damage = |error| self.log.stop_at(segment, error);
        let file = segment.file(&self.log.disk)?;
        let start = Landmark::starting_with(summary.base_offset, 0);
        let mut scanner = Scanner::within(&*file, summary, start);
        let mut found = Summary::empty(summary.base_offset);
        let mut aborts = Aborts::of(self.log, summary);
        while let Some((position, header)) = scanner.next_checked().map_err(damage)? {
            self.check_wanted()?;
            if self.epochs.contradict(&header) {
                return Err(damage(ScanError::wrong_epoch(position)).into());
            }
            found.account_for(&header);
            let aborted = aborts.find(&header)?;
            let body = scanner.body(position, &header).map_err(damage)?;
            match visit(&Batch { header: &header, body, aborted }) {
                Ok(Continue(())) => {}
                Err(Halt::Malformed) => return Err(damage(ScanError::malformed(position)).into()),
                ended => return ended,
            }
        }
        found.check_against(summary).map_err(damage)?;
        Ok(Continue(()))
    }
}
