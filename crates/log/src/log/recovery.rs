//! Opens a log that may be on disk: takes what lies below the recovery point from the checkpoint,
//! and scans what lies above it. A clean stop is no special case; it leaves nothing to scan.

use std::io::IoSlice;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::marks::Marks;
use super::state::{IndexPlace, SegmentEntry, Skipped};
use super::truncate::TRUNCATING_FILE;
use super::{Log, NO_EPOCH, Offsets};
use crate::checkpoint::{Checkpoint, SavedSegment};
use crate::error::{Context, LogError, Result, unless_disk_full};
use crate::fs::{File, OpenMode, write_all};
use crate::producers::Producers;
use crate::sealed::{Loaded, Sealed};
use crate::segment::{
    INDEX_EXTENSIONS, Index, LOG_EXTENSION, Landmark, ScanError, Scanner, Segment,
};
use crate::transactions::Transactions;

const COPY_BYTES: usize = 1 << 20;

/// What opening a log had to do, for the operator.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Recovery {
    /// How much was read and found whole above the recovery point.
    pub scanned_bytes: u64,
    /// How much followed the last whole batch, and was moved to `.cut` files.
    pub cut_bytes: u64,
    /// Where the folder of an earlier topic with this name has gone.
    pub set_aside: Option<PathBuf>,
}

impl Log {
    /// Loads the log's folder, if there is one. Afterwards the whole log is durable.
    pub(crate) fn recover(mut self) -> Result<Self> {
        let Some(names) = self.claim_folder()? else { return Ok(self) };
        self.appender.get_mut().has_folder = true;
        self.settle_failed_sync(&names)?;
        let mut base_offsets: Vec<_> =
            names.iter().filter_map(|n| Segment::parse_name(n, LOG_EXTENSION)).collect();
        base_offsets.sort_unstable();

        self.maintainer.get_mut().marks = Marks::among(&names);
        let log_start = self.marks().log_start.offset();
        // A crash may have left any of the segments below this one.
        let holds_start = base_offsets.iter().copied().rfind(|base| *base <= log_start);

        let checkpoint = Checkpoint::load(&self.disk, &self.dir)?;
        // A corrupt checkpoint had a recovery point, and any fault may lie below that.
        let may_cut = !matches!(checkpoint, Loaded::Corrupt);
        if let Loaded::Intact(checkpoint) = &checkpoint {
            self.maintainer.get_mut().last_swap = checkpoint.last_swap;
        }
        let committed = self.maintainer.get_mut().last_swap;
        self.settle_drafts(&names, committed)?;
        match (checkpoint, holds_start.or(base_offsets.first().copied())) {
            (Loaded::Intact(checkpoint), _) if reaches(&checkpoint, holds_start, &base_offsets) => {
                self.restore(checkpoint, log_start)?;
            }
            (_, Some(base_offset)) if base_offset <= log_start => {
                self.start_from_nothing(base_offset)
            }
            // It never had a checkpoint, so a power cut may have kept only its later segments.
            (Loaded::Missing, Some(_)) if !has_indexes(&names) => self.start_empty(log_start)?,
            (_, Some(first)) => {
                let reason = format!(
                    "the records from {log_start} to {first} are missing (an empty file named \
                     log-start.{first} in it gives up only those)"
                );
                return Err(LogError::damaged(&self.dir, reason));
            }
            (Loaded::Missing, None) if log_start == 0 => return Ok(self),
            (Loaded::Missing, None) => self.start_empty(log_start)?,
            (_, None) => return Err(LogError::damaged(&self.dir, "it has no segment")),
        }
        self.replay(&base_offsets, may_cut)?;
        self.apply_start(log_start)?;
        self.remove_leftovers(&names)?;
        self.settle_truncation(&names)?;
        self.sync_to_end(&mut self.syncer.lock())?;
        unless_disk_full(self.checkpoint(&mut self.maintainer.lock()))?;
        Ok(self)
    }

    fn marks(&mut self) -> &Marks {
        &self.maintainer.get_mut().marks
    }

    fn start_from_nothing(&mut self, base_offset: i64) {
        if base_offset > 0 || self.marks().compacted.offset() > 0 {
            self.appender.get_mut().producers = Producers::forgotten();
        }
        let state = self.state.get_mut();
        state.offsets = Offsets::between(base_offset, base_offset);
        state.transactions = Transactions::default();
        let segment = Segment::new(&self.dir, base_offset, 0);
        state.segments = vec![SegmentEntry::empty(segment, base_offset)];
    }

    fn start_empty(&mut self, base_offset: i64) -> Result<()> {
        self.disk.open(&Segment::path_of(&self.dir, base_offset), OpenMode::Create)?;
        self.start_from_nothing(base_offset);
        Ok(())
    }

    fn apply_start(&mut self, log_start: i64) -> Result<()> {
        // The log was cut at damage among records that are deleted anyway.
        if self.state.get_mut().offsets.log_end < log_start {
            self.start_empty(log_start)?;
        }
        let state = self.state.get_mut();
        let Offsets { log_start: first, log_end, synced, .. } = state.offsets;
        let last_epoch = state.epochs.latest_written(log_end).unwrap_or(NO_EPOCH);
        state.offsets =
            Offsets { synced, last_epoch, ..Offsets::between(first.max(log_start), log_end) };
        state.renew_last_stable();
        Ok(())
    }

    fn restore(&mut self, mut checkpoint: Checkpoint, log_start: i64) -> Result<()> {
        let Some(&SavedSegment { summary: active, stamp, .. }) = checkpoint.segments.last() else {
            return Err(LogError::damaged(&self.dir, "its checkpoint lists no segment"));
        };
        checkpoint.segments.retain(|it| it.summary.next_offset > log_start || it.summary == active);
        let first = checkpoint.segments[0].summary;
        let skipped_ms = self.disk.clock.skipped_ms();
        let skipped = Skipped { first_ms: skipped_ms, last_ms: skipped_ms };
        let state = self.state.get_mut();
        for SavedSegment { summary, stamp, written_ms } in checkpoint.segments {
            let segment = Segment::new(&self.dir, summary.base_offset, summary.size);
            let reason = match self.disk.size(&segment.path)? {
                None => "it is missing".to_owned(),
                Some(size) if size < summary.size.into() => {
                    format!("it has {size} bytes, and {} were synced", summary.size)
                }
                Some(_) => {
                    let index = IndexPlace::Disk(stamp);
                    state.segments.push(SegmentEntry {
                        segment,
                        summary,
                        index,
                        written_ms,
                        skipped,
                    });
                    continue;
                }
            };
            return Err(LogError::damaged(&segment.path, reason));
        }
        state.offsets = Offsets::between(first.base_offset, active.next_offset);
        (state.epochs, state.clean_offset) = (checkpoint.epochs, checkpoint.clean_offset);
        state.transactions = checkpoint.transactions;
        self.appender.get_mut().producers = checkpoint.producers;
        self.appender.get_mut().count_producers();
        self.maintainer.get_mut().recovery_point = active.next_offset;
        self.syncer.get_mut().linked_segment = Some(active.base_offset);

        let segment = Arc::clone(&self.active().segment);
        let path = &segment.path;
        let index = match Index::load(&self.disk, path, stamp)?.filter(|_| !active.has_gaps()) {
            Some(index) => {
                self.maintainer.get_mut().checkpointed = Some(active);
                Arc::new(index)
            }
            None => self.index_anew(&segment, &active, stamp)?,
        };
        self.active().index = IndexPlace::Memory(index);
        Ok(())
    }

    /// Scans from the recovery point to the first fault, and cuts off what follows that.
    fn replay(&mut self, base_offsets: &[i64], may_cut: bool) -> Result<()> {
        let first = self.active().summary.base_offset;
        let mut later = &base_offsets[base_offsets.partition_point(|base| *base <= first)..];
        loop {
            let segment = Arc::clone(&self.active().segment);
            let file_size = self.disk.size(&segment.path)?.unwrap_or(0);
            let scanned = self.replay_active(&segment, file_size)?;
            let summary = self.active().summary;
            // A swap that a crash cut short leaves the segments that this one was merged from.
            if summary.next_offset <= self.marks().compacted.offset()
                && let Ok(merged) = later.binary_search(&summary.next_offset)
            {
                later = &later[merged..];
            }
            let fault = match (scanned, later) {
                (Err(error @ ScanError::Unreadable(_)), _) => {
                    return Err(error.into_damage(&segment.path));
                }
                (Err(fault), _) => fault,
                (Ok(()), []) => return Ok(()),
                (Ok(()), [base_offset, rest @ ..]) if *base_offset == summary.next_offset => {
                    let next = Segment::new(&self.dir, *base_offset, 0);
                    self.state.get_mut().segments.push(SegmentEntry::empty(next, *base_offset));
                    later = rest;
                    continue;
                }
                (Ok(()), _) => ScanError::BadBatch { position: summary.size, fault: "is missing" },
            };
            if !may_cut {
                return Err(fault.into_damage(&segment.path));
            }
            return self.cut(&segment, summary.size.into()..file_size, later);
        }
    }

    fn active(&mut self) -> &mut SegmentEntry {
        self.state.get_mut().segments.last_mut().expect("recovery starts from a segment")
    }

    /// The outer error is a file that cannot be opened; the inner one is what ended the scan.
    fn replay_active(&mut self, segment: &Segment, size: u64) -> Result<Result<(), ScanError>> {
        let known = self.active().summary;
        if size == u64::from(known.size) {
            return Ok(Ok(()));
        }
        let file = segment.file(&self.disk)?;
        let start = Landmark::starting_with(known.next_offset, known.size);
        let (end, gaps_until) =
            (size.try_into().unwrap_or(u32::MAX), self.marks().compacted.offset());
        Ok(self.replay_batches(Scanner::new(&*file, start, end, gaps_until)))
    }

    fn replay_batches(&mut self, mut scanner: Scanner<'_>) -> Result<(), ScanError> {
        let now_ms = self.disk.clock.wall_ms();
        let (state, appender) = (self.state.get_mut(), self.appender.get_mut());
        let active = state.segments.last_mut().expect("recovery starts from a segment");
        while let Some((position, header)) = scanner.next_checked()? {
            let (epoch, log_end) = (header.leader_epoch(), state.offsets.log_end);
            if epoch < state.epochs.latest_written(log_end).unwrap_or(0) {
                return Err(ScanError::wrong_epoch(position));
            }
            if !active.summary.can_address(header.size(), header.last_offset()) {
                return Err(ScanError::BadBatch { position, fault: "lies beyond any index" });
            }
            let marker = scanner.marker(position, &header)?;
            if header.base_offset() > log_end {
                appender.producers.record_gap();
            }
            let aborted = state.transactions.record(&header, marker, now_ms);
            active.note_skipped(self.disk.clock.skipped_ms());
            active.extend(&header, aborted, state.config.index_interval_bytes, now_ms);
            state.epochs.assign(epoch, log_end);
            state.offsets.log_end = header.last_offset() + 1;
            appender.record_producer(&header, marker, now_ms);
            self.recovery.scanned_bytes += u64::from(header.size());
            self.disk.scanned_bytes.fetch_add(header.size().into(), Ordering::Relaxed);
        }
        Ok(())
    }

    /// Takes a bad tail and all later segments out of the log. The bytes are kept, because a torn
    /// write cannot be told from decay in records that were acknowledged.
    fn cut(&mut self, segment: &Segment, tail: Range<u64>, later: &[i64]) -> Result<()> {
        let now_ms = self.disk.clock.wall_ms();
        let kept_path = |path: &Path| path.with_extension(format!("{now_ms}.cut"));
        let flag = self.dir.join(TRUNCATING_FILE);
        unless_disk_full(self.disk.open(&flag, OpenMode::Create).map(drop))?;
        for base_offset in later.iter().rev() {
            let path = &Segment::path_of(&self.dir, *base_offset);
            for extension in INDEX_EXTENSIONS {
                self.disk.remove(&path.with_extension(extension))?;
            }
            self.recovery.cut_bytes += self.disk.size(path)?.unwrap_or(0);
            self.disk.fs.rename(path, &kept_path(path)).context("rename", path)?;
        }
        if !tail.is_empty() {
            let (file, path) = (segment.file(&self.disk)?, &segment.path);
            unless_disk_full(self.copy(&*file, tail.clone(), &kept_path(path)))?;
            file.truncate(tail.start).context("truncate", path)?;
            self.sync_segment(segment)?;
            self.recovery.cut_bytes += tail.end - tail.start;
        }
        self.disk.sync_dir(&self.dir)?;
        self.disk.remove(&flag).map(drop)
    }

    fn copy(&self, from: &dyn File, range: Range<u64>, to: &Path) -> Result<()> {
        let copy = self.disk.open(to, OpenMode::Create)?;
        let mut buffer = vec![0; COPY_BYTES];
        for position in range.clone().step_by(COPY_BYTES) {
            let piece = &mut buffer[..COPY_BYTES.min((range.end - position) as usize)];
            from.read_at(position, piece)
                .and_then(|()| {
                    write_all(&*copy, position - range.start, &mut [IoSlice::new(piece)])
                })
                .context("copy a bad tail to", to)?;
        }
        self.disk.sync(&*copy, to)
    }
}

fn has_indexes(names: &[String]) -> bool {
    names
        .iter()
        .any(|name| INDEX_EXTENSIONS.iter().any(|it| Segment::parse_name(name, it).is_some()))
}

/// Whether a scan can get from a checkpoint to the segment that holds the log start. It cannot if
/// segments were deleted while the disk was too full for a new checkpoint.
fn reaches(checkpoint: &Checkpoint, holds_start: Option<i64>, base_offsets: &[i64]) -> bool {
    let (Some(SavedSegment { summary: active, .. }), Some(wanted)) =
        (checkpoint.segments.last(), holds_start)
    else {
        return true;
    };
    active.base_offset >= wanted
        || (active.next_offset == wanted && base_offsets.contains(&active.base_offset))
}
